"""Texts as lines of bytes in which `scanning` finds the tokens without knowing Unicode."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from rescorer.errors import InputError
from rescorer.kernels import Array, kernel, step
from rescorer.kernels.intrinsics import bytes_between, load_eight, trailing_zeros
from rescorer.lm.scanning import PADDING
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import NEWLINE
from rescorer.text.words import fold, normalised_words

# By code point, the UTF-8 of what `text.words` makes of a character. The table fills as characters are met, 0 standing
# for the others. A line with a character whose neighbours matter is marked, and left to Python.
_FOLDED = np.zeros(0x110000, np.uint32)
_MARK, _SPACE, _APOSTROPHE, _OPENING = b"\x01 '<"
_UNKNOWN, _START, _END = (int.from_bytes(marker, "little") for marker in (b"<unk>", b"<s>", b"</s>"))
_ENDING = " " * PADDING
_LONGEST_SHIFT = 64
_WORDS, _CHARACTERS = Tokenization.WORDS, Tokenization.CHARACTERS  # looking a member up is slow


def encode_lines(tokenization: Tokenization, texts: Sequence[str]) -> bytearray:
    """A line for each text, with spaces between its tokens, and then `PADDING` spaces."""
    try:
        if "\n" in texts[0]:  # as in lines from a file; any other newline is found by counting
            texts = [str.replace(text, "\n", " ") for text in texts]
        encoded = bytearray("\n".join([*texts, _ENDING]), "utf-8", "replace")
    except TypeError:
        strange = next(text for text in texts if not isinstance(text, str))
        raise InputError(f"a text must be a string, not {type(strange).__name__}") from None
    if tokenization is _CHARACTERS:
        return encode_lines(Tokenization.WHITESPACE, [" ".join(tokenization.split(text)) for text in texts])
    is_words = tokenization is _WORDS
    if (_normalise(encoded, _FOLDED) if is_words else encoded.count(NEWLINE)) > len(texts):
        return encode_lines(tokenization, [text.replace("\n", " ") for text in texts])
    return _finish_marked_lines(encoded, texts) if is_words and _MARK in encoded else encoded


def _finish_marked_lines(encoded: bytearray, texts: Sequence[str]) -> bytearray:
    lines = encoded.split(b"\n")
    marked = [number for number, line in enumerate(lines) if _MARK in line]
    characters = set("".join([texts[number] for number in marked]))
    if met := [character for character in characters if not _FOLDED[ord(character)]]:
        _FOLDED[[ord(character) for character in met]] = [_folded(character) for character in met]
        return encode_lines(Tokenization.WORDS, texts)
    for number in marked:
        lines[number][:] = " ".join(Tokenization.WORDS.split(texts[number])).encode()
    return bytearray(b"\n").join(lines)


def _folded(character: str) -> int:
    folded, size = fold(character), len(character.encode("utf-8", "replace"))
    # Marks and Korean jamo compose, joiners count only inside words, and a capital sigma has two lower cases.
    is_jamo = "\u1100" <= character <= "\u11ff"
    if len(folded) != 1 or unicodedata.category(folded)[0] == "M" or is_jamo or character in "\u200c\u200dΣ":
        return _MARK
    encoded = folded.encode() if folded == "'" or normalised_words(folded) else b" " * size
    return int.from_bytes(encoded, "little") if len(encoded) == size or folded == "'" else _MARK


@kernel
def _normalise(encoded: bytearray, table: Array) -> int:
    """Turn padded UTF-8 into normalised words and spaces, in place. Returns the number of lines."""
    text, lines = np.frombuffer(encoded, np.uint8), 0
    length = len(text) - PADDING
    for place in range(len(text)):  # without a branch, so that it is vectorised
        byte = text[place]
        is_capital = np.uint8(byte - 65) < np.uint8(26)
        is_kept = (np.uint8(byte - 97) < np.uint8(26)) | (np.uint8(byte - 47) <= np.uint8(10)) | (np.int8(byte) < 0)
        is_kept |= (byte == NEWLINE) | (byte == _APOSTROPHE) | (byte == _OPENING) | (byte == _OPENING + 2)
        text[place] = np.uint8(byte * (is_kept | is_capital)) | np.uint8(32 * (not is_kept))
    # Letters and digits are settled. Of the rest, apostrophes come last, since they depend on both neighbours.
    done = 0
    for block in range(0, length, 64):
        bits = bytes_between(text, block, 0xC0, 0xFF) | bytes_between(text, block, 47, 47)
        bits |= bytes_between(text, block, 60, 62)
        while bits:
            place, bits = block + trailing_zeros(bits), bits & (bits - 1)
            if place >= done:
                done = _fold_character(text, place, table) if text[place] >= 128 else _keep_marker(text, place)
    for block in range(0, length, 64):
        bits = bytes_between(text, block, 10, 10)
        while bits:
            lines, bits = lines + 1, bits & (bits - 1)
        bits = bytes_between(text, block, 39, 39)
        while bits:
            place, bits = block + trailing_zeros(bits), bits & (bits - 1)
            if place == 0 or text[place - 1] <= _SPACE or text[place + 1] <= _SPACE or text[place + 1] == _APOSTROPHE:
                text[place] = _SPACE
    return lines


@step
def _fold_character(text: Array, place: int, table: Array) -> int:
    size = 2 + int(text[place] >= 0xE0) + int(text[place] >= 0xF0)
    code = np.int64(text[place]) & (0x7F >> size)
    for more in range(place + 1, place + size):
        code = code << 6 | np.int64(text[more]) & 0x3F
    folded = np.int64(table[code])
    if folded == _APOSTROPHE:  # it is shorter than the curly one, so the start of its word moves up
        text[place + size - 1], source = _APOSTROPHE, place
        while source > 0 and text[source - 1] > _SPACE and source > place - _LONGEST_SHIFT:
            source -= 1
            text[source + size - 1] = text[source]
        for gap in range(source, source + size - 1):
            text[gap] = _SPACE if source > place - _LONGEST_SHIFT else _MARK
    else:
        for byte in range(size):
            text[place + byte] = folded >> 8 * byte & 0xFF if folded > _MARK else _MARK
    return place + size


@step
def _keep_marker(text: Array, place: int) -> int:
    """Blank a bracket or slash, unless a marker starts there."""
    eight = load_eight(text, place)
    size = 5 * (eight & 0xFFFFFFFFFF == _UNKNOWN) + 4 * (eight & 0xFFFFFFFF == _END) + 3 * (eight & 0xFFFFFF == _START)
    if size == 0:
        text[place] = _SPACE
    elif text[place + size] > _SPACE or (place > 0 and text[place - 1] > _SPACE):
        text[place] = _MARK  # there is no room for a space beside it
    return place + max(int(size), 1)
