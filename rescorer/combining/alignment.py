"""Aligning transcripts to each other, word by word, in time that grows with their length.

Each transcript in turn is aligned to the columns made so far. Phrases that both have equally often are pinned first,
and only the short stretches between pins are aligned by dynamic programming.
"""

import numpy as np

from rescorer.kernels import Array, kernel, step

NO_WORD = -1

_PHRASE = 3  # words
_SMALL_TABLE, _LONGEST_SIDE = 400, 400
_FEWEST_PHRASES, _SHARED_BY_CHANCE = 20, 0.15
_FEWEST_PINS = 0.1  # for each word
_MIXER = 1_000_003
# Costs. Opening a gap costs extra, so that a skipped passage stays in one piece.
_GAP, _GAP_OPENING, _SUBSTITUTION, _UNLIKE_LETTERS = 0.6, 0.4, 0.6, 0.8
_PAIRED, _SKIPPED, _ADDED = range(3)
_IMPOSSIBLE = 1e9


@kernel
def aligned(words: Array, bounds: Array, signatures: Array) -> Array:
    """int64 (columns, transcripts): the id of each transcript's word in each column, or NO_WORD.

    `words` holds the ids of all transcripts, which end at `bounds[1:]`. `signatures` are by id; see `signature`.
    """
    columns = np.full((0, len(bounds) - 1), NO_WORD, np.int64)
    for system in range(len(bounds) - 1):
        own = words[bounds[system] : bounds[system + 1]]
        column_of = _pinned(columns, system, own)
        column, word = 0, 0
        for pin in range(len(own) + 1):
            if pin == len(own) or column_of[pin] != NO_WORD:
                stop = len(columns) if pin == len(own) else column_of[pin]
                _align_between(columns[column:stop, :system], own[word:pin], signatures, column_of[word:pin], column)
                column, word = stop + 1, pin + 1
        columns = _with_system(columns, system, own, column_of)
    return columns


@kernel
def share_in_order(own: Array, theirs: Array) -> float:
    """Of the phrases that two transcripts share, how many come in the same order; 1 if they share few."""
    places = _same_phrases(theirs, own)
    shared = np.count_nonzero(places != NO_WORD)
    if shared < _FEWEST_PHRASES + _SHARED_BY_CHANCE * min(len(own), len(theirs)):
        return 1.0
    return np.count_nonzero(_rising(places) != NO_WORD) / shared


@kernel
def _with_system(columns: Array, system: int, own: Array, column_of: Array) -> Array:
    merged = np.full((len(columns) + len(own), columns.shape[1]), NO_WORD, np.int64)
    count = column = 0
    for word in range(len(own) + 1):
        while column < (len(columns) if word == len(own) else column_of[word] + 1):
            for earlier in range(system):
                merged[count, earlier] = columns[column, earlier]
            count, column = count + 1, column + 1
        if word < len(own):
            count += column_of[word] == NO_WORD
            merged[count - 1, system] = own[word]
    return merged[:count]


@kernel
def _pinned(columns: Array, systems: int, own: Array) -> Array:
    """The column of each word that a shared phrase pins, else NO_WORD. Wide gaps between pins are searched again."""
    usual, places, count = np.zeros(len(columns), np.int64), np.zeros(len(columns), np.int64), 0
    for column in range(len(columns)):
        word, filled = _commonest(columns[column, :systems])
        if 2 * filled >= systems:
            usual[count], places[count] = word, column
            count += 1
    column_of = np.full(len(own), NO_WORD, np.int64)
    waiting = [(0, count, 0, len(own), 0)]
    while waiting:
        begin, stop, own_begin, own_stop, depth = waiting.pop()
        if (stop - begin) * (own_stop - own_begin) <= _SMALL_TABLE or depth > _PHRASE:
            continue
        pins = _rising(_same_phrases(usual[begin:stop], own[own_begin:own_stop]))
        shorter = min(stop - begin, own_stop - own_begin)
        if shorter > _LONGEST_SIDE and np.count_nonzero(pins != NO_WORD) < _FEWEST_PINS * shorter:
            continue  # these may all be chance, as in a text that repeats itself
        left, own_left = begin, own_begin
        for word in range(len(pins)):
            if pins[word] != NO_WORD:
                place = begin + pins[word]
                column_of[own_begin + word] = places[place]
                waiting.append((left, place, own_left, own_begin + word, depth + 1))
                left, own_left = place + 1, own_begin + word + 1
        if left > begin:
            waiting.append((left, stop, own_left, own_stop, depth + 1))
    return column_of


@step
def _commonest(column: Array) -> tuple[int, int]:
    """The word that most transcripts have in a column, and how many have any."""
    best, most, filled = NO_WORD, 0, 0
    for word in column:
        if word != NO_WORD:
            votes = 0
            for other in column:
                votes += other == word
            if votes > most:
                best, most = word, votes
            filled += 1
    return best, filled


@kernel
def _same_phrases(theirs: Array, own: Array) -> Array:
    """For the middle word of each phrase that both have equally often, its place in `theirs`; else NO_WORD."""
    their_keys, own_keys = _phrase_keys(theirs), _phrase_keys(own)
    their_order, own_order = np.argsort(their_keys, kind="mergesort"), np.argsort(own_keys, kind="mergesort")
    places = np.full(len(own), NO_WORD, np.int64)
    their_next = own_next = 0
    while own_next < len(own_keys):
        key, own_first = own_keys[own_order[own_next]], own_next
        while own_next < len(own_keys) and own_keys[own_order[own_next]] == key:
            own_next += 1
        while their_next < len(their_keys) and their_keys[their_order[their_next]] < key:
            their_next += 1
        their_first = their_next
        while their_next < len(their_keys) and their_keys[their_order[their_next]] == key:
            their_next += 1
        if their_next - their_first == own_next - own_first:
            for use in range(own_next - own_first):
                places[own_order[own_first + use] + _PHRASE // 2] = their_order[their_first + use] + _PHRASE // 2
    return places


@kernel
def _phrase_keys(words: Array) -> Array:
    keys = np.zeros(max(len(words) - _PHRASE + 1, 0), np.int64)
    for start in range(len(keys)):
        for place in range(start, start + _PHRASE):
            keys[start] = keys[start] * _MIXER + words[place]
    return keys


@kernel
def _rising(places: Array) -> Array:
    """The longest rising subsequence of `places`, with NO_WORD for the rest."""
    tails, before, length = np.zeros(len(places), np.int64), np.full(len(places), NO_WORD, np.int64), 0
    for item in range(len(places)):
        if places[item] != NO_WORD:
            low, high = 0, length
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if places[tails[middle]] < places[item] else (low, middle)
            tails[low], before[item] = item, tails[low - 1] if low else NO_WORD
            length = max(length, low + 1)
    kept, item = np.full(len(places), NO_WORD, np.int64), tails[length - 1] if length else NO_WORD
    while item != NO_WORD:
        kept[item], item = places[item], before[item]
    return kept


@kernel
def _align_between(columns: Array, own: Array, signatures: Array, column_of: Array, offset: int) -> None:
    """A stretch that is long on both sides is done a window at a time, of which only the first half is believed."""
    column = word = 0
    while min(len(columns) - column, len(own) - word) > _LONGEST_SIDE:
        window, half = column_of[word : word + _LONGEST_SIDE], _LONGEST_SIDE // 2
        _align(
            columns[column : column + _LONGEST_SIDE],
            own[word : word + _LONGEST_SIDE],
            signatures,
            window,
            offset + column,
        )
        reached = column
        for place in range(len(window)):
            if place >= half:
                window[place] = NO_WORD
            elif window[place] != NO_WORD:
                reached = window[place] - offset + 1
        column, word = reached, word + half
    if column < len(columns) and word < len(own):
        _align(columns[column:], own[word:], signatures, column_of[word:], offset + column)


@kernel
def _align(columns: Array, own: Array, signatures: Array, column_of: Array, offset: int) -> None:
    """Gotoh's algorithm: the least cost of each pair of prefixes, by the last move."""
    costs = np.full((2, len(own) + 1, 3), _IMPOSSIBLE)
    came_from = np.zeros((len(columns) + 1, len(own) + 1, 3), np.uint8)
    for column in range(len(columns) + 1):
        now, earlier, moves = costs[column & 1], costs[1 - (column & 1)], came_from[column]
        filled = _commonest(columns[column - 1])[1] / columns.shape[1] if column else 0.0
        for word in range(len(own) + 1):
            now[word, _PAIRED] = _IMPOSSIBLE if column or word else 0.0
            now[word, _SKIPPED] = now[word, _ADDED] = _IMPOSSIBLE
            if column and word:
                cost, moves[word, _PAIRED] = _cheapest(earlier[word - 1], _PAIRED, 0.0)
                now[word, _PAIRED] = cost + _pair_cost(columns[column - 1], own[word - 1], signatures)
            if column:
                cost, moves[word, _SKIPPED] = _cheapest(earlier[word], _SKIPPED, _GAP_OPENING * filled)
                now[word, _SKIPPED] = cost + _GAP * filled
            if word:
                cost, moves[word, _ADDED] = _cheapest(now[word - 1], _ADDED, _GAP_OPENING)
                now[word, _ADDED] = cost + _GAP
    column, word = len(columns), len(own)
    move = _cheapest(costs[column & 1, word], _PAIRED, 0.0)[1]
    while column and word:
        if move == _PAIRED:
            column_of[word - 1] = offset + column - 1
        move, column, word = came_from[column, word, move], column - (move != _ADDED), word - (move != _SKIPPED)


@step
def _cheapest(costs: Array, next_move: int, change: float) -> tuple[float, int]:
    """The least cost so far and its last move, where a change of move costs extra."""
    least, best = costs[next_move], next_move
    for move in range(len(costs)):
        if costs[move] + change < least:
            least, best = costs[move] + change, move
    return least, best


@step
def _pair_cost(column: Array, word: int, signatures: Array) -> float:
    least, total = _IMPOSSIBLE, 0.0
    for other in column:
        cost = _GAP
        if other != NO_WORD:
            cost = (other != word) * (_SUBSTITUTION + _UNLIKE_LETTERS * unlikeness(signatures[other], signatures[word]))
            least = min(least, cost)
        total += cost
    return (least + total / len(column)) / 2


@step
def signature(letters: Array) -> int:
    """A bit for each letter and for each pair of neighbours, so that two words compare in a few instructions."""
    letter_bits, pair_bits, bits, previous = 26, 37, 0, 0
    for letter in letters:
        bits |= 1 << (letter % letter_bits) | 1 << (letter_bits + (previous * 7 + letter) % pair_bits)
        previous = letter
    return bits


@step
def unlikeness(one: int, other: int) -> float:
    """From 0 to 1, for two signatures."""
    return _bit_count(one ^ other) / max(_bit_count(one) + _bit_count(other), 1)


@step
def _bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
