"""Finding members in decoded JSON, by their path or by a pattern."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

from rescorer.formats.timed.transcripts.long_arrays import ARRAYS, LongArray

Path: TypeAlias = tuple[str | int, ...]
"""Keys and indices. In a pattern, EACH stands for every member, and RANK for the first of a list of rivals."""

EACH, RANK = "*", "#"

Members: TypeAlias = Iterable[tuple[Any, Any]]
"""Keys or indices with their values. The key None stands for the holder itself."""

_Branch: TypeAlias = tuple[list[int], dict[str | int, "_Branch"]]
"""The numbers of the patterns that end here, and the keys by which others go on."""


@cache
def path_of(dotted: str) -> Path:
    return tuple(int(key) if key.isdecimal() else key for key in dotted.split(".") if key)


def best(pattern: Path, rank: int = 0) -> Path:
    return tuple(rank if key == RANK else key for key in pattern)


def member_path(holder: Path, key: Any) -> Path:
    """Of one of `Members`."""
    return holder if key is None else (*holder, key)


def lookup(value: Any, path: Path) -> Any:
    """The member at this path, or None."""
    for key in path:
        if type(value) is dict:
            value = value.get(key)
        elif has(value, key):
            value = value[key]
        else:
            return None
    return value


def column(values: list[Any], path: Path) -> list[Any]:
    """`lookup` in each of many values."""
    for key in path:
        if isinstance(key, str):
            values = [value.get(key) if type(value) is dict else None for value in values]
        else:
            values = [value[key] if type(value) in ARRAYS and key < len(value) else None for value in values]
    return values


def find(value: Any, pattern: Path) -> Iterator[tuple[Path, Any]]:
    """The members that match a pattern and are not null, each with its path."""
    for _, holder, members in find_together(value, [pattern]):
        yield from ((member_path(holder, key), found) for key, found in members if found is not None)


def find_together(value: Any, patterns: Sequence[Path]) -> Iterator[tuple[int, Path, Members]]:
    """Runs of the members that match, each with its pattern's number and its holder's path, in one pass."""
    trie: _Branch = [], {}
    for number, pattern in enumerate(patterns):
        branch = trie
        for key in best(pattern):
            branch = branch[1].setdefault(key, ([], {}))
        branch[0].append(number)
    yield from ((number, (), [(None, value)]) for number in trie[0])
    yield from _walk(value, (), trie[1])


def _walk(holder: Any, path: Path, branches: dict[str | int, _Branch]) -> Iterator[tuple[int, Path, Members]]:
    for key, (numbers, further) in branches.items():
        if key == EACH:
            runs = _runs(holder)
        elif has(holder, key):
            runs = [[(key, holder[key])]]
        else:
            continue
        for run in runs:
            for number in numbers:
                yield number, path, run
            for inner, member in run if further else ():
                if type(member) is not dict or EACH in further or not member.keys().isdisjoint(further):
                    yield from _walk(member, (*path, inner), further)


def _runs(holder: Any) -> Iterable[Members]:
    if type(holder) is LongArray:
        return (list(enumerate(values, first)) for first, values in holder.pages())
    return [list(members_of(holder))]


def members_of(value: Any) -> Iterable[tuple[str | int, Any]]:
    return value.items() if type(value) is dict else enumerate(value) if type(value) in ARRAYS else ()


def has(holder: Any, key: str | int) -> bool:
    if isinstance(key, int):
        return type(holder) in ARRAYS and key < len(holder)
    return type(holder) is dict and key in holder
