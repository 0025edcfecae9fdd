"""Which of the words that a user's text adds to English are only typos of English words."""

from collections.abc import Sequence

import numpy as np

from rescorer.kernels import Array, kernel, step, widen
from rescorer.lexicon.edit_costs import DISTANCE_SCRATCH, MAX_LETTERS, edit_costs, letter_distances
from rescorer.lexicon.lexicon import ASCII_LETTERS, Lexicon
from rescorer.lexicon.tables import PROPOSED, WordTables, sound_key
from rescorer.text.trie import ABSENT, ROOT, Trie, child, descend, find, pack

# Log odds for a slip. The bar is low, since a word that is not learned is only judged as it would have been anyway.
_TYPO_FROM, _MOST_ODDS = 1.0, 6.0
_WEIGHT_OF_USE = 2.5  # off the odds, for each nat by which a word is commoner than the one that it may be a slip for
_SOUND_ALIKES = 4
_ALPHABET = np.frombuffer(ASCII_LETTERS.encode(), np.uint8)


def are_typos(english: Lexicon, words: Sequence[str], sounds: Sequence[bytes], logprobs: Array, own: Array) -> Array:
    """`logprobs` are those of the words in the user's model, and `own` those of each English word there."""
    odds, meant = slip_odds(english, words, sounds)
    usual = np.maximum(own[meant], english.tables.words["logprob"][meant])
    is_typo: Array = np.minimum(odds, _MOST_ODDS) - _WEIGHT_OF_USE * np.maximum(logprobs - usual, 0) > _TYPO_FROM
    return is_typo


def slip_odds(english: Lexicon, words: Sequence[str], sounds: Sequence[bytes]) -> tuple[Array, Array]:
    """For each word: how much likelier it is as a slip than as a new word, in nats, and for which English word."""
    letters, offsets = pack([word.encode() for word in words])
    keys, key_offsets = pack([sound_key(phones) for phones in sounds])
    alike = _sound_alikes(english.candidates.sound_trie, english.candidates.phrases, keys, key_offsets)
    scores, meant = _likeliest_sources(english.tables, edit_costs().rules, _ALPHABET, letters, offsets, alike)
    return scores - english.spelling_logprobs(words), meant


@kernel
def _sound_alikes(trie: Trie, phrases: Array, keys: Array, offsets: Array) -> Array:
    alike = np.full((len(offsets) - 1, _SOUND_ALIKES), ABSENT, np.int32)
    for word in range(len(alike)):
        phrase, count = find(trie, keys, offsets[word], offsets[word + 1]), 0
        while phrase != ABSENT and count < _SOUND_ALIKES:
            if phrases[phrase]["second"] == ABSENT:
                alike[word, count] = phrases[phrase]["first"]
                count += 1
            phrase = ABSENT if phrases[phrase]["last"] else phrase + 1
    return alike


@kernel
def _likeliest_sources(
    tables: WordTables, rules: Array, alphabet: Array, letters: Array, offsets: Array, alike: Array
) -> tuple[Array, Array]:
    """The highest log P(meant) P(typed | meant) among the words that sound alike or are one edit away, and its word."""
    scores, meant = np.full(len(alike), -np.inf), np.zeros(len(alike), np.int32)
    table = np.empty(DISTANCE_SCRATCH, np.int32)
    near = np.empty(_SOUND_ALIKES + (MAX_LETTERS + 1) * (2 * len(alphabet) + 2), np.int32)
    for word in range(len(alike)):
        typed = letters[offsets[word] : offsets[word + 1]]
        for place in range(_SOUND_ALIKES):
            near[place] = alike[word, place]
        for place in range(_one_edit_away(tables.trie, alphabet, typed, near, _SOUND_ALIKES)):
            if near[place] == ABSENT or not tables.words[near[place]]["flags"] & PROPOSED:
                continue
            source = tables.words[near[place]]
            wanted = tables.letters[source["letters"] :]
            cost = min(letter_distances(rules, typed, len(typed), wanted, source["letter_count"], table))
            if 0 < cost < source["logprob"] - scores[word]:
                scores[word], meant[word] = source["logprob"] - cost, near[place]
    return scores, meant


@step
def _one_edit_away(trie: Trie, alphabet: Array, typed: Array, near: Array, begin: int) -> int:
    """Fill `near` from `begin` on with word ids or ABSENT, and return where they end."""
    node, count = widen(ROOT), widen(begin)
    for at in range(len(typed) + 1):
        for letter in alphabet:
            branch = child(trie, node, letter)
            near[count], near[count + 1] = _word_at(trie, branch, typed, at), _word_at(trie, branch, typed, at + 1)
            count += 2
        near[count], near[count + 1] = _word_at(trie, node, typed, at + 1), ABSENT
        swapped = child(trie, node, typed[at + 1]) if at + 1 < len(typed) else ABSENT
        if swapped != ABSENT:
            near[count + 1] = _word_at(trie, child(trie, swapped, typed[at]), typed, at + 2)
        count += 2
        node = child(trie, node, typed[at]) if at < len(typed) else ABSENT
        if node == ABSENT:
            break
    return count


@step
def _word_at(trie: Trie, node: int, typed: Array, begin: int) -> int:
    """The word that the rest of `typed` leads to from a node."""
    node = descend(trie, node, typed, begin, len(typed))
    return ABSENT if node == ABSENT else trie.values[node]
