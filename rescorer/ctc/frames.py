"""A model's output as log probabilities, whether it came as those, as logits or as probabilities."""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from rescorer.ctc.alphabet import Alphabet
from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, fixed_kernel, inlined_step, read_only

FrameKind: TypeAlias = Literal["logits", "log_probs", "probs"]
FRAME_KINDS = ("logits", "log_probs", "probs")

MAX_FRAMES = 1_000_000
_PADDING = -100  # Transformers fills the rows past an utterance's end with this
_SUM_TOLERANCE = 0.05
_LOWEST, _LONGEST_LEAD = -1e4, 1e3
_NEGLIGIBLE = -12.0  # labels so far below the best are left out of the sum, which shifts all texts alike and by little


class Frames(NamedTuple):
    """The matrix is neither copied nor changed, since few of its values are ever needed. See `logprob`."""

    scores: Array  # float32 (frames, labels): logits or log probabilities
    best: Array  # int64 by frame: its likeliest label, which may be the blank
    leads: Array  # float64 by frame: by how much that is likelier than the next
    shifts: Array  # float64 by frame: the log of the sum of its probabilities


@inlined_step
def logprob(frames: Frames, frame: int, label: int) -> float:
    """Normalised and finite."""
    return max(frames.scores[frame, label] - frames.shifts[frame], _LOWEST)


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
    scores = read_only(np.ascontiguousarray(matrix))  # as a mapped file is
    frames = Frames(scores, matrix.argmax(axis=1), np.zeros(len(matrix)), np.zeros(len(matrix)))
    if (frame := _measure(frames)) >= 0:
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
def _measure(frames: Frames) -> int:
    """Fill in `leads` and `shifts`. Returns the first frame whose best score is NaN or infinite, or -1."""
    for frame in range(len(frames.best)):
        row, best = frames.scores[frame], frames.best[frame]
        if not abs(row[best]) < np.inf:
            return frame
        second, rest, floor = np.float32(_LOWEST) + row[best], 0.0, np.float32(_NEGLIGIBLE) + row[best]
        cut = second
        for label in range(len(row)):
            if row[label] > cut and label != best:
                second = max(second, row[label])
                cut = min(second, floor)
                if row[label] > floor:
                    rest += math.exp(row[label] - row[best])
        frames.leads[frame] = min(row[best] - second, _LONGEST_LEAD)
        frames.shifts[frame] = row[best] + (math.log1p(rest) if rest else 0.0)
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
