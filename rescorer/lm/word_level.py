"""What models with a vocabulary of their own share: their tokens are the words or characters of a `Tokenization`."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from rescorer.lm.continuation import Continuation, NextLogprobs, word_continuation
from rescorer.lm.neural_base import NeuralBase, Query
from rescorer.lm.protocol import Scores
from rescorer.lm.scores import WordScore
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import END, MARKERS, UNKNOWN


class WordLevelModel(NeuralBase):
    words: Sequence[str]  # by id, starting with the markers
    tokenization: Tokenization

    def word_ids(self, words: Sequence[str]) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in words]

    def continuation(self, prompt: str) -> Continuation:
        return word_continuation(self.after(prompt), self.words, self.tokenization)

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
