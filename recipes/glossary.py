"""Rebuild english.glossary.bin, the judges of glossary matches. Needs torch.

python -m recipes.glossary --data DIR --cache DIR
"""

import argparse
import random
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from recipes.glossary_examples import WRONG, Examples
from recipes.glossary_trials import Trial, trials
from recipes.networks import fit_judge
from rescorer.correction.judge import Judge, save_judges
from rescorer.errors import RescorerWarning
from rescorer.glossary.features import FEATURES
from rescorer.glossary.stage import JUDGES_FILE, NEURAL_FEATURES, is_doubtful, judged_matches, neural_features
from rescorer.kernels import Array

SEED = 4
# The calls are few and each is heard by six recognisers, so their rows repeat.
WEIGHTS = {"own list": 2.0, "companies": 0.7, "call": 0.5}
SHRUNK_WEIGHT = 0.3
_TERMS, _PROMISE = FEATURES.index("terms"), FEATURES.index("promise")


def first_examples(given: Iterable[Trial]) -> tuple[Array, Array, Array]:
    """Features, labels and weights."""
    draw, parts = np.random.default_rng(SEED), []
    for trial in given:
        features, labels = Examples(trial).labelled_matches()
        weight = WEIGHTS.get(trial.kind, 1.0)
        parts.append((features, labels, np.full(len(labels), weight)))
        if len(trial.terms) >= 1000:
            # A short list seldom meets a chance likeness, so those that long lists meet are also shown as short lists'.
            shrunk = features.copy()
            shrunk[:, _TERMS] = draw.uniform(np.log(3), np.log(60), len(labels))
            parts.append((shrunk, labels, np.full(len(labels), weight * SHRUNK_WEIGHT)))
    features, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    return features, labels, weights


def fit_first_judge(features: Array, labels: Array, weights: Array) -> Judge:
    return fit_judge(FEATURES, features, labels, weights, hidden=(32, 16), steps=8000, decay=0.2, members=3, seed=SEED)
