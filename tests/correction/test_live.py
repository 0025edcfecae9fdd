import re
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.cli.main import run
from rescorer.text.edits import patched

from ..damage import DAMAGE, damaged

TALK = (
    "so all of our charts live in graph ana and the alerts go to the team that is on call that week. "
    "We recieved the goverment report on Monday, and nobody has read it.\n\nOpen graph ana now"
)
MENDED = TALK.replace("graph ana", "Grafana").replace("recieved", "received").replace("goverment", "government")


@pytest.fixture(scope="module")
def corrector():
    return rescorer.Corrector(fast=True, source="speech", glossary=["Grafana"])


def test_word_by_word_equals_the_whole_and_holds_eight_words_at_most(corrector):
    live, released, edits = corrector.live(), "", []
    for piece in [*re.findall(r"\s*\S+", TALK), None]:
        released += live.finish() if piece is None else live.feed(piece)
        edits += live.edits
        assert len(live.pending.split()) <= 8
    assert released == patched(TALK, edits) == corrector.correct(TALK).text == MENDED


@settings(max_examples=25)
@given(st.lists(st.integers(0, len(TALK)), max_size=30))
def test_pieces_may_be_cut_anywhere(corrector, cuts):
    live, places = corrector.live(), [0, *sorted(cuts), len(TALK)]
    released = [live.feed(TALK[start:end]) for start, end in pairwise(places)]
    assert "".join(released) + live.finish() == MENDED


@settings(max_examples=60)
@given(st.lists(st.text(" \n\r\t.?!\"'é🎉1<`", max_size=6) | st.sampled_from(["graph", " ana", " teh ", "cat"])))
def test_the_edits_account_for_every_difference(corrector, pieces):
    live, released, edits = corrector.live(), "", []
    for piece in [*pieces, None]:
        released += live.finish() if piece is None else live.feed(piece)
        edits += live.edits
        assert len(live.pending.split()) <= 8
    assert released == patched("".join(pieces), edits)


def test_a_finished_sentence_is_released_at_once(corrector):
    live = corrector.live()
    assert live.feed("We recieved it.") == ""
    assert (live.feed(" And"), live.pending) == ("We received it. ", "And")


def test_text_without_blanks_is_not_held_for_ever(corrector):
    live = corrector.live()
    assert sum(len(live.feed("語" * 100)) for _ in range(30)) >= 2000


def test_context_decides_and_is_not_returned(fast):
    assert fast.correct("weak").text == "weak"
    assert fast.correct("weak", context="see you next ").text == "week"
    live = fast.live(context="see you next ")
    assert live.feed("weak") + live.finish() == "week"


def test_a_piece_must_be_text(corrector):
    with pytest.raises(rescorer.InputError, match="must be a string"):
        corrector.live().feed(b"bytes")


def test_the_command_mends_across_lines_and_keeps_their_ends(tmp_path, capsysbinary):
    (tmp_path / "terms.txt").write_text("Grafana\n")
    (tmp_path / "in.txt").write_bytes(b"\xef\xbb\xbfour charts all live in graph\r\nana, next to the logs\r\n")
    assert run(["correct", "--live", "--fast", f"--glossary={tmp_path}/terms.txt", "-i", f"{tmp_path}/in.txt"]) == 0
    assert capsysbinary.readouterr().out == b"\xef\xbb\xbfour charts all live in Grafana,\r\nnext to the logs\r\n"
    assert run(["correct", "--live", "--json"]) == 2


def test_the_command_answers_while_the_pipe_is_open():
    command = [sys.executable, "-m", "rescorer", "correct", "--live", "--fast"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, expected in ((b"We recieved it.\n", b"We received it.\n"), (b"and teh rest\n", b"and the rest\n")):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == expected
        process.stdin.close()
    assert process.returncode == 0


@settings(max_examples=60)
@given(DAMAGE, st.integers(1, 30))
def test_a_damaged_stream_loses_nothing(accepted, corrector, damage, size):
    text, live = damaged(TALK, damage).decode(), corrector.live()
    released, edits = "", []
    for start in range(0, len(text) + size, size):
        released += live.feed(text[start : start + size]) if start < len(text) else live.finish()
        edits += live.edits
    assert released == patched(text, edits) and released.count("\n") == text.count("\n")
    accepted()
