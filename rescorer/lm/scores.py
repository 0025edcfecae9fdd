"""What a language model says about words and corpora. Log probabilities are natural."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class WordScore(NamedTuple):
    """`length` is that of the n-gram that was used, or None for other kinds of model."""

    word: str
    logprob: float
    unknown: bool = False
    length: int | None = None


@dataclass(frozen=True)
class Perplexity:
    """Totals over a corpus. `tokens` counts the ends of sentences and the unknown words too."""

    logprob: float
    tokens: int
    sentences: int
    unknown: int = 0
    known_logprob: float | None = None  # of the known tokens alone, where that differs

    @property
    def perplexity(self) -> float:
        return _per_token(self.logprob, self.tokens)

    @property
    def known_perplexity(self) -> float:
        """With the unknown words left out."""
        logprob = self.logprob if self.known_logprob is None else self.known_logprob
        return _per_token(logprob, self.tokens - self.unknown)

    @property
    def unknown_rate(self) -> float:
        """The share of words that the model lacks."""
        return self.unknown / max(self.tokens - self.sentences, 1)

    def __float__(self) -> float:
        return self.perplexity


def _per_token(logprob: float, tokens: int) -> float:
    try:
        return math.exp(-logprob / tokens)
    except OverflowError:
        return math.inf
