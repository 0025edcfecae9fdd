"""Pretrained left-to-right models: markers, context and windows, whichever runtime does the arithmetic."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple, TypeAlias

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.continuation import Continuation
from rescorer.lm.networks.pretrained import PretrainedModel
from rescorer.lm.neural_base import Query
from rescorer.lm.protocol import Scores

# The distribution after each list of tokens. It may remember its work for lists that extend earlier ones.
Predictor: TypeAlias = Callable[[list[list[int]]], Array]


class Window(NamedTuple):
    """Tokens that the model reads, and the token to score after each of the last few of them."""

    inputs: list[int]
    targets: list[int]


class CausalModel(PretrainedModel):
    start_id: int
    end_id: int

    def continuation(self, prompt: str) -> Continuation:
        history, predict = self.subwords.encode_after(prompt, "", self.window // 2)[0], self._predictor()
        self._check_ids(history)

        def logprobs(sequences: Sequence[tuple[int, ...]]) -> Array:
            return predict([[self.start_id, *self._in_view([*history, *tokens])] for tokens in sequences])

        return Continuation(logprobs, self.subwords.decode_after, lambda: self.subwords.pieces, self.end_id)

    def _in_view(self, tokens: list[int]) -> list[int]:
        """The tokens of the window that scoring would use for the next one."""
        stride = self.window - self.window // 4
        return tokens[max(len(tokens) - self.window // 4, 0) // stride * stride :]

    def _token_scores(self, queries: Iterable[Query], threads: int | None) -> Iterator[Scores]:
        texts, ahead = tee(self._windows(*query) for query in queries)
        scores = self._window_scores((window for windows in ahead for window in windows), threads)
        for windows in texts:
            yield np.concatenate([np.empty(0), *islice(scores, len(windows))])

    def _windows(self, context: str, text: str, end: bool) -> list[Window]:
        """Each token is scored once. A later window opens with the start marker and a quarter window of history."""
        history, targets = self.subwords.encode_after(context, text, self.window // 2)
        tokens = history + targets + [self.end_id] * end
        self._check_ids(tokens)
        windows, begin, scored = [], 0, len(history)
        while scored < len(tokens):
            stop = min(begin + self.window, len(tokens))
            windows.append(Window([self.start_id, *tokens[begin : stop - 1]], tokens[scored:stop]))
            begin, scored = stop - self.window // 4, stop
        return windows

    @abstractmethod
    def _predictor(self) -> Predictor: ...

    @abstractmethod
    def _window_scores(self, windows: Iterable[Window], threads: int | None) -> Iterator[Scores]:
        """The log probabilities of each window's targets."""
