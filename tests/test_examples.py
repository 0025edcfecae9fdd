"""The examples, and the code in the README, run as they stand."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rescorer.cli.main import run

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_example_runs(example, tmp_path, two_pass):
    needs = re.search(r"^Needs: (.*?)\.?$", example.read_text("utf-8"), re.MULTILINE)
    for module in needs[1].split(", ") if needs else ():
        pytest.importorskip(module)
    done = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


def test_readme_python_prints_what_it_says(two_pass, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", README, re.DOTALL))
    exec(code, {})
    promised = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert promised and capsys.readouterr().out.splitlines() == promised


def test_readme_commands_print_what_they_say(two_pass, capsys):
    commands = re.findall(r"rescorer (correct .*)\n# (.*)", README)
    assert commands
    for arguments, promised in commands:
        assert run(shlex.split(arguments)) == 0
        assert capsys.readouterr().out == f"{promised}\n"


def test_readme_first_screen_is_real_output(two_pass, capsys, monkeypatch):
    [screen] = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    monkeypatch.chdir(ROOT / "examples" / "inputs")
    jobs = re.findall(r"^\$ rescorer (.*)\n((?:[^$].*\n)+)", screen, re.MULTILINE)
    assert len(jobs) == 3
    for arguments, promised in jobs:
        run(shlex.split(arguments))
        assert re.sub(r"\d+%", "", capsys.readouterr().out) == re.sub(r"\d+%", "", promised)
