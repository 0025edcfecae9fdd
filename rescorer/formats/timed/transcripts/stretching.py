"""Words that are added take the silence beside them, and the segments that hold them grow to match."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rescorer.formats.timed.silences import Room, Seconds, room_for
from rescorer.formats.timed.transcripts.clocks import Clock, Share
from rescorer.formats.timed.transcripts.nodes import Node
from rescorer.formats.timed.transcripts.paths import Path, lookup
from rescorer.formats.timed.transcripts.tracks import Track
from rescorer.formats.timed.words import WordChange, letter_shares
from rescorer.text.edits import Patch

_NEIGHBOURS = 4  # entries in which one with a time is looked for; marks and spaces may have none


class Silences:
    """Hands out the silences of a track, from left to right. `grown` has the new time of each entry that took one."""

    def __init__(self, track: Track) -> None:
        self._track, self._taken = track, (-1, 0.0)
        self.grown: list[tuple[Path, Seconds]] = []

    def room(self, entries: range, old: str, words: Sequence[str], sides: tuple[bool, bool] = (True, True)) -> Room:
        """For `words` in the place of `old`, which lies in these entries. Only the given `sides` may grow."""
        timed = list(self._timed(entries)) if len(words) > 1 else []
        if len(timed) != 1:
            return Room(0, 0, letter_shares(words))
        (entry, own), count = timed[0], len(self._track.entries)
        previous, (_, since) = next(self._timed(range(entries.start)[::-1][:_NEIGHBOURS]), (-1, (0, 0)))
        last_start = math.inf if count - entries.stop < _NEIGHBOURS else own[1]
        _, (until, _) = next(self._timed(range(entries.stop, count)[:_NEIGHBOURS]), (count, (last_start, 0)))
        since = self._taken[1] if self._taken[0] == previous else since
        room = room_for(words, old, own, (since if sides[0] else own[0], until if sides[1] else own[1]))
        if room.earlier or room.later:
            self.grown.append((self._track.entries.path(entry), (own[0] - room.earlier, own[1] + room.later)))
            self._taken = entry, own[1] + room.later
        return room

    def grow_segments(self, changes: Iterable[WordChange]) -> None:
        """In a track whose entries hold several words, for those that are added at an entry's edge."""
        pieces = self._track.pieces
        for change in changes:
            start, end = pieces.words.starts[change.first], pieces.words.ends[change.last]
            under = pieces.touched(change)
            sides = start == pieces.starts[under[0]], end == pieces.ends[under[-1]]
            self.room(under, pieces.text[start:end], change.words, sides)

    def _timed(self, entries: range) -> Iterator[tuple[int, Seconds]]:
        for entry in entries:
            if span := self._track.seconds(entry):
                yield entry, span


def _seconds(clock: Clock, value: Any) -> Seconds | None:
    span = clock.span(value) if clock.end or clock.duration else None
    return (span[0] * clock.unit, span[1] * clock.unit) if span and clock.unit else None


def covering(root: Node, clocks: Sequence[Clock], grown: Iterable[tuple[Path, Seconds]]) -> Iterator[Patch]:
    """Widens each of these entries, and everything timed that it lies in, to take in its new time."""
    wanted: dict[Path, Seconds] = {}
    for path, (start, end) in grown:
        for holder in (path[:size] for size in range(1, len(path) + 1)):
            low, high = wanted.get(holder, (start, end))
            wanted[holder] = min(low, start), max(high, end)
    for path, (start, end) in wanted.items():
        value = lookup(root.value, path)
        for clock in clocks if isinstance(value, dict) else ():
            if (own := _seconds(clock, value)) and (start < own[0] or own[1] < end):
                whole = Share(0, 1, max(own[0] - start, 0), max(end - own[1], 0))
                yield from root.at(path).setting(clock.fields([value], whole))
