"""A model's output as log probabilities, whether it came as those, as logits or as probabilities."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np

from rescorer.ctc.alphabet import Alphabet
from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, kernel

FrameKind: TypeAlias = Literal["logits", "log_probs", "probs"]
FRAME_KINDS = ("logits", "log_probs", "probs")

MAX_FRAMES = 1_000_000
_PADDING = -100  # Transformers fills the rows past an utterance's end with this
_LOWEST, _NEGLIGIBLE = -1e4, -16.0


def log_probabilities(frames: Any, alphabet: Alphabet, kind: FrameKind | None = None) -> Array:
    """float32 (frames, labels), finite and normalised.

    Without `kind`, rows that all sum to 1 with nothing negative are probabilities. The rest need no telling apart,
    since a softmax leaves log probabilities as they are.
    """
    matrix = _as_matrix(frames)
    if not len(matrix):
        return np.zeros((0, len(alphabet.pieces)), np.float32)
    if len(matrix) > MAX_FRAMES:
        raise LimitError(f"there are {len(matrix):,} frames; the limit is {MAX_FRAMES:,} for one utterance")
    if matrix[-1, 0] in (_PADDING, 0):
        real = np.flatnonzero((matrix != _PADDING).any(axis=1) & matrix.any(axis=1))
        matrix = matrix[: real[-1] + 1 if len(real) else 0]
    lowest = matrix.min(initial=0)
    if kind == "probs" and lowest < 0:
        raise InputError(f"frame {np.argmin(matrix.min(axis=1))} has a negative value, so these are not probabilities")
    if kind == "probs" or (kind is None and lowest >= 0 and abs(matrix.sum(axis=1) - 1).max(initial=0) < 0.05):
        with np.errstate(divide="ignore"):
            matrix = np.log(matrix)
    logs = np.array(alphabet.labelled(matrix), order="C")
    if (frame := _normalise(logs)) >= 0:
        raise InputError(f"frame {frame} holds {'NaN' if np.isnan(matrix[frame]).any() else 'no finite best score'}")
    return logs


@kernel
def _normalise(frames: Array) -> int:
    """A log softmax in place. Returns the first frame that has none, or -1."""
    for frame in range(len(frames)):
        row, top, total = frames[frame], -np.inf, 0.0
        for value in row:
            if not value < np.inf:
                return frame
            top = max(top, value)
        if top == -np.inf:
            return frame
        for value in row:
            if value > top + _NEGLIGIBLE:
                total += math.exp(value - top)
        shift = top + math.log(total)
        for label in range(len(row)):
            row[label] = max(row[label] - shift, _LOWEST)
    return -1


def _as_matrix(frames: Any) -> Array:
    if hasattr(frames, "detach"):  # a PyTorch tensor, on any device and of any precision
        frames = frames.detach().float().cpu()
    try:
        matrix = np.asarray(frames)
    except ValueError:
        raise InputError("the frames must be rows of numbers, all of one length") from None
    if matrix.dtype.kind not in "fiu":
        raise InputError(f"the frames must be real numbers, not {matrix.dtype.name}")
    if matrix.ndim == 3 and len(matrix) == 1:
        matrix = matrix[0]
    if matrix.ndim != 2 and matrix.shape != (0,):
        hint = "; decode_batch takes several utterances" if matrix.ndim == 3 else ""
        raise InputError(f"the frames' shape must be (frames, labels), not {matrix.shape}{hint}")
    with np.errstate(over="ignore"):
        return matrix.astype(np.float32, copy=False)
