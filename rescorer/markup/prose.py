"""A file's prose as one running text, and the way back from that text into the file."""

import keyword
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from rescorer.markup.links import link_names
from rescorer.text.edits import Edit, apply_edits
from rescorer.text.hints import Hints, Markup, Spans

LAYOUT = "layout"
"""The kind of the edits that keep a title's underline, or a table's columns, in line with the corrected words."""

LINKED = "links point here"

_MOST_LINKS_IN_HEADING = 8
_SHORTEST_RULE = 4  # that underlines a title of any length
_IDENTIFIER = re.compile(r"\w+")


class Pieces(NamedTuple):
    """A text as pieces, each copied from the source or standing in for something there. Both lists rise."""

    starts: Sequence[int]  # in the text, and then its length
    origins: Sequence[int]  # in the source, and then its length
    copied: Sequence[int]  # 1 or 0

    def source_offset(self, offset: int) -> int:
        piece = bisect_right(self.starts, offset) - 1
        return self.origins[piece] + (offset - self.starts[piece] if self.copied[piece] else 0)

    def text_offset(self, source_offset: int) -> int:
        """Where a character of the source stands in the text, or else what follows it."""
        piece = bisect_right(self.origins, source_offset) - 1
        if piece < 0 or source_offset == self.origins[piece] or piece == len(self.starts) - 1:
            return self.starts[max(piece, 0)]
        following = self.starts[piece + 1]
        within = self.starts[piece] + source_offset - self.origins[piece]
        return min(within, following) if self.copied[piece] else following

    def is_copy(self, start: int, end: int) -> bool:
        """Whether this part of the text stands in the source just so."""
        piece = bisect_right(self.starts, start) - 1
        return bool(self.copied[piece]) and end <= self.starts[piece + 1]


class Anchor(NamedTuple):
    """Text that links can name, such as a heading. `name` is as `links.link_name` writes it."""

    start: int
    end: int
    name: str


class Fitted(NamedTuple):
    """Text whose width matters. `rules` grow with it, and `padding` shrinks; these two are spans of the source."""

    start: int
    end: int
    rules: Spans = ()
    padding: tuple[int, int] | None = None


@dataclass(eq=False)
class Prose:
    """`text` is what a reader would read: tags and comment markers are gone, and a code span is one opaque word.

    Offsets count in `text`, unless a name says `source`.
    """

    source: str
    text: str
    pieces: Pieces
    markup: Markup
    reserved: str = ""  # characters that would be markup if an edit brought them in
    anchors: Sequence[Anchor] = ()
    fitted: Sequence[Fitted] = ()
    silenced: Spans = ()  # by ignore comments
    accepted: frozenset[str] = frozenset()  # by ignore comments; in lower case
    program: str = ""  # the code around the comments, whose names they may use

    def hints(self) -> Hints:
        return Hints(protected=self.silenced, markup=self.markup, can_hold=self.can_hold)

    def can_hold(self, edit: Edit) -> bool:
        return self.is_editable(edit) and self.obstacle(edit) is None

    def fits(self, edit: Edit) -> bool:
        """Whether the edit changes prose alone, and into prose."""
        is_markup = any(sign in self.reserved and sign not in edit.original for sign in edit.replacement)
        return self.pieces.is_copy(edit.start, edit.end) and not is_markup

    def is_editable(self, edit: Edit) -> bool:
        """Whether it `fits`, and leaves the file's own words alone."""
        if not self.fits(edit):
            return False
        if self.accepted and not self.accepted.isdisjoint(edit.original.lower().split()):
            return False
        return edit.original not in self._identifiers

    def obstacle(self, edit: Edit) -> str | None:
        """Why an editable place has to be mended by hand, if it has."""
        if any(name in self._linked for name in self.names_at(edit.start)):
            return LINKED
        fitted = self._fitted_at(edit.start)
        if fitted and not _has_room(fitted, _growth(edit)):
            return "the table's column is too narrow"
        return None

    def names_at(self, offset: int) -> list[str]:
        """The names by which links could point to this place."""
        stop = bisect_right(self.anchors, offset, key=lambda anchor: anchor.start)
        nested = self.anchors[max(stop - _MOST_LINKS_IN_HEADING, 0) : stop]
        return [anchor.name for anchor in nested if offset < anchor.end]

    def in_source(self, edit: Edit) -> Edit:
        """An editable edit, with the source's offsets."""
        start = self.pieces.source_offset(edit.start)
        return replace(edit, start=start, end=start + len(edit.original))

    def in_text(self, edit: Edit) -> Edit | None:
        """An edit of the source, with the text's offsets; None if it does not begin in the prose."""
        start = self.pieces.text_offset(edit.start)
        if self.pieces.source_offset(start) != edit.start or not self.text.startswith(edit.original, start):
            return None
        return replace(edit, start=start, end=start + len(edit.original))

    def source_edits(self, edits: Iterable[Edit]) -> list[Edit]:
        """The edits in the source, with the `LAYOUT` edits that they call for. What overflows a cell is left out."""
        made, growths = [], dict[int, tuple[Fitted, int]]()
        for edit in edits:
            if fitted := self._fitted_at(edit.start):
                growth = growths.get(fitted.start, (fitted, 0))[1] + _growth(edit)
                if not _has_room(fitted, growth):
                    continue
                growths[fitted.start] = fitted, growth
            made.append(self.in_source(edit))
        for fitted, growth in growths.values():
            made += [self._resized(rule, growth) for rule in fitted.rules if growth]
            made += [self._resized(fitted.padding, -growth, " ")] if fitted.padding and growth else []
        return sorted(made, key=lambda edit: (edit.start, edit.end))

    def render(self, edits: Iterable[Edit]) -> str:
        """The source with these edits of the text made."""
        return apply_edits(self.source, self.source_edits(edits))

    def readable(self) -> str:
        """The text for a model to learn from: without tags, and with each code span as a blank line."""
        characters = list(self.text)
        for spans, filler in ((self.markup.tags, " "), (self.markup.code, "\n\n")):
            for start, end in spans:
                characters[start:end] = [filler] + [""] * (end - start - 1)
        return "".join(characters)

    def _fitted_at(self, offset: int) -> Fitted | None:
        number = bisect_right(self.fitted, offset, key=lambda fitted: fitted.start) - 1
        return self.fitted[number] if number >= 0 and offset < self.fitted[number].end else None

    def _resized(self, span: tuple[int, int], growth: int, sign: str = "") -> Edit:
        start, end = span
        width = end - start + growth
        resized = sign * width if sign else self.source[start] * max(width, min(end - start, _SHORTEST_RULE))
        return Edit(start, end, self.source[start:end], resized, 1.0, LAYOUT)

    @cached_property
    def _linked(self) -> set[str]:
        return link_names(self.source)

    @cached_property
    def _identifiers(self) -> frozenset[str]:
        return frozenset(_IDENTIFIER.findall(self.program)).difference(keyword.kwlist)  # those are English too


def _growth(edit: Edit) -> int:
    return len(edit.replacement) - len(edit.original)


def _has_room(fitted: Fitted, growth: int) -> bool:
    return fitted.padding is None or growth <= fitted.padding[1] - fitted.padding[0]
