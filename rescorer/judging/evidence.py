"""Evidence that the judges have not seen. Each piece gives log odds to add to the proposals."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.judging.choice import log_odds_of
from rescorer.judging.proposals import GLOSSARY, JUDGED, Proposals
from rescorer.kernels import Array
from rescorer.text.hints import Hints
from rescorer.weights import Weights

WEIGHTS_FILE = BUILT_IN / "evidence.weights.json"
_LEAST_SURE, _MOST_SURE = 0.2, 0.99  # the probabilities that are believed
# A recogniser is often sure of the common words that it hears in place of a term. These are set by rule.
_TRUST_FOR_TERMS, _USUAL_FOR_TERMS, _MOST_FOR_TERMS = 0.5, math.log(4), math.log(49)


def with_evidence(proposals: Proposals, hints: Sequence[Hints]) -> Proposals:
    if not len(proposals.rows) or not any(own.confidences for own in hints):
        return proposals
    rows = proposals.rows.copy()
    shift = recogniser_doubt(rows, hints) * (rows["basis"] == JUDGED)
    rows["log_odds"] += shift
    rows["still_wrong"] += shift
    return proposals._replace(rows=rows)


def recogniser_doubt(rows: Array, hints: Sequence[Hints]) -> Array:
    """More where the recogniser doubted a word, less where it was sure."""
    sure, weights = sureness(rows, hints), _weights()
    for_words = weights["trust"] * (weights["usual"] - sure)
    for_terms = _TRUST_FOR_TERMS * (_USUAL_FOR_TERMS - np.minimum(sure, _MOST_FOR_TERMS))
    return np.nan_to_num(np.where(rows["kind"] == GLOSSARY, for_terms, for_words))


def sureness(rows: Array, hints: Sequence[Hints]) -> Array:
    """The recogniser's log odds of the least sure word that each proposal replaces, or NaN."""
    odds = np.full(len(rows), np.nan)
    for number in np.unique(rows["text"]).tolist():
        words = sorted(word for word in hints[number].confidences if math.isfinite(word[2]))
        starts, ends, probabilities = np.array(words, np.float64).reshape(-1, 3).T
        own = np.flatnonzero(rows["text"] == number)
        firsts, stops = ends.searchsorted(rows["start"][own], "right"), starts.searchsorted(rows["end"][own])
        for row, first, stop in zip(own.tolist(), firsts.tolist(), stops.tolist(), strict=True):
            if first < stop:
                odds[row] = log_odds_of(min(max(probabilities[first:stop].min(), _LEAST_SURE), _MOST_SURE))
    return odds


@cache
def _weights() -> Mapping[str, float]:
    return Weights.load(WEIGHTS_FILE).values
