"""Which of an editor's changes may become rules. One that alters what was said holds only where it was made."""

import re
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.errors import InputError
from rescorer.evaluation.normalisation import FILLERS, spoken_words
from rescorer.glossary.spoken import NUMBER_WORDS
from rescorer.glossary.words import read_words
from rescorer.judging.meaning import changes_meaning
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import MEASURE, NAME, NEGATION, VALID, sound_key
from rescorer.profiles.changes import MISHEARINGS, STYLE
from rescorer.text.tokens import tokenize
from rescorer.text.words import normalised_words

_LEAST_LIKENESS = 0.55  # of the letters or of the sounds
_SMALL_WORD = -6.5  # the log probability from which a word may be added
_MULTIPLIERS = ("hundred", "thousand", "million", "billion")
_PADDING = frozenset(
    (
        *("like", "you know", "i mean", "sort of", "kind of", "basically", "actually", "literally", "obviously"),
        *("so", "well", "and", "just", "okay", "ok", "you see", "the", "a", "that"),
    )
)
# Words of one group sound alike or stand in the same places, and say different things.
_CONTRASTS = [
    frozenset(group.split())
    for group in (
        "i we you he she they me us him them my his your their",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "north south east west left right",
        "male female man woman men women",
        "increase decrease increased decreased increases decreases",
    )
]


@lru_cache(maxsize=100_000)
def kind_of_change(old: str, new: str) -> str | None:
    """STYLE for another way to write the same words, MISHEARINGS for words that sound alike, else None."""
    old_words, new_words = normalised_words(old), normalised_words(new)
    if len(FILLERS.intersection(new_words)) > len(FILLERS.intersection(old_words)):
        return None
    if changes_meaning(old, new, "profile", "speech", english_lexicon()):
        return None
    if old in _MULTIPLIERS:  # "a hundred" must not become "a 100"
        return None
    if not new:
        return STYLE if FILLERS.issuperset(old_words) or old in _PADDING else None
    if _is_stutter(old_words, new_words) or _same_letters(old, new):
        return STYLE
    said, meant = _as_said(old), _as_said(new)
    if said == meant and not FILLERS.intersection(old_words[1:] + old_words[:-1]):
        return STYLE if said or _are_alike(old, new) else None
    if _telling_words(old_words, said) != _telling_words(new_words, meant):
        return None
    lost, gained = set(said) - set(meant), set(meant) - set(said)
    if any(group & lost and group & gained for group in _CONTRASTS):
        return None
    if not lost:  # only small words may be added, and none dropped
        is_small = english_lexicon().logprobs(list(gained)) > _SMALL_WORD
        return MISHEARINGS if gained and is_small.all() else None
    if not gained and len(old_words) > len(new_words):
        return None
    is_name = english_lexicon().flags(old_words) & (NAME | VALID) == NAME
    if len(old_words) == 1 and is_name.all() and english_lexicon().flags(new_words)[0] & NAME:
        old_phones, new_phones = _phones(old, new)  # Travis is somebody else than Chavez, unlike Jeff and Geoff
        return MISHEARINGS if sound_key(old_phones) == sound_key(new_phones) else None
    return MISHEARINGS if _are_alike(old, new) else None


def _is_stutter(old: list[str], new: list[str]) -> bool:
    return old == new * 2 and not NUMBER_WORDS.intersection(new) and all(map(str.isalpha, new))


def _same_letters(old: str, new: str) -> bool:
    """Whether only case, hyphens and blanks differ. Digits must not be run together."""
    is_same = re.sub(r"[ -]", "", old.lower()) == re.sub(r"[ -]", "", new.lower())
    return is_same and re.findall(r"\d+", old) == re.findall(r"\d+", new)


def _as_said(text: str) -> list[str]:
    try:
        return spoken_words(f"1 {text}" if text.startswith(("%", "per")) else text)  # the sign needs a number
    except InputError:
        return normalised_words(text)


def _telling_words(written: list[str], said: list[str]) -> tuple[list[str], list[str], int]:
    """The numbers, the units and how many negations there are."""
    flags = english_lexicon().flags(written)
    numbers = [word for word in said if word in NUMBER_WORDS or re.search(r"\d", word)]
    units = [word for word, own in zip(written, flags, strict=True) if own & MEASURE and word not in ("a", "in")]
    return numbers, units, int(np.count_nonzero(flags & NEGATION)) + written.count("no")


def _are_alike(old: str, new: str) -> bool:
    letters, phones = (old.lower().replace(" ", ""), new.lower().replace(" ", "")), _phones(old, new)
    ways = (letters, phones, tuple(map(sound_key, phones)))
    return max(Levenshtein.normalized_similarity(*way) for way in ways) >= _LEAST_LIKENESS


def _phones(old: str, new: str) -> tuple[bytes, bytes]:
    tokenized = tokenize([old, new])
    words = read_words(tokenized, np.zeros(2, np.bool_))
    start, middle, end = words.facts["phones"][tokenized.text_tokens]
    return words.phones[start:middle].tobytes(), words.phones[middle:end].tobytes()
