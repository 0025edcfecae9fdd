"""Choosing the runtime for a neural model."""

from rescorer.errors import InputError, ModelError
from rescorer.files import PathArg
from rescorer.lm.networks.architecture import family_of
from rescorer.lm.networks.checkpoint import Checkpoint
from rescorer.lm.networks.hub import ModelFiles, read_json
from rescorer.lm.networks.pretrained import Request
from rescorer.lm.neural import NeuralModel
from rescorer.threads import thread_count

PRECISIONS = ("int8", "float32", "bfloat16")


def open_network(
    name: PathArg, precision: str | None, device: str | None, window: int | None, threads: int | None
) -> NeuralModel:
    thread_count(threads)
    if precision is not None and precision not in PRECISIONS:
        raise InputError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    files = ModelFiles(name)
    with files.discarding_bad_downloads():
        config_path = files.require("config.json")
        config = read_json(config_path)
        family = family_of(config) if device in (None, "cpu") and precision != "bfloat16" else None
        if family is None:
            raise ModelError(f"{name}: not a Llama- or GPT-2-family model")
        from rescorer.lm.networks.onnx_model import OnnxModel

        tokenizer, checkpoint = files.require("tokenizer.json"), Checkpoint.find(files)
        request = Request(files.name, precision or "int8", device, window, threads)
        try:
            return OnnxModel(request, family(config, checkpoint), tokenizer)
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, ArithmeticError) as error:
            raise ModelError(f"{config_path}: not a usable configuration ({error})") from None
