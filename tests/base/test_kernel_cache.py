import errno
import os
import runpy
import subprocess
import sys
from types import ModuleType

import pytest
from numba.core.caching import IndexDataCacheFile

from rescorer.kernels import kernel

DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "hole": lambda data: data[: len(data) // 8] + bytes(len(data) // 8) + data[len(data) // 8 * 2 :],
}


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """The same kernel as each new process would meet it."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "toy", ModuleType("toy"))

    def define(addend=1):
        (tmp_path / "toy.py").write_text(f"def add(number):\n    return number + {addend}\n")
        os.utime(tmp_path / "toy.py", (addend, addend))
        return kernel(runpy.run_path(str(tmp_path / "toy.py"), run_name="toy")["add"])

    return define


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_once(fresh_kernel, tmp_path, suffix, damage):
    fresh_kernel()(1)
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    first, second = fresh_kernel(), fresh_kernel()
    assert (first(1), second(1)) == (2, 2)
    assert first.stats.cache_misses and second.stats.cache_hits


def test_a_full_disk_neither_stops_the_work_nor_revives_old_code(fresh_kernel, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    fresh_kernel()(1)
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", no_room)  # the small index still fits
    assert [fresh_kernel(5)(1), fresh_kernel(5)(1)] == [6, 6]


def test_switching_the_compiler_off_is_explained_and_leaves_the_command_working():
    options = {"env": {**os.environ, "NUMBA_DISABLE_JIT": "1"}, "capture_output": True, "text": True}
    assert (
        "unset NUMBA_DISABLE_JIT" in subprocess.run([sys.executable, "-c", "import rescorer.kernels"], **options).stderr
    )
    done = subprocess.run([sys.executable, "-m", "rescorer", "lm", "score", "a cat"], **options)
    assert done.stdout.endswith("\ta cat\n")
