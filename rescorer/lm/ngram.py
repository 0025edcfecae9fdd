"""Back-off n-gram models: the public face of training, files and scoring."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from rescorer.archive import BUILT_IN, load_archive, save_archive
from rescorer.errors import InputError, ModelError
from rescorer.files import PathArg
from rescorer.kernels import Array
from rescorer.lm.layout import LevelSize, open_tables
from rescorer.lm.scores import Perplexity, WordScore
from rescorer.lm.scoring import score_every_word, score_lines, walk
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from rescorer.threads import map_in_order, thread_count

KIND, VERSION = "n-gram model", 1
_TEXTS_PER_JOB = 4096
_NO_DETAILS = np.empty(0)
_SENTENCE_START = np.array([START], np.int32)


class NgramModel:
    """An n-gram language model. Get one from `train`, `load` or `builtin`. Log probabilities are natural."""

    end_id = END

    def __init__(
        self,
        vocabulary: Vocabulary,
        cells: Array,
        sizes: Sequence[LevelSize],
        tokens: str,
        smoothing: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.vocabulary, self.tables, self._sizes = vocabulary, open_tables(cells, sizes), list(sizes)
        if len(vocabulary) != sizes[0].slots:
            raise ValueError("the vocabulary does not fit the tables")
        self.tokenization, self.smoothing, self.threads = Tokenization.named(tokens), smoothing, threads
        thread_count(threads)
        self._origin: tuple[Callable[..., NgramModel], tuple[Any, ...]] | None = None

    @staticmethod
    @cache
    def builtin() -> "NgramModel":
        """The English model that ships with the package."""
        model = NgramModel.load(BUILT_IN / "english.ngram.bin")
        model._origin = (NgramModel.builtin, ())
        return model

    @classmethod
    def load(cls, path: PathArg, *, threads: int | None = None) -> "NgramModel":
        archive = load_archive(path, KIND, VERSION)
        try:
            settings, arrays = archive.settings, archive.arrays
            sizes = [LevelSize(*size) for size in settings["levels"]]
            return cls(
                Vocabulary(arrays["words"]), arrays["cells"], sizes, settings["tokens"], settings["smoothing"], threads
            )
        except (ValueError, KeyError, TypeError, OverflowError):
            raise ModelError(f"{path}: the file is damaged; copy or build it again") from None

    def save(self, path: PathArg) -> None:
        settings = {"levels": self._sizes, "tokens": self.tokenization.value, "smoothing": self.smoothing}
        save_archive(path, KIND, VERSION, settings, {"words": self.vocabulary.text, "cells": self.tables.cells})

    def __reduce__(self) -> tuple[Any, ...]:
        return self._origin

    @property
    def order(self) -> int:
        return len(self._sizes)

    @property
    def counts(self) -> list[int]:
        """The number of n-grams of each order."""
        return [size.ngrams for size in self._sizes]

    @property
    def words(self) -> Sequence[str]:
        """The vocabulary by id, starting with <unk>, <s> and </s>."""
        return self.vocabulary.words

    def word_ids(self, words: Iterable[str]) -> Array:
        """int32 ids of words that are already tokenised; 0 for unknown ones."""
        return self.vocabulary.ids(words)

    def tokenize(self, text: str) -> list[str]:
        return self.tokenization.split(text)

    def detokenize(self, words: Iterable[str]) -> str:
        return self.tokenization.join(words)

    def score(self, texts: Iterable[str], context: str | None = None, *, end: bool = True) -> Array:
        """The log probability of each text, as the continuation of `context` or else as a sentence of its own."""
        history = self._history(context) if context else _SENTENCE_START
        if type(texts) is list and 0 < len(texts) <= _TEXTS_PER_JOB:
            return self._totals(history, end, texts)
        totals = map_in_order(partial(self._totals, history, end), _jobs(texts), self.threads)
        return np.concatenate([np.empty(0), *totals])

    def word_scores(self, text: str, context: str | None = None, *, end: bool = True) -> list[WordScore]:
        """The score of each token of one text, and of its end."""
        _, ids, lengths, logprobs = self._details(self._history(context or ""), end, [text])
        words = self.tokenize(text) + [MARKERS[END]] * end
        return [
            WordScore(word, float(logprob), bool(word_id == UNKNOWN), int(length))
            for word, logprob, word_id, length in zip(words, logprobs, ids, lengths, strict=True)
        ]

    def token_scores(self, texts: Iterable[str]) -> Iterator[Array]:
        """Batches of shape (4, tokens): the line within the batch, word id, matched length and log probability."""
        return map_in_order(partial(self._details, _SENTENCE_START, True), _jobs(texts), self.threads)

    def perplexity(self, texts: Iterable[str]) -> Perplexity:
        """Perplexity and unknown words, with each text as a sentence."""
        if self.smoothing == "stupid-backoff":
            raise InputError("stupid back-off gives scores that are not probabilities, so it has no perplexity")
        total = known_total = 0.0
        tokens = sentences = unknown = 0
        for lines, ids, _, logprobs in self.token_scores(texts):
            total, known_total = total + logprobs.sum(), known_total + logprobs[ids != UNKNOWN].sum()
            tokens, sentences = tokens + len(ids), sentences + int(lines[-1]) + 1
            unknown += int(np.count_nonzero(ids == UNKNOWN))
        if not sentences:
            raise InputError("there is no text to measure perplexity on")
        return Perplexity(float(total), tokens, sentences, unknown, float(known_total))

    @cached_property
    def start_state(self) -> int:
        """The state at the start of a sentence, for `lookup.advance`."""
        return self.next_state(0, START)

    def state_after(self, text: str | None) -> int:
        """The state after a sentence that opens with `text`."""
        return walk(self.tables, 0, self._history(text or ""))

    def next_state(self, state: int, word_id: int) -> int:
        if not 0 <= word_id < len(self.vocabulary):
            raise InputError(f"there is no word with id {word_id}")
        return walk(self.tables, state, np.array([word_id], np.int32))

    def next_logprobs(self, state: int) -> Array:
        """By id, the log probability of each word after a state of this model. <s> is never next: it gets -inf."""
        logprobs = np.empty(len(self.vocabulary))
        score_every_word(self.tables, state, logprobs)
        logprobs[START] = -np.inf
        return logprobs

    def unigram_logprobs(self) -> Array:
        """By id, the log probability of each word without context."""
        return self.next_logprobs(0)

    def _history(self, context: str) -> Array:
        ids = self.word_ids(self.tokenize(context)[-self.order :])
        return np.concatenate((_SENTENCE_START, ids))[-max(self.order - 1, 1) :]

    @cached_property
    def _score_lines(self) -> Callable[..., int]:
        # Plain arrays, since numba takes microseconds to recognise a named tuple.
        return partial(score_lines, *self.tables, *self.vocabulary.index, self.tokenization is Tokenization.WORDS)

    def _totals(self, history: Array, end: bool, texts: Sequence[str]) -> Array:
        totals = np.zeros(len(texts))
        self._score_lines(self.tokenization.encode(texts), history, end, totals, _NO_DETAILS)
        return totals

    def _details(self, history: Array, end: bool, texts: Sequence[str]) -> Array:
        lines = self.tokenization.encode(texts)
        details = np.empty(4 * (len(lines) // 2 + len(texts) + 1))
        tokens = self._score_lines(lines, history, end, np.zeros(len(texts)), details)
        return details[: 4 * tokens].reshape(-1, 4).T


def _jobs(texts: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts, not one string; write [text]")
    remaining = iter(texts)
    while job := list(islice(remaining, _TEXTS_PER_JOB)):
        yield job


def ngram_for(lm: NgramModel | PathArg | None) -> NgramModel:
    """The `lm` option as a model: the built-in one for None."""
    if lm is None:
        return NgramModel.builtin()
    return lm if isinstance(lm, NgramModel) else NgramModel.load(lm)
