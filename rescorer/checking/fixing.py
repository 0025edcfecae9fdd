"""Making a report's fixes: in place, or by way of a review list."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rescorer.checking.alerts import Report
from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.formats.documents import ReadOptions
from rescorer.formats.marked_up import ProseBlock, read_whole
from rescorer.formats.output import text_output
from rescorer.formats.reviewing import sheet
from rescorer.formats.reviewing.findings import findings
from rescorer.markup.prose import LAYOUT
from rescorer.text.edits import Edit, apply_edits

_UNDECODED = re.compile(r"[\ud800-\udfff]")


def write_fixes(report: Report, edits: Sequence[Edit], encoding: str) -> int:
    """Returns how many were made."""
    page, made = report.page, report.with_layout(edits)
    if not made:
        return 0
    if read_whole(page.path, encoding) != (page.mark, page.prose.source):
        raise InputError.at(page.path, None, "it has changed since it was read, so nothing is fixed; check it again")
    with text_output(page.path, encoding) as write:
        write(page.mark + apply_edits(page.prose.source, made))
    return sum(edit.kind != LAYOUT for edit in made)


def write_review(
    path: PathArg, reports: Sequence[Report], encoding: str, on_problem: Callable[[InputError], None]
) -> None:
    """Applied as it is, the list does what `--write` does: a row that is not sure replaces its word by itself."""
    reports = [report for report in reports if report.alerts]
    with text_output(path, sources=[report.page.path for report in reports]) as write:
        write(sheet.header("note"))
        for report in reports:
            if _UNDECODED.search(report.page.path):
                on_problem(
                    InputError.at(report.page.path, None, "its name is not UTF-8, so a review list cannot hold it")
                )
            else:
                write("".join(_rows(report, encoding)))


def _rows(report: Report, encoding: str) -> Iterator[str]:
    page = report.page
    checksum = hashlib.sha256((page.mark + page.prose.source).encode()).hexdigest()
    stamp = sheet.stamp(checksum, ReadOptions(page.markup, None, encoding))
    edits = [replace(one.edit, replacement=one.edit.original) if one.by_hand else one.edit for one in report.alerts]
    for alert, found in zip(report.alerts, findings(ProseBlock(page.prose), edits), strict=True):
        note = f"{alert.by_hand}: {alert.message}" if alert.by_hand else ""
        yield sheet.line([*sheet.cells(page.path, found), stamp, sheet.as_context_cell(note)])
