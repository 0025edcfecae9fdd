"""A back-off model as plain linked arrays: the form in which models are read, mixed, pruned and written."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rescorer.kernels import Array, kernel
from rescorer.lm.building.key_index import KeyIndex
from rescorer.lm.building.packing import Entries, Packer
from rescorer.lm.building.spool import Spool
from rescorer.lm.layout import LevelSize
from rescorer.lm.lookup import NgramTables, read_bits, stored_backoff, stored_key, stored_logprob

_BATCH = 1 << 20
_LEAST_MASS = 1e-7  # below the precision of float32, what is left of a sum says nothing


class UnpackedModel:
    """Arrays by depth, which is the order less one. Unigrams are numbered by word id.

    An n-gram has a first word, and the numbers of its suffix and prefix one depth down. Adding one adds those too,
    with a log probability of NaN until it is given or filled in.
    """

    def __init__(self, words: int, order: int) -> None:
        self._indexes = [KeyIndex() for _ in range(order)]
        nothing = [np.empty(0, np.int32)] * (order - 1)
        self.first_words: list[Array] = [np.arange(words, dtype=np.int32), *nothing]
        self.suffixes: list[Array] = [np.zeros(words, np.int32), *nothing]
        self.prefixes: list[Array] = [np.zeros(words, np.int32), *nothing]
        self.logprobs: list[Array] = [np.full(len(level), np.nan, np.float32) for level in self.first_words]
        self.backoffs: list[Array] = [np.zeros(len(level), np.float32) for level in self.first_words]

    @property
    def order(self) -> int:
        return len(self.first_words)

    @classmethod
    def of(cls, tables: NgramTables) -> "UnpackedModel":
        unpacked = cls(int(tables.levels[0]["slots"]), len(tables.levels))
        for depth, numbers, logprobs, backoffs in unpacked.add_model(tables, unpacked.first_words[0]):
            unpacked.logprobs[depth][numbers], unpacked.backoffs[depth][numbers] = logprobs, backoffs
        unpacked.fill(unpacked.logprobs, unpacked.backoffs)
        return unpacked

    def add(self, depth: int, suffixes: Array, first_words: Array) -> Array:
        """The numbers of some n-grams, which are added if new."""
        if depth == 0:
            return first_words
        index, known = self._indexes[depth], len(self.first_words[depth])
        batches = [slice(start, start + _BATCH) for start in range(0, max(len(suffixes), 1), _BATCH)]
        # N-grams that are likely new go in at once, which sizes the index once. Lookups must not inflate it.
        numbers = np.concatenate(
            [index.add(suffixes[b], first_words[b]) for b in (batches if known else [slice(None)])]
        )
        if len(index) > known:
            new_suffixes, new_words = index.pairs(known)
            new_prefixes = self.add(depth - 1, self.prefixes[depth - 1][new_suffixes], new_words)
            for arrays, added in (
                (self.first_words, new_words),
                (self.suffixes, new_suffixes),
                (self.prefixes, new_prefixes),
                (self.logprobs, np.full(len(new_words), np.nan, np.float32)),
                (self.backoffs, np.zeros(len(new_words), np.float32)),
            ):
                arrays[depth] = np.concatenate((arrays[depth], added)) if known else added
        return numbers

    def add_rows(self, rows: Array) -> Array:
        """The numbers of n-grams that are given as rows of word ids."""
        numbers = rows[:, -1]
        for depth in range(1, rows.shape[1]):
            numbers = self.add(depth, numbers, rows[:, -1 - depth])
        return numbers

    def add_model(self, tables: NgramTables, ids: Array) -> Iterator[tuple[int, Array, Array, Array]]:
        """Add a model whose words have `ids` here. Yields each depth with its numbers, log probabilities, back-offs."""
        by_slot = ids
        for depth, level in enumerate(tables.levels):
            slots, suffixes, words, logprobs, backoffs = _read_level(tables, depth)
            numbers = self.add(depth, by_slot[suffixes], ids[words]) if depth else ids
            by_slot = np.zeros(level["slots"], np.int32)
            by_slot[slots] = numbers
            yield depth, numbers, logprobs, backoffs

    def rows(self, depth: int, numbers: Array) -> Array:
        """The word ids of some n-grams."""
        rows = np.empty((len(numbers), depth + 1), np.int32)
        for column in range(depth + 1):
            rows[:, column] = self.first_words[depth - column][numbers]
            numbers = self.suffixes[depth - column][numbers]
        return rows

    def fill(self, logprobs: list[Array], backoffs: list[Array]) -> None:
        """Replace each NaN above the unigrams by what backing off gives."""
        for depth in range(1, self.order):
            missing = np.flatnonzero(np.isnan(logprobs[depth]))
            shorter = logprobs[depth - 1][self.suffixes[depth][missing]]
            logprobs[depth][missing] = backoffs[depth - 1][self.prefixes[depth][missing]] + shorter

    def mass_of_other_words(self, depth: int, lower_logprobs: Array) -> Array:
        """For each context of the n-grams at `depth`: what its suffix gives to the words that it does not list."""
        listed = np.exp(lower_logprobs, dtype=np.float64)[self.suffixes[depth]]
        mass: Array = np.maximum(1 - np.bincount(self.prefixes[depth], listed, len(lower_logprobs)), _LEAST_MASS)
        return mass

    def drop_empty_orders(self) -> None:
        """Remove the highest orders while that changes no score."""
        while self.order > 1 and not len(self.logprobs[-1]) and not self.backoffs[-2].any():
            for levels in (self._indexes, self.first_words, self.suffixes, self.prefixes, self.logprobs, self.backoffs):
                del levels[-1]

    def pack(self, bits: int | None = None, threads: int | None = None) -> tuple[Array, list[LevelSize]]:
        """The stored form: its cells and the size of each level."""
        packer, slots = Packer(self.order, bits, Spool(), threads), self.first_words[0]
        packer.add_unigrams(self.logprobs[0], np.where(self._contexts(0), self.backoffs[0], np.nan))
        for depth in range(1, self.order):
            count = len(self.first_words[depth])
            batches = count // _BATCH + 1
            slots_of = packer.add_level(count, batches, partial(self._batch, depth, slots, self._contexts(depth)))
            if depth + 1 < self.order:
                slots = np.concatenate([slots_of(index)[0] for index in range(batches)])
        return packer.finish()

    def _contexts(self, depth: int) -> Array:
        if depth + 1 == self.order:
            return np.zeros(len(self.first_words[depth]), bool)
        contexts: Array = self.backoffs[depth] != 0
        contexts[self.prefixes[depth + 1]] = True
        return contexts

    def _batch(self, depth: int, slots: Array, contexts: Array, index: int) -> tuple[Entries, Entries]:
        part = slice(index * _BATCH, (index + 1) * _BATCH)
        suffixes, words, marks = slots[self.suffixes[depth][part]], self.first_words[depth][part], contexts[part]
        backoffs = Entries(suffixes[marks], words[marks], self.backoffs[depth][part][marks])
        return Entries(suffixes, words, self.logprobs[depth][part]), backoffs


@kernel
def _read_level(tables: NgramTables, depth: int) -> tuple[Array, Array, Array, Array, Array]:
    """The slot, suffix slot, first word, log probability and back-off of each n-gram."""
    cells, level, count = tables.cells, tables.levels[depth], 0
    numbers, values = np.empty((3, level.slots), np.int32), np.empty((2, level.slots), np.float32)
    for slot in range(level.slots):
        if depth == 0 or read_bits(cells, level.start + slot * level.width, level.tag_mask):
            backoff, is_context = stored_backoff(cells, level, slot)
            numbers[0, count] = slot
            numbers[1, count], numbers[2, count] = stored_key(cells, level, slot)
            values[0, count], values[1, count] = stored_logprob(cells, level, slot), backoff if is_context else 0.0
            count += 1
    return numbers[0, :count], numbers[1, :count], numbers[2, :count], values[0, :count], values[1, :count]
