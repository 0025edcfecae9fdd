"""Edits as changes to whole words, which is what cues and timed words can hold."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from rescorer.text.edits import Patch, Replacement, patched

LETTERS = r"[^\W_]+(?:['’][^\W_]+)*"

_MOST_MERGED = 7  # beyond that, words are dropped rather than merged
_SPACES = " \t\xa0"
_PARTS = re.compile(rf"{LETTERS}|.", re.DOTALL)


def packed(numbers: Iterable[int]) -> "array[int]":
    """A tenth of the size of a list, which counts where a transcript has several copies of every word."""
    return array("i", numbers)


class WordChange(NamedTuple):
    """Words `first` to `last`, inclusive, become `words`: one for one, several for one, one for several, or none."""

    first: int
    last: int
    words: list[str]


class Words:
    """The words of a text: the given spans, or else what white space parts."""

    def __init__(self, text: str, spans: Iterable[tuple[int, int]] | None = None) -> None:
        bounds = packed(chain.from_iterable(map(re.Match.span, re.finditer(r"\S+", text)) if spans is None else spans))
        self.text, self.starts, self.ends = text, bounds[::2], bounds[1::2]

    def changes(self, edits: Iterable[Replacement]) -> Iterator[WordChange]:
        """The smallest changes that make these edits, which must be in order."""
        groups: list[tuple[int, int, list[Replacement]]] = []
        for edit in edits if self.starts else ():
            first = max(bisect_right(self.starts, edit.start) - 1, 0)
            last = max(min(bisect_left(self.ends, edit.end), len(self.ends) - 1), first)
            if groups and first <= groups[-1][1]:
                groups[-1][2].append(edit)
                groups[-1] = groups[-1][0], last, groups[-1][2]
            else:
                groups.append((first, last, [edit]))
        for first, last, group in groups:
            old = [self.text[self.starts[i] : self.ends[i]] for i in range(first, last + 1)]
            new = patched(self.text, group, self.starts[first], self.ends[last]).split()
            yield from _smallest_changes(first, old, new)

    def patch(self, change: WordChange) -> Patch:
        """The change, leaving in place what stays the same around its first and last run of letters."""
        start, end = self.starts[change.first], self.ends[change.last]
        return narrowed(self.text, Patch(start, end, " ".join(change.words)))


def narrowed(text: str, patch: Patch) -> Patch:
    """The patch without the punctuation and words at its ends that it leaves as they are. One word remains."""
    start, end, replacement = patch
    old, new = deque(_PARTS.findall(text, start, end)), deque(_PARTS.findall(replacement))
    words = sum(part[0].isalnum() for part in old)
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1] and words > old[-1][0].isalnum():
        words -= old[-1][0].isalnum()
        end -= len(old.pop())
        new.pop()
    while len(old) > 1 and len(new) > 1 and old[0] == new[0] and words > old[0][0].isalnum():
        words -= old[0][0].isalnum()
        start += len(old.popleft())
        new.popleft()
    return Patch(start, end, "".join(new))


class Pieces:
    """Strings that a file keeps apart, such as the lines of cues, joined to one text with a gap before each."""

    def __init__(self, gaps: Sequence[str], strings: Sequence[str]) -> None:
        parts = list(chain.from_iterable(zip(gaps, strings, strict=True)))
        bounds = packed(accumulate(map(len, parts)))
        self.text, self.starts, self.ends = "".join(parts), bounds[::2], bounds[1::2]

    @cached_property
    def words(self) -> Words:
        return Words(self.text)

    def at(self, offset: int) -> int:
        return max(bisect_right(self.starts, offset) - 1, 0)

    def under(self, start: int, end: int) -> range:
        return range(self.at(start), self.at(end - 1) + 1)

    def touched(self, change: WordChange) -> range:
        return self.under(self.words.starts[change.first], self.words.ends[change.last])

    def patches(self, changes: Iterable[tuple[WordChange, int | None]]) -> dict[int, list[Patch]]:
        """For each piece that changes, its patches in its own offsets.

        New words go to the piece that comes with their change, or else to the first that it touches.
        """
        found: dict[int, list[Patch]] = defaultdict(list)
        for change, home in changes:
            start, end = self.words.starts[change.first], self.words.ends[change.last]
            touched = self.under(start, end)
            for piece in touched:
                new = " ".join(change.words) if piece == (touched[0] if home is None else home) else ""
                patch = Patch(max(start, self.starts[piece]), min(end, self.ends[piece]), new)
                found[piece].append(narrowed(self.text, patch))
        return {piece: list(self._closed_up(piece, patches)) for piece, patches in found.items()}

    def _closed_up(self, piece: int, patches: list[Patch]) -> Iterator[Patch]:
        """Words that are removed take the space after them along, or at the end of a line the one before."""
        low, high, text = self.starts[piece], self.ends[piece], self.text
        joined: list[Patch] = []
        for start, end, new in patches:
            while not new and end < high and text[end] in _SPACES:
                end += 1
            if not new and joined and not joined[-1].replacement and joined[-1].end == start:
                start = joined.pop().start
            ends_line = not new and (end == high or text[end].isspace())
            while ends_line and start > low and text[start - 1] in _SPACES:
                start -= 1
            joined.append(Patch(start, end, new))
        return (Patch(start - low, end - low, new) for start, end, new in joined)


def _smallest_changes(first: int, old: list[str], new: list[str]) -> Iterator[WordChange]:
    while len(old) > 1 and new and old[0] == new[0]:
        first, old, new = first + 1, old[1:], new[1:]
    while len(old) > 1 and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    if not new:
        yield WordChange(first, first + len(old) - 1, [])
    elif len(old) > len(new) + _MOST_MERGED:
        yield from _smallest_changes(first, old[: len(new)], new)
        yield WordChange(first + len(new), first + len(old) - 1, [])
    elif len(old) >= len(new):
        for word, (begin, end) in zip(new, pairwise(_cuts(old, new)), strict=True):
            if old[begin:end] != [word]:
                yield WordChange(first + begin, first + end - 1, [word])
    else:
        for place, (begin, end) in enumerate(pairwise(_cuts(new, old))):
            if new[begin:end] != [old[place]]:
                yield WordChange(first + place, first + place, new[begin:end])


def _cuts(many: Sequence[str], few: Sequence[str]) -> list[int]:
    """Bounds that share out `many` among `few`, at least one each, by their shares of the letters."""
    shares, cuts = letter_shares(many), [0]
    for done, target in enumerate(letter_shares(few)[1:-1], 1):
        choices = range(cuts[-1] + 1, len(many) - (len(few) - done) + 1)
        cuts.append(min((abs(shares[cut] - target), cut) for cut in choices)[1])
    return [*cuts, len(many)]


def letter_shares(words: Sequence[str]) -> list[float]:
    """From 0 to 1, how much of the letters lies before each word, and before the end."""
    totals = list(accumulate((max(sum(map(str.isalnum, word)), 1) for word in words), initial=0))
    return [total / max(totals[-1], 1) for total in totals]
