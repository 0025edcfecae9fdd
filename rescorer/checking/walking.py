"""Finding the files of a tree that are worth checking."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rescorer.checking.word_lists import MAX_SETTINGS_CHARACTERS
from rescorer.errors import InputError
from rescorer.files import limited
from rescorer.markup.kinds import markup_of_file

_NOT_OURS = frozenset(("node_modules", "__pycache__", "site-packages"))
_HIDDEN_BUT_WRITTEN = frozenset((".github", ".gitlab"))
_GENERATED = (".min.js", ".min.css", "-lock.yaml")
_FIRST_LINE_BYTES = 200


class Patterns(NamedTuple):
    """Patterns in `.gitignore`'s syntax. `verdict` is True for a path that they exclude, and None if none matches."""

    folder: str  # absolute, and ending in a separator
    verdict: Callable[[str], bool | None]


def patterns_of(folder: Path, lines: Iterable[str]) -> list[Patterns]:
    if not (listed := [line for line in lines if line.strip()]):
        return []
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec([])
    for line in listed:
        try:
            spec += GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):  # to git, too, such a line matches nothing
            continue
    return [Patterns(os.path.join(folder.absolute(), ""), lambda path: spec.check_file(path).include)]


def is_excluded(path: str, patterns: list[Patterns]) -> bool:
    """`path` is absolute, and ends in a separator if it is a folder. Later patterns overrule earlier ones."""
    for folder, verdict in reversed(patterns):
        if path.startswith(folder) and path != folder and (excluded := verdict(path[len(folder) :])) is not None:
            return excluded
    return False


def walk(
    top: str,
    exclude: list[Patterns],
    on_problem: Callable[[InputError], None],
    also: Callable[[str], bool] = lambda path: False,
) -> Iterator[str]:
    """The files below a folder that have prose or are `also` wanted, in order. No link is followed out of it."""
    absolute = os.path.join(os.path.abspath(top), "")
    ignored = _ignored_above(Path(absolute))
    waiting = [(top, absolute, [] if is_excluded(absolute, ignored) else ignored)]  # it was asked for by name
    while waiting:
        folder, absolute, ignored = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            on_problem(InputError.at(folder, None, f"cannot be read ({error.strerror})"))
            continue
        names = {entry.name for entry in entries}
        if "pyvenv.cfg" in names and folder != top:
            continue
        if ".gitignore" in names:
            ignored = [*ignored, *_patterns_in(Path(absolute), ".gitignore")]
        below = []
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            full = absolute + entry.name + os.sep * is_folder
            path = entry.name if folder == os.curdir else entry.path
            is_file = entry.is_file(follow_symlinks=False)
            if not (_is_written(entry.name) if is_folder else is_file and (has_prose(entry.path) or also(entry.path))):
                continue
            if is_excluded(full, ignored) or is_excluded(full, exclude):
                continue
            if is_folder:
                below.append((path, full, ignored))
            else:
                yield path
        waiting += reversed(below)


def _is_written(folder: str) -> bool:
    return folder in _HIDDEN_BUT_WRITTEN or not (folder.startswith(".") or folder in _NOT_OURS)


def has_prose(path: str) -> bool:
    """Whether a file is of a known kind, by its name or its `#!` line, and was written by a person."""
    name = os.path.basename(path)
    if name.endswith((*_GENERATED, ".gz")):
        return False
    if markup_of_file(name):
        return True
    if "." in name or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as stream:
        return markup_of_file(name, stream.read(_FIRST_LINE_BYTES).decode("latin-1")) is not None


def _ignored_above(folder: Path) -> list[Patterns]:
    """What git ignores from the repository's top down to the folder's parent."""
    chain = [folder, *folder.parents]
    top = next((number for number, above in enumerate(chain) if (above / ".git").exists()), None)
    if top is None:
        return []
    inherited = [found for above in reversed(chain[1 : top + 1]) for found in _patterns_in(above, ".gitignore")]
    return [*_patterns_in(chain[top], ".git/info/exclude"), *inherited]


def _patterns_in(folder: Path, name: str) -> list[Patterns]:
    path = folder / name
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = iter(partial(stream.readline, MAX_SETTINGS_CHARACTERS + 1), "")
        text = "".join(limited(lines, MAX_SETTINGS_CHARACTERS, path, "a file of settings"))
    return patterns_of(folder, text.splitlines())
