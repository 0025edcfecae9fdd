"""What every neural language model can do, given the scores of its own tokens."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError
from rescorer.lm.continuation import Continuation
from rescorer.lm.generation import predict
from rescorer.lm.protocol import Scores
from rescorer.lm.scores import Perplexity, WordScore


class Query(NamedTuple):
    """A text to score, the text before it, and whether its end is scored too."""

    context: str
    text: str
    end: bool


class NeuralBase(ABC):
    name: str
    threads: int | None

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


def _queries(texts: Iterable[str], context: str | None, end: bool) -> Iterator[Query]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts, not one string; write [text]")
    return (Query(_text(context or ""), _text(text), bool(end)) for text in texts)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"a text must be a string, not {value!r:.80}")
    return value
