"""What all pretrained models share: a tokenizer, a window, and pickling by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rescorer.errors import InputError, ModelError
from rescorer.lm.networks.subwords import Subwords
from rescorer.lm.neural_base import NeuralBase, Query
from rescorer.lm.protocol import Scores
from rescorer.lm.scores import WordScore
from rescorer.lm.vocabulary import END, MARKERS

USUAL_WINDOW = 1024
SMALLEST_WINDOW = 4


@dataclass(frozen=True)
class Request:
    """The function behind `NeuralModel.load` and its arguments, which are all that a pickle holds."""

    opener: Callable[..., NeuralBase]
    name: str
    precision: str
    device: str | None
    window: int | None
    threads: int | None


class PretrainedModel(NeuralBase):
    scores_end = True

    def __init__(self, request: Request, subwords: Subwords, vocabulary_size: int, positions: int) -> None:
        if request.window is not None and not SMALLEST_WINDOW <= request.window <= positions:
            raise InputError(f"window must lie between {SMALLEST_WINDOW} and {positions} for {request.name}")
        if positions < SMALLEST_WINDOW:
            raise ModelError(f"{request.name}: the model reads only {positions} tokens")
        self._request, self.subwords, self.vocabulary_size = request, subwords, vocabulary_size
        self.name, self.precision, self.threads = request.name, request.precision, request.threads
        self.window = request.window or min(positions, USUAL_WINDOW)

    def __repr__(self) -> str:
        return f"NeuralModel.load({self.name!r}, precision={self.precision!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        request = self._request
        return request.opener, (request.name, request.precision, request.device, request.window, request.threads)

    def _by_word(self, query: Query, scores: Scores) -> list[WordScore]:
        """Words are what stands between spaces. Spaces count with the word after them, or else with the last."""
        ending = []
        if query.end and self.scores_end:
            scores, ending = scores[:-1], [WordScore(MARKERS[END], float(scores[-1]))]
        words = query.text.split() or [query.text] * bool(len(scores))
        starts = np.cumsum(self.subwords.word_sizes(query.context, query.text)[:-1], dtype=int)
        parts = zip(words, np.split(scores, starts), strict=False)
        return [WordScore(word, float(part.sum())) for word, part in parts] + ending

    def _check_ids(self, tokens: Sequence[int]) -> None:
        if max(tokens, default=0) >= self.vocabulary_size:
            raise ModelError(f"{self.name}: tokenizer.json has tokens that the weights lack; is it another model's?")
