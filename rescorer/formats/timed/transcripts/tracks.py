"""One copy of the speech, gathered from the entries of a JSON transcript and strung together as a text."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from rescorer.formats.timed.silences import Seconds
from rescorer.formats.timed.transcripts.clocks import Clock, number
from rescorer.formats.timed.transcripts.entries import Entries, Entry, field_paths, indent_of, is_mark
from rescorer.formats.timed.transcripts.layouts import Copy, Layout
from rescorer.formats.timed.transcripts.nodes import Node
from rescorer.formats.timed.transcripts.paths import Path, best, find_together, lookup, path_of
from rescorer.formats.timed.words import Pieces, WordChange
from rescorer.text.edits import Patch

_LOGARITHM = "logprob"
_NOT_LETTERS = re.compile(r"[\W_]+")


def letters_of(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


class Track:
    """`pieces` are the strings of the `entries`.

    `word_starts`, counted in letters, say where words begin in a list of pieces that does not show it.
    """

    def __init__(self, entries: Entries, word_starts: set[int] | None = None):
        self.entries, self.layout, self.copy = entries, entries.layout, entries.copy
        strings = list(map(str.strip, entries.written))
        self.is_list = self._is_list(strings)
        indented = sum(written[0] == " " for written in entries.written)
        # Where words bring their own spaces, one without is the rest of the word before: " all", "-female".
        self.is_spaced = indented > 0 if self.is_list else self.copy.kind == "segments" and 2 * indented >= len(strings)
        if word_starts is None:
            gaps = list(self._gaps())
        else:
            before = accumulate(map(len, map(letters_of, strings)), initial=0)
            gaps = [" " * (at in word_starts and bool(letters_of(s))) for at, s in zip(before, strings, strict=False)]
        self.pieces = Pieces(["", *gaps[1:]][: len(strings)], strings)

    @classmethod
    def gather(cls, layout: Layout, copy: Copy, root: Any, places: Iterable[tuple[Path, Any]], inner: Path) -> "Track":
        """From what matches `inner` in some values of `root`, which come with their paths."""
        entries = Entries(root, layout, copy)
        for path, value in places:
            for _, holder, members in find_together(value, [inner]):
                if inner:
                    entries.add(path + holder, members, field_paths(copy.field))
                else:
                    entries.add(path[:-1], [(path[-1], value)], field_paths(copy.field))
        return cls(entries.finish())

    def _is_list(self, strings: list[str]) -> bool:
        """Whether entries can come and go with their words."""
        if isinstance(self.entries.keys, list):
            return False
        if self.copy.kind == "segments":
            return len(strings) > 1 and not any(" " in string for string in strings) and bool(self.clocks)
        return self.copy.kind in ("words", "letters")

    def _gaps(self) -> Iterator[str]:
        entries = self.entries
        is_explicit = self.is_spaced or (self.is_list and (bool(entries.space) or self.copy.kind == "letters"))
        before, last_holder = " ", None
        for written, holder, follows_blank in zip(entries.written, entries.holders, entries.follows_blank, strict=True):
            if follows_blank or written[0].isspace() or before[-1].isspace():
                yield " "
            elif not self.is_list:
                yield "" if is_explicit and written[0].islower() and before[-1].isalpha() else " "
            elif holder != last_holder:
                yield " "
            else:
                yield "" if is_explicit or is_mark(written) else " "
            before, last_holder = written, holder

    def is_mark(self, entry: int) -> bool:
        return is_mark(self.entries.written[entry])

    def numbers(self, name: str) -> Sequence[float]:
        """A time or a confidence of each entry, with NaN for none. It is empty if no entry has the field."""
        return self.entries.numbers.get(field_paths(name)[0], ()) if name else ()

    @cached_property
    def clocks(self) -> list[Clock]:
        """Those of the layout that some entry has."""
        return [c for c in self.layout.clocks if self.numbers(c.start) and self.numbers(c.end or c.duration or c.start)]

    @cached_property
    def timings(self) -> list[tuple[Clock, Sequence[float], Sequence[float]]]:
        """The clocks that have a unit and ends, each with the entries' starts and their ends or durations."""
        whole = (clock for clock in self.clocks if clock.unit and (clock.end or clock.duration))
        return [(clock, self.numbers(clock.start), self.numbers(clock.end or clock.duration)) for clock in whole]

    def seconds(self, entry: int) -> Seconds | None:
        for clock, starts, others in () if self.is_mark(entry) else self.timings:
            start, other, unit = starts[entry], others[entry], clock.unit or 0
            if not math.isnan(start + other):
                return start * unit, max(other if clock.end else start + other, start) * unit
        return None

    @cached_property
    def confidence_field(self) -> str:
        for name in filter(self.numbers, (self.copy.confidence or self.layout.confidence).split("|")):
            # Some services fill the field with zeros when they were not asked for it.
            if name == _LOGARITHM or any(abs(value) > 0 for value in self.numbers(name)):
                return name
        return ""

    def confidence(self, entry: Entry, rank: int = 0) -> float | None:
        name = self.confidence_field
        return self.probability(number(lookup(entry.value, best(path_of(name), rank)))) if name else None

    def probability(self, confidence: float | None) -> float | None:
        """What a number in the `confidence_field` stands for."""
        if confidence is not None and self.confidence_field == _LOGARITHM:
            confidence = math.exp(min(confidence, 0))
        return float(confidence) if confidence is not None and 0 <= confidence <= 1 else None

    def text_patches(self, root: Node, changes: Iterable[WordChange]) -> Iterator[tuple[int, list[Patch]]]:
        """The changes, made inside the strings, for each entry that has any."""
        for entry, patches in self.pieces.patches((change, None) for change in changes).items():
            written, string = self.entries.written[entry], root.at(self.entries.string_path(entry))
            if patches == [Patch(0, len(written.strip()), "")]:
                yield entry, [string.inside(0, len(written), "")]
            else:
                shift = indent_of(written)
                yield entry, [string.inside(start + shift, end + shift, new) for start, end, new in patches]
