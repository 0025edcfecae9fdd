"""The judges of spelling: after the n-gram model, after the proofreader, and after the neural model, with its gate."""

from functools import cache

from rescorer.archive import BUILT_IN
from rescorer.judging.choice import Verdicts
from rescorer.judging.network import Judge, load_judge
from rescorer.judging.neural_gains import GAIN_FEATURES
from rescorer.judging.proofreader import VIEW_FEATURES
from rescorer.kernels import Array
from rescorer.spelling.features import FEATURES

JUDGES_FILE = BUILT_IN / "english.judges.bin"
# A judge tells three outcomes apart, and gives the log odds of the last two against the first.
HARMFUL, STILL_WRONG, RIGHT = range(3)
PROOFREAD_FEATURES = (
    *(*FEATURES, "first_futile", "first_right"),
    *VIEW_FEATURES,
    *("view_odds", "view_margin", "view_merit", "view_nearby", "view_noise"),
)
GATE_FEATURES = (*PROOFREAD_FEATURES, "proofread_futile", "proofread_right")
# The second judge has the fewest examples, so it is told only what bears on how far each model can be trusted.
_CIRCUMSTANCES = (
    "old_valid old_absent old_name old_topical old_unigram new_unigram tokens words length growth ending_only"
    " same_sound sound cost slip apostrophe split merged named opens_capital opens closes hyphen speech typed cased"
    " whole_size whole_word_changes whole_nonword_changes whole_spoken_words whole_punctuation"
)
SECOND_FEATURES = (
    *_CIRCUMSTANCES.split(),
    *GATE_FEATURES[len(FEATURES) :],
    *GAIN_FEATURES,
    *("neural_margin", "rival_merit", "neural_evidence", "settled_near"),
    *("neural_original", "neural_per_letter"),
)


@cache
def first_judge() -> Judge:
    return load_judge(JUDGES_FILE, "first", FEATURES)


@cache
def proofread_judge() -> Judge:
    return load_judge(JUDGES_FILE, "proofread", PROOFREAD_FEATURES)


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
