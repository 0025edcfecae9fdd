"""Where each level of an n-gram model lies in its cells. Every offset is derived from a few checked sizes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, read_only
from rescorer.lm.lookup import EXACT_BITS, SLOT_BITS, WORD_BITS, NgramTables
from rescorer.lm.training_options import MAX_CODE_BITS, MAX_ORDER

MAX_WORDS = 1 << WORD_BITS
MAX_SLOTS = (1 << 31) - 1
MAX_TAG_BITS = 56  # what one unaligned load always covers

_FIELDS = (
    "start",  # the first record's bit
    "width",  # bits in a record
    "span",  # scrambled keys that share a home slot
    "tag_mask",
    "word_bits",
    "multiplier",
    "key_mask",
    "tag_bits",
    "value_bits",
    "value_mask",
    "context_mask",  # of the back-off and the flag; 0 at the top order, which has neither
    "codebook",  # the byte where a quantised level's (log probability, back-off) float32 pairs begin
    "inverse",
    "last_suffix",
    "last_word",
    "slots",
)
LEVEL = np.dtype([(name, np.int64) for name in _FIELDS], align=True)
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class LevelSize(NamedTuple):
    """What a model's file says about one order."""

    ngrams: int
    slots: int
    span: int
    tag_bits: int
    value_bits: int


def key_bits(words: int, suffix_slots: int) -> int:
    return (words - 1).bit_length() + (suffix_slots - 1).bit_length()


def describe_levels(sizes: Sequence[LevelSize], order: int) -> tuple[Array, int]:
    """The `LEVEL` records of the lowest orders of a model, and the bytes that those take."""
    levels, offset, words = np.zeros(len(sizes), LEVEL), 0, sizes[0].slots
    for depth, size in enumerate(sizes):
        suffix_slots = sizes[depth - 1].slots if depth else 1
        bits = key_bits(words, suffix_slots)
        multiplier = _GOLDEN_RATIO >> (64 - bits) | 1
        context_bits = size.value_bits + 1 if depth < order - 1 else 0
        width = size.tag_bits + size.value_bits + context_bits
        records = offset + (0 if size.value_bits == EXACT_BITS else 8 << size.value_bits)
        fields = {
            "start": 8 * records,
            "width": width,
            "span": size.span,
            "tag_mask": (1 << size.tag_bits) - 1,
            "word_bits": (words - 1).bit_length(),
            "multiplier": multiplier,
            "key_mask": (1 << bits) - 1,
            "tag_bits": size.tag_bits,
            "value_bits": size.value_bits,
            "value_mask": (1 << size.value_bits) - 1,
            "context_mask": (1 << context_bits) - 1,
            "codebook": offset,
            "inverse": pow(multiplier, -1, 1 << bits),
            "last_suffix": suffix_slots - 1,
            "last_word": words - 1,
            "slots": size.slots,
        }
        levels[depth] = tuple(fields[name] for name in _FIELDS)
        offset = records + 8 * (size.slots * width // 64 + 2)  # room for a load at the last field
    return levels, offset


def is_state_of(sizes: Sequence[LevelSize], state: int) -> bool:
    """Whether lookups from this state stay within the model."""
    rest, word = divmod(state, 1 << WORD_BITS)
    length, slot = divmod(rest, 1 << SLOT_BITS)
    return 0 <= length < len(sizes) and word < sizes[0].slots and slot < sizes[length - 1].slots


def open_tables(cells: Array, sizes: Sequence[LevelSize]) -> NgramTables:
    """Tables that no lookup can leave, whatever the cells hold; ValueError if the sizes do not fit them."""
    if not 1 <= len(sizes) <= MAX_ORDER or not 3 <= sizes[0].slots <= MAX_WORDS:
        raise ValueError("impossible order or vocabulary")
    for size in sizes:
        if not all(type(number) is int for number in size) or not 0 <= size.ngrams <= size.slots <= MAX_SLOTS:
            raise ValueError("impossible level")
        known_values = size.value_bits == EXACT_BITS or 1 <= size.value_bits <= MAX_CODE_BITS
        if not (known_values and 0 <= size.tag_bits <= MAX_TAG_BITS and 1 <= size.span <= 1 << MAX_TAG_BITS):
            raise ValueError("impossible record")
    levels, length = describe_levels(sizes, len(sizes))
    if cells.dtype != np.uint8 or cells.shape != (length,):
        raise ValueError("wrong size")
    for level in levels[1:]:
        bit = int(level["start"] + (level["slots"] - 1) * level["width"])
        last_tag = int.from_bytes(cells[bit >> 3 :][:8].tobytes(), "little") >> (bit & 7) & int(level["tag_mask"])
        if level["key_mask"] // level["span"] >= level["slots"] or last_tag:
            raise ValueError("a search could run past the level")
    return NgramTables(read_only(cells), read_only(levels))
