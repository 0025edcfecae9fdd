"""Fit the two judges of `Corrector`: one for the n-gram alone, and one that also sees the neural model's scores."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

import numpy as np

from recipes.examples import SEED, Group, outcomes
from recipes.networks import fit_judge
from rescorer.judging.batch import Batch
from rescorer.judging.network import Judge, as_matrix, save_judges
from rescorer.lexicon.language import english
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.features import FEATURES
from rescorer.spelling.first_pass import FirstPass, first_pass
from rescorer.spelling.judges import JUDGES_FILE, RIGHT, SECOND_FEATURES, verdicts_of
from rescorer.spelling.records import THOROUGH
from rescorer.spelling.second_pass import SecondPass
from rescorer.text.hints import SOURCES, Hints

BATCH_TEXTS = 500


class Examples(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def proposals_of(group: Group, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Batch, FirstPass, np.ndarray]]:
    """Batches with their proposals and outcomes. Half the texts are told their source, as callers may or may not."""
    random, sources = np.random.default_rng(SEED), SOURCES if group.source == "either" else [group.source]
    for start in range(0, len(pairs), BATCH_TEXTS):
        texts, references = zip(*pairs[start : start + BATCH_TEXTS], strict=True)
        draws = random.random(len(texts))
        batch = Batch.of(
            texts, [Hints(sources[int(2 * len(sources) * draw)] if draw < 0.5 else None) for draw in draws]
        )
        first = first_pass(english(), batch, THOROUGH)
        yield batch, first, outcomes(first.proposals, texts, references)


def first_examples(group: Group) -> Examples:
    parts = [(as_matrix(first.features), labels) for _, first, labels in proposals_of(group, group.pairs)]
    features, labels = map(np.concatenate, zip(*parts, strict=True))
    return Examples(features, labels, np.full(len(labels), group.weight))


def second_examples(group: Group, first: Judge, model: LanguageModel) -> Examples:
    totals = list(accumulate(len(text.split()) for text, _ in group.pairs))
    count = max(1, len(list(takewhile(lambda total: total <= group.neural_words, totals))))
    parts = []
    for batch, found, labels in proposals_of(group, group.pairs[:count]):
        second = SecondPass(model, batch.texts, found, first.logits(found.features), None)
        parts.append((as_matrix(second.features()), labels[second.doubtful]))
    features, labels = map(np.concatenate, zip(*parts, strict=True))
    return Examples(features, labels, np.full(len(labels), group.weight * totals[-1] / totals[count - 1]))


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit_first_judge(examples: Examples, steps: int = 9000) -> Judge:
    # Most candidates are hopeless. A rough judge finds them, so that the real one spends its steps on the others.
    rough = verdicts_of(
        fit_judge(FEATURES, *examples, hidden=(32,), steps=steps // 6, seed=SEED).logits(examples.features)
    )
    attention = np.where(
        examples.labels == RIGHT, 1, np.clip(np.exp(np.minimum(rough.confidence_odds + 2.5, 0)), 0.04, 1)
    )
    return fit_judge(
        FEATURES, *examples, hidden=(64, 24), steps=steps, decay=0.3, members=3, attention=attention, seed=SEED
    )


def fit_second_judge(examples: Examples, steps: int = 3500) -> Judge:
    return fit_judge(SECOND_FEATURES, *examples, hidden=(32, 16), steps=steps, decay=0.4, members=6, seed=SEED)


def fit_correction(groups: Sequence[Group], model: LanguageModel) -> None:
    first = fit_first_judge(joined([first_examples(group) for group in groups]))
    second = fit_second_judge(joined([second_examples(group, first, model) for group in groups]))
    save_judges(JUDGES_FILE, {"first": first, "second": second})
