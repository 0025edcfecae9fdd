"""Words and their ids: the words as one run of UTF-8, and a hash index that kernels search by bytes."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, kernel, read_only, step
from rescorer.lm.intrinsics import load_eight
from rescorer.lm.layout import MAX_WORDS

UNKNOWN, START, END = 0, 1, 2
MARKERS = ("<unk>", "<s>", "</s>")
NEWLINE = 10
ID_MASK = MAX_WORDS - 1
_MIXER = 0x9E3779B97F4A7C15


class WordIndex(NamedTuple):
    # int64 pairs: a word's first eight bytes, then its offset in `text` << 32 | min(its length, 255) << 24 | its id.
    entries: Array
    text: Array  # uint8: each word and a newline, by id


@step
def word_head(buffer: Array, start: int, end: int) -> int:
    """Up to eight bytes of `buffer[start:end]` as a number."""
    head = 0
    if start + 8 <= len(buffer):
        head = load_eight(buffer, start) & (-1 if end - start >= 8 else (1 << 8 * (end - start)) - 1)
    else:
        for place in range(end - 1, start - 1, -1):
            head = head << 8 | int(np.int64(buffer[place]))
    return head


@step
def word_home(entries: Array, buffer: Array, start: int, end: int, head: int) -> int:
    """The entry at which the search for a word begins."""
    mixed = np.uint64(head) * np.uint64(_MIXER)
    for place in range(start + 8, end, 8):
        mixed = (mixed ^ mixed >> np.uint64(29) ^ np.uint64(word_head(buffer, place, end))) * np.uint64(_MIXER)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(_MIXER)
    return int(np.int64(mixed >> np.uint64(32)) & (len(entries) - 2))


@step
def word_entry(entries: Array, text: Array, buffer: Array, start: int, end: int, head: int, entry: int) -> int:
    """Searching from `entry`: the entry that holds a word, or the empty one where it belongs."""
    length = end - start
    while entries[entry + 1] != 0:
        details = entries[entry + 1]
        if entries[entry] == head and (details >> 24) & 255 == min(length, 255):
            offset, same = details >> 32, 8
            if length < 255 or (offset + length < len(text) and text[offset + length] == NEWLINE):
                while same < length and (
                    word_head(text, offset + same, offset + length) == word_head(buffer, start + same, end)
                ):
                    same += 8
            if same >= length:
                break
        entry = (entry + 2) & (len(entries) - 2)
    return entry


@step
def find_word(index: WordIndex, buffer: Array, start: int, end: int) -> int:
    """The id of the word whose UTF-8 is `buffer[start:end]`; 0 if it is unknown."""
    head = word_head(buffer, start, end)
    home = word_home(index.entries, buffer, start, end, head)
    word: int = index.entries[word_entry(index.entries, index.text, buffer, start, end, head, home) + 1] & ID_MASK
    return word


@step
def fill_entry(entries: Array, entry: int, head: int, offset: int, length: int, word: int) -> None:
    entries[entry], entries[entry + 1] = head, offset << 32 | min(length, 255) << 24 | word


@kernel
def index_words(entries: Array, text: Array) -> None:
    start = word = 0
    for end in range(len(text)):
        if text[end] == NEWLINE:
            head = word_head(text, start, end)
            entry = word_entry(entries, text, text, start, end, head, word_home(entries, text, start, end, head))
            fill_entry(entries, entry, head, start, end - start, word)
            start, word = end + 1, word + 1


def empty_entries(words: int) -> Array:
    """An index that `words` words fill by half at most."""
    return np.zeros(4 << words.bit_length(), np.int64)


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
        entries = empty_entries(len(self))
        index_words(entries, self.text)
        return WordIndex(read_only(entries), self.text)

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
