"""What correcting a text gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rescorer.text.edits import Edit, apply_edits, overlap

_MOST_ALTERNATIVES = 5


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
