"""The probability of each reading, from two small networks in a row."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.combining.features import FEATURES, ROW, WORD, Lookups, describe
from rescorer.combining.hindsight import HINDSIGHT_FEATURES, HINDSIGHT_ROW, look_back
from rescorer.combining.network import Network
from rescorer.judging.network import Judge, as_matrix, load_judge
from rescorer.kernels import Array, kernel
from rescorer.lexicon.build import lexicon_for
from rescorer.lm.ngram import NgramModel

JUDGES_FILE = BUILT_IN / "english.combining.bin"

# Recognisers add, drop and confuse these each in a way of its own, so each is a feature.
COMMON_WORDS = (  # noqa: SIM905
    "the a an and in on of to at as for with or but so that this it is are was were have has had will would do not "
    "i you we they he our your their there yeah yes no okay oh right all well like know just then what if be been"
).split()
_COMMON_WORD_IDS = {word: number for number, word in enumerate(COMMON_WORDS)}
# The n-gram model has no digits.
_SAID_FOR_DIGITS = {"1st": "first", "2nd": "second", "3rd": "third", "4th": "fourth", "2": "two", "3": "three"}
_ANY_NUMBER = "five"
_remembered: WeakKeyDictionary[NgramModel, dict[str, bytes]] = WeakKeyDictionary()  # WORD records
_MOST_REMEMBERED = 100_000
_SLOTS_AT_ONCE = 1_000  # so that the inputs of a judge stay small, however long the recording

FIRST_FEATURES = (*FEATURES, *(f"has {word}" for word in COMMON_WORDS))
SECOND_FEATURES = (*FIRST_FEATURES, *HINDSIGHT_FEATURES)


class Judges(NamedTuple):
    first: Judge
    second: Judge


def with_rivals_names(names: Sequence[str]) -> list[str]:
    return [*names, *(f"rivals' {name}" for name in names)]


@cache
def built_in_judges() -> Judges:
    first = load_judge(JUDGES_FILE, "first", with_rivals_names(FIRST_FEATURES))
    return Judges(first, load_judge(JUDGES_FILE, "second", with_rivals_names(SECOND_FEATURES)))


def lookups_for(vocabulary: Sequence[str], model: NgramModel) -> Lookups:
    """Words are remembered, since for short texts looking them up costs as much as judging them."""
    known = _remembered.setdefault(model, {})
    if len(known) > _MOST_REMEMBERED:
        known = _remembered[model] = {}
    if new := [word for word in vocabulary if word not in known]:
        known.update(zip(new, _looked_up(new, model).view(f"V{WORD.itemsize}").tolist(), strict=True))
    return Lookups(model.tables, np.frombuffer(bytearray().join(map(known.__getitem__, vocabulary)), WORD))


def _looked_up(vocabulary: Sequence[str], model: NgramModel) -> Array:
    words = np.zeros(len(vocabulary), WORD)
    said = [word if word.isalpha() else _without_digits(word) for word in vocabulary]
    words["lm_id"], words["flags"] = model.word_ids(said), lexicon_for(model).flags(vocabulary)
    words["common"] = [_COMMON_WORD_IDS.get(word, -1) for word in vocabulary]
    return words


def _without_digits(word: str) -> str:
    return _SAID_FOR_DIGITS.get(word, _ANY_NUMBER) if any(map(str.isdecimal, word)) else word


def chances_of(network: Network, lookups: Lookups, judges: Judges) -> Array:
    """For each reading, the probability that it is the best of its slot."""
    features = first_features(network, lookups)
    chances = judged(judges.first, network, features)
    return judged(judges.second, network, second_features(network, lookups, features, chances))


def first_features(network: Network, lookups: Lookups) -> Array:
    """float32 (readings, FIRST_FEATURES)."""
    rows = np.zeros(len(network.readings), ROW)
    describe(network, lookups, rows)
    common = np.zeros((len(rows), len(COMMON_WORDS)), np.float32)
    _mark_common_words(network.readings, network.words, lookups.words, common)
    return np.concatenate([as_matrix(rows), common], 1)


def second_features(network: Network, lookups: Lookups, features: Array, chances: Array) -> Array:
    rows = np.zeros(len(network.readings), HINDSIGHT_ROW)
    look_back(network, lookups, chances, rows)
    return np.concatenate([features, as_matrix(rows)], 1)


def judged(judge: Judge, network: Network, features: Array) -> Array:
    scores = np.zeros(len(features))
    for first in range(0, len(network.slots), _SLOTS_AT_ONCE):
        slots = network.slots[first : first + _SLOTS_AT_ONCE].copy()
        own = slice(slots["first_reading"][0], slots["stop_reading"][-1])
        readings = network.readings[own].copy()
        readings["slot"] -= first
        slots["first_reading"] -= own.start
        slots["stop_reading"] -= own.start
        scores[own] = judge.logits(with_rivals(slots, readings, features[own]))[:, 0]
    return shares(network.slots, scores)


@kernel
def _mark_common_words(readings: Array, words: Array, facts: Array, marks: Array) -> None:
    for number in range(len(readings)):
        own = words[readings[number]["begin"] : readings[number]["stop"]]
        for word in own:
            if facts[word]["common"] >= 0:
                marks[number, facts[word]["common"]] += 1 / len(own)


@kernel
def with_rivals(slots: Array, readings: Array, features: Array) -> Array:
    """Each reading's features, and then the mean of its rivals', by their votes."""
    width = features.shape[1]
    both = np.zeros((len(features), 2 * width), np.float32)
    for number in range(len(features)):
        slot, row, votes = slots[readings[number]["slot"]], both[number], 0
        for rival in range(slot["first_reading"], slot["stop_reading"]):
            if rival != number:
                votes += readings[rival]["votes"]
                for feature in range(width):
                    row[width + feature] += readings[rival]["votes"] * features[rival, feature]
        for feature in range(width):
            row[feature], row[width + feature] = features[number, feature], row[width + feature] / votes
    return both


@kernel
def shares(slots: Array, scores: Array) -> Array:
    """The softmax of the scores within each slot."""
    chances = np.zeros(len(scores))
    for slot in slots:
        begin, stop = slot["first_reading"], slot["stop_reading"]
        best, total = scores[begin:stop].max(), 0.0
        for reading in range(begin, stop):
            chances[reading] = np.exp(scores[reading] - best)
            total += chances[reading]
        for reading in range(begin, stop):
            chances[reading] /= total
    return chances
