"""What the `rescorer lm` commands share: options, reading sentences, and checking the output early."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import click

from rescorer.cli import options
from rescorer.cli.terminal import progress_bar
from rescorer.files import STANDARD_STREAM, open_output, read_lines
from rescorer.formats.output import refuse_overwriting

device = click.option("--device", metavar="NAME", help="A torch device for a neural model, such as cuda.")
any_model = options.all_of(options.lm, options.neural, device, options.threads, options.as_json)
more_files = click.option("-i", "--input", "inputs", multiple=True, metavar="FILE", help="The same as naming FILE.")


def sentences(paths: Sequence[str], encoding: str) -> Iterator[str]:
    """The lines of some files, or of standard input, with progress."""

    def batches() -> Iterator[list[str]]:
        lines = chain.from_iterable(read_lines(path, encoding) for path in paths or [STANDARD_STREAM])
        with progress_bar("lines") as advance:
            while batch := list(islice(lines, 256)):
                advance(len(batch))
                yield batch

    return chain.from_iterable(batches())


def check_output(output: str, inputs: Sequence[str | None]) -> None:
    """Fail now, and not after the work. Leaving by an exception discards the draft."""
    refuse_overwriting(inputs, [output])
    with suppress(InterruptedError), open_output(output):
        raise InterruptedError
