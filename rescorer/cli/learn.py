"""`rescorer learn`."""

from pathlib import Path
from typing import Any

import click

from rescorer.cli import options
from rescorer.errors import printable
from rescorer.files import STANDARD_STREAM
from rescorer.formats.output import refuse_overwriting


@click.command("learn")
@click.argument("documents", metavar="[DOCUMENT]...", nargs=-1)
@click.option(
    "--corrected",
    "corrections",
    nargs=2,
    multiple=True,
    metavar="BEFORE AFTER",
    help="A transcript before and after editing, or two folders of them. May be repeated.",
)
@click.option("--reviewed", "reviews", multiple=True, metavar="LIST", help="A pruned review list. May be repeated.")
@click.option("-o", "--output", required=True, metavar="PROFILE", help="The profile to write, or to add to.")
@click.option("--column", metavar="NAME", help="The field or column of a table to read (text).")
@options.encoding
@options.models
@options.source
@click.option("--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="As the lists were made with.")
def command(
    documents: tuple[str, ...],
    corrections: tuple[tuple[str, str], ...],
    reviews: tuple[str, ...],
    output: str,
    column: str | None,
    encoding: str,
    **settings: Any,
) -> None:
    """Learn names, jargon, mishearings and house style into a profile, for --profile.

    A DOCUMENT is a file or a folder: text, markup, source code, PDF, Word or slides. With nothing to learn from, an
    empty profile is written, for your own rules. With --reviewed, give the options that the list was made with: the
    edits that they lead to and the list lacks count as turned down.
    """
    from rescorer.correction.corrector import Corrector
    from rescorer.learning.learner import learn
    from rescorer.profiles.profile import Profile

    if not reviews:
        for name in ("neural", "weights", "profile", "min_confidence"):
            if settings[name] is not None:
                raise click.UsageError(f"--{name.replace('_', '-')} says how a list was made, so it needs --reviewed")
        settings["fast"] = True
    inputs = [*documents, *(path for pair in corrections for path in pair), *reviews]
    refuse_overwriting([*inputs, *(settings[name] for name in ("glossary", "lm", "weights"))], [output])
    existing = Path(output).expanduser()
    earlier = Profile.load(output) if existing.is_file() and existing.stat().st_size else None
    settings["profile"] = settings["profile"] or earlier
    profile = learn(
        map(Path, documents),
        [(Path(before), Path(after)) for before, after in corrections],
        reviews,
        profile=earlier,
        corrector=Corrector(**settings),
        column=column,
        encoding=encoding,
    )
    profile.save(output)
    click.echo(printable(profile.report), err=output == STANDARD_STREAM)
