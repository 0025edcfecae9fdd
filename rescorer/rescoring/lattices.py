"""From a lattice to a list of its best texts, and the weights that suit the recogniser that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rescorer.lattice.graph import Lattice
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.rescoring.passes import Passes
from rescorer.rescoring.ranker import Ranker

_BEAM, _WIDTH = 12.0, 24
_SCALED_WITH_MODEL = ("unknown", "spelling", "repeats", "glossary")


def best_paths(
    lattice: Lattice, ranker: Ranker, settings: Sequence[Mapping[str, float]], context: str, count: int
) -> HypothesisList:
    """The `count` best texts under each set of weights, with the sums of their arcs' features."""
    features = ranker.features
    numbers: dict[str, int] = {}
    phrase_of_arc = [numbers.setdefault(word, len(numbers)) for word in lattice.words]
    forms, by_phrase = ranker.word_features(list(numbers), context)
    columns = dict(zip(lattice.feature_names, lattice.features.T, strict=True))
    columns |= {name: values[phrase_of_arc] for name, values in by_phrase.items()}
    arcs = HypothesisList([forms[phrase] for phrase in phrase_of_arc], columns)
    found: dict[str, list[int]] = {}
    for weights in settings:
        model_weight = weights.get("ngram", 0.0)
        scored = replace(lattice, words=arcs.texts, features=arcs.scores(weights)[:, None], feature_names=("score",))
        search_weights = {"lm": model_weight, "unknown": -model_weight * features.unknown_logprob}
        scale = max(abs(model_weight), abs(weights.get("first_pass", 0.0)), 1.0)
        for path in scored.search(features.model, search_weights, beam=_BEAM * scale, width=_WIDTH).best(count):
            found.setdefault(" ".join(filter(None, (lattice.words[arc] for arc in path.arcs))), path.arcs)
    totals = np.array([lattice.features[path].sum(axis=0) for path in found.values()])
    return HypothesisList(list(found), dict(zip(lattice.feature_names, totals.T, strict=True)))


def in_place_of_old_model(defaults: Passes, share: float, own_features: Sequence[str] = ()) -> Passes:
    """Weights under which the new language models have `share` of a total weight of 1, and the old one the rest.

    The bonus for each word goes: it offsets language model weight that is added, and here none is.
    """

    def rescaled(weights: Mapping[str, float]) -> dict[str, float]:
        factor = share / (weights["ngram"] + weights.get("neural", 0.0))
        scaled = {name: factor * weights.get(name, 0.0) for name in ("ngram", "neural", *_SCALED_WITH_MODEL)}
        return dict.fromkeys(own_features, 1.0) | {"first_pass": 1.0, "old_lm": -share} | scaled

    return Passes(rescaled(defaults.fast), rescaled(defaults.evenly_shared().final))


def beside_end_to_end_model(for_lists: Passes) -> Passes:
    """The weights of lists, less their charge for each word: a lattice offers many more ways to drop one."""
    return Passes({**for_lists.fast, "words": 0.0}, {**for_lists.final, "words": 0.0})
