"""The forms in which alerts are printed."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from rescorer import __version__
from rescorer.checking.alerts import Alert, Report
from rescorer.checking.settings import KINDS
from rescorer.errors import printable
from rescorer.files import display_name
from rescorer.text.edits import Edit, apply_edits

JSON_VERSION = 1

_SHOWN_CHARACTERS = 60  # on each side
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LINE_END = re.compile(r"[\r\n]")


def line_around(report: Report, alert: Alert) -> tuple[str, str]:
    """What stands before and after the alert in its line, shortened."""
    source, start, end = report.page.prose.source, alert.edit.start, alert.edit.end
    before = _LINE_END.split(source[max(start - _SHOWN_CHARACTERS - 1, 0) : start])[-1]
    after = _LINE_END.split(source[end : end + _SHOWN_CHARACTERS + 1])[0]
    before = "…" + before[1:] if len(before) > _SHOWN_CHARACTERS else before.lstrip()
    after = after[:-1] + "…" if len(after) > _SHOWN_CHARACTERS else after.rstrip()
    return before.replace("\t", " "), after.replace("\t", " ")


def described(report: Report, alert: Alert) -> str:
    """With colour codes, which `click.echo` drops unless it prints to a terminal."""
    line, column = report.place(alert.edit.start)
    before, after = map(printable, line_around(report, alert))
    place = click.style(printable(f"{display_name(report.page.path)}:{line}:{column}:"), bold=True)
    word = click.style(printable(alert.edit.original), fg="red", bold=True)
    return f"{place} {printable(alert.description)}\n    {before}{word}{after}\n"


def as_text(reports: Sequence[Report]) -> Iterator[str]:
    return (described(report, alert) for report in reports for alert in report.alerts)


def as_json(reports: Sequence[Report]) -> Iterator[str]:
    for report in reports:
        for alert in report.alerts:
            (line, column), (before, after) = report.place(alert.edit.start), line_around(report, alert)
            record = {
                "file": display_name(report.page.path),
                "line": line,
                "column": column,
                "original": alert.edit.original,
                "replacement": alert.edit.replacement if alert.suggestions else None,
                "confidence": round(alert.edit.confidence, 4),
                "kind": alert.edit.kind,
                "suggestions": alert.suggestions,
                "by_hand": alert.by_hand,
                "before": before,
                "after": after,
                "version": JSON_VERSION,
            }
            yield json.dumps(record) + "\n"


def as_github(reports: Sequence[Report]) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows beside the lines."""

    def escaped(text: str, signs: str) -> str:
        return printable("".join(f"%{ord(sign):02X}" if sign in signs else sign for sign in text))

    for report in reports:
        file = escaped(_from_here(report.page.path), "%\r\n:,")
        for alert in report.alerts:
            line, column = report.place(alert.edit.start)
            place = f"line={line},col={column},endColumn={column + len(alert.edit.original)}"
            message = escaped(alert.description, "%\r\n")
            yield f"::warning file={file},{place},title=rescorer::{message}\n"


def as_sarif(reports: Sequence[Report]) -> Iterator[str]:
    driver = {"name": "rescorer", "version": __version__, "rules": [{"id": kind} for kind in KINDS]}
    results = [_sarif_result(report, alert) for report in reports for alert in report.alerts]
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _sarif_result(report: Report, alert: Alert) -> dict[str, Any]:
    def region(edit: Edit) -> dict[str, int]:
        line, column = report.place(edit.start)
        return {"startLine": line, "startColumn": column, "endColumn": column + len(edit.original)}

    file = {"uri": quote(os.fsencode(_from_here(report.page.path)))}
    result: dict[str, Any] = {
        "ruleId": alert.edit.kind,
        "level": "warning",
        "message": {"text": alert.description},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region(alert.edit)}}],
    }
    if alert.by_hand is None:
        edits = report.with_layout([alert.edit])
        changes = [{"deletedRegion": region(edit), "insertedContent": {"text": edit.replacement}} for edit in edits]
        result["fixes"] = [{"artifactChanges": [{"artifactLocation": file, "replacements": changes}]}]
    return result


def as_diff(reports: Sequence[Report]) -> Iterator[str]:
    """What `--write` would do, in the form that `git apply` and `patch -p1` take."""
    for report in reports:
        if report.fixes:
            name, page = _from_here(report.page.path), report.page
            fixed = apply_edits(page.prose.source, report.with_layout(report.fixes))
            old, new = (_LINE.findall(page.mark + text) for text in (page.prose.source, fixed))
            ending = "\t" * (" " in name)
            for line in difflib.unified_diff(old, new, f"a/{name}{ending}", f"b/{name}{ending}"):
                yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _from_here(path: str) -> str:
    absolute, here = Path(os.path.abspath(path)), Path.cwd()
    return (absolute.relative_to(here) if absolute.is_relative_to(here) else Path(path)).as_posix()


VIEWS = {"text": as_text, "json": as_json, "github": as_github, "sarif": as_sarif}
