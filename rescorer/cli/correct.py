"""`rescorer correct`."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import click

from rescorer.cli import edit_views, options
from rescorer.cli.terminal import BadRecords, notice, progress
from rescorer.errors import InputError, LimitError
from rescorer.files import STANDARD_STREAM, PathArg, read_lines
from rescorer.formats import kinds, many
from rescorer.formats.blocks import edit_records
from rescorer.formats.correcting import file_writers, write_blocks
from rescorer.formats.documents import Document, ReadOptions, WriteBlock, open_document, text_document
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.formats.records import json_line

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

MAX_LATTICE_CHARACTERS = 10_000

_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{0,8}")


@click.command("correct")
@click.argument("words", metavar="[TEXT | PATH...]", nargs=-1)
@click.option("-i", "--input", "inputs", multiple=True, metavar="PATH", help="A file or folder; may be repeated.")
@click.option("-o", "--output", "output_path", default=STANDARD_STREAM, metavar="PATH", help="A file, or a folder.")
@options.models
@options.dictionary
@options.source
@click.option("--glossary-only", is_flag=True, help="Make no edits but the glossary's and the profile's.")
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
@click.option("--live", is_flag=True, help="Pass captions on from a pipe, a few words behind.")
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
    live: bool,
    **settings: Any,
) -> None:
    """Correct TEXT, standard input, or files.

    Documents, captions and recognisers' transcripts come back in their own format. Rows of JSON Lines, CSV, TSV and
    Parquet gain `corrected` and `edits`. Several files, or a folder, go into the folder that -o names.
    """
    if diff and (check or as_json):
        raise click.UsageError("--diff goes with neither --check nor --json")
    if check and output_path != STANDARD_STREAM:
        raise click.UsageError("--check changes nothing, so it takes no --output")
    paths, text = _inputs(words, inputs, check, has_output=output_path != STANDARD_STREAM)
    job, reading = _Job(settings, output_path, as_json, diff, check, review, html), ReadOptions(kind, column, encoding)
    if live:
        from rescorer.cli.captions import correct_live

        takes_more = kind or column or as_json or diff or check or review or html or lattice
        if takes_more or text is not None or len(paths) > 1 or output_path != STANDARD_STREAM:
            raise click.UsageError("--live reads plain lines from one pipe or file, and writes them to standard output")
        correct_live(job.corrector, paths[0], encoding)
        return
    given = [settings[name] for name in ("glossary", "profile", "lm", "dictionary", "weights")]
    into_folder = output_path != STANDARD_STREAM and (os.path.isdir(output_path) or output_path.endswith(("/", os.sep)))
    if len(paths) > 1 or any(map(os.path.isdir, paths)) or (paths and into_folder):
        if review or html or lattice or diff or (as_json and not check):
            raise click.UsageError("--review, --html, --lattice, --diff and --json take one input and one output file")
        job.run_many(paths, reading, given)
        return
    input_path = paths[0] if paths else STANDARD_STREAM
    # The input may be corrected in place, but nothing else may take its place.
    in_place = not (as_json and kinds.kind_by_name(input_path) != "jsonl")
    refuse_overwriting(given if in_place else [*given, *paths], [output_path])
    refuse_overwriting([*given, *paths, output_path], [review, html, lattice])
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
        with open_document(input_path, reading) as document:
            job.run(document)
    job.finish()


def _inputs(
    words: tuple[str, ...], inputs: tuple[str, ...], check: bool, has_output: bool
) -> tuple[list[str], str | None]:
    """The files to read, or else the text."""
    named = [os.path.expanduser(path) for path in inputs]
    if words == (STANDARD_STREAM,) and not inputs:
        return [STANDARD_STREAM], None
    if not words:
        return named or [STANDARD_STREAM], None
    existing = [word for word in words if os.path.exists(word)]
    are_names = all(word in existing or _FILE_NAME.fullmatch(word) for word in words)
    if check and (inputs or are_names or any(map(os.path.isfile, words))):
        return [*named, *words], None
    if are_names and has_output and (existing or len(words) > 1):
        return [*named, *words], None
    if inputs:
        raise click.UsageError("give TEXT or --input, not both")
    if are_names and (name := next((word for word in existing if _FILE_NAME.fullmatch(word) or "/" in word), None)):
        advice = f"use -i {name}" if len(words) == 1 and os.path.isfile(name) else "name an output folder with -o"
        raise click.UsageError(
            f"{name} is a {'folder' if os.path.isdir(name) else 'file'}; to correct what it holds, {advice}"
        )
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

    def finish(self) -> None:
        self.bad.finish()
        if self.check and self.edits:
            raise click.exceptions.Exit(1)

    def run_many(self, paths: Sequence[PathArg], reading: ReadOptions, kept: list[Any]) -> None:
        """`kept` are the files of other options, which no output may replace."""
        writers: many.Writers
        if self.check:
            if folder := next(filter(os.path.isdir, paths), None):
                raise click.UsageError(f"{folder} is a folder; to check what it holds, use `rescorer check {folder}`")
            writers = self._check_printers
        elif self.output == STANDARD_STREAM:
            raise click.UsageError("several files, or a folder, need an output folder; name it with -o")
        else:
            planned = many.destinations(paths, self.output)
            refuse_overwriting(kept, planned.values())
            paths, writers = list(planned), many.into(planned)
        failed = 0
        counts = many.correct_each(self.corrector, paths, reading, writers, self.bad.report)
        for count in progress(counts, "files", len(paths), shown=not self.check):
            if isinstance(count, InputError):
                notice(str(count))
                failed += 1
            else:
                self.edits += count
        if failed:
            raise InputError(f"{failed:,} of {len(paths):,} files could not be corrected; all others are done")
        self.finish()

    def _check_printers(self, _: PathArg, document: Document) -> list[AbstractContextManager[WriteBlock]]:
        return [edit_views.printer(self.output, partial(edit_views.check_lines, document.name, self.as_json))]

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
            views += self._check_printers(document.name, document)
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
        self.edits += write_blocks(document.corrected(self.corrector), writers, self.bad.report)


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
