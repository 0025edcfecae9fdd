"""A vocabulary that kernels add to while they read."""

import numpy as np

from rescorer.kernels import Array, read_only, step
from rescorer.lm.vocabulary import (
    ID_MASK,
    NEWLINE,
    UNKNOWN,
    Vocabulary,
    check_vocabulary_size,
    empty_entries,
    fill_entry,
    index_words,
    word_entry,
    word_head,
    word_home,
)

_CAPITAL_UNKNOWN = int.from_bytes(b"<UNK>", "little")


class GrowingVocabulary:
    """`entries` and `text` are those of a `WordIndex`; `used` holds the numbers of words and of bytes so far."""

    def __init__(self) -> None:
        markers = Vocabulary.of([])
        self.entries, self.text = np.zeros(0, np.int64), markers.text.copy()
        self.used = np.array([len(markers), len(self.text)])

    def __len__(self) -> int:
        return int(self.used[0])

    def reserve(self, words: int, text_bytes: int) -> None:
        """Make room for this many more. Kernels do not check."""
        count, length = self.used.tolist()
        check_vocabulary_size(count, length)
        if length + text_bytes > len(self.text):
            self.text = np.concatenate((self.text[:length], np.zeros(length + text_bytes, np.uint8)))
        if 4 * (count + words) > len(self.entries):
            self.entries = empty_entries(count + words)
            index_words(self.entries, read_only(self.text[:length]))

    def freeze(self) -> Vocabulary:
        return Vocabulary(self.text[: self.used[1]].copy())


@step
def word_id(entries: Array, text: Array, used: Array, buffer: Array, start: int, end: int, add: bool) -> int:
    """The id of the word in `buffer[start:end]`. A new one is added, or else gives -1."""
    head = word_head(buffer, start, end)
    entry = word_entry(entries, text, buffer, start, end, head, word_home(entries, buffer, start, end, head))
    if entries[entry + 1] == 0:
        if head == _CAPITAL_UNKNOWN:
            return UNKNOWN
        if not add:
            return -1
        offset, length = used[1], end - start
        for place in range(length):
            text[offset + place] = buffer[start + place]
        text[offset + length] = NEWLINE
        fill_entry(entries, entry, head, offset, length, used[0] & ID_MASK)
        used[0], used[1] = used[0] + 1, offset + length + 1
    word: int = entries[entry + 1] & ID_MASK
    return word
