"""Tuning both passes of ranking to references. Each language model sees each hypothesis once."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rescorer.errors import InputError
from rescorer.evaluation.alignment import word_errors
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.rescoring.ranking import Passes, in_doubt, neural_features, paired
from rescorer.text.words import normalised_words
from rescorer.tuning import Choices, error_report, fit_weights, hold_out, is_no_worse, tune_weights
from rescorer.weights import Weights

FIRST_PASS = {"first_pass": 1.0, "rank": -1.0}


def checked_references(items: Sequence[Any], references: Iterable[str]) -> list[str]:
    texts = [text for _, text in paired(items, references, "references")]
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"reference {number} must be a text, not {text!r:.40}")
    if not any(map(normalised_words, texts)):
        raise InputError("there is nothing to tune on: the references have no words")
    return texts


def errors_of(listed: HypothesisList, reference: str) -> Array:
    """The word errors of each row; an empty list counts as one empty text."""
    meant = normalised_words(reference)
    return np.array([word_errors(meant, normalised_words(text)) for text in listed.texts or [""]])


def choices_of(lists: Sequence[HypothesisList], errors: Sequence[Array], names: Sequence[str]) -> Choices:
    matrices = [listed.matrix(names) if listed.texts else np.zeros((1, len(names))) for listed in lists]
    return Choices.from_lists(matrices, errors)


def tune_passes(
    task: str,
    lists: Sequence[HypothesisList],
    contexts: Sequence[str],
    references: Sequence[str],
    recordings: Sequence[Hashable] | None,
    start: Passes,
    neural: LanguageModel | None,
    threads: int | None,
) -> Weights:
    names = list(
        dict.fromkeys([*(name for listed in lists for name in listed.features), *start.fast, *start.final, *FIRST_PASS])
    )
    names = [*(name for name in names if name != "neural"), "neural"]

    def vector(weights: Mapping[str, float]) -> Array:
        return np.array([weights.get(name, 0.0) for name in names])

    def named(weights: Array) -> dict[str, float]:
        return {name: float(value) for name, value in zip(names, weights, strict=True) if value}

    errors = [errors_of(listed, reference) for listed, reference in zip(lists, references, strict=True)]
    everything, held_out = choices_of(lists, errors, names), hold_out(len(lists), recordings)
    first_pass = everything.errors_with(vector(FIRST_PASS))
    fast = tune_weights(everything, vector({**start.fast, "neural": 0.0}), vector(FIRST_PASS), held_out)
    passes, tuned = Passes(named(fast), named(fast)), everything.errors_with(fast)
    if neural is not None:
        rows = [in_doubt(listed.scores(passes.fast)) for listed in lists]
        short = neural_features(neural, lists, rows, contexts, threads)
        their_errors = [counts[chosen] if len(chosen) else counts for counts, chosen in zip(errors, rows, strict=True)]
        doubtful = choices_of(short, their_errors, names)
        # Features that the defaults know nothing of start from what the n-gram pass found for them.
        begin = vector({**passes.fast, **dict.fromkeys(start.fast, 0.0), **start.final})
        for final in (fit_weights(doubtful.select(~held_out), begin), begin):
            made = doubtful.errors_with(final)
            if (
                is_no_worse(made, first_pass, held_out)
                and made[~held_out].sum() <= tuned[~held_out].sum()
                and final[-1]
            ):
                passes, tuned = Passes(passes.fast, named(final)), made
                break
    words = np.array([len(normalised_words(reference)) for reference in references])
    report = error_report(words, held_out, first_pass=first_pass, oracle=everything.fewest_errors(), tuned=tuned)
    return Weights(task, passes.values(), report)
