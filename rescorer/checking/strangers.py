"""Words that neither a list nor the project vouches for, which the corrector may have no fix for."""

from collections.abc import Iterator
from functools import cached_property

from rescorer.checking.evidence import Evidence, WordSet
from rescorer.checking.reading import Page
from rescorer.checking.settings import UNKNOWN
from rescorer.judging.guards import Guards
from rescorer.judging.proposals import RULED, VOUCHED
from rescorer.markup.prose import Prose
from rescorer.text.casing import match_case
from rescorer.text.edits import Edit
from rescorer.text.tokens import CAPITAL, FULL_STOP, tokenize

_SLIP_CONFIDENCE = 0.8
_SHORTEST_UNKNOWN = 4


class Strangers:
    def __init__(self, evidence: Evidence, guards: Guards) -> None:
        self._evidence, self._guards = evidence, guards
        self._slips = evidence.slips()
        self._slip_words = {word.encode() for word in self._slips}

    def slips(self, page: Page) -> list[Edit]:
        edits = []
        if present := self._slip_words.intersection(page.words.split()):
            for edit, is_name in self._uses(page.prose, WordSet([word.decode() for word in present])):
                meant = self._slips[edit.original.lower()]
                if not is_name or self._evidence.is_unlisted(meant):  # else a name that resembles a word
                    replacement = match_case(meant, edit.original)
                    edits.append(
                        Edit(edit.start, edit.end, edit.original, replacement, _SLIP_CONFIDENCE, "consistency")
                    )
        return [edit for edit in edits if self._guards.allow(edit, RULED, page.hints)]

    def all(self, page: Page) -> list[tuple[Edit, list[str]]]:
        """With the project's words that are near each. Names and short words are left out."""
        uses = self._uses(page.prose, self._all)
        edits = [edit for edit, is_name in uses if not is_name and len(edit.original) >= _SHORTEST_UNKNOWN]
        edits = [edit for edit in edits if self._guards.allow(edit, VOUCHED, page.hints)]
        return [(edit, self._neighbours[edit.original.lower()]) for edit in edits]

    @cached_property
    def _all(self) -> WordSet:
        return WordSet(self._evidence.strangers)

    @cached_property
    def _neighbours(self) -> dict[str, list[str]]:
        return dict(zip(self._evidence.strangers, self._evidence.neighbours(self._evidence.strangers), strict=True))

    def _uses(self, prose: Prose, words: WordSet) -> Iterator[tuple[Edit, bool]]:
        """Each plain use as an edit that changes nothing, and whether it has a capital in mid-sentence."""
        tokenized = tokenize([prose.text], [prose.markup])
        for start, end, flags, gap in tokenized.tokens[words.holds(tokenized)].tolist():
            word = prose.text[start:end]
            is_in_path = "/" in prose.text[max(start - 1, 0) : end + 1]
            if not flags & ~CAPITAL and word.isascii() and word.isalpha() and not is_in_path:
                yield Edit(start, end, word, word, 0.0, UNKNOWN), bool(flags) and gap < FULL_STOP
