"""Stretches of prose with errors put in, and what each error should be: the proofreader's lessons.

The errors are more varied than real ones. The judges learn afterwards how likely each kind is.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recipes.english_text import Document
from recipes.synthetic_errors import Corrupter
from rescorer.judging.pieces import CASES, WINDOW, Pieces
from rescorer.text.casing import match_case

NO_PIECE = -1
_RATES = (0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3)  # the share of a stretch's words that are tried for an error
_SHORT_WORDS, _LONG_WORDS = 0.75, 1.6  # times that rate: there is less to learn about short words
_SPOKEN_SHARE = 0.3
_PLAIN_WORD = re.compile(r"""(["“(]?(?:[A-Za-z]+-)*)([A-Za-z]+(?:['’][a-z]+)?)((?:-[A-Za-z]+)*[,.;:!?"”)]*)""")
_NOT_SPOKEN = re.compile(r"[^\w\s']|(?<!\w)'|'(?!\w)")
_ENDINGS = ("", "", "", "s", "s", "es", "'s", "d", "ed", "ing", "ly", "e", "y", "ies", "ied", "n", "er")


class Stretch(NamedTuple):
    codes: list[int]
    errors: list[tuple[int, int, int, int]]  # the pieces `start:stop`, and the first and last piece of what is right


class Lessons:
    def __init__(self, documents: Sequence[Document], corrupter: Corrupter, pieces: Pieces) -> None:
        self._documents, self._corrupter, self._pieces, self._random = documents, corrupter, pieces, corrupter.random
        self._codes = lru_cache(1 << 18)(pieces.of)

    def batches(self, seed: int, size: int) -> Iterator[np.ndarray]:
        """int32 (4, stretches, pieces) of about `size` pieces: codes, whether wrong, and the first and last pieces."""
        self._random.seed(seed)
        pool: list[Stretch] = []
        while True:
            pool += (self.stretch() for _ in range(size))
            pool.sort(key=lambda one: -len(one.codes))  # so that a batch needs little padding
            batches = []
            while pool and (count := size // len(pool[0].codes)) <= len(pool):
                batches.append(_padded(pool[:count]))
                del pool[:count]
            self._random.shuffle(batches)
            yield from batches

    def stretch(self) -> Stretch:
        is_spoken, words = self._corrupter.chance(_SPOKEN_SHARE), self._words()
        if self._corrupter.chance(0.6 if is_spoken else 0.06):
            words = _NOT_SPOKEN.sub(" ", " ".join(words).lower().replace("’", "'")).split()
        elif self._corrupter.chance(0.08):
            words = list(map(self._random.choice([str.lower, str.lower, str.capitalize, str.upper]), words))
        rate, codes, errors, place = self._random.choice(_RATES), [self._pieces.start], [], 0
        while place < len(words) and len(codes) < WINDOW:
            is_tried = self._random.random() < rate * (_SHORT_WORDS if len(words[place]) <= 3 else _LONG_WORDS)
            parts = _PLAIN_WORD.fullmatch(words[place]) if is_tried else None
            following = _PLAIN_WORD.fullmatch(words[place + 1]) if parts and place + 1 < len(words) else None
            pair = [parts[2], following[2]] if following and not parts[3] and not following[1] else []
            wrong, taken = self._error(parts[2], pair, is_spoken) if parts else (None, 1)
            meant = " ".join(pair) if taken == 2 else parts and parts[2]
            if wrong and wrong != meant.lower().replace("’", "'"):
                codes += self._codes(parts[1])
                typed, right = self._codes(match_case(wrong, parts[2])), self._codes(meant)
                errors.append((len(codes), len(codes) + len(typed), right[0] // CASES, right[-1] // CASES))
                codes += typed + self._codes((following if taken == 2 else parts)[3])
                place += taken
            else:
                codes += self._codes(words[place])
                place += 1
        return Stretch([*codes[: WINDOW - 1], self._pieces.end], [error for error in errors if error[1] < WINDOW])

    def _words(self) -> list[str]:
        """A sentence, a few of them, a window on a long text, or a heading's worth."""
        document, draw = self._random.choice(self._documents), self._random.random()
        start = self._random.randrange(len(document))
        if draw < 0.45:
            return document[start].split()
        words = " ".join(document[max(start - 2, 0) : start + 2]).split()
        if draw < 0.6:
            return words
        start = self._random.randrange(len(words) // 2 + 1)
        return words[start : start + (self._random.randint(12, 70) if draw < 0.88 else self._random.randint(1, 8))]

    def _error(self, written: str, pair: list[str], is_spoken: bool) -> tuple[str | None, int]:
        """What stands for the word, or for it and the next; and for how many."""
        corrupter, word, pair = self._corrupter, written.lower().replace("’", "'"), [one.lower() for one in pair]
        if pair and corrupter.chance(0.5 if "".join(pair) in corrupter.near_sounds else 0.015):
            return "".join(pair), 2
        if "'" in word and corrupter.chance(0.6):
            return word.replace("'", "" if corrupter.chance(0.9) else " "), 1
        if len(word) > 4 and corrupter.chance(0.25) and (broken := corrupter.broken(word)):
            return broken, 1
        if is_spoken and corrupter.chance(0.12):
            heard = pair if pair and corrupter.chance(0.5) else [word]
            return corrupter.resegment(heard, self._random.choice([1, 2]) + (len(heard) == 1)), len(heard)
        if written[0].isupper() and corrupter.chance(0.5):
            return None, 1
        if corrupter.chance(min(0.03 * len(word), 0.4) * (0.5 if is_spoken else 1)):
            return self._misspelt(word), 1
        if len(word) > 2 and corrupter.chance(0.12):
            return self._other_form(word), 1
        return self._near(word, corrupter.near_sounds if is_spoken and corrupter.chance(0.8) else corrupter.confused), 1

    def _misspelt(self, word: str) -> str:
        corrupter = self._corrupter
        if word in corrupter.listed and corrupter.chance(0.5):
            return corrupter.pick(corrupter.listed[word])
        wrong = corrupter.slip(word)
        return corrupter.slip(wrong) if len(word) > 4 and corrupter.chance(0.2) else wrong

    def _other_form(self, word: str) -> str | None:
        for _ in range(8):
            old, new = (
                self._random.choice([end for end in _ENDINGS if word.endswith(end)]),
                self._random.choice(_ENDINGS),
            )
            stem = word.removesuffix(old)
            if old != new and len(stem) > 2 and stem + new in self._corrupter.phones:
                return stem + new
        return None

    def _near(self, word: str, table: dict[str, tuple[list[str], list[float]]]) -> str | None:
        """Half the time, unlikely neighbours are favoured too."""
        if word not in table:
            return None
        others, weights = table[word]
        return self._random.choices(others, weights if self._corrupter.chance(0.5) else map(math.sqrt, weights))[0]


def _padded(stretches: Sequence[Stretch]) -> np.ndarray:
    batch = np.zeros((4, len(stretches), len(stretches[0].codes)), np.int32)
    codes, wrong, first, last = batch
    first[:] = last[:] = NO_PIECE
    for row, stretch in enumerate(stretches):
        codes[row, : len(stretch.codes)] = stretch.codes
        for start, stop, opening, closing in stretch.errors:
            wrong[row, start:stop], first[row, start], last[row, stop - 1] = 1, opening, closing
    return batch
