"""Compiled kernels on disk. A file depends on no path, time, user or processor model, so it may be copied anywhere."""

import hashlib
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from rescorer.files import user_cache
from rescorer.kernels.compiling import compile_kernel, processors

_HERE = Path(__file__).parent
_CHECKSUM_BYTES = 4
unstored: list[str] = []  # the files that no folder took


def cache_folders() -> list[Path]:
    """Code is read from the first folder that has it, and written to the first that takes it."""
    users, packages = user_cache() / "kernels", _HERE / "__pycache__"
    named = [users] if os.environ.get("RESCORER_CACHE") else []
    if numba.config.CACHE_DIR:
        return [*named, Path(numba.config.CACHE_DIR, "rescorer")]
    return [*named, packages, users]


class KernelCache(NullCache):  # type: ignore[misc]
    """Where a kernel's dispatcher gets its code. What is not on disk, whole and current, is compiled here."""

    def __init__(self, dispatcher: Any, stamp: int) -> None:
        """`stamp` is a checksum of the source."""
        self._dispatcher, self._stamp = dispatcher, stamp
        self._made: dict[str, bytes] = {}  # by file name, until it is loaded

    def load_overload(self, signature: tuple[Any, ...], context: Any) -> CompileResult:
        rtsys.initialize(context)  # numba would import all that it needs for compiling, which doubles the time to start
        if (content := self.find(signature)) is None:
            self.keep(signature, content := self.compile(signature))
        self._made.pop(self.file_name(signature), None)
        return CompileResult._rebuild(context, *pickle.loads(content[_CHECKSUM_BYTES:]))

    def find(self, signature: tuple[Any, ...]) -> bytes | None:
        names = [self.file_name(signature, processor) for processor in processors()]
        stored = (content for name in names for content in self._copies(name) if self._is_sound(name, content))
        return next(stored, None)

    def compile(self, signature: tuple[Any, ...]) -> bytes:
        code = compile_kernel(self._dispatcher, signature)
        return self._checksum(self.file_name(signature), code) + code

    def keep(self, signature: tuple[Any, ...], content: bytes) -> None:
        """What no folder takes, as on a full or read-only disk, lasts as long as this process."""
        if self._is_sound(name := self.file_name(signature), content):
            self._made[name] = content
            if not any(_write(folder / name, content) for folder in cache_folders()):
                unstored.append(name)

    def file_name(self, signature: tuple[Any, ...], processor: str | None = None) -> str:
        function, platform = self._dispatcher.py_func, llvmlite.binding.get_process_triple()
        release = sys.modules["rescorer"].__version__
        versions = release, sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
        key = repr((versions, platform, numba.config.BOUNDSCHECK, [_described(kind) for kind in signature]))
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        name = f"{function.__module__.removeprefix('rescorer.')}.{function.__name__}"
        return f"{name}.{digest}.{processor or processors()[0]}.kernel"

    def _copies(self, name: str) -> Iterator[bytes]:
        yield self._made.get(name, b"")
        for folder in cache_folders():
            with suppress(OSError):
                yield (folder / name).read_bytes()

    def _is_sound(self, name: str, content: bytes) -> bool:
        """Running damaged code would crash the process, and so might code from another source."""
        return content[:_CHECKSUM_BYTES] == self._checksum(name, content[_CHECKSUM_BYTES:])

    def _checksum(self, name: str, code: bytes) -> bytes:
        origin = zlib.crc32(name.encode(), self._stamp ^ _compiler_stamp())
        return zlib.crc32(code, origin).to_bytes(_CHECKSUM_BYTES)


def _described(kind: Any) -> object:
    """A type's name leaves out the fields of its named tuples."""
    if isinstance(kind, numba.types.BaseTuple):
        return getattr(kind, "fields", ()), [_described(item) for item in kind]
    return str(kind)


@cache
def _compiler_stamp() -> int:
    return zlib.crc32(
        b"".join((_HERE / name).read_bytes() for name in ("__init__.py", "compiling.py", "intrinsics.py"))
    )


def _write(path: Path, content: bytes) -> bool:
    unfinished = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError:
        with suppress(OSError):
            unfinished.unlink()
        return False
    return True
