"""What the command says on standard error: notices, bad records and progress."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rescorer.errors import InputError, printable

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_MOST_PROBLEMS_SHOWN = 100


def notice(message: str) -> None:
    print(f"rescorer: {printable(message)}", file=sys.stderr, flush=True)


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
def progress_bar(unit: str, total: int | None = None, *, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """A function that counts work done. A bar appears in a terminal once the work has lasted a second."""
    if not (shown and sys.stderr.isatty()):
        yield lambda count: None
        return
    done, finished = 0, threading.Event()

    def advance(count: int) -> None:
        nonlocal done
        done += count

    def draw() -> None:
        if not finished.wait(_QUIET_SECONDS):
            with _bar(unit, total) as show:
                show(done)
                while not finished.wait(0.1):
                    show(done)

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield advance
    finally:
        finished.set()
        painter.join()


def progress(items: Iterable[Item], unit: str, total: int | None = None, *, shown: bool = True) -> Iterator[Item]:
    """The items, counted on a `progress_bar`. Results printed to the same terminal meanwhile call for `shown=False`."""
    with progress_bar(unit, total, shown=shown) as advance:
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
    """Explain the wait when a kernel is not in the cache yet."""
    from numba.core import event

    class FirstCompile(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: object) -> None:
            if not self.said:
                self.said = True
                notice("compiling; later runs skip this wait")

        def on_end(self, ended: object) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompile()):
        yield
