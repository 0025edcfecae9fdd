"""A project's settings. They may come from a stranger, so they name no download and no place to write."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from rescorer.checking.word_lists import (
    BORROWED_FILES,
    MAX_SETTINGS_CHARACTERS,
    borrowed_settings,
    read_word_list,
    settings_text,
)
from rescorer.errors import InputError
from rescorer.files import read_lines
from rescorer.formats.output import line_end, text_output

OWN_FILE, SHARED_FILE, WORDS_FILE = "rescorer.toml", "pyproject.toml", ".rescorer-words"
DEFAULT_CONFIDENCE = 0.7
UNKNOWN = "unknown"
KINDS = (
    "spelling",
    "real-word",
    "sound-alike",
    "apostrophe",
    "split",
    "merge",
    "consistency",
    "glossary",
    "profile",
    UNKNOWN,
)

_LIST_SUFFIXES = (".txt", ".dic")


@dataclass(frozen=True)
class Settings:
    """The fields are named like the keys and the options. `exclude` is in `.gitignore`'s syntax."""

    accept: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    ignore_kind: frozenset[str] = frozenset()
    unknown_words: bool = False
    glossary: tuple[Path, ...] = ()
    profile: Path | None = None
    fast: bool = False
    min_confidence: float = DEFAULT_CONFIDENCE

    @property
    def files(self) -> list[Path]:
        """Those that are read only when a checker is made."""
        return [*self.glossary, *filter(None, [self.profile])]

    def updated(self, values: Mapping[str, Any], folder: Path) -> "Settings":
        """Lists are added to, and other values replaced. Paths count from `folder`."""
        changed: dict[str, Any] = {}
        for key, value in values.items():
            name = key.replace("-", "_")
            if name == "accept":
                changed[name] = self.accept.union(*(_accepted(entry, folder) for entry in _strings(key, value)))
            elif name == "exclude":
                changed[name] = (*self.exclude, *_strings(key, value))
            elif name == "ignore_kind":
                changed[name] = self.ignore_kind | _kinds(key, value)
            elif name in ("fast", "unknown_words"):
                changed[name] = _checked(key, value, isinstance(value, bool), "true or false")
            elif name == "min_confidence":
                changed[name] = _checked(key, value, type(value) in (int, float) and 0 <= value <= 1, "from 0 to 1")
            elif name == "glossary":
                changed[name] = (*self.glossary, *(_file(folder, entry) for entry in _strings(key, value)))
            elif name == "profile":
                changed[name] = _file(folder, _checked(key, value, isinstance(value, str), "a file's name"))
            else:
                known = ", ".join(field.name.replace("_", "-") for field in fields(self))
                raise InputError(f"there is no setting called {key!r}; there are {known}")
        return replace(self, **changed)


class Roots:
    """Finds the folder that a project's settings count from, and looks at each folder once."""

    def __init__(self) -> None:
        self._top, self._with_lists = cache(self._find_top), cache(self._find_lists)

    def of(self, folder: Path) -> Path | None:
        """The nearest folder with our settings; or else the repository's top; or else the nearest with any other."""
        return self._top(folder) or self._with_lists(folder)

    def _find_top(self, folder: Path) -> Path | None:
        if os.path.exists(os.path.join(folder, ".git")) or _own_table(folder) is not None:
            return folder
        return None if folder.parent == folder else self._top(folder.parent)

    def _find_lists(self, folder: Path) -> Path | None:
        if any(os.path.isfile(f"{folder}/{name}") for name in (WORDS_FILE, *BORROWED_FILES)):
            return folder
        return None if folder.parent == folder else self._with_lists(folder.parent)


def read_settings(root: Path | None) -> Settings:
    if root is None:
        return Settings()
    words, patterns = borrowed_settings(root)
    if (root / WORDS_FILE).is_file():
        words += read_word_list(root / WORDS_FILE)
    path, table = _own_table(root) or (root, {})
    try:
        return Settings(frozenset(words), tuple(patterns)).updated(table, root)
    except InputError as error:
        raise InputError.at(path, None, str(error)) from None


def accept_for_good(root: Path, entry: str) -> None:
    path = root / WORDS_FILE
    if path.is_symlink():
        raise InputError.at(path, None, "is a link, which could lead out of the project; make it a file")
    lines = list(read_lines(path, keep_mark=True)) if path.exists() else []
    ending = line_end("".join(lines[:1])) or "\n"
    with text_output(path) as write:
        write("".join(line if line_end(line) else line + ending for line in (*lines, " ".join(entry.split()))))


def _own_table(folder: Path) -> tuple[Path, dict[str, Any]] | None:
    for path in (folder / OWN_FILE, folder / SHARED_FILE):
        if not os.path.isfile(path) or (path.name == SHARED_FILE and not _mentions_us(path)):
            continue
        text = settings_text(path)
        try:
            table = tomllib.loads(text)
        except (ValueError, RecursionError) as error:  # also a number with too many digits
            raise InputError.at(path, None, f"not valid TOML ({error})") from None
        nested = table["tool"].get("rescorer") if isinstance(table.get("tool"), dict) else None
        if isinstance(nested, dict) or path.name == OWN_FILE:
            return path, nested if isinstance(nested, dict) else table
    return None


def _mentions_us(path: Path) -> bool:
    """Other tools' settings are no business of ours, even if they are broken."""
    with path.open("rb") as stream:
        return b"rescorer" in stream.read(MAX_SETTINGS_CHARACTERS)


def _checked(key: str, value: Any, is_right: bool, wanted: str) -> Any:
    if not is_right:
        raise InputError(f"{key} must be {wanted}, not {value!r:.80}")
    return value


def _strings(key: str, value: Any) -> list[str]:
    listed = [value] if isinstance(value, str) else value
    is_right = isinstance(listed, list | tuple) and all(isinstance(entry, str) for entry in listed)
    return list(_checked(key, listed, is_right, "a list of strings"))


def _kinds(key: str, value: Any) -> frozenset[str]:
    kinds = frozenset(_strings(key, value))
    _checked(key, value, kinds.issubset(KINDS), f"among {', '.join(KINDS)}")
    return kinds


def _file(folder: Path, name: str) -> Path:
    path = folder / os.path.expanduser(name)
    if not os.path.isfile(path):
        raise InputError.at(path, None, "there is no such file")
    return path


def _accepted(entry: str, folder: Path) -> list[str]:
    if entry.lower().endswith(_LIST_SUFFIXES) or (("/" in entry or "." in entry) and os.path.isfile(folder / entry)):
        return read_word_list(_file(folder, entry))
    return [entry]
