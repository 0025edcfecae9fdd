"""What rescorer asks of a language model."""

from collections.abc import Sequence
from inspect import signature
from itertools import compress
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rescorer.errors import InputError, ModelError

Scores: TypeAlias = NDArray[np.float64]
Ends: TypeAlias = bool | Sequence[Sequence[bool]]  # for all texts, or for each text of each group


@runtime_checkable
class LanguageModel(Protocol):
    """Any object with this method can rank hypotheses."""

    def score(self, texts: Sequence[str], context: str | None = None) -> ArrayLike:
        """The natural-log probability of each text, given the text that precedes it."""


def score_groups(
    model: LanguageModel,
    groups: Sequence[Sequence[str]],
    contexts: Sequence[str | None] | None = None,
    *,
    end: Ends = True,
    threads: int | None = None,
) -> list[Scores]:
    """Score groups of rival texts, each after its own context. No score depends on the other texts in the call.

    A false `end` leaves out the end of the sentence, where the model `can_leave_open`.
    """
    contexts = [None] * len(groups) if contexts is None else contexts
    if len(contexts) != len(groups):
        raise InputError(f"there are {len(groups)} groups of texts but {len(contexts)} contexts")
    if isinstance(end, bool):
        end = [[end] * len(texts) for texts in groups]
    elif list(map(len, end)) != list(map(len, groups)):
        raise InputError("end must be one flag for all texts, or one for each text of each group")
    if hasattr(model, "score_groups"):  # our neural models share work between the groups
        return list(model.score_groups(groups, contexts, end, threads))
    options = {"end": False} if can_leave_open(model) else {}
    answers = []
    for texts, context, flags in zip(groups, contexts, end, strict=True):
        scores, ended = np.empty(len(texts)), np.array(flags, bool) | (not options)
        for chosen, given in ((ended, {}), (~ended, options)):
            if some := list(compress(texts, chosen)):
                scores[chosen] = _checked(model, model.score(some, context, **given), len(some))
        answers.append(scores)
    return answers


def can_leave_open(model: LanguageModel) -> bool:
    """Whether the model can score the beginning of a sentence, through `score(..., end=False)`."""
    return "end" in signature(model.score).parameters


def _checked(model: LanguageModel, answer: ArrayLike, count: int) -> Scores:
    name = f"{type(model).__name__}.score"
    try:
        scores = np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        raise ModelError(f"{name} must return one number for each text, not {answer!r:.80}") from None
    if scores.shape != (count,):
        raise ModelError(f"{name} must return one number for each of {count} texts, but its shape is {scores.shape}")
    if not (scores < np.inf).all():
        raise ModelError(f"{name} returned NaN or +inf, which is no log probability")
    return scores
