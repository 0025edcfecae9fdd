"""Carrying edits over to another copy of a text, which may differ in spacing, case, punctuation, order or wording."""

import re
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise, starmap

from rapidfuzz.distance import Levenshtein

from rescorer.formats.timed.words import LETTERS, packed
from rescorer.text.casing import match_case
from rescorer.text.edits import Patch

UNMATCHED = -1

_TOKEN = re.compile(rf"({LETTERS}|(?<!\S)[^\w\s.,?!;:…]+(?!\S))")
_STRETCH = re.compile(r".{1,20000}\S*", re.DOTALL)  # so that few words are strings of their own at a time
_CLOSING_MARKS = re.compile(r"[.,?!;:…]+(?!\S)")
_ANCHOR_TOKENS = 3
_ANCHORS_TRIED = 4  # on either side of the expected place
_TOKENS_COMPARED = 50
_LONGEST_GAP = 5_000


class Tokens:
    """The words of a text, and as `keys` their letters in lower case."""

    def __init__(self, text: str) -> None:
        self.text, self.starts, self.ends, self.keys = text, packed(()), packed(()), list[str]()
        for stretch in _STRETCH.finditer(text):
            parts = _TOKEN.split(stretch[0])
            bounds = packed(accumulate(map(len, parts), initial=stretch.start()))
            self.starts += bounds[1:-1:2]
            self.ends += bounds[2::2]
            letters = " ".join(parts[1::2]).lower().replace("'", "").replace("’", "")
            self.keys += map(sys.intern, letters.split(" ") if len(parts) > 1 else ())

    def under(self, start: int, end: int) -> range:
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def places_of(self, keys: list[str]) -> Sequence[int]:
        """Where one key stands, or in order where an anchor's keys follow each other."""
        order, shares = self._concordance
        if (share := shares.get(keys[0])) is None:
            return ()
        places = memoryview(order)[share.start : share.stop]
        if len(keys) == 1:
            return places

        def keys_at(place: int) -> list[str]:
            return self.keys[place : place + _ANCHOR_TOKENS]

        return places[bisect_left(places, keys, key=keys_at) : bisect_right(places, keys, key=keys_at)]

    @cached_property
    def _concordance(self) -> tuple["array[int]", dict[str, range]]:
        """All places, sorted by the keys that begin there, and each key's share of those."""
        order, padded = list(range(len(self.keys))), self.keys + [""] * _ANCHOR_TOKENS
        for skip in reversed(range(_ANCHOR_TOKENS)):
            order.sort(key=padded[skip:].__getitem__)
        counts = Counter(map(self.keys.__getitem__, order))
        return packed(order), dict(
            zip(counts, starmap(range, pairwise(accumulate(counts.values(), initial=0))), strict=True)
        )

    @cached_property
    def has_marks(self) -> bool:
        return _CLOSING_MARKS.search(self.text) is not None


class OffsetMap:
    """`sources` gives for each token of `copy` the token of `original` that it repeats, or UNMATCHED.

    With a `window`, the copy is another reading of those tokens. Without, it is matched wherever a few words in a row
    agree, which takes linear time and allows for channels in another order. If it is `whole`, the rest is aligned too.
    """

    def __init__(self, original: Tokens, copy: str, window: range | None = None, *, whole: bool = True) -> None:
        self.original, self.copy = original, original if copy == original.text else Tokens(copy)
        self.window = range(len(original.keys)) if window is None else window
        self.sources = packed([UNMATCHED]) * len(self.copy.keys)
        if window is not None:
            self._align(range(len(self.sources)), window)
        elif self.copy.keys == original.keys:
            self.sources, self.copy.keys = packed(self.window), original.keys
        else:
            self._match_anchors()
            if whole:
                self.fill_gaps()

    def gaps(self) -> Iterator[tuple[range, range]]:
        """Each stretch of unmatched tokens, with what the original has between their neighbours."""
        for gap in _stretches([source == UNMATCHED for source in self.sources]):
            start = self.sources[gap.start - 1] + 1 if gap.start else self.window.start
            yield gap, range(start, self.sources[gap.stop] if gap.stop < len(self.sources) else self.window.stop)

    def fill_gaps(self) -> None:
        taken, keys = set(self.sources), self.original.keys
        left: dict[tuple[str, ...], deque[range]] = defaultdict(deque)
        is_excerpt = 2 * len(taken) < len(self.window)
        for stretch in () if is_excerpt else _stretches([place not in taken for place in self.window]):
            left[tuple(keys[stretch.start : stretch.stop])].append(stretch)
        for gap, between in list(self.gaps()):
            if moved := left.get(tuple(self.copy.keys[gap.start : gap.stop])):  # a short turn of another channel
                between = between if between in moved else moved[0]
                moved.remove(between)
            self._align(gap, between)

    def _align(self, gap: range, between: range) -> None:
        if between and min(len(gap), len(between)) <= _LONGEST_GAP and len(between) <= _LONGEST_GAP + len(gap):
            sides = self.copy.keys[gap.start : gap.stop], self.original.keys[between.start : between.stop]
            for block in Levenshtein.editops(*sides).as_matching_blocks():
                at = gap.start + block.a
                self.sources[at : at + block.size] = packed(between[block.b : block.b + block.size])

    def _match_anchors(self) -> None:
        keys, own, sources = self.original.keys, self.copy.keys, self.sources
        at = expected = 0
        while at <= len(own) - _ANCHOR_TOKENS:
            places = self.original.places_of(own[at : at + _ANCHOR_TOKENS])
            if not places:
                at += 1
                continue
            nearest = bisect_left(places, expected)
            tried = [*places[nearest:][:_ANCHORS_TRIED], *places[:nearest][-_ANCHORS_TRIED:]]
            ahead = own[at : at + _TOKENS_COMPARED]
            agreeing = [_common_length(ahead, keys[place : place + _TOKENS_COMPARED]) for place in tried]
            source = tried[agreeing.index(max(agreeing))]
            while at and source and sources[at - 1] == UNMATCHED and own[at - 1] == keys[source - 1]:
                at, source = at - 1, source - 1
            while at < len(own) and source < len(keys) and own[at] == keys[source]:
                sources[at] = source
                at, source = at + 1, source + 1
            expected = source

    @cached_property
    def drops_case(self) -> bool:
        """Whether the copy is in lower case even where the original has capitals."""
        text, starts = self.original.text, self.original.starts
        return self.copy.text.islower() and any(text[starts[at]].isupper() for at in self.sources if at != UNMATCHED)

    def source_of(self, start: int, end: int) -> range:
        """The tokens of the original from the first to the last that this span of the copy repeats."""
        under = self.copy.under(start, end)
        found = [source for source in self.sources[under.start : under.stop] if source != UNMATCHED]
        return range(min(found), max(found) + 1) if found else range(0)


def _common_length(one: list[str], other: list[str]) -> int:
    differing = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _stretches(flags: Iterable[bool]) -> Iterator[range]:
    start = 0
    for flag, run in groupby(flags):
        stop = start + len(list(run))
        if flag:
            yield range(start, stop)
        start = stop


class Carrier:
    """Patches of whole words of the original, to be made in its copies.

    The tokens that are `misspelt` are no words at all, so they are wrong even where only a rival reading has them.
    """

    def __init__(self, original: Tokens, patches: Iterable[Patch], misspelt: set[int]) -> None:
        self._original, self._misspelt = original, misspelt
        self._misspellings = {original.keys[at] for at in misspelt}
        spans = ((original.under(patch.start, patch.end), patch) for patch in patches)
        self._patches = {tokens.start: (tokens, patch) for tokens, patch in spans if tokens}
        self._firsts = sorted(self._patches)

    def touches(self, window: range) -> bool:
        return bisect_left(self._firsts, window.start) < bisect_left(self._firsts, window.stop)

    def mends(self, copy: Tokens) -> bool:
        return not self._misspellings.isdisjoint(copy.keys)

    def carry(self, offsets: OffsetMap, *, by_wording: bool = True) -> list[Patch]:
        """The patches in the copy's offsets. Where the copy says something else already, it is left to.

        `by_wording` also finds words that could not be aligned, if they were changed alike wherever they stand.
        """
        sources, found, carried = offsets.sources, [], set()
        for at in [at for at, source in enumerate(sources) if source in self._patches]:
            tokens, patch = self._patches[sources[at]]
            if sources[at : at + len(tokens)] == packed(tokens):
                found.append(self._moved(patch, tokens, offsets, at))
                carried.add(tokens.start)
        for gap, _ in offsets.gaps() if by_wording else ():
            keys, at = offsets.copy.keys, gap.start
            while at < gap.stop:
                size = 1
                for wording, firsts in self._general.get(keys[at], {}).items():
                    if at + len(wording) > gap.stop or tuple(keys[at : at + len(wording)]) != wording:
                        continue
                    missed = (first for first in firsts if self._is_due(first, offsets.window, carried))
                    if (first := next(missed, None)) is not None:
                        tokens, patch = self._patches[first]
                        found.append(self._moved(patch, tokens, offsets, at))
                        size = len(wording)
                        break
                at += size
        return _without_overlaps(sorted(found))

    def _is_due(self, first: int, window: range, carried: set[int]) -> bool:
        return first in self._misspelt or (first in window and first not in carried)

    @cached_property
    def _general(self) -> dict[str, dict[tuple[str, ...], list[int]]]:
        """By their first word, the wordings that are changed alike in every place, and those places."""
        keys, alike = self._original.keys, defaultdict(list)
        for first, (tokens, patch) in self._patches.items():
            alike[tuple(keys[first : tokens.stop]), patch.replacement.lower()].append(first)
        general: dict[str, dict[tuple[str, ...], list[int]]] = defaultdict(dict)
        for (wording, _), firsts in alike.items():
            others = set(self._original.places_of([wording[0]])).difference(firsts)
            if not any(tuple(keys[at : at + len(wording)]) == wording for at in others):
                general[wording[0]][wording] = firsts
        return general

    def _moved(self, patch: Patch, tokens: range, offsets: OffsetMap, at: int) -> Patch:
        original, copy, new = self._original, offsets.copy, patch.replacement
        start, end = copy.starts[at], copy.ends[at + len(tokens) - 1]
        own, theirs = original.text[original.starts[tokens[0]] : original.ends[tokens[-1]]], copy.text[start:end]
        if own.islower() and new.islower() and theirs[0].isupper():  # the copy begins a sentence here
            new = match_case(new, theirs, opens_sentence=False)
        elif own.istitle() and theirs.islower() and tokens[0] in self._misspelt:
            new = new.lower()
        before = original.text[patch.start : original.starts[tokens[0]]]
        after = original.text[original.ends[tokens[-1]] : patch.end]
        start -= len(before) if copy.text.endswith(before, 0, start) else 0
        end += len(after) if copy.text.startswith(after, end) else 0
        if not new and (marks := _CLOSING_MARKS.match(copy.text, end)):
            end = marks.end()
        if original.has_marks and not copy.has_marks:
            new = _CLOSING_MARKS.sub("", new)
        return Patch(start, end, new.lower() if offsets.drops_case else new)


def _without_overlaps(patches: list[Patch]) -> list[Patch]:
    """Two patches may both have claimed the punctuation between them."""
    for number in range(1, len(patches)):
        patches[number] = patches[number]._replace(start=max(patches[number].start, patches[number - 1].end))
    return patches
