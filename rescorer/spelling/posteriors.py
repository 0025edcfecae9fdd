"""The first pass: the candidates of each sentence compete in a lattice under the n-gram model."""

import numpy as np

from rescorer.kernels import Array, fixed_kernel, step
from rescorer.lattice.search import ARC, Settings, arc_posteriors, unfold
from rescorer.lm.lookup import NgramTables
from rescorer.spelling.records import MOST_WORDS, Candidates
from rescorer.spelling.token_facts import TokenFacts
from rescorer.text.tokens import FULL_STOP

_BEAM, _WIDTH = 24.0, 16
LOWEST_LOG = -40.0


@fixed_kernel
def find_posteriors(facts: TokenFacts, words: Array, model: NgramTables, found: Candidates) -> Array:
    """Fill in each candidate's posterior and odds. Returns, for each token, the log posterior that it stays."""
    tokens, records = facts.tokens, facts.records
    stays, first, begin = np.empty(len(tokens), np.float64), 0, 0
    while first < len(tokens):
        stop, end = first, begin
        while stop < len(tokens) and (stop == first or tokens[stop]["gap"] < FULL_STOP):
            stays[stop] = 0.0
            stop += 1
        while end < len(found.records) and found.records[end]["first"] < stop:
            end += 1
        if end > begin:
            size = stop - first + end - begin
            arcs, owners = np.empty(size, ARC), np.empty(size, np.int64)
            ids = np.empty(stop - first + (end - begin) * MOST_WORDS, np.int32)
            _lay_arcs(records[first:stop], first, words, found, (begin, end), (arcs, owners, ids))
            settings = Settings(records[first]["history"], np.int64(records[stop - 1]["following"]), 1.0, _BEAM, _WIDTH)  # type: ignore[arg-type]
            states, moves = unfold(model, arcs, ids, settings)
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
        first, begin = stop, end
    return stays


@step
def _lay_arcs(
    sentence: Array,
    first: int,
    words: Array,
    found: Candidates,
    among: tuple[int, int],
    lattice: tuple[Array, Array, Array],
) -> None:
    """The sentence's own words and its candidates, by end node. An arc's owner is its candidate, or -1."""
    (begin, end), (arcs, owners, ids) = among, lattice
    count = used = 0
    for token in range(first, first + len(sentence)):
        record = sentence[token - first]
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
