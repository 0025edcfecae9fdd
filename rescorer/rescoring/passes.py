"""The weights of the two passes of ranking."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

from rescorer.archive import BUILT_IN
from rescorer.errors import InputError
from rescorer.rescoring.hypotheses import OWN_FEATURES
from rescorer.weights import Weights

FAST = "fast."  # marks the weights of the n-gram pass
FIRST_PASS = {"first_pass": 1.0, "rank": -1.0}  # weights that keep the recogniser's own order
_NGRAM_SIDE = ("ngram", "counted", "unknown", "spelling")
_USUAL_COST = 0.05  # ESPnet's and Whisper's lists are seldom surer
_LEAST_DOUBT_SCALE = 0.25
_LIKENESS_OF_A_SLIP = 0.75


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

    def weakened(self, scale: float) -> "Passes":
        """With `scale` times the say for all else, beside the first pass.

        So that scores stay fair odds, the first pass gains what the others lose, until it counts in full.
        """

        def scaled(weights: Mapping[str, float]) -> dict[str, float]:
            factor = min(scale / weights["first_pass"], 1)
            lowered = {name: factor * weight for name, weight in weights.items()}
            return lowered | {"first_pass": min(weights["first_pass"] / scale, 1)}

        return self if scale == 1 else Passes(scaled(self.fast), scaled(self.final))

    def values(self) -> dict[str, float]:
        fast = {FAST + name: value for name, value in self.fast.items() if name != "neural"}
        return {**self.final, **fast} if self.final.get("neural") else dict(self.final)


def doubt_scale(cost: float | None, usual_cost: float = _USUAL_COST) -> float:
    """The language models' say, given what a word of its best text costs the recogniser, in nats, if known.

    One that is hardly ever in doubt knows this kind of speech better than they do.
    """
    return 1 if cost is None else min(max(cost / usual_cost, _LEAST_DOUBT_SCALE), 1)


@cache
def default_passes(task: str) -> Passes:
    return Passes.of(Weights.load(BUILT_IN / f"{task}.weights.json"))


def other_settings(weights: Mapping[str, float]) -> list[Mapping[str, float]]:
    """Weights to search under as well when tuning, so that weights far from these have texts to choose."""
    first_pass = weights.get("first_pass", 0.0)
    return [{"first_pass": 1.0}, *({**weights, "first_pass": factor * first_pass} for factor in (0.6, 2.0))]


def check_names(weights: Weights, supplied: Collection[str] = ()) -> None:
    """Refuse a weight that no feature answers to, given the features that the input has.

    The input's own features may be sparse, so a missing one passes where `tune` wrote it or the input has others,
    unless it looks like a slip.
    """
    weighted = {name.removeprefix(FAST) for name in weights.values}
    own, theirs = OWN_FEATURES | {"old_lm"}, set(supplied) - OWN_FEATURES
    for name in sorted(weighted - own - theirs):
        meant = get_close_matches(name, own | (theirs - weighted), 1, _LIKENESS_OF_A_SLIP)
        if meant or not (weights.report or theirs):
            advice = f"is {meant[0]!r} meant?" if meant else "it is not one of ours, and the input does not have it"
            raise InputError(f"there is a weight for {name!r}, but no such feature; {advice}")
