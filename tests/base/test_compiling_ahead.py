import os
import subprocess
import sys
from importlib import import_module

import pytest

from rescorer.kernels import caching, compile_ahead, compiling, helper

KERNELS = """
from rescorer.kernels import fixed_kernel

@fixed_kernel
def first(number):
    return number + 1

@fixed_kernel
def second(number):
    return number * 2.5

def rehearse():
    first(0), second(0)
"""
PROGRAM = """
import toy
from rescorer.kernels import caching, compile_ahead

print("started", flush=True)
compile_ahead(toy.rehearse, threads=2)
caching.compile_kernel = None
print(toy.first(1), toy.second(2))
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Two kernels that are in no cache. `toy.compiled` names those that this process compiled."""

    def compile_kernel(dispatcher, signature):
        module.compiled.append(dispatcher.py_func.__name__)
        return compiling.compile_kernel(dispatcher, signature)

    (tmp_path / "toy.py").write_text(KERNELS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(caching, "cache_folders", lambda: [tmp_path / "cache"])
    monkeypatch.setattr(caching, "compile_kernel", compile_kernel)
    module = import_module("toy")
    module.compiled = []
    yield module
    del sys.modules["toy"]


def test_a_helper_needs_no_guard_in_the_program_and_no_cache_and_imports_nothing_from_the_current_folder(tmp_path):
    for name, text in {
        "app/toy.py": KERNELS,
        "app/main.py": PROGRAM,
        "pickle.py": "raise SystemExit",
        "file": "",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    nowhere = {name: str(tmp_path / "file") for name in ("NUMBA_CACHE_DIR", "RESCORER_CACHE")}
    done = subprocess.run([sys.executable, "app/main.py"], cwd=tmp_path, env=os.environ | nowhere, capture_output=True)
    assert (done.stdout, done.stderr) == (b"started\n2 5.0\n", b"")


@pytest.mark.parametrize("script", ["raise SystemExit(1)", "print('a greeting')", "import time; time.sleep(600)"])
def test_a_helper_that_fails_or_hangs_is_done_without(toy, monkeypatch, script):
    monkeypatch.setattr(helper, "_ARGUMENTS", ("-c", script))
    monkeypatch.setattr(helper, "_SPARE_SECONDS", 0.2)
    monkeypatch.setattr(helper, "_PATIENCE", 0)
    compile_ahead(toy.rehearse, threads=2)
    assert (toy.first(1), toy.second(2), toy.compiled) == (2, 5, ["first", "second"])


@pytest.mark.parametrize("threads, executable", [(1, sys.executable), (2, "/usr/bin/uwsgi"), (2, None)])
def test_no_process_is_started_on_one_core_or_inside_another_program(toy, monkeypatch, threads, executable):
    monkeypatch.setattr(sys, "executable", executable)
    monkeypatch.setattr(subprocess, "Popen", None)
    compile_ahead(toy.rehearse, threads=threads)
    assert (toy.first(1), toy.second(2)) == (2, 5)
