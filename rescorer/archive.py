"""The container of every binary model: a JSON header and plain arrays, memory-mapped and never executed.

Layout: 8 magic bytes, the header's length (uint32, little-endian), the header, then each array at a multiple of 64.
"""

import json
import math
import mmap
import os
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rescorer.errors import ModelError
from rescorer.files import PathArg, open_output
from rescorer.kernels import Array

MAGIC = b"RESCORER"
BUILT_IN = Path(__file__).parent / "data"
_MAPPED_FILES_CAN_BE_REPLACED = os.name != "nt"  # on Windows, a model in use could not be saved over
_ALIGNMENT = 64
_PIECE_BYTES = 1 << 24


@dataclass(frozen=True)
class Archive:
    """Read-only arrays and the settings stored with them. `checksum` identifies the content."""

    settings: dict[str, Any]
    arrays: dict[str, Array]
    checksum: int


def save_archive(
    path: PathArg,
    kind: str,
    version: int,
    settings: Mapping[str, Any],
    arrays: Mapping[str, Array],
    *,
    after_piece: Callable[[], None] = lambda: None,
) -> None:
    """`after_piece` is called every few megabytes, so that the caller can release pages of a mapped array."""
    blocks, layout, offset, checksum = list[memoryview](), {}, 0, 0
    for name, array in arrays.items():
        block = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        layout[name] = [array.dtype.str, array.shape, offset]
        pieces = [block[start : start + _PIECE_BYTES] for start in range(0, len(block), _PIECE_BYTES)]
        for part in [*pieces, memoryview(bytes(-len(block) % _ALIGNMENT))]:
            blocks.append(part)
            offset += len(part)
            checksum = zlib.crc32(part, checksum)
            after_piece()
    fields = {"kind": kind, "version": version, "settings": settings, "arrays": layout, "bytes": offset}
    header = json.dumps({**fields, "checksum": _seal(fields, checksum)}).encode()
    header += b" " * (-(len(MAGIC) + 4 + len(header)) % _ALIGNMENT)
    with open_output(path) as stream:
        stream.write(MAGIC + len(header).to_bytes(4, "little") + header)
        for part in blocks:
            stream.write(part)
            after_piece()


def load_archive(path: PathArg, kind: str, version: int) -> Archive:
    """Map a file written by `save_archive`. Any file but the package's own is checked against its checksum."""
    location = Path(path).expanduser()
    try:
        with location.open("rb") as stream:
            if stream.read(len(MAGIC)) != MAGIC:
                raise ModelError(f"{path}: not a rescorer {kind} file")
            stream.seek(0)
            may_map = _MAPPED_FILES_CAN_BE_REPLACED or location.parent == BUILT_IN
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if may_map else stream.read()
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror})") from None
    try:
        begin = len(MAGIC) + 4
        body = begin + int.from_bytes(mapped[len(MAGIC) : begin], "little")
        header = json.loads(mapped[begin:body])
        checksum = header.pop("checksum")
        if header["kind"] != kind:
            raise ModelError(f"{path}: its kind is {header['kind']!r}, not {kind!r}")
        if header["version"] > version:
            raise ModelError(f"{path}: format version {header['version']} needs a newer rescorer")
        if len(mapped) != body + header["bytes"]:
            raise ValueError("wrong size")
        if location.parent != BUILT_IN and _seal(header, zlib.crc32(memoryview(mapped)[body:])) != checksum:
            raise ValueError("wrong checksum")
        arrays = {
            name: np.frombuffer(mapped, np.dtype(dtype), math.prod(shape), body + offset).reshape(shape)
            for name, (dtype, shape, offset) in header["arrays"].items()
        }
        return Archive(dict(header["settings"]), arrays, checksum)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise ModelError(f"{path}: the file is damaged or cut off; copy or build it again") from None


def _seal(fields: Mapping[str, Any], body_checksum: int) -> int:
    return zlib.crc32(json.dumps(fields).encode(), body_checksum)
