"""The first pass: the candidates of each sentence compete in a lattice under the n-gram model."""

import numpy as np

from rescorer.kernels import Array, fixed_kernel, step, widen
from rescorer.lattice.search import ARC, NO_END, Settings, arc_posteriors, unfold
from rescorer.lm.lookup import NgramTables, prefetch_pair, prefetch_triple
from rescorer.spelling.records import MOST_WORDS, Candidates
from rescorer.spelling.token_facts import TokenFacts
from rescorer.text.tokens import FULL_STOP

_BEAM, _WIDTH = 24.0, 16
_AHEAD = 4  # candidates
LOWEST_LOG = -40.0


@fixed_kernel
def find_posteriors(facts: TokenFacts, words: Array, model: NgramTables, found: Candidates) -> Array:
    """Fill in each candidate's posterior and odds. Returns, for each token, the log posterior that it stays."""
    tokens, records = facts.tokens, facts.records
    stays, begin = np.zeros(len(tokens), np.float64), 0
    while begin < len(found.records):
        first = widen(found.records[begin]["first"])
        stop, end = _stretch(tokens, found.records, begin, len(model.levels) - 1)
        for soon in range(begin + _AHEAD, min(end + _AHEAD, len(found.records) - _AHEAD)):
            prefetch_around(records, words, model, found, soon, soon + _AHEAD)
        size = stop - first + end - begin
        arcs, owners = np.empty(size, ARC), np.empty(size, np.int64)
        ids = np.empty(stop - first + (end - begin) * MOST_WORDS, np.int32)
        _lay_arcs(records[first:stop], first, words, found, (begin, end), (arcs, owners, ids))
        closes = stop == len(tokens) or tokens[stop]["gap"] >= FULL_STOP
        end_id = widen(records[stop - 1]["following"]) if closes else NO_END
        states, moves = unfold(model, arcs, ids, Settings(records[first]["history"], end_id, 1.0, _BEAM, _WIDTH))
        shares = arc_posteriors(states, moves, size)
        for arc in range(size):
            if owners[arc] < 0:
                stays[first + arcs[arc]["start"]] = max(shares[arc], LOWEST_LOG)
            else:
                found.records[owners[arc]]["posterior"] = max(shares[arc], LOWEST_LOG)
        for index in range(begin, end):
            candidate, rival = found.records[index], 0.0
            for token in range(candidate["first"], candidate["stop"]):
                rival = min(rival, stays[token])
            candidate["odds"] = candidate["posterior"] - rival
        begin = end
    return stays


@step
def _stretch(tokens: Array, candidates: Array, begin: int, memory: int) -> tuple[int, int]:
    """Where the tokens end that the candidates from `begin` on bear on, and where those candidates end.

    That is at the end of the sentence, or `memory` tokens after a candidate, where all paths have met again.
    """
    stop, reach, end = widen(candidates[begin]["first"]), 0, begin
    while end == begin or (stop < min(reach, len(tokens)) and tokens[stop]["gap"] < FULL_STOP):
        while end < len(candidates) and candidates[end]["first"] == stop:
            reach = max(reach, candidates[end]["stop"] + memory)
            end += 1
        stop += 1
    return stop, end


@step
def prefetch_around(records: Array, words: Array, model: NgramTables, found: Candidates, soon: int, later: int) -> None:
    """The triples around one candidate, and the pairs around a later one. Near a sentence's end, they are guesses."""
    word = words[found.words[soon, 0]]["lm_id"]
    first, last = found.records[soon]["first"], found.records[soon]["stop"] - 1
    previous, following = records[first]["previous"], records[last]["following"]
    prefetch_triple(model, records[max(first - 1, 0)]["previous"], previous, word)
    prefetch_triple(model, previous, word, following)
    prefetch_triple(model, word, following, records[min(last + 1, len(records) - 1)]["following"])
    word = words[found.words[later, 0]]["lm_id"]
    prefetch_pair(model, records[found.records[later]["first"]]["previous"], word)
    prefetch_pair(model, word, records[found.records[later]["stop"] - 1]["following"])


@step
def _lay_arcs(
    stretch: Array,
    first: int,
    words: Array,
    found: Candidates,
    among: tuple[int, int],
    lattice: tuple[Array, Array, Array],
) -> None:
    """The stretch's own words and its candidates, by end node. An arc's owner is its candidate, or -1."""
    (begin, end), (arcs, owners, ids) = among, lattice
    count = used = 0
    for token in range(first, first + len(stretch)):
        record = stretch[token - first]
        arc, owners[count], ids[used] = arcs[count], -1, record["lm_id"]
        arc["start"], arc["end"], arc["score"] = token - first, token + 1 - first, record["keep_bonus"]
        arc["first_word"], arc["last_word"] = used, used + 1
        count, used = count + 1, used + 1
        while begin < end and found.records[begin]["stop"] <= token:
            begin += 1
        for index in range(begin, end):
            candidate = found.records[index]
            if candidate["first"] > token:
                break
            if candidate["stop"] == token + 1:
                arc, owners[count] = arcs[count], index
                arc["start"], arc["end"], arc["score"] = (
                    candidate["first"] - first,
                    token + 1 - first,
                    -candidate["cost"],
                )
                arc["first_word"], arc["last_word"] = used, used + candidate["word_count"]
                for place in range(candidate["word_count"]):
                    ids[used + place] = words[found.words[index, place]]["lm_id"]
                count, used = count + 1, used + candidate["word_count"]
