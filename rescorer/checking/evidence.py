"""The tree as evidence: which unlisted words are the project's own, and which stand out."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from rescorer.checking.vocabulary import SEVERAL_FILES, Usage
from rescorer.kernels import Array, kernel, widen
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import AMERICAN, BRITISH, FAMILIAR_LEVEL, KNOWN, MISSPELLING, VALID
from rescorer.spelling.dialects import in_dialect
from rescorer.text.casing import match_case
from rescorer.text.tokens import TokenBatch, tokenize

Speller: TypeAlias = Callable[[list[str]], list[str]]
"""For each word on its own, what it likely stands for; or the word again."""

# From this many files, and this share of the English ones, even a known misspelling is a term, as "inout" is in Swift.
_MANY_FILES, _WIDESPREAD_SHARE = 10, 0.02
_USUAL_FILES = 5  # for a word to be what a slip was meant for
_SHORTEST_SLIP = 6
_LATER_VOWELS, _DOUBLED = re.compile(r"(?<!^)[aeiouy]"), re.compile(r"(.)\1+")
_HASH_BASE, _HASH_MASK = 131, (1 << 54) - 1  # so that nothing overflows, which the compiler assumes
_LOWER_CASE_BIT = 0x20


class WordSet:
    """Words in lower case, to be found among tokens. A token counts as what stands before its apostrophe."""

    def __init__(self, words: Collection[str]) -> None:
        tokenized = tokenize([" ".join(words)])
        self._table = np.zeros(4 << len(words).bit_length(), np.int64)
        _look_up(tokenized.characters, tokenized.tokens, self._table, True)

    def holds(self, tokenized: TokenBatch) -> Array:
        """A flag for each token."""
        return _look_up(tokenized.characters, tokenized.tokens, self._table, False)


class Evidence:
    """`words` are the ones that will be asked about."""

    def __init__(self, words: Collection[bytes], usage: Usage, lexicon: Lexicon, speller: Speller) -> None:
        self._usage, self._lexicon, self.files = usage, lexicon, usage.files
        spelled = b" ".join([word for word in words if word.isalpha()]).decode().split()
        flags = lexicon.flags(spelled)
        self._flags = {spelled[place]: flags.item(place) for place in np.flatnonzero(flags & VALID == 0).tolist()}
        self._misspellings = {word for word, own in self._flags.items() if own & MISSPELLING}
        shared = {word for word in self._flags if usage.files_with[word.encode()] >= SEVERAL_FILES}
        doubted = [word for word in shared if len(word) >= _SHORTEST_SLIP and not self._flags[word] & KNOWN]
        # Several writers make the same mistake only where spelling is hard: in vowels and double letters.
        self._misspellings.update(
            word
            for word, meant in zip(doubted, speller(doubted), strict=True)
            if meant != word and _consonants(meant) == _consonants(word) and meant[-1] == word[-1]
        )
        widespread = max(_MANY_FILES, _WIDESPREAD_SHARE * self.files("the"))
        self._misspellings = {word for word in self._misspellings if self.files(word) < widespread}
        self._own = shared - self._misspellings
        # Rare words are searched as if they were misspelt, which takes time.
        levels = lexicon.tables.words["level"][lexicon.find(spelled)]
        rare = [spelled[place] for place in np.flatnonzero((flags & VALID > 0) & (levels > FAMILIAR_LEVEL)).tolist()]
        self._own.update(word for word in rare if self.files(word) >= _MANY_FILES)
        self.own_words = WordSet(self._own)

    def is_unlisted(self, word: str) -> bool:
        return word in self._flags

    def is_misspelling(self, word: str) -> bool:
        return word in self._misspellings

    def is_own(self, original: str) -> bool:
        """Whether this has one of the project's own words."""
        return not self._own.isdisjoint(re.sub(r"['’]\w*", "", original.lower()).split())

    def usual(self, fix: str) -> str:
        """The American or British form of a word, whichever more files use."""
        if not self._lexicon.flags([fix])[0] & (AMERICAN | BRITISH):
            return fix
        forms = (match_case(in_dialect(fix.lower(), dialect, self._lexicon), fix) for dialect in (AMERICAN, BRITISH))
        return max((fix, *forms), key=self.files)

    @cached_property
    def strangers(self) -> list[str]:
        """The words that neither a list nor the project vouches for."""
        words = [word for word, flags in self._flags.items() if not flags & KNOWN and word not in self._own]
        return [word for word, listed in zip(words, self._lexicon.listed(words), strict=True) if not listed]

    def slips(self) -> dict[str, str]:
        """The strangers of one file that are a slip away from one usual word, which the lists need not have."""
        files_with = self._usage.files_with
        lone = [word for word in self.strangers if len(word) >= _SHORTEST_SLIP and files_with[word.encode()] <= 1]
        slips = {}
        for word, neighbours in zip(lone, self.neighbours(lone, _USUAL_FILES), strict=True):
            inside = [other for other in neighbours if is_inner_slip(word, other)]
            if len(inside) == 1 and inside[0] == neighbours[0] and not self.is_misspelling(inside[0]):
                slips[word] = inside[0]
        return slips

    def neighbours(self, words: Sequence[str], fewest_files: int = SEVERAL_FILES) -> list[list[str]]:
        """For each word, those of the project that are one slip away and begin alike, the most used first."""
        asked, found = defaultdict(list), defaultdict(list)
        for word in words:
            asked[word[0]].append(word)
        for initial, alike in asked.items():
            used = self._usage.shared(initial)
            distances = cdist(alike, used, scorer=OSA.distance, score_cutoff=1, dtype=np.uint8)
            for row, column in np.argwhere(distances == 1).tolist():
                if self.files(used[column]) >= fewest_files:
                    found[alike[row]].append(used[column])
        for others in found.values():
            others.sort(key=lambda other: (-self.files(other), other))
        return [found.get(word, []) for word in words]


def is_inner_slip(word: str, meant: str) -> bool:
    """A letter lost, added or swapped, or a wrong vowel. Another beginning, ending or consonant makes another word."""
    if len(word) < _SHORTEST_SLIP or (word[0], word[-1]) != (meant[0], meant[-1]) or OSA.distance(word, meant) != 1:
        return False
    return len(word) != len(meant) or sorted(word) == sorted(meant) or _consonants(word) == _consonants(meant)


def _consonants(word: str) -> str:
    return _DOUBLED.sub(r"\1", _LATER_VOWELS.sub("", word))


@kernel
def _look_up(characters: Array, tokens: Array, table: Array, inserts: bool) -> Array:
    found = np.zeros(len(tokens), np.bool_)
    for index in range(len(tokens)):
        key = 0
        for position in range(tokens[index]["start"], tokens[index]["end"]):
            if characters[position] == ord("'") or characters[position] == ord("’"):
                break
            key = (key * _HASH_BASE + (widen(characters[position]) | _LOWER_CASE_BIT)) & _HASH_MASK
        key += 1  # 0 is an empty slot
        slot = key & (len(table) - 1)
        while table[slot] != 0 and table[slot] != key:
            slot = (slot + 1) & (len(table) - 1)
        found[index] = table[slot] == key
        if inserts:
            table[slot] = key
    return found
