"""Correcting one block of texts: both passes, the glossary, and the choice of edits."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rescorer.correction.results import Correction
from rescorer.errors import InputError
from rescorer.kernels import Array
from rescorer.lexicon.drugs import drug_of
from rescorer.lm.ngram import NgramModel
from rescorer.spelling.apostrophes import accent_edits
from rescorer.spelling.consistency import FEWEST_USES, consistency_edits
from rescorer.spelling.features import FEATURES
from rescorer.spelling.first_pass import KINDS, FirstPass, Proposals, Wording
from rescorer.spelling.records import FAST, THOROUGH
from rescorer.spelling.verdicts import Verdicts, choose, first_judge, recogniser_shift
from rescorer.text.edits import Edit, apply_edits, overlap
from rescorer.text.tokens import TokenBatch, protect, tokenize
from rescorer.weights import Weights

if TYPE_CHECKING:
    from rescorer.glossary.glossary import Glossary
    from rescorer.lm.protocol import LanguageModel

Spans: TypeAlias = Sequence[tuple[int, int]]
Confidences: TypeAlias = Sequence[tuple[int, int, float]]

# What tuning may weigh: the judge's merit, the models' gains, and a bias for each kind of edit.
TUNABLE = ("judge", "ngram", "neural", *KINDS)
UNTUNED = {name: float(name == "judge") for name in TUNABLE}
_NO_VERDICTS = Verdicts.of(np.empty((0, 2), np.float32))
PLAUSIBLE_ODDS = -5.0  # below which an edit is neither made, whatever the weights, nor reported


class Hints(NamedTuple):
    """What the caller knows about one text."""

    confidences: Confidences
    protected: Spans

    def sorted(self) -> "Hints":
        return Hints(sorted(self.confidences), sorted(self.protected))

    def within(self, begin: int, stop: int) -> "Hints":
        """Of sorted hints, those for one part of the text, counted from its start."""
        words = self.confidences[bisect_left(self.confidences, (begin,)) : bisect_left(self.confidences, (stop,))]
        spans = [(start - begin, end - begin) for start, end in self.protected if start < stop and end > begin]
        return Hints([(start - begin, end - begin, sure) for start, end, sure in words], spans)


class Judged(NamedTuple):
    proposals: Proposals
    verdicts: Verdicts
    neural_gains: Array | None

    def tunable(self) -> Array:
        """float64 (proposals, TUNABLE)."""
        gains = self.proposals.features[:, FEATURES.index("gain")]
        neural = np.zeros(len(gains)) if self.neural_gains is None else np.clip(self.neural_gains, -30, 30)
        kinds = np.eye(len(KINDS))[self.proposals.wording().table[:, 3]]
        return np.column_stack([self.verdicts.merit, gains, neural, kinds])


@dataclass(eq=False)
class BlockCorrector:
    lm: NgramModel
    neural: "LanguageModel | None"
    source: str | None
    min_confidence: float | None
    weights: Weights | None
    glossary_only: bool
    threads: int | None

    def __post_init__(self) -> None:
        self.first_pass = FirstPass(self.lm)
        values = UNTUNED | dict(self.weights.values if self.weights else {})
        if strange := values.keys() - UNTUNED.keys():
            raise InputError(f"correction has no weight called {min(strange)!r}; it has {', '.join(TUNABLE)}")
        self._tuned = np.array(list(values.values())) if self.weights else None

    def judge(self, texts: Sequence[str], block: TokenBatch, hints: Hints | None = None) -> Judged:
        proposals = self.first_pass.run(texts, block, FAST if self.neural is None else THOROUGH)
        if not len(proposals.places):
            return Judged(proposals, _NO_VERDICTS, None)
        if self.source:
            proposals.features[:, FEATURES.index(self.source)] = 1
        verdicts, gains = Verdicts.of(first_judge().logits(proposals.features)), None
        if self.neural is not None:
            from rescorer.spelling.second_pass import SecondPass

            second = SecondPass(self.neural, proposals, verdicts, self.threads)
            verdicts, gains = second.verdicts(), second.contrasts[:, 0]
        if hints and hints.confidences:
            verdicts = Verdicts.of(verdicts.logits + recogniser_shift(proposals.places, hints.confidences)[:, None])
        return Judged(proposals, verdicts, gains)

    def correct(self, texts: Sequence[str], glossary: "Glossary | None", hints: Hints | None) -> list[Correction]:
        """`hints` are for the first text."""
        if self.glossary_only and glossary is None:
            raise InputError("glossary_only needs a glossary")
        block = tokenize(texts)
        if hints and hints.protected:
            protect(block, 0, hints.protected)
        made: dict[int, list[Edit]] = {}
        passed: dict[int, list[Edit]] = {}
        if glossary is not None:
            self._add_terms(texts, block, glossary, hints, made, passed)
        results = [Correction(text, text, []) for text in texts]
        if not self.glossary_only:
            self._add_corrections(self.judge(texts, block, hints), made, passed, results)
        for number, edits in passed.items():
            results[number]._rejected = results[number]._rejected or edits
        for number, edits in made.items():
            edits.sort(key=lambda edit: edit.start)
            results[number].edits, results[number].text = edits[:], apply_edits(texts[number], edits)
        return results

    def _add_terms(
        self,
        texts: Sequence[str],
        block: TokenBatch,
        glossary: "Glossary",
        hints: Hints | None,
        made: dict[int, list[Edit]],
        passed: dict[int, list[Edit]],
    ) -> None:
        """Glossary edits come first, and neither they nor the terms that are right already can be edited again."""
        from rescorer.glossary.propose import find_terms

        confidences = [hints.confidences or None] if hints else None
        for number, findings in find_terms(
            texts, block, glossary, self.neural, self.source, confidences, self.threads
        ).items():
            taken, used = list[Edit](), bytearray(len(texts[number]) if findings.edits else 0)
            for edit in findings.edits:
                if self._is_sure(edit) and not any(used[edit.start : edit.end]):
                    used[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
                    taken.append(edit)
                else:
                    passed.setdefault(number, []).append(edit)
            if taken:
                made[number] = taken
            protect(block, number, [*findings.right, *((edit.start, edit.end) for edit in taken)])

    def _add_corrections(
        self, judged: Judged, made: dict[int, list[Edit]], passed: dict[int, list[Edit]], results: list[Correction]
    ) -> None:
        proposals, (_, log_odds, merit) = judged.proposals, judged.verdicts
        if self._tuned is not None:
            tuned = judged.tunable() @ self._tuned
            merit, log_odds = tuned, log_odds + tuned - merit
        if self.min_confidence is not None:
            merit = 0.5 + 0.5 * np.tanh(0.5 * log_odds.astype(np.float64)) - self.min_confidence
        rows = (judged.verdicts.log_odds > PLAUSIBLE_ODDS).nonzero()[0]
        edits: dict[int, list[Edit]] = {}
        if len(rows):
            wording = proposals.wording(rows, log_odds[rows])
            numbers = wording.table[:, 0].tolist()
            for row in choose(wording.table, merit[rows]).tolist():
                edit = wording.edit(row, proposals.texts[numbers[row]])
                if edit.kind != "spelling" or drug_of(edit.original) is None:  # a real drug is never a typo
                    edits.setdefault(numbers[row], []).append(edit)
            for number in set(numbers):
                text = proposals.texts[number]
                results[number]._rejected = partial(_rejected, wording, number, text, made, passed)
        ruled = list(accent_edits(proposals.texts, proposals.block))
        if proposals.most_uses >= FEWEST_USES:
            ruled += consistency_edits(proposals, edits)
        for number, edit in ruled:
            if not self._is_sure(edit):
                passed.setdefault(number, []).append(edit)
            elif edit.kind == "consistency" or not any(overlap(edit, other) for other in edits.get(number, ())):
                edits[number] = [edit, *(other for other in edits.get(number, ()) if not overlap(edit, other))]
        for number, own in edits.items():
            made.setdefault(number, []).extend(own)

    def _is_sure(self, edit: Edit) -> bool:
        return edit.confidence >= (0.5 if self.min_confidence is None else self.min_confidence)


def _rejected(
    wording: Wording, number: int, text: str, made: dict[int, list[Edit]], passed: dict[int, list[Edit]]
) -> list[Edit]:
    rows = range(*np.searchsorted(wording.table[:, 0], [number, number + 1]))
    taken = set(made.get(number, ()))
    edits = [edit for edit in (wording.edit(row, text) for row in rows) if edit not in taken]
    return sorted([*edits, *passed.get(number, ())], key=lambda edit: (edit.start, -edit.confidence))
