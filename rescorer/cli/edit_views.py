"""The ways `rescorer correct` shows edits in place of the corrected file: --diff, --check and --json."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from rescorer.cli.terminal import progress_bar
from rescorer.errors import printable
from rescorer.files import PathArg
from rescorer.formats.blocks import Block, edit_records
from rescorer.formats.documents import Document, WriteBlock
from rescorer.formats.output import text_output
from rescorer.formats.records import json_line
from rescorer.formats.reviewing.findings import CONTEXT_CHARACTERS, context_after, context_before
from rescorer.text.edits import Edit, patched

_LINE = re.compile(r"[^\r\n]+")


def marked(text: str, edits: Sequence[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with its edits in colour for a terminal, or as `[-old-]{+new+}`."""
    in_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    parts = []
    for edit in edits:
        old, new = printable(edit.original), printable(edit.replacement)
        parts.append(printable(text[start : edit.start]))
        if in_colour:
            parts += click.style(old, fg="red", strikethrough=True), click.style(new, fg="green", bold=True)
        else:
            parts.append(f"[-{old}-]{{+{new}+}}")
        start = edit.end
    return "".join([*parts, printable(text[start:end])])


@contextmanager
def printer(path: PathArg, lines: Callable[[Block, Sequence[Edit]], Iterator[str]]) -> Iterator[WriteBlock]:
    with text_output(path, is_json=True) as write:
        yield lambda block, edits: write("".join(lines(block, edits)))


def _by_line(text: str, edits: Sequence[Edit]) -> Iterator[tuple[int, int, Sequence[Edit]]]:
    done = 0
    for line in _LINE.finditer(text):
        first = done
        while done < len(edits) and edits[done].start < line.end():
            done += 1
        yield line.start(), line.end(), edits[first:done]


def diff_lines(block: Block, edits: Sequence[Edit]) -> Iterator[str]:
    """A numbered line for each run of edits that lie close together."""
    text = block.text or ""
    for start, end, found in _by_line(text, edits) if edits else ():
        runs: list[list[Edit]] = []
        for edit in found:
            if not runs or edit.start - runs[-1][-1].end > CONTEXT_CHARACTERS:
                runs.append([])
            runs[-1].append(edit)
        for run in runs:
            low, high = run[0].start, run[-1].end
            before, after = context_before(text, low, start), context_after(text, high, end)
            yield f"{block.place(low)[0]}: {printable(before)}{marked(text, run, low, high)}{printable(after)}\n"


def check_lines(name: str, as_json: bool, block: Block, edits: Sequence[Edit]) -> Iterator[str]:
    for edit in edits:
        line, column = block.place(edit.start)
        if as_json:
            (record,) = edit_records([edit])
            del record["start"], record["end"]
            yield json_line({"file": name, "line": line, "column": column, **record})
        else:
            said = f"{edit.original} -> {edit.replacement} ({edit.kind}, {edit.confidence:.0%})"
            yield printable(f"{name}:{line}:{column}: {said}") + "\n"


def json_lines(document: Document, block: Block, edits: Sequence[Edit]) -> Iterator[str]:
    """A record for each line of text, or each row. Offsets count from the start of the record's `text`."""
    if (text := block.text) is None:
        return
    for start, end, found in [(0, len(text), edits)] if document.is_table else _by_line(text, edits):
        line, column = block.place(start)
        fields = {
            "line": line,
            "column": column,
            "text": text[start:end],
            "corrected": patched(text, found, start, end),
        }
        yield json_line({**fields, "edits": edit_records(found, start)})


@contextmanager
def progress_writer() -> Iterator[WriteBlock]:
    with progress_bar("words") as advance:
        yield lambda block, edits: advance(block.text.count(" ") + 1 if block.text else 0)
