"""Arrays that wait between passes: in memory up to a budget, and in temporary files beyond it."""

import math
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from tempfile import TemporaryDirectory
from threading import RLock
from typing import NamedTuple, Self

import numpy as np

from rescorer.files import PathArg
from rescorer.kernels import Array

_BUCKET_ROWS = 1 << 18  # few enough to be worked on in the cache
_LEAST_SHARED_ROWS = 1 << 12


class Spool:
    """A context manager, which removes its files on leaving. `budget` is in bytes."""

    def __init__(self, budget: float = float("inf"), folder: PathArg | None = None) -> None:
        self.budget, self.folder = budget, None if folder is None else os.path.expanduser(folder)
        self._used, self._lock, self._names = 0, RLock(), count()
        self._files: TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._files is not None:
            self._files.cleanup()

    def keep(self, array: Array) -> "Kept":
        """Hold an array until the returned object is dropped."""
        with self._lock:
            if self._used + array.nbytes <= self.budget or not array.size:
                self._used += array.nbytes
                kept = Kept(array, None)
                weakref.finalize(kept, self._release, array.nbytes)
                return kept
            self._files = self._files or TemporaryDirectory(prefix="rescorer-", dir=self.folder)
            path = os.path.join(self._files.name, str(next(self._names)))
        with open(path, "wb") as stream:
            stream.write(np.ascontiguousarray(array).data)
        kept = Kept(array, path)
        weakref.finalize(kept, _remove, path)
        return kept

    def _release(self, size: int) -> None:
        with self._lock:
            self._used -= size


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


class Kept:
    def __init__(self, array: Array, path: str | None) -> None:
        self._array = array[:0].copy() if path else array
        self._path, self._length = path, len(array)

    def __len__(self) -> int:
        return self._length

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        """Some rows, which must not be changed."""
        stop = self._length if stop is None else stop
        if self._path is None or start == stop:
            return self._array[start:stop]
        rows = np.empty((stop - start, *self._array.shape[1:]), self._array.dtype)
        with open(self._path, "rb") as stream:
            stream.seek(start * rows.strides[0])
            if stream.readinto(rows.data) != rows.nbytes:
                raise OSError(f"the temporary file {self._path} was cut short")
        return rows


class Parcel(NamedTuple):
    """Columns whose rows are grouped by bucket."""

    columns: list[Kept]
    bounds: Array


def bucket_rows(rows: float) -> int:
    """How many rows to put in a bucket or parcel. Each parcel is read for each bucket, which must not get quadratic."""
    return max(_BUCKET_ROWS, math.isqrt(int(rows) * _LEAST_SHARED_ROWS))


def group_by_bucket(spool: Spool, buckets: Array, bucket_count: int, *columns: Array) -> tuple[Parcel, Array]:
    """The parcel of some rows, and where each of its rows came from."""
    order = np.argsort(buckets.astype(np.uint8 if bucket_count <= 256 else np.uint16), kind="stable")
    bounds = np.concatenate(([0], np.cumsum(np.bincount(buckets, minlength=bucket_count))))
    return Parcel([spool.keep(column.take(order, axis=0)) for column in columns], bounds), order


def gather_bucket(parcels: Sequence[Parcel], bucket: int) -> Iterator[Array]:
    """Each column of one bucket, from every parcel in turn."""
    for column in range(len(parcels[0].columns)):
        yield np.concatenate([parcel.columns[column].read(*parcel.bounds[bucket : bucket + 2]) for parcel in parcels])


def stream_bucket(parcels: Sequence[Parcel], bucket: int) -> Iterator[Array]:
    """The first column of one bucket, in pieces of bounded size."""
    waiting: list[Array] = []
    rows = 0
    for parcel in parcels:
        waiting.append(parcel.columns[0].read(*parcel.bounds[bucket : bucket + 2]))
        rows += len(waiting[-1])
        if rows >= 2 * _BUCKET_ROWS or parcel is parcels[-1]:
            yield np.concatenate(waiting)
            waiting, rows = [], 0
