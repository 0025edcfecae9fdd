"""What no producer may do, whatever its odds. Every edit passes here before it is made or reported."""

from collections.abc import Iterable
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.judging.meaning import changes_meaning, words_of
from rescorer.judging.proposals import GLOSSARY, KINDS, VOUCHED
from rescorer.lexicon.dictionary import Dictionary
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import KNOWN
from rescorer.text.edits import Edit
from rescorer.text.hints import Hints
from rescorer.text.words import normalised_words


class Guards(NamedTuple):
    lexicon: Lexicon
    accepted: frozenset[str] = frozenset()  # from `accepted_words`
    dictionary: Dictionary | None = None

    def allow(self, edit: Edit, basis: int, hints: Hints) -> bool:
        if any(start < edit.end and edit.start < end for start, end in hints.protected):
            return False
        if self.accepted and not self.accepted.isdisjoint(words_of(edit.original)):
            return False
        if basis != VOUCHED and edit.kind != KINDS[GLOSSARY] and self._replaces_dictionary_word(edit):
            return False
        if basis != VOUCHED and changes_meaning(edit.original, edit.replacement, edit.kind, hints.source, self.lexicon):
            return False
        return hints.can_hold is None or hints.can_hold(edit)

    def _replaces_dictionary_word(self, edit: Edit) -> bool:
        """One that the model lacks, so that nothing can be said against it."""
        if self.dictionary is None:
            return False
        words = normalised_words(edit.original)
        is_new = (self.lexicon.flags(words) & KNOWN == 0).any()
        return bool(is_new) and all(word in self.dictionary for word in words)


def accepted_words(entries: Iterable[str]) -> frozenset[str]:
    listed = list(entries)
    if isinstance(entries, str) or not all(isinstance(entry, str) for entry in listed):
        raise InputError(f"accept must be a list of words, not {entries!r:.80}")
    return frozenset(word for entry in listed for word in words_of(entry))
