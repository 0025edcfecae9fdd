"""How a model splits text into tokens. The choice is stored in the model, so that scoring matches training."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from os import PathLike

from rescorer.errors import InputError
from rescorer.text.words import fold, word_pattern

SPACE_TOKEN = "▁"
_MARKER = "<unk>|</?s>"
# The spaces that KenLM splits at. Any other, such as U+00A0, is part of a token.
_UNSPACED = re.compile(r"[^ \t\n\r\v\f\x00]+")
_CHARACTER = re.compile(f"{_MARKER}|.")


class Tokenization(StrEnum):
    WORDS = "words"  # normalised words: lower case, without punctuation
    WHITESPACE = "whitespace"  # whatever stands between spaces, unchanged
    CHARACTERS = "characters"  # every character, with ▁ for the space between words

    @classmethod
    def named(cls, name: str) -> "Tokenization":
        try:
            return cls(name)
        except ValueError:
            raise InputError(f"tokens must be one of {', '.join(cls)}, not {name!r}") from None

    def split(self, text: str) -> list[str]:  # type: ignore[override]
        """The tokens of a text. <unk>, <s> and </s> stay whole."""
        if self is Tokenization.WORDS:
            return _with_markers(word_pattern(text)).findall(fold(text))
        words = _UNSPACED.findall(text)
        return words if self is Tokenization.WHITESPACE else _CHARACTER.findall(SPACE_TOKEN.join(words))

    def join(self, tokens: Iterable[str]) -> str:
        return "".join(tokens).replace(SPACE_TOKEN, " ") if self is Tokenization.CHARACTERS else " ".join(tokens)


def each_text(texts: Iterable[str]) -> Iterator[str]:
    """An iterator over texts. One string, which would pass for a list of letters, is refused."""
    if isinstance(texts, str | bytes | PathLike):
        raise InputError(f"expected several texts, such as a list or an open file, not one {type(texts).__name__}")
    return iter(texts)


def filled_lines(lines: Iterable[str]) -> Iterator[str]:
    return (line for line in each_text(lines) if not isinstance(line, str) or line.strip())


@cache
def _with_markers(word: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile(f"{word.pattern}|{_MARKER}")
