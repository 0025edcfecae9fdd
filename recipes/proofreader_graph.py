"""The trained proofreader as the package runs it: one ONNX graph in int8, and the table of pieces."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto
from torch import nn

from recipes.proofreader_network import Layer, Network
from rescorer.archive import save_archive
from rescorer.judging.proofreader import KIND, VERSION
from rescorer.lm.networks.architecture import Linear
from rescorer.lm.networks.graphs import Graph

_PIECE_LEVELS = 20  # on either side of zero. A byte could hold more, but this way the wheel is 4 MB smaller.


def save_proofreader(path: Path, network: Network, vocabulary: Sequence[str]) -> None:
    pieces = _array(network.pieces)
    scales = np.abs(pieces).max(1, keepdims=True) / _PIECE_LEVELS
    arrays = {name: _array(getattr(network, name)) for name in ("places", "cases", "priors")}
    arrays |= {"pieces": np.rint(pieces / scales).astype(np.int8), "scales": scales}
    arrays["vocabulary"] = np.frombuffer("\n".join(vocabulary).encode(), np.uint8)
    arrays["graph"] = np.frombuffer(_graph_of(network), np.uint8)
    save_archive(path, KIND, VERSION, {}, arrays)


def _graph_of(network: Network) -> bytes:
    """`Proofreader` says what the inputs and outputs are."""
    graph = Graph(int8=True)
    hidden = _normed(graph, graph.input("embedded", network.pieces.shape[1]), network.norm)
    padded, unpadded, asked = (graph.input(name, None, TensorProto.INT64) for name in ("padded", "unpadded", "asked"))
    mask = graph.input("mask", None)
    for layer in network.layers:
        attended = graph.apply("Gather", _attention(graph, layer, hidden, padded, mask), unpadded)
        if layer is network.layers[-1]:
            hidden, attended = (graph.apply("Gather", values, asked) for values in (hidden, attended))
        hidden = _normed(graph, graph.apply("Add", hidden, _mapped(graph, attended, layer.answering)), layer.first_norm)
        hidden = graph.apply("Add", hidden, _feed_forward(graph, hidden, layer.up, layer.down))
        hidden = _normed(graph, hidden, layer.second_norm)
    return graph.finish(
        *(_feed_forward(graph, hidden, head[0], head[2]) for head in (network.finding, *network.naming))
    )


def _attention(graph: Graph, layer: Layer, hidden: str, padded: str, mask: str) -> str:
    """Only here do the windows stand side by side, with padding."""
    width = layer.asking.in_features
    size, asking = width // layer.heads, _linear(layer.asking)
    scales = np.repeat(np.float32([size**-0.5, 1, 1]), width)
    maps = map(Linear, np.hsplit(asking.weight * scales, 3), np.split(asking.bias * scales, 3))
    by_head, parts = graph.constant([0, 0, layer.heads, size]), []
    for part, order in zip(graph.multiply(hidden, list(maps)), ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True):
        parts.append(
            graph.apply("Transpose", graph.apply("Reshape", graph.apply("Gather", part, padded), by_head), perm=order)
        )
    query, key, value = parts
    shares = graph.apply("Softmax", graph.apply("Add", graph.apply("MatMul", query, key), mask))
    attended = graph.apply("Transpose", graph.apply("MatMul", shares, value), perm=[0, 2, 1, 3])
    return graph.apply("Reshape", attended, graph.constant([-1, width]))


def _feed_forward(graph: Graph, values: str, up: nn.Linear, down: nn.Linear) -> str:
    return _mapped(graph, graph.apply("FastGelu", _mapped(graph, values, up)), down)


def _mapped(graph: Graph, values: str, linear: nn.Linear) -> str:
    return graph.multiply(values, [_linear(linear)])[0]


def _normed(graph: Graph, values: str, norm: nn.LayerNorm) -> str:
    gain, shift = (graph.constant(_array(part)) for part in (norm.weight, norm.bias))
    return graph.apply("LayerNormalization", values, gain, shift, axis=-1, epsilon=norm.eps)


def _linear(linear: nn.Linear) -> Linear:
    return Linear(_array(linear.weight).T, _array(linear.bias))


def _array(parameter: nn.Parameter) -> np.ndarray:
    return parameter.detach().float().cpu().numpy()
