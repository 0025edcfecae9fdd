"""Python's own cache. Some installers leave it out, and as Python writes it, it is void once a file's time changes."""

import py_compile
import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import rescorer

_FLAGS, _BY_HASH = 4, 1  # where a bytecode file says how it is matched with its source (PEP 552)


def sources_in_use() -> set[str]:
    """Of the modules that this process has imported, and of the whole package."""
    imported = (getattr(getattr(module, "__spec__", None), "origin", None) for module in list(sys.modules.values()))
    own = map(str, Path(rescorer.__file__).parent.rglob("*.py"))
    return {path for path in (*imported, *own) if isinstance(path, str) and path.endswith(".py")}


def store_bytecode(source: str) -> None:
    """Matched with its source by content. A folder that may not be written is left as it is."""
    with suppress(OSError, IndexError):
        if Path(cache_from_source(source)).read_bytes()[_FLAGS] & _BY_HASH:
            return
    with suppress(OSError):
        py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH, quiet=2)
