"""`rescorer check`."""

import os
import sys
from dataclasses import replace
from typing import Any

import click

from rescorer.checking import views
from rescorer.checking.alerts import Alert, Report
from rescorer.checking.projects import Project, projects_of
from rescorer.checking.reading import ReadOptions, gathered, reading
from rescorer.checking.settings import accept_for_good
from rescorer.checking.walking import has_prose
from rescorer.cli import check_options, options
from rescorer.cli.terminal import announce_compiling, notice, progress_bar
from rescorer.errors import InputError, printable
from rescorer.files import STANDARD_STREAM
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.markup import kinds
from rescorer.text.edits import Edit
from rescorer.threads import thread_count


@click.command("check")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("-w", "--write", is_flag=True, help="Make the sure fixes in place.")
@click.option("--diff", is_flag=True, help="Print what --write would change, as a patch.")
@click.option("--interactive", is_flag=True, help="Ask about each finding, and fix in place.")
@click.option("--review", metavar="FILE", help="Also list the findings in a CSV file, for `rescorer apply`.")
@click.option("--format", "view", type=click.Choice(list(views.VIEWS)), help="How findings are printed (text).")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@options.output_path
@check_options.settings
@click.option("--markup", type=click.Choice(list(kinds.KINDS)), metavar="KIND", help="Default: from each file's name.")
@click.option("--known-files-only", is_flag=True, help="Pass over named files of no known kind, as in a folder.")
@options.encoding
def command(
    paths: tuple[str, ...],
    write: bool,
    diff: bool,
    interactive: bool,
    review: str | None,
    view: str | None,
    as_json: bool,
    output_path: str,
    neural: str | None,
    markup: str | None,
    known_files_only: bool,
    encoding: str,
    threads: int | None,
    **settings: Any,
) -> None:
    """Report errors in the prose of files and folders: documents, and the comments of source code.

    The default PATH is the current folder. Settings come from rescorer.toml or pyproject.toml. The status is 1 if
    anything is found, fixed or not.
    """
    if write + diff + interactive + bool(review and (write or interactive)) > 1:
        raise click.UsageError("give only one of --write, --diff and --interactive; --review goes with --diff alone")
    if bool(view) + as_json + diff + interactive > 1:
        raise click.UsageError("give only one of --format, --json, --diff and --interactive")
    if interactive and output_path != STANDARD_STREAM:
        raise click.UsageError("--interactive fixes in place, so it takes no --output")
    if STANDARD_STREAM in paths and (write or interactive or review):
        raise click.UsageError("standard input cannot be fixed in place; use `rescorer correct`")
    named = [path for path in paths if not (known_files_only and os.path.isfile(path)) or has_prose(path)]
    given, run = check_options.given(settings, neural), _Run(ReadOptions(markup, encoding), neural, threads)
    projects = projects_of(named if paths else [os.curdir], given, run.report_problem)
    inputs = [path for project in projects for path in (*project.paths, *map(str, project.settings.files))]
    if review or output_path != STANDARD_STREAM:
        refuse_overwriting(inputs, [review, output_path])
    reports = []
    for project in projects:
        found = run.check(project, heeds_links=write or diff or interactive or bool(review) or view == "sarif")
        reports += found
        if interactive:
            run.ask(project, found)
    if review:
        from rescorer.checking.fixing import write_review

        write_review(review, reports, encoding, run.report_problem)
    if diff:
        _print_patch(reports, output_path, encoding)
    elif not interactive and not review == output_path == STANDARD_STREAM:
        _print(reports, "json" if as_json else view or "text", output_path)
    for report in reports if write else ():
        run.fix(report, report.fixes)
    excluded = sum(project.excluded for project in projects)
    run.finish(reports, excluded, shows_hint=not (write or interactive))


class _Run:
    def __init__(self, reading: ReadOptions, neural: str | None, threads: int | None) -> None:
        self._reading, self._threads, self._model = reading, threads, check_options.neural_model(neural, threads)
        self._problems = self._fixed = 0
        self._has_quit = False

    def report_problem(self, problem: InputError) -> None:
        self._problems += 1
        notice(str(problem))

    def check(self, project: Project, heeds_links: bool) -> list[Report]:
        if not project.paths:
            return []
        # Other processes parse while this one loads the models.
        with reading(project.paths, list(project.other_files()), self._reading, thread_count(self._threads)) as parts:
            from rescorer.checking.checker import Checker

            with announce_compiling():
                checker = Checker(project.settings, self._model, self._threads)
                tree = gathered(parts)
                for problem in tree.problems:
                    self.report_problem(problem)
                with progress_bar("files", len(tree.pages)) as advance:
                    reports = checker.check(tree.pages, tree.usage, advance)
        return project.heeding_links(reports, self._reading.encoding) if heeds_links else reports

    def fix(self, report: Report, edits: list[Edit]) -> None:
        from rescorer.checking.fixing import write_fixes  # it brings all formats, which a plain run has no use for

        try:
            self._fixed += write_fixes(report, edits, self._reading.encoding)
        except InputError as problem:
            self.report_problem(problem)

    def ask(self, project: Project, reports: list[Report]) -> None:
        accepted = set[str]()
        for report in reports:
            edits = []
            for alert in report.alerts:
                if self._has_quit or alert.edit.original.lower() in accepted:
                    continue
                answer = _answer(report, alert)
                self._has_quit = answer == "q"
                if answer == "a":
                    accept_for_good(project.home(report.page.path), alert.edit.original)
                    accepted.add(alert.edit.original.lower())
                elif answer.isdecimal():
                    edits.append(replace(alert.edit, replacement=alert.suggestions[int(answer) - 1]))
            self.fix(report, edits)

    def finish(self, reports: list[Report], excluded: int, shows_hint: bool) -> None:
        found, fixable = sum(len(report.alerts) for report in reports), sum(len(report.fixes) for report in reports)
        said = f"{_counted(found, 'finding')} in {_counted(len(reports), 'file')} checked"
        if found:
            said += f"; --write fixes {fixable:,}" if shows_hint else f"; {self._fixed:,} fixed"
        if excluded:
            said += f"; {excluded:,} excluded"
        if self._problems:
            said += f"; {_counted(self._problems, 'other')} could not be read or written"
        if found or self._problems or excluded or not reports or sys.stderr.isatty():
            notice(said)
        if found or self._problems:
            raise click.exceptions.Exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _answer(report: Report, alert: Alert) -> str:
    """A suggestion's number, or "n", "a" or "q"."""
    click.echo(views.described(report, alert), nl=False)
    offered = alert.offered
    choices = {str(number): printable(word) for number, word in enumerate(offered, 1)}
    choices |= {"n": "leave it", "a": "accept the word for good", "q": "quit"}
    question = "  ".join(f"[{key}] {meaning}" for key, meaning in choices.items())
    keys = click.Choice([*choices, *("y" * bool(offered))], case_sensitive=False)
    try:
        answer = str(click.prompt(question, type=keys, default="n", show_choices=False))
    except click.Abort:  # the answers so far still count
        return "q"
    return "1" if answer == "y" else answer


def _print(reports: list[Report], view: str, path: str) -> None:
    in_colour = path == STANDARD_STREAM and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    with text_output(path, is_json=True, sources=_quoted(reports)) as write:
        for piece in views.VIEWS[view](reports):
            write(piece if in_colour else click.unstyle(piece))


def _print_patch(reports: list[Report], path: str, encoding: str) -> None:
    """A patch must stay exact, unless a terminal would obey the control codes in it."""
    is_terminal = path == STANDARD_STREAM and sys.stdout.isatty()
    with text_output(path, "utf-8" if is_terminal else encoding, is_json=True, sources=_quoted(reports)) as write:
        for line in views.as_diff(reports):
            write(printable(line.replace("\r\n", "\n")) if is_terminal else line)


def _quoted(reports: list[Report]) -> list[str]:
    return [report.page.path for report in reports if report.alerts]
