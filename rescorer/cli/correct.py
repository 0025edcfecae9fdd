"""`rescorer correct`."""

import os
import re
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import click

from rescorer.cli import edit_views, options
from rescorer.cli.terminal import BadRecords, notice
from rescorer.errors import LimitError
from rescorer.files import STANDARD_STREAM, read_lines
from rescorer.formats import kinds
from rescorer.formats.blocks import edit_records
from rescorer.formats.correcting import file_writers, write_corrected
from rescorer.formats.documents import Document, ReadOptions, WriteBlock, open_document, text_document
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.formats.records import json_line

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

MAX_LATTICE_CHARACTERS = 10_000

_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{0,8}")


@click.command("correct")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("-i", "--input", "inputs", multiple=True, metavar="FILE", help="Read this, not standard input.")
@options.output_path
@options.models
@options.source
@click.option("--glossary-only", is_flag=True, help="Make no edits but the glossary's.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="Make only edits at least this sure.")
@click.option(
    "--format",
    "--markup",
    "kind",
    type=click.Choice(list(kinds.FORMATS)),
    metavar="KIND",
    help="text, markdown, python, srt, csv and so on. Default: from the name or the first line.",
)
@click.option("--column", metavar="NAME", help="The field or column of a table to correct (text).")
@options.encoding
@options.as_json
@click.option("--diff", is_flag=True, help="Print the edits in their text; in colour in a terminal.")
@click.option("--check", is_flag=True, help="Print file:line:column for each edit, and fail if there are any.")
@click.option("--review", metavar="FILE", help="Also list the edits in a CSV file, for `rescorer apply`.")
@click.option("--html", metavar="FILE", help="Also write a page that shows the edits in the text.")
@click.option("--lattice", metavar="FILE", help="Also write the candidates of a short text: .dot, or else SLF.")
def command(
    words: tuple[str, ...],
    inputs: tuple[str, ...],
    output_path: str,
    kind: str | None,
    column: str | None,
    encoding: str,
    as_json: bool,
    diff: bool,
    check: bool,
    review: str | None,
    html: str | None,
    lattice: str | None,
    **settings: Any,
) -> None:
    """Correct TEXT, a file or standard input.

    Text, subtitles (SRT, WebVTT), CTM and Whisper's JSON come back in their own format. Rows of JSON Lines, CSV, TSV
    and Parquet gain `corrected` and `edits`. With --check, the arguments may be any number of files.
    """
    if diff and (check or as_json):
        raise click.UsageError("--diff goes with neither --check nor --json")
    if check and output_path != STANDARD_STREAM:
        raise click.UsageError("--check changes nothing, so it takes no --output")
    paths, text = _inputs(words, inputs, check)
    input_path = paths[0] if paths else STANDARD_STREAM
    if len(paths) > 1 and not check:
        raise click.UsageError("give one file to correct")
    if len(paths) > 1 and (review or html or lattice):
        raise click.UsageError("--review, --html and --lattice take one input file")
    # The input may be corrected in place, but nothing else may take its place.
    in_place = not (as_json and kinds.kind_by_name(input_path) != "jsonl")
    given = [settings[name] for name in ("glossary", "lm", "weights")]
    refuse_overwriting(given if in_place else [*given, *paths], [output_path])
    refuse_overwriting([*given, *paths, output_path], [review, html, lattice])
    job = _Job(settings, output_path, as_json, diff, check, review, html)
    reading = ReadOptions(kind, column, encoding)
    if lattice:
        text = _short_text(paths[0], reading) if text is None else text
        _write_lattice(job.corrector, text, lattice)
    if words and text is not None and not (check or review or html or kind):
        job.print_text(text, encoding)
    elif text is not None:
        name, ending = ("<text>", "\n") if words else (input_path, "")
        lines = iter(re.findall(r"[^\n]*\n", text + "\n") if ending else [text])
        job.run(text_document(lines, name, ReadOptions(kind or "text", column, encoding)))
    elif (
        paths == [STANDARD_STREAM]
        and sys.stdin.isatty()
        and output_path == STANDARD_STREAM
        and not (check or review or html or kind)
    ):
        notice("type a line to have it corrected; Ctrl-D ends")
        for line in read_lines(STANDARD_STREAM, encoding):
            job.print_text(line.rstrip("\r\n"), encoding)
    else:
        for path in paths:
            with open_document(path, reading) as document:
                job.run(document)
    job.bad.finish()
    if check and job.edits:
        raise click.exceptions.Exit(1)


def _inputs(words: tuple[str, ...], inputs: tuple[str, ...], check: bool) -> tuple[list[str], str | None]:
    """The files to read, or else the text."""
    if not words or words == (STANDARD_STREAM,):
        return list(inputs or [STANDARD_STREAM]), None
    if check and (folder := next(filter(os.path.isdir, words), None)) and all(map(os.path.exists, words)):
        raise click.UsageError(f"{folder} is a folder; to check what it holds, use `rescorer check {folder}`")
    if check and (inputs or any(os.path.isfile(word) for word in words) or all(map(_FILE_NAME.fullmatch, words))):
        return [*inputs, *words], None
    if inputs:
        raise click.UsageError("give TEXT or --input, not both")
    if all(map(_FILE_NAME.fullmatch, words)) and any(map(os.path.isfile, words)):
        name = next(filter(os.path.isfile, words))
        raise click.UsageError(f"{name} is a file; to correct what it holds, use -i {name}")
    return [], " ".join(words)


@dataclass
class _Job:
    settings: dict[str, Any]
    output: str
    as_json: bool
    diff: bool
    check: bool
    review: str | None
    html: str | None

    def __post_init__(self) -> None:
        self.bad, self.edits = BadRecords(), 0

    @cached_property
    def corrector(self) -> "Corrector":
        """Built once the input is known to open, so that a mistyped name fails at once."""
        from rescorer.correction.corrector import Corrector

        return Corrector(**self.settings)

    def print_text(self, text: str, encoding: str) -> None:
        result = self.corrector.correct(text)
        if self.as_json:
            fields = {"text": text, "corrected": result.text, "edits": edit_records(result.edits)}
            line = json_line({**fields, "alternatives": result.alternatives})
        else:
            line = result.text + "\n" * bool(text)
        if not self.diff or self.output != STANDARD_STREAM:
            with text_output(self.output, encoding, is_json=self.as_json) as write:
                write(line)
        if self.diff:
            with text_output(STANDARD_STREAM) as write:
                write(edit_views.marked(text, result.edits) + "\n" * bool(text))

    def run(self, document: Document) -> None:
        destination: str | None = self.output
        views: list[AbstractContextManager[WriteBlock]] = []
        if self.check:
            destination = None
            views.append(edit_views.printer(self.output, partial(edit_views.check_lines, document.name, self.as_json)))
        elif self.as_json and document.reading.format != "jsonl":
            destination = None
            views.append(edit_views.printer(self.output, partial(edit_views.json_lines, document)))
        elif self.diff:
            destination = None if self.output == STANDARD_STREAM else self.output
            views.append(edit_views.printer(STANDARD_STREAM, edit_views.diff_lines))
        if destination == STANDARD_STREAM and STANDARD_STREAM in (self.review, self.html):
            destination = None
        prints = sys.stdout.isatty() and (self.diff or self.output == STANDARD_STREAM)
        if prints and destination == STANDARD_STREAM and document.reading.format == "parquet":
            raise click.UsageError("Parquet is not for a terminal; name a file with -o")
        writers = [*file_writers(document, destination, self.review, self.html), *views]
        if sys.stderr.isatty() and not prints:
            writers.append(edit_views.progress_writer())
        self.edits += write_corrected(self.corrector, document, writers, self.bad.report)


def _short_text(path: str, reading: ReadOptions) -> str:
    text = ""
    with open_document(path, reading) as document:
        if document.format.name != "text":
            raise click.UsageError("--lattice takes TEXT or a plain text file")
        for block in document.blocks:
            if len(text := text + block.render(())) > MAX_LATTICE_CHARACTERS:
                break
    return text


def _write_lattice(corrector: "Corrector", text: str, path: str) -> None:
    from rescorer.formats.nbest_files import write_lattice

    if len(text) > MAX_LATTICE_CHARACTERS:
        raise LimitError(f"--lattice takes at most {MAX_LATTICE_CHARACTERS:,} characters of text")
    write_lattice(corrector.lattice(text), path)
