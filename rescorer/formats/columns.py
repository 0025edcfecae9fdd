"""One column of JSON Lines, CSV or TSV. Each row goes back as it came, with `corrected` and `edits` after it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from rescorer.errors import InputError
from rescorer.formats.blocks import Block, Verbatim, edit_records
from rescorer.formats.records import Record, free_names, parse_records, to_json
from rescorer.formats.source import Source
from rescorer.tables import Row, Table, parse_table, quote_cell
from rescorer.text.edits import Edit, apply_edits

DEFAULT_COLUMN = "text"
RESULT_COLUMNS = ("corrected", "edits")

_RECORDS_SEEN = 100
_LINES_COMPARED = 20
_SHARE_OF_ROWS = 0.6  # the rest may be titles, or cells that run over several lines
_QUOTED_CELL = re.compile(r'"[^"]*"')
_COLUMN_NAME = re.compile(r'"?([^\W\d][\w./#()-]*( [\w./#()-]+){0,2})?(?<!\.)"?')
_GROUPED_DIGITS = re.compile(r" \W?\d{1,3},\d{3}\b")


class _RecordBlock(Block):
    def __init__(self, record: Record, text: str | None) -> None:
        self._record, self.text, self.lines = record, text, range(record.line, record.line + 1)

    def render(self, edits: Sequence[Edit]) -> str:
        corrected = apply_edits(self.text, edits) if self.text and edits else self.text
        return self._record.extended({"corrected": corrected, "edits": edit_records(edits)})


def read_json_column(source: Source) -> Iterator[Block]:
    column, records = (
        source.column or DEFAULT_COLUMN,
        parse_records(source.lines(), source.name, strict=False, blanks=True),
    )
    early, filled = [], []
    for record in records:  # a wrong name is one mistake, not one for each record
        early.append(record)
        if not record.is_blank:
            filled.append(record)
        if record.find(column) or len(filled) == _RECORDS_SEEN:
            break
    if filled and not filled[-1].find(column):
        sample = next((record for record in filled if not record.problem), filled[0])
        names = ", ".join(list(sample.fields)[:20])
        raise sample.problem or sample.error(f"there is no field {column!r}; name one with --column: {names}")
    for record in chain(early, records):
        if record.is_blank:
            yield Verbatim(record.raw)
            continue
        try:
            text = record.text(column)
        except InputError as problem:
            yield Verbatim(record.raw, problem)
        else:
            yield _RecordBlock(record, text)


class _RowBlock(Block):
    text: str

    def __init__(self, row: Row, text: str, separator: str, padding: int) -> None:
        self._row, self._separator, self._padding = row, separator, padding
        self.text, self.lines = text, range(row.line, row.line + 1)

    def render(self, edits: Sequence[Edit]) -> str:
        corrected = apply_edits(self.text, edits) if edits else self.text
        added = [quote_cell(corrected, self._separator), to_json(edit_records(edits)) if edits else "[]"]
        if self._separator != "\t":
            added[1] = quote_cell(added[1], self._separator)
        elif added[0] != corrected and self.text in self._row.raw.rstrip("\r\n").split("\t"):
            added[0] = " ".join(corrected.split("\t"))  # this file does not quote, so its readers would not unquote
        return _extended(self._row.raw, self._separator, self._padding, added)


def _extended(raw: str, separator: str, padding: int, cells: Sequence[str]) -> str:
    """The row with `padding` empty cells added, or that many dropped if negative, and then `cells`."""
    body = raw.rstrip("\r\n")
    kept = body + separator * padding if padding >= 0 else body.rsplit(separator, -padding)[0]
    return separator.join([kept, *cells]) + raw[len(body) :]


def seems_delimited(source: Source) -> str | None:
    """Whether the first lines are rows of "CSV" or "TSV". Prose has a space after a comma, and no steady number."""
    lines = list(islice(source.filled(), _LINES_COMPARED))
    for separator in ",;\t":
        bare = (_QUOTED_CELL.sub("cell", line) for line in lines)
        counts = [len(re.findall(rf"{separator}(?! |$)", line)) for line in bare]
        ((width, alike),) = Counter(filter(None, counts)).most_common(1) or [(0, 0)]
        if alike < 2 or alike < _SHARE_OF_ROWS * len(lines):
            continue
        names = lines[counts.index(width)].split(separator)
        has_header = all(map(_COLUMN_NAME.fullmatch, names)) and not re.search(r"\d", names[0])
        # An id and a tab before each line is how transcripts are often kept, and they can be read as text.
        if has_header or (separator == "," and alike > 2 and not any(map(_GROUPED_DIGITS.search, lines))):
            return "TSV" if separator == "\t" else "CSV"
    return None


def read_delimited_column(source: Source, usual: str) -> Iterator[Block]:
    """The column is a name in the header or, for a table without one, a number from 1."""
    column = source.column or DEFAULT_COLUMN
    table = parse_table(source.lines(), source.name, [] if column.isdecimal() else [column], usual)
    separator, header, rows = table.separator, table.header, table.rows
    yield Verbatim(table.above)
    if header:
        place, width = table.column(column), len(header.cells)
        yield Verbatim(_extended(header.raw, separator, 0, free_names(RESULT_COLUMNS, header.cells)))
    else:
        early = []
        for row in rows:
            early.append(row)
            if not row.is_empty:
                break
        rows, width = chain(early, rows), len(early[-1].cells) if early else 0
        place = _numbered_column(table, column, early[-1]) if early and not early[-1].is_empty else 0
    for row in rows:
        if width == 1 and (len(row.cells) > 1 or (row.problem and "limit" not in row.problem)):
            text = row.raw.rstrip("\r\n")  # with one column, nothing tells a writer that it must quote
            row = Row(row.line, quote_cell(text, separator) + row.raw[len(text) :], [text])
        if row.problem or (len(row.cells) > width and "".join(row.cells[width:]).strip()):
            problem = row.problem or f"the row has {len(row.cells)} cells, not {width}; is a {separator!r} unquoted?"
            yield Verbatim(row.raw, InputError.at(source.name, row.line, problem))
        elif not row.cells:
            yield Verbatim(row.raw)
        elif row.is_empty:
            yield Verbatim(_extended(row.raw, separator, width - len(row.cells), ["", ""]))
        else:
            yield _RowBlock(row, row.cell(place), separator, width - len(row.cells))


def _numbered_column(table: Table, column: str, first: Row) -> int:
    if column.isdecimal() and len(column) < 9 and 1 <= int(column) <= len(first.cells):
        return int(column) - 1
    names = ", ".join(cell[:30] for cell in first.cells[:20])
    problem = f"there is no column {column!r}; give --column a name, or a number if there is no header (found: {names})"
    raise InputError.at(table.source, first.line, first.problem or problem)
