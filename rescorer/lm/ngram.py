"""Back-off n-gram models: the public face of training, files and scoring."""

import os
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.errors import InputError, ModelError, RescorerWarning
from rescorer.files import PathArg
from rescorer.kernels import Array
from rescorer.lm.continuation import Continuation, NextLogprobs, Tokens, word_continuation
from rescorer.lm.encoding import encode_lines
from rescorer.lm.layout import LevelSize, is_state_of, open_tables
from rescorer.lm.lookup import EXACT_BITS
from rescorer.lm.ngram_files import StoredModel, read_model, write_model
from rescorer.lm.scores import Perplexity, WordScore
from rescorer.lm.scoring import line_scorer, score_every_word, walk
from rescorer.lm.tokenization import Tokenization, each_text, filled_lines
from rescorer.lm.training_options import TrainingOptions
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from rescorer.threads import map_in_order, thread_count

BUILT_IN_PATH = BUILT_IN / "english.ngram.bin"
_TEXTS_PER_JOB = 4096
_NO_DETAILS = np.empty(0)
_SENTENCE_START = np.array([START], np.int32)


class NgramModel:
    """An n-gram language model. Get one from `train`, `load` or `builtin`. Log probabilities are natural.

    A model never changes: mixing, adapting, pruning and quantising return new ones.
    """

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
        thread_count(threads)
        self.vocabulary, self.tables, self.tokenization = vocabulary, open_tables(cells, sizes), Tokenization(tokens)
        self.smoothing, self.threads = smoothing, threads
        self._stored = StoredModel(vocabulary, self.tables.cells, list(sizes), self.tokenization.value, smoothing)
        self._source: tuple[str, float | None, str] | None = None
        self._is_builtin = False

    @staticmethod
    @cache
    def builtin() -> "NgramModel":
        """The English model that ships with the package."""
        model = NgramModel.load(BUILT_IN_PATH)
        model._is_builtin = True
        return model

    @classmethod
    def load(
        cls, path: PathArg, *, unknown_logprob: float | None = None, encoding: str = "utf-8", threads: int | None = None
    ) -> "NgramModel":
        """Map one of our files, or read ARPA text, gzipped or not. `unknown_logprob` and `encoding` are for ARPA."""
        stored, checksum = read_model(path, unknown_logprob, encoding, threads)
        model = cls(*stored, threads)
        if checksum is not None:
            model.checksum = checksum
        if os.path.isfile(location := os.path.realpath(os.path.expanduser(path))):
            model._source = (location, unknown_logprob, encoding)
        return model

    @classmethod
    def train(
        cls,
        lines: Iterable[str],
        order: int = 3,
        smoothing: str = "kneser-ney",
        *,
        tokens: str = "words",
        held_out: Iterable[str] | None = None,
        k: float | None = None,
        discount: float | None = None,
        min_count: int | Sequence[int] = 1,
        max_words: int | None = None,
        bits: int | None = None,
        memory: int | str = "512M",
        temp_dir: PathArg | None = None,
        threads: int | None = None,
    ) -> "NgramModel":
        """Estimate a model from sentences, which are read once.

        `tokens` is "words" (lower case, no punctuation), "whitespace" or "characters". `held_out`, `k` and `discount`
        belong to particular smoothings. N-grams seen fewer than `min_count` times are dropped: give one number for
        bigrams and up, or one for each order. Words beyond the commonest `max_words` count as <unk>. `bits` quantises.
        Counts that do not fit in `memory` wait in `temp_dir`.
        """
        from rescorer.lm.building.training import train

        options = TrainingOptions(
            order=order,
            smoothing=smoothing,
            tokens=tokens,
            k=k,
            discount=discount,
            min_count=min_count,
            max_words=max_words,
            bits=bits,
            memory=memory,
            temp_dir=temp_dir,
            threads=threads,
        )
        return cls(*train(lines, held_out, options), tokens, options.smoothing, threads)

    @classmethod
    def mix(
        cls,
        models: Sequence["NgramModel | PathArg"],
        weights: Sequence[float] | None = None,
        *,
        held_out: Iterable[str] | None = None,
        bits: int | None = None,
        threads: int | None = None,
    ) -> "NgramModel":
        """One model that interpolates several. The weights are given, fitted to `held_out` sentences, or equal."""
        from rescorer.lm.ngram_mixtures import fitted_weights, mixed

        if weights is not None and held_out is not None:
            raise InputError("give either weights, or held-out text to fit them to")
        parts = [ngram_for(model) for model in models]
        if weights is None:
            weights = [1.0] * len(parts) if held_out is None else fitted_weights(parts, held_out)
        return cls(*mixed(parts, weights, bits, threads), threads)

    def adapt(self, lines: Iterable[str], weight: float | None = None, **options: Any) -> "NgramModel":
        """This model mixed with one trained on `lines`, which gets `weight`. The options are those of `train`.

        Without a weight, one is fitted to `held_out`, or else to every tenth line.
        """
        from rescorer.lm.ngram_mixtures import adapt

        return adapt(self, lines, weight, **options)[0]

    def prune(self, threshold: float = 0.0, *, max_ngrams: int | None = None, bits: int | None = None) -> "NgramModel":
        """Drop n-grams whose loss raises perplexity by less than a share such as 1e-8, and any beyond `max_ngrams`."""
        from rescorer.lm.building.pruning import prune
        from rescorer.lm.building.unpacked_model import UnpackedModel

        if not threshold >= 0 or (max_ngrams is not None and max_ngrams < len(self.vocabulary)):
            raise InputError(
                f"threshold must be at least 0, and max_ngrams at least the {len(self.vocabulary):,} words"
            )
        self._require_probabilities("be pruned by entropy")
        return self._with_tables(
            *prune(UnpackedModel.of(self.tables), threshold, max_ngrams).pack(bits or self.bits, self.threads)
        )

    def quantize(self, bits: int = 8) -> "NgramModel":
        """A smaller model, whose log probabilities and back-offs above the unigrams take `bits` bits each."""
        from rescorer.lm.building.unpacked_model import UnpackedModel

        return self._with_tables(*UnpackedModel.of(self.tables).pack(bits, self.threads))

    def save(self, path: PathArg) -> None:
        """Write ARPA for a name that ends in .arpa or .arpa.gz, and our own format for any other."""
        write_model(path, self._stored, self.threads)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._is_builtin:
            return NgramModel.builtin, ()
        if self._source is not None:
            return _load_again, (*self._source, self.checksum, self.threads)
        return NgramModel, (*self._stored, self.threads)

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order}: {len(self.vocabulary):,} words, {sum(self.counts):,} n-grams>"

    @cached_property
    def checksum(self) -> int:
        """A number that changes with the content."""
        return zlib.crc32(self.tables.cells.data, zlib.crc32(self.vocabulary.text.data))

    @property
    def order(self) -> int:
        return len(self._stored.sizes)

    @property
    def counts(self) -> list[int]:
        """The number of n-grams of each order."""
        return [size.ngrams for size in self._stored.sizes]

    @property
    def bits(self) -> int | None:
        """The size of quantised values; None if they are exact."""
        bits = self._stored.sizes[-1].value_bits
        return None if bits == EXACT_BITS else bits

    @property
    def words(self) -> Sequence[str]:
        """The vocabulary by id, starting with <unk>, <s> and </s>."""
        return self.vocabulary.words

    def word_ids(self, words: Iterable[str]) -> Array:
        """int32 ids of words that are already tokenised; 0 for unknown ones."""
        return self.vocabulary.ids(words)

    def tokenize(self, text: str) -> list[str]:
        return self.tokenization.split(text)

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
        """Perplexity and unknown words, with each text that is not blank as a sentence."""
        self._require_probabilities("have a perplexity")
        total = known_total = 0.0
        tokens = sentences = unknown = 0
        for lines, ids, _, logprobs in self.token_scores(filled_lines(texts)):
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
        return walk(self.tables, self._checked(state), np.array([word_id], np.int32))

    def next_logprobs(self, state: int) -> Array:
        """By id, the log probability of each word after a state of this model. <s> is never next: it gets -inf."""
        logprobs = np.empty(len(self.vocabulary))
        score_every_word(self.tables, self._checked(state), logprobs)
        logprobs[START] = -np.inf
        return logprobs

    def continuation(self, prompt: str) -> Continuation:
        """The model after a prompt, for `predict` and `generate`."""
        return word_continuation(self.after(prompt), self.words, self.tokenization)

    def after(self, prompt: str) -> NextLogprobs:
        """Like `Continuation.logprobs`, but with the unknown word still among the choices."""
        states: dict[Tokens, int] = {(): self.state_after(prompt)}

        def logprobs(sequences: Sequence[Tokens]) -> Array:
            nonlocal states
            states = {ids: self.next_state(states[ids[:-1]], ids[-1]) if ids else states[()] for ids in sequences}
            return np.array([self.next_logprobs(states[ids]) for ids in sequences])

        return logprobs

    def unigram_logprobs(self) -> Array:
        """By id, the log probability of each word without context."""
        return self.next_logprobs(0)

    def _checked(self, state: int) -> int:
        if not is_state_of(self._stored.sizes, state):
            raise InputError(f"{state} is not a state of this model")
        return state

    def _require_probabilities(self, purpose: str) -> None:
        if self.smoothing == "stupid-backoff":
            raise InputError(f"stupid back-off gives scores that are not probabilities, so it cannot {purpose}")

    def _with_tables(self, cells: Array, sizes: list[LevelSize]) -> "NgramModel":
        return NgramModel(self.vocabulary, cells, sizes, self.tokenization, self.smoothing, self.threads)

    def _history(self, context: str) -> Array:
        ids = self.word_ids(self.tokenize(context)[-self.order :])
        return np.concatenate((_SENTENCE_START, ids), dtype=np.int32)[-max(self.order - 1, 1) :]

    @cached_property
    def _score_lines(self) -> Callable[..., int]:
        return line_scorer(self.tables, self.vocabulary.index)

    def _totals(self, history: Array, end: bool, texts: Sequence[str]) -> Array:
        totals = np.zeros(len(texts))
        self._score_lines(encode_lines(self.tokenization, texts), history, end, totals, _NO_DETAILS)
        return totals

    def _details(self, history: Array, end: bool, texts: Sequence[str]) -> Array:
        lines = encode_lines(self.tokenization, texts)
        details = np.empty(4 * (len(lines) // 2 + len(texts) + 1))
        tokens = self._score_lines(lines, history, end, np.zeros(len(texts)), details)
        return details[: 4 * tokens].reshape(-1, 4).T


def _jobs(texts: Iterable[str]) -> Iterator[list[str]]:
    remaining = each_text(texts)
    while job := list(islice(remaining, _TEXTS_PER_JOB)):
        yield job


def _load_again(path: str, unknown: float | None, encoding: str, checksum: int, threads: int | None) -> NgramModel:
    if not os.path.exists(path):
        raise ModelError(f"{path}: a pickled model refers to this file, so it must be at this path on every machine")
    with warnings.catch_warnings(action="ignore", category=RescorerWarning):  # they were given at the first loading
        model = NgramModel.load(path, unknown_logprob=unknown, encoding=encoding, threads=threads)
    if model.checksum != checksum:
        raise ModelError(f"{path}: the file has changed since the model was pickled")
    return model


def ngram_for(lm: NgramModel | PathArg | None) -> NgramModel:
    """The `lm` option as a model: the built-in one for None."""
    if lm is None:
        return NgramModel.builtin()
    return lm if isinstance(lm, NgramModel) else NgramModel.load(lm)
