"""Words as a profile's rules see them, and finding phrases of them in a text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from rescorer.text.words import fold

Phrase: TypeAlias = tuple[str, ...]

# "follow-up", "3.5", "P&L" and "a/b" are one word each, so that no rule reaches inside them.
WORD = re.compile(r"[^\W_][\w\u0300-\u036f]*(?:(?:[-'’&./@]|(?<=\d)[,:](?=\d))\w[\w\u0300-\u036f]*)*|%")
_AROUND_WORDS = re.compile(f"({WORD.pattern})")
_WITHIN_PHRASE = re.compile(r"[ \t\xa0]*(?:\r?\n[ \t]*)?")
_SENTENCE_END = re.compile(r"""(?:\A|[.!?…:]["'”’)\]*_]*\s|\n)[\s"'“‘(\[*_#>•–—-]*\Z""")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e)\.\s\Z")
_REACH = 40  # characters in which a neighbouring word or a full stop is looked for


def phrase_of(text: str) -> Phrase:
    return tuple(map(fold, WORD.findall(text)))


def opens_sentence(text: str, start: int) -> bool:
    """Whether a capital at `start` may be due to its place alone."""
    begin = max(start - _REACH, 0)
    return bool(_SENTENCE_END.search(text, begin, start)) and not _TITLE.search(text, begin, start)


def neighbours(text: str, start: int, end: int) -> tuple[str, str]:
    """The word before a stretch and the word after it, or "" where there is none nearby."""
    before, after = WORD.findall(text, max(start - _REACH, 0), start), WORD.search(text, end, end + _REACH)
    return fold(before[-1]) if before else "", fold(after[0]) if after else ""


class Words(NamedTuple):
    """The words of a text, folded, and their places."""

    text: str
    keys: list[str]
    spans: list[tuple[int, int]]

    @classmethod
    def of(cls, text: str) -> "Words":
        parts = _AROUND_WORDS.split(text)
        bounds = list(accumulate(map(len, parts)))
        spans = list(zip(bounds[::2], bounds[1::2], strict=False))
        keys = fold("\n".join(parts[1::2])).split("\n")  # one call is much quicker
        return cls(text, keys[: len(spans)], spans)

    def span(self, first: int, stop: int) -> tuple[int, int]:
        return self.spans[first][0], self.spans[stop - 1][1]

    def written(self, first: int, stop: int) -> str:
        start, end = self.span(first, stop)
        return self.text[start:end]

    def run_on(self, first: int, stop: int) -> bool:
        """Whether only blanks stand between these words."""
        gaps = ((self.spans[word - 1][1], self.spans[word][0]) for word in range(first + 1, stop))
        return all(_WITHIN_PHRASE.fullmatch(self.text, start, end) for start, end in gaps)


class PhraseFinder:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = frozenset(filter(None, phrases))
        self._longest: dict[str, int] = {}
        for phrase in self._phrases:
            self._longest[phrase[0]] = max(self._longest.get(phrase[0], 0), len(phrase))

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def find(self, keys: Sequence[str]) -> Iterator[tuple[Phrase, int, int]]:
        """Each phrase with its first word and the one after its last: in order, and the longest first."""
        if self._longest.keys().isdisjoint(keys):
            return
        for first in [place for place, key in enumerate(keys) if key in self._longest]:
            for stop in range(min(first + self._longest[keys[first]], len(keys)), first, -1):
                if (phrase := tuple(keys[first:stop])) in self._phrases:
                    yield phrase, first, stop
