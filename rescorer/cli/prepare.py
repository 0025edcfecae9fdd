"""`rescorer prepare`."""

import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryFile

import click

from rescorer.cli import options
from rescorer.cli.terminal import notice
from rescorer.errors import RescorerError, RescorerWarning
from rescorer.threads import thread_count

_MOST_PROCESSES = 4  # each takes some 300 MB, and more would only compile the same kernels side by side
# What commands import only when they need it.
_LATE_IMPORTS = ("rescorer.checking.server", "rescorer.formats.correcting", "rich.progress")


@click.command("prepare")
@click.option("--fast", is_flag=True, help="Leave out the neural model; never touches the network.")
@options.neural
@options.threads
def command(fast: bool, neural: str | None, threads: int | None) -> None:
    """Compile and download now what first runs would, so that every command starts at once.

    What this stores also serves another machine or user, read-only and offline. Set RESCORER_CACHE and HF_HOME to
    say where it goes.
    """
    from rescorer.files import user_cache
    from rescorer.kernels.caching import cache_folders
    from rescorer.lm.neural import DEFAULT_MODEL
    from rescorer.preparing.bytecode import sources_in_use, store_bytecode
    from rescorer.preparing.exercises import EXERCISES, ask_network

    if fast and neural:
        raise click.UsageError("--fast runs no neural model; give either --fast or --neural, not both")
    folder = _first_writable(cache_folders())
    if not fast:
        _first_writable([user_cache()])
        ask_network(neural or DEFAULT_MODEL, threads)
        notice(f"{neural or DEFAULT_MODEL} is ready")
    notice(f"compiling into {folder}")
    try:
        with ProcessPoolExecutor(min(thread_count(threads), _MOST_PROCESSES), get_context("spawn")) as pool:
            sources = set().union(*pool.map(_exercise, EXERCISES))
            _import_commands()
            list(pool.map(store_bytecode, sources | sources_in_use(), chunksize=50))
    except BrokenExecutor:
        raise RescorerError("a compiling process was ended; if memory is short, give --threads 1") from None
    notice("prepared")


def _first_writable(folders: list[Path]) -> Path:
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            return folder
    raise RescorerError(f"cannot write to {' or '.join(map(str, folders))}; name another in RESCORER_CACHE")


def _exercise(run: Callable[[], None]) -> set[str]:
    from rescorer.kernels.caching import unstored
    from rescorer.preparing.bytecode import sources_in_use

    warnings.simplefilter("ignore", RescorerWarning)  # that the texts are too small to learn from
    run()
    if unstored:
        raise RescorerError(f"{unstored[0]} could not be stored; is the disk full?")
    return sources_in_use()


def _import_commands() -> None:
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    for name in root.command.list_commands(root):
        root.command.get_command(root, name)
    for name in _LATE_IMPORTS:
        import_module(name)
