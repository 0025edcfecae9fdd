"""Choosing the runtime for a neural model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from rescorer.errors import InputError, ModelError
from rescorer.files import PathArg
from rescorer.lm.networks.architecture import family_of
from rescorer.lm.networks.checkpoint import Checkpoint
from rescorer.lm.networks.hub import ModelFiles, read_json
from rescorer.lm.networks.markers import marker_ids
from rescorer.lm.networks.pretrained import Request
from rescorer.lm.neural_base import NeuralBase
from rescorer.threads import thread_count

PRECISIONS = ("int8", "float32", "bfloat16")


def open_network(
    name: PathArg, precision: str | None, device: str | None, window: int | None, threads: int | None
) -> NeuralBase:
    thread_count(threads)
    if precision is not None and precision not in PRECISIONS:
        raise InputError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    if os.path.isfile(os.path.expanduser(name)):
        if precision not in (None, "float32") or window is not None:
            raise InputError(f"{name}: precision and window are for pretrained models")
        require_extra(f"{name}: a trained network", "torch")
        from rescorer.lm.networks.word_model import WordModel

        return WordModel.read(name, device, threads)
    files = ModelFiles(name)
    with files.discarding_bad_downloads():
        config_path = files.require("config.json")
        config = read_json(config_path)
        family = family_of(config) if device in (None, "cpu") and precision != "bfloat16" else None
        request = Request(open_network, files.name, precision or "float32", device, window, threads)
        if family is not None and (tokenizer := files.find("tokenizer.json")):
            from rescorer.lm.networks.onnx_model import OnnxModel

            checkpoint = Checkpoint.find(files)
            config |= marker_ids(files, tokenizer, family.usual_markers)
            with _blaming(config_path):
                architecture = family(config, checkpoint)
            return OnnxModel(replace(request, precision=precision or "int8"), architecture, tokenizer)
        if precision == "int8":
            raise InputError(f"{files.name}: int8 is for Llama- and GPT-2-family models on the CPU")
        require_extra(f"{files.name} is not run by ONNX Runtime, so it", "torch", "transformers")
        from rescorer.lm.networks.transformers_models import open_with_transformers

        with _blaming(config_path):
            return open_with_transformers(request, files, config_path.parent)


@contextmanager
def _blaming(config_path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, ArithmeticError) as error:
        raise ModelError(f"{config_path}: not a usable configuration ({error})") from error


def require_extra(what: str, *packages: str) -> None:
    if not all(map(find_spec, packages)):
        raise ModelError(f"{what} needs {' and '.join(packages)}: pip install 'rescorer[torch]'")
