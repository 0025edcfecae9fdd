"""A vocabulary that kernels add to while they read."""

import numpy as np

from rescorer.kernels import Array
from rescorer.kernels.intrinsics import inlined
from rescorer.lm.vocabulary import (
    NEWLINE,
    UNKNOWN,
    Vocabulary,
    WordIndex,
    check_vocabulary_size,
    enter_word,
    index_words,
    word_entry,
    word_key,
)

_CAPITAL_UNKNOWN = int.from_bytes(b"<UNK>", "little")


class GrowingVocabulary:
    """`used` holds the numbers of words and of bytes in `index` so far."""

    def __init__(self) -> None:
        markers = Vocabulary.of([])
        self.index = index_words(markers.text.copy(), len(markers.text), len(markers))
        self.used = np.array([len(markers), len(markers.text)])

    def __len__(self) -> int:
        return int(self.used[0])

    def reserve(self, words: int, text_bytes: int) -> None:
        """Make room for this many more. Kernels do not check."""
        count, length = self.used.tolist()
        check_vocabulary_size(count, length + text_bytes)
        if length + text_bytes > len(self.index.text):
            text = np.concatenate((self.index.text[:length], np.zeros(length + text_bytes, np.uint8)))
            self.index = self.index._replace(text=text)
        if 3 * (count + words) > len(self.index.keys):
            self.index = index_words(self.index.text, length, 2 * count + words)

    def freeze(self) -> Vocabulary:
        return Vocabulary(self.index.text[: self.used[1]].copy())


@inlined
def word_id(index: WordIndex, used: Array, buffer: Array, start: int, end: int, add: bool) -> int:
    """The id of the word in `buffer[start:end]`. A new one is added, or else gives -1."""
    first, second, home = word_key(index, buffer, start, end)
    word: int = index.entries[np.uint64(word_entry(index, buffer, start, end, first, second, home))] - 1
    if word < 0 and first == _CAPITAL_UNKNOWN:
        return UNKNOWN
    if word < 0 and add:
        word, offset, length = used[0], used[1], end - start
        for place in range(length):
            index.text[offset + place] = buffer[start + place]
        index.text[offset + length] = NEWLINE
        enter_word(index, word, offset, offset + length)
        used[0], used[1] = word + 1, offset + length + 1
    return word
