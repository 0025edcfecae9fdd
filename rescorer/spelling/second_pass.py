"""The neural pass: the edits that the first pass leaves in doubt are tried in their context, and judged again."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rescorer.judging.choice import choose
from rescorer.judging.network import as_matrix, feature_row
from rescorer.judging.neural_gains import GAIN_FEATURES, GAIN_ROW, Question, neural_gains
from rescorer.judging.places import best_neighbour, best_rival, nearby, overlapping
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.gate import with_logits
from rescorer.spelling.judges import GATE_FEATURES, SECOND_FEATURES, second_judge, verdicts_of
from rescorer.text.edits import Patch

_LENIENCE = 0.7  # edits of nearly enough margin are made while others are tried, as errors come in clusters
_MOST_ROUNDS = 5
_DECIDED_ODDS = (-4.5, 3.0)  # beyond which a change nearby will not turn the verdict
_GAIN_WEIGHT = 0.55  # about what a nat of neural gain adds to the log odds
_NO_RIVAL = -10.0
_INHERITED = [GATE_FEATURES.index(name) for name in SECOND_FEATURES if name in GATE_FEATURES]
_SECOND_ROW = feature_row(SECOND_FEATURES)


class SecondPass:
    """Neural scores for one batch's proposals. `gains` has a GAIN_ROW for each, which is zero until it is measured."""

    def __init__(
        self, model: LanguageModel, texts: Sequence[str], first: FirstPass, logits: Array, threads: int | None
    ) -> None:
        self._model, self._texts, self._threads = model, texts, threads
        self._proposals, self.places = first.proposals, first.proposals.rows
        self.first_features, self.first_logits = first.features, logits
        self._settled = choose(self.places, verdicts_of(logits).margin + _LENIENCE)
        self.gains = np.zeros(len(logits), GAIN_ROW)

    def logits(self, rows: Array) -> Array:
        """Those of all proposals, once `rows` are judged again. Each round retries what the one before has stirred."""
        logits, stale = self.first_logits.copy(), rows
        for _ in range(_MOST_ROUNDS):
            if not len(stale):
                break
            self.measure(stale)
            logits[rows] = second_judge().logits(self.features(rows))
            odds, margin = verdicts_of(logits)
            before, self._settled = self._settled, choose(self.places, margin + _LENIENCE)
            moved = np.setxor1d(before, self._settled)
            undecided = rows[(odds[rows] > _DECIDED_ODDS[0]) & (odds[rows] < _DECIDED_ODDS[1])]
            mine, theirs = nearby(self.places, undecided, moved)
            stale = np.unique(undecided[mine[~overlapping(self.places, undecided[mine], moved[theirs])]])
        return logits

    def measure(self, rows: Array) -> None:
        settled = self._patches(self._settled)
        questions = [Question(self._texts[text], trials, settled[text]) for text, trials in self._patches(rows).items()]
        if questions:
            self.gains[rows] = np.concatenate(neural_gains(self._model, questions, self._threads))

    def features(self, rows: Array) -> Array:
        """A record of SECOND_FEATURES for each of these measured rows."""
        places, settled, gains = self.places, self._settled, self.gains[rows]
        features = np.zeros(len(rows), _SECOND_ROW)
        known = with_logits(self.first_features, self.first_logits, rows)
        as_matrix(features)[:, : len(_INHERITED)] = known[:, _INHERITED]
        for name in GAIN_FEATURES:
            features[name] = np.clip(gains[name], -30, 30)
        original = np.maximum(gains["neural_replacement"] - gains["neural_word_gain"], -40)
        features["neural_original"], features["neural_per_letter"] = original, original / (features["length"] + 1)
        gain, first_odds = features["neural_gain"], verdicts_of(self.first_logits[rows]).confidence_odds
        strength = _GAIN_WEIGHT * (gain - features["cost"]) + 0.5 * np.clip(first_odds, -6, 4)

        own = places[rows]
        features["neural_margin"] = np.clip(gain - best_rival(own, gain, _NO_RIVAL), -12, 12)
        features["rival_merit"] = np.clip(strength - best_rival(own, strength, _NO_RIVAL), -8, 8)
        features["neural_evidence"] = best_neighbour(own, np.minimum(strength + 2, 6), 0)

        one, other = nearby(places, rows, settled)
        changes = np.bincount(one[~overlapping(places, rows[one], settled[other])], minlength=len(rows))
        features["settled_near"] = np.log1p(changes)
        return features

    def _patches(self, rows: Array) -> dict[int, list[Patch]]:
        by_text = defaultdict(list)
        for proposal in self._proposals.spelled(rows, self._texts):
            by_text[proposal.text].append(Patch(proposal.start, proposal.end, proposal.replacement))
        return by_text
