"""CSV and TSV as spreadsheets save them: any common separator, titles above the header, headers in any case."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK

SEPARATORS = ",\t;|"
HEADER_SEARCH_LINES = 50
MAX_CELL_CHARACTERS = 10_000_000

_SEPARATOR_LINE = re.compile(r'\ufeff?"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's own hint


@dataclass(slots=True)
class Row:
    """`raw` is the row as read, line ends included. A row that cannot be split has a `problem` and no cells."""

    line: int
    raw: str
    cells: list[str]
    problem: str | None = None

    @property
    def is_empty(self) -> bool:
        return self.problem is None and not "".join(self.cells).strip()

    def cell(self, column: int | None) -> str:
        """The cell's text; "" for a column that the table lacks or the row leaves off."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass
class Table:
    """`above` is the text before the header. `rows` are all those after it, empty ones too, read lazily."""

    source: str
    separator: str
    above: str
    header: Row | None
    rows: Iterator[Row]

    def column(self, *names: str) -> int | None:
        """The column of the first of these names that the header has, in any letter case."""
        cells = self.header.cells if self.header else []
        for name in names:
            found = [i for i, cell in enumerate(cells) if cell == name]
            found = found or [i for i, cell in enumerate(cells) if name_key(cell) == name_key(name)]
            if len(found) > 1 and self.header:
                raise InputError.at(self.source, self.header.line, f"{len(found)} columns are called {name!r}")
            if found:
                return found[0]
        return None


def name_key(name: str) -> str:
    """What is left of a column's name without case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", name).casefold()


def parse_table(lines: Iterable[str], source: str, names: Collection[str], usual: str = ",") -> Table:
    """Find the separator and the header: the early row that holds the most of `names`, or None if none holds any.

    A table of one column gets the `usual` separator.
    """
    lines = iter(lines)
    head = list(islice(lines, HEADER_SEARCH_LINES))
    hint = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    separators = hint[1] if hint and hint[1] in SEPARATORS else usual + SEPARATORS
    readings = {separator: list(_split_rows(iter(head), separator, 1)) for separator in separators}
    keys = {name_key(name) for name in names}

    def known(row: Row) -> int:
        return len(keys.intersection(map(name_key, row.cells)))

    headers = [
        (separator, row)
        for separator, rows in readings.items()
        for place, row in enumerate(rows)
        if known(row) > 1 or (known(row) and not _continues(rows[:place], row))
    ]
    if not headers:
        separator = max(readings, key=lambda separator: _regularity(readings[separator]))
        skipped = 1 if hint else 0
        rows = _split_rows(chain(head[skipped:], lines), separator, skipped + 1)
        return Table(source, separator, "".join(head[:skipped]), None, rows)
    # A title may be a column's name too ("Terms"), so the row with the most names wins, then the first.
    separator, header = max(headers, key=lambda found: (known(found[1]), -found[1].line, len(found[1].cells)))
    spaced = f"{separator} " in header.raw and separator != "\t"
    rows = _split_rows(chain(head[header.line - 1 :], lines), separator, header.line, len(header.cells), spaced)
    return Table(source, separator, "".join(head[: header.line - 1]), next(rows), rows)


def _continues(above: Sequence[Row], row: Row) -> bool:
    """Whether the row is one more of a table that began above, so that a name in it is only a cell's text."""
    alike = all(len(other.cells) == len(row.cells) > 1 and all(other.cells) for other in above)
    has_number = any(re.fullmatch(r"[\d\s.,:/-]+", cell) for cell in row.cells)
    return alike and len(above) >= (1 if has_number else 3)


def _regularity(rows: Sequence[Row]) -> int:
    """How many rows share the commonest width above one."""
    return max(Counter(len(row.cells) for row in rows if len(row.cells) > 1).values(), default=0)


def _split_rows(
    lines: Iterator[str], separator: str, number: int, width: int | None = None, spaced: bool = False
) -> Iterator[Row]:
    """Rows from line `number` on. A stray quote costs its own line only: the lines it swallowed are read again."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    again: deque[str] = deque()
    taken: list[str] = []

    def take() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            yield line.removeprefix(BYTE_ORDER_MARK) if number == 1 else line

    reader = csv.reader(take(), delimiter=separator, strict=True, skipinitialspace=spaced)
    while True:
        problem = None
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error as error:
            cells, problem = [], "a quoted cell is not closed properly"
            if "limit" in str(error):
                problem = (
                    f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters, or its quote is never closed"
                )
            reader = csv.reader(take(), delimiter=separator, strict=True, skipinitialspace=spaced)
        if separator == "\t" and '"' in taken[0]:
            # Many programs write TSV without quoting, so a quote that does not work as one is text.
            plain = taken[0].removeprefix(BYTE_ORDER_MARK).rstrip("\r\n").split("\t")
            if len(taken[0]) <= MAX_CELL_CHARACTERS and (problem or (len(plain) == width and "\t" in "".join(cells))):
                cells, problem = plain, None
                again.extendleft(reversed(taken[1:]))
                del taken[1:]
        if problem:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
        yield Row(number, "".join(taken), cells, problem)
        number += len(taken)
        taken.clear()


def quote_cell(text: str, separator: str) -> str:
    if separator in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
