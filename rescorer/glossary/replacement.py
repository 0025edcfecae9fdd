"""What to write for a match, and the rules that forbid an edit whatever its odds."""

import re

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.glossary.index import MISHEARD, WRITTEN
from rescorer.glossary.scan import Match, Scan
from rescorer.glossary.search import BY_SOUND, SAME_WORDS
from rescorer.glossary.spoken import NUMBER_WORDS
from rescorer.kernels import Array
from rescorer.lexicon.drugs import drug_of
from rescorer.lexicon.tables import ABBREVIATION, MEASURE, NEGATION, VALID
from rescorer.text.casing import match_apostrophes
from rescorer.text.tokens import CODE, DIGITS, FULL_STOP, PROTECTED

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_DIGIT = re.compile(r"\d")
_LONE_LETTER = re.compile(r"(?<![\w'’])(?![aAiI]\b)[^\W\d_](?![\w'’])")
_JOINED = re.compile(r"(?:[\w'’\u0300-\u036f\xad]|[ -](?![ -])|(?<=\b\w)\. ?)*+(?<!\.\w)")
_PROSE_BEFORE = re.compile(r"(?:\A|\s|[—–>])[\"'“‘(\[*_]*\Z")
_PROSE_AFTER = re.compile(r"[.,;:!?\"'”’)\]*_…]*(?:\Z|\s|[—–<])|-[A-Za-z]+\b(?![./_])")
_QUANTITY = re.compile(r"\d+ ?[a-z]{1,2}")
_TITLES = frozenset(("mr", "mrs", "ms", "dr", "mister", "miss", "missus", "doctor", "professor", "sir"))
_NEARBY = 200


def replacement_for(scan: Scan, place: Match) -> str | None:
    """The term as it should replace a match, or None if it must not."""
    text, written = scan.texts[place.text], scan.index.entries[place.entry].written
    original = text[place.start : place.end]
    if not (_JOINED.fullmatch(original) and _is_editable(scan, place) and _keeps_standing_terms(scan, place)):
        return None
    declared = place.how != BY_SOUND and scan.index.forms.forms["kind"][place.form] == MISHEARD
    if not declared and any(rule(scan, place, original) for rule in (_changes_meaning, _adds_plural, _swaps_drugs)):
        return None
    replacement = _in_place(scan, place, written.rstrip(".!"))
    if scan.shouting[place.text]:
        return replacement.upper()
    opens_sentence = original[0].isupper() and scan.heard.facts["gap"][place.first] >= FULL_STOP
    return replacement[0].upper() + replacement[1:] if opens_sentence and written.split()[0].islower() else replacement


def restyled(scan: Scan, place: Match) -> str | None:
    """A term that stands word for word, with the glossary's capitals, accents and hyphens; None if it is fine."""
    entry, original = scan.index.entries[place.entry], scan.texts[place.text][place.start : place.end]
    if original == entry.written or (entry.guessed and not (entry.written.isupper() and original.islower())):
        return None
    replacement = _in_place(scan, place, entry.written.rstrip(".!"))
    same_but_case = original.lower() == replacement.lower()
    # Capitals may be a heading's or a sentence's, "3m" may be metres, and "AWS" is not the plural of "AW".
    if original == replacement or original.isupper() or (original[0].isdigit() and _QUANTITY.fullmatch(original)):
        return None
    if (
        place.suffix == 1
        and scan.heard.facts["kind"][place.stop - 1] & (VALID | ABBREVIATION)
        and entry.written.isupper()
    ):
        return None
    if original[0].isupper() and entry.written.split()[0].islower():
        replacement = replacement[0].upper() + replacement[1:]
    if same_but_case and not any(
        new.isupper() > old.isupper() for old, new in zip(original, replacement, strict=False)
    ):
        return None
    return replacement if (same_but_case or _JOINED.fullmatch(original)) and _is_editable(scan, place) else None


def may_be_unmistakable(scan: Scan, matches: Array) -> Array:
    """A quick first test for many matches at once, which known mishearings pass too."""
    facts = scan.heard.facts
    telling = np.cumsum(np.append(0, (np.diff(facts["letters"]) == 1) | (facts["flags"][:-1] & DIGITS > 0)))
    other_form = scan.index.forms.forms["kind"][matches["form"]] != WRITTEN
    passed: Array = (matches["how"] != BY_SOUND) & (other_form | (telling[matches["stop"]] > telling[matches["first"]]))
    return passed


def is_unmistakable(scan: Scan, place: Match) -> bool:
    """Whether a match is exactly a form of its term, and could not be everyday words."""
    if place.how == BY_SOUND:
        return False
    index, unusual = scan.index, not scan.is_everyday(place)
    word_for_word = place.how == SAME_WORDS and index.forms.forms["kind"][place.form] != WRITTEN
    if place.stop - place.first == 1:
        return bool(word_for_word and unusual)
    original = scan.texts[place.text][place.start : place.end]
    letters = len(_LONE_LETTER.findall(original))
    if word_for_word or index.keys[place.form] != index.keys[place.entry]:
        return unusual or letters > 0
    # One lone letter is too little: "plan B is" does not name "BIS".
    return letters > 1 or _DIGIT.search(original) is not None


def _in_place(scan: Scan, place: Match, written: str) -> str:
    """The term with the ending that was heard, and with the text's kind of apostrophe."""
    text = scan.texts[place.text]
    ending = text[place.end - place.suffix : place.end].lower() if place.suffix else ""
    if "'" in written:
        written = match_apostrophes(written, text[max(place.start - _NEARBY, 0) : place.end + _NEARBY])
    return written + ending


def _is_editable(scan: Scan, place: Match) -> bool:
    """Symbols or digits mark a token as code, but "KX9" and "P&L" are prose if nothing else clings to them."""
    text, flags = scan.texts[place.text], scan.heard.facts["flags"][place.first : place.stop].tolist()
    if any(flag & PROTECTED for flag in flags) or "\n" in text[place.start : place.end]:
        return False
    if flags[0] & CODE and not _PROSE_BEFORE.search(text, max(place.start - 8, 0), place.start):
        return False
    return not flags[-1] & CODE or _PROSE_AFTER.match(text, place.end) is not None


def _keeps_standing_terms(scan: Scan, place: Match) -> bool:
    """A term that is right may only become part of a longer one."""
    inside, keys = scan.standing_within(place), scan.index.keys
    own = keys[place.entry]
    return inside is not None and all(keys[entry] != own and keys[entry] in own for entry in inside)


def _changes_meaning(scan: Scan, place: Match, original: str) -> bool:
    """Whether the edit would touch a number, a unit, a negation or a title."""
    index, kinds = scan.index, scan.heard.facts["kind"][place.first : place.stop].tolist()
    written, words = index.entries[place.entry].written, _WORD.findall(original.lower())
    if _DIGIT.search(original):
        if _DIGIT.findall(original) != _DIGIT.findall(written):
            return True
        if _QUANTITY.fullmatch(original) or (len(words) == 2 and words[0].isdigit() and kinds[-1] & MEASURE):
            return True
    elif kinds[0] & MEASURE and scan.texts[place.text][max(place.start - 2, 0) : place.start].rstrip().isdigit():
        return True
    if place.how != BY_SOUND:
        return False
    own = index.spellings[place.form].lower().split()
    if words[0] in _TITLES and len(own) > 1 and own[0].rstrip(".") not in _TITLES:
        return True
    if _DIGIT.search(written) or NUMBER_WORDS.intersection(own):
        # "K X five" is another model, and a bare "K X" names none.
        said, heard = (NUMBER_WORDS.intersection(side) for side in (own, words))
        sound_alikes = {"for", "to", "too", "won", "ate", "oh"}.intersection(words)
        if heard - said or not (heard == said or sound_alikes) or not (said or _DIGIT.search(original)):
            return True
    return any(kind & NEGATION and word not in own for kind, word in zip(kinds, words, strict=False))


def _adds_plural(scan: Scan, place: Match, original: str) -> bool:
    """Whether the term is a dictionary's plural, and its singular or its possessive was heard."""
    forms, written = scan.index.forms, scan.index.entries[place.entry].written.lower()
    heard = "".join(_WORD.findall(original.lower().replace("’", "'"))).removesuffix("'s")
    if not written.endswith("s") or heard != "".join(_WORD.findall(written))[:-1]:
        return False
    kinds = forms.words.facts["kind"][forms.forms["stop"][place.entry] - 1], scan.heard.facts["kind"][place.stop - 1]
    return all(kind & VALID for kind in kinds)


def _swaps_drugs(scan: Scan, place: Match, original: str) -> bool:
    """Whether a drug's name would give way to anything but another spelling of itself."""
    own = _WORD.findall(scan.index.entries[place.entry].written.lower())
    facts = scan.heard.facts[place.first : place.stop]
    words = _WORD.findall(original.lower().replace("’", "'"))
    for word, kind in zip(words, facts["kind"].tolist(), strict=False):
        word = word.removesuffix("'s")
        drug = None if word in own else drug_of(word)
        if drug is None or (len(words) > 1 and word in "".join(own) and place.how != BY_SOUND):
            continue
        rivals = [(other, name) for name in own if (other := drug_of(name)) is not None]
        if any(other == drug and Levenshtein.distance(word, name) <= 2 for other, name in rivals):
            continue
        # Some brands are everyday words or first names, which other terms may well replace.
        if rivals or (not kind and len(words) == 1) or len(word) > 8:
            return True
    return False
