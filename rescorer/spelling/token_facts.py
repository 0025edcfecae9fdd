"""A first look at each token: what word it is, how well it fits, and whether it may be edited."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, Struct, fixed_kernel, step
from rescorer.lexicon.edit_costs import MAX_LETTERS
from rescorer.lexicon.letter_to_sound import SCRATCH_SIZE, SoundModel, pronounce
from rescorer.lexicon.lexicon import rare_listing, spelling_logprob
from rescorer.lexicon.tables import (
    FOREIGN,
    KNOWN,
    MEASURE,
    MISSPELLING,
    NAME,
    SPOKEN,
    UNLISTED,
    VALID,
    WordTables,
    fingerprint,
)
from rescorer.lm.lookup import NgramTables, advance, pair_logprob, prefetch_pair
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP, HYPHEN, MIXED, PROTECTED, UPPER, TokenBatch
from rescorer.text.trie import ABSENT, ROOT, child, find

# A reading's marks.
EDITABLE = 1
NAMED = 2  # a known word with a capital in mid-sentence: at most its apostrophe may change
SUSPECT = 4  # not an ordinary word, so its spelling is searched
SHOUTED = 8  # in a sentence of capitals
UNCODED = 16  # holds a character that the lexicon lacks
AFTER_NUMBER = 32
CASED = 64  # in a text that has both cases

UNKNOWN_WORD_LOGPROB = -7.0  # of any word that the model lacks; its spelling costs extra
_UNLISTED_WORD_COST = 2.0

TOKEN_FACT = np.dtype(
    [
        ("history", "i8"),  # the model's state before the token
        ("key", "i8"),  # equal for equal spellings within one text
        ("word", "i4"),  # in the lexicon, or ABSENT
        ("lm_id", "i4"),
        ("previous", "i4"),  # the ids on either side, sentence marks included
        ("following", "i4"),
        ("logprob", "f4"),  # in context
        ("unigram", "f4"),
        ("pair", "f4"),  # given the previous word alone
        ("next_pair", "f4"),  # of the following word, given this one
        ("keep", "f4"),  # added to the model's score when the token stays
        ("spelling", "f4"),
        ("phones", "i4"),
        ("flags", "i2"),  # the lexicon's
        ("marks", "i2"),
        ("phone_count", "u1"),
        ("level", "u1"),
        ("currency", "u1"),
        ("listed", "u1"),  # 1 or 2 if a list of rare words has it
        ("stem", "u1"),  # the letters of a valid word that it starts with, in tenths of its own
        ("pair_seen", "u1"),
        ("next_seen", "u1"),
    ],
    align=True,
)


class ModelFacts(NamedTuple):
    start_state: int
    start_id: int
    end_id: int
    number_id: int  # stands in for digits
    spelling_state: int
    is_english: bool


class WordModels(NamedTuple):
    alphabet: Array
    rare: Array
    spelling_ids: Array
    spelling: NgramTables
    sounds: SoundModel


class TokenFacts(NamedTuple):
    records: Array  # TOKEN_FACT, one for each token
    letters: Array  # uint8: the letter code of each character of the block
    phones: Array  # uint8
    counts: Array  # int64 (slots, 2): a hash table of keys, and how often each occurs


def empty_facts(block: TokenBatch) -> TokenFacts:
    """Room for `read_tokens` to fill."""
    tokens, characters = len(block.tokens), len(block.characters)
    counts = np.zeros((2 << tokens.bit_length(), 2), np.int64)
    phones = np.empty(2 * characters + 16 * tokens, np.uint8)
    return TokenFacts(np.zeros(tokens, TOKEN_FACT), np.empty(characters, np.uint8), phones, counts)


@fixed_kernel
def read_tokens(
    block: TokenBatch,
    lexicon: WordTables,
    reader: WordModels,
    model: NgramTables,
    facts: ModelFacts,
    readings: TokenFacts,
) -> int:
    """Fill in `readings`. Returns the most times that one text uses a word that is not ordinary."""
    tokens, records, letters = block.tokens, readings.records, readings.letters
    scratch, used, most_uses = np.empty(SCRATCH_SIZE, np.float32), 0, 0
    for text in range(len(block.text_tokens) - 1):
        first, stop = block.text_tokens[text], block.text_tokens[text + 1]
        for index in range(first, stop):
            token, record = tokens[index], records[index]
            for position in range(token["start"], token["end"]):
                letters[position] = reader.alphabet[min(block.characters[position], 0xFFFF)]
                if letters[position] == 0:
                    record["marks"] = UNCODED
            _identify(lexicon, reader, model, facts, letters, token, record)
            record["key"] = word_key(text, record["key"])
            slot = key_slot(readings.counts, record["key"])
            readings.counts[slot, 0] = record["key"]
            readings.counts[slot, 1] += 1
            if not record["flags"] & VALID and not record["marks"] & UNCODED:
                most_uses = max(most_uses, readings.counts[slot, 1])
        _mark_text(block.characters[: block.text_offsets[text + 1]], tokens, records, first, stop, facts.is_english)
    for index in range(len(tokens)):
        token, record = tokens[index], records[index]
        record["phones"] = used
        if record["word"] != ABSENT:
            word = lexicon.words[record["word"]]
            record["phone_count"] = min(word["phone_count"], 2 * (token["end"] - token["start"]) + 16)
            for place in range(record["phone_count"]):
                readings.phones[used + place] = lexicon.phones[word["phones"] + place]
        elif record["marks"] & EDITABLE and facts.is_english:
            spoken = pronounce(reader.sounds, letters, token["start"], token["end"], readings.phones, used, scratch)
            record["phone_count"] = spoken
        used += record["phone_count"]
    _score_in_context(tokens, records, model, facts)
    return most_uses


@step
def word_key(text: int, word: int) -> int:
    """A non-zero hash of a word id, or of an unknown word's fingerprint, within one text."""
    return (word * 0x10001B3 + text) * 0x2545F4914F6CDD1D >> 1 | 1


@step
def key_slot(counts: Array, key: int) -> int:
    slot = (key >> 32) & (len(counts) - 1)
    while counts[slot, 0] != 0 and counts[slot, 0] != key:
        slot = (slot + 1) & (len(counts) - 1)
    return slot


@step
def _identify(
    lexicon: WordTables,
    reader: WordModels,
    model: NgramTables,
    facts: ModelFacts,
    letters: Array,
    token: Struct,
    record: Struct,
) -> None:
    start, end = token["start"], token["end"]
    record["word"], record["level"], record["unigram"] = ABSENT, UNLISTED, -20.0
    if record["marks"] & UNCODED:
        record["lm_id"] = facts.number_id if token["flags"] & DIGITS else 0
        record["key"] = -1 - start
        return
    found = record["word"] = find(lexicon.trie, letters, start, end)
    record["key"] = found if found != ABSENT else fingerprint(letters, start, end)
    if found == ABSENT and end - start > 2 and letters[end - 2] == 39:  # a known word and 's or 'd is as good as it
        found = find(lexicon.trie, letters, start, end - 2)
        found = found if found != ABSENT and lexicon.words[found]["flags"] & KNOWN else ABSENT
    if found != ABSENT:
        word = lexicon.words[found]
        record["lm_id"], record["flags"] = word["lm_id"], word["flags"]
        record["level"], record["unigram"], record["currency"] = word["level"], word["logprob"], word["currency"]
    if not record["flags"] & VALID:
        record["listed"] = rare_listing(reader.rare, letters, start, end)
        shown = min(end, start + MAX_LETTERS)
        ids = reader.spelling_ids
        record["spelling"] = spelling_logprob(reader.spelling, facts.spelling_state, ids, letters, start, shown)
        node = ROOT
        for position in range(start, shown):
            node = child(lexicon.trie, node, letters[position])
            if node == ABSENT:
                break
            if lexicon.trie.values[node] != ABSENT and lexicon.words[lexicon.trie.values[node]]["flags"] & VALID:
                record["stem"] = 10 * (position + 1 - start) // (end - start)
    if record["lm_id"] == 0:  # the model's own score for unknown words is taken back
        own = record["unigram"] if record["flags"] & KNOWN else UNKNOWN_WORD_LOGPROB + record["spelling"]
        record["keep"] = own - advance(model, 0, 0)[0]
    elif not record["flags"] & KNOWN:
        record["keep"] = -_UNLISTED_WORD_COST * (2 if record["flags"] & MISSPELLING else 1)


@step
def _language_signs(tokens: Array, records: Array, first: int, stop: int) -> tuple[int, int, int]:
    """How many tokens are plainly English, plainly of another language, and unknown."""
    english = foreign = unknown = 0
    for index in range(first, stop):
        record, flags = records[index], tokens[index]["flags"]
        if flags & (CODE | DIGITS):
            continue
        named = flags & CAPITAL and not flags & UPPER and tokens[index]["gap"] < FULL_STOP
        if record["flags"] & FOREIGN:
            foreign += record["unigram"] < -9.5 and not named and record["level"] > 20
        elif record["marks"] & UNCODED:
            foreign += not named
        elif record["flags"] & VALID:
            english += record["level"] <= 35 and tokens[index]["end"] - tokens[index]["start"] > 1
        else:
            unknown += not named and not record["flags"] & MISSPELLING
    return english, foreign, unknown


@step
def _mark_text(characters: Array, tokens: Array, records: Array, first: int, stop: int, is_english: bool) -> None:
    english, foreign, unknown = _language_signs(tokens, records, first, stop)
    foreign_text, capitals, lower = foreign >= 3 and foreign > english, 0, 0
    for index in range(first, stop):
        capitals += tokens[index]["flags"] & CAPITAL != 0 and tokens[index]["end"] - tokens[index]["start"] > 1
        lower += tokens[index]["flags"] & (UPPER | DIGITS) == 0
    while first < stop:
        end, upper, lettered = first, 0, 0
        while end < stop and (end == first or tokens[end]["gap"] < FULL_STOP):
            upper += tokens[end]["flags"] & UPPER != 0
            lettered += tokens[end]["flags"] & (DIGITS | CODE) == 0
            end += 1
        english, foreign, unknown = _language_signs(tokens, records, first, end)
        strange = foreign + unknown
        other_language = is_english and (
            (foreign >= 2 and foreign + unknown / 2 > english)
            or (english == 0 and (unknown >= 4 or (foreign >= 1 and lettered >= 3)))
            or (foreign >= 1 and strange >= 4 and strange > 2 * english)
            or (foreign_text and english <= strange)
        )
        shouted = 3 * upper > 2 * lettered and (lettered > 1 or not lower)
        for index in range(first, end):
            records[index]["marks"] |= (SHOUTED if shouted else 0) | (CASED if capitals and lower else 0)
            if not other_language:
                records[index]["marks"] |= _freedom(characters, tokens, records, index, first, end)
        first = end


@step
def _freedom(characters: Array, tokens: Array, records: Array, index: int, first: int, stop: int) -> int:
    """The marks that say how far a token of the sentence `first:stop` may be edited."""
    token, record = tokens[index], records[index]
    flags, length, is_valid = record["flags"], token["end"] - token["start"], record["flags"] & VALID != 0
    if token["flags"] & (MIXED | DIGITS | CODE | PROTECTED) or record["marks"] & UNCODED or length > MAX_LETTERS:
        return 0
    if flags & SPOKEN or (flags & KNOWN and record["word"] == ABSENT):
        return 0
    if token["end"] < len(characters) and characters[token["end"]] in (39, 0x2019):  # goin', or the dogs' bowls
        last = characters[token["end"] - 1] | 32
        if last == 115 or (last == 110 and length > 2 and characters[token["end"] - 2] | 32 == 105):
            return 0
    if _breaks_off(characters, token, 32) or (index > first and _breaks_off(characters, tokens[index - 1], 13)):
        return 0
    marks, loud_neighbour = EDITABLE, False
    for other in (index - 1, index + 1):
        if first <= other < stop:
            loud_neighbour |= tokens[other]["flags"] & UPPER != 0 and tokens[other]["end"] - tokens[other]["start"] > 1
            if is_valid and records[other]["key"] == record["key"]:  # a speaker's repetition
                return 0
    if index > first and tokens[index - 1]["flags"] & DIGITS:
        if flags & MEASURE or (length <= 4 and record["level"] > 20 and token["gap"] <= HYPHEN):
            return 0
        marks |= AFTER_NUMBER
    if token["flags"] & CAPITAL and not record["marks"] & SHOUTED:
        opens = token["gap"] >= FULL_STOP
        if length == 1:
            return marks if characters[token["start"]] == 73 or (opens and is_valid and record["unigram"] > -6) else 0
        if token["flags"] & UPPER:
            if not loud_neighbour and (length <= 4 or flags & KNOWN):  # an acronym
                return 0
        elif _is_name(record, opens):
            return marks | NAMED
    common = record["level"] <= 50 if is_valid else flags & KNOWN and record["unigram"] > -13.5
    return marks if common else marks | SUSPECT


@step
def _breaks_off(characters: Array, token: Struct, highest_blank: int) -> bool:
    """Whether a hyphen and a blank follow, as in a stammer or a word divided between lines (blanks up to 13)."""
    end = token["end"]
    return bool(end + 1 < len(characters) and characters[end] == 45 and characters[end + 1] <= highest_blank)


@step
def _is_name(record: Struct, opens_sentence: bool) -> bool:
    """Of a word with a capital."""
    if opens_sentence:
        return bool(record["flags"] & (NAME | VALID) == NAME)
    return bool(record["word"] != ABSENT and not record["flags"] & MISSPELLING)


@step
def _score_in_context(tokens: Array, records: Array, model: NgramTables, facts: ModelFacts) -> None:
    history, previous = facts.start_state, facts.start_id
    for index in range(len(tokens)):
        record = records[index]
        if index + 4 < len(tokens):
            prefetch_pair(model, records[index + 3]["lm_id"], records[index + 4]["lm_id"])
        record["history"], record["previous"] = history, previous
        record["logprob"], history = advance(model, history, record["lm_id"])
        record["pair"], record["pair_seen"] = pair_logprob(model, previous, record["lm_id"])
        if tokens[index]["gap"] < FULL_STOP:
            before = records[index - 1]
            before["following"], before["next_pair"] = record["lm_id"], record["pair"]
            before["next_seen"] = record["pair_seen"]
        previous = record["lm_id"]
        if index + 1 == len(tokens) or tokens[index + 1]["gap"] >= FULL_STOP:
            record["following"] = facts.end_id
            record["next_pair"], record["next_seen"] = pair_logprob(model, previous, facts.end_id)
            history, previous = facts.start_state, facts.start_id
