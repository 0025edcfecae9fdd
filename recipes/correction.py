"""Fit the two judges of `Corrector`: one for the n-gram alone, and one that also sees the neural model's scores."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

import numpy as np

from recipes.examples import SEED, Group, outcomes
from recipes.networks import fit_judge
from rescorer.judging.network import Judge, save_judges
from rescorer.lm.ngram import NgramModel
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.features import FEATURES, SOURCES
from rescorer.spelling.first_pass import FirstPass, Proposals
from rescorer.spelling.records import THOROUGH
from rescorer.spelling.second_pass import SECOND_FEATURES, SecondPass
from rescorer.spelling.verdicts import JUDGES_FILE, RIGHT, Verdicts
from rescorer.text.tokens import tokenize

BLOCK_TEXTS = 500


class Examples(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def proposals_of(group: Group, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Proposals, np.ndarray]]:
    """Blocks of proposals and their outcomes. Half the texts are told their source, as callers may or may not."""
    first_pass, random = FirstPass(NgramModel.builtin()), np.random.default_rng(SEED)
    for start in range(0, len(pairs), BLOCK_TEXTS):
        texts, references = zip(*pairs[start : start + BLOCK_TEXTS], strict=True)
        proposals = first_pass.run(texts, tokenize(texts), THOROUGH)
        told = random.random(BLOCK_TEXTS)[proposals.places[:, 0]]
        for place, source in enumerate(SOURCES):
            wanted = told < 0.5 if source == group.source else (group.source == "either") & (told // 0.25 == place)
            proposals.features[wanted, FEATURES.index(source)] = 1
        yield proposals, outcomes(proposals, references)


def first_examples(group: Group) -> Examples:
    blocks = [(proposals.features, labels) for proposals, labels in proposals_of(group, group.pairs)]
    features, labels = map(np.concatenate, zip(*blocks, strict=True))
    return Examples(features, labels, np.full(len(labels), group.weight))


def second_examples(group: Group, first: Judge, model: LanguageModel) -> Examples:
    totals = list(accumulate(len(text.split()) for text, _ in group.pairs))
    count = max(1, len(list(takewhile(lambda total: total <= group.neural_words, totals))))
    blocks = []
    for proposals, labels in proposals_of(group, group.pairs[:count]):
        second = SecondPass(model, proposals, Verdicts.of(first.logits(proposals.features)), None)
        blocks.append((second.features(), labels[second.rows]))
    features, labels = map(np.concatenate, zip(*blocks, strict=True))
    return Examples(features, labels, np.full(len(labels), group.weight * totals[-1] / totals[count - 1]))


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit_first_judge(examples: Examples) -> Judge:
    # Most candidates are hopeless. A rough judge finds them, so that the real one spends its steps on the others.
    rough = Verdicts.of(fit_judge(FEATURES, *examples, hidden=(32,), steps=1500, seed=SEED).logits(examples.features))
    attention = np.where(examples.labels == RIGHT, 1, np.clip(np.exp(np.minimum(rough.log_odds + 2.5, 0)), 0.04, 1))
    return fit_judge(
        FEATURES, *examples, hidden=(64, 24), steps=9000, decay=0.3, members=3, attention=attention, seed=SEED
    )


def fit_second_judge(examples: Examples) -> Judge:
    return fit_judge(SECOND_FEATURES, *examples, hidden=(32, 16), steps=3500, decay=0.4, members=6, seed=SEED)


def fit_correction(groups: Sequence[Group], model: LanguageModel) -> None:
    first = fit_first_judge(joined([first_examples(group) for group in groups]))
    second = fit_second_judge(joined([second_examples(group, first, model) for group in groups]))
    save_judges(JUDGES_FILE, {"first": first, "second": second})
