"""The options that `check` and `lsp` share. They go before a project's settings of the same names."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from rescorer.checking.settings import DEFAULT_CONFIDENCE, KINDS
from rescorer.cli import options

if TYPE_CHECKING:
    from rescorer.lm.protocol import LanguageModel

settings = options.all_of(
    click.option("--accept", multiple=True, metavar="WORD|LIST", help="A word that is right, or a file of them."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Files to pass over, as in .gitignore."),
    click.option("--ignore-kind", multiple=True, type=click.Choice(KINDS), help="Report no edits of this kind."),
    click.option("--unknown-words", is_flag=True, default=None, help="Also report each word that nothing vouches for."),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        metavar="P",
        help=f"Report only what is this sure ({DEFAULT_CONFIDENCE}).",
    ),
    click.option("--fast/--no-fast", default=None, help="Skip the neural pass; never touches the network."),
    options.glossary,
    options.profile,
    options.neural,
    options.threads,
)


def given(values: dict[str, Any], neural: str | None) -> dict[str, Any]:
    if neural and values["fast"]:
        raise click.UsageError("--fast runs no neural model; give either --fast or --neural")
    named = {name: value for name, value in values.items() if value not in (None, ())}
    return named | {"fast": False} if neural else named


def neural_model(name: str | None, threads: int | None) -> Callable[[], "LanguageModel | None"]:
    """A model that the user names is loaded at once, so that a wrong name shows even if there is nothing to ask."""

    @cache
    def model() -> "LanguageModel | None":
        from rescorer.lm.neural import neural_for

        return neural_for(name, False, threads)

    if name:
        model()
    return model
