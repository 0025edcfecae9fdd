"""Whatever is edited, other parsers find the same code, elements and links."""

import argparse
import dataclasses
import inspect
import json
import random
import runpy
import tarfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.errors import InputError
from rescorer.markup.kinds import KINDS, prose_of

ROOT = Path(__file__).parents[2]
_JUDGES = runpy.run_path(str(ROOT / "benchmarks/structure.py"))
STRUCTURES, with_every_word_changed = _JUDGES["STRUCTURES"], _JUDGES["with_every_word_changed"]

RST_BLOCKS = [
    "A title here\n============",
    "Some words, ``some code`` and *more*, `a link <https://a.org>`_ or `a link`_, and name_.\n\n.. _name: https://b.org",
    "An example::\n\n    some code here",
    "- one item::\n\n    more code\n\n  goes on\n- two items",
    ".. note::\n   Mind this\n\n   .. code:: python\n\n      some = code",
    "+-----------+-------+\n| some text | ``c`` |\n+-----------+-------+",
    "==========  =====\none cell    other words\nsome cells  words\n==========  =====",
    "a term\n   its meaning [1]_\n\n.. [1] The note.",
    ">>> some code\nits output",
]


def samples():
    yield from (("python", inspect.getsource(module)) for module in (argparse, dataclasses, tarfile))
    yield "markdown", (ROOT / "README.md").read_text() + (ROOT / "docs/formats.md").read_text()
    shuffler = random.Random(1)
    yield from (("rst", "\n\n".join(shuffler.sample(RST_BLOCKS, len(RST_BLOCKS))) + "\n") for _ in range(3))


@pytest.mark.parametrize(("markup", "source"), list(samples()), ids=lambda value: value[:8])
def test_changing_every_word_breaks_nothing(markup, source):
    changed = with_every_word_changed(source, markup)
    assert changed.count("q") - source.count("q") > 15
    assert STRUCTURES[markup](changed) == STRUCTURES[markup](source)


PARTS = [
    *"\n\r\t `*_#|\\{}[]()<>&$%\"'é😀",
    "word ",
    "\n\n",
    '"""',
    "/*",
    "*/",
    "//",
    "<!--",
    "-->",
    "<![",
    "::",
    ".. ",
]
PARTS += ["=== ===\n", "+--+\n", "====\n", "def f():\n ", "\\emph{", "\\begin{a}", "<h1>", "</h1>", "&amp;", "<code>"]


@pytest.mark.parametrize("markup", ["text", "markdown", "rst", "latex", "html", "xml", "python", "c", "yaml"])
@settings(max_examples=60)
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
def test_any_input_maps_back(markup, source):
    prose = prose_of(source, markup)
    starts, origins, copied = map(list, prose.pieces)
    assert origins == sorted(origins) and starts == sorted(starts) and prose.render([]) == source
    for start, end, origin, is_copy in zip(starts, starts[1:], origins, copied, strict=False):
        assert not is_copy or prose.text[start:end] == source[origin : origin + end - start]


NOTEBOOK = json.dumps(
    {"cells": [{"cell_type": kind, "source": ['# A "😀" word\n', "more"]} for kind in ("markdown", "code")]}
)


@given(st.integers(0, len(NOTEBOOK)), st.integers(0, 3), st.sampled_from([*PARTS, "\\ud83d", ",", ":"]))
def test_a_damaged_notebook_is_refused_or_stays_json(accepted, at, cut, put):
    source = NOTEBOOK[:at] + put + NOTEBOOK[at + cut :]
    try:
        changed = with_every_word_changed(source, "notebook")
    except InputError:
        return
    accepted()
    assert json.loads(changed.replace("q", "")) == json.loads(source.replace("q", ""))


def test_an_unclosed_tag_hides_the_rest():
    assert prose_of("<p>A word, 1 < 2.</p>" + "<a " * 100_000, "html").text == "A word, 1 < 2.\n\n"


def test_every_lexer_exists_and_finds_a_comment():
    comments = [
        "# Some words.\n",
        "// Some words.\n",
        "-- Some words.\n",
        "/* Some words. */",
        "<?php // Some words.\n",
    ]
    for name in (name for name, kind in KINDS.items() if kind.lexer):
        assert any(prose_of(comment, name).text == "Some words.\n\n" for comment in comments), name
