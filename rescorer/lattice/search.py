"""The search kernels: a lattice unfolded by n-gram history, and the posterior of each arc."""

import math
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, kernel, step
from rescorer.lm.lookup import NgramTables, advance

NO_END = -1

# One history at one node. `best` and `total` are the best and the summed score of the paths that reach it.
STATE = np.dtype([("history", "i8"), ("best", "f8"), ("total", "f8"), ("rest", "f8"), ("last_move", "i8")])
# One arc taken from one state. `sibling` is the previous move into the same state, or -1.
MOVE = np.dtype([("source", "i4"), ("target", "i4"), ("arc", "i4"), ("sibling", "i4"), ("score", "f8")])
# Its words are `word_ids[first_word:last_word]`; `score` is all but the language model's share.
ARC = np.dtype([("start", "i4"), ("end", "i4"), ("first_word", "i4"), ("last_word", "i4"), ("score", "f8")])


class Settings(NamedTuple):
    history: int  # the model's state before the first word
    end_id: int  # the word that ends a sentence, or NO_END
    lm_weight: float
    beam: float
    width: int


@step
def log_add(one: float, other: float) -> float:
    high, low = (one, other) if one > other else (other, one)
    return high + math.log1p(math.exp(low - high)) if low > high - 30.0 else high


@kernel
def unfold(tables: NgramTables, arcs: Array, word_ids: Array, settings: Settings) -> tuple[Array, Array]:
    """The states and moves of arcs sorted by end node. State 0 starts every path and the last state ends it."""
    last_node = arcs[len(arcs) - 1]["end"] if len(arcs) else 0
    capacity = (len(arcs) + 1) * settings.width + 2
    states, moves = np.empty(capacity, STATE), np.empty(capacity, MOVE)
    # The states that go on from node n are live[first_live[n]:first_live[n + 1]].
    live, first_live = np.empty((last_node + 1) * settings.width, np.int32), np.empty(last_node + 2, np.int64)
    slots = np.empty(4 * capacity, np.int32)
    state_count, move_count = _fill(tables, arcs, word_ids, settings, states, moves, live, first_live, slots)
    return states[:state_count], moves[:move_count]


@kernel
def arc_posteriors(states: Array, moves: Array, arc_count: int) -> Array:
    """The natural log of the share of all paths' probability that runs through each arc. Spends `states`."""
    shares = np.empty(arc_count, np.float64)
    for arc in range(arc_count):
        shares[arc] = -np.inf
    final = states[len(states) - 1]
    final["rest"] = 0.0
    for index in range(len(moves) - 1, -1, -1):
        move = moves[index]
        source, rest = states[move["source"]], move["score"] + states[move["target"]]["rest"]
        source["rest"] = log_add(source["rest"], rest)
        if move["arc"] >= 0:
            shares[move["arc"]] = log_add(shares[move["arc"]], source["total"] + rest - final["total"])
    return shares


@step
def _fill(
    tables: NgramTables,
    arcs: Array,
    word_ids: Array,
    settings: Settings,
    states: Array,
    moves: Array,
    live: Array,
    first_live: Array,
    slots: Array,
) -> tuple[int, int]:
    state_count, move_count, arc, node = 1, 0, 0, 0
    _open_state(states, state_count - 1, settings.history)
    states[0]["best"] = states[0]["total"] = 0.0
    live[0], first_live[0], first_live[1] = 0, 0, 1
    while arc < len(arcs):
        node, stop, arrivals, size = arcs[arc]["end"], arc, 0, 1
        while stop < len(arcs) and arcs[stop]["end"] == node:
            arrivals += first_live[arcs[stop]["start"] + 1] - first_live[arcs[stop]["start"]]
            stop += 1
        while size < 2 * arrivals:
            size *= 2
        for slot in range(size):
            slots[slot] = -1
        first_state = state_count
        for index in range(arc, stop):
            taken = arcs[index]
            for place in range(first_live[taken["start"]], first_live[taken["start"] + 1]):
                history, score = states[live[place]]["history"], taken["score"]
                if settings.lm_weight != 0.0:
                    for word in range(taken["first_word"], taken["last_word"]):
                        logprob, history = advance(tables, history, word_ids[word])
                        score += settings.lm_weight * logprob
                slot = (history * 0x2545F4914F6CDD1D >> 33) & (size - 1)
                while slots[slot] >= 0 and states[slots[slot]]["history"] != history:
                    slot = (slot + 1) & (size - 1)
                if slots[slot] < 0:
                    slots[slot] = state_count
                    _open_state(states, state_count, history)
                    state_count += 1
                _add_move(states, moves, move_count, live[place], slots[slot], index, score)
                move_count += 1
        first_live[node + 1] = _keep_best(states, first_state, state_count, live, first_live[node], settings)
        arc = stop
    _open_state(states, state_count, settings.history)
    for place in range(first_live[node], first_live[node + 1]):
        score = 0.0
        if settings.end_id != NO_END and settings.lm_weight != 0.0:
            score = settings.lm_weight * advance(tables, states[live[place]]["history"], settings.end_id)[0]
        _add_move(states, moves, move_count, live[place], state_count, -1, score)
        move_count += 1
    return state_count + 1, move_count


@step
def _open_state(states: Array, index: int, history: int) -> None:
    state = states[index]
    state["history"], state["last_move"] = history, -1
    state["best"] = state["total"] = state["rest"] = -np.inf


@step
def _add_move(states: Array, moves: Array, index: int, source: int, target: int, arc: int, score: float) -> None:
    move, before, after = moves[index], states[source], states[target]
    move["source"], move["target"], move["arc"], move["score"] = source, target, arc, score
    move["sibling"], after["last_move"] = after["last_move"], index
    after["best"] = max(after["best"], before["best"] + score)
    after["total"] = log_add(after["total"], before["total"] + score)


@step
def _keep_best(states: Array, first: int, stop: int, live: Array, begin: int, settings: Settings) -> int:
    """List the states that go on, best first, from `live[begin]`, and return where the list ends."""
    end = begin
    for state in range(first, stop):
        score = states[state]["best"]
        if end - begin < settings.width:
            end += 1
        elif score <= states[live[end - 1]]["best"]:
            continue
        place = end - 1
        while place > begin and states[live[place - 1]]["best"] < score:
            live[place] = live[place - 1]
            place -= 1
        live[place] = state
    while states[live[end - 1]]["best"] < states[live[begin]]["best"] - settings.beam:
        end -= 1
    return end
