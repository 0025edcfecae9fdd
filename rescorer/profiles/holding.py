"""When the counts of a learned change make it a rule."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache, reduce

from rapidfuzz.distance import Levenshtein

from rescorer.glossary.spoken import spoken_forms
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import KNOWN, VALID
from rescorer.profiles.changes import MISHEARINGS, STYLE, Change, Tally
from rescorer.text.words import normalised_words

LEAST_RATIO = 2.0  # how many times editors must have made a change for each time that they kept the words
# Keeps that are assumed besides those seen. So a non-word needs one correction into something close, most changes
# need two, and an everyday word that is taken for a mishearing needs four.
_FOR_NON_WORD, _FOR_MOST, _FOR_EVERYDAY = 0.4, 0.75, 1.75
_CLOSE = 0.7  # the share of letters
_CHANCE_CORRECTIONS = 1.0  # among a word's many contexts, some look good by chance
_NUMBER_RANGES = (range(1, 10), range(10, 100))  # house styles tend to treat each alike
_LEAST_NUMBERS = 3


def log_odds(change: Change, tally: Tally, kind: str) -> float:
    """That the change is right, against that it harms right words."""
    made = tally.made - _CHANCE_CORRECTIONS * change.has_context
    if made <= 0:
        return -math.inf
    return math.log(made / (tally.kept + (_unseen_keeps(change.anywhere) if kind == MISHEARINGS else _FOR_MOST)))


def holds(change: Change, tally: Tally, kind: str) -> bool:
    is_usual = tally.made >= LEAST_RATIO * tally.kept and tally.made > tally.other
    return is_usual and log_odds(change, tally, kind) >= math.log(LEAST_RATIO)


@lru_cache(maxsize=10_000)
def _unseen_keeps(change: Change) -> float:
    spelled = ([word for word in normalised_words(side) if not word[0].isdigit()] for side in (change.old, change.new))
    old, new = map(english_lexicon().flags, spelled)
    if not all(old & KNOWN):
        is_close = Levenshtein.normalized_similarity(change.old.lower(), change.new.lower()) >= _CLOSE
        return _FOR_NON_WORD if is_close else _FOR_MOST
    is_everyday = all(old & VALID) and (len(old) == 1 or all(new & VALID))
    return _FOR_EVERYDAY if is_everyday else _FOR_MOST


@cache
def number_styles() -> list[list[Change]]:
    """Groups of changes that editors make all or none of: a range of numbers into words, or into digits."""
    groups = []
    for numbers in _NUMBER_RANGES:
        apart = [Change(str(number), spoken_forms(str(number))[0]) for number in numbers]
        joined = [Change(digits, words.replace(" ", "-")) for digits, words, *_ in apart]
        # "One" is a pronoun more often than a number, so it goes by its own counts.
        into_digits = [Change(words, digits) for digits, words, *_ in dict.fromkeys(apart + joined) if words != "one"]
        groups += [into_digits, apart] + [joined] * (joined != apart)
    return groups


def by_analogy(style: Mapping[Change, Tally]) -> Iterator[tuple[Change, Tally]]:
    """Where editors write several numbers of a range one way, the others that they never kept, with the sum."""
    for group in number_styles():
        seen = [style[change] for change in group if change in style]
        total = reduce(Tally.plus, seen, Tally())
        if sum(tally.made > 0 for tally in seen) >= _LEAST_NUMBERS and holds(group[0], total, STYLE):
            yield from ((change, total) for change in group if not style.get(change, Tally()).kept)
