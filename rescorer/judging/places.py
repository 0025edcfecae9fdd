"""Which proposals stand near which. `places` have `text`, `start` and `end`, and rows of them are in order."""

import numpy as np

from rescorer.judging.choice import place_keys
from rescorer.kernels import Array, kernel

_NEARBY = 45  # characters


def nearby(places: Array, rows: Array, others: Array) -> tuple[Array, Array]:
    """Every pair of a row and another that start close together, as indices into `rows` and `others`."""
    mine, theirs = (place_keys(places[some], "start") for some in (rows, others))
    low, high = np.searchsorted(theirs, mine - _NEARBY), np.searchsorted(theirs, mine + _NEARBY, "right")
    one = np.repeat(np.arange(len(rows)), high - low)
    return one, np.arange(len(one)) - np.repeat(np.cumsum(high - low) - high, high - low)


def overlapping(places: Array, rows: Array, others: Array) -> Array:
    """Pair by pair, within one text."""
    starts, ends = places["start"], places["end"]
    overlaps: Array = (starts[rows] < ends[others]) & (starts[others] < ends[rows])
    return overlaps


def overlaps_any(places: Array, rows: Array, others: Array) -> Array:
    """For each row."""
    one, other = nearby(places, rows, others)
    return np.bincount(one[overlapping(places, rows[one], others[other])], minlength=len(rows)) > 0


def best_rival(places: Array, values: Array, least: float) -> Array:
    """For each place, the highest value of the others that overlap it, or `least`."""
    return _best(places, values, least, overlap=True)


def best_neighbour(places: Array, values: Array, least: float) -> Array:
    """The same of those that stand near it, but apart."""
    return _best(places, values, least, overlap=False)


def _best(places: Array, values: Array, least: float, overlap: bool) -> Array:
    best = np.full(len(values), least, np.float32)
    _raise_to_best(place_keys(places, "start"), place_keys(places, "end"), values.astype(np.float32), overlap, best)
    return best


@kernel
def _raise_to_best(starts: Array, ends: Array, values: Array, overlap: bool, best: Array) -> None:
    for one in range(len(starts)):
        for other in range(one + 1, len(starts)):
            if starts[other] > starts[one] + _NEARBY:
                break
            if (starts[other] < ends[one]) == overlap:
                best[one], best[other] = max(best[one], values[other]), max(best[other], values[one])
