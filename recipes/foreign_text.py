"""Text in other languages from Debian's packages, and that text with made-up typos."""

import html
import random
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import VALID
from rescorer.text.words import normalised_words

_PARAGRAPH = re.compile(r'<div class="para">(.*?)</div>', re.DOTALL)
_CODE = re.compile(r"<code\b.*?</code>", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_WORD = re.compile(r"(?<![\w`'’/.-])[^\W\d_]{3,}(?![\w`'’/-])")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю")
_MOST_ENGLISH = 0.5  # of a paragraph's longer words; translations are incomplete
_FORTUNES_PER_DOCUMENT = 50


def documents(share: Path, source: str) -> list[list[str]]:
    """The sentences of each document of "handbook/de-DE" or "fortunes/de". `share` is Debian's /usr/share."""
    collection, language = source.split("/")
    if collection == "handbook":
        pages = sorted((share / "doc/debian-handbook/html" / language).glob("*.html"))
        texts = [[_plain(found) for found in _PARAGRAPH.findall(page.read_text("utf-8"))] for page in pages]
    else:
        files = sorted(index.with_suffix("") for index in (share / "games/fortunes" / language).glob("*.u8"))
        sayings = [saying for file in files for saying in file.read_text("utf-8", "replace").split("\n%\n")]
        texts = [sayings[at : at + _FORTUNES_PER_DOCUMENT] for at in range(0, len(sayings), _FORTUNES_PER_DOCUMENT)]
    if not texts:
        raise SystemExit(f"{share} has no {source}; install the Debian packages that --help names")
    translated = ([" ".join(part.split()) for part in text if not _is_english(part)] for text in texts)
    return [[sentence for part in text for sentence in _SENTENCE_END.split(part)] for text in translated if text]


def divided(texts: Sequence[list[str]], model_words: int, test_words: int) -> tuple[list[str], list[str]]:
    """Sentences for a model and for a test, from different documents."""
    remaining = iter(random.Random(0).sample(texts, len(texts)))

    def taken(words: int) -> list[str]:
        sentences: list[str] = []
        while words > 0 and (text := next(remaining, None)):
            sentences += text
            words -= sum(len(sentence.split()) for sentence in text)
        return sentences

    test = taken(test_words)
    return taken(model_words), test


def with_typos(sentence: str, rate: float, draw: random.Random) -> str:
    """Each word of three letters or more has a slip with probability `rate`."""
    return _WORD.sub(lambda word: _slipped(word[0], draw) if draw.random() < rate else word[0], sentence)


def _slipped(word: str, draw: random.Random) -> str:
    bare = "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    if bare != word and draw.random() < 0.3:
        return bare
    at = draw.randrange(0 if word.islower() and draw.random() < 0.3 else 1, len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    keys = next((row for row in _KEY_ROWS if letter in row), letter * 2)
    place = keys.index(letter)
    beside = draw.choice(keys[max(place - 1, 0) : place] + keys[place + 1 : place + 2])
    swapped = head + tail[:1] + letter + tail[1:]
    return draw.choice(
        (
            *[head + tail] * 3,
            *[swapped] * 2,
            *[head + beside + tail] * 2,
            word[: at + 1] + letter + tail,
            head + beside + word[at:],
        )
    )


def _plain(paragraph: str) -> str:
    return html.unescape(re.sub("<[^>]*>", "", _CODE.sub("`x`", paragraph)))


def _is_english(text: str) -> bool:
    words = [word for word in normalised_words(text) if len(word) > 2]
    return not words or (english_lexicon().flags(words) & VALID > 0).mean() > _MOST_ENGLISH
