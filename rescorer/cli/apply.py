"""`rescorer apply`."""

import click

from rescorer.cli import options
from rescorer.cli.terminal import BadRecords
from rescorer.formats.reviewing.applying import apply_review


@click.command("apply")
@click.argument("review")
@click.option("-i", "--input", "input_path", metavar="FILE", help="The source, if not the file that REVIEW names.")
@options.output_path
@options.encoding
def command(review: str, input_path: str | None, output_path: str, encoding: str) -> None:
    """Make exactly the edits in REVIEW, a list from `rescorer correct --review` with rows deleted or changed.

    Refuses if the source has changed since. --encoding is for a list that was not saved again as UTF-8.
    """
    bad = BadRecords()
    apply_review(review, output_path, input_path, encoding=encoding, on_bad_record=bad.report)
    bad.finish()
