"""One batch of texts held against one glossary: where terms already stand, and what else may be a term."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.glossary.index import WRITTEN, Index
from rescorer.glossary.search import SAME_WORDS, exact_matches, sound_matches
from rescorer.glossary.words import is_ordinary, read_words
from rescorer.judging.batch import Batch
from rescorer.kernels import Array
from rescorer.text.tokens import CAPITAL, FULL_STOP, PUNCTUATION, UPPER

_LEADING_SYMBOLS = re.compile(r"[\W_]*")


class Match(NamedTuple):
    """A match as Python sees it. `start` and `end` count from the start of text number `text`."""

    text: int
    start: int
    end: int
    entry: int
    form: int
    first: int
    stop: int
    suffix: int
    how: int


class Scan:
    """`standing` holds the MATCH records of terms that are there word for word, in whatever case."""

    def __init__(self, batch: Batch, index: Index) -> None:
        texts, tokenized = batch.texts, batch.tokenized
        self.texts, self.hints, self.tokenized, self.index = texts, batch.hints, tokenized, index
        # One word in capitals may be an acronym.
        self.shouting = np.fromiter(map(str.isupper, texts), np.bool_, len(texts)) & (
            np.diff(tokenized.text_tokens) > 2
        )
        self.heard = read_words(tokenized, self.shouting)
        exact = exact_matches(index, self.heard)
        is_standing = (exact["how"] == SAME_WORDS) & (index.forms.forms["kind"][exact["form"]] == WRITTEN)
        usable = np.ones(len(exact), np.bool_)
        if index.symbolic:
            doubtful = np.flatnonzero(np.isin(exact["form"], list(index.symbolic)))
            usable[doubtful] = [self.with_symbols(place) is not None for place in self.spelled_out(exact[doubtful])]
        self.standing = exact[usable & is_standing]
        # For each token, where the standing terms that begin by then stop.
        self.reach = np.zeros(len(tokenized.tokens) + 1, np.int32)
        np.maximum.at(self.reach, self.standing["first"], self.standing["stop"])
        np.maximum.accumulate(self.reach, out=self.reach)
        self.exact = exact[usable & (exact["stop"] > self.reach[exact["first"]])]
        self._standing_firsts = self.standing["first"].copy()

    @cached_property
    def stray_marks(self) -> Array:
        """For each token, whether the comma or full stop before it may be no more than a recogniser's pause in a name.

        A full stop counts only after a capital within a sentence, as in "from Morgan. Stanly".
        """
        tokens, characters = self.tokenized.tokens, self.tokenized.characters
        stray = np.zeros(len(tokens), np.bool_)
        is_speech = [hints.source == "speech" for hints in self.hints]
        if any(is_speech):
            parted = np.repeat(is_speech, np.diff(self.tokenized.text_tokens))
            parted &= (tokens["gap"] == PUNCTUATION) | (tokens["gap"] == FULL_STOP)
            after = np.flatnonzero(parted)
            before = tokens[after - 1]
            mark, is_short = characters[before["end"]], tokens["start"][after] - before["end"] == len(", ")
            is_name = (before["flags"] & (CAPITAL | UPPER) == CAPITAL) & (before["gap"] < FULL_STOP)
            stray[after] = is_short & ((mark == ord(",")) | ((mark == ord(".")) & is_name))
        return stray

    def all_matches(self) -> Array:
        """Exact and sound matches in order of place, the best one for each term and stretch."""
        matches = np.concatenate([self.exact, sound_matches(self.index, self.heard, self.reach, self.stray_marks)])
        entries = self.index.forms.forms["entry"][matches["form"]]
        order = np.lexsort((-matches["promise"], -matches["how"], entries, matches["stop"], matches["first"]))
        matches, entries = matches[order], entries[order]
        distinct = np.ones(len(matches), np.bool_)
        distinct[1:] = np.diff(entries) | np.diff(matches["first"]) | np.diff(matches["stop"])
        return matches[distinct]

    def outermost_standing(self) -> Array:
        first, stop = self.standing["first"], self.standing["stop"]
        outermost: Array = self.standing[(self.reach[first] == stop) & ((first == 0) | (self.reach[first - 1] < stop))]
        return outermost

    def standing_within(self, place: Match) -> list[int] | None:
        """The entries that stand inside a stretch, or None if one reaches across either of its ends."""
        if self.reach[place.stop - 1] <= place.first:
            return []
        if self.reach[place.stop - 1] > place.stop or (place.first and self.reach[place.first - 1] > place.first):
            return None
        low, high = self._standing_firsts.searchsorted(np.array((place.first, place.stop), np.int32))
        inside: list[int] = self.standing["form"][low:high].tolist()
        return inside

    def is_everyday(self, place: Match) -> bool:
        facts = self.heard.facts[place.first : place.stop]
        return bool(is_ordinary(facts["kind"], facts["level"]).all())

    def spelled_out(self, matches: Array) -> Iterator[Match]:
        tokenized, first, stop = self.tokenized, matches["first"], matches["stop"]
        texts = tokenized.text_tokens.searchsorted(first, "right") - 1
        offsets = tokenized.text_offsets[texts]
        spans = tokenized.tokens["start"][first] - offsets, tokenized.tokens["end"][stop - 1] - offsets
        entries = self.index.forms.forms["entry"][matches["form"]]
        columns = (texts, *spans, entries, matches["form"], first, stop, matches["suffix"], matches["how"])
        return map(Match._make, zip(*(column.tolist() for column in columns), strict=True))

    def with_symbols(self, place: Match) -> Match | None:
        """The place widened to the term's outer symbols, if the text has all of the term's symbols there."""
        written = self.index.entries[place.entry].written
        start = place.start - _LEADING_SYMBOLS.match(written).end()  # type: ignore[union-attr]
        if (
            start < 0
            or self.texts[place.text][start : start + len(written)].lower().replace("’", "'") != written.lower()
        ):
            return None
        return place._replace(start=start, end=max(place.end, start + len(written)))
