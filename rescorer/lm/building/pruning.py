"""Entropy pruning (Stolcke 1998): dropping the n-grams whose loss changes the model least."""

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.vocabulary import END, START

_TINY = 1e-30


def prune(unpacked: UnpackedModel, threshold: float, max_ngrams: int | None) -> UnpackedModel:
    """Keep what raises perplexity by more than the share `threshold` when dropped, and `max_ngrams` at most."""
    losses = _losses(unpacked)
    limit = float(np.log1p(threshold))
    if max_ngrams is not None and max_ngrams < sum(map(len, losses)):
        limit = max(limit, -np.partition(-np.concatenate(losses), max_ngrams)[max_ngrams])
    return without(unpacked, [np.zeros(len(losses[0]), bool), *(loss <= limit for loss in losses[1:])])


def without(unpacked: UnpackedModel, unwanted: list[Array]) -> UnpackedModel:
    """The model less some n-grams, whose probability goes to backing off. None may be part of one that stays."""
    smaller, numbers = UnpackedModel(len(unpacked.logprobs[0]), unpacked.order), unpacked.first_words[0]
    kept = np.ones(len(numbers), bool)
    smaller.logprobs[0] = unpacked.logprobs[0]
    for depth in range(1, unpacked.order):
        own, lower, spare, unclaimed = _masses(unpacked, depth)
        prefixes, dropped = unpacked.prefixes[depth], unwanted[depth]
        spare += np.bincount(prefixes, own * dropped, len(spare))
        unclaimed += np.bincount(prefixes, lower * dropped, len(spare))
        # A context that loses all its n-grams backs off freely; without its rounding error, it needs no state.
        emptied = (np.bincount(prefixes, ~dropped, len(spare)) == 0) & (np.bincount(prefixes, None, len(spare)) > 0)
        with np.errstate(divide="ignore"):
            smaller.backoffs[depth - 1] = np.where(emptied, 0, np.log(spare / unclaimed))[kept].astype(np.float32)
        kept = ~dropped
        smaller.add(depth, numbers[unpacked.suffixes[depth][kept]], unpacked.first_words[depth][kept])
        smaller.logprobs[depth], numbers = unpacked.logprobs[depth][kept], np.cumsum(kept) - 1
    return smaller


def _masses(unpacked: UnpackedModel, depth: int) -> tuple[Array, Array, Array, Array]:
    """The probabilities of each n-gram and its suffix; what each context and its suffix give to all other words."""
    own = np.exp(unpacked.logprobs[depth], dtype=np.float64)
    lower = np.exp(unpacked.logprobs[depth - 1], dtype=np.float64)[unpacked.suffixes[depth]]
    unclaimed = unpacked.mass_of_other_words(depth, unpacked.logprobs[depth - 1])
    return own, lower, unclaimed * np.exp(unpacked.backoffs[depth - 1], dtype=np.float64), unclaimed


def _losses(unpacked: UnpackedModel) -> list[Array]:
    """The relative entropy that dropping each n-gram costs, and no less than that of any n-gram that needs it."""
    history = np.exp(unpacked.logprobs[0], dtype=np.float64)
    history[START] = history[END]
    losses = [np.full(len(history), np.inf)]
    for depth in range(1, unpacked.order):
        own, lower, spare, unclaimed = _masses(unpacked, depth)
        prefixes = unpacked.prefixes[depth]
        spare, unclaimed, history = spare[prefixes] + _TINY, unclaimed[prefixes], history[prefixes]
        backoff = (spare + own) / (unclaimed + lower)
        gain = own * np.log((own + _TINY) / (lower * backoff + _TINY)) + spare * np.log(spare / unclaimed / backoff)
        losses.append(history * gain)
        history = history * own
    for depth in range(unpacked.order - 1, 1, -1):
        np.maximum.at(losses[depth - 1], unpacked.suffixes[depth], losses[depth])
        np.maximum.at(losses[depth - 1], unpacked.prefixes[depth], losses[depth])
    return losses
