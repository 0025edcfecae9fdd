"""Predicting the next word and generating text, with any model that reads from left to right."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array
from rescorer.lm.continuation import Continuation, Tokens

Method: TypeAlias = Literal["sample", "greedy", "beam"]

METHODS = ("sample", "greedy", "beam")
MAX_TOKENS, MAX_BEAM, MAX_PREDICTIONS = 100_000, 1000, 1000
_MOST_PIECES_IN_A_WORD = 30
_CONTINUES_A_WORD = re.compile(r"['’]?\w").match


@runtime_checkable
class Model(Protocol):
    def continuation(self, prompt: str) -> Continuation: ...


class Prediction(NamedTuple):
    word: str
    probability: float


def predict(model: Model, prompt: str = "", count: int = 5) -> list[Prediction]:
    """The likeliest next words, best first. They are whole words, also where the model's tokens are not."""
    _check_count("count", count, MAX_PREDICTIONS)
    continuation = _continuation(model, prompt)
    [logprobs] = continuation.logprobs([()])
    if continuation.pieces is None:
        tokens = [token for token in highest(logprobs, count + 1) if token != continuation.end_id]
        return [Prediction(continuation.spell((token,)).strip(), math.exp(logprobs[token])) for token in tokens[:count]]
    words = _whole_words(continuation, continuation.pieces(), logprobs, prompt.rstrip(" ")[-1:].strip() != "", count)
    return sorted((Prediction(*item) for item in words.items()), key=lambda guess: -guess.probability)[:count]


def generate(
    model: Model,
    prompt: str = "",
    *,
    method: Method = "sample",
    max_tokens: int = 40,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
    beam: int = 5,
    seed: int | np.random.Generator | None = None,
) -> str:
    """The prompt and what the model writes after it, up to its end marker or `max_tokens`.

    Sampling divides log probabilities by `temperature`, keeps the `top_k` tokens, and of those the fewest that hold
    `top_p` of the probability. Beam search gives the likeliest continuation that it finds.
    """
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if method != "sample" and (temperature != 1 or top_k is not None or top_p is not None):
        raise InputError(f"temperature, top_k and top_p are for sampling, not for {method} search")
    if not 0 <= temperature < math.inf or not (top_p is None or 0 < top_p <= 1) or not (top_k is None or top_k >= 1):
        raise InputError("sampling needs a temperature of 0 or more, top_k of 1 or more, and top_p above 0 and up to 1")
    if isinstance(seed, int) and seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    _check_count("max_tokens", max_tokens, MAX_TOKENS)
    _check_count("beam", beam, MAX_BEAM)
    continuation = _continuation(model, prompt)
    if method == "beam":
        tokens = _beam_search(continuation, max_tokens, beam)
    else:
        tokens, random = (), np.random.default_rng(seed)
        while len(tokens) < max_tokens and np.isfinite(logprobs := continuation.logprobs([tokens])[0]).any():
            greedy = method == "greedy" or temperature == 0
            token = int(logprobs.argmax()) if greedy else _draw(logprobs, temperature, top_k, top_p, random)
            if token == continuation.end_id:
                break
            tokens += (token,)
    added = continuation.spell(tokens)
    return prompt + (added if prompt[-1:].strip() else added.lstrip(" "))


def _continuation(model: Model, prompt: str) -> Continuation:
    if not isinstance(prompt, str):
        raise InputError(f"the prompt must be a string, not {prompt!r:.80}")
    if not isinstance(model, Model):
        raise InputError(f"only an NgramModel or a NeuralModel can continue a text, not {model!r:.80}")
    return model.continuation(prompt)


def _draw(
    logprobs: Array, temperature: float, top_k: int | None, top_p: float | None, random: np.random.Generator
) -> int:
    with np.errstate(over="ignore"):
        weights = np.exp((logprobs.astype(np.float64) - logprobs.max()) / temperature)
    tokens = np.arange(len(weights)) if top_k is None else np.array(highest(logprobs, top_k))
    if top_p is not None:
        total = weights[tokens].sum()
        # Tokens below this share hold less than 1 - top_p between them, so they need no sorting.
        tokens = tokens[weights[tokens] >= (1 - top_p) * total / len(tokens)]
        tokens = tokens[np.argsort(-weights[tokens], kind="stable")]
        tokens = tokens[: np.searchsorted(weights[tokens].cumsum(), top_p * total) + 1]
    bounds = weights[tokens].cumsum()
    return int(tokens[np.searchsorted(bounds, random.random() * bounds[-1], "right")])


def _beam_search(continuation: Continuation, max_tokens: int, width: int) -> Tokens:
    live: list[Tokens] = [()]
    scores = np.zeros(1)
    finished: Tokens = ()
    finished_score = -math.inf
    for _ in range(max_tokens):
        totals = scores[:, None] + continuation.logprobs(live)
        kept = [divmod(place, totals.shape[1]) for place in highest(totals.ravel(), width)]
        for row, token in kept:
            if token == continuation.end_id and totals[row, token] > finished_score:
                finished, finished_score = live[row], totals[row, token]
        # Scores only fall, so a beam that is behind a finished text stays behind it.
        kept = [(row, token) for row, token in kept if totals[row, token] > finished_score]
        if not kept:
            return finished if finished_score > -math.inf else live[0]
        live, scores = [(*live[row], token) for row, token in kept], np.array([totals[place] for place in kept])
    return live[0]


def _whole_words(
    continuation: Continuation, pieces: Sequence[str], logprobs: Array, after_word: bool, count: int
) -> dict[str, float]:
    """A beam search inside one word. A word's probability is that of its pieces, and that no further piece follows."""
    inner, opening = np.zeros((2, len(logprobs)), bool)
    for token, piece in enumerate(pieces[: len(logprobs)]):
        inner[token] = bool(_CONTINUES_A_WORD(piece))
        opening[token] = piece == " " or (piece[:1] == " " and piece[1].isalnum())
    words: dict[str, float] = defaultdict(float)
    live: list[Tokens] = [()]
    totals = np.where(opening if after_word else opening | inner, logprobs, -np.inf)[None]
    for _ in range(_MOST_PIECES_IN_A_WORD):
        to_beat = sorted(words.values())[-count] if len(words) >= count else 0
        kept = [divmod(place, len(logprobs)) for place in highest(totals.ravel(), 2 * count + 8)]
        if not (kept := [place for place in kept if math.exp(totals[place]) > to_beat]):
            break
        live, scores = [(*live[row], token) for row, token in kept], np.array([totals[place] for place in kept])
        totals = scores[:, None] + continuation.logprobs(live)
        for tokens, ended in zip(live, np.exp(totals[:, ~inner]).sum(axis=1), strict=True):
            if (word := continuation.spell(tokens).strip()) and ended > 0:
                words[word] += float(ended)
        totals[:, ~inner] = -np.inf
    return words


def highest(scores: Array, count: int) -> list[int]:
    """The places of the highest finite scores, best first."""
    places = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    places = np.sort(places[np.isfinite(scores[places])])
    return list(places[np.argsort(-scores[places], kind="stable")].tolist())


def _check_count(name: str, value: int, limit: int) -> None:
    if value < 1:
        raise InputError(f"{name} must be at least 1, not {value}")
    if value > limit:
        raise LimitError(f"{name} is {value:,}; the limit is {limit:,}")
