"""The `rescorer` command: its table of subcommands, and how every run ends."""

import gc
import glob
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import FrameType
from typing import NoReturn, cast

import click

from rescorer import __version__
from rescorer.cli.terminal import announce_compiling, notice
from rescorer.errors import RescorerError, RescorerWarning, printable

# Each name is a module of this package that holds a click command called `command`, imported only when it runs.
COMMANDS = {
    "correct": "Correct text, transcripts, subtitles or a column of a table.",
    "combine": "Make one better transcript from several of one recording.",
    "check": "Find errors in the prose of files and folders, source code too.",
    "lsp": "Show those errors in an editor.",
    "apply": "Make the edits of a reviewed list.",
    "learn": "Learn names, mishearings and style from documents and corrections.",
    "rescore": "Rank N-best lists, lattices or templates.",
    "decode": "Decode CTC output with language models.",
    "tune": "Fit weights to your own references.",
    "wer": "Score and compare systems against references.",
    "lm": "Train, mix, convert and query language models.",
    "prepare": "Compile and download everything now, for images and offline use.",
}
_WITHOUT_KERNELS = (
    "apply",
    "wer",
    "prepare",
    "check",
)  # the last imports numba only once its other processes are at work

FAILED, INTERRUPTED, CLOSED_PIPE = 1, 130, 141


def _refuse_repeated_options(context: click.Context, arguments: Sequence[str]) -> None:
    """In any command, click would keep the last value of an option and drop the others."""
    command = context.command
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option in given:
        if isinstance(option, click.Option) and given.count(option) > 1 and not (option.multiple or option.is_flag):
            raise click.UsageError(f"{' / '.join(option.opts)} takes one value, but is given more than once", context)
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        _refuse_repeated_options(inner.context_class(inner, context, rest[0], **inner.context_settings), rest[1:])


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return cast(click.Command, import_module(f"rescorer.cli.{cmd_name}").command)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_repeated_options(ctx, args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="rescorer")
@click.pass_context
def cli(context: click.Context) -> None:
    """Repair speech-recognition output and spelling in context."""
    if context.invoked_subcommand not in _WITHOUT_KERNELS:
        context.with_resource(announce_compiling())


def run(arguments: Sequence[str]) -> int:
    """Run the command in this process and return its exit status. Errors become one line on standard error."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: notice(f"warning: {message}")
        warnings.simplefilter("default", RescorerWarning)
        try:
            with cli.make_context("rescorer", list(arguments)) as context:
                cli.invoke(context)
            sys.stdout.flush()
        except click.exceptions.Exit as stop:
            return stop.exit_code
        except click.ClickException as error:
            shown = io.StringIO()
            error.show(shown)
            sys.stderr.write(printable(shown.getvalue()))
            return error.exit_code
        except (KeyboardInterrupt, click.Abort):
            notice("interrupted")
            return INTERRUPTED
        except BrokenPipeError:
            return CLOSED_PIPE
        except (RescorerError, OSError, MemoryError) as error:
            notice(f"error: {_describe(error)}")
            return FAILED
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """What other systems' shells do with `*.md`, and Windows leaves to the program. Brackets are plain there."""
    expanded = []
    for argument in arguments:
        is_pattern = "*" in argument or "?" in argument
        names = glob.glob(argument.replace("[", "[[]"), recursive=True) if is_pattern else []
        expanded += sorted(names) or [argument]
    return expanded


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    raise SystemExit(128 + number)  # unwinds, so that a half-written file is removed


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _stop)
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # meant for debugging other programs; our kernels need compiling
    # Imports and records make many objects and few cycles; searching for those takes a good part of a short run.
    gc.set_threshold(50_000, 20, 20)
    status = run(expand_wildcards(sys.argv[1:]) if os.name == "nt" else sys.argv[1:])
    gc.freeze()
    try:
        sys.stdout.flush()
    except OSError:  # Python would try the closed pipe or the full disk once more on exit, with a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = status or FAILED
    sys.exit(status)
