"""Aligned transcripts as a confusion network: slots where they disagree, each with its readings."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from rescorer.combining.alignment import NO_WORD, aligned, signature
from rescorer.combining.spoken import CONTINUES, Spoken
from rescorer.kernels import Array, kernel, step

SLOT = np.dtype(
    [
        ("begin", "i8"),  # columns
        ("stop", "i8"),
        ("first_reading", "i8"),
        ("stop_reading", "i8"),
    ]
)
READING = np.dtype(
    [
        ("slot", "i8"),
        ("begin", "i8"),  # in `words`, of the first transcript that has it
        ("stop", "i8"),
        ("votes", "i8"),
    ]
)
_MIXER = 1_000_003


class Network(NamedTuple):
    words: Array  # int64 ids of all transcripts, end to end
    marks: Array  # int64 for each of those; see `spoken`
    letters: Array  # int64: the code points of each id, end to end
    letter_bounds: Array  # int64 (ids + 1,)
    columns: Array  # int64 (columns, transcripts): ids, or NO_WORD
    places: Array  # int64 (columns + 1, transcripts): how far into `words` each transcript is before each column
    slots: Array  # SLOT records
    readings: Array  # READING records
    reading_of: Array  # int64 (slots, transcripts)


def in_fixed_order(transcripts: Sequence[Spoken]) -> list[int]:
    """An order that depends on the words alone, so that the order in which they were given decides nothing."""
    return sorted(range(len(transcripts)), key=lambda one: (-len(transcripts[one].words), transcripts[one].words))


def network_of(transcripts: Sequence[Spoken]) -> tuple[Network, list[str]]:
    """The network, and the word of each id."""
    said = list(chain.from_iterable(one.words for one in transcripts))
    vocabulary = list(dict.fromkeys(said))
    ids = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    words = np.fromiter(map(ids.__getitem__, said), np.int64, len(said))
    marks = np.fromiter(chain.from_iterable(one.marks for one in transcripts), np.int64, len(said))
    bounds = np.array([0, *accumulate(len(one.words) for one in transcripts)], np.int64)
    letters = np.frombuffer("".join(vocabulary).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)
    letter_bounds = np.array([0, *accumulate(map(len, vocabulary))], np.int64)
    columns = aligned(words, bounds, _signatures(letters, letter_bounds))
    places = np.cumsum(np.vstack([bounds[:-1], columns != NO_WORD]), 0)
    room = len(columns)
    slots, readings = np.zeros(room, SLOT), np.zeros(room * len(transcripts), READING)
    network = Network(words, marks, letters, letter_bounds, columns, places, slots, readings, np.zeros_like(columns))
    count = _find_slots(network)
    readings = readings[: slots["stop_reading"][count - 1] if count else 0]
    return network._replace(slots=slots[:count], readings=readings, reading_of=network.reading_of[:count]), vocabulary


def best_readings(network: Network, chances: Array) -> Array:
    """For each slot."""
    best: Array = np.lexsort((-chances, network.readings["slot"]))[network.slots["first_reading"]]
    return best


@kernel
def _signatures(letters: Array, bounds: Array) -> Array:
    signatures = np.zeros(len(bounds) - 1, np.int64)
    for word in range(len(signatures)):
        signatures[word] = signature(letters[bounds[word] : bounds[word + 1]])
    return signatures


@kernel
def _find_slots(network: Network) -> int:
    keys = np.zeros(network.columns.shape[1], np.int64)
    count = begin = readings = 0
    for stop in range(1, len(network.columns) + 1):
        if stop < len(network.columns) and _stay_together(network, stop):
            continue
        slot, reading_of, first = network.slots[count], network.reading_of[count], readings
        for system in range(len(keys)):
            own_begin, own_stop = network.places[begin, system], network.places[stop, system]
            keys[system], same = _key(network, own_begin, own_stop), 0
            while keys[same] != keys[system]:
                same += 1
            if same == system:
                reading = network.readings[readings]
                reading["slot"], reading["begin"], reading["stop"], reading["votes"] = count, own_begin, own_stop, 0
                reading_of[system], readings = readings, readings + 1
            reading_of[system] = reading_of[same]
            network.readings[reading_of[system]]["votes"] += 1
        if readings - first > 1:
            slot["begin"], slot["stop"], slot["first_reading"], slot["stop_reading"] = begin, stop, first, readings
            count += 1
        else:
            readings = first
        begin = stop
    return count


@step
def _stay_together(network: Network, column: int) -> bool:
    """Whether a column belongs with the one before.

    No written form is cut. Nor is a place where the same transcripts disagree and some have fewer words, as in "into"
    against "in the", because half of either reading makes no sense.
    """
    before, after = network.columns[column - 1], network.columns[column]
    has_gap, same_sides = False, True
    for system in range(len(after)):
        place = network.places[column, system]
        if place < network.places[-1, system] and network.marks[place] & CONTINUES:
            return True
        has_gap |= before[system] == NO_WORD or after[system] == NO_WORD
        for other in range(system):
            same_sides &= (before[system] == before[other]) == (after[system] == after[other])
    return has_gap and same_sides


@step
def _key(network: Network, begin: int, stop: int) -> int:
    key = 0
    for place in range(begin, stop):
        key = key * _MIXER + network.words[place] + 1
    return key
