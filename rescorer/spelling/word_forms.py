"""Signs that a word which no dictionary has is right all the same: it is built from words that one does have."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, Struct, read_only, step
from rescorer.lexicon.edit_costs import UNIT
from rescorer.lexicon.lexicon import rare_listing
from rescorer.lexicon.tables import KNOWN, NO_FLOOR, VALID, WordTables
from rescorer.text.trie import ABSENT, ROOT, child, descend

_INFLECTIONS = "s es d ed ing 's"
_SUFFIXES = (
    "er ers r rs or ors able ably ible ability ness ly ful less ish ism isms ist ists y ie ies ize izes ized izing"
    " ization ise ised ising isation ify ified ifying ation ations ion ions ment ments al ally ic ity ive ant ee ees"
    " ship hood dom like wise ward fy"
)
_PREFIXES = (
    "un re de non pre post sub super over under mis dis co inter intra multi auto meta micro macro mini mono poly"
    " semi anti bi tri hyper hypo out up down cross pseudo neuro bio geo eco cyber crypto in im a e"
)
_LATIN_ENDINGS = "a us um is ae ii i ans ens ense ale ex ix or"
_SHORTEST_BASE = 3
_RAREST = 20  # nats; a word's commonness counts up from here
_LISTED = 1.0  # the commonness of a word that only a list of rare words has
_E, _I, _Y = map(ord, "eiy")
_VOWELS = tuple(map(ord, "aeiouy"))

FORM_FIELDS = [
    ("inflected", "f4"),  # each of these five: the commonness of what it is built from, or 0
    ("derived", "f4"),
    ("prefixed", "f4"),
    ("compound", "f4"),
    ("clipped", "f4"),
    ("latin", "u1"),
    ("vowels", "u1"),  # in tenths of its letters
    ("longest_run", "u1"),  # of one letter
]


class Affixes(NamedTuple):
    """Each is uint8 (affixes, letters), padded with zeros."""

    inflections: Array
    suffixes: Array
    prefixes: Array
    latin: Array


def _table(affixes: str) -> Array:
    padded = np.array(affixes.split(), "S8")
    return read_only(padded.view(np.uint8).reshape(len(padded), -1))


AFFIXES = Affixes(*map(_table, (_INFLECTIONS, _SUFFIXES, _PREFIXES, _LATIN_ENDINGS)))


@step
def read_form(record: Struct, word: Array, lexicon: WordTables, rare: Array, floors: Array, affixes: Affixes) -> None:
    """Fill in the FORM_FIELDS of a word, given as letter codes."""
    record["inflected"] = _under_suffix(word, affixes.inflections, lexicon, rare)
    record["derived"] = _under_suffix(word, affixes.suffixes, lexicon, rare)
    for prefix in affixes.prefixes:
        size = _length(prefix)
        if len(word) - size > _SHORTEST_BASE and _stands_at(word, 0, prefix):
            record["prefixed"] = max(record["prefixed"], _commonness(word[size:], 0, lexicon, rare))
    node = ROOT
    for cut in range(1, len(word) + 1):
        node = child(lexicon.trie, node, word[cut - 1])
        if node == ABSENT:
            break
        if cut == len(word) and floors[node] != NO_FLOOR:
            record["clipped"] = max(_RAREST - floors[node] / UNIT, _LISTED)
        elif _SHORTEST_BASE <= cut <= len(word) - _SHORTEST_BASE and lexicon.trie.values[node] != ABSENT:
            parts = min(_commonness(word[:cut], 0, lexicon, rare), _commonness(word[cut:], 0, lexicon, rare))
            record["compound"] = max(record["compound"], parts)
    for ending in affixes.latin:
        record["latin"] |= len(word) > _SHORTEST_BASE + 1 and _stands_at(word, len(word) - _length(ending), ending)
    vowels, run = 0, 0
    for place in range(len(word)):
        vowels += word[place] in _VOWELS
        run = run + 1 if place and word[place] == word[place - 1] else 1
        record["longest_run"] = max(record["longest_run"], run)
    record["vowels"] = 10 * vowels // len(word)


@step
def describe_change(row: Struct, typed: Array, meant: Array, head: int, tail: int) -> None:
    """What differs between the common `head` and `tail`. A slip does other things there than a new word does."""
    lost, gained = len(typed) - head - tail, len(meant) - head - tail
    row["letters_out"], row["letters_in"] = min(lost, 5), min(gained, 5)
    if lost + gained == 1 and head:
        row["doubling"] = (typed[head] if lost else meant[head]) == typed[head - 1]
    row["swapped"] = lost == gained == 2 and typed[head] == meant[head + 1] and typed[head + 1] == meant[head]
    vowels = 0
    for place in range(head, head + max(lost, gained)):
        vowels += place < head + lost and typed[place] in _VOWELS
        vowels += place < head + gained and meant[place] in _VOWELS
    row["vowels_only"] = vowels == lost + gained


@step
def _under_suffix(word: Array, suffixes: Array, lexicon: WordTables, rare: Array) -> float:
    """The base may have lost an e, doubled its last letter or turned y into i."""
    best = 0.0
    for suffix in suffixes:
        size = len(word) - _length(suffix)
        if size < _SHORTEST_BASE or not _stands_at(word, size, suffix):
            continue
        best = max(best, _commonness(word[:size], 0, lexicon, rare))
        if suffix[0] in _VOWELS:
            best = max(best, _commonness(word[:size], _E, lexicon, rare))
            if word[size - 1] == word[size - 2]:
                best = max(best, _commonness(word[: size - 1], 0, lexicon, rare))
        if word[size - 1] == _I:
            best = max(best, _commonness(word[: size - 1], _Y, lexicon, rare))
    return best


@step
def _commonness(letters: Array, added: int, lexicon: WordTables, rare: Array) -> float:
    """Of these letters and one more, unless that is 0; 0 if they are no word."""
    node = descend(lexicon.trie, ROOT, letters, 0, len(letters))
    node = child(lexicon.trie, node, added) if added and node != ABSENT else node
    if node != ABSENT and lexicon.trie.values[node] != ABSENT:
        word = lexicon.words[lexicon.trie.values[node]]
        if word["flags"] & VALID:
            return max(float(_RAREST + word["logprob"]), _LISTED)
        if word["flags"] & KNOWN and len(letters) > _SHORTEST_BASE:
            return _LISTED
    is_listed = not added and len(letters) > _SHORTEST_BASE and rare_listing(rare, letters, 0, len(letters)) > 1
    return _LISTED if is_listed else 0.0


@step
def _length(affix: Array) -> int:
    size = 0
    while size < len(affix) and affix[size]:
        size += 1
    return size


@step
def _stands_at(word: Array, start: int, affix: Array) -> bool:
    place = 0
    while place < len(affix) and affix[place] and word[start + place] == affix[place]:
        place += 1
    return bool(place == len(affix) or not affix[place])
