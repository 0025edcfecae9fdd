"""`check` and `lsp`. They have no library calls, so those columns show their work without the start-up."""

import io
import sys
from contextlib import redirect_stderr
from typing import Any

from jobs import editor
from jobs.bench import Bench, Ways, each, words_in
from rescorer.checking.desk import Desk
from rescorer.cli.main import run

_CHARACTERS_PER_FILE = range(4_000, 11_000)


def check(bench: Bench, count: int, **options: Any) -> Ways:
    """A folder of Markdown files of 1,000 words or so."""
    texts = _pages(bench, count)
    folder = bench.write_folder(f"tree-{count}", "md", texts)
    command = ["check", *bench.flags(output=bench.folder / "out", **options), str(folder)]

    def in_this_process() -> None:
        with redirect_stderr(io.StringIO()):
            run(command)

    return Ways(words_in(texts), None, in_this_process, command, statuses=(0, 1))


def lsp(bench: Bench, count: int) -> Ways:
    """One file of `count` thousand words is opened and typed in. Its words count once for each answer."""
    text = "\n\n".join(_pages(bench, count))
    path, versions = bench.write(f"editor-{count}/open.md", text), editor.versions(text)
    desk = Desk({"fast": True}, lambda: None, bench.threads)
    single = each(lambda version: desk.check(str(path), "markdown", version), versions)
    driver = (sys.executable, editor.__file__, path)
    return Ways(words_in(versions), single, None, ["lsp", *bench.flags(fast=True)], driver)


def _pages(bench: Bench, count: int) -> list[str]:
    texts = (row["text"] for row in bench.records("documents/eip"))
    return bench.take([text for text in texts if len(text) in _CHARACTERS_PER_FILE], count)
