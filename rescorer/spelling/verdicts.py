"""From a judge's log odds to confidences, and to the edits that get made."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.judging.network import Judge, load_judge
from rescorer.kernels import Array, kernel
from rescorer.spelling.features import FEATURES

JUDGES_FILE = BUILT_IN / "english.judges.bin"
# A judge tells three outcomes apart. In the middle one, a wrong word gives way to another wrong word.
HARMFUL, FUTILE, RIGHT = range(3)
# By default an edit is made if it is likelier to be right than harmful, and this likely to be right.
LEAST_CONFIDENCE = 0.25
_LEAST_ODDS = np.float32(math.log(LEAST_CONFIDENCE / (1 - LEAST_CONFIDENCE)))
_ZERO = np.float32(0)
_TRUST, _USUAL_SURENESS = 0.5, 2.0


class Verdicts(NamedTuple):
    """One value for each proposal."""

    logits: Array  # float32 (proposals, 2): FUTILE and RIGHT against HARMFUL
    log_odds: Array  # of being right
    merit: Array  # above zero for the edits that are worth making

    @classmethod
    def of(cls, logits: Array) -> "Verdicts":
        right = logits[:, 1]
        log_odds = right - np.logaddexp(_ZERO, logits[:, 0])
        return cls(logits, log_odds, np.minimum(right, log_odds - _LEAST_ODDS))


@cache
def first_judge() -> Judge:
    return load_judge(JUDGES_FILE, "first", FEATURES)


def choose(places: Array, merit: Array) -> Array:
    """The rows of positive merit that no better one overlaps. `places` is int64 (text, start, end, ...), in order."""
    chosen = np.zeros(len(merit), np.bool_)
    _choose(places, merit.astype(np.float64), chosen)
    return chosen.nonzero()[0]


@kernel
def _choose(places: Array, merit: Array, chosen: Array) -> None:
    first = 0
    while first < len(merit):
        stop, reach = first + 1, places[first, 2]
        while stop < len(merit) and places[stop, 0] == places[first, 0] and places[stop, 1] < reach:
            stop, reach = stop + 1, max(reach, places[stop, 2])
        while True:
            best = first
            for row in range(first, stop):
                best = row if merit[row] > merit[best] else best
            if not merit[best] > 0:
                break
            chosen[best] = True
            for row in range(first, stop):
                if places[row, 1] < places[best, 2] and places[best, 1] < places[row, 2]:
                    merit[row] = 0
        first = stop


def recogniser_shift(places: Array, confidences: Iterable[tuple[int, int, float]]) -> Array:
    """Log odds to add for one text's proposals: more where the recogniser doubted a word, less where it was sure."""
    words = np.array(sorted(confidences), np.float64).reshape(-1, 3)
    words = words[np.isfinite(words[:, 2])]
    firsts, stops = np.searchsorted(words[:, 1], places[:, 1], "right"), np.searchsorted(words[:, 0], places[:, 2])
    shift = np.zeros(len(places), np.float32)
    for row in np.flatnonzero(firsts < stops).tolist():
        sure = min(max(words[firsts[row] : stops[row], 2].min(), 0.2), 0.99)
        shift[row] = _TRUST * (_USUAL_SURENESS - math.log(sure / (1 - sure)))
    return shift
