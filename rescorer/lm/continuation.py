"""A model that has read a prompt, as predicting and generating see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.tokenization import SPACE_TOKEN, Tokenization
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN

Tokens: TypeAlias = tuple[int, ...]
NextLogprobs: TypeAlias = Callable[[Sequence[Tokens]], Array]


@dataclass(frozen=True)
class Continuation:
    # Log probabilities (sequences, vocabulary) of the next token. Each sequence extends one from the call before.
    logprobs: NextLogprobs
    spell: Callable[[Tokens], str]  # the text that tokens add, with a space before a new word
    pieces: Callable[[], Sequence[str]] | None  # the same for each token alone; None if every token is a word
    end_id: int


def word_continuation(after: NextLogprobs, words: Sequence[str], tokenization: Tokenization) -> Continuation:
    """For a model with a vocabulary of its own, which is never to write the unknown word."""

    def logprobs(sequences: Sequence[Tokens]) -> Array:
        rows = after(sequences)
        rows[:, [UNKNOWN, START]] = -np.inf
        return rows

    def pieces() -> list[str]:
        return ["" if word in MARKERS else word.replace(SPACE_TOKEN, " ") for word in words]

    if tokenization is Tokenization.CHARACTERS:
        return Continuation(logprobs, lambda ids: tokenization.join(words[i] for i in ids), pieces, END)
    return Continuation(logprobs, lambda ids: "".join(f" {words[i]}" for i in ids), None, END)
