"""Neural language models: the interface that they share, and which one runs."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from rescorer.errors import InputError, ModelError, RescorerWarning
from rescorer.files import PathArg
from rescorer.lm.generation import Continuation, predict
from rescorer.lm.protocol import LanguageModel, Scores
from rescorer.lm.scores import Perplexity, WordScore

if TYPE_CHECKING:
    from rescorer.lm.networks.recipe import Progress
    from rescorer.lm.networks.word_model import WordModel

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

        return train_network(lines, recipe, held_out, progress, device, threads)

    def score(self, texts: Iterable[str], context: str | None = None, *, end: bool = True) -> Scores:
        """The log probability of each text after `context`, with the end of the text unless `end` is false."""
        queries = _queries(texts, context, end)
        return np.fromiter((scores.sum() for scores in self._token_scores(queries, self.threads)), np.float64)

    def word_scores(self, text: str, context: str | None = None, *, end: bool = True) -> list[WordScore]:
        """The score of each whole word of one text, and of its end. They add up to `score`."""
        [query] = _queries([text], context, end)
        [scores] = self._token_scores([query], self.threads)
        return self._by_word(query, scores)

    def perplexity(self, texts: Iterable[str]) -> Perplexity:
        """Perplexity per word, whatever the model's own tokens are, with each text that is not blank as a sentence."""
        queries, ahead = tee(query for query in _queries(texts, None, True) if query.text.strip())
        total = known_total = 0.0
        words = sentences = unknown = 0
        for query, scores in zip(queries, self._token_scores(ahead, self.threads), strict=True):
            sentences += 1
            for word in self._by_word(query, scores):
                words, unknown, total = words + 1, unknown + word.unknown, total + word.logprob
                known_total += 0 if word.unknown else word.logprob
        if not words:
            raise InputError("there is no text to measure perplexity on")
        return Perplexity(total, words, sentences, unknown, known_total)

    def continuation(self, prompt: str) -> Continuation:
        """The model after a prompt, for `predict` and `generate`."""
        raise InputError(f"{self.name} does not read from left to right, so it cannot continue a text")

    def words_between(self, before: str, after: str, count: int) -> list[str]:
        """Likely words for a gap. A left-to-right model can use only what is before it."""
        return [guess.word for guess in predict(self, before, count)]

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

    @abstractmethod
    def _by_word(self, query: Query, scores: Scores) -> list[WordScore]:
        """The scores of one text's tokens, gathered into words."""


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


def _queries(texts: Iterable[str], context: str | None, end: bool) -> Iterator[Query]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts, not one string; write [text]")
    return (Query(_text(context or ""), _text(text), bool(end)) for text in texts)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"a text must be a string, not {value!r:.80}")
    return value
