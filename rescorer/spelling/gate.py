"""Which proposals the neural model is asked about: those whose fate its answer may change."""

import numpy as np

from rescorer.judging.choice import choose, place_keys
from rescorer.judging.network import Judge, as_matrix
from rescorer.judging.places import overlaps_any
from rescorer.kernels import Array
from rescorer.spelling.judges import verdicts_of

_HOPELESS_ODDS, _CERTAIN_ODDS = -5.5, 3.2  # once proofread
_MOST_PER_WORD = 4
_FARTHEST_LOGIT = 10
LEAST_WORTH = -5.0  # the log odds of an error saved, for which a question is worth its time


def open_questions(places: Array, logits: Array) -> Array:
    """The likeliest few proposals at each word, unless one of them is certain. The gate was fitted to these."""
    odds = verdicts_of(logits).confidence_odds
    rows = np.flatnonzero(odds > _HOPELESS_ODDS)
    rows = rows[~overlaps_any(places, rows, np.flatnonzero(odds > _CERTAIN_ODDS))]
    return likeliest(places, odds, rows, _MOST_PER_WORD)


def likeliest(places: Array, odds: Array, rows: Array, most: int) -> Array:
    """Of these rows, the best few that start at each word, in order."""
    word = place_keys(places[rows], "start")
    order = np.lexsort((-odds[rows], word))
    rank = np.arange(len(rows)) - np.searchsorted(word, word[order])
    return np.sort(rows[order[rank < most]])


def with_logits(features: Array, logits: Array, rows: Array) -> Array:
    """What one judge saw and said, for the next."""
    return np.hstack([as_matrix(features)[rows], np.clip(logits[rows], -_FARTHEST_LOGIT, _FARTHEST_LOGIT)])


def worth_asking(gate: Judge, places: Array, features: Array, logits: Array, least: float = LEAST_WORTH) -> Array:
    """With a challenger goes the edit that it would have to beat."""
    rows = open_questions(places, logits)
    wanted = gate.logits(with_logits(features, logits, rows))[:, 0] > least
    leading = np.isin(rows, choose(places, verdicts_of(logits).margin))
    chosen: Array = rows[wanted | (leading & overlaps_any(places, rows, rows[wanted]))]
    return chosen
