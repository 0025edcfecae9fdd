"""The ways of turning a text into the words that an error rate compares."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

from rescorer.errors import InputError
from rescorer.text.words import fold, normalised_words, word_pattern

Split: TypeAlias = Callable[[str], list[str]]

FILLERS = frozenset("ah eh er erm hm hmm huh mhm mm mmm oh ohh ooh uh uhm um umm".split())  # noqa: SIM905
SAID_ALIKE = {"ok": "okay", "alright": "all right", "yep": "yeah", "yup": "yeah"}

_NEEDS_CARE = re.compile(r"[^a-z ',.?!\n-]|\.[a-z]")
_DOTTED = re.compile(r"(?<![\w.'])(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}(?:\.(?='s\b)|(?!\w))")  # f.b.i, ph.d
_GROUPED = re.compile(r"(?<![\d.])(?<!\d,)\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!,?\d)")  # 1,200 and India's 1,20,000
_BARE_POINT = re.compile(r"(?<![\w.%)\]])\.(?=\d)")
_OH = re.compile(r"\boh\b", re.IGNORECASE)
_LONGEST_NUMERAL = 12
_MINUS_SIGNS = str.maketrans("−–", "--")
_SYMBOLS = "$+=&@‰°§±×÷≤≥≠≈√∞"
_SYMBOLS_BY_PLACE = (
    r"%(?![a-z])",  # not NIST's %hesitation
    r"(?<=\w)#|#(?=\w)",
    r"(?<![<>])[<>~](?= ?[-$]?\d)",  # not a tag, nor the >> of captions
)


class Normalisation(NamedTuple):
    name: str
    description: str
    split: Split


def written_words(text: str) -> list[str]:
    """Lower-case words. A number keeps its point, and a sign, currency or other symbol is a word of its own."""
    text = fold(text)
    words = word_pattern(text)
    if not _NEEDS_CARE.search(text):
        return words.findall(text)
    text = _DOTTED.sub(lambda found: found[0].replace(".", ""), text)
    text = _GROUPED.sub(lambda found: found[0].replace(",", ""), text)
    text = _BARE_POINT.sub("0.", text)
    return _with_symbols(words).findall(text if text.isascii() else text.translate(_MINUS_SIGNS))


@cache
def _with_symbols(words: re.Pattern[str]) -> re.Pattern[str]:
    currencies = "".join(chr(code) for code in range(0x80, 0x10000) if unicodedata.category(chr(code)) == "Sc")
    word_or_number = rf"{words.pattern}(?:(?<=\d)[.,:/^](?=\d){words.pattern})*"
    minus = rf"(?<![\w%)\]-])(?<!\d )-(?=[${currencies}]?\d)"  # not a hyphen, nor a range
    return re.compile("|".join([word_or_number, f"[{_SYMBOLS}{currencies}]", minus, *_SYMBOLS_BY_PLACE]))


def whisper_words(text: str) -> list[str]:
    return _whisper_text(text).split()


def spoken_words(text: str) -> list[str]:
    """Whisper's words without any filler, and with one spelling of "okay" and the like."""
    words = whisper_words(_OH.sub(_unless_in_number, text))  # Whisper takes every "oh" for a zero
    return " ".join(SAID_ALIKE.get(word, word) for word in words if word not in FILLERS and word != ".").split()


def _unless_in_number(oh: re.Match[str]) -> str:
    before = normalised_words(oh.string[max(oh.start() - _LONGEST_NUMERAL, 0) : oh.start()])
    return oh[0] if before and before[-1] in (*number_normaliser().numerals, "point") else ""


class NumberNormaliser:
    """The part of Whisper's normaliser that writes English numbers in digits."""

    def __init__(self) -> None:
        from whisper_normalizer.english import EnglishNumberNormalizer

        self._whisper = own = EnglishNumberNormalizer()
        self.multipliers = frozenset(own.multipliers)
        plain, suffixed = (own.ones, own.tens, own.multipliers), (own.ones_suffixed, own.tens_suffixed)
        self.numerals = frozenset(["zero"]).union(*plain, *suffixed, own.multipliers_suffixed)

    def in_digits(self, words: str) -> str:
        try:
            return str(self._whisper(words))
        except (AssertionError, ValueError):
            return words


number_normaliser = cache(NumberNormaliser)


@lru_cache(maxsize=64)  # two normalisations ask for each text of a row, and a system often equals the reference
def _whisper_text(text: str) -> str:
    try:
        return _whisper_normaliser()(text)
    except (AssertionError, ValueError) as error:
        raise InputError(f"Whisper's normaliser cannot read the numbers in {text!r:.60}") from error


@cache
def _whisper_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normaliser: Callable[[str], str] = EnglishTextNormalizer()
    return normaliser


NORMALISATIONS = {
    one.name: one
    for one in (
        Normalisation("default", "lower case, punctuation ignored, numbers and symbols kept", written_words),
        Normalisation("whisper", "Whisper's English normaliser", whisper_words),
        Normalisation("spoken", "Whisper's English normaliser, no fillers, one spelling of okay", spoken_words),
        Normalisation("bare", "lower case, only letters, digits and inner apostrophes kept", normalised_words),
        Normalisation("none", "none, split at white space", str.split),
    )
}


def normalisation(normalize: bool | str) -> Normalisation:
    """By name; True is "default" and False is "none"."""
    name = normalize if isinstance(normalize, str) else "default" if normalize else "none"
    if name not in NORMALISATIONS:
        raise InputError(f"normalize must be True, False or one of {', '.join(NORMALISATIONS)}, not {name!r}")
    return NORMALISATIONS[name]
