"""Pricing raw candidates, and keeping those that fit their neighbours and can do no harm."""

from typing import NamedTuple

from rescorer.kernels import Array, Struct, step, widen
from rescorer.kernels.intrinsics import prefetch
from rescorer.lexicon.edit_costs import MAX_LETTERS, letter_distances
from rescorer.lexicon.phones import phone_distance
from rescorer.lexicon.tables import (
    APOSTROPHE_CODE,
    BLANK_CODE,
    DIALECT,
    KNOWN,
    MEASURE,
    NEGATION,
    NUMBER,
    PROPOSED,
    VALID,
    WordTables,
)
from rescorer.lm.lookup import NgramTables, pair_logprob, prefetch_pair
from rescorer.spelling.records import COINCIDENCE_SOUND, MOST_PER_TOKEN, NOT_YET, SOUNDED, Candidates, Effort, leeway
from rescorer.spelling.token_facts import AFTER_NUMBER, NAMED, TokenFacts

MOST_PHONES = 128
EDIT_COST = 3.5  # of making any mistake at all; the tables say which
SAME_SOUND = 0.7  # a phone distance that no listener could tell from none
_SOUND_PREMIUM = 0.5
_FARTHEST_SOUND, _FARTHEST_BY_EAR = 7.0, 12.0  # how a non-word sounds is itself a guess
_HOMOPHONE_SLACK = 2.5  # their neighbours are often wrong too, and then say little
_RIVAL_MARGIN = 9.0
_LIKELIEST_NEXT = -0.5  # hardly any word is better predicted than this
_RAREST_DIALECT = 60  # the level beyond which a variant spelling is more often a typo


class Scratch(NamedTuple):
    typed: Array  # uint8 (MAX_LETTERS,)
    meant: Array  # uint8 (MOST_PHONES,): letters or phones
    letter_table: Array
    phone_row: Array


class Sieve(NamedTuple):
    lexicon: WordTables
    model: NgramTables
    rules: Array  # of edit costs
    phone_costs: tuple[Array, Array]  # as a rule, and for a word heard as several
    effort: Effort
    scratch: Scratch


@step
def screen(sieve: Sieve, facts: TokenFacts, found: Candidates, begin: int, end: int) -> int:
    """Sift the candidates `begin:end`. Those kept move up, each token's best first; returns their end."""
    words, records = sieve.lexicon.words, facts.records
    for raw in range(begin, end):  # the lookups wait on memory, so all are started before any is needed
        prefetch(words, found.words[raw, 0])
    for raw in range(begin, end):
        candidate = found.records[raw]
        prefetch_pair(sieve.model, records[candidate["first"]]["previous"], words[found.words[raw, 0]]["lm_id"])
        closing = words[found.words[raw, candidate["word_count"] - 1]]["lm_id"]
        prefetch_pair(sieve.model, closing, records[candidate["stop"] - 1]["following"])
    count = begin
    while begin < end:
        stop = begin + 1
        while stop < end and found.records[stop]["first"] == found.records[begin]["first"]:
            stop += 1
        count, begin = _screen_token(sieve, facts, found, count, (begin, stop)), stop
    return count


@step
def _screen_token(sieve: Sieve, facts: TokenFacts, found: Candidates, begin: int, among: tuple[int, int]) -> int:
    """Of the candidates that start at one token, those kept are placed from `begin` on."""
    lexicon, model, rules, phone_costs, effort, scratch = sieve
    records, kept = facts.records, begin
    for raw in range(among[0], among[1]):
        candidate, words = found.records[raw], found.words[raw]
        first, last = records[candidate["first"]], records[candidate["stop"] - 1]
        gain = -float(last["next_pair"])
        for index in range(candidate["first"], candidate["stop"]):
            gain -= records[index]["pair"] + records[index]["keep_bonus"]
        least = _cost(candidate) if candidate["slip"] != NOT_YET else EDIT_COST
        slack = leeway(candidate, effort.slack) + _homophone_slack(candidate)
        previous, flags = first["previous"], PROPOSED
        for place in range(candidate["word_count"]):
            word = lexicon.words[words[place]]
            gain += pair_logprob(model, previous, word["lm_id"])[0]
            previous, flags = word["lm_id"], flags & word["flags"]
        if not flags or gain + _LIKELIEST_NEXT - least < -slack:
            continue
        gain += pair_logprob(model, previous, last["following"])[0]
        if gain - least < -slack:
            continue
        if candidate["sound"] == NOT_YET:
            costs = (
                phone_costs[1] if candidate["stop"] - candidate["first"] > candidate["word_count"] else phone_costs[0]
            )
            candidate["sound"] = _sound_distance(lexicon, costs, facts, scratch, candidate, words)
            slack = leeway(candidate, effort.slack) + _homophone_slack(candidate)
            by_ear = (
                candidate["stop"] - candidate["first"] == candidate["word_count"] == 1 and not first["flags"] & KNOWN
            )
            farthest = _FARTHEST_BY_EAR if by_ear else min(_FARTHEST_SOUND, gain - least + slack)
            if candidate["origin"] == SOUNDED and candidate["sound"] > farthest:
                continue
        if not _compare_letters(lexicon, rules, facts, scratch, candidate, words):
            continue
        candidate["cost"] = _cost(candidate)
        candidate["rough_gain"] = gain - candidate["cost"]
        if candidate["rough_gain"] >= -slack and _is_harmless(lexicon, records, candidate, words):
            kept = _insert(found, begin, kept, raw)
    count = begin
    for place in range(begin, kept):
        rival = begin
        while found.records[rival]["stop"] != found.records[place]["stop"]:
            rival += 1
        margin = _RIVAL_MARGIN + _homophone_slack(found.records[place])
        if (
            count < begin + MOST_PER_TOKEN
            and found.records[place]["rough_gain"] > found.records[rival]["rough_gain"] - margin
        ):
            _swap(found, count, place)
            count += 1
    return count


@step
def _homophone_slack(candidate: Struct) -> float:
    return _HOMOPHONE_SLACK if candidate["sound"] <= SAME_SOUND else 0.0


@step
def _cost(candidate: Struct) -> float:
    cheapest = min(candidate["slip"], candidate["spelling"], candidate["sound"] + _SOUND_PREMIUM)
    return EDIT_COST + max(cheapest - 0.5 * min(candidate["attested"], 2), 0.0)


@step
def _sound_distance(
    lexicon: WordTables, costs: Array, facts: TokenFacts, scratch: Scratch, candidate: Struct, words: Array
) -> float:
    first, last = facts.records[candidate["first"]], facts.records[candidate["stop"] - 1]
    heard = facts.phones[first["phones"] : last["phones"] + last["phone_count"]]
    best = 12.0
    for second_way in range(2 if len(heard) < MOST_PHONES else 0):
        length, differs = 0, not second_way
        for place in range(candidate["word_count"]):
            word = lexicon.words[words[place]]
            start, count = widen(word["phones"]), widen(word["phone_count"])
            if second_way and word["other_phone_count"]:
                start, count, differs = start + count, word["other_phone_count"], True
            for phone in range(start, start + min(count, MOST_PHONES - length)):
                scratch.meant[length] = lexicon.phones[phone]
                length += 1
        if differs and length and len(heard):
            distance = phone_distance(costs, heard, len(heard), scratch.meant, length, scratch.phone_row)
            best = min(best, distance) if second_way else distance
    return best


@step
def _compare_letters(
    lexicon: WordTables, rules: Array, facts: TokenFacts, scratch: Scratch, candidate: Struct, words: Array
) -> bool:
    """Fill in what the letters say. False if either side is too long."""
    tokens, letters = facts.tokens, facts.letters
    typed, meant, typed_length, meant_length = scratch.typed, scratch.meant, 0, 0
    if tokens[candidate["stop"] - 1]["end"] - tokens[candidate["first"]]["start"] > MAX_LETTERS:
        return False
    for index in range(candidate["first"], candidate["stop"]):
        for position in range(tokens[index]["start"], tokens[index]["end"]):
            typed[typed_length] = letters[position]
            typed_length += 1
        typed[typed_length] = BLANK_CODE
        typed_length += 1
    for place in range(candidate["word_count"]):
        word = lexicon.words[words[place]]
        if meant_length + word["letter_count"] > MAX_LETTERS + 12:
            return False
        for position in range(word["letters"], word["letters"] + word["letter_count"]):
            meant[meant_length] = lexicon.letters[position]
            meant_length += 1
        meant[meant_length] = BLANK_CODE
        meant_length += 1
    one = other = 0
    while one < typed_length and other < meant_length:
        if typed[one] == meant[other]:
            one, other = one + 1, other + 1
        elif typed[one] == APOSTROPHE_CODE:
            one += 1
        elif meant[other] == APOSTROPHE_CODE:  # which may have been typed as a blank
            one += typed[one] == BLANK_CODE and one + 1 < typed_length
            other += 1
        else:
            break
    candidate["apostrophe"] = one == typed_length and other == meant_length
    if candidate["slip"] == NOT_YET:
        slip, spelling = letter_distances(rules, typed, typed_length - 1, meant, meant_length - 1, scratch.letter_table)
        candidate["slip"], candidate["spelling"] = slip, spelling
    return True


@step
def _is_harmless(lexicon: WordTables, records: Array, candidate: Struct, words: Array) -> bool:
    """Negations, numbers, units and dialect are not up for guessing."""
    before = after = marks = 0
    all_known = True
    for index in range(candidate["first"], candidate["stop"]):
        before, marks = before | records[index]["flags"], marks | records[index]["marks"]
        all_known &= records[index]["flags"] & KNOWN != 0
    for place in range(candidate["word_count"]):
        after |= lexicon.words[words[place]]["flags"]
    if candidate["apostrophe"]:
        return not (before & NEGATION and not after & NEGATION)
    if marks & NAMED or (before & NEGATION and not after & NEGATION):
        return False
    if not all_known:
        return True
    if (before | after) & NEGATION or (marks & AFTER_NUMBER and after & MEASURE):
        return False
    swallowed = candidate["stop"] - candidate["first"] > candidate["word_count"] and not after & NUMBER  # "two lips"
    farthest = COINCIDENCE_SOUND if swallowed else SAME_SOUND
    if (before | after) & NUMBER and (candidate["sound"] > farthest or before & after & NUMBER):
        return False
    one_for_one = candidate["stop"] - candidate["first"] == candidate["word_count"] == 1
    if not one_for_one or records[candidate["first"]]["level"] > _RAREST_DIALECT:
        return True
    respelled = before & DIALECT and (after & DIALECT or candidate["sound"] <= 3 * SAME_SOUND)
    return not (before & VALID and (respelled or (after & DIALECT and candidate["sound"] <= SAME_SOUND)))


@step
def _insert(found: Candidates, begin: int, kept: int, raw: int) -> int:
    """Move candidate `raw` to its rank among `begin:kept`, unless it is there already."""
    candidate = found.records[raw]
    for other in range(begin, kept):
        same = found.records[other]["stop"] == candidate["stop"]
        same &= found.records[other]["word_count"] == candidate["word_count"]
        for place in range(candidate["word_count"] if same else 0):
            same &= found.words[other, place] == found.words[raw, place]
        if same:
            return kept
    _swap(found, kept, raw)
    for place in range(kept, begin, -1):
        if found.records[place - 1]["rough_gain"] >= found.records[place]["rough_gain"]:
            break
        _swap(found, place - 1, place)
    return kept + 1


@step
def _swap(found: Candidates, one: int, other: int) -> None:
    spare = len(found.records) - 1
    for target, source in ((spare, one), (one, other), (other, spare)):
        found.records[target] = found.records[source]
        for place in range(found.records[source]["word_count"]):
            found.words[target, place] = found.words[source, place]
