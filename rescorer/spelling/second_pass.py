"""The neural pass: the edits that the first pass leaves in doubt are tried in their context, and judged again."""

from functools import cache
from itertools import groupby

import numpy as np

from rescorer.judging.network import Judge, load_judge
from rescorer.judging.neural_gains import CONTRAST_FEATURES, Change, Question, contrast
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.features import FEATURES
from rescorer.spelling.first_pass import Proposals
from rescorer.spelling.verdicts import JUDGES_FILE, Verdicts, choose

SECOND_FEATURES = (
    *FEATURES,
    *("first_futile", "first_right"),
    *CONTRAST_FEATURES,
    *("neural_margin", "rival_merit", "neural_evidence", "settled_near"),
)
# The first pass's log odds above which an edit is in doubt. The neural model knows most that the n-gram does not about
# the choice between two content words. Next to a likely edit less will do as well, since errors cluster.
_DOUBTFUL_ODDS, _DOUBTFUL_SPEECH_ODDS, _DOUBTFUL_CONTENT_ODDS, _ACCOMPANYING_ODDS = -3.5, -4.2, -5.2, -4.8
_LIKELY_ODDS, _CERTAIN_ODDS = -1.0, 3.2
_GATE_COLUMNS = [
    FEATURES.index(name)
    for name in ("speech", "ending_only", "tokens", "words", "old_valid", "old_topical", "new_topical")
]
_MOST_PER_WORD = 4
_LENIENCE = 0.7  # edits of nearly enough merit are made while others are tried, as errors come in clusters
_NEARBY = 45  # characters
_MOST_ROUNDS = 3
_GAIN_WEIGHT = 0.55  # about what a nat of neural gain adds to the log odds


@cache
def second_judge() -> Judge:
    return load_judge(JUDGES_FILE, "second", SECOND_FEATURES)


class SecondPass:
    """The neural scores of one block's doubtful proposals."""

    def __init__(self, model: LanguageModel, proposals: Proposals, first: Verdicts, threads: int | None) -> None:
        self._model, self._proposals, self._first, self._threads = model, proposals, first, threads
        self._wording = proposals.wording()
        self.settled = choose(proposals.places, first.merit + _LENIENCE)
        self.rows = _doubtful(proposals.places, proposals.features, first.log_odds)
        self.contrasts = np.zeros((len(proposals.places), len(CONTRAST_FEATURES)), np.float32)
        self._measure(self.rows)

    def verdicts(self) -> Verdicts:
        """Each round tries again the edits whose surroundings the round before has changed."""
        places, logits = self._proposals.places, self._first.logits.copy()
        for round_number in range(1, _MOST_ROUNDS + 1):
            logits[self.rows] = second_judge().logits(self.features())
            settled = choose(places, Verdicts.of(logits).merit + _LENIENCE)
            moved = np.setxor1d(settled, self.settled)
            mine, theirs = _nearby(places, self.rows, moved)
            stale = np.unique(mine[~_overlapping(places, self.rows[mine], moved[theirs])])
            if round_number == _MOST_ROUNDS or not len(stale):
                break
            self.settled = settled
            self._measure(self.rows[stale])
        return Verdicts.of(logits)

    def features(self) -> Array:
        """float32 (doubtful rows, SECOND_FEATURES)."""
        rows, places = self.rows, self._proposals.places
        scores = np.clip(self.contrasts[rows], -30, 30)
        strength = _GAIN_WEIGHT * (scores[:, 0] - self._proposals.features[rows, FEATURES.index("cost")])
        strength += 0.5 * np.clip(self._first.log_odds[rows], -6, 4)
        one, other = _nearby(places, rows, rows)
        rivals = _overlapping(places, rows[one], rows[other])
        best_gain, best_rival, support = np.full((3, len(rows)), [[-10.0], [-10.0], [0.0]], np.float32)
        against = rivals & (one != other)
        np.maximum.at(best_gain, one[against], scores[other[against], 0])
        np.maximum.at(best_rival, one[against], strength[other[against]])
        np.maximum.at(support, one[~rivals], np.minimum(strength[other[~rivals]] + 2, 6))
        settled = self.settled
        one, other = _nearby(places, rows, settled)
        around = np.bincount(one[~_overlapping(places, rows[one], settled[other])], minlength=len(rows))
        extras = [
            np.clip(scores[:, 0] - best_gain, -12, 12),
            np.clip(strength - best_rival, -8, 8),
            support,
            np.log1p(around),
        ]
        first = np.clip(self._first.logits[rows], -10, 10)
        return np.column_stack([self._proposals.features[rows], first, scores, *extras]).astype(np.float32)

    def _measure(self, rows: Array) -> None:
        proposals, questions = self._proposals, []
        numbers = proposals.places[:, 0].tolist()
        settled = {text: list(own) for text, own in groupby(self.settled.tolist(), numbers.__getitem__)}
        for text, own in groupby(rows.tolist(), numbers.__getitem__):
            trials, made = list(map(self._change, own)), list(map(self._change, settled.get(text, ())))
            questions.append(Question(proposals.texts[text], trials, made))
        if questions:
            self.contrasts[rows] = np.concatenate(contrast(self._model, questions, self._threads))

    def _change(self, row: int) -> Change:
        edit = self._wording.edit(row, self._proposals.texts[self._proposals.places.item(row, 0)])
        return edit.start, edit.end, edit.replacement


def _doubtful(places: Array, features: Array, log_odds: Array) -> Array:
    """The likeliest few proposals at each word, unless one of them is certain."""
    speech, ending_only, *needed = features[:, _GATE_COLUMNS].T
    content = (ending_only == 0) & (np.array(needed) == 1).all(0)
    least = np.where(speech, _DOUBTFUL_SPEECH_ODDS, np.where(content, _DOUBTFUL_CONTENT_ODDS, _DOUBTFUL_ODDS))
    rows, wanted = np.flatnonzero(log_odds > _ACCOMPANYING_ODDS), log_odds > least
    wanted[rows[_nearby(places, rows, np.flatnonzero(log_odds > _LIKELY_ODDS))[0]]] = True
    rows = np.flatnonzero(wanted)
    certain = np.flatnonzero(log_odds > _CERTAIN_ODDS)
    one, other = _nearby(places, rows, certain)
    rows = np.delete(rows, one[_overlapping(places, rows[one], certain[other])])
    word = places[rows, 0] << 32 | places[rows, 1]
    order = np.lexsort((-log_odds[rows], word))
    rank = np.arange(len(rows)) - np.searchsorted(word, word[order])
    return np.sort(rows[order[rank < _MOST_PER_WORD]])


def _nearby(places: Array, rows: Array, others: Array) -> tuple[Array, Array]:
    """Every pair of a row and another that start close together, as indices into `rows` and `others`."""
    mine, theirs = (places[some, 0] << 32 | places[some, 1] for some in (rows, others))
    low, high = np.searchsorted(theirs, mine - _NEARBY), np.searchsorted(theirs, mine + _NEARBY, "right")
    one = np.repeat(np.arange(len(rows)), high - low)
    return one, np.arange(len(one)) - np.repeat(np.cumsum(high - low) - high, high - low)


def _overlapping(places: Array, rows: Array, others: Array) -> Array:
    return (places[rows, 1] < places[others, 2]) & (places[others, 1] < places[rows, 2])  # type: ignore[no-any-return]
