"""Writing other transcripts' words into the first, with its case and punctuation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from rescorer.combining.spoken import COMMA, FULL_STOP, NUMBER, Spoken, spoken, written_forms
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import NAME, VALID
from rescorer.text.casing import match_apostrophes, match_case
from rescorer.text.edits import Patch, patched

# No edit reaches across anything else: a line end, a filler, a tag or a quotation mark stays where it is.
_PLAIN_GAP = re.compile(r"[,.?!;:…—–-]* *")
_TRAILING = re.compile(r"[,;:…—–-]*[ \t]*\Z")
_LEADING = re.compile(r"[,.?!;:…—–-]*[ \t]*")
_SENTENCE_MARK = re.compile(r"[.?!]")
_PUNCTUATED = re.compile(r"[,.?!]\s|[.?!]\Z")
_DIGIT = re.compile(r"\d")
_I = re.compile(r"I(?:['’]\w+)?")
_SHORTEST_SENTENCE, _LONGEST_DIGITS = 4, 6


class Borrowed(NamedTuple):
    """One written form of another transcript: `source.words[begin:stop]`."""

    source: Spoken
    begin: int
    stop: int

    def marks_after(self) -> int:
        return self.source.marks[self.stop] if self.stop < len(self.source.marks) else FULL_STOP


class Change(NamedTuple):
    """The first transcript's `words[begin:stop]` give way to others."""

    begin: int
    stop: int
    new: list[Borrowed]
    log_odds: float
    confidence: float


class Draft(NamedTuple):
    """`patches` lie within `start` and `end`, which take in a neighbouring word if words are only added or dropped."""

    start: int
    end: int
    patches: list[Patch]
    log_odds: float
    confidence: float

    def replacement(self, text: str) -> str:
        return patched(text, self.patches, self.start, self.end)


class Style:
    """How a transcript is written."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.apostrophe = match_apostrophes("'", text)
        self.shouts = text.isupper()
        self.is_cased = not self.shouts and not text.islower()
        self.is_punctuated = _PUNCTUATED.search(text) is not None

    @cached_property
    def has_digits(self) -> bool:
        return _DIGIT.search(self._text) is not None

    def likeness(self, other: "Style") -> int:
        return 2 * (self.is_cased == other.is_cased) + (self.is_punctuated == other.is_punctuated)


class Writer:
    def __init__(self, first: Spoken, styles: dict[int, Style], lexicon: Lexicon) -> None:
        """`styles` are by the `id` of each transcript."""
        self._first, self._text, self._lexicon = first, first.text, lexicon
        self._styles, self._style = styles, styles[id(first)]

    def drafts(self, changes: Iterable[Change]) -> Iterator[Draft]:
        """Of changes in order, drafts that do not overlap."""
        earlier: Draft | None = None
        for change in chain.from_iterable(map(self._between_walls, changes)):
            start, end, patches = self._patches(change)
            draft = Draft(start, end, patches, change.log_odds, change.confidence)
            if earlier and start < earlier.end:
                odds, confidence = min(earlier.log_odds, draft.log_odds), min(earlier.confidence, draft.confidence)
                draft = Draft(earlier.start, max(end, earlier.end), earlier.patches + patches, odds, confidence)
            elif earlier:
                yield earlier
            earlier = draft
        if earlier:
            yield earlier

    def _gap(self, word: int) -> str:
        """What stands before a word of the first transcript, or after the last."""
        starts, ends = self._first.starts, self._first.ends
        return self._text[ends[word - 1] if word else 0 : starts[word] if word < len(starts) else None]

    def _is_plain(self, word: int) -> bool:
        return 0 < word < len(self._first.words) and _PLAIN_GAP.fullmatch(self._gap(word)) is not None

    def _opens_sentence(self, word: int) -> bool:
        return word < len(self._first.words) and bool(self._first.marks[word] & FULL_STOP)

    def _between_walls(self, change: Change) -> Iterator[Change]:
        """The new words are shared out in proportion among the stretches that an edit may cover."""
        forms = written_forms(self._first, change.begin, change.stop)
        if len(change.new) >= len(forms) + _SHORTEST_SENTENCE:
            yield from self._with_passage(change, forms)
            return
        begin, taken = change.begin, 0
        for number, (word, _) in enumerate(forms):
            if number and not self._is_plain(word):
                share = round(number * len(change.new) / len(forms))
                yield change._replace(begin=begin, stop=word, new=change.new[taken:share])
                begin, taken = word, share
        yield change._replace(begin=begin, new=change.new[taken:]) if begin != change.begin else change

    def _with_passage(self, change: Change, forms: Sequence[tuple[int, int]]) -> Iterator[Change]:
        """Word for word, and the many that are left over go in one piece to where a passage was likeliest skipped.

        If the first transcript ends a sentence there, the halves of sentences at the passage's ends go to their sides.
        """
        edges, new = [*(begin for begin, _ in forms), change.stop], change.new
        _, opens, edge = max(
            (not self._is_plain(word), self._opens_sentence(word), at) for at, word in enumerate(edges)
        )
        low, high = edge, len(new) - len(forms) + edge
        openings = [at for at in range(low, high) if opens and new[at].source.marks[new[at].begin] & FULL_STOP]
        parts = [[form] for form in (*new[:low], *new[high:])]
        if edge == 0:
            cut = openings[0] if openings and change.begin and openings[0] < _SHORTEST_SENTENCE else 0
            if cut:
                yield change._replace(stop=change.begin, new=new[:cut])
            if not forms:
                yield change._replace(new=new[cut:])
                return
            parts[0][:0] = new[cut:high]
        else:
            cut = openings[-1] if openings and not new[high - 1].marks_after() & FULL_STOP else high
            parts[edge - 1] += new[low:cut]
            if edge == len(forms):
                forms, parts = [*forms, (change.stop, change.stop)], [*parts, []]
            parts[edge][:0] = new[cut:high]
        for (begin, stop), part in zip(forms, parts, strict=True):
            yield from [change._replace(begin=begin, stop=stop, new=part)] if part else ()

    def _patches(self, change: Change) -> tuple[int, int, list[Patch]]:
        if not change.new:
            return self._dropping(change.begin, change.stop)
        if change.begin == change.stop:
            return self._adding(change.begin, change.new)
        start, end = self._first.starts[change.begin], self._first.ends[change.stop - 1]
        old = written_forms(self._first, change.begin, change.stop)
        gaps = self._borrowed_gaps(change.new) if len(change.new) >= len(old) + _SHORTEST_SENTENCE else {}
        for number, (word, _) in enumerate(old):
            if number and self._gap(word) != " ":
                gaps[round(number * len(change.new) / len(old))] = self._gap(word)
        capital = self._text[start].isupper() and self._opens_sentence(change.begin)
        return start, end, [Patch(start, end, self._written(change.new, gaps, capital))]

    def _dropping(self, begin: int, stop: int) -> tuple[int, int, list[Patch]]:
        """Of the punctuation on the two sides, the stronger stays."""
        starts, ends = self._first.starts, self._first.ends
        start, end = starts[begin], ends[stop - 1]
        before, after = _matched(_TRAILING.search(self._gap(begin))), _matched(_LEADING.match(self._gap(stop)))
        opens = self._opens_sentence(begin) or not before
        keeps_after = bool(_SENTENCE_MARK.search(after)) or len(after) > len(before) or not after.endswith(" ")
        if keeps_after and not opens:
            patch = Patch(start - len(before), end, "")
            return starts[begin - 1] if self._is_plain(begin) else patch.start, end, [patch]
        patch = Patch(start, end + len(after), "")
        if not self._is_plain(stop):
            if not after.endswith(" ") and self._is_plain(begin):  # nothing follows on the line
                patch = Patch(start - len(self._gap(begin)) + len(self._gap(begin).rstrip()), patch.end, "")
                return starts[begin - 1], patch.end, [patch]
            return start, patch.end, [patch]
        initial = self._text[patch.end]
        if self._opens_sentence(begin) and self._text[start].isupper() and self._style.is_cased:
            return start, ends[stop], [Patch(start, patch.end + 1, initial.upper())]
        return start, ends[stop], [patch]

    def _adding(self, word: int, new: Sequence[Borrowed]) -> tuple[int, int, list[Patch]]:
        """At a sentence's end, the words go to the side on which their own transcript has them."""
        starts, ends, gaps = self._first.starts, self._first.ends, self._borrowed_gaps(new)
        marks_before, marks_after = new[0].source.marks[new[0].begin], new[-1].marks_after()
        if not starts:
            return 0, len(self._text), [Patch(0, 0, self._written(new, gaps, self._style.is_cased))]
        closes = marks_after & (FULL_STOP | COMMA) and not marks_before & (FULL_STOP | COMMA)
        if word == len(starts) or (word and (closes or self._gap(word) == " ")):
            end, written = ends[word - 1], self._written(new, gaps, capital=False)
            if word == len(starts) and marks_before & FULL_STOP and _SENTENCE_MARK.match(self._text, end):
                written = self._written(new, gaps, self._style.is_cased) + (self._borrowed_gap(new[-1]).strip() or ".")
                return starts[word - 1], end + 1, [Patch(end + 1, end + 1, f" {written}")]
            is_aside = marks_before & (FULL_STOP | COMMA) and marks_after & (FULL_STOP | COMMA)
            if is_aside and self._style.is_punctuated and self._gap(word) == " ":
                return starts[word - 1], end, [Patch(end, end, f", {written},")]
            return starts[word - 1], end, [Patch(end, end, f" {written}")]
        start, end = starts[word], ends[word]
        capital = self._opens_sentence(word) and self._text[start].isupper() and self._style.is_cased
        gap = self._borrowed_gap(new[-1])
        if _SENTENCE_MARK.search(gap) and not self._opens_sentence(word):
            gap = ", "
        elif capital and gap == " " and len(new) >= _SHORTEST_SENTENCE and self._style.is_punctuated:
            gap = ". " if not self._styles[id(new[-1].source)].is_punctuated else gap
        following = self._text[start:end]
        initial = self._within_sentence(following)[0] if capital and not _SENTENCE_MARK.search(gap) else following[0]
        return start, end, [Patch(start, start + 1, self._written(new, gaps, capital) + gap + initial)]

    def _borrowed_gap(self, form: Borrowed) -> str:
        """The mark after a word in its own transcript, if the first has punctuation too, and a space."""
        end = form.source.ends[form.begin]
        mark = form.source.text[end : end + 1]
        return f"{mark} " if mark and mark in ",.?!" and self._style.is_punctuated else " "

    def _borrowed_gaps(self, new: Sequence[Borrowed]) -> dict[int, str]:
        return {number: self._borrowed_gap(form) for number, form in enumerate(new[:-1], 1)}

    def _written(self, new: Sequence[Borrowed], gaps: dict[int, str], capital: bool) -> str:
        parts: list[str] = []
        for number, form in enumerate(new):
            if number:
                parts.append(gaps.get(number, " "))
                capital = self._style.is_cased and _SENTENCE_MARK.search(parts[-1]) is not None
            word = self._word(form)
            parts.append(word[0].upper() + word[1:] if capital and word[1:] == word[1:].lower() else word)
        return "".join(parts).replace("’", "'").replace("'", self._style.apostrophe)

    def _word(self, form: Borrowed) -> str:
        """As the first transcript would have it in the middle of a sentence."""
        source, begin, stop = form
        word, said = source.text[source.starts[begin] : source.ends[begin]], source.words[begin]
        if source.marks[begin] & NUMBER and stop == begin + 1 and " " in word and len(said) <= _LONGEST_DIGITS:
            word = said if self._style.has_digits else word
        word = " ".join(word.split())
        if stop == begin + 1 and (own := self._own_spelling(word, said)):
            return own
        if not self._style.is_cased:
            return word.upper() if self._style.shouts else word.lower()
        if self._styles[id(source)].shouts:
            word = word.lower()
        if not word.islower():
            return self._within_sentence(word) if source.marks[begin] & FULL_STOP else word
        return word.capitalize() if _flags(self._lexicon, word) & (VALID | NAME) == NAME else match_case(word, "a")

    @cached_property
    def _last_uses(self) -> dict[str, int]:
        return dict(zip(self._first.words, range(len(self._first.words)), strict=True))

    def _own_spelling(self, word: str, said: str) -> str | None:
        """How the first transcript writes the word elsewhere, if that tells: "OK", "colour", or a name's capitals."""
        if (place := self._last_uses.get(said)) is None:
            return None
        own = self._text[self._first.starts[place] : self._first.ends[place]]
        if own == word or not own.isalpha() or own[0].lower() != word[0].lower() or spoken(own).words != [said]:
            return None
        if own.lower() != word.lower():
            return own.lower() if self._opens_sentence(place) and own.istitle() else own
        is_name = word.islower() and not self._opens_sentence(place) and not _flags(self._lexicon, word) & VALID
        return own if is_name else None

    def _within_sentence(self, word: str) -> str:
        """Without a capital that it has only for opening a sentence."""
        if not word[0].isupper() or word[1:] != word[1:].lower() or _I.fullmatch(word):
            return word
        return word.lower() if _flags(self._lexicon, word.partition("-")[0]) & VALID else word


@lru_cache(maxsize=10_000)
def _flags(lexicon: Lexicon, word: str) -> int:
    return int(lexicon.flags([word])[0])


def _matched(found: re.Match[str] | None) -> str:
    return found[0] if found else ""
