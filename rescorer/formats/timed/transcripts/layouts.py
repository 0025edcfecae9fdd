"""What has to be said about a recogniser's JSON for it to be corrected.

Paths are dotted, with `*` for every member of a list and `#` for the rank in a list of rival readings. Where a field
has several possible names, they are parted by `|`.
"""

from dataclasses import astuple, dataclass, replace
from typing import Literal

from rescorer.formats.timed.transcripts.clocks import Clock


@dataclass(frozen=True)
class Copy:
    """One copy of the speech: the `field` of each entry at `path`.

    The entries of "words" and "letters" are merged and split along with their text, and so are those of "segments" if
    each holds one word. "text" is only rewritten. "excerpts" are short quotations, in any order.
    """

    path: str
    field: str
    kind: Literal["text", "segments", "words", "letters", "excerpts"] = "text"
    confidence: str = ""  # in place of the layout's

    def under(self, prefix: str) -> "Copy":
        return replace(self, path=f"{prefix}.{self.path}")


@dataclass(frozen=True)
class Numbering:
    """Numbers that point into the list of `words`, or into a text that is one string, and follow its changes."""

    words: str = ""
    ids: tuple[str, ...] = ()  # lists whose entries have their word's number as `id`
    id_lists: tuple[str, ...] = ()
    firsts: tuple[str, ...] = ()  # the first word of a stretch
    stops: tuple[str, ...] = ()  # the word after a stretch
    lasts: tuple[str, ...] = ()  # the last word of a stretch
    counts: tuple[str, ...] = ()  # the lengths of stretches that follow each other
    characters: tuple[str, ...] = ()  # offsets in the text

    @property
    def lists(self) -> list[tuple[str, ...]]:
        """The fields after `words`."""
        return [paths for paths in astuple(self) if isinstance(paths, tuple)]

    def under(self, prefix: str) -> "Numbering":
        lists = (tuple(f"{prefix}.{path}" for path in paths) for paths in self.lists)
        return Numbering(f"{prefix}.{self.words}", *lists)


@dataclass(frozen=True)
class Layout:
    """A file has this layout if it has one of the `signs`. The first of the `copies` that it has is corrected."""

    name: str
    signs: str
    copies: tuple[Copy, ...]
    clocks: tuple[Clock, ...] = (Clock("start", "end"),)
    confidence: str = "confidence"  # a probability, or under the name "logprob" its logarithm
    speaker: str = "speaker"
    turns: str = ""  # entries with a time and a speaker but no text
    parts: tuple[Copy, ...] = ()  # lists inside a word's entry that spell it again
    bare_word: str = ""  # a second field of a word's entry, in lower case and without punctuation
    frozen: str = ""  # a word whose entry has this field is never edited
    not_copies: str = ""  # keys of other texts, such as the reference
    recording: str = ""
    numbering: Numbering | None = None

    def under(self, prefix: str) -> "Layout":
        """The layout for a transcript that is wrapped in other JSON."""

        def moved(names: str) -> str:
            return "|".join(f"{prefix}.{name}" for name in names.split("|") if name)

        copies = tuple(copy.under(prefix) for copy in self.copies)
        signs, turns = moved(self.signs), moved(self.turns)
        numbering = self.numbering and self.numbering.under(prefix)
        return replace(self, signs=signs, copies=copies, turns=turns, numbering=numbering)
