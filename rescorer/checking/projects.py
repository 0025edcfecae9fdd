"""Which files a run covers, and under whose settings."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from rescorer.checking.alerts import Report
from rescorer.checking.reading import size_of
from rescorer.checking.settings import Roots, Settings, read_settings
from rescorer.checking.walking import Patterns, is_excluded, patterns_of, walk
from rescorer.errors import InputError
from rescorer.files import STANDARD_STREAM
from rescorer.formats.marked_up import names_linked_in
from rescorer.markup.links import link_names
from rescorer.markup.prose import LINKED

MOST_EVIDENCE_BYTES = 20_000_000
"""Of a project's files that are not being checked, this much is read for their words."""


@dataclass
class Project:
    """Files with the same settings. `root` is None for those that belong to no project."""

    root: Path | None
    settings: Settings
    exclude: list[Patterns]
    paths: list[str] = field(default_factory=list)
    excluded: int = 0  # of the files that were named

    @classmethod
    def at(cls, root: Path | None, options: Mapping[str, Any]) -> "Project":
        """`options` go before the settings file, and their paths count from the current folder."""
        own = read_settings(root)
        exclude = [*patterns_of(root or Path(), own.exclude), *patterns_of(Path(), options.get("exclude", ()))]
        return cls(root, own.updated(options, Path()), exclude)

    def excludes(self, path: str) -> bool:
        return is_excluded(os.path.abspath(path), self.exclude)

    def home(self, path: str) -> Path:
        """Where a word that is accepted for this file must be kept."""
        folder = Path(os.path.abspath(path)).parent
        return self.root or (Path.cwd() if folder.is_relative_to(Path.cwd()) else folder)

    def other_files(self, most_bytes: float = MOST_EVIDENCE_BYTES) -> Iterator[str]:
        """With them as evidence, one file gets the same alerts on its own as in a run over the whole project."""
        for path in walk(str(self.root), self.exclude, lambda _: None) if self.root else ():
            if path not in self._checked:
                if (most_bytes := most_bytes - size_of(path)) < 0:
                    return
                yield path

    def heeding_links(self, reports: Sequence[Report], encoding: str) -> list[Report]:
        """The reports without the fixes to headings that any of the project's files links to."""

        @cache
        def linked() -> set[str]:
            names = set[str]().union(*(link_names(report.page.prose.source) for report in reports))
            read = {report.page.path for report in reports}
            rest = (path for path in (*self.paths, *self.other_files(math.inf)) if path not in read)
            return names | names_linked_in(rest, encoding)

        def heeding(report: Report) -> Report:
            prose, alerts = report.page.prose, []
            for alert in report.alerts:
                is_linked = any(name in linked() for name in prose.names_at(prose.pieces.text_offset(alert.edit.start)))
                alerts.append(replace(alert, by_hand=LINKED) if is_linked else alert)
            return Report(report.page, alerts)

        return list(map(heeding, reports))

    @cached_property
    def _checked(self) -> set[str]:
        return set(map(os.path.abspath, self.paths))


def projects_of(
    paths: Sequence[str], options: Mapping[str, Any], on_problem: Callable[[InputError], None]
) -> list[Project]:
    """Each file goes by the settings that are nearest to it."""
    for path in paths:
        if path != STANDARD_STREAM and not os.path.exists(path):
            raise InputError.at(path, None, "there is no such file or folder")
    projects, roots = dict[Path | None, Project](), Roots()

    @cache
    def project_for(folder: str) -> Project:
        if (root := roots.of(Path(os.path.abspath(folder)))) not in projects:
            projects[root] = Project.at(root, options)
        return projects[root]

    def files(path: str) -> Iterable[str]:
        if not os.path.isdir(path):
            return [path]
        exclude = project_for(path).exclude
        # The option counts from the folder that is checked too, wherever that lies.
        return walk(path, [*patterns_of(Path(os.path.abspath(path)), options.get("exclude", ())), *exclude], on_problem)

    for file in {os.path.abspath(file): file for path in paths for file in files(path)}.values():
        if not (project := project_for(os.path.dirname(file))).excludes(file):
            project.paths.append(file)
        else:
            project.excluded += 1
    return list(projects.values())
