"""Scoring many tokens at once. A block is looked up one order at a time, so its memory reads overlap."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba
import numpy as np

from rescorer.kernels import Array, kernel, step
from rescorer.kernels.intrinsics import BLOCK_ITEMS, prefetch, stack_block
from rescorer.lm.lookup import (
    NgramTables,
    advance,
    find_slot,
    home_slot,
    prefetch_advance,
    prefetch_slot,
    scramble,
    stored_backoff,
    stored_logprob,
)
from rescorer.lm.scanning import PADDING, find_tokens
from rescorer.lm.training_options import MAX_ORDER
from rescorer.lm.vocabulary import END, NEWLINE, UNKNOWN, WordIndex, word_entry, word_key

_FIRST, _UNSCORED = -2, -1  # in place of the line that a token counts towards; nothing precedes a first token
_AHEAD = 24  # lookups under way at once
_ROOM = BLOCK_ITEMS - _AHEAD


@step
def _look_up_words(index: WordIndex, lines: Array, starts: Any, ends: Any, count: int, ids: Any) -> None:
    """A newline gets the id -1."""
    firsts, seconds, homes = stack_block(np.int64), stack_block(np.int64), stack_block(np.int64)
    for token in range(count):
        firsts[token], seconds[token], homes[token] = word_key(index, lines, starts[token], ends[token])
        prefetch(index.entries, homes[token])
    for token in range(count):
        prefetch(index.keys, 3 * index.entries[np.uint64(homes[token])] - 2)
    for token in range(count):
        entry = word_entry(index, lines, starts[token], ends[token], firsts[token], seconds[token], homes[token])
        ids[token] = -1 if firsts[token] == NEWLINE else max(index.entries[np.uint64(entry)] - 1, UNKNOWN)


@step
def _score_block(cells: Array, levels: Array, count: int, ids: Any, owners: Any, logprobs: Any, lengths: Any) -> None:
    """Find the log probability of each token, and the length of its longest stored n-gram."""
    places, slots, contexts = stack_block(np.int64), stack_block(np.int64), stack_block(np.int64)
    keys, homes = stack_block(np.int64), stack_block(np.int64)
    for place in range(count):
        places[count - 1 - place], slots[count - 1 - place] = place, ids[place]
        prefetch(cells, ids[place] * levels[0].width >> 3)
    found, contexts[0], logprobs[count] = count, 0, 0.0
    for depth in range(len(levels)):
        level = levels[depth]
        # Last token first: a match replaces its token's score, and the token before it then adds its back-off.
        for item in range(found):
            place, slot = places[item], slots[item]
            backoff, is_context = stored_backoff(cells, level, slot)
            logprobs[place], lengths[place] = stored_logprob(cells, level, slot), depth + 1
            logprobs[place + 1] += backoff if is_context else 0.0
            contexts[place + 1] = (depth + 1) * is_context
        if depth + 1 == len(levels) or found == 0:
            break
        level, asked = levels[depth + 1], 0
        for item in range(found):
            place = places[item]
            places[asked], slots[asked] = place, slots[item]
            asked += (contexts[place] > depth) & (owners[place] != _FIRST)
        found = 0
        for item in range(-min(_AHEAD, asked), asked):
            coming = item + min(_AHEAD, asked)
            if coming < asked:
                keys[coming] = scramble(level, slots[coming], ids[places[coming] - depth - 1])
                homes[coming] = home_slot(level, keys[coming])
                prefetch_slot(cells, level, homes[coming])
            if item >= 0:
                slot = find_slot(cells, level, keys[item], homes[item])
                places[found], slots[found] = places[item], slot
                found += slot >= 0


@kernel
def score_lines(
    cells: Array,
    levels: Array,
    entries: Array,
    keys: Array,
    text: Array,
    encoded: bytearray,
    history: Array,
    end: bool,
    totals: Array,
    details: Array,
) -> int:
    """Add the log probability of each line, after the ids in `history`, to `totals`. Returns the tokens scored.

    Unless it is empty, `details` gets four numbers for each token: line, id, matched length and log probability.
    """
    lines = np.frombuffer(encoded, np.uint8)
    starts, ends, words = stack_block(np.int64), stack_block(np.int64), stack_block(np.int64)
    ids, owners, lengths, logprobs = (
        stack_block(np.int64),
        stack_block(np.int64),
        stack_block(np.int64),
        stack_block(np.float64),
    )
    place = token = tokens = line = count = scored = 0
    at_start = True
    while line < len(totals):
        while line < len(totals) and count + MAX_ORDER < _ROOM:
            if token == tokens:
                if place >= len(lines) - PADDING:
                    raise AssertionError("there are fewer lines than totals")
                token, (tokens, place) = 0, find_tokens(lines, place, starts, ends, _ROOM // 2)
                _look_up_words(WordIndex(entries, keys, text), lines, starts, ends, tokens, words)
            if at_start:
                for number in range(len(history)):
                    ids[count], owners[count], count = history[number], _UNSCORED if number else _FIRST, count + 1
            at_start = words[token] < 0
            ids[count], owners[count] = END if at_start else words[token], line
            token, count, line = token + 1, count + (end or not at_start), line + at_start
        _score_block(cells, levels, count, ids, owners, logprobs, lengths)
        for item in range(count):
            if owners[item] >= 0:
                totals[np.uint64(owners[item])] += logprobs[item]
                if len(details):
                    details[4 * scored], details[4 * scored + 1] = owners[item], ids[item]
                    details[4 * scored + 2], details[4 * scored + 3] = lengths[item], logprobs[item]
                scored += 1
        # The last tokens are the history of the next block.
        kept = min(count, max(len(levels) - 1, 1))
        for item in range(kept):
            ids[item] = ids[count - kept + item]
            owners[item] = _FIRST if item == 0 or owners[count - kept + item] == _FIRST else _UNSCORED
        count = kept
    return scored


def line_scorer(tables: NgramTables, index: WordIndex) -> Callable[..., int]:
    """`score_lines` for one model, which takes a writable int32 `history` and float64 `totals` and `details`.

    Nothing checks those types, since numba's check takes as long as scoring a short sentence.
    """
    samples = (*tables, *index, bytearray(), np.empty(0, np.int32), True, np.empty(0), np.empty(0))
    return partial(cast(Any, score_lines).compile(tuple(map(numba.typeof, samples))), *tables, *index)


@kernel
def walk(tables: NgramTables, state: int, ids: Array) -> int:
    for word in ids:
        state = advance(tables, state, word)[1]
    return state


@kernel
def score_every_word(tables: NgramTables, state: int, logprobs: Array) -> None:
    for word in range(len(logprobs)):
        prefetch_advance(tables, state, min(word + _AHEAD, len(logprobs) - 1))
        logprobs[word] = advance(tables, state, word)[0]
