"""The letters, phones and likelihood of every token in a batch. Texts and terms are both read this way."""

import string
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, kernel, read_only, step
from rescorer.lexicon.edit_costs import MAX_LETTERS
from rescorer.lexicon.letter_to_sound import SCRATCH_SIZE, SoundModel, pronounce, sound_model
from rescorer.lexicon.lexicon import english_lexicon, rare_listing, spelling_logprob
from rescorer.lexicon.phones import encode
from rescorer.lexicon.tables import MEASURE, NAME, UNLISTED, VALID, WordTables
from rescorer.lm.lookup import NgramTables, advance
from rescorer.lm.ngram import NgramModel
from rescorer.text.tokens import CODE, DIGITS, FULL_STOP, UPPER, TokenBatch
from rescorer.text.trie import find

APOSTROPHE, LETTER_S, OTHER_LETTER = ord("'"), ord("s"), ord("?")
UNKNOWN_LOGPROB, NUMBER_LOGPROB = -19.0, -7.0
ORDINARY_LEVEL = 55  # a rarer dictionary word is as likely to be someone's name for something
LONGEST_ACRONYM = 5

FACTS = np.dtype(
    [
        ("state", "i8"),  # of the n-gram model, before the word
        ("word", "i4"),  # in the lexicon, or ABSENT
        ("letters", "i8"),  # where they begin; one more record follows the last word
        ("phones", "i8"),
        ("lm_id", "i4"),
        ("alone", "f4"),  # log probabilities out of context and in it
        ("in_context", "f4"),
        ("spelling", "f4"),  # of the letters of a word that the lexicon lacks, per letter; else 0
        ("kind", "i2"),  # flags of `lexicon.tables`
        ("level", "u1"),
        ("listed", "u1"),  # by a list of rare words
        ("web_rank", "u1"),
        ("flags", "i2"),  # flags and gap of `text.tokens`
        ("gap", "i2"),
    ]
)
_LETTER_NAMES = (
    "EY,B IY,S IY,D IY,IY,EH F,JH IY,EY CH,AY,JH EY,K EY,EH L,EH M,EH N,OW,P IY,K Y UW,AA R,EH S,T IY,Y UW,V IY,"
    "D AH B AH L Y UW,EH K S,W AY,Z IY,Z IY R OW,W AH N,T UW,TH R IY,F AO R,F AY V,S IH K S,S EH V AH N,EY T,N AY N"
)
_LONGEST_NAME = 7
_LAST_FOLDED = 0x2100


class SpokenWords(NamedTuple):
    facts: Array  # FACTS records
    letters: Array  # uint8: lower-case ASCII, without accents
    phones: Array  # uint8


def read_words(tokenized: TokenBatch, shouting: Array) -> SpokenWords:
    """`shouting` says of each text whether it is all in capitals, where capitals do not mark an acronym."""
    lexicon, model, size = english_lexicon(), NgramModel.builtin(), len(tokenized.characters)
    facts = np.zeros(len(tokenized.tokens) + 1, FACTS)
    facts["flags"][:-1], facts["gap"][:-1], facts["gap"][-1] = (
        tokenized.tokens["flags"],
        tokenized.tokens["gap"],
        FULL_STOP,
    )
    letters, phones = np.empty(size, np.uint8), np.empty(_LONGEST_NAME * size, np.uint8)
    spelling = lexicon.spelling
    _copy_letters(tokenized.characters, tokenized.tokens, _folding(), facts, letters)
    letters = read_only(letters[: facts["letters"][-1]])
    shouted = np.repeat(shouting, np.diff(tokenized.text_tokens))
    scratch = np.empty(SCRATCH_SIZE, np.float32)
    _look_up(lexicon.tables, lexicon.rare, sound_model(), _names(), shouted, facts, letters, phones, scratch)
    _score(model.tables, model.start_state, spelling.tables, spelling.start_state, lexicon.spelling_ids, facts, letters)
    return SpokenWords(read_only(facts), letters, read_only(phones[: facts["phones"][-1]]))


def is_ordinary(kind: Array, level: Array) -> Array:
    """Whether each word is a unit, or an everyday word that is right in lower case."""
    ordinary: Array = (kind & MEASURE > 0) | (kind & VALID > 0) & (level <= ORDINARY_LEVEL)
    return ordinary


@cache
def _folding() -> Array:
    """Each character's letter without case or accent, and 0 for the accents themselves."""
    table = np.full(_LAST_FOLDED + 1, OTHER_LETTER, np.uint8)
    plain = dict(zip("øłđðþßæœı", "olddtsaoi", strict=True)) | {"’": "'"}
    for code in (*range(0x250), *range(0x1E00, 0x1F00), ord("’")):
        base = unicodedata.normalize("NFD", chr(code).lower())[0]
        if plain.get(base, base).isascii():
            table[code] = ord(plain.get(base, base))
    table[0x300:0x370] = table[0xAD] = 0
    return read_only(table)


@cache
def _names() -> Array:
    """The phones that spell out each letter and digit, ended by 0."""
    table = np.zeros((128, _LONGEST_NAME + 1), np.uint8)
    for symbol, name in zip(string.ascii_lowercase + string.digits, map(encode, _LETTER_NAMES.split(",")), strict=True):
        table[ord(symbol), : len(name)] = list(name)
    return read_only(table)


@kernel
def _copy_letters(characters: Array, tokens: Array, folding: Array, facts: Array, letters: Array) -> None:
    count = 0
    for token in range(len(tokens)):
        for place in range(tokens[token]["start"], tokens[token]["end"]):
            letters[count] = folding[characters[place] if characters[place] < _LAST_FOLDED else _LAST_FOLDED]
            count += letters[count] > 0
        facts[token + 1]["letters"] = count


@kernel
def _look_up(
    lexicon: WordTables,
    rare: Array,
    sounds: SoundModel,
    names: Array,
    shouted: Array,
    facts: Array,
    letters: Array,
    phones: Array,
    scratch: Array,
) -> None:
    count = 0
    for token in range(len(facts) - 1):
        word, start, end = facts[token], facts[token]["letters"], facts[token + 1]["letters"]
        found = stem = find(lexicon.trie, letters, start, end)
        if found < 0 and end - start > 2 and letters[end - 2] == APOSTROPHE and letters[end - 1] == LETTER_S:
            stem = find(lexicon.trie, letters, start, end - 2)
        word["alone"], word["level"] = NUMBER_LOGPROB if word["flags"] & CODE else UNKNOWN_LOGPROB, UNLISTED
        word["word"] = found
        if stem >= 0:
            entry = lexicon.words[stem]
            word["lm_id"], word["kind"], word["level"] = entry["lm_id"], entry["flags"], entry["level"]
            word["web_rank"] = entry["web_rank"]
            word["alone"] = entry["logprob"] if entry["logprob"] > UNKNOWN_LOGPROB else UNKNOWN_LOGPROB
        if word["kind"] & VALID == 0:
            word["listed"] = rare_listing(rare, letters, start, end)
        acronym = word["flags"] & UPPER and not shouted[token] and end - start <= LONGEST_ACRONYM
        if end - start > MAX_LETTERS:
            pass
        elif word["flags"] & DIGITS or (acronym and _is_spelled(facts, token)):
            for place in range(start, end):
                for phone in names[letters[place]]:
                    if phone:
                        phones[count] = phone
                        count += 1
        elif found >= 0 and lexicon.words[found]["phone_count"]:
            entry = lexicon.words[found]
            for place in range(entry["phones"], entry["phones"] + entry["phone_count"]):
                phones[count] = lexicon.phones[place]
                count += 1
        else:
            count += pronounce(sounds, letters, start, end, phones, count, scratch)
        facts[token + 1]["phones"] = count


@step
def _is_spelled(facts: Array, token: int) -> bool:
    """Whether a short word in capitals is said letter by letter. "A" is the article, unless a capital follows."""
    if facts[token + 1]["letters"] - facts[token]["letters"] == 1:
        return bool(facts[token]["gap"] < FULL_STOP or facts[token + 1]["flags"] & UPPER)
    return bool(facts[token]["kind"] & (VALID | NAME) == 0)


@kernel
def _score(
    model: NgramTables, start: int, spelling: NgramTables, spelling_start: int, ids: Array, facts: Array, letters: Array
) -> None:
    state = start
    for token in range(len(facts) - 1):
        word, begin, end = facts[token], facts[token]["letters"], facts[token + 1]["letters"]
        word["state"] = start if word["gap"] >= FULL_STOP else state
        word["in_context"], state = word_logprob(model, word["state"], word["lm_id"], word["alone"])
        if word["lm_id"] == 0 and word["flags"] & CODE == 0 and end - begin <= MAX_LETTERS:
            word["spelling"] = spelling_logprob(spelling, spelling_start, ids, letters, begin, end) / (end - begin + 1)


@step
def word_logprob(model: NgramTables, state: int, lm_id: int, alone: float) -> tuple[float, int]:
    """Like `advance`, but a word that the model lacks keeps its own probability and leaves no context."""
    if lm_id == 0:
        return float(alone), 0
    return advance(model, state, lm_id)
