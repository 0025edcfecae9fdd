"""Opening and training neural language models, and choosing the one that runs."""

import os
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from rescorer.errors import InputError, RescorerWarning
from rescorer.files import PathArg
from rescorer.lm.networks import hub
from rescorer.lm.neural_base import NeuralBase
from rescorer.lm.protocol import LanguageModel

if TYPE_CHECKING:
    from rescorer.lm.networks.recipe import Progress
    from rescorer.lm.networks.word_model import WordModel

DEFAULT_MODEL = hub.DEFAULT.name

NeuralOption: TypeAlias = PathArg | LanguageModel | None

_default_is_unavailable = False


class NeuralModel(NeuralBase):
    """A pretrained or a self-trained network. Scores are natural logs; safe to share between threads."""

    @staticmethod
    def load(
        name: PathArg = DEFAULT_MODEL,
        precision: str | None = None,
        *,
        device: str | None = None,
        window: int | None = None,
        threads: int | None = None,
    ) -> "NeuralModel":
        """Open a hub model, a folder in the hub's layout, or a file written by `save`.

        Llama- and GPT-2-family models run on ONNX Runtime, in "int8" (the default) or "float32". Other models, and
        any on another `device`, run on torch. `window` is the most tokens that the model sees at once.
        """
        from rescorer.lm.networks.opening import open_network

        return cast(NeuralModel, open_network(name, precision, device, window, threads))

    @staticmethod
    def train(
        lines: Iterable[str],
        kind: str = "lstm",
        *,
        held_out: Iterable[str] | None = None,
        progress: "Callable[[Progress], None] | None" = None,
        device: str | None = None,
        threads: int | None = None,
        **settings: Any,
    ) -> "WordModel":
        """Train a "feed-forward", "rnn", "gru" or "lstm" network on sentences; see `Recipe` for the settings.

        The epoch that does best on `held_out` is kept. By default, that is every twentieth line, up to 1,000.
        """
        from rescorer.lm.networks.opening import require_extra
        from rescorer.lm.networks.recipe import Recipe

        recipe = Recipe(kind, **settings)
        require_extra("training a network", "torch")
        from rescorer.lm.networks.training import train_network

        return train_network(lines, recipe, held_out=held_out, progress=progress, device=device, threads=threads)

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        """The models lie below this module, which opens them, so they cannot inherit from this class."""
        return (cls is NeuralModel and NeuralBase in other.__mro__) or NotImplemented


def neural_for(option: NeuralOption, fast: bool, threads: int | None = None) -> LanguageModel | None:
    """The model of the neural pass, or None if there is to be no such pass.

    A model that the user names must load. If the default cannot be had, there is one warning for the process.
    """
    global _default_is_unavailable
    if fast:
        if option is not None:
            raise InputError("fast runs no neural model; give either fast or neural, not both")
        return None
    if isinstance(option, str | os.PathLike):
        return NeuralModel.load(option, threads=threads)
    if option is not None:
        if not isinstance(option, LanguageModel):
            raise InputError(f"neural must be a hub name, a folder or an object with a score method, not {option!r}")
        return option
    if _default_is_unavailable:
        return None
    try:
        return NeuralModel.load(DEFAULT_MODEL, threads=threads)
    except hub.UnavailableError as error:
        _default_is_unavailable = True
        warnings.warn(f"going on without the neural model, as --fast does. {error}", RescorerWarning, stacklevel=3)
        return None
