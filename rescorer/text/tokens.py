"""Finding the words of a batch of texts, with their places, their case and what stands between them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, Struct, fixed_kernel, read_only, step
from rescorer.text.hints import Markup

# What a token is like.
CAPITAL = 1  # its first letter is a capital
UPPER = 2  # all its letters are
MIXED = 4  # capitals inside, as in "iPad"
DIGITS = 8
CODE = 16  # part of an address, path, identifier or code span
PROTECTED = 32  # the caller forbids edits

# What stands before a token. From FULL_STOP up, the token opens a sentence.
SPACE, HYPHEN, LINE_BREAK, PUNCTUATION, FULL_STOP, PARAGRAPH, TEXT_START = range(7)

APOSTROPHES = "'’`´"

TOKEN = np.dtype([("start", "i4"), ("end", "i4"), ("flags", "i2"), ("gap", "i2")])

_OTHER, _BLANK, _LOWER, _CAPITAL, _DIGIT, _APOSTROPHE, _OPAQUE = range(7)
_HIDDEN_CODE, _HIDDEN_TAG = 0xFFFC, 0x1F
_NO_BREAK_SPACE = 0xA0
_CLASSIFIED = 0x20000
_SHORTEST_IN_PAIR = 4
_LONGEST_ROW = 500
# After these, a full stop does not end the sentence.
_TITLES = read_only(
    np.array(
        [int.from_bytes(word.encode()) for word in re.findall(r"\w+", "mr mrs ms dr st prof vs jr sr mt gen sen rev")]
    )
)


class TokenBatch(NamedTuple):
    """Texts end to end. Token offsets count from the start of the batch."""

    characters: Array  # uint32 code points
    text_offsets: Array  # int64 (texts + 1,): where each text begins in `characters`
    tokens: Array  # TOKEN records
    text_tokens: Array  # int64 (texts + 1,): the first token of each text


def tokenize(texts: Sequence[str], markup: Sequence[Markup] = ()) -> TokenBatch:
    """Words are runs of letters and digits, with inner apostrophes. A code span is part of one, and a tag none."""
    joined = "".join(texts)
    offsets = np.zeros(len(texts) + 1, np.int64)
    offsets[1:] = np.cumsum(list(map(len, texts))) if len(texts) != 1 else len(joined)
    characters = np.frombuffer(bytearray(joined.encode("utf-32-le", "surrogatepass")), np.uint32)
    for number, (code, tags) in enumerate(markup):
        if code or tags:
            own = characters[offsets[number] : offsets[number + 1]]
            for spans, symbol in ((code, _HIDDEN_CODE), (tags, _HIDDEN_TAG)):
                for start, end in spans:
                    own[start:end] = symbol
    tokens, text_tokens = np.empty(len(joined), TOKEN), np.empty(len(texts) + 1, np.int64)
    count = _scan(characters, offsets, _classes(), _TITLES, tokens, text_tokens)
    return TokenBatch(characters, offsets, tokens[:count], text_tokens)


def protect(tokenized: TokenBatch, spans: Sequence[tuple[int, int, int]]) -> TokenBatch:
    """A copy in which the tokens that touch these (text, start, end) are marked, and no edit reaches across one."""
    tokens, given = tokenized.tokens.copy(), np.array(spans, np.int64)
    begins, ends = tokenized.text_offsets[given[:, :1]], tokenized.text_offsets[given[:, :1] + 1]
    places = np.clip(given[:, 1:] + begins, begins, ends)
    firsts = np.searchsorted(tokens["end"], places[:, 0], "right")
    stops = np.searchsorted(tokens["start"], places[:, 1], "left")
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        tokens["flags"][first:stop] |= PROTECTED
        if first == stop < len(tokens) and tokens["gap"][first] == SPACE:
            tokens["gap"][first] = LINE_BREAK
    return tokenized._replace(tokens=tokens)


@cache
def _classes() -> Array:
    characters = np.arange(_CLASSIFIED + 1, dtype=np.uint32).view("U1")
    classes = np.zeros(len(characters), np.uint8)
    classes[np.strings.isspace(characters)] = _BLANK
    classes[np.strings.isalpha(characters)] = _LOWER
    classes[np.strings.isupper(characters)] = _CAPITAL
    classes[np.strings.isnumeric(characters)] = _DIGIT
    # Combining marks, soft hyphens and joiners belong to their word.
    classes[[code for code in range(0x300, 0x2100) if unicodedata.category(chr(code))[0] == "M"]] = _LOWER
    classes[[0xAD, 0x200B, 0x200C, 0x200D, 0x2060]] = _LOWER
    classes[list(map(ord, APOSTROPHES))] = _APOSTROPHE
    classes[_HIDDEN_CODE] = _OPAQUE
    return read_only(classes)


@step
def _class_at(characters: Array, classes: Array, position: int, stop: int) -> int:
    return classes[min(characters[position], _CLASSIFIED)] if position < stop else _BLANK


@fixed_kernel
def _scan(characters: Array, offsets: Array, classes: Array, titles: Array, tokens: Array, text_tokens: Array) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        text_tokens[text], position, stop = count, offsets[text], offsets[text + 1]
        while position < stop:
            # One chunk: a run without blanks, which is code as a whole or not at all.
            first_token, begin, code = count, position, False
            while _class_at(characters, classes, position, stop) != _BLANK:
                kind = _class_at(characters, classes, position, stop)
                if kind == _OTHER or kind == _APOSTROPHE:
                    if characters[position] == ord("|") and _is_in_table_row(characters, offsets[text], position):
                        break  # each cell is a chunk of its own
                    code |= _suggests_code(characters, classes, position, begin, stop, count > first_token)
                    position += 1
                    continue
                position = _read_token(characters, classes, position, stop, tokens[count])
                code |= tokens[count]["flags"] & DIGITS != 0
                tokens[count]["gap"] = TEXT_START
                if count > text_tokens[text]:
                    tokens[count]["gap"] = _gap(characters, classes, titles, tokens[count - 1], tokens[count])
                count += 1
            for index in range(first_token, count if code else 0):
                tokens[index]["flags"] |= CODE
            position += 1
    text_tokens[len(offsets) - 1] = count
    return count


@step
def _read_token(characters: Array, classes: Array, start: int, stop: int, token: Struct) -> int:
    end, capitals, lower, flags = start, 0, 0, 0
    while True:
        kind = _class_at(characters, classes, end, stop)
        if kind == _OPAQUE:  # with the letters on either side, as in "`fn`s"
            flags |= CODE
        elif kind == _CAPITAL:
            capitals += 1
            flags |= CAPITAL if end == start else MIXED
        elif kind == _LOWER:
            lower += 1
        elif kind == _DIGIT:
            flags |= DIGITS
        elif kind != _APOSTROPHE or not _LOWER <= _class_at(characters, classes, end + 1, stop) <= _DIGIT:
            break
        end += 1
    token["start"], token["end"] = start, end
    token["flags"] = flags & ~MIXED | UPPER if capitals and not lower else flags
    return end


@step
def _suggests_code(characters: Array, classes: Array, position: int, begin: int, stop: int, inner: bool) -> bool:
    """Whether this symbol marks its chunk as code. `inner` says that a token came before it."""
    symbol = characters[position]
    word_next = _LOWER <= _class_at(characters, classes, position + 1, stop) <= _DIGIT
    word_before = position > begin and _LOWER <= _class_at(characters, classes, position - 1, stop) <= _DIGIT
    if symbol == ord("@") or symbol == ord("\\") or symbol == ord("=") or symbol == ord("{") or symbol == ord("}"):
        return True
    if symbol == ord("/"):
        return word_next and not _is_word_pair(characters, classes, position, begin, stop)
    if symbol == ord("#") or symbol == ord("$") or symbol == ord("%") or symbol == ord("&") or symbol == ord("~"):
        return word_next
    if symbol == ord("."):  # but not an ellipsis
        return word_next and (position == begin or characters[position - 1] != ord("."))
    if symbol == ord("_"):  # but not single ones around a word for emphasis
        return (inner and word_next) or (position > begin and characters[position - 1] == ord("_"))
    if symbol == ord("(") or symbol == ord("["):  # a call or an index
        return word_before
    if symbol == ord(")") or symbol == ord("]"):  # a word that a bracket cuts, as in "[b]ecause"
        return word_before and word_next
    if symbol == ord("-"):  # a command's option
        return word_next and not inner and position - begin <= 1 and characters[begin] == ord("-")
    is_operator = symbol == ord("*") or symbol == ord("+") or symbol == ord(">") or symbol == ord("|")
    return inner and word_next and (is_operator or symbol == ord(":"))


@step
def _is_word_pair(characters: Array, classes: Array, slash: int, begin: int, stop: int) -> bool:
    """Whether the slash stands between just two longish words, as in "input/output", which is seldom a path."""
    start, end = slash, slash + 1
    while start > begin and _LOWER <= _class_at(characters, classes, start - 1, stop) <= _CAPITAL:
        start -= 1
    while _LOWER <= _class_at(characters, classes, end, stop) <= _CAPITAL:
        end += 1
    goes_on = (start > begin and characters[start - 1] == ord("-")) or (
        end < stop and (characters[end] == ord("/") or characters[end] == ord("-"))
    )
    return not goes_on and min(slash - start, end - slash - 1) >= _SHORTEST_IN_PAIR


@step
def _is_in_table_row(characters: Array, text_start: int, bar: int) -> bool:
    """Whether the line of this bar begins with one."""
    start = bar
    while start > max(bar - _LONGEST_ROW, text_start) and characters[start - 1] != ord("\n"):
        start -= 1
    return bool(characters[start] == ord("|"))


@step
def _gap(characters: Array, classes: Array, titles: Array, before: Struct, token: Struct) -> int:
    begin, end = before["end"], token["start"]
    if end - begin == 1 and (characters[begin] == ord(" ") or characters[begin] == _NO_BREAK_SPACE):
        return SPACE
    if end - begin == 1 and characters[begin] == ord("-"):
        return HYPHEN
    gap, line_breaks, stopped = LINE_BREAK, 0, False
    for position in range(begin, end):
        symbol = characters[position]
        if _class_at(characters, classes, position, end) == _BLANK:
            line_breaks += symbol == 10 or (symbol == 13 and characters[position + 1] != 10)
            gap = FULL_STOP if stopped else gap
            continue
        gap = max(gap, PUNCTUATION)
        if symbol == 33 or symbol == 63 or symbol == 0x2026:  # ! ? …
            stopped = True
        elif symbol == 46:
            stopped = position > begin or not _abbreviates(characters, titles, before)
    return PARAGRAPH if line_breaks > 1 else gap


@step
def _abbreviates(characters: Array, titles: Array, token: Struct) -> bool:
    if token["end"] - token["start"] > 4 or token["flags"] & DIGITS:
        return False
    spelling = 0
    for position in range(token["start"], token["end"]):
        spelling = spelling << 8 | characters[position] | 32
    found = spelling < 256 and spelling != 105  # an initial, but not "I"
    for title in titles:
        found |= title == spelling
    return found
