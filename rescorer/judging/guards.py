"""What no producer may do, whatever its odds. Every edit passes here before it is made or reported."""

from collections.abc import Iterable
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.judging.meaning import changes_meaning, words_of
from rescorer.judging.proposals import VOUCHED
from rescorer.lexicon.lexicon import Lexicon
from rescorer.text.edits import Edit
from rescorer.text.hints import Hints


class Guards(NamedTuple):
    lexicon: Lexicon
    accepted: frozenset[str] = frozenset()  # from `accepted_words`

    def allow(self, edit: Edit, basis: int, hints: Hints) -> bool:
        if any(start < edit.end and edit.start < end for start, end in hints.protected):
            return False
        if self.accepted and not self.accepted.isdisjoint(words_of(edit.original)):
            return False
        if basis != VOUCHED and changes_meaning(edit.original, edit.replacement, edit.kind, hints.source, self.lexicon):
            return False
        return hints.can_hold is None or hints.can_hold(edit)


def accepted_words(entries: Iterable[str]) -> frozenset[str]:
    listed = list(entries)
    if isinstance(entries, str) or not all(isinstance(entry, str) for entry in listed):
        raise InputError(f"accept must be a list of words, not {entries!r:.80}")
    return frozenset(word for entry in listed for word in words_of(entry))
