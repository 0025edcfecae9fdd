"""The results of searching a lattice: its best paths and its arcs' posteriors."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, kernel
from rescorer.lattice.search import ARC, NO_END, Settings, arc_posteriors, unfold
from rescorer.lm.ngram import NgramModel

if TYPE_CHECKING:
    from rescorer.lattice.graph import Lattice

MAX_MOVES = 50_000_000


@dataclass(frozen=True)
class Path:
    """One way through a lattice. `arcs` index its arrays, so `lattice.features[path.arcs].sum(0)` gives totals."""

    text: str
    score: float
    arcs: list[int]


class Search:
    """A lattice scored by an n-gram model and weights; see `Lattice.search`."""

    def __init__(
        self,
        lattice: "Lattice",
        model: NgramModel,
        weights: Mapping[str, float],
        context: str | None,
        end: bool,
        beam: float,
        width: int,
    ) -> None:
        if width < 1 or not beam >= 0:
            raise InputError("a search needs a width of at least 1 and a beam of at least 0")
        if len(lattice.words) * width > MAX_MOVES:
            raise LimitError(f"{len(lattice.words):,} arcs times a width of {width} is over {MAX_MOVES:,}")
        self.lattice = lattice
        numbers: dict[str, int] = {}
        phrase_of_arc = np.array([numbers.setdefault(word, len(numbers)) for word in lattice.words], np.int64)
        phrases = [model.tokenize(phrase) for phrase in numbers]
        word_ids = np.array(model.word_ids([word for phrase in phrases for word in phrase]), np.int32)
        offsets = np.cumsum([0, *map(len, phrases)])
        unknown_before = np.concatenate([[0], np.cumsum(word_ids == 0)])
        bonus = weights.get("words", 0.0) * np.diff(offsets)
        bonus = bonus + weights.get("unknown", 0.0) * np.diff(unknown_before[offsets])

        arcs = np.empty(len(lattice.words), ARC)
        arcs["start"], arcs["end"] = lattice.starts, lattice.ends
        arcs["first_word"], arcs["last_word"] = offsets[phrase_of_arc], offsets[phrase_of_arc + 1]
        arcs["score"] = bonus[phrase_of_arc]
        for column, name in enumerate(lattice.feature_names):
            if weight := weights.get(name, 1.0):
                arcs["score"] += weight * lattice.features[:, column]

        history = model.state_after(context) if context else model.start_state
        end_id = int(model.end_id) if end else NO_END
        settings = Settings(int(history), end_id, float(weights.get("lm", 1.0)), float(beam), int(width))
        self._states, self._moves = unfold(model.tables, arcs, word_ids, settings)
        spellings: dict[str, int] = {}
        spelled = [[spellings.setdefault(word, len(spellings)) for word in phrase.split()] for phrase in numbers]
        self._spelled = np.array([word for phrase in spelled for word in phrase], np.int64)
        bounds = np.cumsum([0, *map(len, spelled)])
        self._spelled_bounds = np.stack([bounds[phrase_of_arc], bounds[phrase_of_arc + 1]], axis=1)

    @property
    def total(self) -> float:
        """The log of the summed probability of all paths."""
        return float(self._states["total"][-1])

    def best(self, count: int = 1) -> list[Path]:
        """Up to `count` paths with different texts, best first."""
        finished, scores, trail = _best_paths(self._states, self._moves, self._spelled, self._spelled_bounds, count)
        paths = []
        for place, score in zip(finished, scores, strict=True):
            arcs = []
            while place >= 0:
                arc, place = trail[place]
                if arc >= 0:
                    arcs.append(arc)
            paths.append(Path(" ".join(filter(None, (self.lattice.words[arc] for arc in arcs))), score, arcs))
        return paths

    def posteriors(self) -> Array:
        """For each arc, the probability that the right path takes it."""
        return np.exp(arc_posteriors(self._states.copy(), self._moves, len(self.lattice.words)))


@kernel
def _best_paths(
    states: Array, moves: Array, words: Array, bounds: Array, count: int
) -> tuple[list[int], list[float], list[tuple[int, int]]]:
    """A* from the end, where the best score into each state is an exact estimate.

    Returns where each path begins in the trail, its score, and the trail: (arc, place of the next arc).
    """
    # (negated estimate, state, score to the end, hash of the words to the end, arc, place of the next arc)
    waiting = [(-states[len(states) - 1]["best"], len(states) - 1, 0.0, 0, -1, -1)]
    visited, trail = {(-1, 0)}, [(-1, -1)]
    finished, scores = [0][:0], [0.0][:0]
    while waiting and len(finished) < count:
        _, state, rest, spelling, arc, following = heapq.heappop(waiting)
        if (state, spelling) in visited:
            continue
        visited.add((state, spelling))
        trail.append((arc, following))
        if state == 0:
            finished.append(len(trail) - 1)
            scores.append(rest)
        index = states[state]["last_move"]
        while index >= 0:
            move, longer = moves[index], spelling
            source, arc, score = np.int64(move["source"]), np.int64(move["arc"]), rest + move["score"]  # type: ignore[assignment]
            if arc >= 0:
                for word in range(bounds[arc, 1] - 1, bounds[arc, 0] - 1, -1):
                    longer = (longer ^ longer >> 31 ^ words[word] + 1) * 0x2545F4914F6CDD1D
            heapq.heappush(waiting, (-states[source]["best"] - score, source, score, longer, arc, len(trail) - 1))  # type: ignore[misc]
            index = np.int64(move["sibling"])
    return finished, scores, trail
