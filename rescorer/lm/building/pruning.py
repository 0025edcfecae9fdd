"""Entropy pruning (Stolcke 1998): dropping the n-grams whose loss changes the model least."""

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.building.unpacked_model import Listing
from rescorer.lm.vocabulary import END, START

_TINY = 1e-30


def prune(listing: Listing, threshold: float, max_ngrams: int | None) -> Listing:
    """Keep what raises perplexity by more than the share `threshold` when dropped, and `max_ngrams` at most."""
    losses = _losses(listing)
    limit = float(np.log1p(threshold))
    if max_ngrams is not None and max_ngrams < sum(map(len, losses)):
        limit = max(limit, -np.partition(-np.concatenate(losses), max_ngrams)[max_ngrams])
    return without(listing, [np.zeros(len(losses[0]), bool), *(loss <= limit for loss in losses[1:])])


def without(listing: Listing, unwanted: list[Array]) -> Listing:
    """The model less some n-grams, whose probability goes to backing off. None may be part of one that stays."""
    smaller, numbers = Listing(len(listing.logprobs[0]), listing.order), listing.first_words[0]
    kept = np.ones(len(numbers), bool)
    smaller.logprobs[0] = listing.logprobs[0]
    for depth in range(1, listing.order):
        own, lower, spare, unclaimed = _masses(listing, depth)
        prefixes, dropped = listing.prefixes[depth], unwanted[depth]
        spare += np.bincount(prefixes, own * dropped, len(spare))
        unclaimed += np.bincount(prefixes, lower * dropped, len(spare))
        # A context that loses all its n-grams backs off freely; without its rounding error, it needs no state.
        emptied = (np.bincount(prefixes, ~dropped, len(spare)) == 0) & (np.bincount(prefixes, None, len(spare)) > 0)
        with np.errstate(divide="ignore"):
            smaller.backoffs[depth - 1] = np.where(emptied, 0, np.log(spare / unclaimed))[kept].astype(np.float32)
        kept = ~dropped
        smaller.add(depth, numbers[listing.suffixes[depth][kept]], listing.first_words[depth][kept])
        smaller.logprobs[depth], numbers = listing.logprobs[depth][kept], np.cumsum(kept) - 1
    return smaller


def _masses(listing: Listing, depth: int) -> tuple[Array, Array, Array, Array]:
    """The probabilities of each n-gram and its suffix; what each context and its suffix give to all other words."""
    own = np.exp(listing.logprobs[depth], dtype=np.float64)
    lower = np.exp(listing.logprobs[depth - 1], dtype=np.float64)[listing.suffixes[depth]]
    unclaimed = listing.mass_of_other_words(depth, listing.logprobs[depth - 1])
    return own, lower, unclaimed * np.exp(listing.backoffs[depth - 1], dtype=np.float64), unclaimed


def _losses(listing: Listing) -> list[Array]:
    """The relative entropy that dropping each n-gram costs, and no less than that of any n-gram that needs it."""
    history = np.exp(listing.logprobs[0], dtype=np.float64)
    history[START] = history[END]
    losses = [np.full(len(history), np.inf)]
    for depth in range(1, listing.order):
        own, lower, spare, unclaimed = _masses(listing, depth)
        prefixes = listing.prefixes[depth]
        spare, unclaimed, history = spare[prefixes] + _TINY, unclaimed[prefixes], history[prefixes]
        backoff = (spare + own) / (unclaimed + lower)
        gain = own * np.log((own + _TINY) / (lower * backoff + _TINY)) + spare * np.log(spare / unclaimed / backoff)
        losses.append(history * gain)
        history = history * own
    for depth in range(listing.order - 1, 1, -1):
        np.maximum.at(losses[depth - 1], listing.suffixes[depth], losses[depth])
        np.maximum.at(losses[depth - 1], listing.prefixes[depth], losses[depth])
    return losses
