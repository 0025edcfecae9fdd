"""What models with a vocabulary of their own share: their tokens are the words or characters of a `Tokenization`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from rescorer.errors import InputError
from rescorer.kernels import Array
from rescorer.lm.generation import Continuation, Tokens
from rescorer.lm.neural import NeuralModel, Query
from rescorer.lm.ngram import NgramModel
from rescorer.lm.protocol import Scores
from rescorer.lm.scores import WordScore
from rescorer.lm.tokenization import SPACE_TOKEN, Tokenization
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN

NextLogprobs = Callable[[Sequence[Tokens]], Array]


class WordLevelModel(NeuralModel):
    words: Sequence[str]  # by id, starting with the markers
    tokenization: Tokenization

    def word_ids(self, words: Sequence[str]) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in words]

    def continuation(self, prompt: str) -> Continuation:
        return _continuation(self.after(prompt), self.words, self.tokenization)

    @abstractmethod
    def after(self, prompt: str) -> NextLogprobs:
        """Like `Continuation.logprobs`, but with the unknown word still among the choices."""

    def _by_word(self, query: Query, scores: Scores) -> list[WordScore]:
        words = self.tokenization.split(query.text) + [MARKERS[END]] * query.end
        scored = zip(words, scores.tolist(), self.word_ids(words), strict=True)
        return [WordScore(word, logprob, word_id == UNKNOWN) for word, logprob, word_id in scored]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}


def ngram_after(model: NgramModel, prompt: str) -> NextLogprobs:
    states: dict[Tokens, int] = {(): model.state_after(prompt)}

    def logprobs(sequences: Sequence[Tokens]) -> Array:
        nonlocal states
        states = {ids: model.next_state(states[ids[:-1]], ids[-1]) if ids else states[()] for ids in sequences}
        return np.array([model.next_logprobs(states[ids]) for ids in sequences])

    return logprobs


def ngram_continuation(model: object, prompt: str) -> Continuation:
    if not isinstance(model, NgramModel):
        raise InputError(f"only an NgramModel or a NeuralModel can continue a text, not {model!r:.80}")
    return _continuation(ngram_after(model, prompt), model.words, model.tokenization)


def _continuation(after: NextLogprobs, words: Sequence[str], tokenization: Tokenization) -> Continuation:
    def logprobs(sequences: Sequence[Tokens]) -> Array:
        rows = after(sequences)
        rows[:, [UNKNOWN, START]] = -np.inf
        return rows

    def pieces() -> list[str]:
        return ["" if word in MARKERS else word.replace(SPACE_TOKEN, " ") for word in words]

    if tokenization is Tokenization.CHARACTERS:
        return Continuation(logprobs, lambda ids: tokenization.join(words[i] for i in ids), pieces, END)
    return Continuation(logprobs, lambda ids: "".join(f" {words[i]}" for i in ids), None, END)
