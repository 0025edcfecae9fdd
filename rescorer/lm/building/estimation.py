"""From a corpus to a stored model: count, estimate each part, then pack each order."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.building.corpus import Corpus
from rescorer.lm.building.counting import CountedLevel, count_ngrams
from rescorer.lm.building.estimators import Estimator, Observed
from rescorer.lm.building.packing import Entries, Packer
from rescorer.lm.building.spool import Kept, Spool
from rescorer.lm.layout import LevelSize
from rescorer.lm.training_options import TrainingOptions
from rescorer.lm.vocabulary import START, Vocabulary
from rescorer.threads import map_in_order

NEVER = -99 * math.log(10)  # what ARPA files write for a probability of zero

_KeptEntries = tuple[Kept, Kept, Kept]  # the fields of `Entries`, with suffixes numbered within the part


class _EstimatedLevel(NamedTuple):
    ngrams: _KeptEntries
    contexts: _KeptEntries  # of these n-grams, so one word shorter


def estimate(
    corpus: Corpus, estimator: Estimator, options: TrainingOptions, spool: Spool
) -> tuple[Vocabulary, Array, list[LevelSize]]:
    order, threads, min_counts = options.order, options.threads, options.min_count_by_order
    vocabulary, new_ids, word_counts = corpus.vocabulary(options.max_words, min_counts[0])
    counts = count_ngrams(corpus, new_ids, word_counts, min_counts, estimator.uses_continuations, spool, threads)
    words = len(vocabulary)
    estimator.prepare(counts.tallies, words - 1)
    uniform = np.where(np.arange(words) == START, 0, 1 / (words - 1))
    seen = Observed(
        0,
        counts.unigrams.astype(np.int64),
        np.zeros(words, np.int32),
        counts.unigrams.sum()[None],
        uniform,
        order == 1,
        None,
    )
    unigrams = estimator.estimate(seen)[0]
    counted = (counts.parts.pop() for _ in range(len(counts.parts)))  # each is freed once it is used
    parts = list(map_in_order(partial(_estimate_part, estimator, unigrams, spool), counted, threads))

    packer, logprobs, backoffs = Packer(order, options.bits, spool, threads), _log(unigrams), np.full(words, np.nan)
    logprobs[START] = NEVER
    for part in parts:
        backoffs[part[0].contexts[1].read()] = part[0].contexts[2].read()
    packer.add_unigrams(logprobs, backoffs)

    def word_slots(index: int) -> tuple[Array, Array]:
        return all_words, parts[index][0].contexts[1].read()

    all_words = np.arange(words, dtype=np.int32)
    slots_of: Callable[[int], tuple[Array, Array]] = word_slots
    for depth in range(1, order):
        ngrams = sum(len(part[depth - 1].ngrams[0]) for part in parts)
        slots_of = packer.add_level(ngrams, len(parts), partial(_batch, parts, depth, slots_of))
    return vocabulary, *packer.finish()


def _estimate_part(
    estimator: Estimator, lower: Array, spool: Spool, levels: list[CountedLevel]
) -> list[_EstimatedLevel]:
    estimated = []
    lower_contexts = np.zeros(len(lower), np.int32)
    renumbered: tuple[Array, Array] | None = None  # the n-grams and contexts one order down, after pruning
    for depth, level in enumerate(levels, 1):
        suffixes, words, contexts, counts = (column.read() for column in level[:4])
        kept = None if level.frequent is None else level.frequent.read()
        totals = np.bincount(contexts, counts)
        longest = depth == len(levels) or words == START
        lower, factors = estimator.estimate(
            Observed(depth, counts, contexts, totals, lower.take(suffixes), longest, kept)
        )
        member = np.empty(len(totals), np.intp)  # any one n-gram of each context
        member[contexts] = np.arange(len(contexts))
        ngram_fields = [suffixes, words, _log(lower)]
        context_fields = [lower_contexts.take(suffixes.take(member)), words.take(member), _log(factors)]
        lower_contexts = contexts
        if kept is not None:
            used = np.bincount(contexts, kept, len(totals)) > 0
            ngram_fields, context_fields = (
                [field[kept] for field in ngram_fields],
                [field[used] for field in context_fields],
            )
            if renumbered is not None:
                ngram_fields[0], context_fields[0] = renumbered[0][ngram_fields[0]], renumbered[1][context_fields[0]]
            renumbered = np.cumsum(kept, dtype=np.int32) - 1, np.cumsum(used, dtype=np.int32) - 1
        estimated.append(_EstimatedLevel(_keep(spool, ngram_fields), _keep(spool, context_fields)))
    return estimated


def _keep(spool: Spool, fields: list[Array]) -> _KeptEntries:
    return spool.keep(fields[0]), spool.keep(fields[1]), spool.keep(fields[2])


def _batch(
    parts: list[list[_EstimatedLevel]], depth: int, lower_slots: Callable[[int], tuple[Array, Array]], index: int
) -> tuple[Entries, Entries]:
    """A part's n-grams at `depth`, and its contexts of the same length, which other parts count as n-grams."""
    part, (ngram_slots, context_slots) = parts[index], lower_slots(index)
    ngrams = _entries(part[depth - 1].ngrams, ngram_slots)
    if depth == len(part):
        return ngrams, Entries(*(field[:0] for field in ngrams))
    return ngrams, _entries(part[depth].contexts, context_slots)


def _entries(fields: _KeptEntries, slots: Array) -> Entries:
    return Entries(slots.take(fields[0].read()), fields[1].read(), fields[2].read())


def _log(probabilities: Array) -> Array:
    with np.errstate(divide="ignore"):
        logs: Array = np.log(probabilities).astype(np.float32)
    return logs
