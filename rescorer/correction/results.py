"""What correcting a text gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from rescorer.errors import InputError

_MOST_ALTERNATIVES = 5
_PLACE = attrgetter("start", "end")


@dataclass(frozen=True, slots=True)
class Edit:
    """`text[start:end]` is `original`. `confidence` is the probability that `replacement` is what was meant.

    `kind` is "spelling", "real-word", "sound-alike", "apostrophe", "split", "merge", "consistency" or "glossary".
    """

    start: int
    end: int
    original: str
    replacement: str
    confidence: float
    kind: str


@dataclass(slots=True)
class Correction:
    """The corrected `text`, and the `edits`, in order, that make it from `original`."""

    original: str
    text: str
    edits: list[Edit]
    # Most callers never look at the edits that were not made, so they are spelled out on demand.
    _rejected: Callable[[], list[Edit]] | Sequence[Edit] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[type["Correction"], tuple[str, str, list[Edit], list[Edit]]]:
        return Correction, (self.original, self.text, self.edits, self.rejected)

    @property
    def rejected(self) -> list[Edit]:
        """Plausible edits that were not made, in order of place."""
        return list(self._rejected() if callable(self._rejected) else self._rejected)

    @property
    def alternatives(self) -> list[str]:
        """Up to five other readings, best first. Each undoes one edit, or makes one of the `rejected`."""
        rejected = sorted(self.rejected, key=lambda edit: -edit.confidence)[:_MOST_ALTERNATIVES]
        doubted = sorted(self.edits, key=lambda edit: edit.confidence)[:_MOST_ALTERNATIVES]
        choices = [(edit.confidence, edit, [edit]) for edit in rejected]
        for edit in doubted:
            rivals = sum(rival.confidence for rival in rejected if overlap(rival, edit))
            choices.append((1 - edit.confidence - rivals, edit, []))
        choices.sort(key=lambda choice: -choice[0])
        texts = (
            apply_edits(self.original, [*(edit for edit in self.edits if not overlap(edit, place)), *instead])
            for _, place, instead in choices[:_MOST_ALTERNATIVES]
        )
        return [text for text in dict.fromkeys(texts) if text != self.text]


def overlap(one: Edit, other: Edit) -> bool:
    return one.start < other.end and other.start < one.end


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """`text` with the edits made. They must not overlap, and must find their originals in place."""
    pieces, done = list[str](), 0
    for edit in sorted(edits, key=_PLACE):
        if not done <= edit.start <= edit.end <= len(text) or text[edit.start : edit.end] != edit.original:
            raise InputError(f"the edit of {edit.original!r} at {edit.start} overlaps another or does not fit the text")
        pieces += (text[done : edit.start], edit.replacement)
        done = edit.end
    return "".join([*pieces, text[done:]]) if pieces else text
