"""Neural language models: the interface that they share, and which one runs."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from rescorer.errors import InputError, ModelError, RescorerWarning
from rescorer.files import PathArg
from rescorer.lm.protocol import LanguageModel, Scores

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"

NeuralOption: TypeAlias = PathArg | LanguageModel | None

_default_is_unavailable = False


class Query(NamedTuple):
    """A text to score, the text before it, and whether its end is scored too."""

    context: str
    text: str
    end: bool


class NeuralModel(ABC):
    """A pretrained or a self-trained network. Scores are natural logs; safe to share between threads."""

    name: str
    threads: int | None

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

        return open_network(name, precision, device, window, threads)

    def score(self, texts: Iterable[str], context: str | None = None, *, end: bool = True) -> Scores:
        """The log probability of each text after `context`, with the end of the text unless `end` is false."""
        if isinstance(texts, str):
            raise InputError("score takes a list of texts; put a single text in brackets")
        queries = (Query(_text(context or ""), _text(text), end) for text in texts)
        return np.fromiter((scores.sum() for scores in self._token_scores(queries, self.threads)), np.float64)

    def score_groups(
        self,
        groups: Sequence[Sequence[str]],
        contexts: Sequence[str | None],
        ends: Sequence[Sequence[bool]],
        threads: int | None,
    ) -> list[Scores]:
        """The work of `protocol.score_groups`, in one pass over all groups."""
        queries = (
            Query(_text(context or ""), _text(text), bool(end))
            for texts, context, flags in zip(groups, contexts, ends, strict=True)
            for text, end in zip(texts, flags, strict=True)
        )
        totals = (scores.sum() for scores in self._token_scores(queries, threads or self.threads))
        return [np.fromiter(islice(totals, len(texts)), np.float64, len(texts)) for texts in groups]

    @abstractmethod
    def _token_scores(self, queries: Iterable[Query], threads: int | None) -> Iterator[Scores]:
        """For each text, the log probability of each of the model's own tokens."""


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
    except ModelError as error:
        _default_is_unavailable = True
        warnings.warn(f"going on without the neural model, as --fast does. {error}", RescorerWarning, stacklevel=3)
        return None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"a text must be a string, not {value!r:.80}")
    return value
