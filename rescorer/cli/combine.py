"""`rescorer combine`."""

from typing import Any

import click

from rescorer.cli import options
from rescorer.files import STANDARD_STREAM
from rescorer.formats import kinds
from rescorer.formats.combining import combine_files
from rescorer.formats.output import refuse_overwriting


@click.command("combine")
@click.argument("first")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@options.output_path
@options.models
@click.option("--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="Make only edits at least this sure.")
@click.option("--doubts", metavar="FILE", help="Also list the places to listen to in a CSV file, most doubtful first.")
@click.option("--review", metavar="FILE", help="Also list the edits in a CSV file, for `rescorer apply`.")
@click.option("--html", metavar="FILE", help="Also write a page that shows the edits in the text.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(kinds.FORMATS)),
    metavar="KIND",
    help="Of all files (default: seen from each).",
)
@click.option("--column", metavar="NAME", help="The field or column that holds the words, in tables.")
@options.encoding
def command(
    first: str,
    others: tuple[str, ...],
    output_path: str,
    doubts: str | None,
    review: str | None,
    html: str | None,
    kind: str | None,
    column: str | None,
    encoding: str,
    **settings: Any,
) -> None:
    """Improve the FIRST transcript from OTHER transcripts of the same recording.

    They may be in any formats, and in any order of quality. The result has the layout and style of FIRST.
    """
    from rescorer.correction.corrector import Corrector

    sources = [first, *others]
    if sources.count(STANDARD_STREAM) > 1:
        raise click.UsageError("standard input can stand for one transcript only")
    refuse_overwriting(
        [settings[name] for name in ("glossary", "profile", "lm", "weights")], [output_path, doubts, review, html]
    )
    is_taken = output_path == STANDARD_STREAM and STANDARD_STREAM in (doubts, review, html)
    combine_files(
        Corrector(source="speech", **settings),
        sources,
        None if is_taken else output_path,
        doubts=doubts,
        review=review,
        html=html,
        format=kind,
        column=column,
        encoding=encoding,
    )
