"""A trie over byte strings, in arrays that kernels can walk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, kernel, read_only, step, widen
from rescorer.kernels.intrinsics import EQUAL_BYTES, STACK_ITEMS, bytes_equal, stack_integers, trailing_zeros

ROOT = 0
ABSENT = -1


class Trie(NamedTuple):
    """Nodes in breadth-first order, so that the children of `n` are `children[n]` to `children[n + 1]`."""

    children: Array  # int32 (nodes + 1,)
    labels: Array  # uint8 (nodes,): the byte that leads to the node
    values: Array  # int32 (nodes,): the index of the key that ends here, or ABSENT


def pack(keys: Sequence[bytes]) -> tuple[Array, Array]:
    """All keys end to end (uint8), and where each begins (int32, one more than the keys)."""
    offsets = np.zeros(len(keys) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, keys), np.int32, len(keys)), out=offsets[1:])
    return np.frombuffer(b"".join(keys), np.uint8), read_only(offsets)


def build_trie(keys: Sequence[bytes]) -> Trie:
    """A trie whose values index `keys`. Of equal keys, the first counts."""
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int32)
    return Trie(*map(read_only, _grow(*pack(keys), order)))


@step
def child(trie: Trie, node: int, label: int) -> int:
    """The node that `label` leads to, or ABSENT."""
    first, stop = widen(trie.children[node]), widen(trie.children[node + 1])
    # All labels are compared at once, since a loop would end where the processor cannot foresee it.
    if stop - first <= EQUAL_BYTES <= len(trie.labels) - first and label >> 8 == 0:
        found: int = first + trailing_zeros(bytes_equal(trie.labels, first, label))
        return found if found < stop else ABSENT
    for candidate in range(first, stop):
        if trie.labels[candidate] == label:
            return candidate
    return ABSENT


@step
def descend(trie: Trie, node: int, key: Array, begin: int, end: int) -> int:
    """The node that `key[begin:end]` leads to, or ABSENT, which `node` may already be."""
    for position in range(begin, end):
        if node == ABSENT:
            break
        node = child(trie, node, key[position])
    return node


@step
def descend_all(trie: Trie, key: Array, spans: Array, nodes: Array) -> None:
    """`descend` from the root for each record with a `start` and an `end`, which must differ.

    Each step waits for memory, so many keys take a step in turn, and their waits overlap.
    """
    going = stack_integers()
    for first in range(0, len(spans), STACK_ITEMS):
        count, depth = min(STACK_ITEMS, len(spans) - first), 0
        for place in range(count):
            going[place], nodes[first + place] = first + place, ROOT
        while count:
            left = 0
            for place in range(count):
                index = going[left] = going[place]
                position = spans[index]["start"] + depth
                node = nodes[index] = child(trie, nodes[index], key[position])
                left += (node != ABSENT) & (position + 1 < spans[index]["end"])
            count, depth = left, depth + 1


@step
def find(trie: Trie, key: Array, begin: int, end: int) -> int:
    """The value of `key[begin:end]`, or ABSENT."""
    node = descend(trie, ROOT, key, begin, end)
    return ABSENT if node == ABSENT else trie.values[node]


@kernel
def _grow(text: Array, offsets: Array, order: Array) -> tuple[Array, Array, Array]:
    capacity = len(text) + 2
    children, labels = np.empty(capacity, np.int32), np.zeros(capacity, np.uint8)
    values = np.empty(capacity, np.int32)
    # Each node owns a run of the sorted keys, which agree up to its depth.
    runs = np.empty((capacity, 3), np.int32)
    runs[0, 0], runs[0, 1], runs[0, 2] = 0, len(order), 0
    node, count = 0, 1
    while node < count:
        children[node], values[node] = count, ABSENT
        depth = runs[node, 2]
        for rank in range(runs[node, 0], runs[node, 1]):
            key = order[rank]
            if offsets[key] + depth == offsets[key + 1]:
                if values[node] == ABSENT:
                    values[node] = key
                continue
            label = text[offsets[key] + depth]
            if count == children[node] or labels[count - 1] != label:
                labels[count], runs[count, 0], runs[count, 2] = label, rank, depth + 1
                count += 1
            runs[count - 1, 1] = rank + 1
        node += 1
    children[count] = count
    return children[: count + 1].copy(), labels[:count].copy(), values[:count].copy()
