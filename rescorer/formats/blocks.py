"""A file as the corrector sees it: blocks of text, each of which can write itself back with edits made."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK
from rescorer.text.edits import Edit, apply_edits

Place: TypeAlias = tuple[int, int]
"""A line and a column of the file, both from 1, in characters."""

BLOCK_CHARACTERS = 100_000
PAUSE_SECONDS = 2.0
"""No edit joins words that a longer silence parts."""

_LINE_END = re.compile(r"\r\n?|\n")


class Block:
    """A stretch of a file. `text` is None where there is nothing to correct, and `problem` says if that is a fault.

    `lines` are the file's lines that edits can lie on; `confidences` are (start, end, probability) in `text`.
    """

    text: str | None = None
    lines: range = range(0)
    confidences: list[tuple[int, int, float]] | None = None
    problem: InputError | None = None

    def place(self, offset: int) -> Place:
        """Where in the file a character of `text` stands. In a table, columns count from the start of the cell."""
        return self.lines.start, offset + 1

    def can_hold(self, edit: Edit) -> bool:
        """Whether the format allows the edit; it may not empty a cue, for one."""
        return True

    def render(self, edits: Sequence[Edit]) -> str:
        """This stretch of the file, with the edits made."""
        raise NotImplementedError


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
        self._line_starts: list[int] = []

    def place(self, offset: int) -> Place:
        if not self._line_starts:
            self._line_starts = [1 - self._start[1], *(end.end() for end in _LINE_END.finditer(self._raw))]
        passed = bisect_right(self._line_starts, offset) - 1
        return self._start[0] + passed, offset - self._line_starts[passed] + 1


class PlainBlock(Block):
    text: str

    def __init__(self, text: str, start: Place) -> None:
        self.text, self._index = text, LineIndex(text, start)
        line_ends = text.count("\n") + text.count("\r") - text.count("\r\n")
        self.lines = range(start[0], start[0] + line_ends + 1)
        tail = len(text) - max(text.rfind("\n"), text.rfind("\r")) - 1
        self.end = self.lines[-1], tail + (1 if line_ends else start[1])

    def place(self, offset: int) -> Place:
        return self._index.place(offset)

    def render(self, edits: Sequence[Edit]) -> str:
        return apply_edits(self.text, edits)


class PlainText:
    """Cuts plain text into blocks wherever its reader chooses to, and keeps track of the place."""

    def __init__(self, pieces: Iterator[str]) -> None:
        first = next(pieces, "")
        self.mark = Verbatim(BYTE_ORDER_MARK if first.startswith(BYTE_ORDER_MARK) else "")
        self._first, self._rest = first.removeprefix(BYTE_ORDER_MARK), pieces
        self._place, self._after_return = (1, 1), False

    def pieces(self) -> Iterator[str]:
        if self._first:
            yield self._first
        yield from self._rest

    def next_block(self, text: str) -> PlainBlock:
        if self._after_return and text.startswith("\n"):  # a cut through CR LF must not count two lines
            self._place = self._place[0] - 1, 1
        block = PlainBlock(text, self._place)
        self._place, self._after_return = block.end, text.endswith("\r")
        return block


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
