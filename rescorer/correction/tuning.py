"""Fitting a corrector's weights to the user's own references."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rescorer.correction.chunks import WINDOW
from rescorer.correction.pipeline import Pipeline
from rescorer.errors import InputError, LimitError
from rescorer.evaluation.alignment import word_errors
from rescorer.judging.choice import TUNABLE, UNTUNED, choose, tunable_features
from rescorer.judging.proposals import KINDS
from rescorer.kernels import Array
from rescorer.text.edits import Edit, apply_edits
from rescorer.text.hints import NO_HINTS
from rescorer.text.words import normalised_words
from rescorer.tuning import Choices, error_report, first_no_worse, fit_weights, hold_out
from rescorer.weights import Weights

_TEXTS_PER_BATCH = 200
_NO_EDITS = {name: -1.0 * (name in KINDS) for name in TUNABLE}


@dataclass(frozen=True)
class _Example:
    """One text, judged once."""

    text: str
    reference: list[str]
    edits: list[Edit]
    places: Array  # PROPOSAL records, in order
    features: Array  # (edits, TUNABLE)

    def errors(self, rows: Sequence[int] | Array) -> int:
        return word_errors(self.reference, normalised_words(apply_edits(self.text, [self.edits[row] for row in rows])))

    def rivals(self) -> list[Array]:
        """The edits in groups that overlap."""
        apart = self.places["start"][1:] >= np.maximum.accumulate(self.places["end"][:-1])
        return np.split(np.arange(len(self.edits)), np.flatnonzero(apart) + 1) if self.edits else []


def tune_corrector(pipeline: Pipeline, texts: Sequence[str], references: Sequence[str]) -> Weights:
    if len(texts) != len(references) or not texts:
        raise InputError(f"tuning needs a reference for each text, but has {len(references)} for {len(texts)}")
    for number, pair in enumerate(zip(texts, references, strict=True)):
        if not all(isinstance(side, str) for side in pair):
            raise InputError(f"text {number} and its reference must be strings")
        if len(pair[0]) > WINDOW:
            raise LimitError(f"text {number} has over {WINDOW:,} characters; tune on sentences or paragraphs")
    examples = [
        example
        for start in range(0, len(texts), _TEXTS_PER_BATCH)
        for example in _examples(pipeline, *(side[start : start + _TEXTS_PER_BATCH] for side in (texts, references)))
    ]
    held_out, before = hold_out(len(examples)), np.array([example.errors([]) for example in examples])
    features, errors, oracle = [], [], []
    for example, unedited, is_held_out in zip(examples, before, held_out, strict=True):
        savings = np.array([unedited - example.errors([row]) for row in range(len(example.edits))], np.float64)
        oracle.append(min(unedited, example.errors(choose(example.places, savings))))
        for rows in example.rivals() if not is_held_out else ():
            features.append(np.vstack([np.zeros(len(TUNABLE)), example.features[rows]]))
            errors.append(np.concatenate([[0], -savings[rows]]))

    def errors_with(weights: Array) -> Array:
        return np.array([example.errors(choose(example.places, example.features @ weights)) for example in examples])

    start = np.array(list(UNTUNED.values()))
    fitted = fit_weights(Choices.from_lists(features, errors), start) if features else start
    found = first_no_worse((fitted, start), errors_with, before, held_out)
    weights = np.array(list(_NO_EDITS.values())) if found is None else found
    words = np.array([len(example.reference) for example in examples])
    report = error_report(
        words,
        held_out,
        first_pass=before,
        oracle=np.array(oracle),
        untuned=errors_with(start),
        tuned=errors_with(weights),
    )
    return Weights("correction", dict(zip(TUNABLE, weights.round(6).tolist(), strict=True)), report)


def _examples(pipeline: Pipeline, texts: Sequence[str], references: Sequence[str]) -> list[_Example]:
    judged = pipeline.judge(pipeline.batch(texts, [NO_HINTS] * len(texts)))
    edits, table = judged.allowed(), judged.proposals.rows
    by_text: list[list[int]] = [[] for _ in texts]
    for row in sorted(edits, key=lambda row: edits[row].start):
        by_text[table["text"][row]].append(row)
    return [
        _Example(
            text, normalised_words(reference), [edits[row] for row in rows], table[rows], tunable_features(table[rows])
        )
        for text, reference, rows in zip(texts, references, by_text, strict=True)
    ]
