"""Normalised words: what the n-gram models count, and what word error rates compare."""

import re
import unicodedata
from functools import cache
from itertools import chain

_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_APOSTROPHES = re.compile("[‘’ʼ＇]")


def normalised_words(text: str) -> list[str]:
    """The runs of letters, digits and combining marks, in lower case. Only an apostrophe inside a word is kept."""
    return word_pattern(text).findall(fold(text))


def fold(text: str) -> str:
    """Lower case, with straight apostrophes, composed accents (NFC) and no soft hyphens."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _APOSTROPHES.sub("'", text).replace("\xad", "").lower())


def word_pattern(text: str) -> re.Pattern[str]:
    """The pattern of a word in the folded form of `text`."""
    return _ASCII_WORD if text.isascii() else _unicode_word()


@cache
def _unicode_word() -> re.Pattern[str]:
    # `\w` leaves out combining marks, which would cut words of Hindi or Thai apart. Other planes hold none.
    codes = chain(range(0x300, 0x20000), range(0xE0100, 0xE01F0))
    marks = [chr(code) for code in codes if unicodedata.category(chr(code))[0] == "M"]
    # A class with astral members is searched item by item, so those are tried only on an astral character.
    basic, astral = "".join(m for m in marks if m <= "\uffff"), "".join(m for m in marks if m > "\uffff")
    run = rf"[^\W_]+(?:(?:[{basic}]|(?=[^\0-\uffff])[{astral}])+[^\W_]*)*"
    # Persian and Indic spelling put joiners inside words.
    return re.compile(rf"{run}(?:['\u200c\u200d]{run})*")
