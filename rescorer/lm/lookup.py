"""Stepwise lookups in the stored form of an n-gram model, for kernels that search.

Each order has a level: a hash table of bit-packed records (tag, log probability, back-off, is-a-context flag). Unigrams
sit at their word id. The key of a longer n-gram is the slot of its suffix joined to its first word. Multiplying by an
odd number scrambles the key reversibly; the quotient by the level's `span` is its home slot, and the tag holds the
rest. So slot and tag give the key back exactly: no two n-grams can be confused, and no links need storing. Records are
in order of scrambled key, which ends a failed search early. Every suffix and prefix of a stored n-gram is stored too.

A state is one int64 that holds the context's last word, slot and length; 0 is the empty context. Only the words that
can still matter are kept, so equal states have equal futures. Log probabilities are natural. Word ids are not checked.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.kernels import Array, step
from rescorer.kernels.intrinsics import float_from_bits, load_eight, prefetch, stack_integers

WORD_BITS, SLOT_BITS = 24, 33
EXACT_BITS = 32
_LENGTH_SHIFT = WORD_BITS + SLOT_BITS


class NgramTables(NamedTuple):
    cells: Array  # uint8: the records and codebooks of every level
    levels: Array  # one `layout.LEVEL` record for each order, unigrams first


@step
def read_bits(cells: Array, bit: int, mask: int) -> int:
    bits: int = (load_eight(cells, bit >> 3) >> (bit & 7)) & mask
    return bits


@step
def scramble(level: Any, suffix: int, word: int) -> int:
    key = np.uint64(suffix << level.word_bits | word)
    return int(np.int64(key * np.uint64(level.multiplier)) & level.key_mask)


@step
def home_slot(level: Any, scrambled: int) -> Any:
    return np.int64(np.uint64(scrambled) // np.uint64(level.span))


@step
def prefetch_slot(cells: Array, level: Any, slot: int) -> None:
    byte = (level.start + slot * level.width) >> 3
    prefetch(cells, byte)
    prefetch(cells, byte + 24)


@step
def find_slot(cells: Array, level: Any, scrambled: int, home: int) -> int:
    """The slot of a key, or -1. An empty record's tag is 0, and every level ends with one."""
    wanted = (home + 1) * level.span - scrambled
    bit = level.start + home * level.width
    while True:
        tag = read_bits(cells, bit, level.tag_mask)
        if tag <= wanted:
            return home if tag == wanted else -1
        home, bit, wanted = home + 1, bit + level.width, wanted + level.span


@step
def stored_key(cells: Array, level: Any, slot: int) -> tuple[int, int]:
    """The suffix slot and first word of the n-gram in a slot, within bounds whatever the file holds."""
    scrambled = (slot + 1) * level.span - read_bits(cells, level.start + slot * level.width, level.tag_mask)
    key = np.int64(np.uint64(scrambled) * np.uint64(level.inverse)) & level.key_mask
    return min(key >> level.word_bits, level.last_suffix), min(key & ((1 << level.word_bits) - 1), level.last_word)


@step
def stored_logprob(cells: Array, level: Any, slot: int) -> float:
    code = read_bits(cells, level.start + slot * level.width + level.tag_bits, level.value_mask)
    if level.value_bits != EXACT_BITS:
        code = load_eight(cells, level.codebook + 8 * code)
    logprob: float = float_from_bits(code)
    return logprob


@step
def stored_backoff(cells: Array, level: Any, slot: int) -> tuple[float, bool]:
    """An n-gram's back-off weight, and whether it changes the score of any word after it."""
    field = read_bits(cells, level.start + slot * level.width + level.tag_bits + level.value_bits, level.context_mask)
    code = field >> 1
    if level.value_bits != EXACT_BITS:
        code = load_eight(cells, level.codebook + 8 * code) >> 32
    return float_from_bits(code), field & 1 == 1


@step
def make_state(length: int, slot: int, word: int) -> int:
    return length << _LENGTH_SHIFT | slot << WORD_BITS | word


@step
def advance(tables: NgramTables, state: int, word: int) -> tuple[float, int]:
    """The log probability of `word` after `state`, and the state after both."""
    cells, levels = tables.cells, tables.levels
    length, previous = state >> _LENGTH_SHIFT, state & ((1 << WORD_BITS) - 1)
    next_state = make_state(1, word, word) if stored_backoff(cells, levels[0], word)[1] else 0
    if length == 0:
        return stored_logprob(cells, levels[0], word), next_state
    scrambled = scramble(levels[1], word, previous)
    home = home_slot(levels[1], scrambled)
    prefetch_slot(cells, levels[1], home)

    # While the bigram is on its way, unfold the context: each of its suffixes has a slot and a first word.
    slots, words = stack_integers(), stack_integers()
    slot = (state >> WORD_BITS) & ((1 << SLOT_BITS) - 1)
    for depth in range(length - 1, 0, -1):
        slots[depth] = slot
        slot, words[depth] = stored_key(cells, levels[depth], slot)
    slots[0] = previous

    matched, slot = 0, word
    while True:
        longer = find_slot(cells, levels[matched + 1], scrambled, home)
        if longer < 0:
            break
        matched, slot = matched + 1, longer
        if stored_backoff(cells, levels[matched], slot)[1]:
            next_state = make_state(matched + 1, slot, word)
        if matched == length:
            break
        scrambled = scramble(levels[matched + 1], slot, words[matched])
        home = home_slot(levels[matched + 1], scrambled)
    logprob = stored_logprob(cells, levels[matched], slot)
    for depth in range(matched, length):
        logprob += stored_backoff(cells, levels[depth], slots[depth])[0]
    return logprob, next_state


@step
def pair_logprob(tables: NgramTables, previous_word: int, word: int) -> tuple[float, bool]:
    """The log probability of `word` knowing only the word before it, and whether the model holds that bigram."""
    cells, levels = tables.cells, tables.levels
    if len(levels) > 1:
        scrambled = scramble(levels[1], word, previous_word)
        slot = find_slot(cells, levels[1], scrambled, home_slot(levels[1], scrambled))
        if slot >= 0:
            return stored_logprob(cells, levels[1], slot), True
    return stored_logprob(cells, levels[0], word) + stored_backoff(cells, levels[0], previous_word)[0], False


@step
def prefetch_pair(tables: NgramTables, previous_word: int, word: int) -> None:
    """Start fetching what `pair_logprob` reads for these words, which is also where `advance` looks first."""
    cells, levels = tables.cells, tables.levels
    prefetch(cells, (levels[0].start + word * levels[0].width) >> 3)
    if len(levels) > 1:
        prefetch_slot(cells, levels[1], home_slot(levels[1], scramble(levels[1], word, previous_word)))


@step
def prefetch_triple(tables: NgramTables, first_word: int, previous_word: int, word: int) -> None:
    """Start fetching where `advance` looks second. That takes the bigram, which should have arrived by now."""
    cells, levels = tables.cells, tables.levels
    if len(levels) > 2:
        scrambled = scramble(levels[1], word, previous_word)
        slot = find_slot(cells, levels[1], scrambled, home_slot(levels[1], scrambled))
        if slot >= 0:
            prefetch_slot(cells, levels[2], home_slot(levels[2], scramble(levels[2], slot, first_word)))


@step
def prefetch_advance(tables: NgramTables, state: int, word: int) -> None:
    """`prefetch_pair` for a caller that holds a state."""
    prefetch_pair(tables, state & ((1 << WORD_BITS) - 1), word)
