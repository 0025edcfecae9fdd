"""Merging, splitting and dropping the entries of a list of timed words.

Merged words span all their parts and take the lowest confidence. A split word's time is shared out by letters.
Added words take the silence beside them.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from rescorer.formats.timed.silences import Room
from rescorer.formats.timed.transcripts.clocks import Share, number
from rescorer.formats.timed.transcripts.entries import MARKS, Entry, field_paths, is_mark
from rescorer.formats.timed.transcripts.layouts import Layout
from rescorer.formats.timed.transcripts.nodes import Node, Splice
from rescorer.formats.timed.transcripts.paths import Path, find, lookup, path_of
from rescorer.formats.timed.transcripts.stretching import Silences
from rescorer.formats.timed.transcripts.tracks import Track
from rescorer.formats.timed.words import WordChange
from rescorer.text.edits import Patch

_WHOLE = Share(0, 1)
_SECONDS_A_LETTER = 0.05  # for the last word of a list that gives no ends
_OUTER_PUNCTUATION = re.compile(r"^[^\w'$#@]+|[^\w'%+#]+$")


class Retiming(NamedTuple):
    """The times of some entries go to new words, which take these `shares` of them."""

    old: list[tuple[float, float]]
    shares: list[Share]


class WordList:
    """After `rewrite`, `replaced` has the JSON that takes the place of each element, by array and index."""

    def __init__(self, root: Node, track: Track) -> None:
        self._root, self._track, self._layout = root, track, track.layout
        self.replaced: dict[Path, dict[int, list[str]]] = defaultdict(dict)
        self.retimings: list[Retiming] = []
        self.silences = Silences(track)

    def rewrite(self, changes: Iterable[WordChange]) -> Iterator[Splice]:
        pieces, entries, in_text = self._track.pieces, self._track.entries, []
        for change in changes:
            start, end, new = pieces.words.patch(change)
            under = pieces.under(start, end)
            old = list(entries.among(under))
            if any(len(entry.written.split()) > 1 for entry in old):  # such as a caption's line, or "Nicolas ?"
                in_text.append(change)
                continue
            whole = pieces.text[pieces.starts[under[0]] : start] + new + pieces.text[end : pieces.ends[under[-1]]]
            room = self.silences.room(under, "".join(entry.written for entry in old), whole.split())
            self._replace(old, whole.split(), room, under.stop)
        for entry, patches in self._track.text_patches(self._root, in_text):
            path, is_empty = entries.path(entry), self._root.at(entries.string_path(entry)).written(patches) == '""'
            self._put(path, [] if is_empty else [self._root.at(path).written(patches)])
        return splices(self._root, self.replaced)

    def _node(self, entry: Entry) -> Node:
        return self._root.at(entry.path)

    def _put(self, path: Path, new: list[str]) -> None:
        self.replaced[path[:-1]][int(path[-1])] = new

    def _is_space(self, array: Path, place: int) -> bool:
        return place in self._track.entries.spaces.get(array, ())

    @cached_property
    def _mark(self) -> Entry | None:
        """A model for new punctuation, in a list that gives it entries of its own."""
        entries = self._track.entries
        marks = (place for place, written in enumerate(entries.written) if is_mark(written) and written[0] in MARKS)
        return next(entries.among(marks), None)

    def _replace(self, old: Sequence[Entry], words: list[str], room: Room, following: int) -> None:
        for entry in old:
            self._put(entry.path, [])
        for entry in old[1:]:
            if self._is_space(array := entry.path[:-1], before := int(entry.path[-1]) - 1):
                self._put((*array, before), [])
        if not words:
            self._drop_space(old[-1].path)
        spoken = [entry for entry in old if not entry.is_mark] or old
        shares = [Share(*part, room.earlier, room.later) for part in pairwise(room.bounds)]
        until = self._open_end(old[0], following, sum(map(len, words)))
        new = []
        for place, (word, share) in enumerate(zip(words, shares, strict=True)):
            if place and (space := self._track.entries.space) and not self._track.is_spaced:
                new.append(self._filler(space, " ", spoken, share._replace(high=share.low)))
            indent = " " * self._track.is_spaced if place else old[0].written[: old[0].indent]
            marks = word[len(word.rstrip(MARKS)) :] if self._mark and word.strip(MARKS) else ""
            is_own = marks and spoken[-1].written.rstrip().endswith(marks)  # as in "Mr."
            marks = "" if is_own else marks
            new += self._word(self._track, spoken, indent + word.removesuffix(marks), share, until)
            if self._mark and marks:
                new.append(self._filler(self._mark, marks, spoken, share._replace(low=share.high)))
        self._put(old[0].path, new)
        if self._layout.turns and not len(spoken) == len(shares) == 1:
            spans = (_span(self._layout, entry.value) for entry in spoken)
            self.retimings.append(Retiming(list(filter(None, spans)), shares))

    def _drop_space(self, path: Path) -> None:
        """The one after a word that is dropped or, at the end of the list, the one before."""
        array, place = path[:-1], int(path[-1]) + 1
        if not self._is_space(array, place):
            place -= 1
            while self.replaced[array].get(place) == []:
                place -= 1
        if self._is_space(array, place):
            self._put((*array, place), [])

    def _open_end(self, first: Entry, following: int, letters: int) -> float:
        """Where new words end, in a list that has only starts."""
        entries = self._track.entries
        for clock in self._track.clocks:
            if not (clock.end or clock.duration) and clock.unit and (span := clock.span(first.value)):
                if following < len(entries) and entries.holders[following] == first.path[:-1]:
                    return max(clock.span(entries[following].value) or span)
                return span[0] + letters * _SECONDS_A_LETTER / clock.unit
        return 0

    def _filler(self, model: Entry, text: str, beside: Sequence[Entry], moment: Share) -> str:
        """A space or a mark, which takes no time."""
        fields: dict[Path, object] = {model.field: text}
        for clock in self._track.clocks:
            if clock.span(model.value):
                fields |= clock.fields([entry.value for entry in beside], moment)
        for path in field_paths(self._layout.speaker):
            if lookup(model.value, path) is not None:
                fields[path] = lookup(beside[0].value, path)
        node = self._node(model)
        return node.written(node.setting(fields))

    def _word(self, track: Track, old: Sequence[Entry], text: str, share: Share, until: float = 0) -> list[str]:
        """An entry for the word, modelled on the first old one; or in a list of letters, one for each letter."""
        units = list(text.strip()) if track.copy.kind == "letters" else [text]
        bounds = [share.low + (share.high - share.low) * at / len(units) for at in range(len(units))] + [share.high]
        node, values, new = self._node(old[0]), [entry.value for entry in old], []
        sure = [math.inf if value is None else value for value in map(track.confidence, old)]
        doubted = old[sure.index(min(sure))]
        for unit, (low, high) in zip(units, pairwise(bounds), strict=True):
            part = share._replace(low=low, high=high)
            fields: dict[Path, object] = {}
            for clock in track.clocks if len(old) > 1 or part != _WHOLE else ():
                fields |= clock.fields(values[:1] if until else values, part, until)
            for path in field_paths(track.confidence_field):
                if number(lowest := lookup(doubted.value, path)) is not None:
                    fields[path] = lowest
            for path in field_paths(self._layout.bare_word):
                if isinstance(lookup(old[0].value, path), str):
                    fields[path] = _OUTER_PUNCTUATION.sub("", unit).lower()
            trailing = old[-1].written[len(old[-1].written.rstrip()) :]
            fields[old[0].field] = unit + trailing
            parts = self._parts(old, unit, part) if track is self._track else ()
            new.append(node.written([*node.setting(fields), *parts]))
        return new

    def _parts(self, old: Sequence[Entry], text: str, share: Share) -> Iterator[Patch]:
        """The lists inside the first entry, such as its tokens, made anew for this word."""
        for copy in self._layout.parts:
            places = ((entry.path, entry.value) for entry in old)
            inner = Track.gather(self._layout, copy, self._root.value, places, path_of(copy.path))
            parts = list(inner.entries.among(range(len(inner.entries))))
            if own := [entry for entry in parts if entry.path[: len(old[0].path)] == old[0].path]:
                replaced: dict[int, list[str]] = {int(entry.path[-1]): [] for entry in own if inner.is_list}
                indent = " " * inner.is_spaced
                if replaced:
                    replaced[int(own[0].path[-1])] = self._word(inner, parts, indent + text.strip(), share)
                    yield from self._root.at(own[0].path[:-1]).spliced(replaced).patches


def splices(root: Node, replaced: dict[Path, dict[int, list[str]]]) -> Iterator[Splice]:
    return (root.at(path).spliced(elements) for path, elements in replaced.items() if elements)


def _span(layout: Layout, entry: Any) -> tuple[float, float] | None:
    return next(filter(None, (clock.span(entry) for clock in layout.clocks)), None)


def retimed_turns(root: Node, layout: Layout, retimings: Sequence[Retiming]) -> Iterator[Splice]:
    """Some layouts name each word's speaker in a list of its own, which readers look up by the word's times."""
    wanted = {span for old, _ in retimings for span in old}
    listed = find(root.value, path_of(layout.turns)) if wanted else ()
    turns = {span: (path, turn) for path, turn in listed if (span := _span(layout, turn)) in wanted}
    replaced: dict[Path, dict[int, list[str]]] = defaultdict(dict)
    for old, shares in retimings:
        found = [turn for span in old if (turn := turns.pop(span, None)) and type(turn[0][-1]) is int]
        if not found:
            continue
        for path, _ in found:
            replaced[path[:-1]][int(path[-1])] = []
        first = found[0][0]
        node = root.at(first)
        for share in shares:
            times = [clock.fields([turn for _, turn in found], share) for clock in layout.clocks]
            fields = {path: value for each in times for path, value in each.items()}
            replaced[first[:-1]][int(first[-1])].append(node.written(node.setting(fields)))
    return splices(root, replaced)
