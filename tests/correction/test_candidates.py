import random
from functools import cache

import numba
import numpy as np
from rapidfuzz.distance import OSA

from rescorer.lexicon.build import trie_floors, word_tables
from rescorer.lexicon.edit_costs import DISTANCE_SCRATCH, NO_RULE, UNIT, edit_costs, letter_distances
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import MISSPELLING, PROPOSED, VALID, WORD, fingerprint
from rescorer.spelling.records import Effort
from rescorer.spelling.spellings import STACK_SIZE, SpellingSearch, near_spellings
from rescorer.text.tokens import TOKEN
from rescorer.text.trie import ABSENT, build_trie, descend_all, pack


def codes(word):
    return np.frombuffer(word.encode(), np.uint8)


def test_letter_distance_equals_a_plain_recursion():
    rules, shuffler = edit_costs().rules, random.Random(0)
    compiled = numba.njit(lambda rules, a, b, table: letter_distances(rules, a, len(a), b, len(b), table))

    def side(letters):
        return ([0, 0] + [28 if letter == "#" else ord(letter) - 96 for letter in letters])[-2:]

    @cache
    def cheapest(meant, typed):
        options = [cheapest(meant[1:], typed[1:])] if meant[:1] == typed[:1] != "" else []
        for a in range(min(2, len(meant)) + 1):
            for b in range(not a, min(2, len(typed)) + 1):
                cost = int(rules[(*side(meant[:a]), *side(typed[:b]), 0)])
                if cost != NO_RULE or (a == b == 2 and meant[:2] == typed[1::-1]):
                    options.append((5 * UNIT if cost == NO_RULE else cost) + cheapest(meant[a:], typed[b:]))
        return min(options, default=1e6) if meant or typed else 0

    for _ in range(200):
        # Words that differ at both ends, so that the whole of them is aligned.
        meant = "s" + "".join(shuffler.choices("aeiphtc", k=shuffler.randint(0, 4))) + "e"
        typed = "c" + "".join(shuffler.choices("aeifhtk", k=shuffler.randint(0, 4))) + "y"
        slip, _ = compiled(rules, codes(typed), codes(meant), np.empty(DISTANCE_SCRATCH, np.int32))
        assert slip == cheapest(f"#{meant}#", f"#{typed}#") / UNIT


def test_the_trie_search_finds_every_word_one_edit_away():
    shuffler = random.Random(0)
    words = sorted({"".join(shuffler.choices("abc", k=shuffler.randint(1, 5))) for _ in range(150)})
    records = np.zeros(len(words), WORD)
    records["flags"], records["logprob"] = PROPOSED, -5
    tables = word_tables(records, [word.encode() for word in words], [[]] * len(words))
    search, effort = numba.njit(lambda *given: near_spellings(*given)), Effort(50.0, 50.0, 50.0, 50.0, 0.0)
    stack, best = np.empty((STACK_SIZE, 4), np.int32), np.empty((64, 2), np.int32)
    for typed in {"".join(shuffler.choices("abcd", k=shuffler.randint(1, 6))) for _ in range(60)} - set(words):
        count = search(
            SpellingSearch(tables, trie_floors(tables), edit_costs().single, effort, stack, best), codes(typed), 1, 50.0
        )
        assert {words[word] for word in best[:count, 0]} == {word for word in words if OSA.distance(word, typed) == 1}


def test_the_lexicon_tells_valid_words_from_those_the_model_merely_knows():
    flags = english_lexicon().flags(["colour", "Color", "thier", "alot", "qzxv"])
    assert (flags & VALID > 0).tolist() == [True, True, False, False, False]
    assert flags[2] & MISSPELLING and not flags[2] & PROPOSED


def test_keys_that_descend_side_by_side_end_where_a_dictionary_says():
    random = np.random.default_rng(0)
    # Nodes with more children than one comparison covers, and more keys than go side by side.
    words = [bytes(random.integers(1, width, random.integers(1, 5)).tolist()) for width in [4, 30, 256] * 200]
    keys = sorted(set(words[:400]))
    trie, (letters, offsets) = build_trie(keys), pack(words)
    spans, nodes = np.zeros(len(words), TOKEN), np.empty(len(words), np.int32)
    spans["start"], spans["end"] = offsets[:-1], offsets[1:]
    numba.njit(lambda *given: descend_all(*given))(trie, letters, spans, nodes)
    found = np.where(nodes == ABSENT, ABSENT, trie.values[nodes])
    assert found.tolist() == [keys.index(word) if word in keys else ABSENT for word in words]


def test_rare_words_are_found_as_a_plain_search_finds_them():
    lexicon, random = english_lexicon(), np.random.default_rng(0)
    words = ["".join(random.choice(list("aeilnorst"), 5)) for _ in range(3000)]
    hashed = numba.njit(lambda letters: fingerprint(letters, 0, len(letters)) >> 32)
    kinds = dict(zip((lexicon.rare >> 2).tolist(), (lexicon.rare & 3).tolist(), strict=True))
    expected = [kinds.get(hashed(np.frombuffer(word.encode(), np.uint8)), 0) for word in words]
    assert lexicon.listed(words).tolist() == expected and 10 < np.count_nonzero(expected) < 2000
