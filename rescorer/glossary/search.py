"""Finding the stretches of a text that have a term's letters, or nearly its sound."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rescorer.glossary.index import LANES, LONGEST_FORM, PADDING, Forms, Index, SoundRows
from rescorer.glossary.words import APOSTROPHE, LETTER_S, UNKNOWN_LOGPROB, SpokenWords
from rescorer.kernels import Array, kernel, step
from rescorer.kernels.intrinsics import load_eight
from rescorer.lexicon.phones import LAST_VOWEL, PHONES, phone_costs, phone_distance
from rescorer.lexicon.tables import SOUND_CLASSES
from rescorer.text.tokens import CODE, DIGITS, FULL_STOP, HYPHEN, PROTECTED, PUNCTUATION
from rescorer.text.trie import ABSENT, ROOT, child

# How a match was found: by sound, by its letters with other breaks or apostrophes, or word for word.
BY_SOUND, SAME_LETTERS, SAME_WORDS = range(3)
# `suffix` counts the letters of a plural or possessive ending that the term lacks.
MATCH = np.dtype([("form", "i4"), ("first", "i4"), ("stop", "i4"), ("promise", "f4"), ("suffix", "i2"), ("how", "i2")])

MAX_WORDS, MAX_WORDS_IF_SHELVED, MATCHES_PER_WORD = 8, 4, 6
MOST_ADDED, MOST_MISSED = 2, 4  # by how many phones what is heard may be longer, or shorter, than the term
# Each term of a long list is less likely to be meant, so the search narrows as the list grows, and its time stays flat.
CROWDED_FROM = (100, 3000)  # from the second size on, it narrows twice as fast
LEAST_PROMISE, CROWDING = -6.0, 0.7
_S, _Z = PHONES.index("S"), PHONES.index("Z")
_LETTER_E, _LETTER_H, _LETTER_X, _LETTER_Z = map(ord, "ehxz")


class _SoundSearch(NamedTuple):
    terms: Forms
    rows: SoundRows
    costs: Array
    crowding: float
    stray_marks: Array  # bool for each token: whether a term of several words may run across the mark before it
    unmatched: Array  # uint16 for each row: the phones of the form that have found no partner
    close: Array  # uint8 for each row
    scratch: Array


def exact_matches(index: Index, heard: SpokenWords) -> Array:
    return _collected(_find_letters, index.forms, heard)


def sound_matches(index: Index, heard: SpokenWords, reach: Array, stray_marks: Array) -> Array:
    """Stretches that begin at token t and stop by `reach[t]` are passed over."""
    rows = len(index.rows.lengths)
    scratch = np.zeros(rows, np.uint16), np.zeros(rows, np.uint8), np.empty(2 * LONGEST_FORM, np.float32)
    crowding = sum(np.log(max(index.term_count / size, 1)) for size in CROWDED_FROM)
    search = _SoundSearch(index.forms, index.rows, phone_costs(), crowding, stray_marks, *scratch)
    return _collected(_find_sounds, search, heard, reach)


def _collected(find: Callable[..., tuple[int, int]], *arguments: Any) -> Array:
    """Run a kernel that fills a buffer from a token on, and returns the count and the token to go on from."""
    pieces, token, room = [], 0, 4096
    while token >= 0:
        matches = np.empty(room, MATCH)
        count, token = find(*arguments, token, matches)
        pieces.append(matches[:count])
        room *= 2
    return np.concatenate(pieces) if len(pieces) > 1 else pieces[0]


@step
def _note(match: Any, form: int, span: tuple[int, int], suffix: int, how: int, promise: float) -> None:
    match["form"], match["first"], match["stop"] = form, span[0], span[1]
    match["suffix"], match["how"], match["promise"] = suffix, how, promise


@kernel
def _find_letters(terms: Forms, heard: SpokenWords, begin: int, matches: Array) -> tuple[int, int]:
    facts, letters, count = heard.facts, heard.letters, 0
    for first in range(begin, len(facts) - 1):
        node, before = ROOT, count
        for token in range(first, len(facts) - 1):
            if node == ABSENT or (token > first and facts[token]["gap"] > FULL_STOP):
                break
            start, end = facts[token]["letters"], facts[token + 1]["letters"]
            for place in range(start, end + 1):
                form = terms.trie.values[node] if place > start and _is_ending(letters, place, end) else ABSENT
                while form != ABSENT:
                    if count == len(matches):
                        return before, first
                    same = _same_words(terms, form, heard, first, token + 1, end - place)
                    _note(
                        matches[count], form, (first, token + 1), end - place, SAME_WORDS if same else SAME_LETTERS, 0.0
                    )
                    count, form = count + 1, terms.forms[form]["same_key"]
                if place < end and letters[place] != APOSTROPHE:
                    node = child(terms.trie, node, letters[place])
                    if node == ABSENT:
                        break
    return count, -1


@step
def _runs_on(facts: Array, token: int) -> bool:
    """Whether no more than a blank, a hyphen or an initial's dot comes before a token."""
    after_initial = facts[token]["letters"] - facts[token - 1]["letters"] == 1
    return bool(facts[token]["gap"] <= HYPHEN or (facts[token]["gap"] == PUNCTUATION and after_initial))


@step
def _padded(low: int, high: int) -> int:
    """The end of a range made up to whole vectors, since a remainder is worked off one row at a time."""
    return low + (high - low + PADDING - 1) // PADDING * PADDING


@step
def _is_ending(letters: Array, place: int, end: int) -> bool:
    """Whether the rest of a word is nothing, "s", "'s", or "es" after a hiss."""
    if place == end or end - place > 2 or letters[end - 1] != LETTER_S:
        return place == end
    if end - place == 1:
        return bool(letters[place - 1] != APOSTROPHE and letters[place - 1] != LETTER_S)
    last = letters[place - 1]
    hiss = last == LETTER_S or last == _LETTER_X or last == _LETTER_Z or last == _LETTER_H  # as in ch and sh
    return bool(letters[place] == APOSTROPHE or (letters[place] == _LETTER_E and hiss))


@step
def _same_words(terms: Forms, form: int, heard: SpokenWords, first: int, stop: int, suffix: int) -> bool:
    """For a form and a stretch whose letters agree: whether their breaks and apostrophes do too."""
    own, begin = terms.words.facts, terms.forms[form]["first"]
    same = terms.forms[form]["stop"] - begin == stop - first
    for word in range(stop - first if same else 0):
        length = heard.facts[first + word + 1]["letters"] - heard.facts[first + word]["letters"]
        length -= suffix if first + word + 1 == stop else 0
        same &= length == own[begin + word + 1]["letters"] - own[begin + word]["letters"]
    return bool(same)


@kernel
def _find_sounds(search: _SoundSearch, heard: SpokenWords, reach: Array, begin: int, matches: Array) -> tuple[int, int]:
    """From each word on, the longest common subsequence with all forms at once (Hyyrö 2004) picks those to align."""
    terms, rows, costs, crowding, stray_marks, unmatched, close, scratch = search
    facts, count, shelved = heard.facts, 0, len(rows.starts) > 1
    for first in range(begin, len(facts) - 1):
        if count + MATCHES_PER_WORD > len(matches):
            return count, first
        before, origin = count, facts[first]["phones"]
        shelf = rows.starts[_shelf(heard.phones, origin) if shelved else 0]
        last_row, oddness, is_parted = shelf[LONGEST_FORM + 1], 0.0, False
        for row in range(shelf[0], last_row):
            unmatched[np.uint64(row)] = 0xFFFF
        for token in range(first, min(first + (MAX_WORDS_IF_SHELVED if shelved else MAX_WORDS), len(facts) - 1)):
            word, length = facts[token], facts[token + 1]["phones"] - origin
            if word["flags"] & PROTECTED or word["flags"] & (CODE | DIGITS) == CODE or length > LONGEST_FORM:
                break
            if token > first and not _runs_on(facts, token):
                if is_parted or not stray_marks[token]:
                    break
                is_parted = True
            low = shelf[max(length - MOST_ADDED, 0)]
            if low == last_row or length == word["phones"] - origin:
                break
            end = _padded(low, last_row)
            for place in range(word["phones"], origin + length):
                _take_phone(unmatched[low:end], rows.masks[heard.phones[place]][low:end])
            oddness = max(oddness, word_oddness(word))
            if token < reach[first]:
                continue
            radius = _radius(length, oddness, crowding)
            low = shelf[max(length - min(MOST_ADDED, (radius + 1) // 2), 0)]
            high = shelf[min(length + min(MOST_MISSED, radius), LONGEST_FORM) + 1]
            end = _padded(low, high)
            _mark_close(unmatched[low:end], rows.lengths[low:end], length, radius, close)
            for eight in range(0, high - low, 8):
                for row in range(eight, min(eight + 8, high - low) if load_eight(close, eight) else 0):
                    if not close[row]:
                        continue
                    form = rows.forms[low + row]
                    if is_parted and terms.forms[form]["stop"] - terms.forms[form]["first"] == 1:
                        continue
                    cost, suffix = _align(terms, form, heard, first, token + 1, costs, scratch)
                    value = promise(cost, rows.lengths[low + row], oddness, token + 1 - first) - CROWDING * crowding
                    slot = count
                    if count - before == MATCHES_PER_WORD:
                        slot = before
                        for other in range(before, count):
                            slot = other if matches[other]["promise"] < matches[slot]["promise"] else slot
                    if value > (LEAST_PROMISE if slot == count else matches[slot]["promise"]):
                        _note(matches[slot], form, (first, token + 1), suffix, BY_SOUND, value)
                        count = max(count, slot + 1)
    return count, -1


@step
def word_oddness(word: Any) -> float:
    """How many nats less likely a word is where it stands than a word in a fluent text."""
    return float(min(max(-word["in_context"] - 6.0, 0.0), -UNKNOWN_LOGPROB - 6.0))


@step
def promise(cost: float, phones: int, oddness: float, words: int) -> float:
    """Rough log odds that a match is right, from a logistic regression."""
    return 0.52 * phones + 0.44 * oddness + 0.48 * words - 0.43 * cost - 5.6


@step
def _radius(length: int, oddness: float, crowding: float) -> int:
    """How many phones of the two sides together may find no partner."""
    compared = length if length <= LANES else LANES - (length - LANES) / 2  # a longer stretch fits the lanes by chance
    leeway = 0.3 * min(max(compared - 8, 0), 5)  # a long term is still told from chance with one word garbled
    return max(int(1.7 + 0.28 * compared + leeway + 0.16 * oddness - 0.45 * crowding), 0)


@step
def _shelf(phones: Array, origin: int) -> int:
    for place in range(origin, min(origin + LANES, len(phones))):
        if phones[place] > LAST_VOWEL:
            return int(SOUND_CLASSES[phones[place]])
    return 1


@step
def _take_phone(unmatched: Array, masks: Array) -> None:
    for row in range(len(unmatched)):
        bits = unmatched[row]
        unmatched[row] = (bits + (bits & masks[row])) | (bits & ~masks[row])


@step
def _mark_close(unmatched: Array, lengths: Array, length: int, radius: int, close: Array) -> None:
    """Every result is cast back to 16 bits, so that the compiler packs 16 rows into an instruction."""
    half = np.int16
    for row in range(len(unmatched)):
        bits = np.uint16(~unmatched[row])
        bits = np.uint16(bits - (bits >> 1 & 0x5555))
        bits = np.uint16((bits & 0x3333) + (bits >> 2 & 0x3333))
        bits = np.uint16(bits + (bits >> 4) & 0x0F0F)
        missed = half(min(lengths[row], half(LANES)) - (bits + (bits >> 8) & 0x1F))
        extra = max(half(half(length) - lengths[row] + missed), half(0))
        close[row] = half(missed + extra) <= half(radius)


@step
def _align(
    terms: Forms, form: int, heard: SpokenWords, first: int, stop: int, costs: Array, scratch: Array
) -> tuple[float, int]:
    """The cost of hearing these words for the form, and the length of an ending that is heard on top of it."""
    begin, end = terms.words.facts[terms.forms[form]["first"]], terms.words.facts[terms.forms[form]["stop"]]
    meant = terms.words.phones[begin["phones"] : end["phones"]]
    said = heard.phones[heard.facts[first]["phones"] : heard.facts[stop]["phones"]]
    cost = phone_distance(costs, said, len(said), meant, len(meant), scratch)
    last = heard.facts[stop]["letters"] - 1
    if last - heard.facts[stop - 1]["letters"] < 2:
        return cost, 0
    if heard.letters[last] != LETTER_S or heard.letters[last - 1] == LETTER_S:
        return cost, 0
    suffix = 2 if heard.letters[last - 1] == APOSTROPHE else 1
    stem_cost = float(scratch[len(said) - 1])
    if meant[-1] != _S and meant[-1] != _Z and terms.words.letters[end["letters"] - 1] != LETTER_S:
        return stem_cost, suffix
    stem_cost = min(stem_cost, scratch[max(len(said) - 2, 0)])
    return (stem_cost, 2) if suffix == 2 and stem_cost < cost else (cost, 0)
