"""JSON values with their places in the text, so that a file can be changed without writing the rest of it anew."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

from rescorer.errors import json_error
from rescorer.files import BYTE_ORDER_MARK
from rescorer.formats.timed.words import packed
from rescorer.text.edits import Patch, patched

Path: TypeAlias = tuple[str | int, ...]
"""Keys and indices. In a pattern, EACH stands for every member, and RANK for the first of a list of rivals."""

EACH, RANK = "*", "#"

_decode = json.JSONDecoder().raw_decode
_pass_over = json.JSONDecoder(object_pairs_hook=len).raw_decode  # finds the end, and keeps no second copy
_BETWEEN_MEMBERS = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_BETWEEN_DOCUMENTS = re.compile(rf"[\s{BYTE_ORDER_MARK}]*")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)


@dataclass
class Node:
    """`value` is `raw[start:end]`, decoded. Its members are located only when asked for."""

    raw: str
    start: int
    end: int
    value: Any

    @classmethod
    def of_items(cls, items: list["Node"]) -> "Node":
        """Documents that follow each other, as an array."""
        node = cls(items[0].raw, items[0].start, items[-1].end, [item.value for item in items])
        node._bounds = [item.start for item in items], [item.end for item in items]
        return node

    @cached_property
    def _bounds(self) -> tuple[Sequence[int], Sequence[int]]:
        """The starts and the ends of an array's elements, or of an object's keys and values in turn."""
        starts, ends, at = packed(()), packed(()), self.start + 1
        while (at := _skip(_BETWEEN_MEMBERS, self.raw, at)) < self.end - 1:
            starts.append(at)
            ends.append(at := _pass_over(self.raw, at)[1])
        return starts, ends

    @cached_property
    def _places(self) -> dict[str, int]:
        """Where in `_bounds` each key's value is."""
        return {_decode(self.raw, start)[0]: 2 * number + 1 for number, start in enumerate(self._bounds[0][::2])}

    @cached_property
    def _members(self) -> dict[str | int, "Node"]:
        return {}

    def member(self, key: str | int) -> "Node":
        if key not in self._members:
            (starts, ends), place = self._bounds, key if isinstance(key, int) else self._places[key]
            self._members[key] = Node(self.raw, starts[place], ends[place], self.value[key])
        return self._members[key]

    @cached_property
    def character_offsets(self) -> Sequence[int]:
        """Where each character of a string is written, escapes taken into account; last, its closing quote."""
        if self.end - self.start == len(self.value) + len('""'):
            return range(self.start + 1, self.end)
        return packed(map(re.Match.start, _CHARACTER.finditer(self.raw, self.start + 1, self.end)))

    def at(self, path: Path) -> "Node":
        node = self
        for key in path:
            node = node.member(key)
        return node

    def written(self, patches: Iterable[Patch]) -> str:
        return patched(self.raw, sorted(patches), self.start, self.end)

    def inside(self, start: int, end: int, new: str) -> Patch:
        """Replace these characters of a string. The others keep their escapes."""
        return Patch(self.character_offsets[start], self.character_offsets[end], self._encoded(new)[1:-1])

    def setting(self, fields: Mapping[Path, object]) -> Iterator[Patch]:
        """Give members these values. An object gains a key that it lacks."""
        for path, value in fields.items():
            holder, key = lookup(self.value, path[:-1]), path[-1]
            if isinstance(holder, dict) and holder and key not in holder:
                end = self.at(path[:-1])._bounds[1][-1]
                yield Patch(end, end, f", {self._encoded({key: value})[1:-1]}")
            elif _has(holder, key) and holder[key] != value:
                node = self.at(path)
                yield Patch(node.start, node.end, self._encoded(value))

    def spliced(self, replaced: Mapping[int, Sequence[str]]) -> Patch:
        """Put any number of new elements, as JSON, in the place of some elements of an array."""
        (starts, ends), raw = self._bounds, self.raw
        last_gap = raw[ends[-2] : starts[-1]] if len(starts) > 1 else "," + (raw[self.start + 1 : starts[0]] or " ")
        parts: list[str] = []
        done = 0
        for place in [*sorted(replaced), len(starts)]:
            untouched = [(place - 1, raw[starts[done] : ends[place - 1]])] if done < place else []
            for before, text in [*untouched, *((place, new) for new in replaced.get(place, ()))]:
                parts += text, raw[ends[before] : starts[before + 1]] if before + 1 < len(starts) else last_gap
            done = place + 1
        return Patch(starts[0], ends[-1], "".join(parts[:-1]))

    def _encoded(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=self.raw.isascii())


@cache
def path_of(dotted: str) -> Path:
    return tuple(int(key) if key.isdecimal() else key for key in dotted.split(".") if key)


def best(pattern: Path, rank: int = 0) -> Path:
    return tuple(rank if key == RANK else key for key in pattern)


def lookup(value: Any, path: Path) -> Any:
    """The member at this path, or None."""
    for key in path:
        if type(value) is dict:
            value = value.get(key)
        elif _has(value, key):
            value = value[key]
        else:
            return None
    return value


def column(values: list[Any], path: Path) -> list[Any]:
    """`lookup` in each of many values."""
    for key in path:
        if isinstance(key, str):
            values = [value.get(key) if type(value) is dict else None for value in values]
        else:
            values = [value[key] if type(value) is list and key < len(value) else None for value in values]
    return values


def find(value: Any, pattern: Path) -> list[tuple[Path, Any]]:
    """The members that match a pattern and are not null, each with its path."""
    found: list[tuple[Path, Any]] = [((), value)]
    for key in best(pattern):
        if key == EACH:
            found = [((*path, inner), member) for path, holder in found for inner, member in members_of(holder)]
        else:
            found = [((*path, key), holder[key]) for path, holder in found if _has(holder, key)]
    return [pair for pair in found if pair[1] is not None]


def members_of(value: Any) -> Iterable[tuple[str | int, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


def _has(holder: Any, key: str | int) -> bool:
    if isinstance(key, int):
        return isinstance(holder, list) and key < len(holder)
    return isinstance(holder, dict) and key in holder


def _skip(pattern: re.Pattern[str], raw: str, at: int) -> int:
    found = pattern.match(raw, at)
    return found.end() if found else at


def parse_only(raw: str, keys: Container[str | int]) -> Node:
    """A document that is known to be valid. Its `value` has only the members with these keys, to save memory."""
    value = json.loads(raw, object_pairs_hook=lambda pairs: {key: member for key, member in pairs if key in keys})
    return Node(raw, 0, len(raw), value)


def parse_documents(raw: str, source: str) -> Iterator[Node]:
    """The one JSON document of a file, or the several that follow each other in it."""
    at = 0
    while (at := _skip(_BETWEEN_DOCUMENTS, raw, at)) < len(raw):
        try:
            value, end = _decode(raw, at)
        except (ValueError, RecursionError) as error:
            raise json_error(source, error) from None
        yield Node(raw, at, end, value)
        at = end
