"""What `check` has to say about a place in a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from rescorer.checking.reading import Page
from rescorer.formats.blocks import LineIndex, Place
from rescorer.text.edits import Edit

UNSURE = "no fix is sure"


@dataclass(frozen=True)
class Alert:
    """The edit counts in the file, less its byte-order mark, and its confidence is that the place is wrong.

    `suggestions` begin with the edit's replacement, and may be none. `by_hand` says why `--write` makes no fix.
    """

    edit: Edit
    suggestions: tuple[str, ...]
    by_hand: str | None = None

    @property
    def offered(self) -> tuple[str, ...]:
        """The suggestions that may be made without more ado."""
        return self.suggestions if self.by_hand in (None, UNSURE) else ()

    @property
    def message(self) -> str:
        if not self.suggestions:
            return f"{self.edit.original} is not a known word"
        shown = " or ".join(self.suggestions) if self.by_hand == UNSURE else self.edit.replacement
        return f"{self.edit.original} -> {shown}"

    @property
    def description(self) -> str:
        notes = [f"{self.edit.kind}, {self.edit.confidence:.0%}", *filter(None, [self.by_hand])]
        return f"{self.message} ({'; '.join(notes)})"


@dataclass(frozen=True)
class Report:
    """A file's alerts, in order."""

    page: Page
    alerts: list[Alert]

    @property
    def fixes(self) -> list[Edit]:
        return [alert.edit for alert in self.alerts if alert.by_hand is None]

    def place(self, offset: int) -> Place:
        return self._index.place(offset)

    def with_layout(self, edits: Iterable[Edit]) -> list[Edit]:
        """These edits of the file, with those that keep an underline or a table in line."""
        prose = self.page.prose
        return prose.source_edits(filter(None, map(prose.in_text, edits)))

    @cached_property
    def _index(self) -> LineIndex:
        return LineIndex(self.page.prose.source)
