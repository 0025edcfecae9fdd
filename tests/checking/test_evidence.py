"""What is reported, given the rest of the tree."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.checking.checker import Checker
from rescorer.checking.reading import page_of
from rescorer.checking.settings import Settings
from rescorer.checking.skimming import Patience, skimmed
from rescorer.checking.vocabulary import Usage
from rescorer.lexicon.language import english
from rescorer.text.tokens import PROTECTED, tokenize

CLEAN = "The server reads the file when it starts, and keeps a copy in memory. "
ERRORS = {
    "We recieved the report.": "recieved",
    "It doesn`t work.": "doesn`t",
    "The parser has it's own cache.": "it's",
    "It works with or with out the cache.": "with out",
    "It maybe necessary to wait.": "maybe",
    "Run it inorder to see the result.": "inorder",
}


def test_a_word_that_several_files_use_is_the_projects_own(tree, found):
    tree({"a.md": "Ask the sheduler, which is neccessary."})
    assert found() == ["sheduler", "neccessary"]
    tree({f"src/{name}.py": "sheduler = neccessary = 1" for name in "bc"})
    assert found() == found("a.md") == ["neccessary"]


def test_a_slip_in_one_of_the_projects_words(tree, found):
    tree({f"{number}.md": "Start the `vorplexer` first." for number in range(5)})
    tree({"slip.md": "Then stop the vorplxeer again."})
    assert found(field="replacement") == ["vorplexer"]


@pytest.mark.parametrize("usual", ["behavior", "behaviour"])
def test_a_fix_is_in_the_projects_dialect(tree, found, usual):
    tree({"a.md": f"This is the {usual}.", "b.md": "The default behivior is to wait."})
    assert found(field="replacement") == [usual]


def test_unknown_words_are_reported_on_request_and_never_fixed(tree, check, found):
    text = "The qwzxlk is read by Zvorsky, in `xkcdqq`."
    tree({"a.md": text})
    assert found() == [] and found("--unknown-words") == ["qwzxlk"]
    assert check("--unknown-words", "--write")[0] == 1 and Path("a.md").read_text() == text


@pytest.mark.parametrize("error", ERRORS)
def test_skimming_keeps_the_sentence_with_the_error(error):
    text = CLEAN * 3 + error + " " + CLEAN
    tokenized = tokenize([CLEAN, text])
    excerpt = skimmed(tokenized, np.zeros(len(tokenized.tokens), bool), english(), Patience(0.0, 0.0))
    words = [((CLEAN + text)[start:end], flags & PROTECTED) for start, end, flags, _ in excerpt.tokens.tolist()]
    assert " ".join(word for word, _ in words) == error[:-1] and excerpt.text_tokens.tolist() == [0, 0, len(words)]
    assert ERRORS[error] in " ".join(word for word, is_protected in words if not is_protected)


def test_the_default_mode_finds_what_needs_context(tree, command, two_pass):
    tree({"a.md": CLEAN * 3 + "The file was copied form the server, and is to large to open. We recieved it."})
    records = map(json.loads, command("check", "--json")[1].splitlines())
    assert [record["replacement"] for record in records] == ["from", "too", "received"]


def test_the_neural_model_is_not_loaded_for_what_is_beyond_doubt():
    def refuse():
        raise AssertionError("nothing was in doubt")

    page = page_of("a.md", "markdown", CLEAN * 20 + "We recieved the report.")
    (report,) = Checker(Settings(), refuse, 1).check([page], Usage())
    assert [alert.message for alert in report.alerts] == ["recieved -> received"]


@given(st.lists(st.tuples(st.integers(0, 3), st.sets(st.sampled_from([b"ab", b"ac", b"b", b"a1"])))))
def test_usage_follows_edits(edits):
    usage, files = Usage(), [set()] * 4
    for file, words in edits:
        usage.count(files[file] - words, -1)
        usage.count(words - files[file], 1)
        files[file] = words
        shared = [word for word in ("ab", "ac") if sum(word.encode() in own for own in files) >= 3]
        assert sorted(usage.shared("a")) == shared


PIECES = [*"\n\r `´'*#<>[]()é😀\u2028\ufffc", "We ", "recieved", " it", "'s", "then ", "a" * 60, ". ", "\n\n", "X"]


@given(st.sampled_from(["text", "markdown", "rst", "html", "latex"]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_every_alert_stands_in_the_file(markup, pieces):
    source = "We recieved it.\n\n" + "".join(pieces)
    checker = Checker(Settings(fast=True, unknown_words=True, min_confidence=0.1), None, 1)
    (report,) = checker.check([page_of("a", markup, source)], Usage())
    edits = [alert.edit for alert in report.alerts]
    assert edits and all(source[edit.start : edit.end] == edit.original for edit in edits)
    assert all(one.end <= other.start for one, other in itertools.pairwise(edits))
