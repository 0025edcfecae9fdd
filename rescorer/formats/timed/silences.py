"""Times for added words. A recogniser that missed them has left a silence where they were said."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from rescorer.formats.timed.words import letter_shares

Seconds: TypeAlias = tuple[float, float]

PASSAGE_WORDS = 4  # more than a word is ever split into
_FAST, _USUAL, _SLOW = 0.025, 0.08, 0.15  # seconds a letter


class Room(NamedTuple):
    """An old word's time grows by some seconds on one side. The new words part the whole at `bounds`, from 0 to 1.

    `is_ample` says that the added words fit into that growth alone.
    """

    earlier: float
    later: float
    bounds: list[float]
    is_ample: bool = False


def room_for(words: Sequence[str], old: str, own: Seconds, free: Seconds) -> Room:
    """For the `words` that replace `old`, which takes `own` of the time that is `free` between its neighbours."""
    before, after = max(own[0] - free[0], 0), max(free[1] - own[1], 0)
    keeps_first, keeps_last = (len(words) > 1 and _letters(words[end]) == _letters(old) for end in (0, -1))
    if not (keeps_first or keeps_last or len(words) > PASSAGE_WORDS):
        return Room(0, 0, letter_shares(words))
    follows = keeps_first or (not keeps_last and after >= before)
    added, silence = (words[1:], after) if follows else (words[:-1], before)
    letters = max(len(_letters("".join(added))), 1)
    taken = silence if silence <= _SLOW * letters else _USUAL * letters
    earlier, later = (0, taken) if follows else (taken, 0)
    if taken < _FAST * letters:
        return Room(earlier, later, letter_shares(words))
    part = taken / (taken + max(own[1] - own[0], 0))
    if follows:
        return Room(earlier, later, [0, *(1 - part * (1 - share) for share in letter_shares(added))], True)
    return Room(earlier, later, [*(part * share for share in letter_shares(added)), 1], True)


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word)).lower()
