"""Opening a language model of whatever kind."""

import os
from typing import TypeAlias

from rescorer.archive import MAGIC
from rescorer.errors import InputError
from rescorer.files import PathArg, open_input
from rescorer.lm.networks.recipe import WORD_NETWORK
from rescorer.lm.neural import NeuralModel
from rescorer.lm.ngram import NgramModel, ngram_for

Model: TypeAlias = NgramModel | NeuralModel


def load_model(
    lm: PathArg | None = None,
    neural: PathArg | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
) -> Model:
    """The model that `neural` names, else the file `lm` (n-grams, or a trained network), else the built-in one."""
    if lm is not None and neural is not None:
        raise InputError("give either lm or neural, not both")
    if neural is None and lm is not None and _holds_network(lm):
        neural = lm
    if neural is not None:
        return NeuralModel.load(neural, device=device, threads=threads)
    if device is not None:
        raise InputError("device is for neural models")
    return ngram_for(lm)


def _holds_network(path: PathArg) -> bool:
    if not os.path.isfile(os.path.expanduser(path)):
        return False
    with open_input(path) as stream:
        opening = stream.read(64)
    return opening.startswith(MAGIC) and WORD_NETWORK.encode() in opening
