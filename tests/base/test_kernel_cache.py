import errno
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target

from rescorer.kernels import caching, compiling, kernel, step

DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "hole": lambda data: data[: len(data) // 8] + bytes(len(data) // 8) + data[len(data) // 8 * 2 :],
}
HASWELL = "+avx,+avx2,-avx512f,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"


@pytest.fixture
def compiled(monkeypatch):
    """A list that gains an item whenever a kernel is compiled."""
    calls = []
    monkeypatch.setattr(caching, "compile_kernel", lambda *job: calls.append(job) or compiling.compile_kernel(*job))
    return calls


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """The same kernel as each new process would meet it."""
    monkeypatch.setattr(caching, "cache_folders", lambda: [tmp_path / "first", tmp_path / "second"])
    monkeypatch.setattr(caching, "unstored", [])
    monkeypatch.setitem(sys.modules, "toy", ModuleType("toy"))

    def define(addend=1, name="toy.py"):
        (tmp_path / name).write_text(f"def add(number):\n    return number + {addend}\n")
        return kernel(runpy.run_path(str(tmp_path / name), run_name="toy")["add"])

    return define


def pretend(monkeypatch, model, features):
    codegen = cpu_target.target_context.codegen()
    monkeypatch.setattr(codegen, "magic_tuple", lambda: ("", model, features))


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_again_once(fresh_kernel, tmp_path, compiled, damage):
    fresh_kernel()(1)
    [path] = tmp_path.rglob("*.kernel")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [fresh_kernel()(1), fresh_kernel()(1)] == [2, 2]
    assert len(compiled) == 2


def test_changed_source_and_other_types_get_their_own_code(fresh_kernel, tmp_path):
    assert [fresh_kernel()(1), fresh_kernel(5)(1), fresh_kernel(5)(0.5)] == [2, 6, 5.5]
    assert len(list(tmp_path.rglob("*.kernel"))) == 2  # the outdated one was replaced


def test_a_full_disk_neither_stops_the_work_nor_revives_old_code(fresh_kernel, tmp_path, monkeypatch):
    def no_room(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    fresh_kernel()(1)
    monkeypatch.setattr(Path, "write_bytes", no_room)
    assert [fresh_kernel(5)(1), fresh_kernel(5)(1)] == [6, 6]
    assert len(caching.unstored) == 2 and not list(tmp_path.rglob("*.tmp"))


def test_code_serves_from_another_folder_with_other_times_and_no_writing(fresh_kernel, tmp_path, monkeypatch, compiled):
    fresh_kernel()(1)
    shutil.move(tmp_path / "first", tmp_path / "second")
    for path in tmp_path.rglob("*"):
        os.utime(path, (1, 1))
    monkeypatch.setattr(caching, "_write", lambda *_: False)
    assert fresh_kernel(name="moved.py")(1) == 2
    assert len(compiled) == 1


def test_a_folder_that_cannot_be_written_is_passed_over(fresh_kernel, tmp_path):
    (tmp_path / "first").touch()
    assert fresh_kernel()(1) == 2
    assert len(list(tmp_path.glob("second/*.kernel"))) == 1


def test_code_for_old_processors_serves_new_ones_and_not_the_reverse(fresh_kernel, monkeypatch, compiled):
    pretend(monkeypatch, "nehalem", "+sse4.2,-avx,-avx2")
    old = fresh_kernel()
    assert old(1) == 2
    old_name = old._cache.file_name((numba.int64,))
    pretend(monkeypatch, "haswell", HASWELL)
    assert fresh_kernel()(1) == 2 and len(compiled) == 1
    new_name = old._cache.file_name((numba.int64,))
    pretend(monkeypatch, "znver5", HASWELL.replace("-", "+"))
    assert old._cache.file_name((numba.int64,)) == new_name != old_name


@step
def larger(one, other):
    return max(one, other)


@kernel
def doubled(numbers):
    twice = np.empty(len(numbers))
    for index in range(len(numbers)):
        twice[index] = 2 * larger(numbers[index], 0.0)
    return twice


@kernel
def doubled_often(numbers):
    for _ in range(3):
        numbers = doubled(numbers)
    return numbers


def test_kernels_call_kernels_and_free_what_they_allocate(fresh_kernel):
    numbers = np.array([1.0, -2.0])
    references = sys.getrefcount(numbers)
    result = doubled_often(numbers)
    assert result.tolist() == [8, 0]
    assert sys.getrefcount(numbers) == references and result.base.refcount == 1


def test_a_programs_own_numba_functions_compile_as_before(fresh_kernel):
    doubled(np.ones(1, np.float32))
    own = numba.njit(lambda numbers: larger(doubled(numbers)[0], max(numbers[0], 0.0)) + np.empty(3).size)
    assert own(np.array([4], np.float32)) == 11
    assert "create_library" not in vars(cpu_target.target_context.codegen())
    assert "resolve_function_type" not in vars(cpu_target.typing_context)


def test_switching_the_compiler_off_is_explained_and_leaves_the_command_working():
    options = {"env": {**os.environ, "NUMBA_DISABLE_JIT": "1"}, "capture_output": True, "text": True}
    assert (
        "unset NUMBA_DISABLE_JIT" in subprocess.run([sys.executable, "-c", "import rescorer.kernels"], **options).stderr
    )
    done = subprocess.run([sys.executable, "-m", "rescorer", "lm", "score", "a cat"], **options)
    assert done.stdout.endswith("\ta cat\n")
