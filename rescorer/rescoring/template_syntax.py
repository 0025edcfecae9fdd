"""Reading templates: `{this|that}` is a choice, `___` is a gap for one word, and a backslash makes either plain."""

import re
from dataclasses import dataclass
from itertools import product

from rescorer.errors import InputError, LimitError

MAX_CHARACTERS, MAX_CHOICES, MAX_OPTIONS = 100_000, 200, 2000
_GAP = None
_PARTS = re.compile(r"\\[\\{}|_]|[{}|]|_{3,}|\s+|.", re.DOTALL)

Option = tuple[str, ...]  # a text, or the two texts around a gap


@dataclass(frozen=True)
class Slot:
    """A stretch of a template between spaces, the ways to write it, and the spaces before it."""

    space: str
    options: tuple[Option, ...]


def parse_template(template: str) -> list[Slot]:
    """One slot for each word; a choice takes in what touches it, so `colo{u|}r,` is "colour," or "color,"."""
    if not isinstance(template, str):
        raise InputError(f"a template must be a string, not {template!r:.40}")
    if len(template) > MAX_CHARACTERS:
        raise LimitError(f"the template has {len(template):,} characters; the limit is {MAX_CHARACTERS:,}")
    slots: list[Slot] = []
    space, opened = "", 0  # the column of an open brace
    factors: list[list[list[str | None]]] = []
    for match in _PARTS.finditer(template):
        part, column = match[0], match.start() + 1
        if part == "{":
            if opened:
                raise InputError(f"column {column}: choices cannot be nested; write \\{{ for a plain brace")
            opened = column
            factors.append([[]])
        elif part == "}":
            if not opened:
                raise InputError(f"column {column}: this }} closes nothing; write \\}} for a plain brace")
            if len(factors[-1]) == 1:  # as in a placeholder such as {name}
                factors[-1] = [["{", *factors[-1][0], "}"]]
            elif len(factors) == 1:  # inside a word, as in `any{ |}one`, spaces count
                factors[-1] = list(map(_trimmed, factors[-1]))
            opened = 0
        elif part == "|" and opened:
            factors[-1].append([])
        elif part.isspace() and not opened:
            slots += [_slot(space, factors, column)] if factors else []
            space, factors = part, []
        else:
            if not opened:
                factors.append([[]])
            plain = part[-1] if part[0] == "\\" else part
            factors[-1][-1].append(_GAP if part.startswith("___") else plain)
    if opened:
        raise InputError(f"column {opened}: this {{ is never closed; write \\{{ for a plain brace")
    if factors or space:
        slots.append(_slot(space, factors, len(template)))
    if sum(len(slot.options) > 1 or len(slot.options[0]) > 1 for slot in slots) > MAX_CHOICES:
        raise LimitError(f"a template may hold {MAX_CHOICES} choices and gaps; put each sentence on a line of its own")
    return slots


def _slot(space: str, factors: list[list[list[str | None]]], column: int) -> Slot:
    count = 1
    for factor in factors:
        if (count := count * len(factor)) > MAX_OPTIONS:
            raise LimitError(f"column {column}: one place may have {MAX_OPTIONS:,} alternatives")
    options = []
    for parts in product(*factors):
        pieces = [piece for part in parts for piece in part]
        if pieces.count(_GAP) > 1:
            raise InputError(f"column {column}: two gaps need a space between them, outside any braces")
        split = pieces.index(_GAP) if _GAP in pieces else len(pieces)
        before, after = ("".join(filter(None, side)) for side in (pieces[:split], pieces[split:]))
        options.append((before, after) if _GAP in pieces else (before,))
    return Slot(space, tuple(dict.fromkeys(options)))


def _trimmed(pieces: list[str | None]) -> list[str | None]:
    """Without the spaces that people put around a bar."""
    blank = [piece is not None and piece.isspace() for piece in pieces]
    return [piece for place, piece in enumerate(pieces) if not (blank[place] and place in (0, len(pieces) - 1))]
