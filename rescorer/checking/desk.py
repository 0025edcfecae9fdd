"""Checking files as an editor holds them: one at a time, again and again, and not as they are on disk."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rescorer.checking.alerts import Report
from rescorer.checking.checker import Checker
from rescorer.checking.projects import Project
from rescorer.checking.reading import page_of
from rescorer.checking.settings import Roots, accept_for_good
from rescorer.checking.vocabulary import Usage, words_in
from rescorer.errors import InputError, LimitError
from rescorer.formats.marked_up import read_whole
from rescorer.lm.protocol import LanguageModel

MAX_OPEN_CHARACTERS = 2_000_000  # each key has the whole text checked again


@dataclass
class _OpenProject:
    project: Project
    checker: Checker
    stamp: object  # of the settings, and of the files that they name
    usage: Usage = field(default_factory=Usage)
    words: dict[str, bytes] = field(default_factory=dict)  # of each file, as `Page.words`

    def has_words(self, path: str, words: set[bytes]) -> None:
        before = set(self.words.get(path, b"").split())
        self.usage.count(before - words, -1)
        self.usage.count(words - before, 1)
        self.words[path] = b" ".join(words)

    def read(self, path: str) -> None:
        words = set[bytes]()
        with suppress(InputError):
            words = words_in(read_whole(path)[1])
        self.has_words(path, words)


class Desk:
    """`options` go before each project's settings. Paths are absolute. For one thread only."""

    def __init__(
        self, options: Mapping[str, Any], neural: Callable[[], LanguageModel | None], threads: int | None
    ) -> None:
        self._options, self._neural, self._threads = options, neural, threads
        self._projects: dict[Path | None, _OpenProject] = {}
        self._of_file: dict[str, _OpenProject] = {}

    def check(self, path: str, markup: str, text: str) -> Report | None:
        """None for a file that is excluded."""
        opened = self._opened(path)
        if opened.project.excludes(path):
            return None
        if len(text) > MAX_OPEN_CHARACTERS:
            raise LimitError.at(path, None, f"a file in an editor may have at most {MAX_OPEN_CHARACTERS:,} characters")
        page = page_of(path, markup, text)
        opened.has_words(path, set(page.words.split()))
        return opened.checker.check([page], opened.usage)[0]

    def heeding_links(self, report: Report) -> Report:
        return self._opened(report.page.path).project.heeding_links([report], "utf-8")[0]

    def close(self, path: str) -> None:
        """What was typed and not saved is no evidence any more."""
        if opened := self._of_file.pop(path, None):
            if opened.project.root:
                opened.read(path)
            else:
                opened.has_words(path, set())

    def accept(self, path: str, words: str) -> None:
        accept_for_good(self._opened(path).project.home(path), words)
        self.read_settings_again()

    def read_settings_again(self) -> None:
        self._of_file.clear()

    def _opened(self, path: str) -> _OpenProject:
        if path not in self._of_file:
            project = Project.at(Roots().of(Path(path).parent), self._options)
            stamp = project.settings, [os.path.getmtime(file) for file in project.settings.files]
            opened = self._projects.get(project.root)
            if opened is None or opened.stamp != stamp:
                earlier, checker = opened, Checker(project.settings, self._neural, self._threads)
                opened = self._projects[project.root] = _OpenProject(project, checker, stamp)
                if earlier and earlier.project.settings.exclude == project.settings.exclude:
                    opened.usage, opened.words = earlier.usage, earlier.words
                else:
                    for file in project.other_files():
                        opened.read(file)
            self._of_file[path] = opened
        return self._of_file[path]
