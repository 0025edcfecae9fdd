"""Word lists, and the words and paths that a repository has told codespell or cspell to pass over."""

import configparser
import json
import os
import re
import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rescorer.errors import RescorerWarning
from rescorer.files import read_text

MAX_SETTINGS_CHARACTERS, MAX_LIST_CHARACTERS = 1_000_000, 20_000_000

_CSPELL_FILES = (
    *(f"{name}.{suffix}" for name in ("cspell", ".cspell") for suffix in ("json", "jsonc", "yaml", "yml")),
    *(f"{name}.config.{suffix}" for name in ("cspell", ".cspell") for suffix in ("json", "jsonc", "yaml", "yml")),
    *("cSpell.json", ".cSpell.json", ".vscode/cspell.json", ".config/cspell.json", ".config/cspell.config.yaml"),
)
_CODESPELL_FILES = ("pyproject.toml", "setup.cfg", ".codespellrc")
BORROWED_FILES = (*_CODESPELL_FILES, *_CSPELL_FILES)

# A string or comment that is never closed runs to the end, or each one of many would be read that far.
_JSON_STRING = r'("(?:[^"\\]|\\(?s:.))*+"?)'
_JSON_EXTRAS = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


def settings_text(path: Path) -> str:
    return read_text(path, MAX_SETTINGS_CHARACTERS, "a file of settings")


def read_word_list(path: Path) -> list[str]:
    """A word a line. `#` begins a comment, and cspell's `!` marks a word that is forbidden."""
    text = read_text(path, MAX_LIST_CHARACTERS, "a word list")
    entries = (line.partition("#")[0].strip() for line in text.splitlines())
    return [entry for entry in entries if entry and not entry.startswith("!")]


def borrowed_settings(root: Path) -> tuple[list[str], list[str]]:
    """Words to accept and patterns to exclude. Another tool's broken file gets a warning."""
    words, patterns = list[str](), list[str]()
    readers = dict.fromkeys(_CODESPELL_FILES, _codespell)
    for name, read in (readers | dict.fromkeys(_CSPELL_FILES, _cspell)).items():
        if (root / name).is_file():
            try:
                found = read(root / name)
            except (ValueError, TypeError, AttributeError, KeyError, RecursionError, configparser.Error) as error:
                problem = " ".join(str(error).split())
                warnings.warn(f"{root / name} cannot be used ({problem:.200})", RescorerWarning, stacklevel=1)
                continue
            words += found[0]
            patterns += found[1]
    return words, patterns


def _codespell(path: Path) -> tuple[list[str], list[str]]:
    text = settings_text(path)
    if "codespell]" not in text:
        return [], []
    section: Mapping[str, Any]
    if path.suffix == ".toml":
        section = tomllib.loads(text)["tool"]["codespell"]
    else:
        parser = configparser.ConfigParser(interpolation=None, allow_no_value=True)
        parser.read_string(text)
        section = parser["codespell"]

    def listed(key: str) -> list[str]:
        value = section.get(key) or ""
        entries = re.split(r"[,\n]", value if isinstance(value, str) else ",".join(value))
        return list(filter(None, map(str.strip, entries)))

    words = listed("ignore-words-list") + _in_lists(path.parent, listed("ignore-words"))
    return words, [pattern[1:] if pattern.startswith("./") else pattern for pattern in listed("skip")]


def _cspell(path: Path) -> tuple[list[str], list[str]]:
    text = settings_text(path)
    if path.suffix in (".yaml", ".yml"):
        import yaml

        try:
            settings = yaml.safe_load(text) or {}
        except yaml.YAMLError as error:
            raise ValueError(str(error)) from None
    else:
        settings = json.loads(_LAST_COMMA.sub(r"\1", _JSON_EXTRAS.sub(r"\1", text)))
    entries = (word for key in ("words", "ignoreWords", "userWords") for word in settings.get(key) or ())
    words = [word for word in entries if isinstance(word, str) and not word.startswith("!")]
    lists = [entry["path"] for entry in settings.get("dictionaryDefinitions") or () if "path" in entry]
    patterns = [pattern for pattern in settings.get("ignorePaths") or () if isinstance(pattern, str)]
    return words + _in_lists(path.parent, lists), [one for pattern in patterns for one in _expanded(pattern)]


def _in_lists(folder: Path, names: list[str]) -> list[str]:
    """A list may also be an address or a compiled trie, which is not for us."""
    paths = (folder / name for name in names if ".trie" not in name)
    return [word for path in paths if os.path.isfile(path) for word in read_word_list(path)]


def _expanded(pattern: str) -> list[str]:
    """`*.{png,jpg}` as two patterns."""
    if not (braces := _ALTERNATIVES.search(pattern)):
        return [pattern.removeprefix("./")]
    return [f"{pattern[: braces.start()]}{choice}{pattern[braces.end() :]}" for choice in braces[1].split(",")]
