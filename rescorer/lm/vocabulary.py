"""Words and their ids: the words as one run of UTF-8, and a hash index that kernels search by bytes."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, kernel, read_only, step
from rescorer.kernels.intrinsics import inlined, load_eight
from rescorer.lm.layout import MAX_WORDS

UNKNOWN, START, END = 0, 1, 2
MARKERS = ("<unk>", "<s>", "</s>")
NEWLINE = 10
_MIXER = 0x9E3779B97F4A7C15


class WordIndex(NamedTuple):
    entries: Array  # int32, a hash table: each word's id plus one
    keys: Array  # int64 by id: a word's first eight bytes, its next eight, and its offset in `text` << 32 | its length
    text: Array  # uint8: each word and a newline, by id


@inlined
def word_bytes(buffer: Array, start: int, end: int) -> int:
    """Up to eight bytes of `buffer[start:end]` as a number."""
    number = 0
    if start + 8 <= len(buffer):
        half = 4 * min(max(end - start, 0), 8)  # two shifts, since one cannot move all 64 bits out
        number = load_eight(buffer, start) & ~(-1 << half << half)
    else:
        for place in range(end - 1, start - 1, -1):
            number = number << 8 | int(np.int64(buffer[place]))
    return number


@inlined
def word_key(index: WordIndex, buffer: Array, start: int, end: int) -> tuple[int, int, int]:
    """A word's first eight bytes, its next eight, and the entry at which the search for it begins."""
    first, second = word_bytes(buffer, start, end), word_bytes(buffer, start + 8, end)
    mixed = np.uint64(first) * np.uint64(_MIXER) + np.uint64(second)
    for place in range(start + 16, end, 8):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(_MIXER) + np.uint64(word_bytes(buffer, place, end))
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(_MIXER)
    return first, second, int(np.int64(mixed >> np.uint64(32)) & (len(index.entries) - 1))


@inlined
def word_entry(index: WordIndex, buffer: Array, start: int, end: int, first: int, second: int, entry: int) -> int:
    """Searching from `entry`: the entry that holds a word, or the empty one where it belongs."""
    entries, keys, length = index.entries, index.keys, end - start
    while entries[np.uint64(entry)]:
        key = 3 * (entries[np.uint64(entry)] - 1)
        where = load_eight(keys, key + 2)
        if not (load_eight(keys, key) ^ first) | (load_eight(keys, key + 1) ^ second) | (where & 0xFFFFFFFF) ^ length:
            offset, same = where >> 32, 16
            while same < length and (
                word_bytes(index.text, offset + same, offset + length) == word_bytes(buffer, start + same, end)
            ):
                same += 8
            if same >= length:
                break
        entry = (entry + 1) & (len(entries) - 1)
    return entry


@step
def find_word(index: WordIndex, buffer: Array, start: int, end: int) -> int:
    """The id of the word whose UTF-8 is `buffer[start:end]`; 0 if it is unknown."""
    first, second, home = word_key(index, buffer, start, end)
    word: int = max(index.entries[word_entry(index, buffer, start, end, first, second, home)] - 1, UNKNOWN)
    return word


@step
def enter_word(index: WordIndex, word: int, start: int, end: int) -> None:
    """Make `index.text[start:end]` findable."""
    first, second, entry = word_key(index, index.text, start, end)
    while index.entries[entry]:
        entry = (entry + 1) & (len(index.entries) - 1)
    index.entries[entry] = word + 1
    index.keys[3 * word], index.keys[3 * word + 1], index.keys[3 * word + 2] = first, second, start << 32 | end - start


@kernel
def _enter_words(index: WordIndex, length: int) -> None:
    start = word = 0
    for end in range(length):
        if index.text[end] == NEWLINE:
            enter_word(index, word, start, end)
            start, word = end + 1, word + 1


def index_words(text: Array, length: int, room: int) -> WordIndex:
    """An index of the words in `text[:length]`, with room for `room` in all."""
    index = WordIndex(np.zeros(2 << room.bit_length(), np.int32), np.zeros(3 * room, np.int64), text)
    _enter_words(index._replace(text=read_only(text)), length)
    return index


def check_vocabulary_size(words: int, text_bytes: int) -> None:
    if words > MAX_WORDS or text_bytes >= 1 << 31:
        raise LimitError(f"a model holds at most {MAX_WORDS:,} different words, in 2 GB")


class Vocabulary:
    """The words of a model. Ids 0, 1 and 2 are always <unk>, <s> and </s>."""

    def __init__(self, text: Array) -> None:
        self.text = read_only(text)
        self._size = int(np.count_nonzero(text == NEWLINE))
        check_vocabulary_size(self._size, len(text))

    @classmethod
    def of(cls, words: Iterable[str]) -> "Vocabulary":
        """The markers, then each of `words` once."""
        unique = dict.fromkeys((*MARKERS, *words))
        text = "\n".join((*unique, "")).encode()
        if "" in unique or text.count(b"\n") != len(unique):
            raise InputError("a word cannot be empty or hold a line break")
        return cls(np.frombuffer(text, np.uint8))

    def __reduce__(self) -> tuple[type, tuple[Array]]:
        return Vocabulary, (self.text,)

    def __len__(self) -> int:
        return self._size

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and (word == MARKERS[UNKNOWN] or bool(self.ids([word])[0]))

    @cached_property
    def words(self) -> list[str]:
        return self.text.tobytes().decode(errors="replace").split("\n")[:-1]

    @cached_property
    def index(self) -> WordIndex:
        """What `find_word` searches. It is built on first use rather than stored, so no file can corrupt it."""
        return WordIndex(*map(read_only, index_words(self.text, len(self.text), len(self))))

    def ids(self, words: Iterable[str]) -> Array:
        """int32 ids, 0 for unknown words."""
        encoded = [word.encode(errors="surrogatepass") for word in words]
        ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        ids = np.empty(len(encoded), np.int32)
        _find_words(self.index, np.frombuffer(b"".join(encoded), np.uint8), ends, ids)
        return ids


@kernel
def _find_words(index: WordIndex, buffer: Array, ends: Array, ids: Array) -> None:
    start = 0
    for number, end in enumerate(ends):
        ids[number], start = find_word(index, buffer, start, end), end
