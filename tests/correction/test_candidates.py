import random
from functools import cache

import numba
import numpy as np
from rapidfuzz.distance import OSA

from rescorer.lexicon.build import trie_floors, word_tables
from rescorer.lexicon.edit_costs import DISTANCE_SCRATCH, NO_RULE, UNIT, edit_costs, letter_distances
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import MISSPELLING, PROPOSED, VALID, WORD
from rescorer.spelling.records import Effort
from rescorer.spelling.spellings import STACK_SIZE, SpellingSearch, near_spellings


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
