"""The weights of a mixture of models, by expectation-maximisation."""

import numpy as np

from rescorer.kernels import Array

_MOST_ROUNDS, _TOLERANCE = 1000, 1e-7


def fit_mixture(probabilities: Array) -> Array:
    """The weights under which tokens are likeliest, given each model's probabilities (models, tokens) for them."""
    probabilities = probabilities[:, probabilities.any(axis=0)]
    weights = np.full(len(probabilities), 1 / len(probabilities))
    for _ in range(_MOST_ROUNDS if probabilities.size else 0):
        before, weights = weights, weights * (probabilities / (weights @ probabilities)).mean(axis=1)
        if np.abs(weights - before).max() < _TOLERANCE:
            break
    return weights
