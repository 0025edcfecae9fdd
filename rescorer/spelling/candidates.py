"""All the candidates of a batch of tokens."""

import numpy as np

from rescorer.kernels import Array, fixed_kernel, step
from rescorer.kernels.intrinsics import prefetch
from rescorer.lexicon.edit_costs import DISTANCE_SCRATCH, MAX_LETTERS, UNIT
from rescorer.lexicon.language import CandidateModels
from rescorer.lexicon.tables import KNOWN
from rescorer.spelling.records import (
    CANDIDATE,
    MERGED,
    MOST_PER_TOKEN,
    MOST_RAW,
    MOST_WORDS,
    NEIGHBOURING,
    SEARCHED,
    Candidates,
    Effort,
    add_candidate,
)
from rescorer.spelling.screen import MOST_PHONES, Scratch, Sieve, screen
from rescorer.spelling.sounds import add_sound_alikes
from rescorer.spelling.spellings import (
    MOST_SPELLINGS,
    STACK_SIZE,
    SpellingSearch,
    add_merges,
    add_splits,
    joins_on,
    near_spellings,
)
from rescorer.spelling.token_facts import EDITABLE, NAMED, SHOUTED, SUSPECT, TokenFacts
from rescorer.text.tokens import CAPITAL, FULL_STOP
from rescorer.text.trie import ABSENT

_TOO_COMMON_TO_SPLIT = -6.0  # the hundred or so commonest words
_BEST_FIT = 3.5  # about the most by which a replacement's `_fit` exceeds the cost of making a mistake at all


def find_candidates(facts: TokenFacts, models: CandidateModels, effort: Effort) -> Candidates:
    capacity = len(facts.tokens) * MOST_PER_TOKEN + MOST_RAW
    found = Candidates(np.empty(capacity, CANDIDATE), np.empty((capacity, MOST_WORDS), np.int32))
    count = _find(facts, models, effort, found)
    return Candidates(found.records[:count], found.words[:count])


@fixed_kernel
def _find(facts: TokenFacts, models: CandidateModels, effort: Effort, found: Candidates) -> int:
    tokens, records, letters, count = facts.tokens, facts.records, facts.letters, 0
    lexicon, tables = models.lexicon, models.tables
    stack, best = np.empty((STACK_SIZE, 4), np.int32), np.empty((MOST_SPELLINGS, 2), np.int32)
    search = SpellingSearch(lexicon, tables.floors, models.edit_costs.single, effort, stack, best)
    joined = np.empty(2 * MAX_LETTERS, np.uint8)
    table, row = np.empty(DISTANCE_SCRATCH, np.int32), np.empty(MOST_PHONES + 1, np.float32)
    scratch = Scratch(np.empty(MAX_LETTERS + 1, np.uint8), np.empty(MOST_PHONES, np.uint8), table, row)
    phone_costs = models.phone_costs, models.parted_phone_costs
    sieve = Sieve(lexicon, models.model, models.edit_costs.rules, phone_costs, effort, scratch)
    for index in range(len(tokens)):
        token, record, begin = tokens[index], records[index], count
        if not record["marks"] & EDITABLE:
            continue
        ahead = records[min(index + 2, len(tokens) - 1)]["word"]
        prefetch(tables.neighbours, lexicon.words[max(ahead, 0)]["neighbours"])
        if record["word"] != ABSENT:
            word = lexicon.words[record["word"]]
            farthest = UNIT * (effort.slack + _BEST_FIT - _fit(tokens, records, index))
            for place in range(word["neighbours"], word["neighbours"] + word["neighbour_count"]):
                neighbour, candidate = tables.neighbours[place], found.records[count]
                if neighbour["remoteness"] > farthest:
                    break
                if record["marks"] & NAMED and neighbour["sound"] > UNIT:  # so more than an apostrophe differs
                    continue
                count = add_candidate(found, count, (index, index + 1), NEIGHBOURING, neighbour["word"], ABSENT)
                candidate["slip"], candidate["spelling"] = neighbour["slip"] / UNIT, neighbour["spelling"] / UNIT
                candidate["sound"], candidate["attested"] = neighbour["sound"] / UNIT, neighbour["attested"]

        # The token's own spelling is searched, and then that of it and the next together, if either is no word.
        length = 0
        marks = record["marks"] | (records[index + 1]["marks"] if index + 1 < len(tokens) else 0)
        for stop in range(index + 1, index + 3 if marks & SUSPECT else 0):
            if stop > index + 1 and not joins_on(tokens, records, stop - 1):
                break
            for position in range(tokens[stop - 1]["start"], tokens[stop - 1]["end"]):
                joined[length] = letters[position]
                length += 1
            alone, known = stop == index + 1, record["flags"] & records[stop - 1]["flags"] & KNOWN
            if not (record["marks"] | records[stop - 1]["marks"]) & SUSPECT or (known and not alone):
                continue
            edits = 1 if length <= 2 or not alone else 2 if length <= 5 or known else 3
            if token["flags"] & CAPITAL and token["gap"] < FULL_STOP and not record["marks"] & SHOUTED:
                edits = min(edits, 1 if length <= 4 else 2)  # most likely a name
            ceiling = effort.ceiling + 0.6 * max(length - 7, 0)
            if alone and record["word"] != ABSENT:
                ceiling = min(ceiling, effort.slack - record["unigram"] - record["keep_bonus"] - 6.0)
            typed = joined[:length]
            near = near_spellings(search, typed, edits, ceiling)
            for place in range(near):
                count = add_candidate(
                    found, count, (index, stop), SEARCHED if alone else MERGED, best[place, 0], ABSENT
                )

        if joins_on(tokens, records, index + 1):
            count = add_merges(lexicon, facts, index, found, count)
        if not record["marks"] & NAMED:
            if record["unigram"] < _TOO_COMMON_TO_SPLIT:
                typed = letters[token["start"] : token["end"]]
                count = add_splits(search, typed, index, record["marks"], found, count)
            count = add_sound_alikes(tables, facts, index, effort, found, count)
        if count > begin:
            count = screen(sieve, facts, found, begin, count)
    return count


@step
def _fit(tokens: Array, records: Array, index: int) -> float:
    """How much likelier a token and the next are together with their neighbours than apart, in nats."""
    record = records[index]
    closes = index + 1 == len(tokens) or tokens[index + 1]["gap"] >= FULL_STOP
    alone = record["unigram"] + (-3.0 if closes else records[index + 1]["unigram"])
    return min(record["pair"] + record["next_pair"] - alone, 8.0)
