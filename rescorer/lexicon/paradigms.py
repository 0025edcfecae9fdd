"""How the words of any language are formed, as far as a vocabulary shows it. A new form of a known word is no typo."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

_SHORTEST_STEM, _LONGEST_AFFIX = 3, 4
_SHORTEST_PART, _LONGEST_LINK = 4, 2  # of a compound, as in "Arbeit-s-platz"
_MOST_SIBLINGS = 12  # a stem with more endings than this is only a common opening
_DOUBT = 5  # added to counts, so that a rare ending foretells little


class Formation(NamedTuple):
    """Of a word's best analysis as a known stem with another affix, and as a compound."""

    ending_pairs: float  # log(1 + stems that take both endings)
    ending_share: float  # of the stems with the known ending, those that take this one too
    prefix_pairs: float
    prefix_share: float
    compound: float  # the letters of the shorter part, or 0


class Paradigms:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = frozenset(words)
        self._endings, self._prefixes = _Affixes(self._words), _Affixes(word[::-1] for word in self._words)

    def formation(self, word: str) -> Formation:
        return Formation(*self._endings.support(word), *self._prefixes.support(word[::-1]), self._compound(word))

    def _compound(self, word: str) -> int:
        shorter_parts = (
            min(cut, len(word) - cut - link)
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
            if word[:cut] in self._words
            for link in range(_LONGEST_LINK + 1)
            if word[cut + link :] in self._words
        )
        return max((size for size in shorter_parts if size >= _SHORTEST_PART), default=0)


class _Affixes:
    """Which endings go on the same stems."""

    def __init__(self, words: Iterable[str]) -> None:
        endings = defaultdict(list)
        for word in words:
            for stem, ending in _cuts(word):
                endings[stem].append(ending)
        self._endings = {stem: own for stem, own in endings.items() if len(own) <= _MOST_SIBLINGS}
        self._stems = Counter(ending for own in self._endings.values() for ending in own)
        self._pairs = Counter(
            pair for own in self._endings.values() for pair in permutations(own, 2) if pair[0][:1] != pair[1][:1]
        )

    def support(self, word: str) -> tuple[float, float]:
        most, share = 0, 0.0
        for stem, ending in _cuts(word):
            for known in self._endings.get(stem, ()):
                count = self._pairs[known, ending]
                most, share = max(most, count), max(share, count / (self._stems[known] + _DOUBT))
        return math.log1p(most), share


def _cuts(word: str) -> Iterator[tuple[str, str]]:
    return ((word[:cut], word[cut:]) for cut in range(max(len(word) - _LONGEST_AFFIX, _SHORTEST_STEM), len(word) + 1))
