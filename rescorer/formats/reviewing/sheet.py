"""The review list: proposed edits as a CSV file that people prune in a spreadsheet, and reading it back."""

import csv
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK, PathArg, display_name, read_lines
from rescorer.formats.blocks import Block, Place
from rescorer.formats.documents import Document, ReadOptions, WriteBlock
from rescorer.formats.output import text_output
from rescorer.formats.reviewing.findings import findings
from rescorer.tables import Row, parse_table, quote_cell
from rescorer.text.edits import Edit

VERSION = 1
COLUMNS = ("file", "line", "column", "before", "original", "replacement", "after", "confidence", "kind", "source")
CHECKSUM_DIGITS = 16

_NEEDED = ("line", "column", "original", "replacement", "source")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"'*\s*([=+\-@\t\r＝＋－＠]|[(.,$€£]*\d|(true|false)\s*$|({_MONTH})[a-z]*[ ./-]*\d)", re.IGNORECASE
)


def as_text_cell(text: str) -> str:
    return f"'{text}" if _NOT_KEPT_AS_TEXT.match(text) else text


def _from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_KEPT_AS_TEXT.match(cell) else cell


@contextmanager
def review_writer(path: PathArg, document: Document) -> Iterator[WriteBlock]:
    """Each row names its source's checksum, so that any row may be deleted. Rows wait on disk until that is known."""
    with (
        text_output(path, sources=[document.name]) as write,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="") as spool,
    ):
        rows = csv.writer(spool)

        def add(block: Block, edits: Sequence[Edit]) -> None:
            for found in findings(block, edits):
                # A spreadsheet that splits at semicolons must not find a formula after one.
                before, after = (re.sub(r";(?=[\s\"]*[=+\-@])", ";'", text) for text in (found.before, found.after))
                texts = map(as_text_cell, (before, found.edit.original, found.edit.replacement, after))
                place = (as_text_cell(document.name), found.line, found.column)
                rows.writerow([*place, *texts, f"{found.edit.confidence:.2f}", found.edit.kind])

        yield add
        reading = document.reading
        source = {"v": VERSION, "sha256": document.checksum()[:CHECKSUM_DIGITS], "format": reading.format}
        source |= {"column": reading.column} if reading.column else {}
        source |= {"encoding": reading.encoding} if reading.encoding != "utf-8" else {}
        stamp = urlencode(source)
        write(BYTE_ORDER_MARK + ",".join(COLUMNS) + "\r\n")  # without the mark, Excel does not read UTF-8
        spool.seek(0)
        for cells in csv.reader(spool):
            write(",".join([*(quote_cell(cell, ",") for cell in cells), stamp]) + "\r\n")


@dataclass(frozen=True)
class ReviewedEdit:
    """`row` is its line in the review list."""

    row: int
    place: Place
    original: str
    replacement: str
    confidence: float
    kind: str


@dataclass(frozen=True)
class Review:
    """With every row deleted, nothing is known of the source, and `checksum` is None."""

    name: str
    edits: list[ReviewedEdit]
    file: str | None = None
    checksum: str | None = None
    reading: ReadOptions | None = None


def read_review(path: PathArg, encoding: str = "utf-8") -> Review:
    name = display_name(path)
    table = parse_table(read_lines(path, encoding), name, COLUMNS)
    columns = {column: table.column(column) for column in COLUMNS}
    if missing := [column for column in _NEEDED if columns[column] is None]:
        raise InputError.at(name, None, f"not a review list, or its column {missing[0]!r} was deleted")
    assert table.header is not None
    edits, first = [], None
    for row in table.rows:
        if row.is_empty:
            continue
        if row.problem or "".join(row.cells[len(table.header.cells) :]).strip():
            raise InputError.at(name, row.line, row.problem or "the row has more cells than the header")
        cells = {column: _from_text_cell(row.cell(place)) for column, place in columns.items()}
        if stamp := cells["source"].strip():  # a row added by hand may leave it out
            first = first or (row, stamp, cells["file"].strip())
            if stamp != first[1]:
                raise InputError.at(
                    name, row.line, f"this edit is for another source than that of line {first[0].line}"
                )
        edits.append(_reviewed_edit(name, row, cells))
    if first is None:
        if edits:
            raise InputError.at(name, edits[0].row, "the column 'source' is empty, so the source cannot be checked")
        return Review(name, [])
    source = dict(parse_qsl(first[1]))
    if source.get("v") != str(VERSION) or "sha256" not in source or "format" not in source:
        raise InputError.at(name, first[0].line, "the cell under 'source' was changed, or needs a newer rescorer")
    reading = ReadOptions(source["format"], source.get("column"), source.get("encoding", "utf-8"))
    return Review(name, sorted(edits, key=lambda edit: edit.place), first[2] or None, source["sha256"], reading)


def _reviewed_edit(name: str, row: Row, cells: dict[str, str]) -> ReviewedEdit:
    place = []
    for column in ("line", "column"):
        digits = re.sub(r"[.,]00?$|[\s,.']", "", cells[column].strip())  # as spreadsheets show it: 1,204 or 12.00
        if not re.fullmatch(r"[0-9]{1,15}", digits) or not re.fullmatch(
            r"\d+(\D\d{3})*([.,]00?)?", cells[column].strip()
        ):
            raise InputError.at(name, row.line, f"the {column} must be a whole number, not {cells[column]!r}")
        place.append(int(digits))
    original, replacement = cells["original"].strip(" "), cells["replacement"].strip(" ")
    if not original.strip() or re.search(r"[\r\n]", original + replacement):
        raise InputError.at(
            name, row.line, "the original must hold text, and neither it nor the replacement a line end"
        )
    number = re.fullmatch(r"\s*([01]?[.,]?[0-9]{1,17})\s*", cells["confidence"])
    confidence = min(float(number[1].replace(",", ".")), 1.0) if number else 1.0
    return ReviewedEdit(
        row.line, (place[0], place[1]), original, replacement, confidence, cells["kind"].strip() or "review"
    )
