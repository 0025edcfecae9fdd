"""Mixing n-gram models, with given or fitted weights."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from rescorer.errors import InputError, RescorerWarning
from rescorer.kernels import Array
from rescorer.lm.building.corpus import set_aside
from rescorer.lm.building.mixing import merged_vocabulary, mix, unknown_share
from rescorer.lm.lookup import NgramTables
from rescorer.lm.mixture_weights import fit_mixture
from rescorer.lm.ngram_files import StoredModel
from rescorer.lm.tokenization import Tokenization, each_text
from rescorer.lm.training_options import check_bits
from rescorer.lm.vocabulary import UNKNOWN, Vocabulary

_DEFAULT_WEIGHT, _DEFAULT_WEIGHT_LINES = 0.3, 3
# Lines of one text are more alike than it and the next, above all if they are filled-in forms or repeat each other.
_MOST_CROSS_CHECKED_WEIGHT = 0.7
_LEAST_WEIGHT = 1e-6  # a weight of zero would leave a model's own words impossible


class Mixable(Protocol):
    """What mixing needs of an `NgramModel`, whose methods call this module."""

    vocabulary: Vocabulary
    tables: NgramTables
    tokenization: Tokenization
    smoothing: str | None
    threads: int | None

    @property
    def order(self) -> int: ...
    @property
    def bits(self) -> int | None: ...
    def token_scores(self, texts: Iterable[str]) -> Iterator[Array]: ...
    def train(self, lines: Iterable[str]) -> Self: ...
    def mix(self, models: list[Self], weights: list[float], *, bits: int | None, threads: int | None) -> Self: ...


Model = TypeVar("Model", bound=Mixable)


def mixed(models: Sequence[Mixable], weights: Sequence[float], bits: int | None, threads: int | None) -> StoredModel:
    tokenization = _shared_tokenization(models)
    if len(weights) != len(models) or not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise InputError(f"give a weight from 0 up for each of the {len(models)} models, and not 0 for all")
    parts = [(model.vocabulary, model.tables) for model, weight in zip(models, weights, strict=True) if weight]
    vocabulary, unpacked = mix(parts, [weight / sum(weights) for weight in weights if weight])
    return StoredModel(vocabulary, *unpacked.pack(bits, threads), tokenization, None)


def adapt(
    base: Model,
    lines: Iterable[str],
    weight: float | None = None,
    *,
    held_out: Iterable[str] | None = None,
    bits: int | None = None,
    **options: Any,
) -> tuple[Model, float]:
    """`base` mixed with a model of `lines`, and the weight of the latter."""
    if weight is not None and (held_out is not None or not 0 < weight <= 1):
        raise InputError("give either a weight above 0 and at most 1, or held-out text to fit it to")
    check_bits(bits)
    options = {"order": base.order, "tokens": base.tokenization, "threads": base.threads, **options}
    if weight is None and held_out is None:
        own, weight = _train_and_cross_check(base, lines, options)
    else:
        own = base.train(lines, **options)
        weight = weight or fitted_weights([base, own], () if held_out is None else held_out)[1]
    return base.mix([base, own], [1 - weight, weight], bits=bits or base.bits, threads=options["threads"]), weight


def _train_and_cross_check(base: Model, lines: Iterable[str], options: dict[str, Any]) -> tuple[Model, float]:
    """A model of all the lines, and the weight that one of nine tenths of them earns on the rest."""
    with TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n", dir=options.get("temp_dir")) as copy:

        def copied() -> Iterator[str]:
            for line in each_text(lines):
                yield line
                copy.write(str(line).replace("\n", " ") + "\n")

        own = base.train(copied(), **options)
        copy.seek(0)
        held: list[str] = []
        with warnings.catch_warnings(action="ignore", category=RescorerWarning):
            trial = base.train(set_aside(copy, held), **options)
    held = [line for line in held if base.tokenization.split(line)]
    fitted = fitted_weights([base, trial], held)[1] if held else 0
    # A few lines say little, so the default counts as some evidence too.
    weight = (len(held) * fitted + _DEFAULT_WEIGHT_LINES * _DEFAULT_WEIGHT) / (len(held) + _DEFAULT_WEIGHT_LINES)
    return own, min(weight, _MOST_CROSS_CHECKED_WEIGHT)


def fitted_weights(models: Sequence[Mixable], held_out: Iterable[str]) -> list[float]:
    """Words that no model knows have no say."""
    tokenization = _shared_tokenization(models)
    texts = [tokenization.join(words) for words in map(tokenization.split, each_text(held_out)) if words]
    if not texts:
        raise InputError("the held-out text holds no words")
    merged, scores, known = merged_vocabulary([model.vocabulary for model in models]), [], []
    for model in models:
        _, ids, _, logprobs = np.concatenate(list(model.token_scores(texts)), axis=1)
        scores.append(logprobs + (ids == UNKNOWN) * unknown_share(model.vocabulary, merged))
        known.append(ids != UNKNOWN)
    weights = np.maximum(fit_mixture(np.exp(scores)[:, np.any(known, axis=0)]), _LEAST_WEIGHT)
    return [float(weight) for weight in weights / weights.sum()]


def _shared_tokenization(models: Sequence[Mixable]) -> Tokenization:
    """ARPA files do not say how their text was split, so one of mostly normalised words may join a model of words."""
    if not models:
        raise InputError("there are no models to mix")
    if any(model.smoothing == "stupid-backoff" for model in models):
        raise InputError("stupid back-off gives scores that are not probabilities, so it cannot be mixed")
    kinds = {model.tokenization for model in models}
    if len(kinds) == 1:
        return kinds.pop()
    others = [model for model in models if model.tokenization is not Tokenization.WORDS]
    if Tokenization.CHARACTERS in kinds or not all(_is_mostly_normalised(model.vocabulary.words) for model in others):
        raise InputError(f"these models split text differently ({', '.join(sorted(kinds))}), so they cannot be mixed")
    return Tokenization.WORDS


def _is_mostly_normalised(words: Sequence[str]) -> bool:
    sample = words[:: len(words) // 1000 + 1]
    return sum(Tokenization.WORDS.split(word) == [word] for word in sample) > 0.8 * len(sample)
