"""A user's names and jargon."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from rescorer.errors import InputError, RescorerWarning
from rescorer.files import PathArg, SeveralPaths, display_name
from rescorer.glossary.terms import Term, read_terms, usable_terms
from rescorer.text.edits import Patch, patched
from rescorer.text.words import normalised_words

if TYPE_CHECKING:
    from rescorer.glossary.index import Index

GlossaryOption: TypeAlias = "Glossary | PathArg | Iterable[str | Term] | None"

_MOST_REPORTED = 20


class Phrase(NamedTuple):
    """One way to say a term, in lower-case words. It is `ordinary` if the term is made of everyday words."""

    words: tuple[str, ...]
    written: str
    ordinary: bool


class Glossary:
    """Terms to get right. Those that cannot be used are left out, listed in `problems` and reported in a warning."""

    terms: tuple[Term, ...]
    problems: tuple[str, ...]

    def __init__(self, terms: Iterable[str | Term] = ()) -> None:
        if isinstance(terms, str | bytes | os.PathLike):
            raise InputError("Glossary takes a list of terms; use Glossary.load for a file")
        if isinstance(terms, Mapping) or not isinstance(terms, Iterable):
            raise InputError("a glossary is a path or a list of terms; give mishearings as Term(text, mishearings)")
        self._take(enumerate(terms, 1), "glossary", [])

    @classmethod
    def load(cls, path: PathArg, encoding: str = "utf-8") -> "Glossary":
        """Read one term a line, or CSV with the columns `term`, `mishearings` and `sounds_like`."""
        glossary, problems = cls(), list[str]()
        glossary._take(read_terms(path, encoding, problems), display_name(path), problems)
        if not glossary.terms:
            warnings.warn(f"{display_name(path)}: the glossary has no terms", RescorerWarning, stacklevel=2)
        return glossary

    def _take(self, numbered: Iterable[tuple[int, object]], source: str, problems: list[str]) -> None:
        self.terms = tuple(usable_terms(numbered, source, problems))
        self.problems = tuple(problems)
        if problems:
            more = [f"and {len(problems) - _MOST_REPORTED:,} more"] if len(problems) > _MOST_REPORTED else []
            warnings.warn("\n".join(problems[:_MOST_REPORTED] + more), RescorerWarning, stacklevel=3)

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    def __repr__(self) -> str:
        return f"<Glossary of {len(self.terms):,} terms>"

    def __getstate__(self) -> dict[str, Any]:
        return {"terms": self.terms, "problems": self.problems}

    @cached_property
    def index(self) -> "Index":
        from rescorer.glossary.index import build_index

        return build_index(self.terms)

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Every way to say each term, for a decoder to favour. Known mishearings are not among them."""
        from rescorer.glossary.index import MISHEARD

        index, phrases = self.index, dict[tuple[str, ...], Phrase]()
        forms = index.forms.forms
        for form, (entry, kind) in enumerate(zip(forms["entry"].tolist(), forms["kind"].tolist(), strict=True)):
            words = tuple(normalised_words(index.spellings[form]))
            if words and kind != MISHEARD and form not in index.symbolic:
                phrases.setdefault(words, Phrase(words, index.entries[entry].written, index.ordinary[entry]))
        return list(phrases.values())

    def find(self, texts: Sequence[str]) -> list[list[tuple[int, int, str]]]:
        """For each text, the (start, end, as it should be written) of the terms that are there beyond doubt.

        Nothing is matched by sound, and a term of everyday words is given as it stands.
        """
        from rescorer.glossary.propose import exact_terms

        return exact_terms(texts, self.index)

    def write_batch(self, texts: Sequence[str]) -> list[str]:
        """The texts with what `find` finds written as the glossary does."""
        return [patched(text, map(Patch._make, found)) for text, found in zip(texts, self.find(texts), strict=True)]

    def write(self, text: str) -> str:
        return self.write_batch([text])[0]


def glossary_for(option: GlossaryOption) -> Glossary | None:
    """The `glossary` option as an object. A string is a path."""
    if option is None or isinstance(option, Glossary):
        return option
    if isinstance(option, str | os.PathLike):
        return Glossary.load(option)
    if isinstance(option, SeveralPaths):
        return Glossary(term for path in option for term in Glossary.load(path))
    if isinstance(option, list | tuple | set | frozenset) and all(type(term) is str for term in option):
        # A set has no order of its own, and results should not depend on the process.
        return _remembered(tuple(sorted(option) if isinstance(option, set | frozenset) else option))
    return Glossary(option)


@lru_cache(maxsize=4)
def _remembered(terms: tuple[str, ...]) -> Glossary:
    """Callers often pass the same list with every text."""
    return Glossary(terms)
