"""What the second judge adds: how the first judge's verdicts elsewhere reflect on a reading.

This is how the better transcript is found without references: it is the one whose readings the models keep preferring.
"""

import math

import numpy as np

from rescorer.combining.features import CONTEXT, MOST_GAIN, Lookups, score_readings
from rescorer.combining.network import Network
from rescorer.judging.network import feature_row
from rescorer.kernels import Array, kernel, step

HINDSIGHT_FEATURES = (
    *("first_verdict", "first_odds", "merit", "best_merit", "merit_of_kind", "merit_nearby", "merit_of_passage"),
    *("left_verdict", "right_verdict", "ngram_chosen_context", "word_merit"),
)
HINDSIGHT_ROW = feature_row(HINDSIGHT_FEATURES)

_LONGER, _SHORTER, _AS_LONG = range(3)
_PRIOR_SLOTS, _PRIOR_USES = 30, 2
_NEARBY, _PASSAGE = 8.0, 150.0  # columns, over which a verdict's weight falls to 1/e
_LEAST_CHANCE = 1e-3


@kernel
def look_back(network: Network, lookups: Lookups, chances: Array, rows: Array) -> None:
    """Fills a zeroed HINDSIGHT_ROW for each reading, from the first judge's probability of each."""
    slots, systems = network.reading_of.shape
    leads, kinds = np.zeros((slots, systems)), np.zeros((slots, systems), np.int64)
    totals, counts = np.zeros((systems, 3)), np.zeros((systems, 3))
    for slot in range(slots):
        _find_leads(network, chances, slot, leads[slot], kinds[slot])
        for system in range(systems):
            totals[system, kinds[slot, system]] += leads[slot, system]
            counts[system, kinds[slot, system]] += 1
    nearby, passage = _around(network.slots, leads, _NEARBY), _around(network.slots, leads, _PASSAGE)
    for row in rows:
        row["best_merit"] = -np.inf
    for slot in range(slots):
        for system in range(systems):
            reading, kind, lead = network.reading_of[slot, system], kinds[slot, system], leads[slot, system]
            row, share = rows[reading], 1 / network.readings[reading]["votes"]
            merit = 10 * (totals[system].sum() - lead) / (slots + _PRIOR_SLOTS)
            row["merit"] += share * merit
            row["best_merit"] = max(row["best_merit"], merit)
            row["merit_of_kind"] += share * 5 * (totals[system, kind] - lead) / (counts[system, kind] + _PRIOR_SLOTS)
            row["merit_nearby"] += share * 5 * nearby[slot, system]
            row["merit_of_passage"] += share * 10 * passage[slot, system]
            if slot and network.slots[slot - 1]["stop"] == network.slots[slot]["begin"]:
                row["left_verdict"] += share * 2 * leads[slot - 1, system]
            if slot + 1 < slots and network.slots[slot + 1]["begin"] == network.slots[slot]["stop"]:
                row["right_verdict"] += share * 2 * leads[slot + 1, system]
    for reading in range(len(rows)):
        rows[reading]["first_verdict"] = chances[reading]
        rows[reading]["first_odds"] = math.log(max(chances[reading], _LEAST_CHANCE))
    _add_word_merits(network, chances, len(lookups.words), rows)
    _add_ngram_gains(network, lookups, chances, rows)


@step
def _find_leads(network: Network, chances: Array, slot: int, leads: Array, kinds: Array) -> None:
    """By how much each transcript's reading is likelier than the average one's, and how its length compares."""
    mean_chance, total_length = 0.0, 0
    for number in network.reading_of[slot]:
        mean_chance += chances[number] / len(leads)
        total_length += network.readings[number]["stop"] - network.readings[number]["begin"]
    for system in range(len(leads)):
        number = network.reading_of[slot, system]
        excess = (network.readings[number]["stop"] - network.readings[number]["begin"]) * len(leads) - total_length
        leads[system] = chances[number] - mean_chance
        kinds[system] = _LONGER if excess > 0 else _SHORTER if excess < 0 else _AS_LONG


@kernel
def _around(slots: Array, leads: Array, reach: float) -> Array:
    """For each slot, a mean of the leads in the other slots, in which near ones weigh most."""
    sums, weights = np.zeros(leads.shape), np.ones(len(slots))
    for direction in (1, -1):
        running, weight = np.zeros(leads.shape[1]), 0.0
        for turn in range(1, len(slots)):
            slot = turn if direction > 0 else len(slots) - 1 - turn
            decay = math.exp(-abs(slots[slot]["begin"] - slots[slot - direction]["begin"]) / reach)
            weight = (weight + 1) * decay
            weights[slot] += weight
            for system in range(len(running)):
                running[system] = (running[system] + leads[slot - direction, system]) * decay
                sums[slot, system] += running[system]
    for slot in range(len(slots)):
        for system in range(leads.shape[1]):
            sums[slot, system] /= weights[slot]
    return sums


@kernel
def _add_word_merits(network: Network, chances: Array, vocabulary: int, rows: Array) -> None:
    """How a reading's words fared in other slots. A recogniser that writes "off" for "of" does so throughout."""
    totals, counts = np.zeros(vocabulary), np.zeros(vocabulary)
    for number in range(len(rows)):
        for word in network.words[network.readings[number]["begin"] : network.readings[number]["stop"]]:
            totals[word] += chances[number] - 0.5
            counts[word] += 1
    for number in range(len(rows)):
        words = network.words[network.readings[number]["begin"] : network.readings[number]["stop"]]
        for word in words:
            elsewhere = (totals[word] - (chances[number] - 0.5)) / (counts[word] - 1 + _PRIOR_USES)
            rows[number]["word_merit"] += 5 * elsewhere / len(words)


@kernel
def _add_ngram_gains(network: Network, lookups: Lookups, chances: Array, rows: Array) -> None:
    path, bounds = likeliest_path(network, chances)
    path, scores = network.words[path], np.zeros(network.columns.shape[1])
    for slot in range(len(network.slots)):
        begin, stop = bounds[slot, 0], bounds[slot, 1]
        before, after = path[max(begin - CONTEXT, 0) : begin], path[stop : stop + CONTEXT]
        best, first = (
            score_readings(network, lookups, slot, before, after, scores),
            network.slots[slot]["first_reading"],
        )
        for reading in range(first, network.slots[slot]["stop_reading"]):
            rows[reading]["ngram_chosen_context"] = max(scores[reading - first] - best, -MOST_GAIN) / 4


@kernel
def likeliest_path(network: Network, chances: Array) -> tuple[Array, Array]:
    """The places in `words` of the likeliest text, and (slots, 2): where each slot's part of it begins and stops."""
    path, bounds = np.zeros(len(network.words), np.int64), np.zeros((len(network.slots), 2), np.int64)
    length = column = 0
    for number in range(len(network.slots) + 1):
        until = network.slots[number]["begin"] if number < len(network.slots) else len(network.columns)
        for place in range(network.places[column, 0], network.places[until, 0]):
            path[length], length = place, length + 1
        if number < len(network.slots):
            slot = network.slots[number]
            best = slot["first_reading"] + chances[slot["first_reading"] : slot["stop_reading"]].argmax()
            bounds[number, 0] = length
            for place in range(network.readings[best]["begin"], network.readings[best]["stop"]):
                path[length], length = place, length + 1
            bounds[number, 1], column = length, slot["stop"]
    return path[:length], bounds
