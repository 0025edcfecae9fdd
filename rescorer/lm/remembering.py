"""A language model that scores no text twice."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain

import numpy as np

from rescorer.lm.protocol import LanguageModel, Scores, score_groups

_MOST_SCORES = 30_000

Asked = tuple[str, str, bool]  # the context, the text, and whether its end is scored


class Remembering:
    """Repeated rows, licence headers and stock phrases cost only once. Safe to share between threads."""

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._scores = model, dict[Asked, float]()
        self.views: dict[Hashable, Scores] = {}  # the proofreader's, which are remembered for as long

    def score(self, texts: Sequence[str], context: str | None = None, *, end: bool = True) -> Scores:
        return self.score_groups([texts], [context], [[end] * len(texts)], None)[0]

    def score_groups(
        self,
        groups: Sequence[Sequence[str]],
        contexts: Sequence[str | None],
        ends: Sequence[Sequence[bool]],
        threads: int | None,
    ) -> list[Scores]:
        asked = [
            [(context or "", text, bool(end)) for text, end in zip(texts, flags, strict=True)]
            for texts, context, flags in zip(groups, contexts, ends, strict=True)
        ]
        known = {one: self.recall(one) for one in chain(*asked)}
        new = [group for own in asked if (group := [one for one in own if known[one] is None])]
        if new:
            texts = [[text for _, text, _ in group] for group in new]
            flags = [[end for _, _, end in group] for group in new]
            befores = [group[0][0] or None for group in new]
            scores = score_groups(self._model, texts, befores, end=flags, threads=threads)
            found = dict(zip(chain(*new), np.concatenate(scores).tolist(), strict=True))
            self.keep(found)
            known.update(found)
        return [np.array([known[one] for one in own], np.float64) for own in asked]

    def recall(self, asked: Asked) -> float | None:
        return self._scores.get(asked)

    def keep(self, scores: Mapping[Asked, float]) -> None:
        if len(self._scores) > _MOST_SCORES:
            self._scores.clear()
        self._scores.update(scores)
