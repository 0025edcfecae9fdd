"""What to write for a match, and the rules that forbid an edit whatever its odds."""

import re

import numpy as np

from rescorer.glossary.entries import COMPANY_FORMS
from rescorer.glossary.index import MISHEARD, SPOKEN, WRITTEN
from rescorer.glossary.scan import Match, Scan
from rescorer.glossary.search import BY_SOUND, SAME_WORDS
from rescorer.glossary.spoken import NUMBER_WORDS, SYMBOL_NAMES
from rescorer.glossary.words import LONGEST_ACRONYM
from rescorer.judging.meaning import SMALL_WORD, changes_meaning
from rescorer.kernels import Array
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import ABBREVIATION, EVERYDAY_LEVEL, MEASURE, VALID
from rescorer.text.casing import match_apostrophes
from rescorer.text.tokens import CODE, DIGITS, FULL_STOP, HYPHEN, PROTECTED, UPPER
from rescorer.text.words import normalised_words

_BLANK = re.compile(r"[ \xa0]")
_DIGIT = re.compile(r"\d")
_NO_LETTER = re.compile(r"[\d&+#@%_/]|\.\w\w")
_OWN_CASE = re.compile(r"[^\W_][A-Z]|[a-z]\d|\d[a-z]")  # as in "MySQL" and "n8n"
_TAKES_IES = re.compile(r"[^aeiou]y\Z")
_LONE_LETTER = re.compile(r"(?<![\w'’])(?![aAiI]\b)[^\W\d_](?![\w'’])")
_JOINED = re.compile(r"(?:[\w'’\u0300-\u036f\xad]|[ \xa0-](?![ \xa0-])|(?<=\b\w)\. ?)*+(?<!\.\w)")
_MARK = re.compile(r"[,.] ")
_PROSE_BEFORE = re.compile(r"(?:\A|\s|[—–>])[\"'“‘(\[*_]*\Z")
_PROSE_AFTER = re.compile(r"[.,;:!?\"'”’)\]*_…]*(?:\Z|\s|[—–<])|-[A-Za-z]+\b(?![./_])")
_QUANTITY = re.compile(r"\d+ ?[a-z]{1,2}")
_TITLES = frozenset(("mr", "mrs", "ms", "dr", "mister", "miss", "missus", "doctor", "professor", "sir"))
_NEARBY = 200


def replacement_for(scan: Scan, match: Match) -> str | None:
    """The term as it should replace a match, or None if it must not."""
    entry, original = scan.index.entries[match.entry], scan.texts[match.text][match.start : match.end]
    written, joined = entry.written, original[: len(original) - match.suffix].replace(" ", "")
    if entry.guessed and joined.lower() == written.lower() and not joined.islower():
        written = joined  # the text knows more of the capitals in "JPMORGAN" than the list does
    if match.suffix == 1 and not _takes_s(written, original):
        return None
    marked = written if _JOINED.fullmatch(original) else _across_mark(scan, match, original, written)
    if marked is None or not (_is_editable(scan, match) and _keeps_standing_terms(scan, match)):
        return None
    replacement = _with_blanks_of(original, _in_place(scan, match, marked.rstrip(".!")))
    if not is_declared(scan, match) and _changes_quantity_or_title(scan, match, original):
        return None
    # The guards have the last word, but a match that they would forbid must not crowd out its rivals.
    source = scan.hints[match.text].source
    if not is_vouched(scan, match) and changes_meaning(original, replacement, "glossary", source, english_lexicon()):
        return None
    if scan.shouting[match.text]:
        return replacement.upper()
    opens_sentence = original[0].isupper() and scan.heard.facts["gap"][match.first] >= FULL_STOP
    return replacement[0].upper() + replacement[1:] if opens_sentence and written.split()[0].islower() else replacement


def _across_mark(scan: Scan, match: Match, original: str, written: str) -> str | None:
    """The term for words that do not run on, if it is misheard and no more than a stray mark parts them.

    A full stop stays, and so does a comma between capitals: the words may yet be two sentences, or two names.
    """
    if match.how != BY_SOUND or scan.index.forms.forms["kind"][match.form] != WRITTEN:
        return None
    mark = _MARK.search(original)
    if mark is None or not scan.stray_marks[match.first + 1 : match.stop].any():
        return None
    before, after = original[: mark.start()], original[mark.end() :]
    if not _JOINED.fullmatch(f"{before} {after}"):
        return None
    opens_sentence = " " not in before and scan.heard.facts["gap"][match.first] >= FULL_STOP
    if mark[0] == ", " and (opens_sentence or not (before.split()[-1][0].isupper() and after[0].isupper())):
        return written
    words, place = written.split(), len(before.split())
    return " ".join(words[:place]).rstrip(",.") + mark[0] + " ".join(words[place:]) if place < len(words) else None


def _with_blanks_of(original: str, replacement: str) -> str:
    """No-break spaces stay where the words are as many as before."""
    if "\xa0" not in original or len(blanks := _BLANK.findall(original)) != replacement.count(" "):
        return replacement
    return "".join(word + blank for word, blank in zip(replacement.split(" "), [*blanks, ""], strict=True))


def _takes_s(written: str, original: str) -> bool:
    """Whether a plain "s" makes the term's plural. "Monro, Inc." has none, and that of "Energy" is not "Energys"."""
    if not written[-1].isalnum() or written.rpartition(" ")[2].lower() in COMPANY_FORMS:
        return False
    return original.lower().endswith("ys") or not _TAKES_IES.search(written)


def is_declared(scan: Scan, match: Match) -> bool:
    """Whether the user has listed these very words as a mishearing of the term."""
    return match.how != BY_SOUND and bool(scan.index.forms.forms["kind"][match.form] == MISHEARD)


def is_vouched(scan: Scan, match: Match) -> bool:
    """Whether the words are a listed mishearing, or say a term's digits and symbols: "E forty five" loses no word."""
    if match.how == BY_SOUND:
        return False
    is_spoken = scan.index.forms.forms["kind"][match.form] == SPOKEN
    return is_declared(scan, match) or bool(is_spoken and _NO_LETTER.search(scan.index.entries[match.entry].written))


def restyled(scan: Scan, match: Match) -> str | None:
    """A term that stands word for word, with the glossary's capitals, accents and hyphens; None if it is fine."""
    entry, original = scan.index.entries[match.entry], scan.texts[match.text][match.start : match.end]
    if original == entry.written or (entry.guessed and not (entry.written.isupper() and original.islower())):
        return None
    replacement = _with_blanks_of(original, _in_place(scan, match, entry.written.rstrip(".!")))
    same_but_case = original.lower() == replacement.lower()
    # "3m" may be metres, and "AWS" is not the plural of "AW".
    if original.replace("\xad", "") == replacement or (original[0].isdigit() and _QUANTITY.fullmatch(original)):
        return None
    is_known = scan.heard.facts["kind"][match.stop - 1] & (VALID | ABBREVIATION)
    if match.suffix == 1 and (original.isupper() or (is_known and entry.written.isupper())):
        return None
    has_own_case = _OWN_CASE.search(entry.written) is not None and not entry.written.isupper()
    if original.isupper():
        if not (same_but_case and _has_stray_capitals(scan, match, has_own_case)):
            return None
        keeps_capital = scan.heard.facts["gap"][match.first] >= FULL_STOP and not has_own_case
    else:
        keeps_capital = original[0].isupper()
        gains_capital = any(new.isupper() > old.isupper() for old, new in zip(original, replacement, strict=False))
        if same_but_case and not gains_capital and not (has_own_case and _OWN_CASE.search(original)):
            return None
    if keeps_capital and entry.written.split()[0].islower():
        replacement = replacement[0].upper() + replacement[1:]
    is_whole = same_but_case or _JOINED.fullmatch(original)
    return replacement if replacement != original and is_whole and _is_editable(scan, match) else None


def _has_stray_capitals(scan: Scan, match: Match, has_own_case: bool) -> bool:
    """Of a term in capitals: whether they are neither a heading's, nor a writer's stress, nor an acronym's."""
    text, facts = scan.texts[match.text], scan.heard.facts
    before = text[max(match.start - _NEARBY, 0) : match.start].rpartition("\n")[2]
    after = text[match.end : match.end + _NEARBY].partition("\n")[0]
    if not any(map(str.islower, before + after)):
        return False
    for neighbour, gap in ((match.first - 1, facts["gap"][match.first]), (match.stop, facts["gap"][match.stop])):
        is_loud = gap <= HYPHEN and facts["flags"][neighbour] & UPPER and facts["level"][neighbour] <= EVERYDAY_LEVEL
        if is_loud and facts["letters"][neighbour + 1] - facts["letters"][neighbour] > 1:
            return False
    if has_own_case:
        return True
    # A recogniser stresses nothing, but it does take a word that it does not know for an acronym.
    is_long = match.end - match.start >= LONGEST_ACRONYM
    return scan.hints[match.text].source == "speech" and is_long and not scan.is_everyday(match)


def may_be_unmistakable(scan: Scan, matches: Array) -> Array:
    """A quick first test for many matches at once, which known mishearings pass too."""
    facts = scan.heard.facts
    telling = np.cumsum(np.append(0, (np.diff(facts["letters"]) == 1) | (facts["flags"][:-1] & (DIGITS | UPPER) > 0)))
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
        return unusual or letters > 0 or not SYMBOL_NAMES.isdisjoint(index.spellings[match.form].split())
    # One lone letter is too little: "plan B is" does not name "BIS".
    if letters > 1 or _DIGIT.search(original):
        return True
    return not index.entries[match.entry].guessed and _joins_acronym(scan, match)


def _joins_acronym(scan: Scan, match: Match) -> bool:
    """Whether an acronym and words of substance have a term's very letters, as in "PG vector" and "Mongo DB"."""
    facts = scan.heard.facts[match.first : match.stop]
    acronyms = (facts["flags"] & UPPER > 0) & (np.diff(scan.heard.facts["letters"][match.first : match.stop + 1]) > 1)
    return bool(acronyms.any() and not acronyms.all() and not match.suffix and (facts["alone"] < SMALL_WORD).all())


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
