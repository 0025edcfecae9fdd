"""Going past an N-best list: its differences in new combinations, and new candidates among them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rescorer.kernels import Array
from rescorer.lattice.graph import Lattice
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import NOT_SUPPLIED, HypothesisList
from rescorer.rescoring.lattices import best_paths
from rescorer.rescoring.passes import doubt_scale
from rescorer.rescoring.ranker import Ranker
from rescorer.rescoring.ranking import Utterance
from rescorer.rescoring.suggestions import Suggester, Suggestion
from rescorer.text.differences import Difference, differences

NEW_TEXTS = 60
CANDIDATE_FEATURES = ("candidates", "candidate_odds", "candidate_doubt", "candidate_recalled")
_SHOWN = 10
_MOST_SOURCES = 20  # hypotheses whose differences are used
_MOST_PLACES = 1000
_STEADINESS = 0.05  # keeps the shares of differences that only occur together from running apart


class Expander:
    def __init__(self, features: TextFeatures) -> None:
        self._suggester = Suggester(features)

    def expand(self, utterance: Utterance, ranker: Ranker) -> HypothesisList:
        """The list, then the best new texts. A new text's first-pass score is an estimate, and never the highest."""
        listed, passes, context = utterance
        sources = np.argsort(listed.features["rank"], kind="stable")[:_MOST_SOURCES]
        split = [listed.texts[row].split() for row in sources]
        found = [_places(split[0], words) for words in split]
        # Whatever the first pass said, the user's features included, is shared out among the differences.
        given = [name for name in listed.features if name not in ("rank", "order")]
        gaps = listed.matrix(given)[sources] - listed.matrix(given)[sources[0]]
        gaps[:, 0] -= listed.features["order"][sources]
        shares = _shares(found, gaps)
        arcs = {place: [*share, *[0.0] * len(CANDIDATE_FEATURES)] for place, share in shares.items()}
        suggestions = self._suggester.suggest([" ".join(words) for words in split], context)
        arcs |= _candidate_arcs(split, found, suggestions, shares, len(given))
        lattice = _lattice(split[0], arcs, (*given, *CANDIDATE_FEATURES))
        paths = best_paths(lattice, ranker, [passes.fast], context, NEW_TEXTS)

        known = {" ".join(text.split()) for text in listed.texts}
        new = paths.select(np.flatnonzero([text not in known for text in paths.texts]))
        estimates = {**new.features, "first_pass": np.minimum(new.features["first_pass"], 0)}
        estimates |= {name: estimates[name] + listed.features[name][sources[0]] for name in given}
        if doubt_scale(listed.posterior_cost()) < 1:  # so sure a first pass would have listed any likelier text
            estimates["first_pass"] = np.minimum(estimates["first_pass"], listed.features["first_pass"].min())
        ahead = np.searchsorted(np.sort(-listed.features["first_pass"]), -estimates["first_pass"], side="right")
        estimates |= {"rank": np.log(1.0 + ahead), "recombined": 1.0 * (estimates["candidates"] == 0)}
        return _joined(listed, HypothesisList(new.texts, estimates))


def _joined(supplied: HypothesisList, new: HypothesisList) -> HypothesisList:
    names = tuple(dict.fromkeys([*supplied.features, *new.features]))
    columns = dict(zip(names, np.concatenate([supplied.matrix(names), new.matrix(names)]).T, strict=True))
    indices = np.concatenate([np.arange(len(supplied.texts)), np.full(len(new.texts), NOT_SUPPLIED)])
    return HypothesisList(supplied.texts + new.texts, columns, indices, shown=max(len(supplied.texts), _SHOWN))


def _places(base: Sequence[str], other: Sequence[str]) -> set[Difference]:
    """The differences, word by word where the words pair up, so that neighbours can be recombined too."""
    places = set()
    for start, end, words in differences(base, other):
        if end - start == len(words) and all(
            abs(len(old) - len(word)) < 3 for old, word in zip(base[start:end], words, strict=True)
        ):
            places |= {Difference(place, place + 1, (word,)) for place, word in enumerate(words, start)}
        else:
            places.add(Difference(start, end, words))
    return places


def _shares(found: Sequence[set[Difference]], gaps: Array) -> dict[Difference, Array]:
    """What each difference adds to each feature, by least squares over the hypotheses that have it."""
    places = list(dict.fromkeys(place for each in found for place in sorted(each)))[:_MOST_PLACES]
    has = np.array([[place in each for place in places] for each in found], float)
    shares = has.T @ np.linalg.solve(has @ has.T + _STEADINESS * np.eye(len(has)), gaps)
    return dict(zip(places, shares, strict=True))


def _candidate_arcs(
    split: Sequence[list[str]],
    found: Sequence[set[Difference]],
    suggestions: Iterable[Suggestion],
    shares: Mapping[Difference, Array],
    width: int,
) -> dict[Difference, list[float]]:
    """Suggestions as differences from the first text. Support from different hypotheses' words adds up."""
    support: dict[Difference, dict[tuple[Difference, ...], Suggestion]] = {}
    for suggestion in suggestions:
        own, changed = found[suggestion.source], _places(split[0], suggestion.text.split())
        new, undone = changed - own, tuple(sorted(own - changed))
        if len(new) == 1 and all(map(shares.__contains__, undone)) and (place := new.pop()) not in shares:
            ways = support.setdefault(place, {})
            if undone not in ways or suggestion.log_confidence > ways[undone].log_confidence:
                ways[undone] = suggestion
    rivalry = np.zeros(len(split[0]) + 1)  # for each word of the first text, the odds of the list's other readings
    for (start, end, _), share in shares.items():
        rivalry[start : max(end, start + 1)] += np.exp(min(share[0], 0))
    arcs = {}
    for place, ways in support.items():
        bases = [sum((shares[old] for old in undone), np.zeros(width)) for undone in ways]
        totals = np.array([base[0] + way.log_confidence for base, way in zip(bases, ways.values(), strict=True)])
        base, recalled = bases[totals.argmax()], any(way.is_recalled for way in ways.values())
        doubt = np.log(0.01 + rivalry[place.start : max(place.end, place.start + 1)].max())
        arcs[place] = [*base, 1.0, np.logaddexp.reduce(totals) - base[0], doubt, recalled]
    return arcs


def _lattice(base: list[str], arcs: Mapping[Difference, list[float]], names: Sequence[str]) -> Lattice:
    """Word n runs from node 2n + 1 to node 2n + 2; what is inserted before it ends at its start."""
    plain = [0.0] * len(names)
    rows = [(2 * place, 2 * place + 1, "", plain) for place in range(len(base) + 1)]
    rows += [(2 * place + 1, 2 * place + 2, word, plain) for place, word in enumerate(base)]
    for (start, end, words), values in arcs.items():
        rows.append((2 * start + (start < end), 2 * end + (start == end), " ".join(words), values))
    starts, ends, phrases, features = zip(*rows, strict=True)
    return Lattice.from_arcs(starts, ends, phrases, dict(zip(names, np.array(features).T, strict=True)))
