"""Names of drugs, generic and brand, so that one is never taken for a misspelling of another."""

from collections.abc import Iterable
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from rescorer.archive import BUILT_IN, load_archive

DRUGS_FILE, DRUGS_KIND, DRUGS_VERSION = BUILT_IN / "english.drugs.bin", "drug names", 2


def drug_of(name: str) -> int | None:
    """A number that all names of one drug share, or None for any other word."""
    return _drugs().get(name.lower())


def are_drugs(names: Iterable[str]) -> list[bool]:
    return list(map(_drugs().__contains__, map(str.lower, names)))


def drugs_near(word: str, reach: int) -> list[str]:
    """The names that are within so many edits of a word in lower case."""
    near = process.extract(
        word, _names_of_length(len(word), reach), scorer=OSA.distance, score_cutoff=reach, limit=None
    )
    return [name for name, _, _ in near]


@cache
def _drugs() -> dict[str, int]:
    arrays = load_archive(DRUGS_FILE, DRUGS_KIND, DRUGS_VERSION).arrays
    return dict(zip(arrays["names"].tobytes().decode().split(), arrays["drugs"].tolist(), strict=True))


@cache
def _names_of_length(length: int, slack: int) -> list[str]:
    return [name for name in _drugs() if abs(len(name) - length) <= slack]
