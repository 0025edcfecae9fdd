"""Carrying edits over to another copy of a text, which may differ in spacing, case, punctuation or a few words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import compress, count

from rescorer.text.edits import Patch, Replacement

_NOT_LETTERS = re.compile(r"[\W_]+")


class OffsetMap:
    """Matches the letters and digits of `text` with those of `copy`."""

    def __init__(self, text: str, copy: str) -> None:
        self._text, self._copy = text, copy
        # Nearly always the copy is exact, but for a space before it.
        self._shift = indent(copy) - indent(text) if text.strip() == copy.strip() else None
        self._bounds = indent(text), len(text.rstrip())
        if self._shift is not None:
            return
        self._places, self._copy_places = (list(compress(count(), map(str.isalnum, side))) for side in (text, copy))
        letters, copy_letters = (_folded(_NOT_LETTERS.sub("", side)) for side in (text, copy))
        self._matches = [(0, 0, len(letters))]
        if letters != copy_letters:
            from rapidfuzz.distance import Levenshtein

            blocks = Levenshtein.editops(letters, copy_letters, score_hint=64).as_matching_blocks()
            self._matches = [(block.a, block.b, block.size) for block in blocks]
        self._match_starts = [start for start, _, _ in self._matches]

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        """Where the copy has the letters of `text[start:end]`, or None if it lacks any."""
        if self._shift is not None:
            is_covered = self._bounds[0] <= start and end <= self._bounds[1]
            return (start + self._shift, end + self._shift) if is_covered else None
        first, stop = bisect_left(self._places, start), bisect_left(self._places, end)
        begin, copy_begin, size = self._matches[max(bisect_right(self._match_starts, first) - 1, 0)]
        if not begin <= first < stop <= begin + size:
            return None
        low, high = self._copy_places[first - begin + copy_begin], self._copy_places[stop - 1 - begin + copy_begin] + 1
        before, after = self._text[start : self._places[first]], self._text[self._places[stop - 1] + 1 : end]
        low -= len(before) if self._copy.endswith(before, 0, low) else 0
        return low, high + (len(after) if self._copy.startswith(after, high) else 0)

    def carry(self, edits: Iterable[Replacement]) -> Iterator[Patch]:
        """The edits in the copy's offsets. Where the copy says something else already, it is left to."""
        for edit in edits:
            if span := self.span(edit.start, edit.end):
                yield Patch(*span, edit.replacement)


def indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _folded(letters: str) -> str:
    lower = letters.lower()
    return lower if len(lower) == len(letters) else letters
