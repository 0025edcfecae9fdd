"""The ways in which a term with capitals, digits or symbols is said."""

import re
import unicodedata
from itertools import islice, product

MAX_WAYS = 6
_LONGEST_SPELLED_EXTENSION = 3

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = frozenset((*_SMALL, *_TENS, "hundred", "thousand", "million", "billion"))
_SYMBOLS = {
    "&": ("and",),
    "+": ("plus",),
    "#": ("sharp",),
    "@": ("at",),
    "%": ("percent",),
    "_": ("underscore",),
    "/": ("", "slash"),
}
SPOKEN_SYMBOL = re.compile(r"[&+#@%_]|^\.")
SYMBOL_NAMES = frozenset(("dot", "underscore", "slash"))  # seldom said but to spell something out
# How the endings of file names are said, other than letter by letter.
_EXTENSIONS = {"py": "pie", "txt": "text", "yml": "yammel", "yaml": "yammel", "json": "jason", "cfg": "config"}
_ROMAN = {"II": "two", "III": "three", "IV": "four", "VII": "seven", "VIII": "eight"}
_PIECE = re.compile(
    r"[A-Z]{2,}'?s(?![a-z])|[A-Z]+(?![^\W\dA-Z_])|[Α-ω]|[A-Z]?[^\W\dA-ZΑ-ω_]+(?:'[^\W\d_]+)*|'s\b|[0-9]+|[&+#@%/_]|\.(?=\w)"
)
_SAID_AS_WRITTEN = re.compile(r"[A-Z]?[a-z']+(?:[ -][A-Z]?[a-z']+)*")


def spoken_forms(term: str) -> list[str]:
    """Words with blanks between them, where a capital on its own is a spelled letter. Empty for plain words."""
    if _SAID_AS_WRITTEN.fullmatch(term):
        return []
    ways = [_ways(piece[0], term, piece.start()) for piece in _PIECE.finditer(term)]
    # The likeliest ways of each piece come first.
    choices = sorted(islice(product(*(range(len(way)) for way in ways)), 256), key=sum)[:MAX_WAYS]
    forms = (" ".join(way[choice] for way, choice in zip(ways, chosen, strict=True)) for chosen in choices)
    return list(dict.fromkeys(" ".join(form.replace(" 's", "'s").split()) for form in forms))


def _ways(piece: str, term: str, place: int) -> tuple[str, ...]:
    if piece in _SYMBOLS:
        return _SYMBOLS[piece]
    if piece == ".":
        if term[place - 1 : place].isdigit() and term[place + 1].isdigit():
            return ("point", "")
        if place == 0 or not term[place - 1].isalnum():
            return ("dot",)
        follows_initial = term[place - 1].isupper() and not term[max(place - 2, 0) : place - 1].isalnum()
        return ("",) if follows_initial else ("", "dot")
    if piece.islower() and term[place - 1 : place] == ".":
        spelled_out = [" ".join(piece.upper())] if len(piece) <= _LONGEST_SPELLED_EXTENSION else []
        return (piece, *([_EXTENSIONS[piece]] if piece in _EXTENSIONS else []), *spelled_out)
    if piece.isascii() and piece.isdigit():
        return _number_ways(piece)
    if (name := unicodedata.name(piece[0], "")).startswith("GREEK"):
        return (name.partition("LETTER ")[2].partition(" ")[0].lower().replace("lamda", "lambda"),)
    if piece in _ROMAN and place:
        return _ROMAN[piece], " ".join(piece)
    stem = piece.removesuffix("s").removesuffix("'")
    if stem.isupper() and len(piece) > 1 and (len(stem) > 1 or piece == stem):
        spelled = " ".join(stem) + ("'s" if stem != piece else "")
        if not re.search("[AEIOUY]", stem):
            return (spelled,)
        return (spelled, piece.lower()) if len(stem) <= 5 else (piece.lower(),)
    return (piece.upper(),) if len(piece) == 1 and piece != "a" else (piece.lower(),)


def _number_ways(digits: str) -> tuple[str, ...]:
    """As a number, in pairs like a year, and digit by digit."""
    one_by_one = " ".join(_SMALL[int(digit)] for digit in digits)
    if digits[0] == "0" or len(digits) > 4:
        return tuple(dict.fromkeys((one_by_one, one_by_one.replace("zero", "oh"))))
    front, back = divmod(int(digits), 100)
    pairs = f"{_cardinal(front)} {'oh ' if back < 10 else ''}{_cardinal(back)}" if front and back else one_by_one
    return tuple(dict.fromkeys((_cardinal(int(digits)), pairs, one_by_one)))


def _cardinal(number: int) -> str:
    if number < 20:
        return _SMALL[number]
    size = 10 ** (len(str(number)) - 1)
    front, rest = divmod(number, size)
    words = _TENS[front - 2] if size == 10 else f"{_SMALL[front]} {'hundred' if size == 100 else 'thousand'}"
    return f"{words} {_cardinal(rest)}" if rest else words
