"""Counting n-grams of every order, in parts that can each be estimated alone.

A part holds the n-grams whose last word but one lies in some range. An n-gram shares that word with its suffixes, its
extensions to the left, and every other n-gram of its context, which is all that smoothing relates it to.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rescorer.kernels import Array
from rescorer.lm.building.corpus import Corpus
from rescorer.lm.building.key_index import KeyIndex
from rescorer.lm.building.spool import MAX_BUCKETS, Kept, Parcel, Spool, gather_bucket, group_by_bucket
from rescorer.lm.vocabulary import END, START
from rescorer.threads import map_in_order

TALLIED_COUNTS = 8
_PART_TOKENS = 1 << 18  # small enough for a part's indexes to stay in the cache
_RUN_IDS = 1 << 22


class CountedLevel(NamedTuple):
    """The n-grams of one order in one part. Suffixes and contexts are numbered within the part."""

    suffixes: Kept  # word ids, for bigrams
    first_words: Kept
    contexts: Kept
    counts: Kept
    frequent: Kept | None  # which ones count pruning keeps


class Counts(NamedTuple):
    unigrams: Array
    parts: list[list[CountedLevel]]  # from bigrams up
    tallies: Array  # [depth, c]: how many n-grams have count c; the last column has all higher counts too


def count_ngrams(
    corpus: Corpus,
    new_ids: Array,
    word_counts: Array,
    min_counts: Sequence[int],
    continuations: bool,
    spool: Spool,
    threads: int | None,
) -> Counts:
    """`min_counts` has an item for each order.

    With `continuations`, an n-gram that can extend to the left counts the different words that it extends by.
    """
    order = len(min_counts)
    unigrams, parts, tallies = word_counts, [], np.zeros((order, TALLIED_COUNTS), np.int64)
    if order > 1:
        parcels, part_count = _distribute(corpus, new_ids, word_counts, order, spool, threads)
        left_words = np.zeros(len(word_counts))

        def count(part: int) -> tuple[list[CountedLevel], Array]:
            return _count_part(next(gather_bucket(parcels, part)), min_counts, continuations, spool)

        for levels, part_tallies in map_in_order(count, range(part_count), threads):
            parts.append(levels)
            tallies += part_tallies
            left_words += np.bincount(levels[0].suffixes.read(), minlength=len(left_words))
        unigrams = left_words if continuations else word_counts
    tallies[0] = _tally(unigrams.astype(np.int64))
    return Counts(unigrams, parts, tallies)


def _distribute(
    corpus: Corpus, new_ids: Array, word_counts: Array, order: int, spool: Spool, threads: int | None
) -> tuple[list[Parcel], int]:
    """Send each token, with the tokens before it, to its part."""
    sizes = word_counts.copy()
    sizes[[START, END]] = sizes[[END, START]]
    before = np.cumsum(sizes) - sizes
    _, part_of = np.unique(before // max(_PART_TOKENS, sizes.sum() / (MAX_BUCKETS - 1)), return_inverse=True)
    part_count = int(part_of[-1]) + 1
    part_of[END] = part_count  # nothing is predicted from the end of a sentence, and this bucket is never read

    def send(run: Array) -> Parcel:
        ids = new_ids.take(run)
        return group_by_bucket(
            spool, part_of.take(ids[order - 2 : -1]), part_count + 1, sliding_window_view(ids, order)
        )[0]

    runs = (run for run in corpus.runs(_RUN_IDS // order, order - 1) if len(run) >= order)
    return list(map_in_order(send, runs, threads)), part_count


def _count_part(
    rows: Array, min_counts: Sequence[int], continuations: bool, spool: Spool
) -> tuple[list[CountedLevel], Array]:
    order = len(min_counts)
    levels: list[CountedLevel] = []
    tallies = np.zeros((order, TALLIED_COUNTS), np.int64)
    numbers, alive = rows[:, -1], np.arange(len(rows))
    contexts = counts = first_words = np.empty(0, np.int32)
    finished = []
    for depth in range(1, order):
        index, words = KeyIndex(), rows[:, -1 - depth][alive]
        numbers = index.add(numbers, words)
        suffixes, first_words = index.pairs()
        if continuations and depth > 1:
            extensions = np.bincount(suffixes, minlength=len(counts))
            np.copyto(counts, extensions, casting="unsafe", where=extensions > 0)
        contexts = KeyIndex().add(contexts.take(suffixes) if depth > 1 else np.zeros_like(suffixes), first_words)
        counts = np.bincount(numbers, minlength=len(suffixes)).astype(np.int32)
        frequent = spool.keep(counts >= min_counts[depth]) if min_counts[depth] > 1 else None
        finished.append((spool.keep(suffixes), spool.keep(first_words), spool.keep(contexts), counts, frequent))
        if depth + 1 < order:
            goes_on = words != START
            numbers, alive = numbers[goes_on], alive[goes_on]
    for depth, (*links, counts, frequent) in enumerate(finished, 1):
        tallies[depth] = _tally(counts)
        levels.append(CountedLevel(links[0], links[1], links[2], spool.keep(counts), frequent))
    return levels, tallies


def _tally(counts: Array) -> Array:
    return np.bincount(np.minimum(counts, TALLIED_COUNTS - 1), minlength=TALLIED_COUNTS)
