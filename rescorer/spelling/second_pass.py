"""The neural pass: the edits that the first pass leaves in doubt are tried in their context, and judged again."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rescorer.judging.choice import choose, place_keys
from rescorer.judging.network import as_matrix, feature_row
from rescorer.judging.neural_gains import GAIN_FEATURES, GAIN_ROW, Question, neural_gains
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.features import FEATURES
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.judges import SECOND_FEATURES, second_judge, verdicts_of
from rescorer.text.edits import Patch

# The first pass's log odds above which an edit is in doubt. The neural model knows most that the n-gram does not about
# the choice between two content words. Next to a likely edit less will do as well, since errors cluster.
_DOUBTFUL_ODDS, _DOUBTFUL_SPEECH_ODDS, _DOUBTFUL_CONTENT_ODDS, _ACCOMPANYING_ODDS = -3.5, -4.2, -5.2, -4.8
_LIKELY_ODDS, _CERTAIN_ODDS = -1.0, 3.2
_OF_CONTENT_WORDS = ("tokens", "words", "old_valid", "old_topical", "new_topical")  # the features that are 1 for them
_MOST_PER_WORD = 4
_LENIENCE = 0.7  # edits of nearly enough margin are made while others are tried, as errors come in clusters
_NEARBY = 45  # characters
_MOST_ROUNDS = 3
_GAIN_WEIGHT = 0.55  # about what a nat of neural gain adds to the log odds
_NO_RIVAL = -10.0
_SECOND_ROW = feature_row(SECOND_FEATURES)


class SecondPass:
    """The neural scores of one batch's `doubtful` proposals. `gains` has a GAIN_ROW for every proposal."""

    def __init__(
        self, model: LanguageModel, texts: Sequence[str], first: FirstPass, logits: Array, threads: int | None
    ) -> None:
        self._model, self._texts, self._first, self._logits, self._threads = model, texts, first, logits, threads
        self._places, self._verdicts = first.proposals.rows, verdicts_of(logits)
        self._settled = choose(self._places, self._verdicts.margin + _LENIENCE)
        self.doubtful = _doubtful(self._places, first.features, self._verdicts.confidence_odds)
        self.gains = np.zeros(len(logits), GAIN_ROW)
        self._measure(self.doubtful)

    def logits(self) -> Array:
        """Each round tries again the edits whose surroundings the round before has changed."""
        places, rows, logits = self._places, self.doubtful, self._logits.copy()
        for round_number in range(1, _MOST_ROUNDS + 1):
            logits[rows] = second_judge().logits(self.features())
            settled = choose(places, verdicts_of(logits).margin + _LENIENCE)
            moved = np.setxor1d(settled, self._settled)
            mine, theirs = _nearby(places, rows, moved)
            stale = np.unique(mine[~_overlapping(places, rows[mine], moved[theirs])])
            if round_number == _MOST_ROUNDS or not len(stale):
                break
            self._settled = settled
            self._measure(rows[stale])
        return logits

    def features(self) -> Array:
        """A record of SECOND_FEATURES for each doubtful proposal."""
        rows, places, settled = self.doubtful, self._places, self._settled
        features = np.zeros(len(rows), _SECOND_ROW)
        as_matrix(features)[:, : len(FEATURES)] = as_matrix(self._first.features)[rows]
        features["first_futile"], features["first_right"] = np.clip(self._logits[rows], -10, 10).T
        for name in GAIN_FEATURES:
            features[name] = np.clip(self.gains[name][rows], -30, 30)
        gain = features["neural_gain"]
        strength = _GAIN_WEIGHT * (gain - features["cost"]) + 0.5 * np.clip(self._verdicts.confidence_odds[rows], -6, 4)

        one, other = _nearby(places, rows, rows)
        rivals = _overlapping(places, rows[one], rows[other])
        against = rivals & (one != other)
        best_gain, best_rival = np.full((2, len(rows)), _NO_RIVAL, np.float32)
        np.maximum.at(best_gain, one[against], gain[other[against]])
        np.maximum.at(best_rival, one[against], strength[other[against]])
        features["neural_margin"] = np.clip(gain - best_gain, -12, 12)
        features["rival_merit"] = np.clip(strength - best_rival, -8, 8)
        np.maximum.at(features["neural_evidence"], one[~rivals], np.minimum(strength[other[~rivals]] + 2, 6))

        one, other = _nearby(places, rows, settled)
        around = np.bincount(one[~_overlapping(places, rows[one], settled[other])], minlength=len(rows))
        features["settled_near"] = np.log1p(around)
        return features

    def _measure(self, rows: Array) -> None:
        settled = self._patches(self._settled)
        questions = [Question(self._texts[text], trials, settled[text]) for text, trials in self._patches(rows).items()]
        if questions:
            self.gains[rows] = np.concatenate(neural_gains(self._model, questions, self._threads))

    def _patches(self, rows: Array) -> dict[int, list[Patch]]:
        by_text = defaultdict(list)
        for proposal in self._first.proposals.spelled(rows, self._texts):
            by_text[proposal.text].append(Patch(proposal.start, proposal.end, proposal.replacement))
        return by_text


def _doubtful(places: Array, features: Array, odds: Array) -> Array:
    """The likeliest few proposals at each word, unless one of them is certain."""
    content = (features["ending_only"] == 0) & np.all([features[name] == 1 for name in _OF_CONTENT_WORDS], axis=0)
    least = np.where(
        features["speech"], _DOUBTFUL_SPEECH_ODDS, np.where(content, _DOUBTFUL_CONTENT_ODDS, _DOUBTFUL_ODDS)
    )
    rows, wanted = np.flatnonzero(odds > _ACCOMPANYING_ODDS), odds > least
    wanted[rows[_nearby(places, rows, np.flatnonzero(odds > _LIKELY_ODDS))[0]]] = True
    rows = np.flatnonzero(wanted)
    certain = np.flatnonzero(odds > _CERTAIN_ODDS)
    one, other = _nearby(places, rows, certain)
    rows = np.delete(rows, one[_overlapping(places, rows[one], certain[other])])
    word = place_keys(places[rows], "start")
    order = np.lexsort((-odds[rows], word))
    rank = np.arange(len(rows)) - np.searchsorted(word, word[order])
    return np.sort(rows[order[rank < _MOST_PER_WORD]])


def _nearby(places: Array, rows: Array, others: Array) -> tuple[Array, Array]:
    """Every pair of a row and another that start close together, as indices into `rows` and `others`."""
    mine, theirs = (place_keys(places[some], "start") for some in (rows, others))
    low, high = np.searchsorted(theirs, mine - _NEARBY), np.searchsorted(theirs, mine + _NEARBY, "right")
    one = np.repeat(np.arange(len(rows)), high - low)
    return one, np.arange(len(one)) - np.repeat(np.cumsum(high - low) - high, high - low)


def _overlapping(places: Array, rows: Array, others: Array) -> Array:
    starts, ends = places["start"], places["end"]
    overlaps: Array = (starts[rows] < ends[others]) & (starts[others] < ends[rows])
    return overlaps
