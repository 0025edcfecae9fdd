"""A model's output as log probabilities, whether it came as those, as logits or as probabilities."""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from rescorer.ctc.alphabet import Alphabet
from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, fixed_kernel

FrameKind: TypeAlias = Literal["logits", "log_probs", "probs"]
FRAME_KINDS = ("logits", "log_probs", "probs")

MAX_FRAMES = 1_000_000
_PADDING = -100  # Transformers fills the rows past an utterance's end with this
_SUM_TOLERANCE = 0.05
_LOWEST, _NEGLIGIBLE = -1e4, -16.0


class Frames(NamedTuple):
    logprobs: Array  # float32 (frames, labels), finite and normalised
    best: Array  # int32 by frame: its likeliest label, which may be the blank
    leads: Array  # float32 by frame: by how much that is likelier than the next


def checked_frames(given: Any, alphabet: Alphabet, kind: FrameKind | None = None) -> Frames:
    """Frames from a matrix of any kind.

    Without `kind`, rows that all sum to 1 with nothing negative are probabilities. The rest need no telling apart,
    since a softmax leaves log probabilities as they are.
    """
    matrix = _as_matrix(given)
    if len(matrix) > MAX_FRAMES:
        raise LimitError(f"there are {len(matrix):,} frames; the limit is {MAX_FRAMES:,} for one utterance")
    matrix = _without_padding(alphabet.labelled(matrix)) if len(matrix) else np.zeros((0, 1), np.float32)
    if kind == "probs" and matrix.min(initial=0) < 0:
        raise InputError(f"frame {np.argmin(matrix.min(axis=1))} has a negative value, so these are not probabilities")
    if kind == "probs" or (kind is None and _are_probabilities(matrix)):
        with np.errstate(divide="ignore"):
            matrix = np.log(matrix)
    frames = Frames(np.array(matrix, order="C"), np.zeros(len(matrix), np.int32), np.zeros(len(matrix), np.float32))
    if (frame := _normalise(frames)) >= 0:
        raise InputError(f"frame {frame} holds {'NaN' if np.isnan(matrix[frame]).any() else 'no finite best score'}")
    return frames


def _without_padding(matrix: Array) -> Array:
    if matrix.item(-1, 0) not in (_PADDING, 0):
        return matrix
    real = np.flatnonzero((matrix != _PADDING).any(axis=1) & matrix.any(axis=1))
    return matrix[: real[-1] + 1 if len(real) else 0]


def _are_probabilities(matrix: Array) -> bool:
    if not len(matrix) or matrix.item(0, -1) < 0:  # settles most matrices at once
        return False
    return bool(matrix.min() >= 0 and abs(matrix.sum(axis=1) - 1).max() < _SUM_TOLERANCE)


@fixed_kernel
def _normalise(frames: Frames) -> int:
    """A log softmax in place, which fills in `best` and `leads`. Returns the first frame that has none, or -1."""
    for frame in range(len(frames.best)):
        row, top, second, total = frames.logprobs[frame], -np.inf, -np.inf, 0.0
        for label in range(len(row)):
            if row[label] <= second:
                continue
            if not row[label] < np.inf:
                return frame
            if row[label] > top:
                frames.best[frame], top, second = label, row[label], top
            else:
                second = row[label]
        if top == -np.inf:
            return frame
        best = row[frames.best[frame]]  # in float32, where the loops are twice as quick
        for label in range(len(row)):
            if row[label] - best > _NEGLIGIBLE:
                total += math.exp(row[label] - best)
        shift, lowest = np.float32(math.log(total)), np.float32(_LOWEST)
        for label in range(len(row)):
            row[label] = max(row[label] - best - shift, lowest)
        frames.leads[frame] = min(top - second, -_LOWEST)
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
    if matrix.dtype == np.float32:
        return matrix
    with np.errstate(over="ignore"):
        return matrix.astype(np.float32)
