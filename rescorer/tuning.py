"""The search for the weights that make the fewest word errors, over features that were computed once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rescorer.kernels import Array

HELD_OUT_SHARE = 5  # one part in five
# How hard weights are pulled toward their start, firmest first. A looser fit must earn its freedom.
_PULLS = (1.0, 0.03)
_LOOSER_MUST_LEAVE = 0.97


@dataclass(frozen=True)
class Choices:
    """Lists of alternatives, end to end. Weights choose the first row of highest `features @ weights` in each list."""

    features: Array  # float64 (rows, features)
    errors: Array  # float64 (rows,): word errors if this row is chosen
    sizes: Array  # int64 (lists,): each at least 1

    @classmethod
    def from_lists(cls, features: Sequence[Array], errors: Sequence[Sequence[float] | Array]) -> "Choices":
        """From a (rows, features) matrix and the rows' error counts for each list."""
        sizes = np.array([len(matrix) for matrix in features])
        return cls(np.concatenate(features).astype(np.float64), np.concatenate(errors).astype(np.float64), sizes)

    @property
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.sizes) - self.sizes
        return starts

    def select(self, wanted: Array) -> "Choices":
        """The lists where a boolean array is true."""
        rows = np.repeat(wanted, self.sizes)
        return Choices(self.features[rows], self.errors[rows], self.sizes[wanted])

    def errors_with(self, weights: Array) -> Array:
        """The errors of each list's choice."""
        scores = self.features @ weights
        tops = np.flatnonzero(scores == self.over_list(np.maximum, scores))
        return self.errors[tops[np.searchsorted(tops, self.starts)]]

    def fewest_errors(self) -> Array:
        """The errors of each list's best row: the oracle."""
        return np.minimum.reduceat(self.errors, self.starts)

    def over_list(self, operation: np.ufunc, values: Array) -> Array:
        """For each row, `operation` reduced over the values of its list."""
        return np.repeat(operation.reduceat(values, self.starts), self.sizes, axis=0)

    def log_softmax(self, scores: Array) -> Array:
        shifted: Array = scores - self.over_list(np.maximum, scores)
        return shifted - np.log(self.over_list(np.add, np.exp(shifted)))


def fit_weights(choices: Choices, start: Array) -> Array:
    """Weights with few errors on `choices`, never more than `start` makes; a feature that never varies keeps its own.

    The count of errors is a step function, so two smooth stand-ins are minimised in turn: the log loss of the best
    rows, then the expected errors. The result is scaled so that a softmax of scores is a fair probability.
    """
    choices = choices.select(np.maximum.reduceat(choices.errors, choices.starts) > choices.fewest_errors())
    if not len(choices.sizes):
        return start
    centred = (
        choices.features - choices.over_list(np.add, choices.features) / choices.sizes.repeat(choices.sizes)[:, None]
    )
    spread = np.sqrt(np.mean(centred**2, axis=0))
    varies = spread > 1e-9
    if not varies.any():
        return start
    standard = Choices(centred[:, varies] / spread[varies], choices.errors, choices.sizes)
    best = start[varies] * spread[varies]
    centre, to_beat = best * _calibration(standard, best), standard.errors_with(best).sum() + 0.5
    for pull in _PULLS:
        likeliest = _minimise(_log_loss, standard, centre, pull)
        fitted = _minimise(_expected_errors, standard, likeliest, pull)
        fitted = min(likeliest, fitted, key=lambda weights: standard.errors_with(weights).sum())
        if (errors := standard.errors_with(fitted).sum()) < to_beat:
            best, to_beat = fitted, errors * _LOOSER_MUST_LEAVE
    scale = _calibration(standard, best)
    weights = start.astype(np.float64)
    weights[varies] = scale * best / spread[varies]
    return weights


def tune_weights(choices: Choices, start: Array, first_pass: Array, held_out: Array) -> Array:
    """Weights fitted to the lists that are not `held_out`, or `first_pass` if nothing else is as good.

    The result makes no more errors than the weights `first_pass`, on the held-out lists and on all of them.
    """
    tried = (fit_weights(choices.select(~held_out), start), start)
    found = first_no_worse(tried, choices.errors_with, choices.errors_with(first_pass), held_out)
    return first_pass if found is None else found


def first_no_worse(
    tried: Iterable[Array], errors_with: Callable[[Array], Array], to_beat: Array, held_out: Array
) -> Array | None:
    """The first weights whose errors are no more than those `to_beat`, on the held-out part and on the whole."""
    for weights in tried:
        extra = errors_with(weights) - to_beat
        if extra.sum() <= 0 and extra[held_out].sum() <= 0:
            return weights
    return None


def hold_out(count: int, recordings: Sequence[Hashable] | None = None) -> Array:
    """True for about a fifth of `count` utterances: whole recordings where there are enough. None of under five."""
    if recordings is not None and None not in recordings and len(set(recordings)) >= 2 * HELD_OUT_SHARE:
        numbers = {recording: number for number, recording in enumerate(dict.fromkeys(recordings))}
        return np.array([numbers[recording] % HELD_OUT_SHARE == HELD_OUT_SHARE - 1 for recording in recordings])
    # Shuffled, since every fifth line may well be the same speaker or prompt.
    return np.random.default_rng(0).permutation(count) < count // HELD_OUT_SHARE


def error_report(reference_words: Array, held_out: Array, **errors: Array) -> dict[str, Any]:
    """For `Weights.report`: the word error rate of each named system, on the fitted and on the held-out part."""
    report = {}
    for name, part in (("fitted", ~held_out), ("held_out", held_out)):
        if part.any():
            words = int(reference_words[part].sum())
            rates = {system: round(float(counts[part].sum()) / max(words, 1), 6) for system, counts in errors.items()}
            report[name] = {"utterances": int(part.sum()), "words": words, **rates}
    return report


def _log_loss(choices: Choices, weights: Array) -> tuple[float, Array]:
    """Minus the log probability of choosing one of each list's best rows, and its gradient."""
    logs = choices.log_softmax(choices.features @ weights)
    best = np.where(choices.errors == choices.fewest_errors().repeat(choices.sizes), logs, -np.inf)
    loss = -np.logaddexp.reduceat(best, choices.starts).sum()
    return loss, (np.exp(logs) - np.exp(choices.log_softmax(best))) @ choices.features


def _expected_errors(choices: Choices, weights: Array) -> tuple[float, Array]:
    shares = np.exp(choices.log_softmax(choices.features @ weights))
    risks = shares * choices.errors
    return risks.sum(), (risks - shares * choices.over_list(np.add, risks)) @ choices.features


def _minimise(loss: Any, choices: Choices, centre: Array, pull: float) -> Array:
    from scipy.optimize import minimize

    def pulled(weights: Array) -> tuple[float, Array]:
        value, gradient = loss(choices, weights)
        return value + pull * ((weights - centre) ** 2).sum() / 2, gradient + pull * (weights - centre)

    found: Array = minimize(pulled, centre, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    return found


def _calibration(choices: Choices, weights: Array) -> float:
    """The factor that makes the best rows likeliest. It stays near 1 where the lists are too few to tell."""
    from scipy.optimize import minimize_scalar

    def loss(exponent: float) -> float:
        return float(_log_loss(choices, weights * np.exp(exponent))[0] + 2 * exponent**2)

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 5), method="bounded").x))
