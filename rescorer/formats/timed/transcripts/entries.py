"""The entries of one copy of the speech, kept as columns, since there may be one for each word of many hours."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from functools import cache
from typing import Any, NamedTuple

from rescorer.formats.timed.transcripts.clocks import number
from rescorer.formats.timed.transcripts.layouts import Copy, Layout
from rescorer.formats.timed.transcripts.paths import RANK, Members, Path, best, column, lookup, member_path, path_of
from rescorer.formats.timed.words import packed

MARKS = ".,?!;:…"

_CONTROL_TOKEN = re.compile(r"\s*(\[_\w+\]|<\|[^|]*\|>|</?s>|<eps>)")
_MOST_WAITING = 100  # entries whose fields are then read together


class Entry(NamedTuple):
    """The object or array `value`, at `path`, has the string `written` at `field`."""

    path: Path
    value: Any
    field: Path
    written: str

    @property
    def indent(self) -> int:
        return indent_of(self.written)

    @property
    def is_mark(self) -> bool:
        return is_mark(self.written)


def indent_of(written: str) -> int:
    return len(written) - len(written.lstrip())


def is_mark(written: str) -> bool:
    return not written.strip().strip(MARKS)


@cache
def field_paths(names: str, rank: int = 0) -> list[Path]:
    return [best(path_of(name), rank) for name in names.split("|") if name]


def first_field(value: Any, names: str) -> Any:
    """The first of these fields that is not null."""
    for path in field_paths(names):
        if (found := lookup(value, path)) is not None:
            return found
    return None


class Entries:
    """Those with text, in `root`. `add` them all, and then `finish`.

    Entry `n` is the member `keys[n]` of what lies at `holders[n]`, and has the string `written[n]`. Of the fields that
    the layout names, `numbers` has the times and confidences that occur, with NaN for none, and `labels` the others.
    `spaces` are the indices, by holder, of the elements that hold only a space, and `space` is the first of these.
    """

    def __init__(self, root: Any, layout: Layout, copy: Copy, strings: dict[str, str] | None = None) -> None:
        self.root, self.layout, self.copy = root, layout, copy
        self.holders: list[Path] = []
        self.keys: MutableSequence[Any] = packed(())  # a list, once one is no index
        self.written: list[str] = []
        self.follows_blank = bytearray()
        self.numbers: dict[Path, array[float]] = {}
        self.labels: dict[Path, list[Any]] = {}
        self.spaces: dict[Path, set[int]] = defaultdict(set)
        self.space: Entry | None = None
        self._fields: list[Path] = []
        self._waiting: list[Any] = []
        self._strings = {} if strings is None else strings  # so that equal ones are kept once
        self._after_blank = False

    def add(self, holder: Path, members: Members, fields: Sequence[Path]) -> None:
        """The text of each is in the first of `fields` that has a string."""
        for key, value in members:
            for field in fields:
                if type(written := lookup(value, field)) is str:
                    break
            else:
                continue
            if not written.strip():
                self._add_blank(holder, key, Entry(member_path(holder, key), value, field, written))
            elif written[-1] not in "]>" or not _CONTROL_TOKEN.fullmatch(written):
                self.holders.append(holder)
                if type(key) is not int and not isinstance(self.keys, list):
                    self.keys = list(self.keys)
                self.keys.append(key)
                self.written.append(self._strings.setdefault(written, written))
                self.follows_blank.append(self._after_blank)
                self._fields.append(field)
                self._waiting.append(value)
                self._after_blank = False
        if len(self._waiting) >= _MOST_WAITING:
            self._read_fields()

    def _add_blank(self, holder: Path, key: Any, entry: Entry) -> None:
        self._after_blank |= bool(entry.written)
        if entry.written and not entry.written.strip(" "):
            self.spaces[holder].add(key)
            self.space = self.space or entry

    def finish(self) -> "Entries":
        self._read_fields()
        self._strings = {}
        return self

    def _read_fields(self) -> None:
        values, self._waiting = self._waiting, []
        if not values:
            return
        before = len(self.written) - len(values)
        keys = set().union(*(value for value in values if type(value) is dict))
        for path, is_number in _named_fields(self.layout, self.copy):
            is_known = path in (self.numbers if is_number else self.labels)
            if not (is_known or path[0] in keys or isinstance(path[0], int)):
                continue
            found = column(values, path)
            if not is_known and found.count(None) == len(found):
                continue
            if is_number:
                numbers = self.numbers.setdefault(path, array("d", [math.nan]) * (0 if is_known else before))
                numbers.fromlist([math.nan if value is None else value for value in map(number, found)])
            else:
                labels = self.labels.setdefault(path, [None] * (0 if is_known else before))
                labels += (self._strings.setdefault(value, value) if type(value) is str else value for value in found)

    def __len__(self) -> int:
        return len(self.written)

    def __getitem__(self, place: int) -> Entry:
        path = self.path(place)
        return Entry(path, lookup(self.root, path), self._fields[place], self.written[place])

    def among(self, places: Iterable[int]) -> Iterator[Entry]:
        return map(self.__getitem__, places)

    def path(self, place: int) -> Path:
        return member_path(self.holders[place], self.keys[place])

    def string_path(self, place: int) -> Path:
        return self.path(place) + self._fields[place]

    def alone(self, place: int) -> "Entries":
        one, entry = Entries(self.root, self.layout, self.copy), self[place]
        one.add(self.holders[place], [(self.keys[place], entry.value)], [entry.field])
        return one.finish()


def _named_fields(layout: Layout, copy: Copy) -> list[tuple[Path, bool]]:
    times = "|".join([f"{clock.start}|{clock.end}|{clock.duration}" for clock in layout.clocks])
    rival = copy.field if RANK in copy.field else ""
    return _fields_called(f"{times}|{copy.confidence or layout.confidence}", f"{layout.speaker}|{layout.frozen}", rival)


@cache
def _fields_called(numbers: str, labels: str, rival: str) -> list[tuple[Path, bool]]:
    """Each with whether it holds numbers."""
    others = field_paths(labels) + field_paths(rival, 1)
    return list(dict.fromkeys([*((path, True) for path in field_paths(numbers)), *((path, False) for path in others)]))
