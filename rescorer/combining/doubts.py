"""Places where the transcripts disagree and the judge is unsure, for a person to listen to."""

from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np

from rescorer.combining.comparison import Comparison
from rescorer.combining.inventions import has_one_witness
from rescorer.combining.network import best_readings
from rescorer.combining.spoken import Spoken

SURE = 0.8


@dataclass(frozen=True, slots=True)
class Doubt:
    """`start` and `end` are in the first transcript as it was given, and equal where it has no words.

    `readings` are each transcript's words there. `confidence` is the probability that `best` is the best among them.
    """

    start: int
    end: int
    best: str
    confidence: float
    readings: tuple[str, ...]


def doubts_of(comparison: Comparison, transcripts_given: int) -> list[Doubt]:
    """The most doubtful first. Doubtful slots that touch are one place.

    A passage that rests on one transcript is always listed, since no text can prove that it was said.
    """
    network, best = comparison.network, best_readings(comparison.network, comparison.chances)
    unsure = np.flatnonzero((comparison.chances[best] < SURE) | has_one_witness(network, best))
    if not len(unsure):
        return []
    slots, chances = network.slots[unsure], comparison.chances[best[unsure]]
    begins, stops = comparison.places(slots["begin"]), comparison.places(slots["stop"])
    is_best = network.reading_of[unsure] == best[unsure, None]
    holders = np.where(is_best[:, comparison.first], comparison.first, is_best.argmax(1)).tolist()
    said, first, doubts = comparison.transcripts, comparison.first, []
    for low, high in pairwise(
        [0, *(np.flatnonzero(slots["begin"][1:] != slots["stop"][:-1]) + 1).tolist(), len(slots)]
    ):
        readings = [""] * transcripts_given
        for system, number in enumerate(comparison.given_as):
            readings[number] = _as_written(said[system], begins[low][system], stops[high - 1][system])
        parts = (
            _as_written(said[system], begins[slot][system], stops[slot][system])
            for slot, system in enumerate(holders[low:high], low)
        )
        span = _span(said[first], begins[low][first], stops[high - 1][first])
        doubts.append(Doubt(*span, " ".join(filter(None, parts)), float(chances[low:high].prod()), tuple(readings)))
    return sorted(doubts, key=attrgetter("confidence", "start"))


def _span(said: Spoken, begin: int, stop: int) -> tuple[int, int]:
    end = said.ends[stop - 1] if stop else 0
    return said.starts[begin] if begin < stop else end, end


def _as_written(said: Spoken, begin: int, stop: int) -> str:
    return " ".join(said.text[slice(*_span(said, begin, stop))].split())
