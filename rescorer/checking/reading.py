"""Parsing many files on all cores. The parsers hold the interpreter lock, so this takes processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from rescorer.checking.vocabulary import Usage, words_in
from rescorer.errors import InputError
from rescorer.files import STANDARD_STREAM, display_name
from rescorer.formats.marked_up import parsed, read_whole
from rescorer.formats.source import suffix_of
from rescorer.markup.kinds import TEXT, markup_of_file
from rescorer.markup.prose import Prose
from rescorer.text.hints import Hints

_BYTES_PER_JOB = 500_000
_MOST_PROCESSES = 60  # that Windows allows


class Page(NamedTuple):
    """A file to check. `words` are those of `vocabulary.words_in`, with blanks between them."""

    path: str
    markup: str
    mark: str  # the byte-order mark, or ""
    prose: Prose
    words: bytes

    @property
    def hints(self) -> Hints:
        """A place that must be mended by hand is still reported."""
        return replace(self.prose.hints(), can_hold=self.prose.is_editable)


class ReadOptions(NamedTuple):
    markup: str | None = None
    encoding: str = "utf-8"


@dataclass
class Tree:
    pages: list[Page] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    problems: list[InputError] = field(default_factory=list)


def page_of(path: str, markup: str, text: str, mark: str = "") -> Page:
    return Page(path, markup, mark, parsed(text, markup, display_name(path)), b" ".join(words_in(text)))


@contextmanager
def reading(
    checked: Sequence[str], others: Sequence[str], options: ReadOptions, threads: int
) -> Iterator[Iterator[Tree]]:
    """Begin to parse the `checked` files and to count the words of the `others` too; `gathered` waits for the parts."""
    jobs = [*((paths, True) for paths in _jobs(checked)), *((paths, False) for paths in _jobs(others))]
    work, processes = partial(_read, options), min(threads, len(jobs) // 2, _MOST_PROCESSES)
    if processes < 2 or STANDARD_STREAM in checked:
        yield map(work, jobs)
        return
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(processes, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def gathered(parts: Iterable[Tree]) -> Tree:
    whole = Tree()
    for part in parts:
        whole.pages += part.pages
        whole.usage.files_with.update(part.usage.files_with)
        whole.problems += part.problems
    return whole


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:  # reading it will say why
        return 0


def _jobs(paths: Sequence[str]) -> Iterator[list[str]]:
    job, size = [], 0
    for path in paths:
        job.append(path)
        if (size := size + size_of(path)) >= _BYTES_PER_JOB:
            yield job
            job, size = [], 0
    if job:
        yield job


def _read(options: ReadOptions, job: tuple[list[str], bool]) -> Tree:
    tree, (paths, are_checked) = Tree(), job
    for path in paths:
        try:
            if are_checked:
                tree.pages.append(_page_at(path, options))
                tree.usage.files_with.update(tree.pages[-1].words.split())
            else:
                tree.usage.files_with.update(words_in(read_whole(path, options.encoding)[1]))
        except InputError as problem:
            if are_checked:
                tree.problems.append(problem)
    return tree


def _page_at(path: str, options: ReadOptions) -> Page:
    mark, text = read_whole(path, options.encoding)
    markup = options.markup or markup_of_file(path, text)
    if markup is None and suffix_of(path):  # it may be code or data, which a fix would break
        advice = "name one with --markup, or for captions and tables use `rescorer correct --check`"
        raise InputError.at(path, None, f"this is of no kind whose prose is known; {advice}")
    return page_of(path, markup or TEXT, text, mark)
