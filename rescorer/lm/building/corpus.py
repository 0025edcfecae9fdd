"""Training text as word ids."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array, kernel
from rescorer.kernels.intrinsics import stack_block
from rescorer.lm.building.new_words import GrowingVocabulary, word_id
from rescorer.lm.building.spool import Kept, Spool
from rescorer.lm.encoding import encode_lines
from rescorer.lm.scanning import PADDING, find_tokens
from rescorer.lm.tokenization import Tokenization, each_text, filled_lines
from rescorer.lm.vocabulary import END, MARKERS, NEWLINE, START, UNKNOWN, Vocabulary, WordIndex

MAX_HELD_OUT_LINES = 10_000
_MAX_HELD_OUT_CHARACTERS = 2_000_000
_BATCH_CHARACTERS = 1 << 19
_IDS_AT_ONCE = 1 << 17
_TOKENS = 256


class Corpus:
    """One run of ids, kept in pieces, in which each sentence stands between <s> and </s>.

    Lines without a token are skipped, and so are the markers <s> and </s> if the text has its own.
    """

    def __init__(self, tokenization: Tokenization, spool: Spool) -> None:
        self.tokenization, self._spool = tokenization, spool
        self._words, self._counts = GrowingVocabulary(), np.zeros(len(MARKERS), np.int64)
        self._pieces: list[Kept] = []

    def add(self, lines: Iterable[str], most_tokens: float = math.inf) -> None:
        words, tokens = self._words, 0
        for batch in _batches(lines):
            buffer, place, previous = np.frombuffer(encode_lines(self.tokenization, batch), np.uint8), 0, END
            words.reserve(0, len(buffer))
            while place < len(buffer) - PADDING:
                ids = np.empty(min(_IDS_AT_ONCE, 2 * len(buffer)) + 2 * _TOKENS, np.int32)
                words.reserve(len(ids), 0)
                if len(words) + len(ids) > len(self._counts):
                    self._counts = np.pad(self._counts, (0, len(self._counts) + len(ids)))
                state = (words.index, words.used, self._counts)
                count, place, previous = _read_ids(*state, buffer, place, previous, ids)
                self._pieces.append(self._spool.keep(ids[:count].copy()))
                tokens += count
                if tokens > most_tokens:
                    raise LimitError(f"the text is longer than {most_tokens:,} tokens")

    def vocabulary(self, limit: int | None, min_count: int) -> tuple[Vocabulary, Array, Array]:
        """The words to keep, commonest first; the new id of each old one; and the count of each new one."""
        if not self._counts[END]:
            raise InputError("there is no text to train on: the corpus holds no words")
        counts, markers = self._counts[: len(self._words)], len(MARKERS)
        ranking = np.argsort(-counts[markers:], kind="stable") + markers
        kept = ranking[counts[ranking] >= min_count][:limit]
        new_ids = np.full(len(counts), UNKNOWN, np.int32)
        new_ids[:markers], new_ids[kept] = np.arange(markers), np.arange(len(kept)) + markers
        text = self._words.freeze().text
        ends = np.flatnonzero(text == NEWLINE) + 1
        chosen = np.concatenate((np.arange(markers), kept))
        lengths = np.diff(ends, prepend=0)[chosen]
        places = np.repeat(ends[chosen] - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        return Vocabulary(text[places]), new_ids, np.bincount(new_ids, counts, len(chosen))

    def runs(self, length: int, overlap: int) -> Iterator[Array]:
        """The ids in runs of about `length`, each after the last `overlap` ids of the one before."""
        waiting, size = [np.full(overlap, END, np.int32)], 0
        for piece in self._pieces:
            waiting.append(piece.read())
            size += len(piece)
            if size >= length or piece is self._pieces[-1]:
                run = np.concatenate(waiting)
                waiting, size = [run[len(run) - overlap :]], 0
                yield run


def set_aside(
    lines: Iterable[str], held_out: list[str], every: int = 10, most: int = MAX_HELD_OUT_LINES
) -> Iterator[str]:
    """All but one line in `every`, which goes to `held_out` until that has enough."""
    characters = 0
    for number, line in enumerate(filled_lines(lines), 1):
        is_full = len(held_out) == most or characters > _MAX_HELD_OUT_CHARACTERS
        if number % every or is_full or not isinstance(line, str):  # the corpus words the error
            yield line
        else:
            held_out.append(line)
            characters += len(line)


def _batches(lines: Iterable[str]) -> Iterator[list[str]]:
    remaining, size = each_text(lines), 1
    while batch := list(islice(remaining, size)):
        yield batch  # its texts have been checked by the time we resume
        size = min(_BATCH_CHARACTERS * size // (sum(map(len, batch)) + size) + 1, 8 * size)


@kernel
def _read_ids(
    index: WordIndex, used: Array, counts: Array, buffer: Array, place: int, previous: int, ids: Array
) -> tuple[int, int, int]:
    """Fill `ids` from `place` on. Returns how many there are, the next place, and the last id."""
    count, starts, ends = 0, stack_block(np.int64), stack_block(np.int64)
    while place < len(buffer) - PADDING and count + 2 * _TOKENS <= len(ids):
        tokens, place = find_tokens(buffer, place, starts, ends, _TOKENS)
        for token in range(tokens):
            if buffer[starts[token]] == NEWLINE:
                word = END
                if previous == END:
                    continue
            else:
                word = word_id(index, used, buffer, starts[token], ends[token], True)
                if word in (START, END):
                    continue
                if previous == END:
                    ids[count] = START
                    count += 1
            ids[count], previous = word, word
            counts[word] += 1
            count += 1
    return count, place, previous
