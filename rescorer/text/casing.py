"""Giving a replacement the look of what it replaces."""

import re

_PRONOUN = re.compile(r"(?<![\w'])i(?=(?:'(?:m|d|ll|ve))?(?![\w']))")


def match_case(replacement: str, original: str, *, shouting: bool = False, opens_sentence: bool = True) -> str:
    """`replacement`, given in lower case, in the case of `original`. The pronoun I is always a capital.

    `shouting` says that the text around is in capitals, which a single letter cannot show. The capital of an
    original "I" passes on only if it `opens_sentence`.
    """
    if original.isupper() and (shouting or sum(map(str.isalpha, original)) > 1):
        return replacement.upper()
    if opens_sentence and original[:1] == "l" and replacement == "i" + original[1:]:  # the l was a capital I
        return _capital(replacement)
    cased = _PRONOUN.sub("I", replacement) if "i" in replacement else replacement
    if original[:1].isupper() and (opens_sentence or not _PRONOUN.match(original.lower().replace("’", "'"))):
        if original.istitle() and original.count(" ") == cased.count(" ") and not original.endswith(" I"):
            return " ".join(map(_capital, cased.split(" ")))
        return _capital(cased)
    return cased


def match_apostrophes(replacement: str, text: str) -> str:
    """`replacement` with curly apostrophes if `text` mostly has those."""
    if "'" in replacement and text.count("’") > text.count("'"):
        return replacement.replace("'", "’")
    return replacement


def _capital(word: str) -> str:
    return word[:1].upper() + word[1:]
