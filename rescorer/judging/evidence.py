"""Evidence that the judges have not seen. Each piece gives log odds to add to the proposals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.judging.proposals import GLOSSARY, JUDGED, Proposals
from rescorer.kernels import Array
from rescorer.text.hints import Hints

_TRUST = 0.5  # how much of a recogniser's own log odds is believed
_LEAST_SURE = 0.2


class _Sureness(NamedTuple):
    usual: float  # a recogniser's log odds where an edit neither gains nor loses
    most: float  # the highest probability that is believed


_OF_WORDS, _OF_TERMS = _Sureness(2.0, 0.99), _Sureness(math.log(4), 0.98)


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
    shift = np.zeros(len(rows))
    for number in np.unique(rows["text"]).tolist():
        words = sorted(word for word in hints[number].confidences if math.isfinite(word[2]))
        starts, ends, probabilities = np.array(words, np.float64).reshape(-1, 3).T
        own = np.flatnonzero(rows["text"] == number)
        firsts, stops = ends.searchsorted(rows["start"][own], "right"), starts.searchsorted(rows["end"][own])
        for row, first, stop in zip(own.tolist(), firsts.tolist(), stops.tolist(), strict=True):
            if first < stop:
                usual, most = _OF_TERMS if rows["kind"][row] == GLOSSARY else _OF_WORDS
                sure = min(max(probabilities[first:stop].min(), _LEAST_SURE), most)
                shift[row] = _TRUST * (usual - math.log(sure / (1 - sure)))
    return shift
