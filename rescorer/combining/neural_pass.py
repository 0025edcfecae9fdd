"""Asking the neural model about the close calls."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.combining.hindsight import likeliest_path
from rescorer.combining.network import Network, best_readings
from rescorer.combining.spoken import CONTINUES, Spoken
from rescorer.judging.network import Judge, feature_row, load_judge
from rescorer.judging.neural_gains import Question, neural_gains
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.text.edits import Patch

JUDGE_FILE, JUDGE_NAME = BUILT_IN / "english.combining-neural.bin", "close calls"
_GAINS = ("neural_gain", "neural_near_gain")
FEATURES = ("odds", "more_words", *_GAINS)
_ROW = feature_row(FEATURES)

_CLOSE = 0.25  # a reading's probability over the best one's; the model hardly ever overturns more
_LONGEST_READING, _MOST_MORE_WORDS, _MOST_GAIN = 8, 3, 12


def neural_evidence(
    network: Network, chances: Array, transcripts: Sequence[Spoken], model: LanguageModel, threads: int | None
) -> Array:
    """Log odds to add to each reading."""
    rivals, evidence = close_rivals(network, chances), np.zeros(len(chances))
    if len(rivals):
        rows = features_of(rivals, network, chances, transcripts, model, threads)
        evidence[rivals] = _judge().logits(rows)[:, 0] - rows["odds"]
    return evidence


def close_rivals(network: Network, chances: Array) -> Array:
    """The readings that the model might lift above the best of their slot.

    It is not asked whether words were said at all: it prefers fluent text, and speech is not fluent.
    """
    best = best_readings(network, chances)[network.readings["slot"]]
    lengths = network.readings["stop"] - network.readings["begin"]
    is_suited = (lengths > 0) & (lengths <= _LONGEST_READING)
    is_close = (chances > _CLOSE * chances[best]) & is_suited & is_suited[best]
    return np.flatnonzero(is_close & (best != np.arange(len(best))))


def features_of(
    rivals: Array,
    network: Network,
    chances: Array,
    transcripts: Sequence[Spoken],
    model: LanguageModel,
    threads: int | None = None,
) -> Array:
    """Each rival is put in the place of the best reading in the likeliest text, which has no punctuation."""
    forms = [
        "" if mark & CONTINUES else " " + " ".join(said.text[start:end].lower().split())
        for said in transcripts
        for start, end, mark in zip(said.starts, said.ends, said.marks, strict=True)
    ]
    path, bounds = likeliest_path(network, chances)
    written = [forms[place] for place in path.tolist()]
    offsets, readings = [0, *accumulate(map(len, written))], network.readings[rivals]
    trials = [
        Patch(offsets[bounds[slot, 0]], offsets[bounds[slot, 1]], "".join(forms[begin:stop]))
        for slot, begin, stop, _ in readings.tolist()
    ]
    (gains,) = neural_gains(model, [Question("".join(written), trials)], threads)
    rows, best = np.zeros(len(rivals), _ROW), best_readings(network, chances)[readings["slot"]]
    lengths = network.readings["stop"] - network.readings["begin"]
    rows["odds"] = np.log(chances[rivals] / chances[best])
    rows["more_words"] = np.clip(lengths[rivals] - lengths[best], -_MOST_MORE_WORDS, _MOST_MORE_WORDS)
    for name in _GAINS:
        rows[name] = np.clip(gains[name], -_MOST_GAIN, _MOST_GAIN)
    return rows


@cache
def _judge() -> Judge:
    return load_judge(JUDGE_FILE, JUDGE_NAME, FEATURES)
