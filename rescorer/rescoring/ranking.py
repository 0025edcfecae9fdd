"""The two passes over a list of hypotheses. The n-gram pass ranks all; the neural pass decides what is in doubt."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, repeat, zip_longest
from typing import Any, TypeVar

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.errors import InputError
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.rescoring.consensus import least_risk, word_confidences
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisList, Word, add_counted
from rescorer.rescoring.neural_pass import neural_differences
from rescorer.weights import Weights

Item = TypeVar("Item")
Result = TypeVar("Result")

FAST = "fast."  # marks the weights of the n-gram pass
DOUBT_MARGIN, MOST_IN_DOUBT = 3.0, 40
CONTEXT_CHARACTERS = 4000
_BLOCK, _MOST_RECORDINGS = 256, 10_000
_NGRAM_SIDE = ("ngram", "counted", "unknown", "spelling")
_MISSING = object()


@dataclass(frozen=True)
class Passes:
    """The weights of each pass."""

    fast: Mapping[str, float]
    final: Mapping[str, float]

    @classmethod
    def of(cls, weights: Weights) -> "Passes":
        """Without weights of its own, the n-gram pass takes the final ones, and the neural model's share too."""
        final = {name: value for name, value in weights.values.items() if not name.startswith(FAST)}
        fast = {name.removeprefix(FAST): value for name, value in weights.values.items() if name.startswith(FAST)}
        return cls(fast or final | {"ngram": final.get("ngram", 0.0) + final.get("neural", 0.0), "neural": 0.0}, final)

    def evenly_shared(self) -> "Passes":
        """Final weights that are those of the n-gram pass, with half of that model's say given to the neural one."""
        final = {name: weight / 2 if name in _NGRAM_SIDE else weight for name, weight in self.fast.items()}
        final |= {name: self.final.get(name, 0.0) / 2 for name in ("neural", "neural_counted")}
        return Passes(self.fast, final | {"glossary": final.get("ngram", 0.0) + final["neural"]})

    def values(self) -> dict[str, float]:
        fast = {FAST + name: value for name, value in self.fast.items() if name != "neural"}
        return {**self.final, **fast} if self.final.get("neural") else dict(self.final)


@cache
def default_passes(task: str) -> Passes:
    return Passes.of(Weights.load(BUILT_IN / f"{task}.weights.json"))


def other_settings(weights: Mapping[str, float]) -> list[Mapping[str, float]]:
    """Weights to search under as well when tuning, so that weights far from these have texts to choose."""
    first_pass = weights.get("first_pass", 0.0)
    return [{"first_pass": 1.0}, *({**weights, "first_pass": factor * first_pass} for factor in (0.6, 2.0))]


def in_doubt(scores: Array, margin: float = DOUBT_MARGIN) -> Array:
    """The rows that go on to the neural pass, best first."""
    order = np.argsort(-scores, kind="stable")[:MOST_IN_DOUBT]
    return order[scores[order] >= scores[order[:1]] - margin]


def neural_features(
    model: LanguageModel,
    lists: Sequence[HypothesisList],
    rows: Sequence[Array],
    contexts: Sequence[str],
    threads: int | None,
) -> list[HypothesisList]:
    """Those rows of each list, with the feature `neural`."""
    short = [listed.select(chosen) for listed, chosen in zip(lists, rows, strict=True)]
    asked = [number for number, listed in enumerate(short) if len(listed.texts) > 1]
    answers = neural_differences(
        model,
        [short[n].texts for n in asked],
        [contexts[n] for n in asked],
        [lists[n].continues for n in asked],
        threads,
    )
    found = dict(zip(asked, answers, strict=True))
    for number, listed in enumerate(short):
        listed.features["neural"] = found.get(number, np.zeros(len(listed.texts)))
        if lists[number].supplied:
            add_counted(listed, rows[number] < lists[number].supplied)
    return short


def rank(
    lists: Sequence[HypothesisList],
    passes: Sequence[Passes],
    contexts: Sequence[str],
    neural: LanguageModel | None,
    threads: int | None,
) -> Iterator[tuple[Array, dict[int, dict[str, float]]]]:
    """For each list: every row's score, and the features of the rows that had the neural pass."""
    scores = [listed.scores(weights.fast) for listed, weights in zip(lists, passes, strict=True)]
    if neural is None or not any(weights.final.get("neural") for weights in passes):
        yield from zip(scores, repeat({}))
        return
    rows = list(map(in_doubt, scores))
    short = neural_features(neural, lists, rows, contexts, threads)
    for fast, chosen, listed, weights in zip(scores, rows, short, passes, strict=True):
        if len(chosen):
            final = listed.scores(weights.final)
            # The rest keep their distance from the favourite, but stay below all that were in doubt.
            fast = fast + min(final[0] - fast[chosen[0]], final.min() - fast[chosen[-1]])
            fast[chosen] = final
        yield fast, dict(zip(chosen.tolist(), listed.rows(slice(None)), strict=True))


def results(
    listed: HypothesisList, scores: Array, neural: Mapping[int, dict[str, float]], count: int | None, mbr: bool
) -> list[Hypothesis]:
    """The `count` best rows, or all. The first has its `words`."""
    if not len(scores):
        return []
    order = np.argsort(-scores, kind="stable").tolist()
    shares = np.exp(scores - scores[order[0]])
    shares = (shares / shares.sum()).tolist()
    texts, likelihoods = [listed.texts[row] for row in order], [shares[row] for row in order]
    if mbr:
        order.insert(0, order.pop(least_risk(texts, likelihoods)))
    order = order[:count]
    if not listed.supplied:  # a glossary may have made two texts the same
        firsts = {listed.texts[row]: row for row in reversed(order)}
        order = [row for row in order if firsts[listed.texts[row]] == row]
    best = listed.texts[order[0]]
    frames = listed.frames[order[0]].tolist() if listed.frames else repeat((None, None))
    sureness = word_confidences(best, texts, likelihoods)
    words = tuple(Word(word, sure, *span) for word, sure, span in zip(best.split(), sureness, frames, strict=False))
    ranked = []
    for row, known in zip(order, listed.rows(order), strict=True):
        features = neural.get(row, known)
        index = row if row < listed.supplied else None
        ranked.append(Hypothesis(listed.texts[row], float(scores[row]), features, shares[row], index, words))
        words = ()
    return ranked


def with_context(
    work: Callable[[list[Item], list[str]], Iterable[tuple[Result, str]]],
    items: Iterable[Item],
    recordings: Iterable[Hashable] | None,
) -> Iterator[Result]:
    """Results in order, where `work(items, contexts)` gives each item's result and best text.

    An item's context is the best texts of the earlier items of its recording. The first items of all recordings are
    worked on together, then the second ones, and so on.
    """
    pairs = zip(items, repeat(None)) if recordings is None else paired(items, recordings, "recording ids")
    history: dict[Hashable, str] = {}
    while block := list(islice(pairs, _BLOCK)):
        waves: dict[int, list[int]] = {}
        turns: dict[Hashable, int] = {}
        for number, (_, recording) in enumerate(block):
            if not isinstance(recording, Hashable):
                raise InputError(f"a recording id must be a string or a number, not {recording!r:.40}")
            turns[recording] = 0 if recording is None else turns.get(recording, -1) + 1
            waves.setdefault(turns[recording], []).append(number)
        done: dict[int, Result] = {}
        for wave in waves.values():
            contexts = [history.pop(block[number][1], "") for number in wave]
            answers = work([block[number][0] for number in wave], contexts)
            for number, context, (done[number], text) in zip(wave, contexts, answers, strict=True):
                if block[number][1] is not None:
                    history[block[number][1]] = f"{context}\n{text}".strip()[-CONTEXT_CHARACTERS:]
        for stale in list(islice(history, max(len(history) - _MOST_RECORDINGS, 0))):
            del history[stale]
        yield from (done[number] for number in range(len(block)))


def paired(items: Iterable[Item], others: Iterable[Any], what: str) -> Iterator[tuple[Item, Any]]:
    """Like a strict `zip`, with an error for users."""
    if isinstance(others, str):
        raise InputError(f"expected a list of {what}, one for each utterance, not one string")
    for count, (item, other) in enumerate(zip_longest(items, others, fillvalue=_MISSING)):
        if item is _MISSING or other is _MISSING:
            short, long = ("utterances", what) if item is _MISSING else (what, "utterances")
            raise InputError(f"there are {count:,} {short} but more {long}")
        yield item, other  # type: ignore[misc]
