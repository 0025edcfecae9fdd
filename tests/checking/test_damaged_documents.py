"""Whatever a document holds, `check` and the language server refuse it or point at the right places."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

from rescorer import InputError
from rescorer.checking.desk import Desk
from rescorer.markup.kinds import markup_of_file

from ..damage import DAMAGE, damaged

CELL = {"cell_type": "markdown", "source": ["We recieved\n", "the *goverment* report."]}
SEEDS = {
    "a.md": "# We recieved it\n\n| a | b |\n|-|-|\n| `x` | the [goverment](#a) |\n",
    "a.rst": "We recieved it\n==============\n\n=== =============\na   the goverment\n=== =============\n",
    "a.tex": "\\section{We recieved it} % a\nThe \\emph{goverment} has $x$.\n",
    "a.html": '<h1 id="a">We recieved it</h1><p>The&nbsp;<b>goverment</b> has <code>x</code>.</p>',
    "a.py": 'def f(a="#"):\r\n    """We recieved it."""\r\n    # the goverment has it\r\n',
    "a.c": '/* We\n * recieved it. */\nchar *a = "//"; // the goverment has it\n',
    "a.ipynb": json.dumps({"cells": [CELL], "nbformat": 4}, indent=1),
    "a.txt": "We recieved it. rescorer: ignore\nThe goverment has it.\n",
}
quick = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("name", SEEDS)
@quick
@given(damage=DAMAGE)
def test_writing_does_what_the_review_list_says(accepted, tree, check, command, name, damage):
    tree({name: (content := damaged(SEEDS[name], damage))})
    problem = check(name, "--review", "edits.csv")[2]
    if f"{name}:" in problem:
        assert check(name, "--write")[0] == 1 and Path(name).read_bytes() == content
        return
    assert command("apply", "edits.csv", "--write")[0] == 0
    applied = Path(name).read_bytes()
    tree({name: content})
    check(name, "--write")
    assert Path(name).read_bytes() == applied
    accepted()


@pytest.mark.parametrize("name", SEEDS)
@quick
@given(damage=DAMAGE)
def test_an_editors_text(accepted, tree, name, damage):
    """Half of a surrogate pair cannot be in a file, but an editor can send one."""
    text = damaged(SEEDS[name], damage).decode().replace("é", "\ud83d")
    try:
        report = Desk({"fast": True}, lambda: None, 1).check(str(Path(name).absolute()), markup_of_file(name), text)
    except InputError as error:
        assert name in str(error)
        return
    assert all(text[alert.edit.start : alert.edit.end] == alert.edit.original for alert in report.alerts)
    accepted()
