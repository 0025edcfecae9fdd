"""A transformer as a row of small ONNX graphs, cut at each attention.

Every graph treats each token on its own, so tokens can be dealt to threads in any way with the same result.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rescorer.kernels import Array
from rescorer.lm.networks.architecture import Architecture, Linear, Normed
from rescorer.lm.networks.quantize import balancing_scales, hadamard_for, rotate_rows, round_to_int8

_RUNTIME_OPERATORS = ("FastGelu", "MatMulIntegerToFloat", "QuickGelu")


def layer_graph(model: Architecture, layer: int, int8: bool) -> bytes:
    """From the attention of the layer before to this layer's: `hidden`, `attended` -> hidden, queries-keys-values.

    The first graph has no `attended`. The one after the last layer gives the hidden state alone.
    """
    graph = _DecoderGraph(model, int8)
    hidden = graph.input("hidden", model.width)
    if layer > 0:
        attended = graph.input("attended", model.heads * model.head_size)
        hidden = graph.apply("Add", hidden, *graph.multiply(attended, [model.attention_output(layer - 1)]))
        hidden = graph.apply("Add", hidden, graph.feed_forward(hidden, *model.feed_forward(layer - 1)))
    else:
        hidden = graph.apply("Identity", hidden)
    following = graph.normed(hidden, model.attention_input(layer)) if layer < model.layers else []
    return graph.finish(hidden, *following)


def head_graph(model: Architecture, tokens: slice, int8: bool) -> bytes:
    """`hidden` -> the logits of a run of tokens, and the log of the sum of their exponentials."""
    graph = _DecoderGraph(model, int8)
    [logits] = graph.normed(graph.input("hidden", model.width), model.head(tokens))
    # LogSoftmax is vectorised and ReduceLogSumExp is not. Any one column shows what it subtracted.
    first = graph.constant(np.array(0))
    before, after = (graph.apply("Gather", x, first, axis=1) for x in (logits, graph.apply("LogSoftmax", logits)))
    return graph.finish(logits, graph.apply("Sub", before, after))


class Graph:
    """Each method adds nodes, and returns the names of their results."""

    def __init__(self, int8: bool) -> None:
        self._int8 = int8
        self._proto = helper.make_model(
            helper.make_graph([], "stage", [], []),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        )
        self._graph = self._proto.graph

    def input(self, name: str, width: int | None, kind: int = TensorProto.FLOAT) -> str:
        """Of a row for each token, or of any shape."""
        self._graph.input.append(helper.make_tensor_value_info(name, kind, ["tokens", width] if width else None))
        return name

    def constant(self, value: Any) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._graph.node)}"
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else None
        self._graph.node.append(helper.make_node(operator, inputs, [name], name, domain=domain, **attributes))
        return name

    def finish(self, *outputs: str) -> bytes:
        self._graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs)
        return bytes(self._proto.SerializeToString())

    def multiply(self, values: str, maps: Sequence[Linear]) -> list[str]:
        weights = [linear.weight for linear in maps]
        if self._int8:
            products = self._multiply_in_int8(values, weights)
        else:
            products = [self.apply("MatMul", values, self.constant(weight)) for weight in weights]
        return [
            product if linear.bias is None else self.apply("Add", product, self.constant(linear.bias))
            for product, linear in zip(products, maps, strict=True)
        ]

    def _multiply_in_int8(self, values: str, weights: Sequence[Array]) -> list[str]:
        """Each token is rounded on a scale of its own, so one large token costs the others nothing."""
        channels = len(weights[0])
        rotation = hadamard_for(channels)
        blocks = self.apply("Reshape", values, self.constant([-1, len(rotation)]))
        rotated = self.apply("MatMul", blocks, self.constant(rotation))
        rotated = self.apply("Reshape", rotated, self.constant([-1, channels]))
        peaks = self.apply("ReduceMax", self.apply("Abs", rotated), axes=[1])
        steps = self.apply("Div", peaks, self.constant(np.float32(127)))
        steps = self.apply("Max", steps, self.constant(np.float32(1e-20)))
        row_steps, middle = self.apply("Reshape", steps, self.constant([-1])), self.constant(np.uint8(128))
        middles = self.apply("Expand", middle, self.apply("Shape", row_steps))
        rounded = self.apply("QuantizeLinear", rotated, row_steps, middles, axis=0)
        products = []
        for weight in weights:
            whole, scales = map(self.constant, round_to_int8(rotate_rows(weight, rotation)))
            products.append(self.apply("MatMulIntegerToFloat", rounded, whole, steps, scales, middle))
        return products


class _DecoderGraph(Graph):
    def __init__(self, model: Architecture, int8: bool) -> None:
        super().__init__(int8)
        self._model = model

    def feed_forward(self, hidden: str, up: Normed, down: Linear) -> str:
        raised = self.normed(hidden, up)
        if len(raised) == 1:
            return self.multiply(self.apply("FastGelu", *raised), [down])[0]
        gated = self.apply("Mul", self.apply("QuickGelu", raised[0], alpha=1.0), raised[1])
        return self.multiply(gated, [down])[0]

    def normed(self, hidden: str, normed: Normed) -> list[str]:
        """Normalise, then multiply. In int8, the norm's gain is shared out between activations and weights."""
        scales = np.ones_like(normed.gain)
        if self._int8:
            scales = balancing_scales(np.hstack([linear.weight for linear in normed.maps]))
        operator = "LayerNormalization" if self._model.centred_norm else "SimplifiedLayerNormalization"
        scaled = self.apply(operator, hidden, self.constant(scales), axis=-1, epsilon=self._model.epsilon)
        return self.multiply(scaled, [linear.after_norm(1 / scales) for linear in normed.maps])
