"""Edits with their place in a file and the words around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rescorer.formats.blocks import Block
from rescorer.text.edits import Edit

CONTEXT_CHARACTERS = 50


@dataclass(frozen=True, slots=True)
class Finding:
    """`line` and `column` count from 1. In a table, the column counts from the start of the cell."""

    line: int
    column: int
    before: str
    edit: Edit
    after: str


def findings(block: Block, edits: Sequence[Edit]) -> Iterator[Finding]:
    text = block.text or ""
    for edit in edits:
        before, after = context_before(text, edit.start), context_after(text, edit.end)
        yield Finding(*block.place(edit.start), " ".join(before.split()), edit, " ".join(after.split()))


def context_before(text: str, end: int, start: int = 0) -> str:
    """The last few words of `text[start:end]`."""
    if end - start <= CONTEXT_CHARACTERS:
        return text[start:end]
    return "…" + re.sub(r"^\S*(?=\s)", "", text[end - CONTEXT_CHARACTERS : end])


def context_after(text: str, start: int, end: int | None = None) -> str:
    """The first few words of `text[start:end]`."""
    if (len(text) if end is None else end) - start <= CONTEXT_CHARACTERS:
        return text[start:end]
    return re.sub(r"(?<=\s)\S*$", "", text[start : start + CONTEXT_CHARACTERS]) + "…"
