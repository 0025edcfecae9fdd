"""Compiling on a second core. The compiler is Python, so that takes a second process.

It is a fresh interpreter that imports only kernels: nothing is forked, and the program's main module is not run again.
It answers through a pipe, and ends before the work goes on. If it cannot help, this process compiles as it would alone.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from numba.core.compiler_lock import global_compiler_lock

# Isolated, so that no module is taken from the current folder unless this process would take it too.
_ARGUMENTS = (
    *("-I", "-B", "-c"),
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from rescorer.kernels.helper import serve; serve()",
)
_PATIENCE, _SPARE_SECONDS = 3, 10  # the helper may take so many times as long as this process did, and a little more


class Wanted(NamedTuple):
    dispatcher: Any
    signature: tuple[Any, ...]


def compile_shared(wanted: Sequence[Wanted]) -> None:
    """Of the kernels that are not cached, a helper compiles every second one."""
    with global_compiler_lock:
        unloaded = [item for item in wanted if item.signature not in item.dispatcher.overloads]
        missing = [item for item in unloaded if item.dispatcher._cache.find(item.signature) is None]
        if len(missing) < 2 or not _can_start_python():
            return
        own, others, started = missing[::2], missing[1::2], time.monotonic()
        with _helper(others) as helper:
            for dispatcher, signature in own:
                dispatcher.compile(signature)
            answers = _answers(helper, _PATIENCE * (time.monotonic() - started) + _SPARE_SECONDS) if helper else []
        for (dispatcher, signature), content in zip(others, answers, strict=False):
            dispatcher._cache.keep(signature, content)


def _can_start_python() -> bool:
    """In a frozen program or inside a web server, `sys.executable` is that program."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


@contextmanager
def _helper(wanted: Sequence[Wanted]) -> Iterator["subprocess.Popen[bytes] | None"]:
    jobs = [(item.dispatcher.py_func.__module__, item.dispatcher.py_func.__name__, item.signature) for item in wanted]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    try:
        process = subprocess.Popen([sys.executable, *_ARGUMENTS], bufsize=0, **pipes)
    except OSError:
        yield None
        return
    with process:
        try:
            assert process.stdin is not None
            with suppress(OSError):
                process.stdin.write(pickle.dumps(list(map(str, sys.path))) + pickle.dumps(jobs))
            yield process
        finally:
            process.kill()


def _answers(helper: "subprocess.Popen[bytes]", seconds: float) -> list[bytes]:
    try:
        return list(pickle.loads(helper.communicate(timeout=seconds)[0]))
    except Exception:  # it was too slow, or failed, or something else wrote to the pipe
        return []


def serve() -> None:
    """The helper's side."""
    jobs = pickle.load(sys.stdin.buffer)
    with global_compiler_lock:
        caches = [(getattr(import_module(module), name).dispatcher._cache, types) for module, name, types in jobs]
        pickle.dump([cache.compile(types) for cache, types in caches], sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # the other process is waiting, and tidying up the compiler takes a while
