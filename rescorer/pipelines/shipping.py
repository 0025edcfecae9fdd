"""Getting an object to Spark's workers, with the model files that its pickle would only name."""

import io
import os
import pickle
import shutil
import tarfile
import tempfile
import uuid
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pyspark import TaskContext
from pyspark.cloudpickle import CloudPickler
from pyspark.sql import SparkSession

from rescorer.errors import InputError
from rescorer.lm.neural import NeuralModel
from rescorer.lm.ngram import NgramModel

_sent: dict[tuple[str, Hashable], str] = {}


def pack(tool: object, spark: SparkSession) -> bytes:
    stream = io.BytesIO()
    _ShippingPickler(stream, spark).dump(tool)  # type: ignore[no-untyped-call]
    return stream.getvalue()


@lru_cache(maxsize=4)
def unpack(package: bytes) -> Any:
    """Spark reuses its Python workers, so each loads the models once for all of its tasks."""
    task = TaskContext.get()
    os.environ.setdefault("RESCORER_THREADS", str(int(task.cpus()) if task else 1))
    return pickle.loads(package)


class _ShippedPath:
    """Unpickles as the path of the worker's own copy."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return _local_path, (self.name,)


def _local_path(name: str) -> str:
    from pyspark import SparkFiles  # pyspark-client, which only speaks Spark Connect, lacks it

    return SparkFiles.get(name)


class _ShippingPickler(CloudPickler):
    def __init__(self, stream: io.BytesIO, spark: SparkSession) -> None:
        super().__init__(stream)  # type: ignore[no-untyped-call]
        self._spark = spark

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, NgramModel) and value is not NgramModel.builtin():
            # In our own format, so that no worker parses ARPA and all on a machine share one mapping.
            return NgramModel.load, (self._send(value.checksum, ".bin", value.save),)
        if isinstance(value, NeuralModel):
            reduced: Any = value.__reduce__()
            load, (name, *arguments) = reduced[:2]
            if isinstance(name, str) and os.path.isabs(name):
                return load, (self._send_copy(Path(name)), *arguments)
        return super().reducer_override(value)  # type: ignore[no-untyped-call]

    def _send_copy(self, path: Path) -> _ShippedPath:
        files = sorted(file for file in path.iterdir() if file.is_file()) if path.is_dir() else [path]
        key = tuple((file, file.stat().st_mtime_ns) for file in files)

        def archive(target: Path) -> None:
            with tarfile.open(target, "w", dereference=True) as packed:
                for file in files:
                    packed.add(file, file.name)

        return (
            self._send(key, ".tar", archive)
            if path.is_dir()
            else self._send(key, ".bin", lambda target: shutil.copy(path, target))
        )

    def _send(self, key: Hashable, suffix: str, write: Callable[[Path], object]) -> _ShippedPath:
        try:
            context = self._spark.sparkContext
        except (AttributeError, NotImplementedError):
            raise InputError("model files cannot be shipped over Spark Connect; use a classic session") from None
        if (context.applicationId, key) not in _sent:
            path = Path(_outbox().name, f"rescorer-{uuid.uuid4().hex}{suffix}")
            write(path)
            (context.addArchive if suffix == ".tar" else context.addFile)(str(path))
            _sent[context.applicationId, key] = path.name
        return _ShippedPath(_sent[context.applicationId, key])


@cache
def _outbox() -> "tempfile.TemporaryDirectory[str]":
    """Executors that join late fetch from here, so it lasts as long as the driver."""
    return tempfile.TemporaryDirectory(prefix="rescorer-spark-")
