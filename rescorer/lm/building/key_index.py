"""Numbering integer keys in the order in which they first appear."""

import numpy as np

from rescorer.kernels import Array, kernel, step
from rescorer.kernels.intrinsics import prefetch
from rescorer.lm.lookup import WORD_BITS

_MIXER = 0x9E3779B97F4A7C15
_AHEAD = 16


class KeyIndex:
    """Numbers for n-grams, each given as the number of its suffix and its first word."""

    def __init__(self) -> None:
        self._table, self._keys, self._count = np.zeros(2, np.int32), np.empty(0, np.int64), 0

    def __len__(self) -> int:
        return self._count

    def add(self, suffixes: Array, words: Array) -> Array:
        """The int32 number of each pair."""
        needed = self._count + len(words)
        if needed > len(self._keys):
            self._keys = np.concatenate((self._keys[: self._count], np.empty(self._count + len(words), np.int64)))
        if 3 * needed > 2 * len(self._table):
            self._table = np.zeros(1 << (3 * needed // 2).bit_length(), np.int32)
            _number(self._table, self._keys, 0, self._keys[: self._count])
        keys = suffixes.astype(np.int64) << WORD_BITS
        keys |= words
        numbers, self._count = _number(self._table, self._keys, self._count, keys)
        return numbers

    def pairs(self, start: int = 0) -> tuple[Array, Array]:
        """The int32 suffixes and first words, by number from `start` on."""
        keys = self._keys[start : self._count]
        return (keys >> WORD_BITS).astype(np.int32), (keys & ((1 << WORD_BITS) - 1)).astype(np.int32)


@step
def _home(key: int, mask: int) -> int:
    mixed = np.uint64(key) * np.uint64(_MIXER)
    return int(np.int64((mixed ^ mixed >> np.uint64(32)) * np.uint64(_MIXER) >> np.uint64(32)) & mask)


@kernel
def _number(table: Array, known: Array, count: int, keys: Array) -> tuple[Array, int]:
    """`table` holds each number plus one, and `known` the key of each number."""
    numbers, mask = np.empty(len(keys), np.int32), len(table) - 1
    for item in range(len(keys)):
        if item + 2 * _AHEAD < len(keys):
            prefetch(table, _home(keys[item + 2 * _AHEAD], mask))
            prefetch(known, max(table[_home(keys[item + _AHEAD], mask)] - 1, 0))
        key = keys[item]
        slot = _home(key, mask)
        while table[slot] and known[table[slot] - 1] != key:
            slot = (slot + 1) & mask
        if not table[slot]:
            known[count] = key
            count += 1
            table[slot] = count
        numbers[item] = table[slot] - 1
    return numbers, count
