"""Correcting captions as they arrive."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from rescorer.correction.pipeline import Pipeline
from rescorer.correction.streaming import CONTEXT_CHARACTERS, correct_texts
from rescorer.errors import InputError
from rescorer.text.edits import Edit, patched, shifted
from rescorer.text.hints import Hints
from rescorer.text.tokens import FULL_STOP, tokenize

MOST_HELD_WORDS = 8
MOST_HELD_CHARACTERS = 1_000  # for text without blanks
_WORDS_AHEAD = 4  # that a word is judged with, unless its sentence ends sooner

_WORD = re.compile(r"\S+")
_LINE_BREAK = re.compile(r"(?<=\S)[ \t]*(?:\r\n?|\n)[ \t]*(?=\S)")
_CLINGING = re.compile(r"([^\w\s]*) *")
_MAY_END_SENTENCE = re.compile(r"[.!?…]\S{0,3}\s|\n[ \t\r]*\n")


class Live:
    """One stream of text, from `Corrector.live`. What `feed` and `finish` return joins up to the corrected stream.

    `edits` are those in the text that was returned last. Their offsets count from the start of all that was fed.
    """

    def __init__(self, pipeline: Pipeline, context: str = "") -> None:
        self._pipeline, self._context = pipeline, context
        self._held, self._released = "", 0
        self.edits: list[Edit] = []

    @property
    def pending(self) -> str:
        """The text that is held back, as it came."""
        return self._held

    def feed(self, piece: str) -> str:
        """Add a piece exactly as it continues the text, blanks included, and get the text that has become final."""
        if not isinstance(piece, str):
            raise InputError(f"a piece must be a string, not {piece!r:.80}")
        self._held += piece
        starts, end = [word.start() for word in _WORD.finditer(self._held)], _last_sentence_end(self._held)
        if len(starts) - bisect_left(starts, end) > MOST_HELD_WORDS:
            end = starts[-_WORDS_AHEAD]
        if len(self._held) - end > MOST_HELD_CHARACTERS:
            end = starts[-1] if starts and len(self._held) - starts[-1] <= MOST_HELD_CHARACTERS else len(self._held)
        return self._release(end)

    def finish(self) -> str:
        """All that is held back, as at the end or in a pause. More pieces may follow."""
        return self._release(len(self._held))

    def _release(self, end: int) -> str:
        """The held text up to `end`, or a little further so as not to cut an edit."""
        edits = [edit for edit in self._proposed() if edit.start < end] if end else []
        if edits and edits[-1].end > end:
            words = [word.start() for word in _WORD.finditer(self._held)]
            first, following = bisect_left(words, edits[-1].start + 1) - 1, bisect_left(words, edits[-1].end)
            if len(words) - first <= MOST_HELD_WORDS:  # it can wait for more context
                end = words[first]
                edits = [edit for edit in edits if edit.end <= end]
            else:
                end = words[following] if following < len(words) else len(self._held)
        final = patched(self._held, edits, end=end)
        self.edits = shifted(edits, self._released)
        self._held, self._released = self._held[end:], self._released + end
        self._context = (self._context + final)[-CONTEXT_CHARACTERS:]
        return final

    def _proposed(self) -> Iterator[Edit]:
        """Captions break lines anywhere, so a line break is read as a blank. One inside an edit moves behind it."""
        held, breaks = self._held, list(_LINE_BREAK.finditer(self._held))
        shrinkage = [0, *accumulate(len(found[0]) - 1 for found in breaks)]
        blanks = [found.start() - before for found, before in zip(breaks, shrinkage, strict=False)]
        hints = Hints(context=_LINE_BREAK.sub(" ", self._context))
        for edit in next(correct_texts(self._pipeline, [(_LINE_BREAK.sub(" ", held), hints)])).edits:
            first, stop = bisect_left(blanks, edit.start), bisect_left(blanks, edit.end)
            start, end, replacement = edit.start + shrinkage[first], edit.end + shrinkage[stop], edit.replacement
            if first < stop:
                line_ends = "".join(found[0].lstrip(" \t") for found in breaks[first:stop])
                end, replacement = _with_line_ends(held, end, replacement, line_ends)
            yield replace(edit, start=start, end=end, original=held[start:end], replacement=replacement)


def _with_line_ends(text: str, end: int, replacement: str, line_ends: str) -> tuple[int, str]:
    """The line ends go where the replacement has a blank, or else after it and the punctuation that clings to it."""
    if " " in replacement:
        return end, replacement.replace(" ", line_ends, 1)
    clinging = _CLINGING.match(text, end)
    assert clinging is not None
    return clinging.end(), replacement + clinging[1] + line_ends


def _last_sentence_end(text: str) -> int:
    """Where the last sentence begins that has another before it, or 0. No edit reaches across that place."""
    if not _MAY_END_SENTENCE.search(text):
        return 0
    # With one more word, the tokeniser also says whether the text's own last word ends a sentence.
    tokens = tokenize([text + "x"]).tokens[1:]
    openings = tokens["start"][tokens["gap"] >= FULL_STOP]
    if not len(openings):
        return 0
    before = text[: openings[-1]]
    return len(before) if before[-1].isspace() else len(before) - len(before.split()[-1])
