"""The small fitted network that turns an edit's features into log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rescorer.archive import load_archive, save_archive
from rescorer.errors import ModelError
from rescorer.files import PathArg
from rescorer.kernels import Array, kernel, step

KIND, VERSION = "judges", 1


@dataclass(frozen=True, eq=False)
class Judge:
    """Dense layers with ReLU between them. Each is float32 (inputs + 1, outputs); its last row is the bias."""

    feature_names: tuple[str, ...]
    layers: tuple[Array, ...]

    def logits(self, features: Array) -> Array:
        """float32 (rows, outputs). A row's result never depends on the other rows, as it might with BLAS."""
        values = as_matrix(features) if features.dtype.names else np.ascontiguousarray(features, np.float32)
        if values.shape[1:] != (len(self.feature_names),):
            raise ValueError(f"expected {len(self.feature_names)} features a row, not {values.shape[1:]}")
        for depth, layer in enumerate(self.layers):
            outputs = np.empty((len(values), layer.shape[1]), np.float32)
            _apply_layer(values, layer, depth > 0, outputs)
            values = outputs
        return values


def feature_row(names: Sequence[str]) -> np.dtype[np.void]:
    """The type of a record whose features are written by name."""
    return np.dtype([(name, np.float32) for name in names])


def as_matrix(rows: Array) -> Array:
    """A float32 (rows, features) view of `feature_row` records."""
    return rows.view(np.float32).reshape(len(rows), rows.itemsize // 4)


def save_judges(path: PathArg, judges: Mapping[str, Judge]) -> None:
    settings: dict[str, Any] = {name: [judge.feature_names, len(judge.layers)] for name, judge in judges.items()}
    arrays = {f"{name}.{depth}": layer for name, judge in judges.items() for depth, layer in enumerate(judge.layers)}
    save_archive(path, KIND, VERSION, settings, arrays)


def load_judge(path: PathArg, name: str, feature_names: Sequence[str]) -> Judge:
    archive = load_archive(path, KIND, VERSION)
    stored_names, depth = archive.settings[name]
    if stored_names != list(feature_names):
        raise ModelError(f"{path}: {name!r} was fitted to other features; fit it again")
    return Judge(tuple(feature_names), tuple(archive.arrays[f"{name}.{layer}"] for layer in range(depth)))


@kernel
def _apply_layer(inputs: Array, weights: Array, rectify: bool, outputs: Array) -> None:
    _multiply(inputs, weights, rectify, outputs, np.empty(inputs.shape[1] + 1, np.uint32))


@step
def _multiply(inputs: Array, weights: Array, rectify: bool, outputs: Array, active: Array) -> None:
    """Most inputs are zero, so the others are listed first. Four are added at a time, to store less often."""
    for row in range(len(inputs)):
        values, result, bias, count = inputs[row], outputs[row], weights[inputs.shape[1]], 0
        for source in range(len(values)):
            active[count] = source
            count += (values[source] > 0) | ((values[source] < 0) & (not rectify))
        for unit in range(len(result)):
            result[unit] = bias[unit]
        for slot in range(0, count - 3, 4):
            a, b, c, d = active[slot], active[slot + 1], active[slot + 2], active[slot + 3]
            first, second, third, fourth = values[a], values[b], values[c], values[d]
            for unit in range(len(result)):
                total = result[unit] + first * weights[a, unit] + second * weights[b, unit]
                result[unit] = total + third * weights[c, unit] + fourth * weights[d, unit]
        for slot in range(count - count % 4, count):
            value, line = values[active[slot]], weights[active[slot]]
            for unit in range(len(result)):
                result[unit] += value * line[unit]
