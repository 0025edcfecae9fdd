"""Counting n-grams of every order, in parts that can each be estimated alone.

A part holds the n-grams whose last word but one lies in some range. An n-gram shares that word with its suffixes, its
extensions to the left, and every other n-gram of its context, which is all that smoothing relates it to.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rescorer.kernels import Array
from rescorer.lm.building.corpus import Corpus
from rescorer.lm.building.key_index import KeyIndex
from rescorer.lm.building.spool import Kept, Parcel, Spool, bucket_rows, group_by_bucket, stream_bucket
from rescorer.lm.vocabulary import END, START
from rescorer.threads import map_in_order

TALLIED_COUNTS = 8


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
            return _count_part(stream_bucket(parcels, part), min_counts, continuations, spool)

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
    before, rows = np.cumsum(sizes) - sizes, bucket_rows(sizes.sum())
    _, part_of = np.unique(before // rows, return_inverse=True)
    part_count = int(part_of[-1]) + 1
    part_of[END] = part_count  # nothing is predicted from the end of a sentence, and this bucket is never read

    def send(run: Array) -> Parcel:
        ids = new_ids.take(run)
        return group_by_bucket(
            spool, part_of.take(ids[order - 2 : -1]), part_count + 1, sliding_window_view(ids, order)
        )[0]

    runs = (run for run in corpus.runs(rows * 8 // (order + 1) + 1, order - 1) if len(run) >= order)
    return list(map_in_order(send, runs, threads)), part_count


def _count_part(
    pieces: Iterable[Array], min_counts: Sequence[int], continuations: bool, spool: Spool
) -> tuple[list[CountedLevel], Array]:
    order, keep = len(min_counts), spool.keep
    links, raw_counts = _raw_counts(pieces, order)
    levels: list[CountedLevel] = []
    tallies, contexts = np.zeros((order, TALLIED_COUNTS), np.int64), np.empty(0, np.int32)
    for depth, ((suffixes, first_words), counts) in enumerate(zip(links, raw_counts, strict=True), 1):
        frequent = keep(counts >= min_counts[depth]) if min_counts[depth] > 1 else None
        if continuations and depth + 1 < order:
            extensions = np.bincount(links[depth][0], minlength=len(counts))
            counts = np.where(extensions > 0, extensions, counts)
        contexts = KeyIndex().add(contexts.take(suffixes) if depth > 1 else np.zeros_like(suffixes), first_words)
        tallies[depth] = _tally(counts)
        counts = counts.astype(np.int32) if counts.max(initial=0) < 1 << 31 else counts
        levels.append(CountedLevel(keep(suffixes), keep(first_words), keep(contexts), keep(counts), frequent))
    return levels, tallies


def _raw_counts(pieces: Iterable[Array], order: int) -> tuple[list[tuple[Array, Array]], list[Array]]:
    """From bigrams up: each n-gram's suffix and first word, and how often it ends one of the rows."""
    indexes, counts = [KeyIndex() for _ in range(order - 1)], [np.zeros(0, np.int64)] * (order - 1)
    for rows in pieces:
        numbers, alive = rows[:, -1], np.arange(len(rows))
        for depth, index in enumerate(indexes):
            words = rows[:, -2 - depth][alive]
            numbers = index.add(numbers, words)
            earlier, counts[depth] = counts[depth], np.bincount(numbers, minlength=len(index))
            counts[depth][: len(earlier)] += earlier
            if index is not indexes[-1]:
                goes_on = words != START
                numbers, alive = numbers[goes_on], alive[goes_on]
    return [index.pairs() for index in indexes], counts


def _tally(counts: Array) -> Array:
    return np.bincount(np.minimum(counts, TALLIED_COUNTS - 1), minlength=TALLIED_COUNTS)
