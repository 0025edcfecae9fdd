"""Edits, and splicing them into a text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple, Protocol

from rescorer.errors import InputError

_PLACE = attrgetter("start", "end")


@dataclass(frozen=True, slots=True)
class Edit:
    """`text[start:end]` is `original`. `confidence` is the probability that `replacement` is what was meant.

    `kind` is "spelling", "real-word", "sound-alike", "apostrophe", "split", "merge", "consistency", "glossary",
    "combined" or "profile".
    """

    start: int
    end: int
    original: str
    replacement: str
    confidence: float
    kind: str


class Replacement(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def replacement(self) -> str: ...


class Patch(NamedTuple):
    start: int
    end: int
    replacement: str


def overlap(one: Replacement, other: Replacement) -> bool:
    return one.start < other.end and other.start < one.end


def shifted(edits: Iterable[Edit], offset: int) -> list[Edit]:
    return [replace(edit, start=edit.start + offset, end=edit.end + offset) for edit in edits]


def patched(text: str, patches: Iterable[Replacement], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the patches made, which must be in order."""
    parts: list[str] = []
    for patch in patches:
        parts += text[start : patch.start], patch.replacement
        start = patch.end
    return "".join([*parts, text[start:end]])


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """`text` with the edits made. They must not overlap, and must find their originals in place."""
    ordered, done = sorted(edits, key=_PLACE), 0
    for edit in ordered:
        if not done <= edit.start <= edit.end <= len(text) or text[edit.start : edit.end] != edit.original:
            raise InputError(f"the edit of {edit.original!r} at {edit.start} overlaps another or does not fit the text")
        done = edit.end
    return patched(text, ordered)
