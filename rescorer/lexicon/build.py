"""Assembling a lexicon, and the lexicon that goes with a user's own language model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from rescorer.errors import ModelError
from rescorer.kernels import Array, kernel, read_only
from rescorer.lexicon.edit_costs import MAX_LETTERS, UNIT
from rescorer.lexicon.letter_to_sound import pronounce_words
from rescorer.lexicon.lexicon import ASCII_LETTERS, FIRST_EXTRA_CODE, Lexicon, english_lexicon, letter_token
from rescorer.lexicon.slips import are_typos
from rescorer.lexicon.tables import (
    KNOWN,
    MISSPELLING,
    NO_FLOOR,
    PHRASE,
    PROPOSED,
    VALID,
    WORD,
    CandidateTables,
    WordTables,
)
from rescorer.lm.ngram import NgramModel
from rescorer.text.trie import Trie, build_trie, pack
from rescorer.text.words import fold

Entry: TypeAlias = tuple[int, float]  # a word's id in a model, and its log probability

_WORDS_WITH_NEIGHBOURS = 50_000
_USER_LEVEL = 35
_TRUSTED_LIST = 2
_built: WeakKeyDictionary[NgramModel, Lexicon] = WeakKeyDictionary()


def lexicon_for(model: NgramModel) -> Lexicon:
    """Only words of `model` are proposed. If it is English, other English words still count as right."""
    if model is NgramModel.builtin():
        return english_lexicon()
    if model not in _built:
        entries = _vocabulary(model)
        if not entries:
            raise ModelError("the language model has no words to correct with; it needs to be a model of words")
        english = english_lexicon()
        flags = english.flags(list(entries))
        shares = np.exp([logprob for _, logprob in entries.values()])
        # Short words are valid in too many languages to tell.
        telling = np.array([len(word) > 3 for word in entries])
        is_english = shares[telling & (flags & VALID > 0)].sum() > 0.5 * shares[telling].sum()
        _built[model] = _extend(english, entries) if is_english else _from_vocabulary(entries)
    return _built[model]


def word_tables(words: Array, spellings: Sequence[bytes], sounds: Sequence[Sequence[bytes]]) -> WordTables:
    """Store the letters and up to two pronunciations of `words`, whose offsets and lengths are filled in."""
    letters, letter_offsets = pack(spellings)
    phones, phone_offsets = pack([b"".join(ways[:2]) for ways in sounds])
    words["letters"], words["letter_count"] = letter_offsets[:-1], np.diff(letter_offsets)
    words["phones"], words["phone_count"] = phone_offsets[:-1], [len(ways[0]) if ways else 0 for ways in sounds]
    words["other_phone_count"] = np.diff(phone_offsets) - words["phone_count"]
    return WordTables(build_trie(spellings), words, letters, phones)


def trie_floors(tables: WordTables) -> Array:
    costs = np.clip(np.round(-UNIT * tables.words["logprob"]), 0, NO_FLOOR - 1)
    return read_only(_lowest_below(tables.trie, np.where(tables.words["flags"] & PROPOSED, costs, NO_FLOOR)))


def spelling_model(spellings: Iterable[bytes], order: int) -> NgramModel:
    lines = (" ".join(map(letter_token, spelling)) for spelling in spellings)
    return NgramModel.train(lines, order=order, smoothing="witten-bell")


def _vocabulary(model: NgramModel) -> dict[str, Entry]:
    """Each word in lower case, with the id and log probability of its likeliest form, likeliest first."""
    logprobs, spellings = model.unigram_logprobs(), list(model.words)
    entries: dict[str, Entry] = {}
    for lm_id in np.argsort(-logprobs, kind="stable").tolist():
        word = fold(spellings[lm_id])
        if 0 < len(word) <= MAX_LETTERS and word[0].isalpha() and not any(map(_is_symbol, word)):
            entries.setdefault(word, (lm_id, float(logprobs[lm_id])))
    return entries if any(len(word) > 1 for word in entries) else {}


def _is_symbol(character: str) -> bool:
    return character not in ASCII_LETTERS if character.isascii() else character > "\uffff" or character.isdigit()


def _records(entries: Sequence[Entry]) -> Array:
    words = np.zeros(len(entries), WORD)
    words["lm_id"], words["logprob"] = np.reshape(entries, (-1, 2)).T
    words["flags"], words["level"] = VALID | PROPOSED, _USER_LEVEL
    return words


def _extend(english: Lexicon, entries: dict[str, Entry]) -> Lexicon:
    """English, rescored by the user's model and with its new words added, but not its typos."""
    entries, sounds = _without_typos(english, entries)
    ids, given, old = english.find(list(entries)), _records(list(entries.values())), english.tables
    words, shared = old.words.copy(), given[ids >= 0]
    before = old.words[ids[ids >= 0]]
    words["lm_id"] = 0
    words["flags"] &= ~PROPOSED
    # A word that the user's text favours is a word of that field, whatever the dictionaries say.
    favoured = (shared["logprob"] > before["logprob"] + 1) & (before["flags"] & (KNOWN | MISSPELLING) == 0)
    before["flags"] |= np.where(favoured, VALID | PROPOSED, 0).astype(np.int16)
    before["level"][favoured] = _USER_LEVEL
    before["lm_id"], before["logprob"] = shared["lm_id"], shared["logprob"]
    words[ids[ids >= 0]] = before

    new = [(place, word) for place, word in enumerate(entries) if ids[place] < 0 and word.isascii()]
    fresh = given[[place for place, _ in new]]
    spellings = [word.encode() for _, word in new]
    added = word_tables(fresh, spellings, [[sounds[word]] for _, word in new])
    fresh["letters"] += len(old.letters)
    fresh["phones"] += len(old.phones)
    letters = old.letters.tobytes()
    spans = zip(words["letters"].tolist(), words["letter_count"].tolist(), strict=True)
    trie = build_trie([letters[start : start + count] for start, count in spans] + spellings)
    pairs = ((words, fresh), (old.letters, added.letters), (old.phones, added.phones))
    tables = WordTables(trie, *(read_only(np.concatenate(pair)) for pair in pairs))
    return replace(english, tables=tables, candidates=english.candidates._replace(floors=trie_floors(tables)))


def _without_typos(english: Lexicon, entries: dict[str, Entry]) -> tuple[dict[str, Entry], dict[str, bytes]]:
    """The entries that are words, and the sounds of those that no dictionary has. The model gets no say on the rest."""
    words, logprobs = list(entries), np.array([logprob for _, logprob in entries.values()])
    ids, flags, old = english.find(words), english.flags(words), english.tables.words
    own = np.full(len(old), -np.inf)
    own[ids[ids >= 0]] = logprobs[ids >= 0]
    # A word of the built-in model needs no second look unless the user's text favours it.
    is_new = (flags & KNOWN == 0) & ((ids < 0) | (logprobs > old["logprob"][ids]))
    places = [place for place in np.flatnonzero(is_new).tolist() if words[place].isascii()]
    new = [words[place] for place in places]
    sounds = list(pronounce_words(new))
    is_slip = are_typos(english, new, sounds, logprobs[places], own) & (english.listed(new) < _TRUSTED_LIST)
    typos = set(compress(new, is_slip | (flags[places] & MISSPELLING > 0)))
    return {word: entry for word, entry in entries.items() if word not in typos}, dict(zip(new, sounds, strict=True))


def _from_vocabulary(entries: dict[str, Entry]) -> Lexicon:
    """A lexicon for another language, which has letters but no sounds."""
    from rescorer.lexicon.neighbours import link_neighbours, near_pairs

    counts = Counter(letter for word in entries for letter in word if not letter.isascii())
    extra = "".join(letter for letter, _ in counts.most_common(256 - FIRST_EXTRA_CODE))
    codes = {ord(letter): code for code, letter in enumerate(extra, FIRST_EXTRA_CODE)}
    alphabet = set(ASCII_LETTERS + extra)
    kept = [word for word in entries if alphabet.issuperset(word)]
    spellings = [word.translate(codes).encode("latin-1") for word in kept]
    tables = word_tables(_records([entries[word] for word in kept]), spellings, [[]] * len(kept))
    common = list(enumerate(spellings[:_WORDS_WITH_NEIGHBOURS]))
    neighbours = link_neighbours(tables, list(near_pairs(common, common, 1)), {})
    tables = tables._replace(words=read_only(tables.words))
    candidates = CandidateTables(
        trie_floors(tables), read_only(neighbours), build_trie([]), read_only(np.empty(0, PHRASE))
    )
    spelling = spelling_model(spellings, order=4 if len(kept) > 5000 else 2)
    return Lexicon(tables, candidates, read_only(np.empty(0, np.uint32)), extra, spelling, is_english=False)


@kernel
def _lowest_below(trie: Trie, costs: Array) -> Array:
    lowest = np.empty(len(trie.values), np.uint8)
    for node in range(len(lowest) - 1, -1, -1):
        lowest[node] = costs[trie.values[node]] if trie.values[node] >= 0 else NO_FLOOR
        for below in range(trie.children[node], trie.children[node + 1]):
            lowest[node] = min(lowest[node], lowest[below])
    return lowest
