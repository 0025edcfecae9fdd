"""A glance at every word, to find the few sentences that are worth the corrector's time.

A word is suspect if no list of everyday words has it, or if a word that it is often confused with, or another division
of its letters, would suit the words on either side about as well.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, Struct, fixed_kernel, inlined_step, step
from rescorer.lexicon.edit_costs import MAX_LETTERS, UNIT
from rescorer.lexicon.language import Language, WordModels
from rescorer.lexicon.tables import APOSTROPHE_CODE, FAMILIAR_LEVEL, KNOWN, PROPOSED, VALID, fingerprint
from rescorer.lm.lookup import pair_logprob, prefetch_pair
from rescorer.spelling.screen import EDIT_COST, SAME_SOUND
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP, MIXED, PROTECTED, SPACE, UPPER, TokenBatch
from rescorer.text.trie import ABSENT, ROOT, child, descend, find

_FIXED = MIXED | DIGITS | CODE | PROTECTED
_LONGEST_ACRONYM = 4
_AHEAD = 6  # tokens for which the model's pairs are fetched early
_SLOT_BITS, _ID_BITS = 15, 20
_WELL_ATTESTED, _TWIN_SLACK, _TWIN_FIT = 2, 2.0, 3.0
_COMMONEST_SPLIT, _LIKELIEST = -6.0, -0.5  # log probabilities: of a word out of context, and of any in it
_ACCENTS = (ord("`"), ord("´"))

_GLANCE = np.dtype(
    [("word", "i4"), ("lm_id", "i4"), ("previous", "i4"), ("following", "i4"), ("pair", "f4"), ("next_pair", "f4")]
)


class Patience(NamedTuple):
    """In nats."""

    best_fit: float  # a word that suits its neighbours better than this is taken to be right
    slack: float  # how much worse than the word a rival may be


class _Text(NamedTuple):
    tokens: Array
    letters: Array  # the letter code of each character of a token
    glances: Array  # a _GLANCE for each token
    recent: Array  # int64: a word's hash and id in one number, so that threads can share the table


@cache
def _recent_words(language: Language) -> Array:
    return np.zeros(1 << _SLOT_BITS, np.int64)


def skimmed(tokenized: TokenBatch, own: Array, language: Language, patience: Patience) -> TokenBatch:
    """Only the sentences with a suspect, in which all else is protected. `own` flags the project's own words."""
    tokens = tokenized.tokens
    letters, glances = np.zeros(len(tokenized.characters), np.uint8), np.zeros(len(tokens), _GLANCE)
    text = _Text(tokens, letters, glances, _recent_words(language))
    neighbours = language.lexicon.candidates.neighbours
    suspect = _suspects(tokenized.characters, text, own, language.word_models, neighbours, patience)
    kept = _sentences_with(tokens, suspect)
    excerpt = tokens.take(kept)
    excerpt["flags"][own[kept] | ~suspect[kept]] |= PROTECTED
    return tokenized._replace(tokens=excerpt, text_tokens=kept.searchsorted(tokenized.text_tokens))


@fixed_kernel
def _sentences_with(tokens: Array, suspect: Array) -> Array:
    """The indices of their tokens."""
    kept, count, first = np.empty(len(tokens), np.int64), 0, 0
    while first < len(tokens):
        stop, has_suspect = first + 1, suspect[first]
        while stop < len(tokens) and tokens[stop]["gap"] < FULL_STOP:
            has_suspect |= suspect[stop]
            stop += 1
        for index in range(first, stop if has_suspect else first):
            kept[count] = index
            count += 1
        first = stop
    return kept[:count]


@fixed_kernel
def _suspects(
    characters: Array, text: _Text, own: Array, models: WordModels, neighbours: Array, patience: Patience
) -> Array:
    suspect = np.zeros(len(text.tokens), np.bool_)
    _mark(suspect, characters, text, own, models, neighbours, patience)
    return suspect


@step
def _mark(
    suspect: Array,
    characters: Array,
    text: _Text,
    own: Array,
    models: WordModels,
    neighbours: Array,
    patience: Patience,
) -> None:
    tokens, glances, words = text.tokens, text.glances, models.lexicon.words
    for index in range(len(tokens)):
        if _identify(characters, text, tokens[index], glances[index], models) and not own[index]:
            suspect[index] = True
            if tokens[index]["gap"] == SPACE:  # it may be a piece of a word, or hold one of its neighbour
                suspect[index - 1] = True
            if index + 1 < len(tokens) and tokens[index + 1]["gap"] == SPACE:
                suspect[index + 1] = True
    _pair_up(tokens, glances, models)
    for index in range(len(tokens)):
        token, glance = tokens[index], glances[index]
        if suspect[index] or own[index] or token["flags"] & _FIXED or glance["word"] == ABSENT:
            continue
        closes = index + 1 == len(tokens) or tokens[index + 1]["gap"] >= FULL_STOP
        following = ABSENT if closes else glances[index + 1]["word"]
        alone = words[glance["word"]]["logprob"] + (-3.0 if following == ABSENT else words[following]["logprob"])
        fit = glance["pair"] + glance["next_pair"] - alone
        if fit > patience.best_fit + _TWIN_FIT:
            continue
        suspect[index] = _has_rival(glance, models, neighbours, patience, fit)
        if fit <= patience.best_fit:
            suspect[index] |= _may_split(token, glance, text.letters, models, patience.slack)
            if following != ABSENT and _may_merge(text, index, models, patience.slack):
                suspect[index] = suspect[index + 1] = True


@inlined_step
def _identify(characters: Array, text: _Text, token: Struct, glance: Struct, models: WordModels) -> bool:
    """Look the token up. True if it is a suspect whatever stands around it."""
    start, end, flags = token["start"], token["end"], token["flags"]
    glance["word"], glance["lm_id"] = ABSENT, models.number_id if flags & DIGITS else 0
    letters, has_accent = text.letters, False
    for position in range(start, end):
        letters[position] = models.alphabet[min(characters[position], 0xFFFF)]
        has_accent |= characters[position] in _ACCENTS
        if letters[position] == 0:
            return False
    found = glance["word"] = _find(models, text, start, end)
    if found == ABSENT and end - start > 2 and letters[end - 2] == APOSTROPHE_CODE:  # 's or 'd
        found = find(models.lexicon.trie, letters, start, end - 2)
    is_ordinary = flags & UPPER != 0 and end - start <= _LONGEST_ACRONYM
    if found != ABSENT:
        word = models.lexicon.words[found]
        glance["lm_id"] = word["lm_id"]
        is_ordinary |= word["flags"] & VALID != 0 and word["level"] <= FAMILIAR_LEVEL
        is_ordinary |= word["flags"] & KNOWN != 0 and flags & CAPITAL != 0
    return not flags & _FIXED and end - start <= MAX_LETTERS and (has_accent or not is_ordinary)


@inlined_step
def _find(models: WordModels, text: _Text, start: int, end: int) -> int:
    """Most words come again and again, and a hash is quicker than the trie."""
    key = fingerprint(text.letters, start, end)
    slot, tag = (key >> _ID_BITS) & (len(text.recent) - 1), (key >> _ID_BITS) << _ID_BITS
    entry = text.recent[slot]
    if entry >> _ID_BITS != key >> _ID_BITS:
        entry = text.recent[slot] = tag | (find(models.lexicon.trie, text.letters, start, end) + 1)
    return int(entry & ((1 << _ID_BITS) - 1)) - 1


@inlined_step
def _pair_up(tokens: Array, glances: Array, models: WordModels) -> None:
    for index in range(len(tokens)):
        glance = glances[index]
        if index + _AHEAD < len(tokens):
            prefetch_pair(models.model, glances[index + _AHEAD - 1]["lm_id"], glances[index + _AHEAD]["lm_id"])
        opens = tokens[index]["gap"] >= FULL_STOP
        glance["previous"] = models.start_id if opens else glances[index - 1]["lm_id"]
        glance["pair"] = pair_logprob(models.model, glance["previous"], glance["lm_id"])[0]
        if not opens:
            glances[index - 1]["following"], glances[index - 1]["next_pair"] = glance["lm_id"], glance["pair"]
        if index + 1 == len(tokens) or tokens[index + 1]["gap"] >= FULL_STOP:
            glance["following"] = models.end_id
            glance["next_pair"] = pair_logprob(models.model, glance["lm_id"], models.end_id)[0]


@inlined_step
def _reaches(least: float, models: WordModels, previous: int, word: int, following: int) -> bool:
    """Whether a word of the lexicon and what follows it have this log probability."""
    if word == ABSENT or not models.lexicon.words[word]["flags"] & PROPOSED:
        return False
    lm_id = models.lexicon.words[word]["lm_id"]
    least -= pair_logprob(models.model, previous, lm_id)[0]
    return least <= _LIKELIEST and least <= pair_logprob(models.model, lm_id, following)[0]


@inlined_step
def _has_rival(glance: Struct, models: WordModels, neighbours: Array, patience: Patience, fit: float) -> bool:
    """A word that fits has only twins for rivals: those that sound the same, or that writers are known to mix up."""
    word, standing = models.lexicon.words[glance["word"]], glance["pair"] + glance["next_pair"]
    farthest = UNIT * (patience.slack + EDIT_COST - fit)
    for place in range(word["neighbours"], word["neighbours"] + word["neighbour_count"]):
        neighbour = neighbours[place]
        if neighbour["remoteness"] > farthest:
            break
        is_twin = neighbour["sound"] <= UNIT * SAME_SOUND or neighbour["attested"] >= _WELL_ATTESTED
        if is_twin or fit <= patience.best_fit:
            cheapest = min(neighbour["slip"], neighbour["spelling"], neighbour["sound"]) / UNIT
            cost = EDIT_COST + max(cheapest - 1, 0) - _TWIN_SLACK * is_twin
            least = standing + cost - patience.slack
            if _reaches(least, models, glance["previous"], neighbour["word"], glance["following"]):
                return True
    return False


@inlined_step
def _may_split(token: Struct, glance: Struct, letters: Array, models: WordModels, slack: float) -> bool:
    lexicon, node = models.lexicon, ROOT
    if lexicon.words[glance["word"]]["logprob"] > _COMMONEST_SPLIT:
        return False
    for middle in range(token["start"] + 1, token["end"]):
        node = child(lexicon.trie, node, letters[middle - 1])
        head = lexicon.trie.values[node]
        if head != ABSENT and lexicon.words[head]["flags"] & PROPOSED:
            head_id, tail = lexicon.words[head]["lm_id"], find(lexicon.trie, letters, middle, token["end"])
            if tail != ABSENT:
                gain = pair_logprob(models.model, glance["previous"], head_id)[0] - glance["pair"] - glance["next_pair"]
                if _reaches(EDIT_COST - slack - gain, models, head_id, tail, glance["following"]):
                    return True
    return False


@inlined_step
def _may_merge(text: _Text, index: int, models: WordModels, slack: float) -> bool:
    token, second, trie = text.tokens[index], text.tokens[index + 1], models.lexicon.trie
    if second["gap"] != SPACE:
        return False
    node = descend(trie, ROOT, text.letters, token["start"], token["end"])
    node = descend(trie, node, text.letters, second["start"], second["end"])
    if node == ABSENT:
        return False
    glance, after = text.glances[index], text.glances[index + 1]
    least = glance["pair"] + after["pair"] + after["next_pair"] + EDIT_COST - slack
    return _reaches(least, models, glance["previous"], trie.values[node], after["following"])
