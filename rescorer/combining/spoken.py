"""A transcript as the words that were said, so that ways of writing them make no difference."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from rescorer.evaluation.normalisation import FILLERS, SAID_ALIKE, number_normaliser, written_words

# What a spoken word was like as it was written.
CONTINUES = 1  # it shares its written form with the word before, as the "is" of "it's" does
CAPITAL = 2
NUMBER = 4
# What stands before it.
COMMA = 8
FULL_STOP = 16
HESITATION = 32  # a filler, a dash or an ellipsis

_SPEAKER = r"[A-Z][\w.'-]{0,30}(?: [A-Z\d][\w.'-]{0,30}){0,2}"
_STAMP_ENDING_LINE = r"(?:\t| {2,4}| ?\(|^)\d{1,3}:\d\d(?::\d\d)?\)?:?(?=[ \t]*[\r\n])"
_UTTERANCE_ID = r"(?=[\w.-]{0,80}\d)(?:[^\W_]{1,40}_|\w{1,40}-\d{1,20}-(?=\d))[\w.-]{1,80}"
# Noises and tags in brackets, a speaker's name, time stamps, and the ids of Kaldi's and NIST's utterances.
_NOT_SAID = (
    r"\[[^\[\]\n]{0,60}\]|</?[A-Za-z][^<>\n]{0,200}>|\{[^{}\n]{0,60}\}|\((?:[^\W\d]{1,20} ){0,2}[^\W\d]{1,20}\)"
    rf"|(?m:^(?:{_SPEAKER}(?::(?!\S)|{_STAMP_ENDING_LINE})|{_STAMP_ENDING_LINE}|{_UTTERANCE_ID}(?!\S)))"
    r"|\((?=[^\s()]{0,80}\d)[\w.-]{2,80}\)(?=[ \t]*(?:[\r\n]|\Z))"
    r"|[\[(]?\d\d?:\d\d:\d\d(?:[.,]\d+)?[\])]?|%HESITATION"
)
_LETTERS = r"\w[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]*"  # with combining marks
_WRITTEN = rf"(?:[$€£]|(?<!\S)[-−.](?=\d))?{_LETTERS}(?:(?:[-'’./@&]|\.?['’]|(?<=\d)[,:](?=\d)){_LETTERS})*[%+#]*|[&%]"
_USUAL = r"[a-z]++(?=[ ,])"  # tried first, for speed
_PIECE = re.compile(f"(?! )({_USUAL}|(?:{_NOT_SAID})()|{_WRITTEN})")
_SENTENCE_END = re.compile(r"(?<!\.)[.?!](?!\.)")
_PAUSE = re.compile(r"\.\.|[…—–-]")
_DIGITS_OR_LETTERS = re.compile(r"\d[\d.]*(?:(?:st|nd|rd|th|s)\b)?|[^\d:/,]+")

_UNSAID = FILLERS - {"oh"}  # which is a word in "oh no", and a digit
_PRONOUNS = "it that he she there what here who where how"
_SAME_AS = SAID_ALIKE | {
    **{"won't": "will not", "can't": "can not", "cannot": "can not", "shan't": "shall not", "ain't": "ain't"},
    **{"let's": "let us", "gonna": "going to", "wanna": "want to", "gotta": "got to", "kinda": "kind of"},
    **{"sorta": "sort of", "dunno": "do not know", "cause": "because", "cuz": "because", "til": "till"},
    **{"mr": "mister", "mrs": "missus", "dr": "doctor", "prof": "professor", "vs": "versus", "etc": "et cetera"},
    **{"etcetera": "et cetera", "&": "and", "%": "percent", "+": "plus", "@": "at", "-": "minus"},
    **{"mg": "milligrams", "kg": "kilograms", "ml": "milliliters", "km": "kilometers", "cm": "centimeters"},
    **{f"{pronoun}'s": f"{pronoun} is" for pronoun in _PRONOUNS.split()},
}
_ENDINGS = {"n't": "not", "'re": "are", "'ll": "will", "'ve": "have", "'m": "am", "'d": "would"}
_PERFECT = {"is": "has", "would": "had"}  # what 's and 'd stand for before these words:
_PARTICIPLES = frozenset(("been", "got", "gone"))
_CURRENCIES = "$€£"
_WITHIN_NUMBERS = frozenset(("and", "a", "point", "oh", "double", "triple", "minus", "per", *_CURRENCIES))
_AFTER_NUMBERS = frozenset(
    ("percent", "cent", "cents", "dollar", "dollars", "euro", "euros", "pound", "pounds", "half")
)
_LONGEST_NUMBER = 24  # words; a longer run is a list, or a recogniser's loop


class Spoken(NamedTuple):
    """For each word, where its written form starts and ends in `text`. Several words may share one form."""

    text: str
    words: list[str]
    starts: list[int]
    ends: list[int]
    marks: list[int]


class _Form(NamedTuple):
    """The words of one written form, with their marks."""

    words: tuple[str, ...]
    marks: tuple[int, ...]


_NOTHING = _Form((), ())


def spoken(text: str) -> Spoken:
    pieces = _PIECE.split(text)
    unsaid = pieces[2::3]
    del pieces[2::3]
    gaps, offsets = pieces[::2], list(accumulate(map(len, pieces)))
    forms = [_said_as(form) if flag is None else _NOTHING for form, flag in zip(pieces[1::2], unsaid, strict=True)]
    words, marks = list[str](), list[int]()
    for form in forms:
        words += form.words
        marks += form.marks
    counts = [len(form.words) for form in forms]
    marks.append(0)  # for what follows the last word
    marks[0] |= FULL_STOP
    for gap, count, first in zip(gaps, counts, accumulate(counts, initial=0), strict=False):
        if gap != " " or not count:
            marks[first] |= _marks_of_gap(gap) | HESITATION * (not count)
    marks.pop()
    for place in [place for place, word in enumerate(words) if word in _PARTICIPLES]:
        if place and marks[place - 1] & CONTINUES:
            words[place - 1] = _PERFECT.get(words[place - 1], words[place - 1])
    starts, ends = np.repeat([offsets[:-1:2], offsets[1::2]], counts, 1).tolist()
    said, numbers = Spoken(text, words, starts, ends, marks), [at for at, mark in enumerate(marks) if mark & NUMBER]
    return _with_numbers_in_digits(said, numbers) if numbers else said


def written_forms(said: Spoken, begin: int, stop: int) -> list[tuple[int, int]]:
    """Where each written form among these words begins and stops."""
    return list(pairwise([*(word for word in range(begin, stop) if not said.marks[word] & CONTINUES), stop]))


@lru_cache(maxsize=1_000)
def _marks_of_gap(gap: str) -> int:
    ends_sentence = _SENTENCE_END.search(gap) is not None or "\n\n" in gap.replace("\r", "")
    return FULL_STOP * ends_sentence | COMMA * ("," in gap) | HESITATION * (_PAUSE.search(gap) is not None)


@lru_cache(maxsize=100_000)
def _said_as(written: str) -> _Form:
    if written.isascii() and written.isalpha():
        words = list(_in_full(written.lower()))
    else:
        plain = "".join(c for c in unicodedata.normalize("NFD", written) if not "\u0300" <= c <= "\u036f")
        parts = (part for word in written_words(plain) for part in _DIGITS_OR_LETTERS.findall(word))
        words = [word for part in parts for word in _in_full(part)]
    first = CAPITAL * written[0].isupper()
    marks = ((CONTINUES if place else first) | NUMBER * _is_number(word) for place, word in enumerate(words))
    return _Form(tuple(words), tuple(marks))


def _in_full(word: str) -> Iterator[str]:
    if word in _SAME_AS:
        yield from _SAME_AS[word].split()
    elif "'" in word and (ending := next(filter(word.endswith, _ENDINGS), None)) and word != ending:
        yield from (word.removesuffix(ending), _ENDINGS[ending])
    elif word not in _UNSAID:
        yield _american_spellings()(word, word)


@cache
def _american_spellings() -> Callable[[str, str], str]:
    from whisper_normalizer.english import EnglishSpellingNormalizer

    pairs: dict[str, str] = EnglishSpellingNormalizer().mapping
    return {british: american for british, american in pairs.items() if american.isalpha()}.get


def _is_number(word: str) -> bool:
    return word[0].isdecimal() or word in number_normaliser().numerals


def _with_numbers_in_digits(said: Spoken, numbers: Sequence[int]) -> Spoken:
    """A number of several words becomes one, so that "twenty per cent" and "20%" are the same."""
    words, starts, ends, marks = list[str](), list[int](), list[int](), list[int]()

    def copy(begin: int, stop: int) -> None:
        words.extend(said.words[begin:stop])
        starts.extend(said.starts[begin:stop])
        ends.extend(said.ends[begin:stop])
        marks.extend(said.marks[begin:stop])

    done = 0
    for first, stop in _number_runs(said, numbers):
        copy(done, first)
        mark, done = said.marks[first], stop
        for word in _in_digits(" ".join(said.words[first:stop])):
            words.append(word)
            starts.append(said.starts[first])
            ends.append(said.ends[stop - 1])
            marks.append(mark | NUMBER * any(map(str.isdecimal, word)))
            mark = CONTINUES
    copy(done, len(said.words))
    return Spoken(said.text, words, starts, ends, marks)


def _number_runs(said: Spoken, numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Runs of words that may be one number, taking in the whole of each written form."""
    words, marks, stop = said.words, said.marks, 0
    for number in numbers:
        if number < stop:
            continue
        first = number - (number > stop and words[number - 1] == "minus")
        while marks[first] & CONTINUES:
            first -= 1
        stop = number + 1
        for place in range(stop, len(words)):
            is_part = marks[place] & NUMBER or words[place] in _AFTER_NUMBERS
            if marks[place] & CONTINUES:
                stop += place == stop
            elif place - first >= _LONGEST_NUMBER or marks[place] & (FULL_STOP | COMMA):
                break
            elif is_part and _belongs(words[place - 1], words[place], words[stop - 1], place - stop):
                stop = place + 1
            elif is_part or words[place] not in _WITHIN_NUMBERS:
                break
        yield first, stop


def _belongs(previous: str, word: str, last_part: str, links: int) -> bool:
    """Whether a word goes on with a number that ended `links` words before, on `last_part`."""
    if last_part[0].isdecimal() or word[0].isdecimal():  # digits are a whole number already
        return word in _AFTER_NUMBERS or word in number_normaliser().multipliers or previous == "point"
    if previous == "and":
        return links == 1 and last_part in number_normaliser().multipliers
    if word == "half" or previous == "a":
        return word == "half" and previous == "a"
    return previous not in ("minus", *_CURRENCIES) and (previous != "per" or word == "cent")


@lru_cache(maxsize=10_000)
def _in_digits(run: str) -> list[str]:
    written = number_normaliser().in_digits(re.sub(f"([{_CURRENCIES}]) ", r"\1", run))
    return written.split() or [run]
