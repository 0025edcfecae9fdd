"""`rescorer lsp`."""

import sys
from pathlib import Path
from typing import Any

import click

from rescorer.checking.settings import Settings
from rescorer.cli import check_options


@click.command("lsp")
@check_options.settings
@click.option("--stdio", is_flag=True, expose_value=False, help="The only way there is; some editors insist on it.")
def command(neural: str | None, threads: int | None, **settings: Any) -> None:
    """Show the findings of `rescorer check` in an editor, over standard input and output.

    Each file goes by the settings of its own project.
    """
    from rescorer.checking.desk import Desk
    from rescorer.checking.server import Server

    given = check_options.given(settings, neural)
    Settings().updated(given, Path())  # so that a bad option is refused now
    server = Server(Desk(given, check_options.neural_model(neural, threads), threads))
    with open(sys.stdout.fileno(), "wb", closefd=False) as answers:  # pygls closes what it writes to
        server.start_io(stdout=answers)
