"""Putting a file's prose together while a reader goes through the file."""

import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from rescorer.markup.inline import InlineRules
from rescorer.markup.links import link_name
from rescorer.markup.prose import Anchor, Fitted, Pieces, Prose
from rescorer.markup.silencing import silence_in
from rescorer.text.hints import Markup

PARAGRAPH_BREAK = "\n\n"

_FIRST_NAME = re.compile(r"\w[\w.]{0,23}")


class ProseWriter:
    """Readers call `copy`, `put`, `code` and `end_paragraph` in the source's order. Arguments count in the source."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.length = 0  # of the text so far
        self.reserved = ""
        self.anchors: list[Anchor] = []
        self.source_anchors: list[Anchor] = []  # with the source's offsets
        self.fitted: list[Fitted] = []
        self.examples: list[tuple[int, int]] = []  # spans of the source that a document shows as code
        self.program: list[str] = []
        self._parts: list[str] = []
        self._starts: list[int] = []
        self._origins: list[int] = []
        self._copied: list[bool] = []
        self._code: list[tuple[int, int]] = []
        self._tags: list[tuple[int, int]] = []
        self._reached, self._is_copying, self._paragraph_start = 0, False, 0

    def copy(self, start: int, end: int) -> None:
        if start >= end:
            return
        if start != self._reached or not self._is_copying:
            self._starts.append(self.length)
            self._origins.append(start)
            self._copied.append(True)
        self._parts.append(self.source[start:end])
        self.length += end - start
        self._reached, self._is_copying = end, True

    def put(self, text: str, start: int | None = None) -> None:
        """Text that stands for what begins at `start`, such as an entity's character."""
        self._reached, self._is_copying = max(self._reached, start or 0), False
        self._starts.append(self.length)
        self._origins.append(self._reached)
        self._copied.append(False)
        self._parts.append(text)
        self.length += len(text)

    def code(self, start: int, end: int) -> None:
        """An opaque word. The neural model sees the code's first name, which is short and tells it enough."""
        name, begin = _FIRST_NAME.search(self.source, start, end), self.length
        self.put(f"`{name[0] if name else 'x'}`", start)
        self._code.append((begin, self.length))

    def end_paragraph(self) -> None:
        if self.length > self._paragraph_start:
            self.put(PARAGRAPH_BREAK)
            self._paragraph_start = self.length

    def anchor(self, begin: int, heading: str) -> None:
        """The text since its length was `begin` is a heading, which the source writes so."""
        self.anchors.append(Anchor(begin, self.length, link_name(heading)))

    @contextmanager
    def marking(self, rules: InlineRules) -> Iterator[None]:
        """Look for inline markup in the text that is written meanwhile."""
        first_part, begin = len(self._parts), self.length
        yield
        self.mark(rules.find("".join(self._parts[first_part:]), begin))

    def mark(self, markup: Markup) -> None:
        self._code += markup.code
        self._tags += markup.tags

    def finish(self) -> Prose:
        # Packed, since a tree's pieces are many, and travel between processes.
        starts, origins = array("q", [*self._starts, self.length]), array("q", [*self._origins, len(self.source)])
        pieces = Pieces(starts, origins, bytes([*self._copied, False]))
        silence = silence_in(self.source, self.examples)
        place = pieces.text_offset
        moved = [Anchor(place(start), place(end), name) for start, end, name in self.source_anchors]
        return Prose(
            source=self.source,
            text="".join(self._parts),
            pieces=pieces,
            markup=Markup(sorted(self._code), sorted(self._tags)),
            reserved=self.reserved,
            anchors=sorted(self.anchors + moved),
            fitted=self.fitted,
            silenced=[(place(start), place(end)) for start, end in silence.spans],
            accepted=silence.words,
            program=" ".join(self.program),
        )


Reader: TypeAlias = Callable[[ProseWriter, int, int], None]
"""Writes the prose of a part of the source, given by its start and end."""
