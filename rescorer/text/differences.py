"""How one list of words differs from another."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein


class Difference(NamedTuple):
    """`words` stand in place of `base[start:end]`."""

    start: int
    end: int
    words: tuple[str, ...]


def differences(base: Sequence[str], other: Sequence[str], join_within: int = 0) -> list[Difference]:
    """In order. Two that are parted by at most `join_within` equal words are one."""
    runs: list[list[int]] = []
    for tag, start, end, other_start, other_end in Levenshtein.opcodes(base, other, score_hint=16).as_list():
        if tag == "equal":
            continue
        if runs and start - runs[-1][1] <= join_within:
            runs[-1][1], runs[-1][3] = end, other_end
        else:
            runs.append([start, end, other_start, other_end])
    return [Difference(start, end, tuple(other[first:last])) for start, end, first, last in runs]
