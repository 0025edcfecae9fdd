"""Weights in int8, arranged so that rounding costs little.

A few channels of a transformer are far larger than the rest, and would use up the whole int8 range. Scaling each
channel, then rotating blocks of channels by a Hadamard matrix, evens them out and leaves the product unchanged.
"""

import math

import numpy as np

from rescorer.kernels import Array

LARGEST_BLOCK = 32  # 64 rounds 4% better and costs twice as much


def hadamard_for(channels: int) -> Array:
    """An orthonormal, symmetric matrix whose size divides `channels`."""
    size = math.gcd(channels, LARGEST_BLOCK)
    index = np.arange(size)
    signs = np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1)
    return (signs / math.sqrt(size)).astype(np.float32)


def balancing_scales(weight: Array) -> Array:
    """The factor for each input channel that makes it as large as its row of weights, once those are divided by it."""
    sizes = np.linalg.norm(weight, axis=1)
    scales = np.sqrt(sizes / max(float(np.median(sizes)), 1e-12))
    return np.asarray(np.clip(scales, 1 / 32, 32), np.float32)


def rotate_rows(weight: Array, rotation: Array) -> Array:
    return np.asarray(rotation @ weight.reshape(-1, len(rotation), weight.shape[1])).reshape(weight.shape)


def round_to_int8(weight: Array) -> tuple[Array, Array]:
    """Whole numbers (inputs, outputs), and the scale of each output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits. Keeping each such pair of weights
    within 128 rules out overflow, and is finer than the usual remedy of 7-bit weights.
    """
    pairs = weight[:-1:2] + weight[1::2]
    peaks = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0, initial=0))
    scales = np.maximum(peaks, 1e-20).astype(np.float32) / 127
    return np.rint(weight / scales).astype(np.int8), scales
