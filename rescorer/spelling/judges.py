"""The judges of spelling: the first for the n-gram model alone, a gate to the neural model, and the second after it."""

from functools import cache

from rescorer.archive import BUILT_IN
from rescorer.judging.choice import Verdicts
from rescorer.judging.network import Judge, load_judge
from rescorer.judging.neural_gains import GAIN_FEATURES
from rescorer.kernels import Array
from rescorer.spelling.features import FEATURES

JUDGES_FILE = BUILT_IN / "english.judges.bin"
# A judge tells three outcomes apart, and gives the log odds of the last two against the first.
HARMFUL, STILL_WRONG, RIGHT = range(3)
GATE_FEATURES = (*FEATURES, "first_futile", "first_right")
SECOND_FEATURES = (
    *GATE_FEATURES,
    *GAIN_FEATURES,
    *("neural_margin", "rival_merit", "neural_evidence", "settled_near"),
    *("neural_original", "neural_per_letter"),
)


@cache
def first_judge() -> Judge:
    return load_judge(JUDGES_FILE, "first", FEATURES)


@cache
def gate() -> Judge:
    """Its one output is the log odds that asking the neural model about a proposal saves an error."""
    return load_judge(JUDGES_FILE, "gate", GATE_FEATURES)


@cache
def second_judge() -> Judge:
    return load_judge(JUDGES_FILE, "second", SECOND_FEATURES)


def verdicts_of(logits: Array) -> Verdicts:
    still_wrong, right = logits.T
    return Verdicts.of(right, still_wrong)
