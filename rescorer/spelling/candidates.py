"""All the candidates of a batch of tokens."""

import numpy as np

from rescorer.kernels import Array, fixed_kernel, step
from rescorer.kernels.intrinsics import prefetch
from rescorer.lexicon.edit_costs import DISTANCE_SCRATCH, MAX_LETTERS, UNIT
from rescorer.lexicon.language import CandidateModels
from rescorer.lexicon.tables import IN_DICTIONARY, KNOWN, CandidateTables
from rescorer.spelling.records import (
    CANDIDATE,
    MERGED,
    MOST_PER_TOKEN,
    MOST_RAW,
    MOST_WORDS,
    NEIGHBOURING,
    SCREENED_TOGETHER,
    SEARCHED,
    Candidates,
    Effort,
    add_candidate,
)
from rescorer.spelling.screen import MOST_PHONES, SAME_SOUND, Scratch, Sieve, screen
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
from rescorer.spelling.token_facts import EDITABLE, NAMED, SHOUTED, SUSPECT, TokenFacts, fit_of
from rescorer.text.tokens import CAPITAL, FULL_STOP
from rescorer.text.trie import ABSENT

_TOO_COMMON_TO_SPLIT = -6.0  # the hundred or so commonest words
_LONG_NAME = 7  # letters
_TOO_COMMON_TO_JOIN = -7.0  # in haste, to be taken for a piece of a misspelt word


def find_candidates(facts: TokenFacts, models: CandidateModels, effort: Effort) -> Candidates:
    capacity = len(facts.tokens) * MOST_PER_TOKEN + MOST_RAW + SCREENED_TOGETHER
    found = Candidates(np.empty(capacity, CANDIDATE), np.empty((capacity, MOST_WORDS), np.int32))
    count = _find(facts, models, effort, found)
    return Candidates(found.records[:count], found.words[:count])


@fixed_kernel
def _find(facts: TokenFacts, models: CandidateModels, effort: Effort, found: Candidates) -> int:
    stack, best = np.empty((STACK_SIZE, 4), np.int32), np.empty((MOST_SPELLINGS, 2), np.int32)
    search = SpellingSearch(models.lexicon, models.tables.floors, models.edit_costs.single, effort, stack, best)
    table, row = np.empty(DISTANCE_SCRATCH, np.int32), np.empty(MOST_PHONES + 1, np.float32)
    scratch = Scratch(np.empty(MAX_LETTERS + 1, np.uint8), np.empty(MOST_PHONES, np.uint8), table, row)
    phone_costs = models.phone_costs, models.parted_phone_costs
    sieve = Sieve(models.lexicon, models.model, models.edit_costs.rules, phone_costs, effort, scratch)
    return _gather(facts, models.tables, search, sieve, np.empty(2 * MAX_LETTERS, np.uint8), found)


@step
def _gather(
    facts: TokenFacts, tables: CandidateTables, search: SpellingSearch, sieve: Sieve, joined: Array, found: Candidates
) -> int:
    tokens, records, lexicon, effort = facts.tokens, facts.records, search.lexicon, search.effort
    count = screened = 0
    for index in range(len(tokens)):
        token, record = tokens[index], records[index]
        near, far = records[min(index + 3, len(tokens) - 1)], records[min(index + 6, len(tokens) - 1)]
        prefetch(lexicon.trie.children, far["node"])
        prefetch(lexicon.trie.labels, lexicon.trie.children[max(near["node"], 0)])
        prefetch(tables.neighbours, lexicon.words[max(near["word"], 0)]["neighbours"])
        if record["marks"] & EDITABLE:
            if record["word"] != ABSENT:
                count = _add_neighbours(lexicon.words, tables.neighbours, facts, index, effort, found, count)
            if (record["marks"] | records[min(index + 1, len(tokens) - 1)]["marks"]) & SUSPECT:
                count = _add_spellings(search, facts, index, joined, found, count)
            is_joined = joins_on(tokens, records, index + 1)
            if is_joined:
                count = add_merges(lexicon, facts, index, found, count)
            if not record["marks"] & NAMED:
                if record["unigram"] < _TOO_COMMON_TO_SPLIT and _is_uneasy(facts, index, effort.split_ease):
                    typed = facts.letters[token["start"] : token["end"]]
                    count = add_splits(search, typed, index, record["marks"], found, count)
                if _sounds_off(facts, index, effort) or (is_joined and _sounds_off(facts, index + 1, effort)):
                    count = add_sound_alikes(tables, facts, index, effort, found, count)
        if count - screened >= SCREENED_TOGETHER or index + 1 == len(tokens):
            count = screened = screen(sieve, facts, found, screened, count)
    return count


@step
def _add_neighbours(
    words: Array, neighbours: Array, facts: TokenFacts, index: int, effort: Effort, found: Candidates, count: int
) -> int:
    record = facts.records[index]
    word = words[record["word"]]
    fit = fit_of(facts.tokens, facts.records, index)
    farthest = UNIT * (effort.slack + effort.likely_reach - fit)
    for place in range(word["neighbours"], word["neighbours"] + word["neighbour_count"]):
        neighbour, candidate = neighbours[place], found.records[count]
        if neighbour["remoteness"] > farthest:
            break
        if record["marks"] & NAMED and neighbour["sound"] > UNIT:  # so more than an apostrophe differs
            continue
        is_likely = neighbour["attested"] or neighbour["sound"] <= UNIT * SAME_SOUND
        if not is_likely and neighbour["remoteness"] > UNIT * (effort.slack + effort.plain_reach - fit):
            continue
        count = add_candidate(found, count, (index, index + 1), NEIGHBOURING, neighbour["word"], ABSENT)
        candidate["slip"], candidate["spelling"] = neighbour["slip"] / UNIT, neighbour["spelling"] / UNIT
        candidate["sound"], candidate["attested"] = neighbour["sound"] / UNIT, neighbour["attested"]
    return count


@step
def _add_spellings(
    search: SpellingSearch, facts: TokenFacts, index: int, joined: Array, found: Candidates, count: int
) -> int:
    """The token's own spelling is searched, and then that of it and the next together, if either is no word."""
    tokens, records, effort = facts.tokens, facts.records, search.effort
    token, record, length = tokens[index], records[index], 0
    for stop in range(index + 1, index + 3):
        if stop > index + 1 and not joins_on(tokens, records, stop - 1):
            break
        for position in range(tokens[stop - 1]["start"], tokens[stop - 1]["end"]):
            joined[length] = facts.letters[position]
            length += 1
        alone, known = stop == index + 1, record["flags"] & records[stop - 1]["flags"] & KNOWN
        if not (record["marks"] | records[stop - 1]["marks"]) & SUSPECT or (known and not alone):
            continue
        commoner = max(record["unigram"], records[stop - 1]["unigram"])
        if effort.is_hasty and not alone and commoner > _TOO_COMMON_TO_JOIN:
            continue
        edits = 1 if length <= 2 or not alone else 2 if length <= 5 or known else 3
        if token["flags"] & CAPITAL and token["gap"] < FULL_STOP and not record["marks"] & SHOUTED:
            edits = min(edits, 1 if length <= (_LONG_NAME if effort.is_hasty else 4) else 2)  # most likely a name
        if effort.is_hasty and (known or record["listed"] >= IN_DICTIONARY):
            edits = 1
        ceiling = effort.ceiling + 0.6 * max(length - 7, 0)
        if alone and record["word"] != ABSENT:
            ceiling = min(ceiling, effort.slack - record["unigram"] - record["keep_bonus"] - 6.0)
        origin = SEARCHED if alone else MERGED
        for place in range(near_spellings(search, joined[:length], edits, ceiling)):
            count = add_candidate(found, count, (index, stop), origin, search.best[place, 0], ABSENT)
    return count


@step
def _is_uneasy(facts: TokenFacts, index: int, ease: float) -> bool:
    return bool(facts.records[index]["marks"] & SUSPECT or fit_of(facts.tokens, facts.records, index) < ease)


@step
def _sounds_off(facts: TokenFacts, index: int, effort: Effort) -> bool:
    """In haste, sounds are searched only around an uneasy word that the model has not seen beside a neighbour."""
    record = facts.records[index]
    is_at_home = effort.is_hasty and record["pair_seen"] and record["next_seen"]
    return not is_at_home and _is_uneasy(facts, index, effort.ease)
