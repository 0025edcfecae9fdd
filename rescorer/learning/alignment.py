"""A text before and after editing, word by word."""

from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from rescorer.evaluation.normalisation import FILLERS
from rescorer.profiles.phrases import Phrase, Words

_LONGEST_REGION = 12  # words; in a longer rewritten passage, a word may be there by chance


class Region(NamedTuple):
    """Words `first` to `stop` of the old text gave way to words `new_first` to `new_stop` of the new one."""

    first: int
    stop: int
    new_first: int
    new_stop: int


class Edited:
    """`partners` holds, for each old word, its place in the new text, or None if it was changed."""

    def __init__(self, before: str, after: str) -> None:
        self.old, self.new = Words.of(before), Words.of(after)
        self.partners: list[int | None] = [None] * len(self.old.keys)
        self.regions: list[Region] = []
        self._new_starts: list[int] = []  # for each old word, the new words that it or its region stands for
        self._new_stops: list[int] = []
        self._old_starts: list[int] = []  # and the old words of that region
        self._old_stops: list[int] = []
        done = new_done = 0
        steps = Levenshtein.editops(self.old.keys, self.new.keys, score_hint=len(self.old.keys) // 8)
        for block in steps.as_matching_blocks():
            if done < block.a or new_done < block.b:
                self.regions.append(Region(done, block.a, new_done, block.b))
                self._new_starts += [new_done] * (block.a - done)
                self._new_stops += [block.b] * (block.a - done)
                self._old_starts += [done] * (block.a - done)
                self._old_stops += [block.a] * (block.a - done)
            done, new_done = block.a + block.size, block.b + block.size
            self.partners[block.a : done] = range(block.b, new_done)
            self._new_starts += range(block.b, new_done)
            self._new_stops += range(block.b + 1, new_done + 1)
            self._old_starts += range(block.a, done)
            self._old_stops += range(block.a + 1, done + 1)

    @property
    def shared(self) -> float:
        """The share of the shorter text's words that both have in place."""
        kept = len(self.partners) - self.partners.count(None)
        return kept / max(min(len(self.old.keys), len(self.new.keys)), 1)

    def kept(self, first: int, stop: int) -> bool:
        own = self.partners[first:stop]
        return None not in own and self._new_stops[stop - 1] - self._new_starts[first] == stop - first

    def is_verbatim(self, first: int, stop: int) -> bool:
        """Whether words that were kept also have the same capitals."""
        places = self.became(first, stop)
        return self.old.written(first, stop) == self.new.written(places.start, places.stop)

    def became(self, first: int, stop: int) -> range:
        """The new words that stand for these old ones, and for any changed ones next to them."""
        return range(self._new_starts[first], self._new_stops[stop - 1])

    def made(self, first: int, stop: int, phrase: Phrase) -> bool:
        """Whether these old words became the phrase: writing it brings their region most of the way it can."""
        places = self.became(first, stop)
        begin, end = self._old_starts[first], self._old_stops[stop - 1]
        if max(len(places), end - begin) > _LONGEST_REGION:
            return False
        meant = self.new.keys[places.start : places.stop]
        if not phrase or tuple(meant) == phrase:
            return tuple(meant) == phrase
        if f" {' '.join(phrase)} " not in f" {' '.join(meant)} ":
            return False
        keys = self.old.keys
        without, changed = _letters(keys[begin:end]), _letters([*keys[begin:first], *phrase, *keys[stop:end]])
        gain = Indel.distance(without, _letters(meant)) - Indel.distance(changed, _letters(meant))
        return 2 * gain >= Indel.distance(without, changed)


def _letters(words: Iterable[str]) -> str:
    """Without fillers, which editors add and drop apart from other changes."""
    return " ".join(word for word in words if word not in FILLERS)
