"""A first look at each token: what word it is, how well it fits, and whether it may be edited."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, Struct, fixed_kernel, step, widen
from rescorer.kernels.intrinsics import prefetch
from rescorer.lexicon.edit_costs import MAX_LETTERS
from rescorer.lexicon.language import WordModels
from rescorer.lexicon.letter_to_sound import SCRATCH_SIZE, pronounce
from rescorer.lexicon.lexicon import rare_listing, spelling_logprob
from rescorer.lexicon.tables import (
    APOSTROPHE_CODE,
    BASIC_LEVEL,
    BLANK_CODE,
    EVERYDAY_LEVEL,
    FAMILIAR_LEVEL,
    FOREIGN,
    KNOWN,
    MEASURE,
    MISSPELLING,
    NAME,
    S_CODE,
    SPOKEN,
    UNLISTED,
    VALID,
    fingerprint,
)
from rescorer.lm.lookup import NgramTables, advance, pair_logprob, prefetch_pair, prefetch_triple
from rescorer.spelling.word_forms import AFFIXES, FORM_FIELDS, Affixes, read_form
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP, HYPHEN, MIXED, PROTECTED, UPPER, TokenBatch
from rescorer.text.trie import ABSENT, ROOT, child, descend_all, find

# A token's marks.
EDITABLE = 1
NAMED = 2  # a known word with a capital in mid-sentence: at most its apostrophe may change
SUSPECT = 4  # not an ordinary word, so its spelling is searched
SHOUTED = 8  # in a sentence of capitals
UNCODED = 16  # holds a character that the lexicon lacks
AFTER_NUMBER = 32
CASED = 64  # in a text that has both cases

UNKNOWN_WORD_LOGPROB = -7.0  # of any word that the model lacks; its spelling costs extra
_UNLISTED_WORD_COST = 2.0
_SPARE_PHONES = 16  # for each token, beyond two a letter: abbreviations are said at length
_RARE_WORD, _PLAINLY_RARE_WORD, _COMMON_WORD = -9.5, -13.5, -6.0  # log probabilities

_N, _I, _CAPITAL_I, _HYPHEN, _CARRIAGE_RETURN = map(ord, "niI-\r")
_CLOSING_APOSTROPHES = (ord("'"), ord("’"))
_LOWER_CASE_BIT = 32

TOKEN_FACT = np.dtype(
    [
        ("history", "i8"),  # the model's state before the token
        ("key", "i8"),  # equal for equal spellings within one text
        ("word", "i4"),  # in the lexicon, or ABSENT
        ("node", "i4"),  # in the lexicon's trie, or ABSENT
        ("lm_id", "i4"),
        ("previous", "i4"),  # the ids on either side, sentence marks included
        ("following", "i4"),
        ("logprob", "f4"),  # in context
        ("unigram", "f4"),
        ("pair", "f4"),  # given the previous word alone
        ("next_pair", "f4"),  # of the following word, given this one
        ("keep_bonus", "f4"),  # added to the model's score when the token stays
        ("spelling", "f4"),
        ("phones", "i4"),
        ("flags", "i2"),  # the lexicon's
        ("marks", "i2"),
        ("phone_count", "u1"),
        ("level", "u1"),
        ("web_rank", "u1"),
        ("listed", "u1"),  # the kind of list of rare words that has it, or 0
        ("stem", "u1"),  # the letters of a valid word that it starts with, in tenths of its own
        ("pair_seen", "u1"),
        ("next_seen", "u1"),
        *FORM_FIELDS,
    ],
    align=True,
)


class TokenFacts(NamedTuple):
    tokens: Array  # TOKEN records
    records: Array  # TOKEN_FACT, one for each token
    letters: Array  # uint8: the letter code of each character of the batch; 0 between tokens
    phones: Array  # uint8
    counts: Array  # int64 (slots, 2): a hash table of keys, and how often each occurs


def read_tokens(tokenized: TokenBatch, models: WordModels) -> tuple[TokenFacts, int]:
    """The facts, and the most times that one text uses a word that is not ordinary."""
    tokens, characters = len(tokenized.tokens), len(tokenized.characters)
    facts = TokenFacts(
        tokens=tokenized.tokens,
        records=np.zeros(tokens, TOKEN_FACT),
        letters=np.zeros(characters, np.uint8),
        phones=np.empty(2 * characters + _SPARE_PHONES * tokens, np.uint8),
        counts=np.zeros((2 << tokens.bit_length(), 2), np.int64),
    )
    return facts, _read(tokenized, models, AFFIXES, facts)


@fixed_kernel
def _read(tokenized: TokenBatch, models: WordModels, affixes: Affixes, facts: TokenFacts) -> int:
    nodes, scratch = np.empty(len(facts.tokens), np.int32), np.empty(SCRATCH_SIZE, np.float32)
    _find_words(tokenized.characters, models, facts, nodes)
    most_uses = _identify_all(tokenized, models, facts)
    _add_forms_and_sounds(models, affixes, facts, scratch)
    _score_in_context(facts.tokens, facts.records, models.model, models.start_state, models.start_id, models.end_id)
    return most_uses


@step
def _find_words(characters: Array, models: WordModels, facts: TokenFacts, nodes: Array) -> None:
    tokens, records, letters, trie = facts.tokens, facts.records, facts.letters, models.lexicon.trie
    for index in range(len(tokens)):
        for position in range(tokens[index]["start"], tokens[index]["end"]):
            letters[position] = models.alphabet[min(characters[position], 0xFFFF)]
            if letters[position] == 0:
                records[index]["marks"] = UNCODED
    descend_all(trie, letters, tokens, nodes)
    for index in range(len(tokens)):
        node = records[index]["node"] = ABSENT if records[index]["marks"] & UNCODED else nodes[index]
        records[index]["word"] = ABSENT if node == ABSENT else trie.values[node]


@step
def _identify_all(tokenized: TokenBatch, models: WordModels, facts: TokenFacts) -> int:
    tokens, records, letters, most_uses = facts.tokens, facts.records, facts.letters, 0
    for text in range(len(tokenized.text_tokens) - 1):
        first, stop = tokenized.text_tokens[text], tokenized.text_tokens[text + 1]
        for index in range(first, stop):
            token, record = tokens[index], records[index]
            prefetch(models.lexicon.words, records[min(index + 8, len(tokens) - 1)]["word"])
            _identify(models, letters, token, record)
            record["key"] = word_key(text, record["key"])
            slot = key_slot(facts.counts, record["key"])
            facts.counts[slot, 0] = record["key"]
            facts.counts[slot, 1] += 1
            if not record["flags"] & VALID and not record["marks"] & UNCODED:
                most_uses = max(most_uses, facts.counts[slot, 1])
        _mark_text(
            tokenized.characters[: tokenized.text_offsets[text + 1]], tokens, records, first, stop, models.is_english
        )
    return most_uses


@step
def _add_forms_and_sounds(models: WordModels, affixes: Affixes, facts: TokenFacts, scratch: Array) -> None:
    tokens, records, letters, lexicon, used = facts.tokens, facts.records, facts.letters, models.lexicon, 0
    for index in range(len(tokens)):
        token, record = tokens[index], records[index]
        prefetch(lexicon.phones, lexicon.words[max(records[min(index + 8, len(tokens) - 1)]["word"], 0)]["phones"])
        record["phones"] = used
        if record["marks"] & EDITABLE and not record["flags"] & VALID and models.is_english:
            read_form(record, letters[token["start"] : token["end"]], lexicon, models.rare, models.floors, affixes)
        if record["word"] != ABSENT:
            word = lexicon.words[record["word"]]
            record["phone_count"] = min(word["phone_count"], 2 * (token["end"] - token["start"]) + _SPARE_PHONES)
            for place in range(record["phone_count"]):
                facts.phones[used + place] = lexicon.phones[word["phones"] + place]
        elif record["marks"] & EDITABLE and models.is_english:
            spoken = pronounce(models.sounds, letters, token["start"], token["end"], facts.phones, used, scratch)
            record["phone_count"] = spoken
        used += record["phone_count"]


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
def fit_of(tokens: Array, records: Array, index: int) -> float:
    """How much likelier a token and the next are together with their neighbours than apart, in nats."""
    record = records[index]
    closes = index + 1 == len(tokens) or tokens[index + 1]["gap"] >= FULL_STOP
    alone = record["unigram"] + (-3.0 if closes else records[index + 1]["unigram"])
    return min(record["pair"] + record["next_pair"] - alone, 8.0)


@step
def _identify(models: WordModels, letters: Array, token: Struct, record: Struct) -> None:
    lexicon = models.lexicon
    start, end = token["start"], token["end"]
    record["level"], record["unigram"] = UNLISTED, -20.0
    if record["marks"] & UNCODED:
        record["lm_id"] = models.number_id if token["flags"] & DIGITS else 0
        record["key"] = -1 - start
        return
    found = widen(record["word"])
    record["key"] = found if found != ABSENT else fingerprint(letters, start, end)
    if found == ABSENT and end - start > 2 and letters[end - 2] == APOSTROPHE_CODE:  # 's or 'd
        found = find(lexicon.trie, letters, start, end - 2)
        found = found if found != ABSENT and lexicon.words[found]["flags"] & KNOWN else ABSENT
    if found != ABSENT:
        word = lexicon.words[found]
        record["lm_id"], record["flags"] = word["lm_id"], word["flags"]
        record["level"], record["unigram"], record["web_rank"] = word["level"], word["logprob"], word["web_rank"]
    if not record["flags"] & VALID:
        record["listed"] = rare_listing(models.rare, letters, start, end)
        shown = min(end, start + MAX_LETTERS)
        ids = models.spelling_ids
        record["spelling"] = spelling_logprob(models.spelling, models.spelling_state, ids, letters, start, shown)
        node = ROOT
        for position in range(start, shown):
            node = child(lexicon.trie, node, letters[position])
            if node == ABSENT:
                break
            if lexicon.trie.values[node] != ABSENT and lexicon.words[lexicon.trie.values[node]]["flags"] & VALID:
                record["stem"] = 10 * (position + 1 - start) // (end - start)
    if record["lm_id"] == 0:  # the model's own score for unknown words is taken back
        own = record["unigram"] if record["flags"] & KNOWN else UNKNOWN_WORD_LOGPROB + record["spelling"]
        record["keep_bonus"] = own - advance(models.model, 0, 0)[0]
    elif not record["flags"] & KNOWN:
        record["keep_bonus"] = -_UNLISTED_WORD_COST * (2 if record["flags"] & MISSPELLING else 1)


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
            foreign += record["unigram"] < _RARE_WORD and not named and record["level"] > BASIC_LEVEL
        elif record["marks"] & UNCODED:
            foreign += not named
        elif record["flags"] & VALID:
            english += record["level"] <= EVERYDAY_LEVEL and tokens[index]["end"] - tokens[index]["start"] > 1
        elif record["flags"] & MISSPELLING:
            english += tokens[index]["end"] - tokens[index]["start"] > 2
        else:
            unknown += not named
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
            or (english == 0 and foreign >= 1 and lettered >= 3 and 3 * foreign >= lettered)
            or (foreign >= 2 and strange >= 4 and strange > 2 * english)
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
    if token["end"] < len(characters) and characters[token["end"]] in _CLOSING_APOSTROPHES:
        last = characters[token["end"] - 1] | _LOWER_CASE_BIT
        drops_g = length > 2 and last == _N and characters[token["end"] - 2] | _LOWER_CASE_BIT == _I
        if last == S_CODE or drops_g:  # the dogs' bowls, or goin'
            return 0
    stammers = _breaks_off(characters, token, BLANK_CODE)
    if stammers or (index > first and _breaks_off(characters, tokens[index - 1], _CARRIAGE_RETURN)):
        return 0
    marks, loud_neighbour = EDITABLE, False
    for other in (index - 1, index + 1):
        if first <= other < stop:
            loud_neighbour |= tokens[other]["flags"] & UPPER != 0 and tokens[other]["end"] - tokens[other]["start"] > 1
            if is_valid and records[other]["key"] == record["key"]:  # a speaker's repetition
                return 0
    if index > first and tokens[index - 1]["flags"] & DIGITS:
        if flags & MEASURE or (length <= 4 and record["level"] > BASIC_LEVEL and token["gap"] <= HYPHEN):
            return 0
        marks |= AFTER_NUMBER
    if token["flags"] & CAPITAL and not record["marks"] & SHOUTED:
        opens = token["gap"] >= FULL_STOP
        if length == 1:
            return (
                marks
                if characters[token["start"]] == _CAPITAL_I or (opens and is_valid and record["unigram"] > _COMMON_WORD)
                else 0
            )
        if token["flags"] & UPPER:
            if not loud_neighbour and (length <= 4 or flags & KNOWN):  # an acronym
                return 0
        elif _is_name(record, opens):
            return marks | NAMED
    common = record["level"] <= FAMILIAR_LEVEL if is_valid else flags & KNOWN and record["unigram"] > _PLAINLY_RARE_WORD
    return marks if common else marks | SUSPECT


@step
def _breaks_off(characters: Array, token: Struct, highest_blank: int) -> bool:
    """Whether a hyphen and a blank follow, as in a stammer or a word divided between lines."""
    end = token["end"]
    return bool(end + 1 < len(characters) and characters[end] == _HYPHEN and characters[end + 1] <= highest_blank)


@step
def _is_name(record: Struct, opens_sentence: bool) -> bool:
    """Of a word with a capital."""
    if opens_sentence:
        return bool(record["flags"] & (NAME | VALID) == NAME)
    return bool(record["word"] != ABSENT and not record["flags"] & MISSPELLING)


@step
def _score_in_context(
    tokens: Array, records: Array, model: NgramTables, start_state: int, start_id: int, end_id: int
) -> None:
    history, previous = start_state, start_id
    for index in range(len(tokens)):
        record = records[index]
        if index + 7 < len(tokens):
            prefetch_pair(model, records[index + 6]["lm_id"], records[index + 7]["lm_id"])
            prefetch_triple(
                model, records[index + 1]["lm_id"], records[index + 2]["lm_id"], records[index + 3]["lm_id"]
            )
        record["history"], record["previous"] = history, previous
        record["logprob"], history = advance(model, history, record["lm_id"])
        record["pair"], record["pair_seen"] = pair_logprob(model, previous, record["lm_id"])
        if tokens[index]["gap"] < FULL_STOP:
            before = records[index - 1]
            before["following"], before["next_pair"] = record["lm_id"], record["pair"]
            before["next_seen"] = record["pair_seen"]
        previous = record["lm_id"]
        if index + 1 == len(tokens) or tokens[index + 1]["gap"] >= FULL_STOP:
            record["following"] = end_id
            record["next_pair"], record["next_seen"] = pair_logprob(model, previous, end_id)
            history, previous = start_state, start_id
