"""A lattice: many sentences that share their parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array

if TYPE_CHECKING:
    from rescorer.lattice.paths import Search
    from rescorer.lm.ngram import NgramModel

MAX_ARCS = 5_000_000
_POSTERIOR_COST = 2.0  # nats a word; an end-to-end model charges under 1, and a model of the audio itself 50 or more


@dataclass(frozen=True, eq=False)
class Lattice:
    """A graph without cycles. Build one with `from_arcs`.

    Paths run from node 0 to the last node, every arc lies on one, and arcs are sorted by their end node.
    """

    starts: Array  # int32 (arcs,)
    ends: Array  # int32 (arcs,)
    words: Sequence[str]  # for each arc: a word, a phrase, or "" for none
    features: Array  # float64 (arcs, features), natural logs where they are scores
    feature_names: tuple[str, ...]
    spans: Array  # float64 (arcs, 2): the characters or seconds of the source that the arc covers; NaN if unknown

    @classmethod
    def from_arcs(
        cls,
        starts: ArrayLike,
        ends: ArrayLike,
        words: Sequence[str],
        features: Mapping[str, ArrayLike] | None = None,
        spans: ArrayLike | None = None,
        *,
        first: int | None = None,
        last: int | None = None,
    ) -> "Lattice":
        """A lattice from arcs in any order, between nodes with any integer names.

        `first` and `last` default to the only node without a way in, and the only one without a way out.
        Arcs on no path between them are dropped.
        """
        if len(words) > MAX_ARCS:
            raise LimitError(f"the lattice has {len(words):,} arcs; the limit is {MAX_ARCS:,}")
        columns = {name: np.asarray(values, np.float64) for name, values in (features or {}).items()}
        sources, targets = np.asarray(starts, np.int64), np.asarray(ends, np.int64)
        places = np.full((len(words), 2), np.nan) if spans is None else np.asarray(spans, np.float64).reshape(-1, 2)
        if any(array.shape != (len(words),) for array in (sources, targets, places[:, 0], *columns.values())):
            raise InputError("every arc needs one start, end, word, span and value of each feature")
        for name, values in columns.items():
            if not (values < np.inf).all():
                raise InputError(f"arc {np.argmin(values < np.inf)} has no usable {name} score")
        matrix = np.array(list(columns.values())).reshape(len(columns), len(words)).T
        kept = np.empty(0, np.int64)
        if len(words):
            first = _only(np.setdiff1d(sources, targets), "start") if first is None else first
            last = _only(np.setdiff1d(targets, sources), "end") if last is None else last
            sources, targets, kept = _sort_arcs(sources, targets, first, last)
        arc_words = [words[arc] for arc in kept.tolist()]
        return cls(
            sources.astype(np.int32), targets.astype(np.int32), arc_words, matrix[kept], tuple(columns), places[kept]
        )

    @property
    def node_count(self) -> int:
        return int(self.ends[-1]) + 1 if len(self.ends) else 1

    def posterior_cost(self) -> float | None:
        """What a word of the best path costs, if `first_pass` is the text's log probability and not the audio's.

        So it is with an end-to-end model, whose best path costs next to nothing and which has no other scores.
        """
        if self.feature_names != ("first_pass",) or not self.features.any():
            return None
        best = [(0.0, 1), *[(-np.inf, 1)] * (self.node_count - 1)]  # by node: the score, and the words plus one
        arcs = zip(self.starts.tolist(), self.ends.tolist(), self.features[:, 0].tolist(), self.words, strict=True)
        for start, end, score, phrase in arcs:
            before, words = best[start]
            if before + score > best[end][0]:
                best[end] = before + score, words + len(phrase.split())
        score, words = best[-1]
        return -score / words if 0 <= -score / words <= _POSTERIOR_COST else None

    def search(
        self,
        model: "NgramModel",
        weights: Mapping[str, float] | None = None,
        *,
        context: str | None = None,
        end: bool = True,
        beam: float = np.inf,
        width: int = 64,
    ) -> "Search":
        """Score every path, for `best(n)` and `posteriors()`.

        `weights` may name any feature (default 1), "lm" for the model (1), and a bonus for each of the "words" (0) and
        each "unknown" word (0). At each node, the `width` best histories within `beam` nats of the best go on.
        """
        from rescorer.lattice.paths import Search

        return Search(self, model, weights or {}, context, end, beam, width)


def _only(nodes: Array, role: str) -> int:
    if len(nodes) == 0:
        raise InputError(f"the lattice has a cycle, and so no {role} node")
    if len(nodes) > 1:
        raise InputError(f"nodes {nodes[0]} and {nodes[1]} could each be the lattice's {role}")
    return int(nodes[0])


def _sort_arcs(starts: Array, ends: Array, first: int, last: int) -> tuple[Array, Array, Array]:
    """The useful arcs in search order: their renumbered start and end nodes, and their old indices."""
    names, numbered = np.unique(np.concatenate([starts, ends, [first, last]]), return_inverse=True)
    starts, ends, (first, last) = numbered[: len(starts)], numbered[len(starts) : -2], numbered[-2:]
    by_start = np.argsort(starts, kind="stable")
    bounds = np.searchsorted(starts[by_start], np.arange(len(names) + 1)).tolist()
    successors = ends[by_start].tolist()
    waiting = np.bincount(ends, minlength=len(names)).tolist()
    order = [node for node, count in enumerate(waiting) if not count]
    reached, finishes = [False] * len(names), [False] * len(names)
    reached[first] = finishes[last] = True
    for node in order:
        for successor in successors[bounds[node] : bounds[node + 1]]:
            reached[successor] |= reached[node]
            waiting[successor] -= 1
            if not waiting[successor]:
                order.append(successor)
    if len(order) < len(names):
        raise InputError(f"the lattice has a cycle, at or before node {names[np.flatnonzero(waiting)[0]]}")
    if not reached[last]:
        raise InputError(f"no path leads from the lattice's start, node {names[first]}, to its end, node {names[last]}")
    for node in reversed(order):
        finishes[node] |= any(finishes[successor] for successor in successors[bounds[node] : bounds[node + 1]])
    useful = [node for node in order if reached[node] and finishes[node]]
    rank = np.full(len(names), -1)
    rank[useful] = np.arange(len(useful))
    kept = np.flatnonzero((rank[starts] >= 0) & (rank[ends] >= 0))
    kept = kept[np.argsort(rank[ends[kept]], kind="stable")]
    return rank[starts[kept]], rank[ends[kept]], kept
