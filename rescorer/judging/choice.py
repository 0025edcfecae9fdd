"""From odds to confidences, and to the edits that get made."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError
from rescorer.judging.proposals import GLOSSARY, JUDGED, KINDS
from rescorer.kernels import Array

# By default an edit is made if it is likelier to be right than harmful, and this likely to be right.
LEAST_CONFIDENCE = 1 / 3
_LEAST_ODDS = math.log(LEAST_CONFIDENCE / (1 - LEAST_CONFIDENCE))
_MOST_NEURAL_GAIN = 30
# What tuning may weigh: the margins of the spelling judge and of the rest, the models' gains, and each kind of edit.
TUNABLE = ("judge", "rules", "ngram", "neural", *KINDS)
UNTUNED = {name: float(name in ("judge", "rules")) for name in TUNABLE}


class Verdicts(NamedTuple):
    """One value for each proposal."""

    confidence_odds: Array  # log odds of being right, against all else
    margin: Array  # above zero for the edits that are worth making

    @classmethod
    def of(cls, log_odds: Array, still_wrong: Array) -> "Verdicts":
        odds = log_odds - np.logaddexp(0, still_wrong)
        return cls(odds, np.minimum(log_odds, odds - _LEAST_ODDS))


class ChoiceRule:
    """The default rule, or the user's in its place."""

    def __init__(self, min_confidence: float | None = None, weights: Mapping[str, float] | None = None) -> None:
        values = UNTUNED | dict(weights or {})
        if strange := values.keys() - UNTUNED.keys():
            raise InputError(f"correction has no weight called {min(strange)!r}; it has {', '.join(TUNABLE)}")
        self._min_confidence = min_confidence
        self._weights = None if weights is None else np.array(list(values.values()))

    def verdicts(self, rows: Array) -> Verdicts:
        odds, margin = _untuned(rows)
        if self._weights is not None:
            tuned = tunable_features(rows) @ self._weights
            odds, margin = odds + tuned - margin, tuned
        if self._min_confidence is not None:
            # An edit of exactly that confidence is made too.
            margin = probabilities(odds) - np.nextafter(self._min_confidence, -1)
        return Verdicts(odds, margin)


def _untuned(rows: Array) -> Verdicts:
    odds, margin = Verdicts.of(rows["log_odds"], rows["still_wrong"])
    return Verdicts(odds, margin - rows["caution"])


def tunable_features(rows: Array) -> Array:
    """float64 (proposals, TUNABLE)."""
    margin = _untuned(rows).margin
    by_judge = (rows["basis"] == JUDGED) & (rows["kind"] != GLOSSARY)
    neural = np.clip(rows["neural_gain"], -_MOST_NEURAL_GAIN, _MOST_NEURAL_GAIN)
    kinds = np.eye(len(KINDS))[rows["kind"]]
    return np.column_stack([margin * by_judge, margin * ~by_judge, rows["ngram_gain"], neural, kinds])


def choose(places: Array, margin: Array) -> Array:
    """The rows of positive margin that no better one overlaps, in order. `places` have `text`, `start` and `end`."""
    rows = (margin > 0).nonzero()[0]
    if len(rows) < 2:
        return rows
    rows = rows[np.argsort(-margin[rows], kind="stable")]
    own = places.take(rows)
    spans = zip(place_keys(own, "start").tolist(), place_keys(own, "end").tolist(), strict=True)
    taken, chosen = set[int](), []
    for row, (start, end) in zip(rows.tolist(), spans, strict=True):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            chosen.append(row)
    return np.sort(chosen)


def place_keys(places: Array, field: str) -> Array:
    """Offsets that rise through the whole batch, with a wide gap between texts."""
    keys: Array = places["text"] << 32 | places[field]
    return keys


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(0.5 * log_odds)


def probabilities(log_odds: Array) -> Array:
    chances: Array = 0.5 + 0.5 * np.tanh(0.5 * log_odds)
    return chances


def log_odds_of(chance: float) -> float:
    return math.log(chance / (1 - chance))
