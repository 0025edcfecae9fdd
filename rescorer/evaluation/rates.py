"""Error rates in one call, in flat memory."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from rescorer.errors import InputError
from rescorer.evaluation.alignment import character_errors, word_errors
from rescorer.evaluation.normalisation import normalisation

_MISSING = object()


def wer(references: str | Iterable[Any], hypotheses: str | Iterable[Any], *, normalize: bool | str = True) -> float:
    """All word errors over all reference words: 0.25 for 25%, and above 1 where insertions abound.

    Takes two strings, or two iterables or columns of equal length, in which a null is an empty text.
    Case and punctuation are ignored unless `normalize` is False; it may also name a normalisation, such as "whisper".
    """
    split, errors, words = normalisation(normalize).split, 0, 0
    for reference, hypothesis in side_by_side(references, hypotheses):
        meant = split(reference)
        words += len(meant)
        if hypothesis != reference:
            errors += word_errors(meant, split(hypothesis))
    return rate(errors, words)


def cer(references: str | Iterable[Any], hypotheses: str | Iterable[Any], *, normalize: bool | str = True) -> float:
    """Like `wer`, over characters, with one space between words."""
    split, errors, characters = normalisation(normalize).split, 0, 0
    for reference, hypothesis in side_by_side(references, hypotheses):
        meant = " ".join(split(reference))
        characters += len(meant)
        errors += character_errors(meant, " ".join(split(hypothesis)))
    return rate(errors, characters)


def rate(errors: int, total: int) -> float:
    """With no reference words at all, the rate is the number of insertions, as in jiwer."""
    return errors / max(total, 1)


def side_by_side(*columns: str | Iterable[Any]) -> Iterator[tuple[str, ...]]:
    """The texts of the columns row by row, the first being the references."""
    rows = zip_longest(*([column] if isinstance(column, str) else column for column in columns), fillvalue=_MISSING)
    for number, row in enumerate(rows):
        yield tuple([cell if isinstance(cell, str) else _as_text(cell, number, row[0]) for cell in row])


def _as_text(cell: Any, number: int, reference: object) -> str:
    if cell is _MISSING:
        short, long = ("references", "hypotheses") if reference is _MISSING else ("hypotheses", "references")
        raise InputError(f"there are {number:,} {short} but more {long}")
    value = cell.as_py() if hasattr(cell, "as_py") else cell
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value):
        return ""
    raise InputError(f"item {number} is of type {type(value).__name__}, not text")
