"""Ordered work on threads. Kernels release the interpreter lock, so threads use every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from rescorer.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count(threads: int | None = None) -> int:
    """`threads` if given, else RESCORER_THREADS if set, else the cores that this process may use."""
    if threads is None and (setting := os.environ.get("RESCORER_THREADS")):
        if not setting.isdecimal():
            raise InputError(f"RESCORER_THREADS must be a whole number, not {setting!r}")
        threads = int(setting)
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


def lock_across_forks() -> threading.Lock:
    """A lock that a fork waits for, so that no child inherits it while it is held."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


def map_in_order(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None = None) -> Iterator[Result]:
    """Like `map`, reading only a few jobs ahead. No thread outlives the call, so forking afterwards is safe."""
    count, jobs = thread_count(threads), iter(jobs)
    first = list(islice(jobs, 2 if count > 1 else 0))
    if len(first) < 2:
        yield from map(work, chain(first, jobs))
        return
    pool = ThreadPoolExecutor(count)
    pending: deque[Future[Result]] = deque()
    try:
        for job in chain(first, jobs):
            pending.append(pool.submit(work, job))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def with_results(
    jobs: Iterable[Job], stream: Callable[[Iterator[Job]], Iterable[Result]]
) -> Iterator[tuple[Job, Result]]:
    """Each job with its result, from a `stream` that gives one result a job, in order, and may read ahead."""
    waiting: deque[Job] = deque()

    def remembered() -> Iterator[Job]:
        for job in jobs:
            waiting.append(job)
            yield job

    for result in stream(remembered()):
        yield waiting.popleft(), result
