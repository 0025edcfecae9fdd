"""What the language side thinks of a prefix, as labels lengthen it byte by byte.

A finished word is scored by the n-gram model. An unfinished one is charged in advance for the likeliest word that it
could become, or for being unknown and spelled as it is. Glossary terms earn their bonus when complete; until then
they only raise the estimate, which lapses if the term does.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.kernels import Array, inlined_step, step
from rescorer.lm.lookup import NgramTables, advance
from rescorer.text.trie import ABSENT, ROOT, Trie, child

SPACE, APOSTROPHE = 32, 39
OTHER_LETTER = 1  # the code of a letter or digit that the lexicon lacks
RAW_BYTE = 256  # added to a byte that is only part of a character
SPACE_SKIPPED, GLUED = 1, 2
# A clear space may be skipped to make a known word ("any one"), but not to make one unknown word out of two.
GLUING_COST = 30.0
# An apostrophe on its own is no word to the models, which would make it a free stand-in for any doubtful one.
_ONLY_QUOTES, _LONE_QUOTE_COST = 2, 12.0
_BROKEN_CHARACTER_COST = 30.0
_CONTINUATION_BITS, _LEADS_TWO, _LEADS_THREE, _LEADS_FOUR = 6, 0xC0, 0xE0, 0xF0  # of UTF-8

PREFIX = np.dtype(
    [
        *[(name, "f8") for name in ("blank", "label", "acoustic")],  # log probabilities by how it ends, and their sum
        ("language", "f8"),  # the weighted score of its finished words
        ("ahead", "f8"),  # the estimate for its unfinished word
        ("boost", "f8"),  # the part of `ahead` that it owes to an unfinished glossary term
        ("before_phrase", "f8"),  # `language` where that term began
        (
            "penalty",
            "f8",
        ),  # what it has paid for gluing, lone quotes and stray bytes; this counts as acoustic in the end
        ("spelling", "f8"),  # the log probability of the unfinished word's letters
        ("largest", "f8"),  # the largest share of this frame's probability, whose trail it keeps
        ("text", "i8"),  # a hash of all that it has written
        ("letters", "i8"),  # a hash of the unfinished word; 0 between words
        *[(name, "i8") for name in ("history", "letter_history")],  # states of the word and spelling models
        *[(name, "i4") for name in ("node", "word")],  # in the word trie, and the lexicon word if it ended here
        *[(name, "i4") for name in ("phrase", "fresh")],  # in the term trie, from an earlier word and from this one
        *[(name, "i4") for name in ("last", "trail", "is_new", "glue")],
        *[(name, "i4") for name in ("character", "bytes_due")],  # of a character that is written byte by byte
    ]
)
# What the spelling model says of one more letter.
SPELLING = np.dtype([("logprob", "f8"), ("history", "i8")])


class Language(NamedTuple):
    words: NgramTables
    word_trie: Trie  # the lexicon's
    word_ids: Array  # int32 by lexicon word: its id in the n-gram model
    word_scores: Array  # float64 by lexicon word: the penalty if no dictionary has it
    best_below: Array  # float32 by node: the highest weighted score, out of context, that it leads to
    letters: NgramTables
    spellings: Array  # SPELLING by node of the word trie, which saves most lookups in `letters`
    letter_ids: Array  # int32 by byte; a space gives the end of a word
    codes: Array  # uint8 by code point: its letter code, OTHER_LETTER or SPACE
    term_trie: Trie
    term_bonus: Array  # float64 by node: earned if a word ends here
    best_term_below: Array  # float32 by node: the highest weighted score of a whole term that it leads to


class Fusion(NamedTuple):
    """Weights as in ranking, and the ids and states that the models begin and end with."""

    scale: float  # of the scores in `Language`, which were weighted for any utterance
    ngram: float
    word: float
    unknown: float
    nonword: float
    spelling: float
    unknown_logprob: float  # the model's own charge, which `unknown` and `spelling` replace
    history: int
    end_id: int
    letter_history: int


@step
def mix(hashed: int, value: int) -> int:
    mixed = (hashed ^ hashed >> 29 ^ value) * 0x2545F4914F6CDD1D
    return mixed ^ mixed >> 32


@step
def begin_word(prefix: Any, fusion: Fusion) -> None:
    prefix["ahead"] = prefix["boost"] = prefix["spelling"] = 0.0
    prefix["letters"] = prefix["glue"] = 0
    prefix["word"] = ABSENT
    prefix["node"] = prefix["fresh"] = ROOT
    prefix["letter_history"] = fusion.letter_history


@inlined_step
def most_ahead(prefix: Any, byte: int, language: Language, fusion: Fusion) -> float:
    """A quick upper bound on `ahead` after one more letter."""
    in_term = _follow(language, prefix["phrase"], byte) != ABSENT or _follow(language, prefix["fresh"], byte) != ABSENT
    if in_term or byte == APOSTROPHE or byte >= RAW_BYTE:
        return np.inf
    node = ABSENT if prefix["node"] == ABSENT else child(language.word_trie, prefix["node"], byte)
    ahead: float = fusion.unknown + fusion.nonword + fusion.spelling * prefix["spelling"]
    return fusion.word + (ahead if node == ABSENT else max(ahead, fusion.scale * language.best_below[node]))


@step
def _pay(prefix: Any, cost: float) -> None:
    prefix["language"] -= cost
    prefix["penalty"] += cost


@step
def _drop_broken_character(prefix: Any) -> None:
    if prefix["bytes_due"]:
        prefix["bytes_due"] = prefix["character"] = 0
        _pay(prefix, _BROKEN_CHARACTER_COST)


@inlined_step
def _add_raw_byte(prefix: Any, byte: int, language: Language) -> int:
    """Decode UTF-8. Returns the code of the character that this byte completes, or 0."""
    if byte >= _LEADS_TWO:
        _drop_broken_character(prefix)
        prefix["bytes_due"] = 1 + (byte >= _LEADS_THREE) + (byte >= _LEADS_FOUR)
        prefix["character"] = byte & ((1 << (_CONTINUATION_BITS - prefix["bytes_due"])) - 1)
        return 0
    if not prefix["bytes_due"]:
        _pay(prefix, _BROKEN_CHARACTER_COST)
        return 0
    prefix["character"] = prefix["character"] << _CONTINUATION_BITS | byte & ((1 << _CONTINUATION_BITS) - 1)
    prefix["bytes_due"] -= 1
    if prefix["bytes_due"]:
        return 0
    character, prefix["character"] = prefix["character"], 0
    return language.codes[character] if character < len(language.codes) else OTHER_LETTER


@inlined_step
def add_code(prefix: Any, code: int, language: Language, fusion: Fusion) -> None:
    """Add a letter code, a space or a RAW_BYTE."""
    if code >= RAW_BYTE:
        code = _add_raw_byte(prefix, code - RAW_BYTE, language)
    else:
        _drop_broken_character(prefix)
    if code:
        _add_letter(prefix, code, language, fusion)


@inlined_step
def _add_letter(prefix: Any, byte: int, language: Language, fusion: Fusion) -> None:
    if byte == SPACE:
        end_word(prefix, language, fusion)
        return
    node = ABSENT if prefix["node"] == ABSENT else child(language.word_trie, prefix["node"], byte)
    word = ABSENT if node == ABSENT else language.word_trie.values[node]
    is_quote = byte == APOSTROPHE and word == ABSENT  # unless a letter follows
    if is_quote and (prefix["letters"] == 0 or prefix["letters"] == _ONLY_QUOTES):
        prefix["letters"] = _ONLY_QUOTES
        return
    prefix["node"], prefix["letters"] = node, mix(prefix["letters"], byte) | 1
    if prefix["glue"]:
        prefix["glue"] = GLUED
    if node == ABSENT:
        letter = language.letter_ids[byte]
        logprob, prefix["letter_history"] = advance(language.letters, prefix["letter_history"], letter)
    else:
        logprob, prefix["letter_history"] = language.spellings[node]["logprob"], language.spellings[node]["history"]
    prefix["spelling"] += logprob
    prefix["phrase"] = _follow(language, prefix["phrase"], byte)
    prefix["fresh"] = _follow(language, prefix["fresh"], byte)
    ahead = prefix["ahead"] - prefix["boost"]
    if not is_quote:
        prefix["word"] = word
        ahead = fusion.unknown + fusion.nonword + fusion.spelling * prefix["spelling"]
        if prefix["glue"]:
            ahead -= GLUING_COST
        ahead = fusion.word + (ahead if node == ABSENT else max(ahead, fusion.scale * language.best_below[node]))
    _look_ahead(prefix, ahead, language, fusion)


@inlined_step
def _look_ahead(prefix: Any, plain: float, language: Language, fusion: Fusion) -> None:
    """Set `ahead` to the estimate without a glossary, or to that of a term under way if it is higher."""
    ahead = plain
    if prefix["letters"] and prefix["fresh"] != ABSENT:
        ahead = max(ahead, fusion.scale * language.best_term_below[prefix["fresh"]])
    if prefix["phrase"] != ABSENT:
        so_far = prefix["language"] - prefix["before_phrase"]
        ahead = max(ahead, fusion.scale * language.best_term_below[prefix["phrase"]] - so_far)
    prefix["ahead"], prefix["boost"] = ahead, ahead - plain


@inlined_step
def end_word(prefix: Any, language: Language, fusion: Fusion) -> None:
    if prefix["letters"] == _ONLY_QUOTES:
        prefix["letters"] = 0
        _pay(prefix, _LONE_QUOTE_COST)
    if prefix["letters"] == 0:
        return
    word = prefix["word"]
    word_id = 0 if word == ABSENT else language.word_ids[word]
    logprob, prefix["history"] = advance(language.words, prefix["history"], word_id)
    bonus, phrase, is_fresh = 0.0, ABSENT, False
    for term_node in (prefix["fresh"], prefix["phrase"]):
        if term_node != ABSENT:
            bonus = max(bonus, fusion.scale * language.term_bonus[term_node])
            longer = child(language.term_trie, term_node, SPACE)
            if longer != ABSENT:
                phrase, is_fresh = longer, term_node == prefix["fresh"]
    if is_fresh:
        prefix["before_phrase"] = prefix["language"]
    score = fusion.ngram * logprob + fusion.word + bonus
    score += fusion.nonword if word == ABSENT else fusion.scale * language.word_scores[word]
    if word_id == 0:
        spelling = (
            prefix["spelling"] + advance(language.letters, prefix["letter_history"], language.letter_ids[SPACE])[0]
        )
        score += fusion.unknown + fusion.spelling * spelling - fusion.ngram * fusion.unknown_logprob
        if word == ABSENT and prefix["glue"] == GLUED and bonus == 0.0 and phrase == ABSENT:
            _pay(prefix, GLUING_COST)
    prefix["language"] += score
    begin_word(prefix, fusion)
    prefix["phrase"] = phrase
    _look_ahead(prefix, 0.0, language, fusion)


@inlined_step
def end_sentence(prefix: Any, language: Language, fusion: Fusion) -> None:
    _drop_broken_character(prefix)
    end_word(prefix, language, fusion)
    prefix["language"] += fusion.ngram * advance(language.words, prefix["history"], fusion.end_id)[0]
    prefix["ahead"] = 0.0


@inlined_step
def _follow(language: Language, node: int, byte: int) -> int:
    return ABSENT if node == ABSENT else child(language.term_trie, node, byte)
