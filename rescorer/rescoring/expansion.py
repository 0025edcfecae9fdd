"""Going past an N-best list: its differences in new combinations, and the corrector's candidates among them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rescorer.correction.corrector import Corrector
from rescorer.kernels import Array
from rescorer.lattice.graph import Lattice
from rescorer.rescoring.differences import Difference, differences
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.rescoring.lattices import best_paths

if TYPE_CHECKING:
    pass

NEW_TEXTS = 60
_MOST_SOURCES = 20  # hypotheses whose differences are used
_MOST_PLACES = 1000
_STEADINESS = 0.05  # keeps the shares of differences that only occur together from running apart
_ARC_FEATURES = ("first_pass", "candidates", "candidate_odds")


class Expander:
    def __init__(self, features: TextFeatures) -> None:
        self._features = features

    def expand(self, listed: HypothesisList, weights: Mapping[str, float], context: str) -> HypothesisList:
        """The list, then the best new texts. A new text's first-pass score is an estimate, and never the highest."""
        if not listed.texts:
            return listed
        sources = np.argsort(listed.features["rank"], kind="stable")[:_MOST_SOURCES]
        split = [listed.texts[row].split() for row in sources]
        found = [differences(split[0], words) for words in split]
        # Whatever the first pass said, user's features included, is shared out among the differences.
        given = [name for name in listed.features if name not in ("rank", "order")]
        gaps = listed.matrix(given)[sources] - listed.matrix(given)[sources[0]]
        gaps[:, 0] -= listed.features["order"][sources]
        shares = _shares(found, gaps)
        arcs = {difference: [*share, 0.0, 0.0] for difference, share in shares.items()}
        if self._features.lexicon is not None:
            arcs |= self._candidates(split, found, shares, len(given))
        names = (*given, *_ARC_FEATURES[1:])
        paths = best_paths(_lattice(split[0], arcs, names), self._features, [weights], context, NEW_TEXTS)

        known = {tuple(text.split()) for text in listed.texts}
        new = paths.select(
            np.array([row for row, text in enumerate(paths.texts) if tuple(text.split()) not in known], int)
        )
        new.features["first_pass"] = np.minimum(new.features["first_pass"], 0)
        for name in given:
            new.features[name] += listed.features[name][sources[0]]
        better = np.searchsorted(np.sort(-listed.features["first_pass"]), -new.features["first_pass"], side="right")
        new.features |= {"rank": np.log(1.0 + better), "recombined": 1.0 * (new.features["candidates"] == 0)}
        names = tuple(dict.fromkeys([*listed.features, *new.features]))
        columns = np.concatenate([listed.matrix(names), new.matrix(names)]).T
        return HypothesisList(
            listed.texts + new.texts, dict(zip(names, columns, strict=True)), listed.supplied, max(listed.supplied, 10)
        )

    def _candidates(
        self, split: list[list[str]], found: list[list[Difference]], shares: Mapping[Difference, Array], width: int
    ) -> dict[Difference, list[float]]:
        """Each hypothesis's candidate edits, as differences from the first. Support from several places adds up."""
        support: dict[Difference, dict[frozenset[Difference], float]] = {}
        corrections = self._corrector.correct_batch(" ".join(words) for words in split)
        for own, correction in zip(map(set, found), corrections, strict=True):
            text = correction.original
            for edit in (*correction.edits, *correction.rejected):
                changed = set(differences(split[0], (text[: edit.start] + edit.replacement + text[edit.end :]).split()))
                new, undone = changed - own, frozenset(own - changed)
                if len(new) == 1 and undone <= shares.keys() and (difference := new.pop()) not in shares:
                    odds = support.setdefault(difference, {})
                    odds[undone] = max(odds.get(undone, -math.inf), math.log(max(edit.confidence, 1e-6)))
        arcs = {}
        for difference, odds in support.items():
            bases = [sum((shares[place] for place in undone), np.zeros(width)) for undone in odds]
            totals = np.array([base[0] for base in bases]) + list(odds.values())
            base = bases[totals.argmax()]
            arcs[difference] = [*base, 1.0, float(np.logaddexp.reduce(totals)) - base[0]]
        return arcs

    @cached_property
    def _corrector(self) -> Corrector:
        return Corrector(fast=True, source="speech", lm=self._features.model, threads=1)


def _shares(found: Sequence[Sequence[Difference]], gaps: Array) -> dict[Difference, Array]:
    """What each difference adds to each feature, by least squares over the hypotheses that have it."""
    places = list(dict.fromkeys(difference for each in found for difference in each))[:_MOST_PLACES]
    has = np.array([[place in each for place in places] for each in map(set, found)], float)
    shares = has.T @ np.linalg.solve(has @ has.T + _STEADINESS * np.eye(len(has)), gaps)
    return dict(zip(places, shares, strict=True))


def _lattice(base: list[str], arcs: Mapping[Difference, list[float]], names: Sequence[str]) -> Lattice:
    """Word n runs from node 2n + 1 to node 2n + 2; what is inserted before it ends at its start."""
    plain = [0.0] * len(names)
    rows = [(2 * place, 2 * place + 1, "", plain) for place in range(len(base) + 1)]
    rows += [(2 * place + 1, 2 * place + 2, word, plain) for place, word in enumerate(base)]
    for (start, end, words), values in arcs.items():
        rows.append((2 * start + (start < end), 2 * end + (start == end), " ".join(words), values))
    starts, ends, phrases, features = zip(*rows, strict=True)
    return Lattice.from_arcs(starts, ends, phrases, dict(zip(names, np.array(features).T, strict=True)))
