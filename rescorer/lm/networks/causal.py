"""Pretrained left-to-right models: markers, context and windows, whichever runtime does the arithmetic."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import NamedTuple

import numpy as np

from rescorer.lm.networks.pretrained import PretrainedModel
from rescorer.lm.neural import Query
from rescorer.lm.protocol import Scores


class Window(NamedTuple):
    """Tokens that the model reads, and the token to score after each of the last few of them."""

    inputs: list[int]
    targets: list[int]


class CausalModel(PretrainedModel):
    start_id: int
    end_id: int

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
    def _window_scores(self, windows: Iterable[Window], threads: int | None) -> Iterator[Scores]:
        """The log probabilities of each window's targets."""
