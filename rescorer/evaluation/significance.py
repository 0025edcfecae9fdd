"""How sure an error rate is: the bootstrap (Bisani and Ney 2004) and a paired permutation test.

A unit is a recording, an utterance or a block of a long one. Units with equal counts are interchangeable, so only
their number is kept: resampling costs little at any size.
"""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Units: TypeAlias = Mapping[tuple[int, ...], int]

RESAMPLES = 10_000
CONFIDENCE = 0.95

_BLOCK = 500


def rate_interval(units: Units, seed: int = 0) -> tuple[float, float]:
    """The 95% interval of an error rate, from how many units have each (errors, reference words)."""
    totals = _resampled_totals(units, 2, seed)
    return _central(totals[:, 0] / np.maximum(totals[:, 1], 1))


def difference_interval(units: Units, seed: int = 0) -> tuple[float, float]:
    """The 95% interval of the second rate minus the first. A key is the first's (errors, words), then the second's."""
    totals = _resampled_totals(units, 4, seed)
    return _central(totals[:, 2] / np.maximum(totals[:, 3], 1) - totals[:, 0] / np.maximum(totals[:, 1], 1))


def paired_p_value(differences: Mapping[int, int], seed: int = 0) -> float:
    """How often swapping two systems' outputs at random gives as large a gap in errors, in either direction."""
    gaps: Counter[int] = Counter()
    for difference, count in differences.items():
        gaps[abs(difference)] += count
    generator, shuffled = np.random.default_rng(seed), np.zeros(RESAMPLES, np.int64)
    for gap, count in sorted(gaps.items()):
        shuffled += gap * (2 * generator.binomial(count, 0.5, RESAMPLES) - count)
    observed = abs(sum(difference * count for difference, count in differences.items()))
    return (int((np.abs(shuffled) >= observed).sum()) + 1) / (RESAMPLES + 1)


def _resampled_totals(units: Units, width: int, seed: int) -> NDArray[np.float64]:
    if not units:
        return np.zeros((1, width))
    kinds, counts = (np.array(column, np.float64) for column in zip(*sorted(units.items()), strict=True))
    generator, size = np.random.default_rng(seed), int(counts.sum())
    blocks = (generator.multinomial(size, counts / size, _BLOCK) @ kinds for _ in range(RESAMPLES // _BLOCK))
    return np.concatenate(list(blocks))


def _central(values: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
