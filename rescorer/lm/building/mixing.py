"""Merging models into one back-off model that interpolates them."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.lookup import NgramTables
from rescorer.lm.vocabulary import UNKNOWN, Vocabulary


def merged_vocabulary(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    return Vocabulary.of(chain.from_iterable(vocabulary.words for vocabulary in vocabularies))


def unknown_share(own: Vocabulary, merged: Vocabulary) -> float:
    """The log of the part of a model's <unk> probability that goes to each word that only other models have."""
    return -math.log(1 + len(merged) - len(own))


def mix(models: Sequence[tuple[Vocabulary, NgramTables]], weights: Sequence[float]) -> tuple[Vocabulary, UnpackedModel]:
    """Every n-gram of any model gets the weighted sum of its probabilities, and every context sums to one."""
    merged = merged_vocabulary([vocabulary for vocabulary, _ in models])
    union = UnpackedModel(len(merged), max(len(tables.levels) for _, tables in models))
    stored = [list(union.add_model(tables, merged.ids(vocabulary.words))) for vocabulary, tables in models]
    probabilities, spare, unclaimed = ([np.zeros(len(level)) for level in union.logprobs] for _ in range(3))
    for (vocabulary, _), levels, weight in zip(models, stored, weights, strict=True):
        logprobs, backoffs = _on_union(union, levels, unknown_share(vocabulary, merged))
        for depth in range(union.order):
            probabilities[depth] += weight * np.exp(logprobs[depth], dtype=np.float64)
            if depth + 1 < union.order:
                below = weight * union.mass_of_other_words(depth + 1, logprobs[depth])
                unclaimed[depth] += below
                spare[depth] += below * np.exp(backoffs[depth], dtype=np.float64)
    # Averaging the models' own back-offs equals normalising, and stays sound when their values are rounded.
    with np.errstate(divide="ignore"):
        union.logprobs = [np.log(level).astype(np.float32) for level in probabilities]
        for depth in range(union.order - 1):
            union.backoffs[depth] = np.log(spare[depth] / unclaimed[depth]).astype(np.float32)
    return merged, union


def _on_union(
    union: UnpackedModel, levels: list[tuple[int, Array, Array, Array]], share: float
) -> tuple[list[Array], list[Array]]:
    """One model's log probability and back-off for every n-gram of the union."""
    logprobs = [np.full_like(level, np.nan) for level in union.logprobs]
    backoffs = [np.zeros_like(level) for level in union.logprobs]
    for depth, numbers, own_logprobs, own_backoffs in levels:
        logprobs[depth][numbers], backoffs[depth][numbers] = own_logprobs, own_backoffs
    # The words that the model lacks take their probability from <unk>, in every context that lists it.
    given = np.zeros(len(logprobs[0]), np.float32)
    given[UNKNOWN] = np.exp(logprobs[0][UNKNOWN]) * -np.expm1(share)
    logprobs[0][UNKNOWN] += share
    logprobs[0][np.isnan(logprobs[0])] = logprobs[0][UNKNOWN]
    for depth in range(1, union.order):
        given = given[union.suffixes[depth]]
        giving = np.flatnonzero(given)
        given[giving] *= np.exp(backoffs[depth - 1][union.prefixes[depth][giving]])
        with np.errstate(divide="ignore"):
            left = np.log(np.maximum(np.exp(logprobs[depth][giving]) - given[giving], 0))
        logprobs[depth][giving] = np.maximum(left, logprobs[depth][giving] + share)
    union.fill(logprobs, backoffs)
    return logprobs, backoffs
