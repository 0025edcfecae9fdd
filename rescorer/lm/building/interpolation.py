"""Fitting the weights of linear interpolation to held-out text, by expectation maximisation."""

import numpy as np

from rescorer.kernels import Array, kernel
from rescorer.lm.lookup import NgramTables, find_slot, home_slot, scramble, stored_logprob
from rescorer.lm.vocabulary import START

_ROUNDS, _SETTLED = 200, 1e-5


def fit_order_weights(maximum_likelihood: NgramTables, ids: Array) -> list[float]:
    """Each order's weight against those below it. `ids` holds sentences between <s> and </s>."""
    order, words = len(maximum_likelihood.levels), int(maximum_likelihood.levels[0]["slots"])
    found = np.exp(_logprobs_by_order(maximum_likelihood, ids))
    predicted = np.flatnonzero(ids != START)
    # An order whose context was never seen has no say.
    applies = np.concatenate((np.ones((1, len(predicted)), bool), ~np.isnan(found[:-1, predicted - 1])))
    frequencies, weights = np.nan_to_num(found[:, predicted]), np.full(order, 0.5)
    for _ in range(_ROUNDS):
        taken = weights[:, None] * applies
        reaches = np.cumprod(np.concatenate((np.ones_like(taken[:1]), 1 - taken[::-1])), axis=0)[::-1]
        shares = np.concatenate((reaches[:1] / (words - 1), reaches[1:] * taken * frequencies))
        shares /= shares.sum(axis=0)
        # Half an observation on either side keeps every weight off 0 and 1.
        fitted = (shares[1:].sum(axis=1) + 0.5) / ((np.cumsum(shares, axis=0)[1:] * applies).sum(axis=1) + 1)
        change, weights = np.abs(fitted - weights).max(), fitted
        if change < _SETTLED:
            break
    return [float(weight) for weight in weights]


@kernel
def _logprobs_by_order(tables: NgramTables, ids: Array) -> Array:
    """[depth, place]: what is stored for the n-gram that ends there, or NaN."""
    cells, levels = tables.cells, tables.levels
    logprobs = np.full((len(levels), len(ids)), np.nan)
    for place in range(len(ids)):
        slot = int(np.int64(ids[place]))
        for depth in range(min(len(levels), place + 1)):
            if depth:
                key = scramble(levels[depth], slot, ids[place - depth])
                slot = find_slot(cells, levels[depth], key, home_slot(levels[depth], key))
            if slot < 0:
                break
            logprobs[depth, place] = stored_logprob(cells, levels[depth], slot)
    return logprobs
