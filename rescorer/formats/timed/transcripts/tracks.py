"""One copy of the speech, gathered from the entries of a JSON transcript and strung together as a text."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from rescorer.formats.timed.transcripts.clocks import Clock, number
from rescorer.formats.timed.transcripts.layouts import Copy, Layout
from rescorer.formats.timed.transcripts.nodes import Node, Path, best, column, find, lookup, path_of
from rescorer.formats.timed.words import Pieces, WordChange
from rescorer.text.edits import Patch

MARKS = ".,?!;:…"

_LOGARITHM = "logprob"
_CONTROL_TOKEN = re.compile(r"\s*(\[_\w+\]|<\|[^|]*\|>|</?s>|<eps>)")
_NOT_LETTERS = re.compile(r"[\W_]+")


class Entry(NamedTuple):
    """The object or array `value`, at `path`, has the string `written` at `field`."""

    path: Path
    value: Any
    field: Path
    written: str

    @property
    def indent(self) -> int:
        return len(self.written) - len(self.written.lstrip())

    @property
    def is_mark(self) -> bool:
        return not self.written.strip().strip(MARKS)


@cache
def field_paths(names: str, rank: int = 0) -> list[Path]:
    return [best(path_of(name), rank) for name in names.split("|") if name]


def first_field(value: Any, names: str) -> Any:
    """The first of these fields that is not null."""
    for path in field_paths(names):
        if (found := lookup(value, path)) is not None:
            return found
    return None


def entries_of(holders: Iterable[tuple[Path, Any]], fields: Sequence[Path]) -> list[Entry]:
    entries = []
    for path, value in holders:
        for inner in fields:
            if isinstance(written := lookup(value, inner), str):
                if not _CONTROL_TOKEN.fullmatch(written):
                    entries.append(Entry(path, value, inner, written))
                break
    return entries


def letters_of(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


class Track:
    """`entries` are those with text, and `spaces` those that hold only a space. `pieces` are their strings.

    `word_starts`, counted in letters, say where words begin in a list of pieces that does not show it.
    """

    def __init__(self, layout: Layout, copy: Copy, entries: Sequence[Entry], word_starts: set[int] | None = None):
        self.layout, self.copy = layout, copy
        self.entries = [entry for entry in entries if entry.written.strip()]
        self.spaces = [entry for entry in entries if entry.written and not entry.written.strip(" ")]
        strings = [entry.written.strip() for entry in self.entries]
        self.is_list = self._is_list(strings)
        indented = sum(entry.written[0] == " " for entry in self.entries)
        # Where words bring their own spaces, one without is the rest of the word before: " all", "-female".
        self.is_spaced = indented > 0 if self.is_list else copy.kind == "segments" and 2 * indented >= len(strings)
        if word_starts is None:
            gaps = list(self._gaps(entries))
        else:
            before = accumulate(map(len, map(letters_of, strings)), initial=0)
            gaps = [" " * (at in word_starts and bool(letters_of(s))) for at, s in zip(before, strings, strict=False)]
        self.pieces = Pieces(["", *gaps[1:]][: len(strings)], strings)

    @classmethod
    def gather(cls, layout: Layout, copy: Copy, root: Any, pattern: Path | None = None) -> "Track":
        return cls(layout, copy, entries_of(find(root, pattern or path_of(copy.path)), field_paths(copy.field)))

    def _is_list(self, strings: list[str]) -> bool:
        """Whether entries can come and go with their words."""
        if not all(entry.path and isinstance(entry.path[-1], int) for entry in self.entries):
            return False
        if self.copy.kind == "segments":
            return len(strings) > 1 and not any(" " in string for string in strings) and bool(self.clocks)
        return self.copy.kind in ("words", "letters")

    def _gaps(self, entries: Sequence[Entry]) -> Iterator[str]:
        is_explicit = self.is_spaced or (self.is_list and (bool(self.spaces) or self.copy.kind == "letters"))
        before: Entry | None = None
        after_space = False
        for entry in entries:
            if not entry.written.strip():
                after_space = after_space or bool(entry.written)
                continue
            if before is None or after_space or entry.written[0].isspace() or before.written[-1].isspace():
                yield " "
            elif not self.is_list:
                yield "" if is_explicit and entry.written[0].islower() and before.written[-1].isalpha() else " "
            elif before.path[:-1] != entry.path[:-1]:
                yield " "
            else:
                yield "" if is_explicit or entry.is_mark else " "
            before, after_space = entry, False

    @cached_property
    def values(self) -> list[Any]:
        return [entry.value for entry in self.entries]

    @cached_property
    def _keys(self) -> set[str | int]:
        return set().union(*(value if type(value) is dict else range(len(value)) for value in self.values))

    def column(self, path: Path) -> list[Any]:
        return column(self.values, path) if path[0] in self._keys else [None] * len(self.entries)

    def has(self, name: str) -> bool:
        path = best(path_of(name))
        return path[0] in self._keys and any(lookup(value, path) is not None for value in self.values)

    @cached_property
    def clocks(self) -> list[Clock]:
        """Those of the layout that some entry has."""
        return [c for c in self.layout.clocks if self.has(c.start) and self.has(c.end or c.duration or c.start)]

    @cached_property
    def confidence_field(self) -> str:
        for name in filter(self.has, (self.copy.confidence or self.layout.confidence).split("|")):
            # Some services fill the field with zeros when they were not asked for it.
            if name == _LOGARITHM or any(map(number, self.column(best(path_of(name))))):
                return name
        return ""

    def confidences(self, entries: Sequence[Entry], rank: int = 0) -> list[float | None]:
        if not (name := self.confidence_field):
            return [None] * len(entries)
        found = list(map(number, column([entry.value for entry in entries], best(path_of(name), rank))))
        if name == _LOGARITHM:
            found = [None if value is None else math.exp(min(value, 0)) for value in found]
        return [float(value) if value is not None and 0 <= value <= 1 else None for value in found]

    def text_patches(self, root: Node, changes: Iterable[WordChange]) -> Iterator[tuple[Entry, list[Patch]]]:
        """The changes, made inside the strings."""
        for piece, patches in self.pieces.patches((change, None) for change in changes).items():
            entry = self.entries[piece]
            string, shift = root.at(entry.path + entry.field), entry.indent
            if patches == [Patch(0, len(entry.written.strip()), "")]:
                yield entry, [string.inside(0, len(entry.written), "")]
            else:
                yield entry, [string.inside(start + shift, end + shift, new) for start, end, new in patches]
