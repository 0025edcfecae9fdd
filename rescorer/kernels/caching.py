"""numba's cache of compiled kernels, made to survive damaged files and a full disk."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys


class CheckedCache(FunctionCache):  # type: ignore[misc]
    """Whatever cannot be read back whole is compiled again, and whatever cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{self._impl.filename_base}.checked"
        self._cache_file = _CheckedFiles(self.cache_path, name, self._impl.locator.get_source_stamp())

    def load_overload(self, signature: object, context: object) -> object:
        """numba would first import all that it needs for compiling, SciPy too, which doubles the time to start."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Machine code is stored with a checksum, since running damaged code crashes the process.

    It also names what it was compiled for: after a failed write or a race, the index can point at other code.
    """

    def save(self, key: object, code: object) -> None:
        content = self._dump((self._identity(key), code))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: object) -> object:
        with suppress(Exception):  # a damaged pickle can raise anything
            checksum, content = super().load(key)
            if zlib.crc32(content) == checksum:
                identity, code = pickle.loads(content)
                return code if identity == self._identity(key) else None
        return None

    def _load_index(self) -> object:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}

    def _identity(self, key: object) -> object:
        return self._version, self._source_stamp, key
