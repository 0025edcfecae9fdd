"""What it costs to write some letters for others: rules of up to two letters, after Brill and Moore (2000)."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.archive import BUILT_IN, load_archive
from rescorer.kernels import Array, step

EDITS_FILE, EDITS_KIND, EDITS_VERSION = BUILT_IN / "english.edits.bin", "edit costs", 1

# Rules know 32 symbols: nothing, a to z, and these.
APOSTROPHE, EDGE, BLANK, OTHER_LETTER = 27, 28, 29, 30
SYMBOLS = 32
UNIT = 8  # stored costs count eighths of a nat
NO_RULE = 255
MAX_LETTERS = 48
DISTANCE_SCRATCH = 2 * (MAX_LETTERS + 16) ** 2  # a phrase also has its spaces
_SWAP = 5 * UNIT


class EditCosts(NamedTuple):
    """Costs are -log P(this slip | the word is misspelled). A 0 pads a side that has fewer than two letters."""

    # uint8 [meant 1, meant 2, typed 1, typed 2, 2]: as a slip of the fingers, and as a wrong idea of the spelling.
    rules: Array
    # uint8 [2, neighbour, typed, meant]: the cheaper of the two for one letter, after or before a right neighbour.
    single: Array


@cache
def edit_costs() -> EditCosts:
    return EditCosts(**load_archive(EDITS_FILE, EDITS_KIND, EDITS_VERSION).arrays)


@step
def symbol(letter: int) -> int:
    """The rules' symbol for a letter code, where 0 stands for the edge of the word."""
    if 97 <= letter <= 122:
        return letter - 96
    return APOSTROPHE if letter == 39 else BLANK if letter == 32 else EDGE if letter == 0 else OTHER_LETTER


@step
def letter_distances(
    rules: Array, typed: Array, typed_length: int, meant: Array, meant_length: int, table: Array
) -> tuple[float, float]:
    """The nats that it costs to type `typed` for `meant`, as a slip and as a misspelling.

    Both hold at most MAX_LETTERS letter codes, and `table` is int32 (DISTANCE_SCRATCH,).
    """
    # Only the part that differs is aligned, with one letter of context (or the edge) on each side.
    head, tail, shorter = 0, 0, min(typed_length, meant_length)
    while head < shorter and typed[head] == meant[head]:
        head += 1
    while tail < shorter - head and typed[typed_length - 1 - tail] == meant[meant_length - 1 - tail]:
        tail += 1
    rows, columns = meant_length - head - tail + 3, typed_length - head - tail + 3
    table[0] = table[1] = 0
    meant_now = meant_before = 0
    for row in range(rows):
        place, meant_before = head + row - 2, meant_now
        meant_now = np.int64(meant[place]) if 0 <= place < meant_length else 0  # type: ignore[assignment]
        typed_now = 0
        for column in range(0 if row else 1, columns):
            place, typed_before = head + column - 2, typed_now
            typed_now = np.int64(typed[place]) if 0 <= place < typed_length else 0  # type: ignore[assignment]
            cell = 2 * (row * columns + column)
            slip = spelling = 1 << 20
            if row and column and meant_now == typed_now:
                slip, spelling = table[cell - 2 * columns - 2], table[cell - 2 * columns - 1]
            swapped = meant_now == typed_before and meant_before == typed_now
            for back in range(3):  # fixed bounds, so that these loops are unrolled
                first, second = symbol(meant_before) if back == 2 else 0, symbol(meant_now) if back else 0
                for left in range(3):
                    if back > row or left > column or back + left == 0:
                        continue
                    third, fourth = symbol(typed_before) if left == 2 else 0, symbol(typed_now) if left else 0
                    source = np.uint32(cell - 2 * (back * columns + left))
                    for kind in range(2):
                        cost = rules[np.uint8(first), np.uint8(second), np.uint8(third), np.uint8(fourth), kind]
                        if cost == NO_RULE:
                            cost = _SWAP if swapped and back + left == 4 else 1 << 20
                        if kind:
                            spelling = min(spelling, table[source + 1] + cost)
                        else:
                            slip = min(slip, table[source] + cost)
            table[cell], table[cell + 1] = slip, spelling
    return table[2 * rows * columns - 2] / UNIT, table[2 * rows * columns - 1] / UNIT
