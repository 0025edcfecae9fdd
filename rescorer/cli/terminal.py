"""What the command says on standard error: notices, bad records and progress."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from rescorer.errors import InputError

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_MOST_PROBLEMS_SHOWN = 100


def notice(message: str) -> None:
    print(f"rescorer: {message}", file=sys.stderr, flush=True)


class BadRecords:
    """Reports records that cannot be used as they are met, and fails the command once the rest are written."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, problem: Exception) -> None:
        self.count += 1
        if self.count <= _MOST_PROBLEMS_SHOWN:
            notice(str(problem))

    def finish(self) -> None:
        if self.count:
            records = "1 record" if self.count == 1 else f"{self.count:,} records"
            raise InputError(f"{records} could not be used; all others are done")


@contextmanager
def progress_bar(unit: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A function that counts work done. A bar appears in a terminal once the work has lasted a second."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    with ExitStack() as stack:
        done, due = 0, time.monotonic() + _QUIET_SECONDS
        show: Callable[[int], None] | None = None

        def advance(count: int) -> None:
            nonlocal done, due, show
            done += count
            if (now := time.monotonic()) >= due:
                show = show or stack.enter_context(_bar(unit, total))
                show(done)
                due = now + 0.1

        yield advance


def progress(items: Iterable[Item], unit: str, total: int | None = None) -> Iterator[Item]:
    """The items, counted on a `progress_bar`."""
    with progress_bar(unit, total) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def _bar(unit: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    clock = TimeElapsedColumn() if total is None else TimeRemainingColumn()
    columns = (BarColumn(), f"{{task.completed:,.0f}} {unit}", clock)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(unit, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Explain the wait when a kernel is not in numba's cache yet."""
    from numba.core import event

    class FirstCompile(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: object) -> None:
            if not self.said:
                self.said = True
                notice("compiling for this processor; later runs skip this wait")

        def on_end(self, ended: object) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompile()):
        yield
