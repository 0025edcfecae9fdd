"""A user's word list or Hunspell dictionary, which says what is a word where a language model is too small to."""

import os
import warnings
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg, display_name, open_input, read_lines
from rescorer.text.words import fold, normalised_words

DictionaryOption: TypeAlias = "Dictionary | PathArg | Iterable[str] | None"

MAX_WORDS = 10_000_000
MAX_HUNSPELL_BYTES = 50_000_000
_REMEMBERED_WORDS = 100_000
_HUNSPELL_SUFFIXES = (".aff", ".dic")
_ADVICE = "save the word list as UTF-8"


class Dictionary:
    """Words that are right, in any case. Load one once to share it between correctors."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        if isinstance(words, str | bytes | os.PathLike) or not isinstance(words, Iterable):
            raise InputError("Dictionary takes a list of words; use Dictionary.load for a file")
        listed = set[str]()
        for entry in words:
            if not isinstance(entry, str):
                raise InputError(f"a dictionary holds strings, not {entry!r:.80}")
            listed.update([fold(word)] if (word := entry.strip()).isalpha() else normalised_words(entry))
            if len(listed) > MAX_WORDS:
                raise LimitError(f"a word list may hold at most {MAX_WORDS:,} words")
        self._words = frozenset(listed)

    @classmethod
    def load(cls, path: PathArg, encoding: str = "utf-8") -> "Dictionary":
        """Read a list of words, or Hunspell's `.dic` file, whose `.aff` file must lie beside it."""
        named = Path(path).expanduser()
        stem = named.with_suffix("") if named.suffix in _HUNSPELL_SUFFIXES else named
        if Path(f"{stem}.aff").is_file() and (stem != named or not named.exists()):
            return _Hunspell(f"{stem}.dic", *(_bytes_of(f"{stem}{suffix}") for suffix in _HUNSPELL_SUFFIXES))
        lines = read_lines(path, encoding, advice=_ADVICE)
        opening = next(lines, "")
        if named.suffix == ".dic" and opening.strip().isdigit():
            raise InputError.at(path, None, f"a Hunspell dictionary needs its affix file, {stem.name}.aff, beside it")
        dictionary = cls(line for part in ([opening], lines) for line in part if not line.lstrip().startswith("#"))
        if not dictionary._words:
            raise InputError.at(display_name(path), None, "the word list has no words")
        return dictionary

    def __contains__(self, word: str) -> bool:
        return fold(word) in self._words


class _Hunspell(Dictionary):
    """Keeps the two files' content, so that it can be pickled for a machine that lacks them."""

    def __init__(self, name: str, affixes: bytes, stems: bytes) -> None:
        from spylls import hunspell

        self._source = name, affixes, stems
        with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=ResourceWarning):
            for suffix, content in zip(_HUNSPELL_SUFFIXES, (affixes, stems), strict=True):
                Path(folder, f"copy{suffix}").write_bytes(content)
            try:
                self._rules = hunspell.Dictionary.from_files(os.path.join(folder, "copy"))
            except Exception as error:  # its parser lets through whatever a damaged file causes
                raise InputError.at(name, None, f"this Hunspell dictionary cannot be read ({error!r:.80})") from None
        if not self._rules.dic.words:
            raise InputError.at(name, None, "the dictionary has no words")
        self._knows = lru_cache(maxsize=_REMEMBERED_WORDS)(self._look_up)

    def _look_up(self, word: str) -> bool:
        # With a capital, Hunspell accepts names and nouns as well as plain words.
        return bool(self._rules.lookup(word.capitalize()) or self._rules.lookup(word))

    def __contains__(self, word: str) -> bool:
        return self._knows(fold(word))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Hunspell, self._source


def dictionary_for(option: DictionaryOption) -> Dictionary | None:
    """The `dictionary` option as an object. A string is a path."""
    if option is None or isinstance(option, Dictionary):
        return option
    return Dictionary.load(option) if isinstance(option, str | os.PathLike) else Dictionary(option)


def _bytes_of(path: PathArg) -> bytes:
    with open_input(path) as stream:
        content = stream.read(MAX_HUNSPELL_BYTES + 1)
    if len(content) > MAX_HUNSPELL_BYTES:
        raise LimitError.at(path, None, f"a Hunspell file may have at most {MAX_HUNSPELL_BYTES:,} bytes")
    return content
