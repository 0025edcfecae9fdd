"""Edits as changes to whole words, which is what cues and timed words can hold."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rescorer.text.edits import Patch, Replacement, patched


class WordChange(NamedTuple):
    """Words `first` to `last`, inclusive, become `words`: one for one, several for one, one for several, or none."""

    first: int
    last: int
    words: list[str]


class Words:
    """The words of a text: the given spans, or else what white space parts."""

    def __init__(self, text: str, spans: Sequence[tuple[int, int]] | None = None) -> None:
        spans = [word.span() for word in re.finditer(r"\S+", text)] if spans is None else spans
        self.text, self.starts, self.ends = text, [start for start, _ in spans], [end for _, end in spans]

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
            if len(old) == 1 and len(old[0].split()) == len(new):  # one timed word may hold a space: "Nicolas ?"
                new = [" ".join(new)]
            yield from _smallest_changes(first, old, new)

    def patch(self, first: int, last: int, new: str) -> Patch:
        """Replace these words, leaving in place the punctuation around them that stays the same."""
        start, end, text = self.starts[first], self.ends[last], self.text
        while end - start > 1 and new[:1] == text[start] and not text[start].isalnum():
            start, new = start + 1, new[1:]
        while end - start > 1 and new[-1:] == text[end - 1] and not text[end - 1].isalnum():
            end, new = end - 1, new[:-1]
        return Patch(start, end, new)

    def removal(self, first: int, last: int, low: int, high: int) -> Patch:
        """Remove these words and the space on one side of them, staying between `low` and `high`."""
        start, end = self.starts[first], self.ends[last]
        if last + 1 < len(self.starts) and self.starts[last + 1] < high:
            return Patch(start, self.starts[last + 1], "")
        return Patch(self.ends[first - 1] if first and self.ends[first - 1] > low else start, end, "")


def _smallest_changes(first: int, old: list[str], new: list[str]) -> Iterator[WordChange]:
    while len(old) > 1 and new and old[0] == new[0]:
        first, old, new = first + 1, old[1:], new[1:]
    while len(old) > 1 and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    if not new:
        yield WordChange(first, first + len(old) - 1, [])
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
    totals = list(accumulate((max(len(word), 1) for word in words), initial=0))
    return [total / totals[-1] for total in totals]
