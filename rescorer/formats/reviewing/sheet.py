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
from rescorer.formats.blocks import Place
from rescorer.formats.documents import Document, ReadOptions, WriteBlock
from rescorer.formats.output import text_output
from rescorer.formats.reviewing.findings import Finding, findings
from rescorer.tables import Row, parse_table, quote_cell

VERSION = 1
COLUMNS = ("file", "line", "column", "before", "original", "replacement", "after", "confidence", "kind", "source")
CHECKSUM_DIGITS = 16

_NEEDED = ("line", "column", "original", "replacement", "source")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"'*\s*([=+\-@\t\r＝＋－＠]|[(.,$€£]*\d|(true|false)\s*$|({_MONTH})[a-z]*[ ./-]*\d)", re.IGNORECASE
)


# Spreadsheets hide or lose blanks at a cell's ends, and line ends, so an edit that has them shows signs for them.
_UNSEEN = re.compile(r"\A[ \t]+|[ \t]+\Z|[\r\n]")
_TO_SIGNS, _FROM_SIGNS = str.maketrans(" \t\r\n", "␣␉␍␊"), str.maketrans("␣␉␍␊", " \t\r\n")


def _with_signs(words: str) -> str:
    return _UNSEEN.sub(lambda found: found[0].translate(_TO_SIGNS), words)


def as_text_cell(text: str) -> str:
    return f"'{text}" if _NOT_KEPT_AS_TEXT.match(text) else text


def _from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_KEPT_AS_TEXT.match(cell) else cell


def as_context_cell(text: str) -> str:
    """A spreadsheet that splits at semicolons must not find a formula after one."""
    return as_text_cell(re.sub(r";(?=[\s\"]*[=+\-@])", ";'", text))


def header(*more_columns: str) -> str:
    return BYTE_ORDER_MARK + line([*COLUMNS, *more_columns])  # without the mark, Excel does not read UTF-8


def line(row: Sequence[str]) -> str:
    return ",".join(quote_cell(cell, ",") for cell in row) + "\r\n"


def cells(file: str, found: Finding) -> list[str]:
    """All but the last, which is the `stamp`."""
    edit, place = found.edit, (as_text_cell(file), str(found.line), str(found.column))
    words = as_text_cell(_with_signs(edit.original)), as_text_cell(_with_signs(edit.replacement))
    texts = as_context_cell(found.before), *words, as_context_cell(found.after)
    return [*place, *texts, f"{edit.confidence:.2f}", edit.kind]


def stamp(checksum: str, reading: ReadOptions) -> str:
    source = {"v": VERSION, "sha256": checksum[:CHECKSUM_DIGITS], "format": reading.format}
    source |= {"column": reading.column} if reading.column else {}
    source |= {"encoding": reading.encoding} if reading.encoding != "utf-8" else {}
    return urlencode(source)


@contextmanager
def review_writer(path: PathArg, document: Document) -> Iterator[WriteBlock]:
    """Each row names its source's checksum, so that any row may be deleted. Rows wait on disk until that is known."""
    with (
        text_output(path, sources=[document.name]) as write,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="") as spool,
    ):
        rows = csv.writer(spool)
        yield lambda block, edits: rows.writerows(cells(document.name, found) for found in findings(block, edits))
        source = stamp(document.checksum(), document.reading)
        write(header())
        spool.seek(0)
        for row in csv.reader(spool):
            write(line([*row, source]))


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


def read_reviews(path: PathArg, encoding: str = "utf-8") -> list[Review]:
    """One for each file that the list has edits for, and at least one."""
    name = display_name(path)
    table = parse_table(read_lines(path, encoding), name, COLUMNS)
    columns = {column: table.column(column) for column in COLUMNS}
    if missing := [column for column in _NEEDED if columns[column] is None]:
        raise InputError.at(name, None, f"not a review list, or its column {missing[0]!r} was deleted")
    assert table.header is not None
    edits, stamps = list[tuple[str, ReviewedEdit]](), dict[str, tuple[int, str]]()
    for row in table.rows:
        if row.is_empty:
            continue
        if row.problem or "".join(row.cells[len(table.header.cells) :]).strip():
            raise InputError.at(name, row.line, row.problem or "the row has more cells than the header")
        values = {column: _from_text_cell(row.cell(place)) for column, place in columns.items()}
        file = values["file"].strip()
        if source := values["source"].strip():  # a row added by hand may leave it out
            first, usual = stamps.setdefault(file, (row.line, source))
            if source != usual:
                raise InputError.at(name, row.line, f"this edit is for another source than that of line {first}")
        edits.append((file, _reviewed_edit(name, row, values)))
    of_file = {file: list[ReviewedEdit]() for file in stamps}
    for file, edit in sorted(edits, key=lambda pair: pair[1].place):
        if file not in stamps and (file or len(stamps) != 1):
            problem = "the column 'source' is empty, so the source cannot be checked"
            raise InputError.at(name, edit.row, problem if file or not stamps else "the row must name its file")
        of_file[file if file in stamps else next(iter(stamps))].append(edit)
    return [_review(name, file, *stamps[file], of_file[file]) for file in stamps] or [Review(name, [])]


def _review(name: str, file: str, row: int, cell: str, edits: list[ReviewedEdit]) -> Review:
    source = dict(parse_qsl(cell))
    if source.get("v") != str(VERSION) or "sha256" not in source or "format" not in source:
        raise InputError.at(name, row, "the cell under 'source' was changed, or needs a newer rescorer")
    reading = ReadOptions(source["format"], source.get("column"), source.get("encoding", "utf-8"))
    changes = [edit for edit in edits if edit.replacement != edit.original]
    return Review(name, changes, file or None, source["sha256"], reading)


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
    original, replacement = original.translate(_FROM_SIGNS), replacement.translate(_FROM_SIGNS)
    number = re.fullmatch(r"\s*([01]?[.,]?[0-9]{1,17})\s*", cells["confidence"])
    confidence = min(float(number[1].replace(",", ".")), 1.0) if number else 1.0
    return ReviewedEdit(
        row.line, (place[0], place[1]), original, replacement, confidence, cells["kind"].strip() or "review"
    )
