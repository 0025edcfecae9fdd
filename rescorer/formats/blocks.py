"""A file as the corrector sees it: blocks of text, each of which can write itself back with edits made."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeAlias

from rescorer.errors import InputError
from rescorer.text.edits import Edit
from rescorer.text.hints import NO_HINTS, Hints

Place: TypeAlias = tuple[int, int]
"""A line and a column of the file, both from 1, in characters."""

BLOCK_CHARACTERS = 100_000
PAUSE_SECONDS = 2.0
"""No edit joins words that a longer silence parts."""

_LINE_END = re.compile(r"\r\n?|\n")


class Block:
    """A stretch of a file. `text` is None where there is nothing to correct, and `problem` says if that is a fault.

    `lines` are the file's lines that edits can lie on; `hints` are what the format knows about `text`, among
    them which edits it can hold. Blocks with the same `recording` belong to one.
    """

    text: str | None = None
    lines: range = range(0)
    hints: Hints = NO_HINTS
    recording: str | None = None
    problem: InputError | None = None

    def place(self, offset: int) -> Place:
        """Where in the file a character of `text` stands. In a table, columns count from the start of the cell."""
        return self.lines.start, offset + 1

    def time(self, offset: int) -> float | None:
        """In seconds, the start of the word, cue or segment in which a character of `text` stands."""
        return None

    def to_correct(self) -> tuple[str | None, Hints]:
        """What the corrector reads: `text`, or only the prose in it."""
        return self.text, self.hints

    def placed(self, edits: Sequence[Edit]) -> Sequence[Edit]:
        """Edits of `to_correct` as edits of `text`."""
        return edits

    def names_at(self, offset: int) -> Sequence[str]:
        """The names by which links in other files could point to this place of `to_correct`."""
        return ()

    def can_hold(self, edit: Edit) -> bool:
        """Whether the format allows the edit; it may not empty a cue, for one."""
        return self.hints.can_hold is None or self.hints.can_hold(edit)

    def render(self, edits: Sequence[Edit]) -> str:
        """This stretch of the file, with the edits made."""
        raise NotImplementedError

    def render_in_pieces(self, edits: Sequence[Edit]) -> Iterable[str]:
        """The same, for a block that may be too large to hold twice."""
        return [self.render(edits)]


class TimedBlock(Block):
    """Its `can_hold` joins its hints only on request. Kept among them, it would tie the block to itself, and a large
    file would stay in memory until Python next looks for such cycles.
    """

    text: str

    def to_correct(self) -> tuple[str, Hints]:
        return self.text, replace(self.hints, can_hold=self.can_hold)


class Verbatim(Block):
    """A header, an empty row or a bad record."""

    def __init__(self, raw: str, problem: InputError | None = None) -> None:
        self.raw, self.problem = raw, problem

    def render(self, edits: Sequence[Edit]) -> str:
        return self.raw


class LineIndex:
    """Places in a piece of a file that begins at `start`."""

    def __init__(self, raw: str, start: Place = (1, 1)) -> None:
        self._raw, self._start = raw, start
        self._line_starts = array("q")

    def place(self, offset: int) -> Place:
        if not self._line_starts:
            self._line_starts = array(
                "q", chain([1 - self._start[1]], map(re.Match.end, _LINE_END.finditer(self._raw)))
            )
        passed = bisect_right(self._line_starts, offset) - 1
        return self._start[0] + passed, offset - self._line_starts[passed] + 1


def edit_records(edits: Iterable[Edit], shift: int = 0) -> list[dict[str, Any]]:
    """Edits as they are stored in JSON, Parquet and Spark."""
    return [
        {
            "start": edit.start - shift,
            "end": edit.end - shift,
            "original": edit.original,
            "replacement": edit.replacement,
            "confidence": round(edit.confidence, 4),
            "kind": edit.kind,
        }
        for edit in edits
    ]
