"""One utterance to be scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rescorer.evaluation.alternations import Slots, nearest_wording
from rescorer.evaluation.normalisation import Split


@dataclass(slots=True)
class Utterance:
    """A reference or a system's output. `before` is that system's input, and `rivals` the list it chose from."""

    id: str
    text: str | Slots
    before: str | None = None
    rivals: Sequence[str] = ()
    recording: str | None = None


def first_wording(text: str | Slots) -> str:
    return text if isinstance(text, str) else " ".join(slot[0] for slot in text)


def joined(texts: Iterable[str | Slots]) -> str | Slots:
    """The texts in a row, as plain text unless there is an alternation."""
    slots = tuple(slot for text in texts for slot in (((text,),) if isinstance(text, str) else text))
    return slots if any(len(slot) > 1 for slot in slots) else first_wording(slots)


def reference_words(text: str | Slots, split: Split) -> list[str] | Slots:
    """The words of a reference, unless they depend on the output."""
    return split(text) if isinstance(text, str) else text


def settled(reference: list[str] | Slots, hypothesis: str | Slots, split: Split) -> tuple[list[str], list[str]]:
    """The words of both sides, with alternations settled in the system's favour."""
    heard = split(first_wording(hypothesis))
    meant = reference if isinstance(reference, list) else nearest_wording(reference, heard, split)
    return meant, heard if isinstance(hypothesis, str) else nearest_wording(hypothesis, meant, split)
