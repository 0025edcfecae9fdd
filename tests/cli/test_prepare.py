import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import rescorer
from rescorer.cli.main import run
from rescorer.kernels import caching
from rescorer.preparing import bytecode, exercises

PACKAGE = Path(rescorer.__file__).parent
NEURAL = {"rescorer.lm.networks.attention.attend", "rescorer.lm.networks.attention.rotate"}
# It names each kernel that is loaded, and its types.
NOTING = """
import sys
from rescorer.kernels.caching import KernelCache

load = KernelCache.load_overload
def noting(self, signature, context):
    function = self._dispatcher.py_func
    print("loaded", f"{function.__module__}.{function.__name__}", self.file_name(signature), file=sys.stderr)
    return load(self, signature, context)
KernelCache.load_overload = noting
"""
EXERCISING = """
from rescorer.preparing.exercises import EXERCISES
for exercise in EXERCISES:
    exercise()
"""
COMMANDS = """
import numpy as np
from pathlib import Path
from rescorer.cli.main import run

Path("a.txt").write_text("The weathr turned bad by noon, and we saw cube control fail.\\n" * 3)
Path("b.txt").write_text("The weather turned bad at noon, and we saw kubectl fail.\\n" * 3)
Path("terms").write_text("kubectl")
Path("labels").write_text("<pad>\\n|\\na\\nb\\n")
np.save("frames.npy", np.log(np.full((4, 4), 0.25)))
for command in (
    "correct --fast -i a.txt --glossary terms --source speech",
    "combine --fast a.txt b.txt",
    "learn --fast --corrected a.txt b.txt -o profile",
    "check --fast b.txt",
    "decode --fast --labels labels -i frames.npy",
    "lm train b.txt --order 4 -o own.arpa",
    "lm score -i a.txt",
    "correct --fast --lm own.arpa --profile profile weathr",
):
    assert run(command.split()) == 0, command
"""


def loaded_by(script, folder):
    done = subprocess.run([sys.executable, "-c", NOTING + script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {tuple(line.split()[1:]) for line in done.stderr.splitlines() if line.startswith("loaded ")}


def kernels_that_python_calls():
    """Read from the source: those that a function which is not compiled names."""
    kernels, named = set(), set()
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        tree = ast.parse(path.read_bytes())
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        homes = {alias.name: node.module for node in imports for alias in node.names}
        for node in tree.body:
            decorators = set(map(ast.unparse, getattr(node, "decorator_list", ())))
            if decorators & {"kernel", "fixed_kernel"}:
                kernels.add(f"{module}.{node.name}")
            else:
                names = [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]
                named |= {f"{homes.get(name, module)}.{name}" for name in names}
    return kernels & named


def test_the_exercises_call_every_kernel_with_the_types_that_commands_do(tmp_path):
    prepared = loaded_by(EXERCISING, tmp_path)
    assert kernels_that_python_calls() - {kernel for kernel, _ in prepared} == NEURAL
    used = loaded_by(COMMANDS, tmp_path)
    assert len(used) > 30 and used <= prepared


def test_preparing_fails_where_nothing_can_be_kept(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(caching, "cache_folders", lambda: [tmp_path / "file" / "kernels"])
    assert run(["prepare", "--fast"]) == 1
    assert "RESCORER_CACHE" in capsys.readouterr().err


def test_preparing_fails_without_the_model(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(exercises, "EXERCISES", None)
    assert run(["prepare", "--neural", str(tmp_path / "absent")]) == 1
    assert "no such model" in capsys.readouterr().err


def test_stored_bytecode_outlasts_a_change_of_time_but_not_of_content(tmp_path):
    def imported():
        command = [sys.executable, "-B", "-v", "-c", "import toy; print(toy.ANSWER)"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.stdout, f"matches {source}" in done.stderr

    source = tmp_path / "toy.py"
    source.write_text("ANSWER = 1")
    bytecode.store_bytecode(str(source))
    os.utime(source, (1, 1))
    assert imported() == ("1\n", True)
    source.write_text("ANSWER = 2")
    assert imported()[0] == "2\n"
    assert {pytest.__file__, exercises.__file__} <= bytecode.sources_in_use()
