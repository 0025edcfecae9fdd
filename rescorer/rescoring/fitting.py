"""Tuning both passes of ranking to references. Each language model sees each hypothesis once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rescorer.errors import InputError
from rescorer.evaluation.alignment import word_errors
from rescorer.kernels import Array
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.rescoring.passes import FIRST_PASS, Passes
from rescorer.rescoring.ranker import Ranker
from rescorer.rescoring.ranking import Utterance, in_doubt, neural_features
from rescorer.rescoring.streams import Recordings, paired
from rescorer.text.words import normalised_words
from rescorer.tuning import Choices, error_report, first_no_worse, fit_weights, hold_out, tune_weights
from rescorer.weights import Weights


class Examples(NamedTuple):
    """A user's inputs to tune on."""

    items: Sequence[Any]
    references: Sequence[str]
    recordings: Sequence[Any] | None

    @classmethod
    def checked(cls, given: Iterable[Any], references: Iterable[str], recordings: Recordings) -> "Examples":
        items = list(given)
        texts = [text for _, text in paired(items, references, "references")]
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(f"reference {number} must be a text, not {text!r:.40}")
        if not any(map(normalised_words, texts)):
            raise InputError("there is nothing to tune on: the references have no words")
        ids = None if recordings is None else [name for _, name in paired(items, recordings, "recording ids")]
        return cls(items, texts, ids)


def tune_ranking(
    task: str,
    examples: Examples,
    gather: Callable[[Sequence[Any], Recordings, Weights | None], list[Utterance]],
    ranker: Ranker,
) -> Weights:
    """`gather` gives the inputs' lists with their features, found under the given weights or else the present ones."""
    ranker.features.warn_of_mismatch(examples.references)
    utterances = gather(examples.items, examples.recordings, None)
    start = next((each for each in utterances if each.listed.texts), utterances[0]).passes
    if task != "nbest":  # which texts a search finds depends on its weights, so search once more with better ones
        rough = _tuned(task, utterances, examples, start, None)
        utterances = gather(examples.items, examples.recordings, rough)
    return _tuned(task, utterances, examples, start, ranker)


def errors_of(listed: HypothesisList, reference: str) -> Array:
    """The word errors of each row; an empty list counts as one empty text."""
    meant = normalised_words(reference)
    return np.array([word_errors(meant, normalised_words(text)) for text in listed.texts or [""]])


def choices_of(lists: Sequence[HypothesisList], errors: Sequence[Array], names: Sequence[str]) -> Choices:
    matrices = [listed.matrix(names) if listed.texts else np.zeros((1, len(names))) for listed in lists]
    return Choices.from_lists(matrices, errors)


def _tuned(
    task: str, utterances: Sequence[Utterance], examples: Examples, start: Passes, ranker: Ranker | None
) -> Weights:
    """Without a `ranker` that has a neural model, for the n-gram pass alone."""
    lists, references = [each.listed for each in utterances], examples.references
    names = list(
        dict.fromkeys([*(name for listed in lists for name in listed.features), *start.fast, *start.final, *FIRST_PASS])
    )
    names = [*(name for name in names if name != "neural"), "neural"]

    def vector(weights: Mapping[str, float]) -> Array:
        return np.array([weights.get(name, 0.0) for name in names])

    def named(weights: Array) -> dict[str, float]:
        return {name: float(value) for name, value in zip(names, weights, strict=True) if value}

    errors = [errors_of(listed, reference) for listed, reference in zip(lists, references, strict=True)]
    everything, held_out = choices_of(lists, errors, names), hold_out(len(lists), examples.recordings)
    first_pass = everything.errors_with(vector(FIRST_PASS))
    fast = tune_weights(everything, vector({**start.fast, "neural": 0.0}), vector(FIRST_PASS), held_out)
    passes, tuned = Passes(named(fast), named(fast)), everything.errors_with(fast)
    if ranker and ranker.neural is not None:
        rows = [in_doubt(listed.scores(passes.fast)) for listed in lists]
        short = neural_features(ranker.neural, utterances, rows, ranker.threads)
        their_errors = [counts[chosen] if len(chosen) else counts for counts, chosen in zip(errors, rows, strict=True)]
        doubtful = choices_of(short, their_errors, names)
        # Features that the defaults know nothing of start from what the n-gram pass found for them.
        begin = vector({**passes.fast, **dict.fromkeys(start.fast, 0.0), **start.final})
        improvements = (
            weights
            for weights in (fit_weights(doubtful.select(~held_out), begin), begin)
            if "neural" in named(weights) and doubtful.errors_with(weights)[~held_out].sum() <= tuned[~held_out].sum()
        )
        if (final := first_no_worse(improvements, doubtful.errors_with, first_pass, held_out)) is not None:
            passes, tuned = Passes(passes.fast, named(final)), doubtful.errors_with(final)
    words = np.array([len(normalised_words(reference)) for reference in references])
    report = error_report(words, held_out, first_pass=first_pass, oracle=everything.fewest_errors(), tuned=tuned)
    return Weights(task, passes.values(), report)
