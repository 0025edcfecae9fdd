"""`rescorer apply`."""

import click

from rescorer.cli import options
from rescorer.cli.terminal import BadRecords
from rescorer.files import STANDARD_STREAM
from rescorer.formats.reviewing.applying import apply_review


@click.command("apply")
@click.argument("review")
@click.option("-i", "--input", "input_path", metavar="FILE", help="The source, if not the file that REVIEW names.")
@options.output_path
@click.option("-w", "--write", is_flag=True, help="Change the files in place; a list for many files needs this.")
@options.encoding
def command(review: str, input_path: str | None, output_path: str, write: bool, encoding: str) -> None:
    """Make exactly the edits in REVIEW, a list from `--review` with rows deleted or changed.

    Refuses if the source has changed since. --encoding is for a list that was not saved again as UTF-8.
    """
    if write and output_path != STANDARD_STREAM:
        raise click.UsageError("give either --write or --output")
    bad, destination = BadRecords(), None if write else output_path
    apply_review(review, destination, input_path, in_place=write, encoding=encoding, on_bad_record=bad.report)
    bad.finish()
