"""Codebooks: the few values that stand for all the log probabilities or back-offs of one order."""

import numpy as np

from rescorer.kernels import Array

_ROUNDS = 40


def fit_codebook(sample: Array, bits: int, has_impossible: bool) -> Array:
    """`2**bits` ascending float32 values by Lloyd's algorithm. The first is -inf if that value occurs."""
    values = np.sort(sample[np.isfinite(sample)]).astype(np.float64)
    size = (1 << bits) - has_impossible
    centres = np.unique(values) if len(values) else np.zeros(1)
    if len(centres) > size:
        # The least squared error has centres as dense as the cube root of the data's density.
        marks = centres[np.linspace(0, len(centres) - 1, min(len(centres), 4 * size)).astype(np.int64)]
        shares = np.cbrt(np.diff(np.searchsorted(values, marks)) * np.diff(marks) ** 2)
        reach = np.concatenate(([0], np.cumsum(shares)))
        centres = np.interp((np.arange(size) + 0.5) / size * reach[-1], reach, marks)
        sums = np.concatenate(([0], np.cumsum(values)))
        for _ in range(_ROUNDS):
            edges = np.concatenate(([0], np.searchsorted(values, (centres[1:] + centres[:-1]) / 2), [len(values)]))
            members = np.diff(edges)
            centres = np.where(members > 0, np.diff(sums[edges]) / np.maximum(members, 1), centres)
    padded = np.pad(centres, (0, size - len(centres)), mode="edge")
    return np.concatenate(([-np.inf] * has_impossible, padded)).astype(np.float32)


def nearest_codes(codebook: Array, values: Array) -> Array:
    codes: Array = np.searchsorted(codebook[1:] / 2 + codebook[:-1] / 2, values).astype(np.uint32)
    return codes
