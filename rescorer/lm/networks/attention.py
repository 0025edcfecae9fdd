"""Attention over a tree of tokens: each token reads its own ancestors, always in the same order.

A dense mask would also multiply the other branches, and the order of its sums would depend on them. In int8, such
last-digit differences flip roundings and grow into visible ones.
"""

import math

import numba
import numpy as np

from rescorer.kernels import Array, kernel

# `lanes` below is a tuple as long as a head. Its length is part of its type, so loops over it are unrolled.
Lanes = tuple[int, ...]


@numba.njit(fastmath={"reassoc", "contract"}, forceinline=True, _nrt=False)  # type: ignore[untyped-decorator]
def _dot(heads: Array, row: int, head: int, other_row: int, other_head: int, lanes: Lanes) -> np.float32:
    total = np.float32(0)
    for lane in range(len(lanes)):
        total += heads[row, head, lane] * heads[other_row, other_head, lane]
    return total


@kernel
def attend(heads: Array, parents: Array, begin: int, end: int, query_heads: int, lanes: Lanes) -> Array:
    """What rows `begin` to `end` read, as (rows, query heads, head size).

    `heads` is float32 (rows, query + key + value heads, head size). A parent precedes its child; a root's is -1.
    """
    key_heads = (heads.shape[1] - query_heads) // 2
    sharing = query_heads // key_heads
    scale = np.float32(1 / math.sqrt(len(lanes)))
    attended = np.zeros((end - begin, query_heads, len(lanes)), np.float32)
    path = np.empty(end + 3, np.uint32)
    weights = np.empty(end + 3, np.float32)
    for row in range(begin, end):
        depth, node = 0, row
        while node >= 0:
            path[depth] = node
            depth, node = depth + 1, parents[node]
        path[depth : depth + 3] = row
        weights[depth : depth + 3] = 0
        for head in range(query_heads):
            key = np.uint32(query_heads + head // sharing)
            value = np.uint32(key + key_heads)
            peak, total = np.float32(-np.inf), np.float32(0)
            for step in range(depth):
                weights[step] = _dot(heads, np.uint32(row), np.uint32(head), path[step], key, lanes) * scale
                peak = max(peak, weights[step])
            for step in range(depth):
                weights[step] = np.exp(max(weights[step] - peak, np.float32(-50)))  # subnormal numbers are slow
                total += weights[step]
            into = np.uint32(row - begin)
            for step in range(0, depth, 4):  # four at a time, to store a quarter as often
                a, b, c, d = path[step], path[step + 1], path[step + 2], path[step + 3]
                wa, wb, wc, wd = weights[step], weights[step + 1], weights[step + 2], weights[step + 3]
                for lane in range(len(lanes)):
                    near = wa * heads[a, value, lane] + wb * heads[b, value, lane]
                    far = wc * heads[c, value, lane] + wd * heads[d, value, lane]
                    attended[into, head, lane] += near + far
            for lane in range(len(lanes)):
                attended[into, head, lane] /= total
    return attended


@kernel
def rotate(heads: Array, count: int, cosines: Array, sines: Array) -> None:
    """Turn the first `count` heads of each row by that row's angles (rotary position embeddings)."""
    half = cosines.shape[1]
    for row in range(len(heads)):
        for head in range(count):
            first, second = heads[row, head, :half], heads[row, head, half:]
            for lane in range(half):
                x, y = first[lane], second[lane]
                first[lane] = x * cosines[row, lane] - y * sines[row, lane]
                second[lane] = y * cosines[row, lane] + x * sines[row, lane]
