"""Pretrained weights in safetensors files, memory-mapped so that only the rows in use take memory."""

import json
import math
import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rescorer.errors import ModelError
from rescorer.kernels import Array
from rescorer.lm.networks.hub import DamagedFileError, ModelFiles, read_json

WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
_STORED_AS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # NumPy has no bfloat16


class Checkpoint:
    """A model's tensors, by their names without the `model.` or `transformer.` in front."""

    def __init__(self, paths: Sequence[Path], checksum: str | None = None) -> None:
        self.paths, self.checksum = tuple(paths), checksum
        self._maps: list[mmap.mmap] = []
        self._tensors: dict[str, Array] = {}
        for path in paths:
            try:
                self._map(path)
            except OSError as error:
                raise ModelError(f"{path}: cannot be read ({error.strerror})") from None
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
                raise DamagedFileError.of(path, "safetensors") from None

    @classmethod
    def find(cls, files: ModelFiles) -> "Checkpoint":
        first = files.find(*WEIGHT_FILES)
        if first is None:
            raise ModelError(f"{files.name}: the model has no model.safetensors (pickled weights are never loaded)")
        if first.suffix != ".json":
            return cls([first], files.checksum(first))
        shards = read_json(first).get("weight_map")
        if not isinstance(shards, dict) or not shards:
            raise DamagedFileError.of(first, "index")
        return cls([files.require(shard) for shard in sorted({Path(str(name)).name for name in shards.values()})])

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def read(self, name: str, shape: tuple[int, ...], rows: Array | slice = slice(None)) -> Array:
        """Some rows of a tensor, which must have this shape, as float32."""
        stored = self._tensors.get(name)
        if stored is None or stored.shape != shape:
            found = "is missing" if stored is None else f"has shape {stored.shape}"
            raise ModelError(f"{self.paths[0]}: config.json calls for {name} of shape {shape}, but it {found}")
        if stored.dtype.kind == "u":
            return np.left_shift(stored[rows], 16, dtype=np.uint32).view(np.float32)
        return stored[rows].astype(np.float32)

    def release_pages(self) -> None:
        """Stop counting what has been read towards this process's memory."""
        if hasattr(mmap, "MADV_DONTNEED"):
            for mapped in self._maps:
                mapped.madvise(mmap.MADV_DONTNEED)

    def _map(self, path: Path) -> None:
        with path.open("rb") as stream:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        body = 8 + int.from_bytes(mapped[:8], "little")
        if body > len(mapped):
            raise ValueError("the header is longer than the file")
        for name, entry in json.loads(mapped[8:body]).items():
            if name == "__metadata__":
                continue
            begin, end = entry["data_offsets"]
            if not 0 <= begin <= end <= len(mapped) - body:
                raise ValueError("a tensor lies outside the file")
            if entry["dtype"] in _STORED_AS:
                dtype, shape = np.dtype(_STORED_AS[entry["dtype"]]), entry["shape"]
                if math.prod(shape) * dtype.itemsize != end - begin:
                    raise ValueError("a tensor's size does not fit its shape")
                tensor = np.frombuffer(mapped, dtype, math.prod(shape), body + begin).reshape(shape)
                self._tensors[name.removeprefix("model.").removeprefix("transformer.")] = tensor
        self._maps.append(mapped)
