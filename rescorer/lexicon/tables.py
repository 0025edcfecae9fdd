"""The arrays of a lexicon, as kernels see them."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, read_only, step
from rescorer.lexicon.phones import LAST_VOWEL, PHONES
from rescorer.text.trie import ABSENT, Trie, child

# What a word is.
VALID = 1  # right in lower case
NAME = 2  # right with a capital
ABBREVIATION = 4
PROPOSED = 8  # may replace something
DIALECT = 16  # spelled this way only in some countries
SPOKEN = 32  # a speaker's own word, such as "gonna"
NEGATION = 64
NUMBER = 128  # a number word, or "no"
MEASURE = 256  # a unit, when it follows digits
FOREIGN = 512  # common in another language
MISSPELLING = 1024  # known to the language model, but wrong
AMERICAN = 2048  # of a DIALECT word
BRITISH = 4096
KNOWN = VALID | NAME | ABBREVIATION

# A word's level is the size of the smallest dictionary that has it; the commonest have 10.
BASIC_LEVEL, EVERYDAY_LEVEL, FAMILIAR_LEVEL, UNLISTED = 20, 35, 50, 100
RECURRING_LEVEL = 56  # of a word that no dictionary has, but many documents use
# How far to trust the list that has a rare word.
IN_ANY_LIST, IN_DICTIONARY, IN_CURATED_LIST = 1, 2, 3
APOSTROPHE_CODE, BLANK_CODE, S_CODE = map(ord, "' s")
NO_FLOOR = 255

WORD = np.dtype(
    [
        ("lm_id", "i4"),
        ("logprob", "f4"),  # out of context
        ("letters", "i4"),  # offsets into the arrays of the same names
        ("phones", "i4"),
        ("neighbours", "i4"),
        ("flags", "i2"),
        ("level", "u1"),
        ("letter_count", "u1"),
        ("phone_count", "u1"),
        ("other_phone_count", "u1"),  # a second pronunciation follows the first
        ("neighbour_count", "u1"),
        ("web_rank", "u1"),  # 0, or up to 255 the earlier the neural model's tokeniser learned it from web text
    ]
)
# A word that may have been meant. Costs are in eighths of a nat, and `attested` counts the lists that hold the pair.
# A word's neighbours are in order of `remoteness`: the lowest cost, less part of how much commoner the neighbour is.
NEIGHBOUR = np.dtype(
    [("word", "i4"), *((name, "u1") for name in ("slip", "spelling", "sound", "attested", "remoteness"))]
)
# One word, or two; `second` may be ABSENT. The last of each run with one sound key has `last` set.
PHRASE = np.dtype([("first", "i4"), ("second", "i4"), ("logprob", "f4"), ("last", "i4")])


class WordTables(NamedTuple):
    trie: Trie  # letter codes to word ids
    words: Array  # WORD records
    letters: Array  # uint8 letter codes: ASCII in lower case stands for itself
    phones: Array  # uint8 phone ids


class CandidateTables(NamedTuple):
    floors: Array  # uint8 for each node of the word trie: -8 log P of the likeliest proposed word below, or NO_FLOOR
    neighbours: Array  # NEIGHBOUR records
    sound_trie: Trie  # sound keys to the first of their phrases
    phrases: Array  # PHRASE records, likeliest first within a key


def _sound_classes() -> Array:
    alike = ["P B", "T D", "K G", "F V", "S Z", "TH DH", "SH ZH CH JH", "N NG", "M", "L", "R", "W", "HH"]
    classes = np.ones(len(PHONES), np.uint8)  # the vowels and Y
    for number, group in enumerate(alike, 2):
        classes[[PHONES.index(phone) for phone in group.split()]] = number
    assert (classes[: LAST_VOWEL + 1] == 1).all()
    return read_only(classes)


SOUND_CLASSES = _sound_classes()
_ER, _R = PHONES.index("ER"), PHONES.index("R")
_KEY_BYTES = SOUND_CLASSES.tobytes().ljust(256, b"\0")


def sound_key(phones: bytes) -> bytes:
    """Phones without what hearers confuse most: which vowel, voicing, N or NG, and doubling."""
    classes = phones.replace(bytes([_ER]), bytes([_ER, _R])).translate(_KEY_BYTES)
    return bytes(now for before, now in zip(b"\0" + classes, classes, strict=False) if now != before)


@step
def follow_sound(trie: Trie, node: int, phone: int) -> int:
    """The node for the sound key that one more phone makes, or ABSENT."""
    if SOUND_CLASSES[phone] != trie.labels[node]:
        node = child(trie, node, SOUND_CLASSES[phone])
    return child(trie, node, SOUND_CLASSES[_R]) if phone == _ER and node != ABSENT else node


@step
def fingerprint(letters: Array, begin: int, end: int) -> int:
    """A hash of a spelling, below 2**62."""
    mixed = 0x1F3D5B79
    for position in range(begin, end):
        mixed = (mixed ^ letters[position]) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 29 & 0x7FFFFFFFF
    return mixed & (1 << 62) - 1
