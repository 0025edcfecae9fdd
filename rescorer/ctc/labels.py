"""A CTC model's labels by column, from the objects and files that toolkits keep them in."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

from rescorer.errors import InputError, json_error
from rescorer.files import PathArg, read_lines

LabelsOption: TypeAlias = Iterable[str] | Mapping[str, Any] | PathArg

_FILE_SUFFIXES = (".json", ".txt", ".vocab")
_NUMBERED = re.compile(r"\s*(.*?)\s+(-?\d{1,18}(?:\.\d+)?(?:e[-+]?\d+)?)\s*")
_SPEECHBRAIN = re.compile(r"""(['"])(.*)\1 => (\d{1,9})\s*""")
_COMMENT = re.compile(r"# \D")  # in DeepSpeech's alphabet.txt
_FAIRSEQ_FIRST = ("<blank>", "<padding>", "</s>", "<unk>")  # columns that its dictionaries leave out


def labels_for(given: LabelsOption) -> list[str]:
    """The `labels` option as a list. A string that names no file is the labels' characters."""
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and (given.lower().endswith(_FILE_SUFFIXES) or os.path.isfile(given))
    ):
        return read_labels(given)
    return _by_column(given)


def read_labels(path: PathArg, encoding: str = "utf-8", language: str | None = None) -> list[str]:
    """`language` chooses one of the vocabularies of a file that has several, as MMS's does."""
    lines = list(read_lines(path, encoding))
    text, stored = "".join(lines), None
    if ".json" in Path(path).name.lower() or "".join(text[:100].split()).startswith(('["', '{"')):
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise json_error(path, error) from None
    try:
        if language is not None:
            if not (isinstance(stored, dict) and isinstance(stored.get(language), dict)):
                raise InputError(f"there is no vocabulary for the language {language!r}")
            stored = stored[language]
        return _by_column(_from_lines(lines) if stored is None else stored)
    except InputError as error:
        raise InputError.at(path, None, str(error)) from None


def _by_column(stored: Any) -> list[str]:
    if isinstance(stored, Mapping):
        stored = _unwrapped(stored)
    if isinstance(stored, Mapping):
        columns = list(stored.values())
        if not all(hasattr(column, "__index__") for column in columns) or sorted(columns) != list(range(len(columns))):
            raise InputError(f"the {len(columns)} labels must be numbered 0 to {len(columns) - 1}")
        stored = sorted(stored, key=stored.__getitem__)
    labels = list(stored) if isinstance(stored, Iterable) else []
    if not labels or not all(isinstance(label, str) for label in labels):
        raise InputError("the labels must be a list of strings, or a mapping from label to column")
    return labels


def _unwrapped(stored: Mapping[Any, Any]) -> Any:
    for name in ("labels", "vocabulary"):  # pyctcdecode's alphabet.json, and NeMo's settings
        if isinstance(stored.get(name), list):
            return stored[name]
    if isinstance(stored.get("model"), Mapping):
        return _tokenizer_vocabulary(stored)
    if stored and all(isinstance(vocabulary, Mapping) for vocabulary in stored.values()):
        if len(stored) > 1:
            some = ", ".join(map(str, list(stored)[:3]))
            raise InputError(f"there are labels for {len(stored):,} languages ({some}...); choose one with --language")
        return next(iter(stored.values()))
    return stored


def _tokenizer_vocabulary(stored: Mapping[str, Any]) -> dict[str, int]:
    """From a tokenizer.json, in which a unigram model lists its pieces with their scores."""
    try:
        pieces = stored["model"]["vocab"]
        columns = pieces if isinstance(pieces, Mapping) else {piece: n for n, (piece, _) in enumerate(pieces)}
        return {**columns, **{token["content"]: token["id"] for token in stored.get("added_tokens", ())}}
    except (KeyError, TypeError, ValueError):
        raise InputError("expected a tokenizer's `model.vocab` and `added_tokens`") from None


def _from_lines(given: Iterable[str]) -> list[str] | dict[str, int]:
    """One label a line, perhaps with its column, its count (fairseq) or its score (SentencePiece)."""
    lines = [label for line in given if (label := line.rstrip("\r\n")) and not _COMMENT.match(label)]
    while lines and lines[-1].isspace() and (len(lines[-1]) > 1 or "|" in lines):
        lines.pop()
    if lines and _SPEECHBRAIN.fullmatch(lines[0]):  # a rule of "=" parts the labels from its settings
        end = next((number for number, line in enumerate(lines) if line.startswith("==")), None)
        return {found[2]: int(found[3]) for line in lines[:end] if (found := _SPEECHBRAIN.fullmatch(line))}
    filled = [line for line in lines if line.strip()]
    numbered = [found for line in filled if (found := _NUMBERED.fullmatch(line))]
    if len(numbered) < max(len(filled), 2):
        return [label.strip() or " " for label in lines]
    labels, numbers = [found[1] or " " for found in numbered], [float(found[2]) for found in numbered]
    if max(numbers) <= 0:
        return labels
    if min(numbers) > 0 and all(one >= other for one, other in pairwise(numbers)):
        return [*_FAIRSEQ_FIRST, *labels]
    return dict(zip(labels, map(int, numbers), strict=True))
