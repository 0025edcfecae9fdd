"""JSON values with their places in the text, so that a file can be changed without writing the rest of it anew."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from rescorer.formats.timed.transcripts.paths import Path, has, lookup
from rescorer.formats.timed.words import packed
from rescorer.text.edits import Patch, patched

Bounds: TypeAlias = tuple[Sequence[int], Sequence[int]]

_decode = json.JSONDecoder().raw_decode
_ENCODERS = {is_ascii: json.JSONEncoder(ensure_ascii=is_ascii, default=list).encode for is_ascii in (False, True)}
_BETWEEN_MEMBERS = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")


class Splice(NamedTuple):
    """The patches that write anew some elements of the array between `start` and `end`, in order."""

    start: int
    end: int
    patches: list[Patch]


class Node:
    """`value` is `raw[start:end]`, decoded. Its members are located only when asked for.

    Of an array's elements it remembers the last that was asked for, and those that it is given as `members`.
    """

    __slots__ = ("_bounds", "_escapes", "_last", "_members", "_places", "end", "raw", "start", "value")

    def __init__(
        self,
        raw: str,
        start: int,
        end: int,
        value: Any,
        bounds: Bounds | None = None,
        members: dict[Any, "Node"] | None = None,
    ) -> None:
        self.raw, self.start, self.end, self.value = raw, start, end, value
        self._bounds, self._members = bounds, members or {}
        self._last: tuple[int, Node] | None = None
        self._places: dict[str, int] = {}
        self._escapes: Bounds | None = None

    @property
    def bounds(self) -> Bounds:
        """The starts and the ends of an array's elements, or of an object's keys and values in turn."""
        if self._bounds is None:
            raw, starts, ends, at = self.raw, list[int](), list[int](), self.start + 1
            while (gap := _BETWEEN_MEMBERS.match(raw, at)) and (at := gap.end()) < self.end - 1:
                starts.append(at)
                ends.append(at := _decode(raw, at)[1])
            self._bounds = starts, ends
        return self._bounds

    def member(self, key: str | int) -> "Node":
        if key in self._members:
            return self._members[key]
        starts, ends = self.bounds
        if isinstance(key, str):
            place = self._place_of(key)
            return self._members.setdefault(key, Node(self.raw, starts[place], ends[place], self.value[key]))
        if not (last := self._last) or last[0] != key:
            last = self._last = key, Node(self.raw, starts[key], ends[key], self.value[key])
        return last[1]

    def _place_of(self, key: str) -> int:
        """Where in `bounds` a key's value is."""
        if not self._places:
            starts = self.bounds[0][::2]
            # Where a key is repeated, the decoder keeps its last value in the place of its first.
            keys = self.value if len(self.value) == len(starts) else (_decode(self.raw, at)[0] for at in starts)
            self._places = {key: 2 * number + 1 for number, key in enumerate(keys)}
        return self._places[key]

    def offset_of(self, character: int) -> int:
        """Where a character of a string is written, escapes taken into account. After the last comes the quote."""
        if self.end - self.start == len(self.value) + len('""'):
            return self.start + 1 + character
        if self._escapes is None:
            characters, shifts = packed(()), packed([self.start + 1])
            for escape in _ESCAPE.finditer(self.raw, self.start + 1, self.end):
                characters.append(escape.start() - shifts[-1])
                shifts.append(shifts[-1] + len(escape[0]) - 1)
            self._escapes = characters, shifts
        return character + self._escapes[1][bisect_left(self._escapes[0], character)]

    def at(self, path: Path) -> "Node":
        node = self
        for key in path:
            node = node.member(key)
        return node

    def written(self, patches: Iterable[Patch]) -> str:
        return patched(self.raw, sorted(patches), self.start, self.end)

    def inside(self, start: int, end: int, new: str) -> Patch:
        """Replace these characters of a string. The others keep their escapes."""
        return Patch(self.offset_of(start), self.offset_of(end), self._encoded(new)[1:-1])

    def setting(self, fields: Mapping[Path, object]) -> Iterator[Patch]:
        """Give members these values. An object gains a key that it lacks."""
        for path, value in fields.items():
            holder, key = lookup(self.value, path[:-1]), path[-1]
            if isinstance(holder, dict) and holder and key not in holder:
                end = self.at(path[:-1]).bounds[1][-1]
                yield Patch(end, end, f", {self._encoded({key: value})[1:-1]}")
            elif has(holder, key) and holder[key] != value:
                node = self.at(path)
                yield Patch(node.start, node.end, self._encoded(value))

    def spliced(self, replaced: Mapping[int, Sequence[str]]) -> Splice:
        """Put any number of new elements, as JSON, in the place of some elements of an array."""
        (starts, ends), raw = self.bounds, self.raw
        last_gap = raw[ends[-2] : starts[-1]] if len(starts) > 1 else "," + (raw[self.start + 1 : starts[0]] or " ")
        last = len(starts) - 1  # of the elements that leave something
        while last in replaced and not replaced[last]:
            last -= 1
        patches = []
        for place in sorted(place for place in replaced if place <= last):
            gap = raw[ends[place] : starts[place + 1]] if place + 1 < len(starts) else last_gap
            end = ends[place] if replaced[place] else starts[place + 1]
            patches.append(Patch(starts[place], end, gap.join(replaced[place])))
        if last < len(starts) - 1:
            patches.append(Patch(ends[last] if last >= 0 else starts[0], ends[-1], ""))
        return Splice(starts[0], ends[-1], patches)

    def _encoded(self, value: object) -> str:
        return _ENCODERS[self.raw.isascii()](value)
