"""The default weights of `Rescorer` and `CtcDecoder`, fitted on LibriSpeech dev-clean alone.

N-best weights come from the first 1,000 ESPnet lists, and CTC weights from those and the seeded `synthetic_frames`.

    python -m recipes.rescoring_weights --data DIR --cache DIR
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recipes.datasets import Record, read_set
from rescorer import CtcDecoder, Rescorer, Weights
from rescorer.archive import BUILT_IN
from rescorer.rescoring.fitting import choices_of, errors_of
from rescorer.rescoring.hypotheses import HypothesisList, counted_features, rank_features
from rescorer.rescoring.passes import Passes
from rescorer.rescoring.ranking import DOUBT_MARGIN, in_doubt, neural_features
from rescorer.tuning import Choices, fit_weights

SET, LISTS = "nbest/espnet100h-dev-clean", 1000
# Rough weights that decide which texts are gathered, and from which each fit starts.
LIST_START = {"first_pass": 0.55, "rank": -0.1, "ngram": 0.14, "words": -0.6, "unknown": -2.2, "nonwords": -0.6}
LIST_START |= {"spelling": 0.07, "repeats": 0.2, "dropped": -1.4}
EXPANSION_START = {"candidates": -0.6, "candidate_odds": 0.65, "candidate_doubt": 0.25, "candidate_recalled": 0.6}
EXPANSION_START |= {"recombined": 0.1}
CTC_START = {"first_pass": 0.5, "ngram": 0.3, "unknown": -2.5, "nonwords": -0.7, "spelling": 0.15, "words": 0.4}
WIDE_MARGIN = 4.0
# Defaults must suit other recognisers too, so these may not follow one recogniser's quirks all the way. Each is a
# range for the weight over that of `first_pass`.
RANGES = {"words": (-1, np.inf), "rank": (-np.inf, 0), "dropped": (-np.inf, -2.5)}
FUSED_WEIGHT = 0.5  # of the neural model, in lists that imitate a first pass with a strong model of its own

Values = dict[str, float]
Lists = list[tuple[HypothesisList, np.ndarray]]  # each with its rows' errors


def fit_beside(lists: Lists, fixed: Values, start: Values) -> tuple[float, Values]:
    """Fit the weights in `start`, and one factor for all the `fixed` ones."""
    choices = choices_of(*zip(*lists, strict=True), [*fixed, *start])
    together = choices.features[:, : len(fixed)] @ list(fixed.values())
    features = np.column_stack([together, choices.features[:, len(fixed) :]])
    factor, *rest = fit_weights(Choices(features, choices.errors, choices.sizes), np.array([1.0, *start.values()]))
    return factor, dict(zip(start, rest, strict=True))


def fit_in_range(lists: Lists, start: Values) -> Values:
    """Weights that leave their range are tied to its edge, and the rest are fitted again."""
    free = dict(start)
    tied = {"first_pass": free.pop("first_pass")}
    while True:
        factor, found = fit_beside(lists, tied, free)
        ratios = {name: weight / (factor * tied["first_pass"]) for name, weight in found.items() if name in RANGES}
        strays = {name: edge for name, ratio in ratios.items() if (edge := np.clip(ratio, *RANGES[name])) != ratio}
        if not strays:
            return {name: factor * weight for name, weight in tied.items()} | found
        tied |= {name: edge * tied["first_pass"] for name, edge in strays.items()}
        free = {name: weight for name, weight in free.items() if name not in strays}


def fit_added(lists: Lists, known: Values, start: Values) -> Values:
    """`known`, with weights for features that matter only in these lists."""
    factor, found = fit_beside(lists, known, start)
    return known | {name: weight / factor for name, weight in found.items()}


def gathered(
    ranker: Rescorer | CtcDecoder, items: Iterable[Any], rows: Sequence[Record], margin: float, use_context: bool
) -> tuple[Lists, Lists]:
    """Whole lists, and the rows within `margin` of their best with the neural feature."""
    utterances = ranker.tuning_lists(items, [row["recording"] for row in rows] if use_context else None)
    lists = [each.listed for each in utterances]
    errors = [errors_of(listed, row["reference"]) for listed, row in zip(lists, rows, strict=True)]
    chosen = [in_doubt(each.listed.scores(each.passes.fast), margin) for each in utterances]
    short = neural_features(ranker.neural, utterances, chosen, None)
    their_errors = [counts[places] for counts, places in zip(errors, chosen, strict=True)]
    return list(zip(lists, errors, strict=True)), list(zip(short, their_errors, strict=True))


def only_supplied(lists: Lists) -> Lists:
    rows = [np.flatnonzero(listed.features["recombined"] + listed.features["candidates"] == 0) for listed, _ in lists]
    pairs = zip(lists, rows, strict=True)
    return [(listed.select(kept), errors[kept]) for (listed, errors), kept in pairs if len(kept)]


def as_if(lists: Lists, *, scored: bool = True, fused: float = 0.0) -> Lists:
    """The lists as they would be without their scores, or from a first pass with the neural model fused in."""
    changed = []
    for listed, errors in lists:
        scores = listed.features["first_pass"].copy()
        if fused:
            scores += fused * (listed.features["neural"] + 0.5 * listed.features["words"])
        order = np.argsort(-scores, kind="stable")
        other = listed.select(order).with_features(
            rank_features(scores[order] * scored, np.arange(1.0, len(order) + 1))
        )
        changed.append((other.with_features(counted_features(other)), errors[order]))
    return changed


def save(task: str, fast: Values, final: Values) -> None:
    # A glossary term gets back what the language models charge for it.
    fast, final = ({**each, "glossary": each["ngram"] + each.get("neural", 0)} for each in (fast, final))
    values = {name: round(float(weight), 3) for name, weight in Passes(fast, final).values().items() if weight}
    Weights(task, values).save(BUILT_IN / f"{task}.weights.json")


def fit_rescoring(data: Path, cache: Path) -> None:
    """Write `nbest.weights.json` and `ctc.weights.json`. `cache` keeps the synthetic frames."""
    rows = read_set(data, SET)
    ranker = Rescorer(expand=True, weights=Weights("nbest", LIST_START | EXPANSION_START))
    whole, doubtful = gathered(ranker, [row["hypotheses"] for row in rows[:LISTS]], rows[:LISTS], WIDE_MARGIN, True)
    plain_whole, plain_doubtful = only_supplied(whole), only_supplied(doubtful)
    both_kinds = as_if(plain_doubtful) + as_if(plain_doubtful, fused=FUSED_WEIGHT)
    found = []
    for lists, plain, extra in ((whole, plain_whole, {}), (doubtful, plain_doubtful, {"neural": 0.3})):
        weights = fit_in_range(plain, LIST_START | extra)
        weights = fit_added(as_if(plain, scored=False), weights, {"order": -1.0})
        weights = fit_added(both_kinds, weights, {"neural_counted" if extra else "counted": -0.4})
        found.append(fit_added(lists, weights, EXPANSION_START))
    save("nbest", *found)

    if not (path := cache / "frames.npz").exists():
        from recipes.synthetic_frames import make_frames

        np.savez_compressed(path, **make_frames(data))
    stored, by_id = np.load(path), {row["id"]: row for row in rows}
    labels = json.loads((data / "ctc/labels.json").read_text())
    decoder = CtcDecoder(labels, neural=ranker.neural, weights=Weights("ctc", CTC_START))
    whole, doubtful = gathered(decoder, stored.values(), [by_id[name] for name in stored], DOUBT_MARGIN, False)
    # Synthetic speech alone asks for too much language model, so the lists of real speech join it.
    start = CTC_START | {"repeats": 0.2}
    fast = fit_in_range(whole + plain_whole, start)
    save("ctc", fast, fit_in_range(doubtful + plain_doubtful, start | {"ngram": 0.1, "neural": 0.3}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    arguments = parser.parse_args()
    fit_rescoring(arguments.data, arguments.cache)
