"""The default weights of `Rescorer` and `CtcDecoder`, fitted on LibriSpeech dev-clean alone.

N-best weights come from the first 1,000 ESPnet lists; CTC weights from `synthetic_frames`. Nothing here is random.

    python -m recipes.rescoring_weights --data DIR --cache DIR [nbest] [ctc]
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from recipes.datasets import read_set
from rescorer import CtcDecoder, NeuralModel, Weights
from rescorer.archive import BUILT_IN
from rescorer.rescoring.fitting import choices_of, errors_of
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.rescoring.ranking import Passes, default_passes, in_doubt, neural_features
from rescorer.rescoring.tuning import Choices, fit_weights

SET, LISTS = "nbest/espnet100h-dev-clean", 1000
START = {"first_pass": 0.5, "ngram": 0.15, "unknown": -2.0, "nonwords": -1.0, "spelling": 0.1, "repeats": 0.2}
EXPANSION_START = {"candidates": -0.5, "candidate_odds": 0.6, "candidate_doubt": 0.2, "candidate_recalled": 0.5}
# Defaults must suit any recogniser and any model, so these may not take the signs that one recogniser's quirks would
# give them. Each is a range for the weight over that of `first_pass`.
RANGES = {
    "ngram": (0.1, np.inf),
    "spelling": (0.05, np.inf),
    "repeats": (0, np.inf),
    "words": (-1, np.inf),
    "rank": (-np.inf, 0),
    "unknown": (-np.inf, 0),
    "nonwords": (-np.inf, 0),
}

Values = dict[str, float]
Fit = Callable[[Sequence[HypothesisList], Sequence[np.ndarray], Values], Values]


def fit_beside(
    lists: Sequence[HypothesisList], errors: Sequence[np.ndarray], fixed: Mapping[str, float], start: Values
) -> tuple[float, Values]:
    """Fit the weights in `start`, and one factor for all the `fixed` ones."""
    choices = choices_of(lists, errors, [*fixed, *start])
    together = choices.features[:, : len(fixed)] @ list(fixed.values())
    features = np.column_stack([together, choices.features[:, len(fixed) :]])
    factor, *rest = fit_weights(Choices(features, choices.errors, choices.sizes), np.array([1.0, *start.values()]))
    return factor, dict(zip(start, rest, strict=True))


def fit_in_range(lists: Sequence[HypothesisList], errors: Sequence[np.ndarray], start: Values) -> Values:
    """Weights that leave their range are tied to its edge, and the rest are fitted again."""
    free, tied = dict(start), {"first_pass": start["first_pass"]}
    del free["first_pass"]
    while True:
        factor, found = fit_beside(lists, errors, tied, free)
        ratios = {name: weight / (factor * tied["first_pass"]) for name, weight in found.items() if name in RANGES}
        strays = {name: edge for name, ratio in ratios.items() if (edge := np.clip(ratio, *RANGES[name])) != ratio}
        if not strays:
            return {name: factor * weight for name, weight in tied.items()} | found
        tied |= {name: edge * tied["first_pass"] for name, edge in strays.items()}
        free = {name: weight for name, weight in free.items() if name not in strays}


def fit_added(lists: Sequence[HypothesisList], errors: Sequence[np.ndarray], known: Values, start: Values) -> Values:
    """`known`, with weights for features that only these lists have."""
    factor, found = fit_beside(lists, errors, known, start)
    return known | {name: weight / factor for name, weight in found.items()}


def save(task: str, fast: Values, final: Values) -> None:
    # A glossary term gets back what the language models charge for it.
    fast, final = ({**each, "glossary": each["ngram"] + each.get("neural", 0)} for each in (fast, final))
    values = {name: round(float(weight), 3) for name, weight in Passes(fast, final).values().items() if weight}
    Weights(task, values).save(BUILT_IN / f"{task}.weights.json")
    default_passes.cache_clear()


def doubtful(
    lists: Sequence[HypothesisList], errors: Sequence[np.ndarray], contexts: Sequence[str], fast: Values
) -> tuple[list[HypothesisList], list[np.ndarray]]:
    rows = [in_doubt(listed.scores(fast)) for listed in lists]
    short = neural_features(NeuralModel.load(), lists, rows, contexts, None)
    return short, [counts[chosen] for counts, chosen in zip(errors, rows, strict=True)]


def fit_ctc(data: Path, cache: Path) -> None:
    if not (path := cache / "frames.npz").exists():
        from recipes.synthetic_frames import make_frames

        np.savez_compressed(path, **make_frames(data))
    stored, labels = np.load(path), json.loads((data / "ctc/labels.json").read_text())
    reference_of = {row["id"]: row["reference"] for row in read_set(data, SET)}
    fast = START | {"ngram": 0.4, "words": 0.0}
    for _ in range(2):  # the second search is made with the first one's weights
        decoder = CtcDecoder(labels, weights=Weights("ctc", fast))
        lists, _, contexts = decoder.tuning_lists(stored.values())
        errors = [errors_of(listed, reference_of[name]) for listed, name in zip(lists, stored, strict=True)]
        fast = fit_in_range(lists, errors, fast)
    save("ctc", fast, fit_in_range(*doubtful(lists, errors, contexts, fast), fast | {"ngram": 0.15, "neural": 0.25}))
