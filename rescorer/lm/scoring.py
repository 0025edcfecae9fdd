"""Scoring many tokens at once. A block is looked up one order at a time, so its memory reads overlap."""

import numpy as np

from rescorer.kernels import Array, kernel, step
from rescorer.lm.intrinsics import prefetch
from rescorer.lm.lookup import (
    NgramTables,
    advance,
    find_slot,
    home_slot,
    prefetch_slot,
    scramble,
    stored_backoff,
    stored_logprob,
)
from rescorer.lm.scanning import next_token, token_after
from rescorer.lm.vocabulary import END, ID_MASK, word_entry, word_head, word_home

_BLOCK = 256
_ROWS = 8
_FIRST, _UNSCORED = -2, -1  # in place of the line that a token counts towards


@step
def _score_block(cells: Array, levels: Array, count: int, work: Array, logprobs: Array) -> None:
    """Score the ids in `work[0]`. A token whose `work[1]` is `_FIRST` starts a text, and nothing precedes it.

    `work[2]` receives the length of each token's longest stored n-gram.
    """
    ids, owners, lengths, contexts, places = work[0], work[1], work[2], work[3], work[4]
    slots, keys, homes = work[5], work[6], work[7]
    for place in range(count):
        prefetch_slot(cells, levels[0], ids[place])
        places[place], slots[place], contexts[place] = count - 1 - place, ids[count - 1 - place], 0
    found = count
    for depth in range(len(levels)):
        level = levels[depth]
        # Last token first: a match replaces its token's score, and the token before it then adds its back-off.
        for item in range(found):
            place, slot = places[item], slots[item]
            backoff, is_context = stored_backoff(cells, level, slot)
            logprobs[place], lengths[place] = stored_logprob(cells, level, slot), depth + 1
            logprobs[place + 1] += backoff if is_context else 0.0
            contexts[place + 1] = (depth + 1) * is_context
        if depth + 1 == len(levels):
            break
        level, asked = levels[depth + 1], 0
        for item in range(found):
            place = places[item]
            places[asked], slots[asked] = place, slots[item]
            asked += (contexts[place] > depth) & (owners[place] != _FIRST)
        for item in range(asked):
            keys[item] = scramble(level, slots[item], ids[places[item] - depth - 1])
            homes[item] = home_slot(level, keys[item])
            prefetch_slot(cells, level, homes[item])
        found = 0
        for item in range(asked):
            slot = find_slot(cells, level, keys[item], homes[item])
            places[found], slots[found] = places[item], slot
            found += slot >= 0


@kernel
def score_lines(
    cells: Array,
    levels: Array,
    entries: Array,
    text: Array,
    normalised: bool,
    encoded: bytes,
    history: Array,
    end: bool,
    totals: Array,
    details: Array,
) -> int:
    """Add the log probability of each line, after the ids in `history`, to `totals`. Returns the tokens scored.

    Unless it is empty, `details` gets four numbers for each token: line, id, matched length and log probability.
    """
    lines = np.frombuffer(encoded, np.uint8)
    size = min(_BLOCK, len(lines) + len(totals) * len(history)) + 2 * len(levels) + 2
    work, logprobs = np.empty((_ROWS, size), np.int64), np.zeros(size)
    ids, owners, starts, ends, heads, homes, waiting = work[0], work[1], work[3], work[4], work[5], work[6], work[7]
    place = line = count = scored = 0
    at_start = True
    while line < len(totals):
        tokens = 0
        while line < len(totals) and count < size - len(levels) - 2:
            if at_start:
                for number in range(len(history)):
                    ids[count], owners[count] = history[number], _UNSCORED if number else _FIRST
                    count += 1
                at_start = False
            start, stop = next_token(lines, place, normalised)
            owners[count] = line
            if start == stop:
                ids[count] = END
                count, place, line, at_start = count + end, stop + 1, line + 1, True
                continue
            head = word_head(lines, start, stop)
            home = word_home(entries, lines, start, stop, head)
            prefetch(entries, home)
            starts[tokens], ends[tokens], heads[tokens], homes[tokens], waiting[tokens] = start, stop, head, home, count
            tokens, count, place = tokens + 1, count + 1, token_after(lines, stop)
        for token in range(tokens):
            entry = word_entry(entries, text, lines, starts[token], ends[token], heads[token], homes[token])
            ids[waiting[token]] = entries[entry + 1] & ID_MASK
        _score_block(cells, levels, count, work, logprobs)
        for item in range(count):
            if owners[item] >= 0:
                totals[owners[item]] += logprobs[item]
                if len(details):
                    details[4 * scored], details[4 * scored + 1] = owners[item], ids[item]
                    details[4 * scored + 2], details[4 * scored + 3] = work[2, item], logprobs[item]
                scored += 1
        # The last tokens are the history of the next block.
        kept = min(count, max(len(levels) - 1, 1))
        for item in range(kept):
            ids[item] = ids[count - kept + item]
            owners[item] = _FIRST if item == 0 or owners[count - kept + item] == _FIRST else _UNSCORED
        count = kept
    return scored


@kernel
def walk(tables: NgramTables, state: int, ids: Array) -> int:
    for word in ids:
        state = advance(tables, state, word)[1]
    return state


@kernel
def score_every_word(tables: NgramTables, state: int, logprobs: Array) -> None:
    for word in range(len(logprobs)):
        logprobs[word] = advance(tables, state, word)[0]
