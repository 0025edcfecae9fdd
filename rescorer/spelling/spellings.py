"""Candidates by letters: near spellings, splits and merges."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, step, widen
from rescorer.kernels.intrinsics import prefetch
from rescorer.lexicon.edit_costs import MAX_LETTERS, UNIT, symbol
from rescorer.lexicon.tables import APOSTROPHE_CODE, NO_FLOOR, PROPOSED, WordTables
from rescorer.spelling.records import MERGED, MOST_WORDS, SPLIT, Candidates, Effort, add_candidate
from rescorer.spelling.token_facts import EDITABLE, NAMED, SUSPECT, TokenFacts
from rescorer.text.tokens import SPACE
from rescorer.text.trie import ABSENT, ROOT, Trie, child, descend, find

MOST_SPELLINGS = 32
STACK_SIZE = 4096
_REACH_PER_LETTER = UNIT
_SWAP_COST = 3 * UNIT
_PIECE_COST, _RAREST_PIECE = 1.0, -15.5


class SpellingSearch(NamedTuple):
    lexicon: WordTables
    floors: Array
    costs: Array  # of one letter's edits
    effort: Effort
    stack: Array  # int32 (STACK_SIZE, 4) scratch
    best: Array  # int32 (MOST_SPELLINGS, 2): word and price


@step
def near_spellings(search: SpellingSearch, typed: Array, most_edits: int, ceiling: float) -> int:
    """Fill `best` with (word, price) for the words closest to `typed`, and return how many there are.

    A price is the cost of the edits plus part of the word's rarity, as context can make up for the rest. The trie is
    searched depth first, with one edit and then with more, so that an early find cuts the costly branches short.
    """
    lexicon, floors, costs, effort, stack, best = search
    children, labels, values = lexicon.trie
    length, count, steps, bound = len(typed), 0, 0, int(ceiling * UNIT)
    reach, least_floor = int(effort.reach * UNIT), min(length + 2, 9) * UNIT  # long words are never very common
    for allowed in range(1, most_edits + 1):
        depth = _push(stack, 0, (ROOT, 0, 0, 0), True)
        while depth and steps < effort.steps:
            depth -= 1
            node, position, cost, edits = _state(stack, depth)
            while node != ABSENT and floors[node] != NO_FLOOR and cost + _rarity(floors[node]) <= bound:
                letter = typed[position] if position < length else 0
                # Edits bunched at the start of a word are rare, and would open most of the trie.
                spare = (
                    min(bound - _rarity(max(floors[node], least_floor)), reach + _REACH_PER_LETTER * position) - cost
                )
                if edits < allowed and 2 * edits <= position + 1 and spare >= UNIT // 2:
                    steps += 1
                    coming, before = typed[position + 1] if position + 1 < length else 0, depth
                    left, here, right = symbol(labels[node]), symbol(letter), symbol(coming)
                    if letter:
                        extra = min(costs[0, left, here, 0], costs[1, right, here, 0])
                        depth = _push(stack, depth, (node, position + 1, cost + extra, edits + 1), extra <= spare)
                    for branch in range(children[node], children[node + 1]):
                        room, meant = min(spare, bound - cost - _rarity(floors[branch])), symbol(labels[branch])
                        if room < 0 or floors[branch] == NO_FLOOR:
                            continue
                        prefetch(labels, children[branch])
                        missing = min(costs[0, left, 0, meant], costs[1, here, 0, meant])
                        depth = _push(
                            stack, depth, (widen(branch), position, cost + missing, edits + 1), missing <= room
                        )
                        if letter and labels[branch] != letter:
                            wrong = min(costs[0, left, here, meant], costs[1, right, here, meant])
                            depth = _push(
                                stack, depth, (widen(branch), position + 1, cost + wrong, edits + 1), wrong <= room
                            )
                            if labels[branch] == coming:
                                swapped = (
                                    child(lexicon.trie, branch, letter),
                                    position + 2,
                                    cost + _SWAP_COST,
                                    edits + 1,
                                )
                                depth = _push(stack, depth, swapped, swapped[0] != ABSENT)
                    if edits + 1 == allowed:
                        depth = _read_on(lexicon.trie, typed, stack, before, depth)
                if not letter:
                    if edits == allowed and values[node] != ABSENT and lexicon.words[values[node]]["flags"] & PROPOSED:
                        price = cost + _rarity(int(-UNIT * lexicon.words[values[node]]["logprob"]))
                        if price <= bound:
                            count = _remember(best, count, values[node], price)
                            bound = min(bound, price + int(effort.margin * UNIT))
                    break
                node, position = child(lexicon.trie, node, letter), position + 1
    while count and best[count - 1, 1] > bound:
        count -= 1
    return count


@step
def _rarity(floor: int) -> int:
    return floor * 5 >> 3


@step
def _push(stack: Array, depth: int, state: tuple[int, int, int, int], is_wanted: bool) -> int:
    """A state is a node, a position, a cost and a count of edits. Writing it in any case is quicker than asking."""
    stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = state
    return min(depth + is_wanted, len(stack) - 1)


@step
def _state(stack: Array, depth: int) -> tuple[int, int, int, int]:
    return widen(stack[depth, 0]), widen(stack[depth, 1]), widen(stack[depth, 2]), widen(stack[depth, 3])


@step
def _read_on(trie: Trie, typed: Array, stack: Array, begin: int, end: int) -> int:
    """Take states that have no edits left two letters further, side by side. Most end there; returns the new depth."""
    for _ in range(2):
        depth = begin
        for place in range(begin, end):
            node, position, cost, edits = _state(stack, place)
            if position < len(typed):
                node, position = child(trie, node, typed[position]), position + 1
            depth = _push(stack, depth, (node, position, cost, edits), node != ABSENT)
        end = depth
    return end


@step
def _remember(best: Array, count: int, word: int, price: int) -> int:
    """Keep `best` sorted by price, with each word once."""
    place = 0
    while place < count and best[place, 0] != word:
        place += 1
    if place == len(best):
        place -= 1
    if place < count and best[place, 1] <= price:
        return count
    count = max(count, place + 1)
    while place and best[place - 1, 1] > price:
        best[place, 0], best[place, 1] = best[place - 1, 0], best[place - 1, 1]
        place -= 1
    best[place, 0], best[place, 1] = word, price
    return count


@step
def joins_on(tokens: Array, records: Array, index: int) -> bool:
    """Whether an edit may run on into this token from the one before."""
    if index >= len(tokens):
        return False
    return bool(tokens[index]["gap"] == SPACE and records[index]["marks"] & (EDITABLE | NAMED) == EDITABLE)


@step
def add_merges(lexicon: WordTables, facts: TokenFacts, index: int, found: Candidates, count: int) -> int:
    """Up to three tokens that spell one word together, or two that do with an apostrophe between them."""
    tokens, records, letters = facts.tokens, facts.records, facts.letters
    node, stop = widen(records[index]["node"]), index + 1
    while node != ABSENT and stop < index + 3 and joins_on(tokens, records, stop):
        start, end, stop = tokens[stop]["start"], tokens[stop]["end"], stop + 1
        contracted = descend(lexicon.trie, child(lexicon.trie, node, APOSTROPHE_CODE), letters, start, end)
        node = descend(lexicon.trie, node, letters, start, end)
        for whole in (node, contracted):
            if whole != ABSENT and lexicon.trie.values[whole] != ABSENT:
                count = add_candidate(found, count, (index, stop), MERGED, lexicon.trie.values[whole], ABSENT)
    return count


@step
def add_splits(search: SpellingSearch, typed: Array, index: int, marks: int, found: Candidates, count: int) -> int:
    """Every way to read a token as two words; and for a suspect, the likeliest way to read it as more."""
    lexicon, work, node = search.lexicon, search.stack, ROOT
    for middle in range(1, len(typed)):
        node = child(lexicon.trie, node, typed[middle - 1])
        if node == ABSENT:
            break
        if _is_piece(lexicon, lexicon.trie.values[node]):
            second = find(lexicon.trie, typed, middle, len(typed))
            if _is_piece(lexicon, second):
                count = add_candidate(found, count, (index, index + 1), SPLIT, lexicon.trie.values[node], second)
    if not marks & SUSPECT or len(typed) < 7:
        return count
    # work[n] holds the price, first word, its end and the word count of the best reading of the letters from n on.
    work[len(typed), 0] = work[len(typed), 3] = 0
    for start in range(len(typed) - 1, -1, -1):
        node, work[start, 0], work[start, 3] = ROOT, 1 << 20, MAX_LETTERS
        for end in range(start + 1, len(typed) + 1):
            node = child(lexicon.trie, node, typed[end - 1])
            if node == ABSENT:
                break
            word = lexicon.trie.values[node]
            if work[end, 3] < MOST_WORDS and _is_piece(lexicon, word):
                price = work[end, 0] + np.int64(UNIT * (_PIECE_COST - lexicon.words[word]["logprob"]))
                if price < work[start, 0]:
                    work[start, 0], work[start, 1], work[start, 2], work[start, 3] = price, word, end, work[end, 3] + 1
    if not 2 < work[0, 3] <= min(MOST_WORDS, len(typed) // 2):
        return count
    count, start = add_candidate(found, count, (index, index + 1), SPLIT, ABSENT, ABSENT), 0
    found.records[count - 1]["word_count"] = work[0, 3]
    for place in range(work[0, 3]):
        found.words[count - 1, place], start = work[start, 1], work[start, 2]
    return count


@step
def _is_piece(lexicon: WordTables, word: int) -> bool:
    return (
        word != ABSENT
        and lexicon.words[word]["flags"] & PROPOSED != 0
        and lexicon.words[word]["logprob"] > _RAREST_PIECE
    )
