"""References that allow several wordings, written `{ it is / it's / @ }` as in NIST's TRN files."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rescorer.errors import InputError, LimitError

Slots: TypeAlias = tuple[tuple[str, ...], ...]
"""Consecutive stretches of an utterance, each with its allowed wordings."""

MAX_WORDINGS = 1_000
MAX_TABLE_CELLS = 200_000_000

# A substitution costs a trifle more than any other error, which settles ties as sclite does.
_GAP, _SUBSTITUTION = 1 << 20, (1 << 20) + 1


def parse_alternations(text: str) -> Slots:
    """Split at the braces. Nested alternations are multiplied out, and `@` is no word."""
    slots: list[tuple[str, ...]] = []
    opened: list[list[list[str]]] = []  # for each open brace and each of its options so far, the wordings
    for piece in re.split(r"([{}/])", text):
        if piece == "{":
            opened.append([[""]])
        elif piece == "/" and opened:
            opened[-1].append([""])
        elif piece == "}" and not opened:
            raise InputError("a } closes no alternation")
        else:
            if piece == "}":
                wordings = [wording for option in opened.pop() for wording in option]
            else:
                wordings = [re.sub(r"(?<!\S)@(?!\S)", "", piece) if opened else piece]
            if opened:
                if len(opened[-1][-1]) * len(wordings) > MAX_WORDINGS:
                    raise LimitError(f"nested alternations allow more than {MAX_WORDINGS:,} wordings")
                opened[-1][-1] = [f"{before} {after}" for before in opened[-1][-1] for after in wordings]
            elif piece != "}" and slots and len(slots[-1]) == 1 and "/" in (piece, slots[-1][0][-1:]):
                slots[-1] = (slots[-1][0] + piece,)  # outside braces, a slash is text
            else:
                slots.append(tuple(wordings))
    if opened:
        raise InputError("an alternation opens with { and is never closed")
    return tuple(slots)


def nearest_wording(slots: Slots, other: Sequence[str], split: Callable[[str], list[str]]) -> list[str]:
    """The allowed words with the fewest errors against `other`; among equals, the fewest substitutions."""
    options = [sorted(map(split, slot), key=len, reverse=True) for slot in slots]
    if (len(other) + 1) * sum(len(words) + 10 for slot in options for words in slot) > MAX_TABLE_CELLS:
        raise LimitError("this utterance is too long to have alternations; split it")
    ids: dict[str, int] = {}
    heard = np.array([ids.setdefault(word, len(ids)) for word in other], np.int64)
    ramp = _GAP * np.arange(len(heard) + 1, dtype=np.int64)

    def extend(row: NDArray[np.int64], words: Iterable[str], against: NDArray[np.int64]) -> NDArray[np.int64]:
        """The edit-distance table's row after these further words."""
        for word in words:
            following = row + _GAP
            np.minimum(following[1:], row[:-1] + _SUBSTITUTION * (against != ids.get(word, -1)), out=following[1:])
            row = np.minimum.accumulate(following - ramp) + ramp
        return row

    to_come = [ramp]
    for slot in reversed(options[1:]):
        to_come.append(np.min([extend(to_come[-1], reversed(words), heard[::-1]) for words in slot], axis=0))
    chosen, row = [], ramp
    for slot, rest in zip(options, reversed(to_come), strict=True):
        rows = [extend(row, words, heard) for words in slot]
        best = int(np.argmin([(candidate + rest[::-1]).min() for candidate in rows]))
        chosen += slot[best]
        row = rows[best]
    return chosen
