"""A model's output as log probabilities, whether it came as those, as logits or as probabilities."""

from typing import Any, Literal, TypeAlias

import numpy as np

from rescorer.ctc.alphabet import Alphabet
from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array

FrameKind: TypeAlias = Literal["logits", "log_probs", "probs"]
FRAME_KINDS = ("logits", "log_probs", "probs")

MAX_FRAMES = 1_000_000
_PADDING = -100  # Transformers fills the rows past an utterance's end with this
_LOWEST = np.float32(-1e4)


def log_probabilities(frames: Any, alphabet: Alphabet, kind: FrameKind | None = None) -> Array:
    """float32 (frames, labels), finite and normalised.

    Without `kind`, rows that all sum to 1 with nothing negative are probabilities. The rest need no telling apart,
    since a softmax leaves log probabilities as they are.
    """
    matrix = _as_matrix(frames)
    if not len(matrix):
        return np.zeros((0, len(alphabet.pieces)), np.float32)
    alphabet.check_width(matrix.shape[1])
    if len(matrix) > MAX_FRAMES:
        raise LimitError(f"there are {len(matrix):,} frames; the limit is {MAX_FRAMES:,} for one utterance")
    if matrix[-1, 0] in (_PADDING, 0):
        real = np.flatnonzero((matrix != _PADDING).any(axis=1) & matrix.any(axis=1))
        matrix = matrix[: real[-1] + 1 if len(real) else 0]
    tops = matrix.max(axis=1, keepdims=True)
    if not np.isfinite(tops).all():
        frame = int(np.argmin(np.isfinite(tops)))
        raise InputError(f"frame {frame} holds {'NaN' if np.isnan(tops[frame, 0]) else 'no finite best score'}")
    if kind in (None, "probs") and len(matrix):
        proper = matrix.min() >= 0 and abs(matrix.sum(axis=1) - 1).max() < 0.05
        if kind == "probs" and not (matrix.min() >= 0 and tops.min() > 0):
            raise InputError("these frames are not probabilities: some are negative, or a row is all zero")
        if proper or kind == "probs":
            with np.errstate(divide="ignore"):
                matrix, tops = np.log(matrix), np.log(tops)
    shifted = np.maximum(matrix - tops, _LOWEST, order="C")
    shifted -= np.log(np.exp(np.maximum(shifted, -30)).sum(axis=1, keepdims=True))
    return shifted  # type: ignore[no-any-return]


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
