"""The proofreader's pass: its view of each proposal that is not hopeless, as features for a judge."""

from collections.abc import Sequence

import numpy as np

from rescorer.judging.choice import probabilities
from rescorer.judging.network import as_matrix, feature_row
from rescorer.judging.places import best_neighbour, best_rival
from rescorer.judging.proofreader import VIEW_FEATURES, Memory, proofreader
from rescorer.kernels import Array
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.gate import likeliest, with_logits
from rescorer.spelling.judges import PROOFREAD_FEATURES, verdicts_of

# The first judge's odds. Against a recogniser that writes capitals, and so is strong, a far-fetched edit never wins.
_HOPELESS_ODDS, _HOPELESS_AGAINST_STRONG = -8.0, -5.5
_MOST_PER_WORD = 8
_FARTHEST_VIEW, _MOST_PIECES, _NO_RIVAL = 14, 5, -12.0
_ASSUMED_WORDS = 10  # right ones, so that one doubt does not make a short text noisy
_PROOFREAD_ROW = feature_row(PROOFREAD_FEATURES)


def hopeless_odds(features: Array) -> Array:
    """For each proposal, the first judge's odds below which it is not worth the proofreader's time."""
    return np.where(features["speech"] * features["cased"], _HOPELESS_AGAINST_STRONG, _HOPELESS_ODDS)


def proofread(
    texts: Sequence[str],
    first: FirstPass,
    logits: Array,
    threads: int | None,
    memory: Memory | None = None,
    hopeless: Array | float = _HOPELESS_ODDS,
) -> FirstPass:
    """The proposals that were read, each with a record of PROOFREAD_FEATURES."""
    odds = verdicts_of(logits).confidence_odds
    rows = likeliest(first.proposals.rows, odds, np.flatnonzero(odds > hopeless), _MOST_PER_WORD)
    features, known = np.zeros(len(rows), _PROOFREAD_ROW), with_logits(first.features, logits, rows)
    as_matrix(features)[:, : known.shape[1]] = known
    views = proofreader().views(texts, first.proposals.spelled(rows, texts), threads, memory)
    for name in VIEW_FEATURES:
        features[name] = np.clip(views[name], -_FARTHEST_VIEW, _MOST_PIECES if "pieces" in name else _FARTHEST_VIEW)
    proposals = first.proposals.take(rows)
    _compare(features, proposals.rows, odds[rows], np.array([text.count(" ") for text in texts]))
    return first._replace(proposals=proposals, features=features)


def _compare(features: Array, places: Array, first_odds: Array, words: Array) -> None:
    """With its rivals, its neighbours and the rest of its text."""
    wrong = (features["starts_wrong"] + features["ends_wrong"]) / 2
    fit = np.minimum(np.minimum(features["right_start"], features["right_end"]), 0)
    view = features["view_odds"] = np.maximum(wrong + fit, -_FARTHEST_VIEW)
    strength = (np.minimum(view, 4) + np.minimum(first_odds, 4)) / 2
    features["view_margin"] = np.clip(view - best_rival(places, view, _NO_RIVAL), -8, 8)
    features["view_merit"] = np.clip(strength - best_rival(places, strength, _NO_RIVAL), -8, 8)
    features["view_nearby"] = best_neighbour(places, strength, -5)
    chances, texts = probabilities(strength - 1), places["text"]
    elsewhere = np.maximum(np.bincount(texts, chances)[texts] - chances, 0)
    features["view_noise"] = np.log(0.002 + elsewhere / (words[texts] + _ASSUMED_WORDS))
