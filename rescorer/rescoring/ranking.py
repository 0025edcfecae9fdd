"""The two passes over a list of hypotheses. The n-gram pass ranks all; the neural pass decides what is in doubt."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.rescoring.consensus import least_risk, word_confidences
from rescorer.rescoring.hypotheses import NOT_SUPPLIED, Hypothesis, HypothesisList, Word, counted_features
from rescorer.rescoring.neural_pass import Rivals, neural_differences
from rescorer.rescoring.passes import Passes

DOUBT_MARGIN, MOST_IN_DOUBT = 3.0, 40


class Utterance(NamedTuple):
    listed: HypothesisList
    passes: Passes
    context: str = ""

    def favourite(self) -> str:
        """The best text of the n-gram pass."""
        return self.listed.texts[self.listed.scores(self.passes.fast).argmax()] if self.listed.texts else ""


class Ranked(NamedTuple):
    listed: HypothesisList
    scores: Array
    neural_rows: Mapping[int, dict[str, float]]  # the features of the rows that had the neural pass


def in_doubt(scores: Array, margin: float = DOUBT_MARGIN) -> Array:
    """The rows that go on to the neural pass, best first."""
    order = np.argsort(-scores, kind="stable")[:MOST_IN_DOUBT]
    return order[scores[order] >= scores[order[:1]] - margin]


def neural_features(
    model: LanguageModel, utterances: Sequence[Utterance], rows: Sequence[Array], threads: int | None
) -> list[HypothesisList]:
    """Those rows of each list, with the feature `neural`."""
    short = [each.listed.select(chosen) for each, chosen in zip(utterances, rows, strict=True)]
    asked = {
        number: Rivals(listed.texts, utterances[number].context, listed.continues)
        for number, listed in enumerate(short)
        if len(listed.texts) > 1
    }
    answers = dict(zip(asked, neural_differences(model, list(asked.values()), threads), strict=True))
    scored = []
    for number, listed in enumerate(short):
        listed = listed.with_features({"neural": answers.get(number, np.zeros(len(listed.texts)))})
        scored.append(listed if listed.indices is None else listed.with_features(counted_features(listed)))
    return scored


def rank(utterances: Sequence[Utterance], neural: LanguageModel | None, threads: int | None) -> list[Ranked]:
    first = [Ranked(listed, listed.scores(passes.fast), {}) for listed, passes, _ in utterances]
    if neural is None or not any(each.passes.final.get("neural") for each in utterances):
        return first
    rows = [in_doubt(ranked.scores) for ranked in first]
    short = neural_features(neural, utterances, rows, threads)
    return list(map(_after_neural_pass, first, rows, short, (each.passes.final for each in utterances)))


def _after_neural_pass(first: Ranked, rows: Array, short: HypothesisList, weights: Mapping[str, float]) -> Ranked:
    if not len(rows):
        return first
    fast, final = first.scores, short.scores(weights)
    # The rest keep their distance from the favourite, but stay below all that were in doubt.
    scores = fast + min(final[0] - fast[rows[0]], final.min() - fast[rows[-1]])
    scores[rows] = final
    return Ranked(first.listed, scores, dict(zip(rows.tolist(), short.rows(slice(None)), strict=True)))


def results(ranked: Ranked, count: int | None, mbr: bool) -> list[Hypothesis]:
    """The `count` best rows, or all. The first has its `words`."""
    listed, scores = ranked.listed, ranked.scores.tolist()
    if not scores:
        return []
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    odds = np.exp(ranked.scores - scores[order[0]])
    shares = (odds / odds.sum()).tolist()
    texts, likelihoods = [listed.texts[row] for row in order], [shares[row] for row in order]
    if mbr:
        order.insert(0, order.pop(least_risk(texts, likelihoods)))
    order = order[:count]
    best = listed.texts[order[0]]
    starts, ends = listed.frames[order[0]].T.tolist() if listed.frames else (repeat(None), repeat(None))
    words = tuple(map(Word, best.split(), word_confidences(best, texts, likelihoods), starts, ends))
    hypotheses = []
    for row, known in zip(order, listed.rows(order), strict=True):
        index = None if listed.indices is None or listed.indices[row] == NOT_SUPPLIED else int(listed.indices[row])
        features = ranked.neural_rows.get(row, known)
        hypotheses.append(Hypothesis(listed.texts[row], scores[row], features, shares[row], index, words))
        words = ()
    return hypotheses
