"""The smoothing methods. Each says how much of a count an n-gram retains; the rest goes to the shorter context.

The formulas are those of Chen and Goodman, "An Empirical Study of Smoothing Techniques for Language Modeling".
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError, RescorerWarning
from rescorer.kernels import Array

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_KATZ_LIMIT = 5  # higher counts are trusted as they are
_STUPID_FACTOR = 0.4


class Observed(NamedTuple):
    """N-grams of one order, with every n-gram of the same contexts."""

    depth: int  # the order less one
    counts: Array
    contexts: Array  # each n-gram's, numbered from 0
    totals: Array  # by context
    lower: Array  # the probability of each n-gram's suffix
    longest: Array | bool  # whether no longer context exists
    kept: Array | None  # which ones are not pruned


class Estimator:
    """Maximum likelihood, and the interpolation that the other methods share."""

    uses_continuations = False

    def prepare(self, tallies: Array, words: int) -> None:
        """Fit to the whole corpus. `tallies[depth, c]` n-grams have count c, and `words` can be predicted."""

    def retained(self, seen: Observed) -> Array:
        return seen.counts

    def estimate(self, seen: Observed) -> tuple[Array, Array]:
        """The probability of each n-gram, and the back-off factor of each context."""
        own, spare = self._shares(seen)
        return own + spare.take(seen.contexts) * seen.lower, spare

    def _shares(self, seen: Observed) -> tuple[Array, Array]:
        retained = self.retained(seen) if seen.kept is None else self.retained(seen) * seen.kept
        spare = np.bincount(seen.contexts, seen.counts - retained, len(seen.totals)) / seen.totals
        return retained / seen.totals.take(seen.contexts), spare


class AddK(Estimator):
    """(c + k) / (total + kV) in the longest context. Shorter ones retain nothing, which leaves them uniform."""

    def __init__(self, k: float) -> None:
        self._k, self._added = k, 0.0

    def prepare(self, tallies: Array, words: int) -> None:
        self._added = self._k * words

    def retained(self, seen: Observed) -> Array:
        share: Array = (seen.totals / (seen.totals + self._added)).take(seen.contexts) * seen.longest
        return seen.counts * share


class Interpolated(Estimator):
    """Jelinek-Mercer: each order has a fixed weight against the orders below it."""

    def __init__(self, weights: Sequence[float]) -> None:
        self._weights = weights

    def retained(self, seen: Observed) -> Array:
        return seen.counts * self._weights[seen.depth]


class WittenBell(Estimator):
    def retained(self, seen: Observed) -> Array:
        different = np.bincount(seen.contexts, seen.counts > 0, len(seen.totals))
        retained: Array = seen.counts * (seen.totals / (seen.totals + different)).take(seen.contexts)
        return retained


class Discounting(Estimator):
    """Absolute discounting, and with continuation counts Kneser-Ney. The modified kind has three discounts."""

    def __init__(self, continuations: bool, modified: bool, discount: float | None) -> None:
        self.uses_continuations, self._modified, self._discount = continuations, modified, discount

    def prepare(self, tallies: Array, words: int) -> None:
        fitted = [self._fit(tally) for tally in tallies]
        fallback = FALLBACK_DISCOUNTS if self._modified else FALLBACK_DISCOUNTS[:1] * 3
        _warn_of_fallback(fitted, tallies)
        self._discounts = np.array([(0, *(discounts or fallback)) for discounts in fitted])

    def _fit(self, tally: Array) -> list[float] | None:
        if self._discount is not None:
            return [self._discount] * 3
        if not tally[1 : 4 if self._modified else 3].all():
            return None
        ratio = tally[1] / (tally[1] + 2 * tally[2])
        if not self._modified:
            return [ratio] * 3
        discounts = [count - (count + 1) * ratio * tally[count + 1] / tally[count] for count in (1, 2, 3)]
        return discounts if min(discounts) > 0 else None

    def retained(self, seen: Observed) -> Array:
        retained: Array = seen.counts - self._discounts[seen.depth].take(seen.counts, mode="clip")
        return retained


class Katz(Estimator):
    """Good-Turing discounts for low counts. What they free goes only to the words that a context has not seen."""

    def prepare(self, tallies: Array, words: int) -> None:
        fitted = [_katz_discounts(tally) for tally in tallies]
        _warn_of_fallback(fitted, tallies)
        self._discounts = [
            np.array([0, *discounts, 0] if discounts else [0, *FALLBACK_DISCOUNTS]) for discounts in fitted
        ]

    def retained(self, seen: Observed) -> Array:
        discounts = self._discounts[seen.depth].take(seen.counts, mode="clip")
        # A context with high counts only would leave nothing for new words, so it gets one more observation.
        undiscounted = np.bincount(seen.contexts, discounts, len(seen.totals)) == 0
        retained: Array = (seen.counts - discounts) * (seen.totals / (seen.totals + undiscounted)).take(seen.contexts)
        return retained

    def estimate(self, seen: Observed) -> tuple[Array, Array]:
        own, spare = self._shares(seen)
        unseen = 1 - np.bincount(seen.contexts, seen.lower * (own > 0), len(spare))
        # Where no word is left to take the spare mass, all words share it.
        crowded = unseen < 1e-6
        factors = spare / np.where(crowded, 1, unseen)
        backs_off = (own == 0) | crowded.take(seen.contexts)
        return own + factors.take(seen.contexts) * seen.lower * backs_off, factors


class StupidBackoff(Estimator):
    """Relative frequencies, times a constant at each back-off (Brants et al. 2007). They do not sum to one."""

    def estimate(self, seen: Observed) -> tuple[Array, Array]:
        frequencies = np.maximum(seen.counts, _STUPID_FACTOR) / seen.totals.take(seen.contexts)
        return frequencies, np.full(len(seen.totals), _STUPID_FACTOR)


def good_turing(counts: Iterable[int]) -> dict[int, float]:
    """The plain Good-Turing formula: for each count, the probability of one item seen that often.

    Under 0 stands the probability of all unseen items together. Nothing is smoothed or normalised.
    """
    tally = Counter(count for count in counts if count > 0)
    total = sum(count * items for count, items in tally.items())
    if not total:
        raise InputError("Good-Turing needs at least one count above zero")
    return {0: tally[1] / total} | {count: _adjusted_count(tally, count) / total for count in sorted(tally)}


def _adjusted_count(tally: Counter[int] | Array, count: int) -> float:
    return float((count + 1) * tally[count + 1] / tally[count])


def _katz_discounts(tally: Array) -> list[float] | None:
    """What each count from 1 up loses, for the highest limit at which every loss is possible."""
    for limit in range(_KATZ_LIMIT, 1, -1):
        if tally[1 : limit + 1].all() and (trusted := (limit + 1) * tally[limit + 1] / tally[1]) < 1:
            discounts = [(count - _adjusted_count(tally, count)) / (1 - trusted) for count in range(1, limit + 1)]
            if all(0 < discount < count for count, discount in enumerate(discounts, 1)):
                return discounts
    return None


def _warn_of_fallback(fitted: Sequence[object], tallies: Array) -> None:
    orders = [str(depth + 1) for depth, found in enumerate(fitted) if found is None and tallies[depth].any()]
    if orders:
        message = f"too few rare n-grams to fit the discounts of order {', '.join(orders)}; using fallback discounts"
        warnings.warn(message, RescorerWarning, stacklevel=2)
