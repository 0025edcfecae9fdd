"""Text as the proofreader takes it: pieces of words in lower case, each with the case that its word had."""

import re
from collections.abc import Sequence
from functools import lru_cache

UNIT = re.compile(r"[^\W_]+|\S")  # a word or a mark, whose pieces do not depend on what stands around it
LOWER, CAPITALISED, UPPER, MIXED = range(4)
CASES = 4
WINDOW = 96  # the most pieces that are read together
_LONGEST_UNIT, _MOST_PIECES = 40, 10
_PLAIN_MARKS = str.maketrans("‘’ʼ“”–—", "'''\"\"--")


class Pieces:
    """A piece's code is its number in the vocabulary times CASES, plus its case."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._numbers = {piece: number for number, piece in enumerate(vocabulary)}
        self.start, self.end, self._unknown = (self._numbers[mark] * CASES for mark in ("[CLS]", "[SEP]", "[UNK]"))
        self.of_unit = lru_cache(1 << 15)(self._of_unit)

    def of(self, text: str) -> list[int]:
        return [code for unit in UNIT.findall(text) for code in self.of_unit(unit)]

    def _of_unit(self, unit: str) -> tuple[int, ...]:
        """The longest piece first, as in WordPiece."""
        rest, case, codes = unit.lower().translate(_PLAIN_MARKS), _case_of(unit), list[int]()
        while rest and len(unit) <= _LONGEST_UNIT and len(codes) < _MOST_PIECES:
            mark = "##" if codes else ""
            size = next((size for size in range(len(rest), 0, -1) if mark + rest[:size] in self._numbers), 0)
            if not size:
                break
            codes.append(self._numbers[mark + rest[:size]] * CASES + case)
            rest = rest[size:]
        return (self._unknown + case,) if rest else tuple(codes)


def _case_of(unit: str) -> int:
    if unit[1:] == unit[1:].lower():
        return CAPITALISED if unit[0].isupper() else LOWER
    return UPPER if unit.isupper() else MIXED
