"""What to write for a match, and the rules that forbid an edit whatever its odds."""

import re

import numpy as np

from rescorer.glossary.index import MISHEARD, WRITTEN
from rescorer.glossary.scan import Match, Scan
from rescorer.glossary.search import BY_SOUND, SAME_WORDS
from rescorer.glossary.spoken import NUMBER_WORDS
from rescorer.judging.meaning import changes_meaning
from rescorer.kernels import Array
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import ABBREVIATION, MEASURE, VALID
from rescorer.text.casing import match_apostrophes
from rescorer.text.tokens import CODE, DIGITS, FULL_STOP, PROTECTED
from rescorer.text.words import normalised_words

_DIGIT = re.compile(r"\d")
_LONE_LETTER = re.compile(r"(?<![\w'’])(?![aAiI]\b)[^\W\d_](?![\w'’])")
_JOINED = re.compile(r"(?:[\w'’\u0300-\u036f\xad]|[ -](?![ -])|(?<=\b\w)\. ?)*+(?<!\.\w)")
_PROSE_BEFORE = re.compile(r"(?:\A|\s|[—–>])[\"'“‘(\[*_]*\Z")
_PROSE_AFTER = re.compile(r"[.,;:!?\"'”’)\]*_…]*(?:\Z|\s|[—–<])|-[A-Za-z]+\b(?![./_])")
_QUANTITY = re.compile(r"\d+ ?[a-z]{1,2}")
_TITLES = frozenset(("mr", "mrs", "ms", "dr", "mister", "miss", "missus", "doctor", "professor", "sir"))
_NEARBY = 200


def replacement_for(scan: Scan, match: Match) -> str | None:
    """The term as it should replace a match, or None if it must not."""
    text, written = scan.texts[match.text], scan.index.entries[match.entry].written
    original = text[match.start : match.end]
    if match.suffix == 1 and written.endswith("."):  # "Monro, Inc." has no plural
        return None
    if not (_JOINED.fullmatch(original) and _is_editable(scan, match) and _keeps_standing_terms(scan, match)):
        return None
    replacement = _in_place(scan, match, written.rstrip(".!"))
    if not is_declared(scan, match) and (
        _changes_quantity_or_title(scan, match, original)
        # The guards have the last word, but a match that they would forbid must not crowd out its rivals.
        or changes_meaning(original, replacement, "glossary", scan.hints[match.text].source, english_lexicon())
    ):
        return None
    if scan.shouting[match.text]:
        return replacement.upper()
    opens_sentence = original[0].isupper() and scan.heard.facts["gap"][match.first] >= FULL_STOP
    return replacement[0].upper() + replacement[1:] if opens_sentence and written.split()[0].islower() else replacement


def is_declared(scan: Scan, match: Match) -> bool:
    """Whether the user has listed these very words as a mishearing of the term."""
    return match.how != BY_SOUND and bool(scan.index.forms.forms["kind"][match.form] == MISHEARD)


def restyled(scan: Scan, match: Match) -> str | None:
    """A term that stands word for word, with the glossary's capitals, accents and hyphens; None if it is fine."""
    entry, original = scan.index.entries[match.entry], scan.texts[match.text][match.start : match.end]
    if original == entry.written or (entry.guessed and not (entry.written.isupper() and original.islower())):
        return None
    replacement = _in_place(scan, match, entry.written.rstrip(".!"))
    same_but_case = original.lower() == replacement.lower()
    # Capitals may be a heading's or a sentence's, "3m" may be metres, and "AWS" is not the plural of "AW".
    if original == replacement or original.isupper() or (original[0].isdigit() and _QUANTITY.fullmatch(original)):
        return None
    if (
        match.suffix == 1
        and scan.heard.facts["kind"][match.stop - 1] & (VALID | ABBREVIATION)
        and entry.written.isupper()
    ):
        return None
    if original[0].isupper() and entry.written.split()[0].islower():
        replacement = replacement[0].upper() + replacement[1:]
    if same_but_case and not any(
        new.isupper() > old.isupper() for old, new in zip(original, replacement, strict=False)
    ):
        return None
    return replacement if (same_but_case or _JOINED.fullmatch(original)) and _is_editable(scan, match) else None


def may_be_unmistakable(scan: Scan, matches: Array) -> Array:
    """A quick first test for many matches at once, which known mishearings pass too."""
    facts = scan.heard.facts
    telling = np.cumsum(np.append(0, (np.diff(facts["letters"]) == 1) | (facts["flags"][:-1] & DIGITS > 0)))
    other_form = scan.index.forms.forms["kind"][matches["form"]] != WRITTEN
    passed: Array = (matches["how"] != BY_SOUND) & (other_form | (telling[matches["stop"]] > telling[matches["first"]]))
    return passed


def is_unmistakable(scan: Scan, match: Match) -> bool:
    """Whether a match is exactly a form of its term, and could not be everyday words."""
    if match.how == BY_SOUND:
        return False
    index, unusual = scan.index, not scan.is_everyday(match)
    word_for_word = match.how == SAME_WORDS and index.forms.forms["kind"][match.form] != WRITTEN
    if match.stop - match.first == 1:
        return bool(word_for_word and unusual)
    original = scan.texts[match.text][match.start : match.end]
    letters = len(_LONE_LETTER.findall(original))
    if word_for_word or index.keys[match.form] != index.keys[match.entry]:
        return unusual or letters > 0
    # One lone letter is too little: "plan B is" does not name "BIS".
    return letters > 1 or _DIGIT.search(original) is not None


def _in_place(scan: Scan, match: Match, written: str) -> str:
    """The term with the ending that was heard, and with the text's kind of apostrophe."""
    text = scan.texts[match.text]
    ending = text[match.end - match.suffix : match.end].lower() if match.suffix else ""
    if "'" in written:
        written = match_apostrophes(written, text[max(match.start - _NEARBY, 0) : match.end + _NEARBY])
    return written + ending


def _is_editable(scan: Scan, match: Match) -> bool:
    """Symbols or digits mark a token as code, but "KX9" and "P&L" are prose if nothing else clings to them."""
    text, flags = scan.texts[match.text], scan.heard.facts["flags"][match.first : match.stop].tolist()
    if any(flag & PROTECTED for flag in flags) or "\n" in text[match.start : match.end]:
        return False
    if flags[0] & CODE and not _PROSE_BEFORE.search(text, max(match.start - 8, 0), match.start):
        return False
    return not flags[-1] & CODE or _PROSE_AFTER.match(text, match.end) is not None


def _keeps_standing_terms(scan: Scan, match: Match) -> bool:
    """A term that is right may only become part of a longer one."""
    inside, keys = scan.standing_within(match), scan.index.keys
    own = keys[match.entry]
    return inside is not None and all(keys[entry] != own and keys[entry] in own for entry in inside)


def _changes_quantity_or_title(scan: Scan, match: Match, original: str) -> bool:
    """Whether the edit would touch a number, a unit or a title."""
    index, kinds = scan.index, scan.heard.facts["kind"][match.first : match.stop].tolist()
    written, words = index.entries[match.entry].written, normalised_words(original)
    if _DIGIT.search(original):
        if _DIGIT.findall(original) != _DIGIT.findall(written):
            return True
        if _QUANTITY.fullmatch(original) or (len(words) == 2 and words[0].isdigit() and kinds[-1] & MEASURE):
            return True
    elif kinds[0] & MEASURE and scan.texts[match.text][max(match.start - 2, 0) : match.start].rstrip().isdigit():
        return True
    if match.how != BY_SOUND:
        return False
    own = index.spellings[match.form].lower().split()
    if words[0] in _TITLES and len(own) > 1 and own[0].rstrip(".") not in _TITLES:
        return True
    if _DIGIT.search(written) or NUMBER_WORDS.intersection(own):
        # "K X five" is another model, and a bare "K X" names none.
        said, heard = (NUMBER_WORDS.intersection(side) for side in (own, words))
        sound_alikes = {"for", "to", "too", "won", "ate", "oh"}.intersection(words)
        if heard - said or not (heard == said or sound_alikes) or not (said or _DIGIT.search(original)):
            return True
    return False
