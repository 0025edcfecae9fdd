"""Options that several commands share, as decorators. Their names are those of the Python arguments."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from rescorer.files import STANDARD_STREAM, SeveralPaths

Command = TypeVar("Command", bound=Callable[..., Any])


def all_of(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _one_or_several(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> object:
    return SeveralPaths(paths) if len(paths) > 1 else next(iter(paths), None)


def _known_encoding(context: click.Context, parameter: click.Parameter, name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise click.BadParameter(f"there is no text encoding called {name!r}") from None
    return name


input_path = click.option(
    "-i", "--input", "input_path", default=STANDARD_STREAM, metavar="FILE", help="Read this, not standard input."
)
output_path = click.option(
    "-o", "--output", "output_path", default=STANDARD_STREAM, metavar="FILE", help="Write this, not standard output."
)
encoding = click.option(
    "--encoding", default="utf-8", metavar="NAME", callback=_known_encoding, help="Of input and output (utf-8)."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON, for programs.")
threads = click.option("--threads", type=click.IntRange(min=1), metavar="N", help="Use N cores, not all.")

fast = click.option("--fast", is_flag=True, help="Skip the neural pass; never touches the network.")
glossary = click.option(
    "--glossary",
    metavar="FILE",
    multiple=True,
    callback=_one_or_several,
    help="Names and jargon: one term a line, or a CSV file. May be repeated.",
)
profile = click.option("--profile", metavar="FILE", help="What `rescorer learn` wrote, and your own rules.")
lm = click.option("--lm", metavar="FILE", help="An n-gram model (ours or ARPA) in place of the built-in one.")
dictionary = click.option(
    "--dictionary", metavar="FILE", help="Right words that the model lacks: a word list, or Hunspell's .dic file."
)
neural = click.option("--neural", metavar="NAME", help="The neural model: a hub name or a folder.")
weights = click.option("--weights", metavar="FILE", help="Weights written by `rescorer tune`.")
source = click.option(
    "--source", type=click.Choice(["typed", "speech"]), help="Where the text came from (default: either)."
)

# Every main class takes these by the same names.
models = all_of(fast, glossary, profile, lm, neural, weights, threads)
