"""What is looked for and written for each term of a glossary."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rescorer.glossary.terms import Term
from rescorer.glossary.words import LONGEST_ACRONYM
from rescorer.lexicon.drugs import drug_of
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import ABBREVIATION, KNOWN, NAME, PROPOSED, VALID

SHORTEST_PART = 5
MOSTLY = 0.9  # a list is in capitals if more than this share of its terms are
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_UNIT = re.compile(r"[^\s/-]+")
_ASIDE = re.compile(r"(.+\S) \((\w[^()]+)\)")
_INITIALS = re.compile(r"..|[^aeiouy]+|[aeiou]([^aeiouy])(?!\1)[^aeiouy]")  # hard to say as a word
COMPANY_FORMS = frozenset(("co", "corp", "inc", "ltd", "llc", "plc", "gmbh"))
_SHORT_FORMS = frozenset(("co", "corp", "inc", "ltd", "dr", "mr", "mrs", "st"))
_LINKING = frozenset(("a", "an", "and", "de", "for", "in", "of", "on", "the", "to"))


class TermEntry(NamedTuple):
    """`written` goes into the text. The case of a term from a list in capitals is only `guessed`."""

    written: str
    term: Term
    guessed: bool = False
    is_part: bool = False


def entries_of(terms: Sequence[Term]) -> list[TermEntry]:
    """The terms; "Name (NM)" as two; and the words of longer terms that are in no dictionary, such as surnames."""
    entries = []
    for term in terms:
        aside = _ASIDE.fullmatch(term.text) if term.text[-1] == ")" else None
        entries.append(TermEntry(aside[1] if aside else term.text, term))
        if aside:
            entries.append(TermEntry(aside[2], Term(aside[2])))
    in_capitals = sum(entry.written.isupper() for entry in entries) > MOSTLY * len(entries)
    longer = [entry.written for entry in entries if in_capitals or " " in entry.written]
    words = list(dict.fromkeys(_WORD.findall(" ".join(longer).lower())))
    kinds = dict(zip(words, english_lexicon().flags(words).tolist(), strict=True)) if words else {}
    if in_capitals:
        entries = [
            TermEntry(_without_shouting(entry.written, kinds), entry.term, guessed=True)
            if entry.written.isupper()
            else entry
            for entry in entries
        ]
    taken = {entry.written.lower() for entry in entries}
    for entry in [entry for entry in entries if " " in entry.written]:
        for word in entry.written.split():
            key = word.lower()
            if len(word) >= SHORTEST_PART and word.isalpha() and key not in taken and not kinds.get(key, 0) & KNOWN:
                taken.add(key)
                entries.append(TermEntry(word, Term(word), entry.guessed, is_part=True))
    return entries


def _without_shouting(term: str, kinds: dict[str, int]) -> str:
    """Acronyms stay in capitals, plain words go into lower case, and anything with a name in it into title case."""

    def is_acronym(unit: str) -> bool:
        word = unit.lower().removesuffix("'s").rstrip(".,")
        kind = kinds.get(word, 0)
        if not word.replace("'", "").isalpha() or len(word) == 1 or word in ("us", "it"):
            return True
        if kind & VALID or word in _SHORT_FORMS or len(word) > LONGEST_ACRONYM:
            return False
        if _INITIALS.fullmatch(word):
            return True
        if " " in term:
            return len(word) == 3 and not kind & PROPOSED
        return bool(kind & ABBREVIATION) or (len(word) < LONGEST_ACRONYM and not kind & PROPOSED)

    def is_plain(word: str) -> bool:
        kind = kinds.get(word, 0)
        if " " in term and kind & NAME:
            return word in _LINKING
        return bool(kind & VALID) or (not kind & NAME and drug_of(word) is not None)

    plain = all(is_plain(unit.lower()) for unit in _UNIT.findall(term) if not is_acronym(unit))

    def styled(unit: re.Match[str]) -> str:
        lower = unit[0].lower()
        if lower in _LINKING and 0 < unit.start() < len(term) - len(lower) and len(lower) > 1:
            return lower
        if is_acronym(unit[0]):
            return re.sub("'S$", "'s", unit[0])
        return (
            lower
            if plain
            else re.sub(r"^(?:mc|[od]')?.", lambda start: start[0][:-1].title() + start[0][-1].upper(), lower)
        )

    return _UNIT.sub(styled, term)
