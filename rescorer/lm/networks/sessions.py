"""ONNX Runtime sessions for a model's graphs, which are built once and kept in the user's cache folder."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import onnxruntime

from rescorer.archive import load_archive, save_archive
from rescorer.errors import RescorerError
from rescorer.files import user_cache
from rescorer.kernels import Array
from rescorer.lm.networks.architecture import Architecture

_KIND = "neural graph"
_VERSION = 2  # raise it when graphs change


def cache_folder(model: Architecture, precision: str) -> Path:
    """A folder whose name changes with the weights, the configuration and the way that graphs are built."""
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in model.checkpoint.paths]
    weights = model.checkpoint.checksum or files  # which still holds when they are copied to another machine
    digest = hashlib.sha256(repr((_VERSION, weights, model.config)).encode()).hexdigest()[:20]
    return user_cache() / f"{digest}-{precision}"


def kept(path: Path, build: Callable[[], Array]) -> Array:
    """The array kept at `path`. If it is missing or damaged, build it, and keep it if the folder allows."""
    with suppress(RescorerError):
        return load_archive(path, _KIND, _VERSION).arrays["content"]
    content = build()
    with suppress(OSError, RescorerError):
        path.parent.mkdir(parents=True, exist_ok=True)
        save_archive(path, _KIND, _VERSION, {}, {"content": content})
    return content


def open_session(graph: Array) -> onnxruntime.InferenceSession:
    session = onnxruntime.InferenceSession(graph.tobytes(), _options(), ["CPUExecutionProvider"])
    session.disable_fallback()
    session._model_bytes = None  # kept only for that fallback, and as large as the weights
    return session


@cache
def _options() -> onnxruntime.SessionOptions:
    # One arena for all sessions: a layer then works in the memory that the layer before left in the CPU's cache.
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # the application has registered its own
        onnxruntime.create_and_register_allocator(memory, None)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.intra_op_num_threads = 1  # the runtime's own threads would not survive a fork
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return options
