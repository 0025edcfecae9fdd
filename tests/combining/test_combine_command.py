import csv
import json
from itertools import pairwise
from pathlib import Path

import pytest

import rescorer
from rescorer.cli.main import run

SAID = "We opened three factories last year. Costs rose as well."
HEARD = "We opened free factories year. The costs rose as well."


@pytest.fixture(autouse=True)
def others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("b.txt").write_text(SAID)
    Path("c.ctm").write_text(as_ctm(SAID.lower().replace(".", "")))


def as_ctm(text, recording="call"):
    return "".join(f"{recording} A {start}.00 0.50 {word}\n" for start, word in enumerate(text.split()))


def combined(name, content, *options):
    Path(name).write_bytes(content.encode())
    assert run(["combine", name, "b.txt", "c.ctm", "--fast", "-o", f"new-{name}", *options]) == 0
    return Path(f"new-{name}").read_bytes().decode()


def test_subtitles_keep_their_cues_and_the_review_list_applies():
    cues = "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>{}</i>\r\n\r\n2\r\n00:00:02,000 --> 00:00:04,000\r\n{}\r\n"
    first = cues.format("We opened free factories year.", "The costs rose as well.")
    expected = cues.format("We opened three factories last year.", "Costs rose as well.")
    assert combined("a.srt", first, "--review", "edits.csv") == expected
    rescorer.apply_review("edits.csv", "applied.srt")
    assert Path("applied.srt").read_bytes().decode() == expected


def test_timed_words_are_added_and_dropped():
    words = [{"word": f" {word}", "start": start, "end": start + 0.5} for start, word in enumerate(HEARD.split())]
    result = json.loads(combined("a.json", json.dumps({"text": HEARD, "segments": [{"text": HEARD, "words": words}]})))
    (segment,) = result["segments"]
    assert result["text"] == segment["text"] == "".join(word["word"] for word in segment["words"]).strip() == SAID
    assert all(one["start"] < one["end"] <= after["start"] for one, after in pairwise(segment["words"]))


def test_recordings_of_a_ctm_file_are_matched_by_name():
    texts = {"one": "we opened three factories", "two": "costs rose as well"}
    Path("a.ctm").write_text(as_ctm("we opened free factories", "one") + as_ctm("costs rows as well", "two"))
    Path("c.ctm").write_text(as_ctm(texts["two"], "two") + as_ctm(texts["one"], "one"))
    assert run(["combine", "a.ctm", "c.ctm", "c.ctm", "--fast", "-o", "a.ctm"]) == 0
    assert Path("a.ctm").read_text() == as_ctm(texts["one"], "one") + as_ctm(texts["two"], "two")


def test_the_doubts_have_their_place_and_every_reading(capsys):
    Path("a.txt").write_text("Hello.\n=We opened two factories last year. Costs rose as well.")
    Path("b.txt").write_text(f"Hello. {SAID}")
    assert run(["combine", "a.txt", "b.txt", "--fast", "--doubts", "-"]) == 0
    (row,) = csv.DictReader(capsys.readouterr().out.removeprefix("\ufeff").splitlines())
    assert [row[name] for name in ("line", "column", "a.txt", "b.txt")] == ["2", "12", "two", "three"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ctm", "a 1 60 1 we\na 1 61 1 opened\na 1 62.5 1 two\na 1 64 1 factories\n"),
        ("a.srt", "00:00:01,000 --> 00:00:02,000\nWe opened\n\n00:01:02,500 --> 00:01:04,000\ntwo factories\n"),
        ("a.json", '[{"start":1,"end":2,"text":" We opened"},{"start":62.5,"end":64,"text":" two factories"}]'),
    ],
)
def test_a_doubt_says_when_to_listen(capsys, name, content):
    Path(name).write_text(content)
    Path("b.txt").write_text("We opened three factories")
    assert run(["combine", name, "b.txt", "--fast", "--doubts", "-"]) == 0
    (row,) = csv.DictReader(capsys.readouterr().out.removeprefix("\ufeff").splitlines())
    assert (row["time"], row[name]) == ("0:01:02.5", "two")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["b.txt", "c.ctm", "-o", "c.ctm"], "would be overwritten"),
        (["b.txt", "absent.txt", "-o", "new.txt"], "absent.txt: cannot be read"),
        (["b.txt", "two.ctm", "-o", "new.txt"], "two.ctm: holds other recordings"),
        (["c.ctm", "b.txt", "-o", "new.srt"], "the input is read as ctm"),
    ],
)
def test_faults_are_named_and_nothing_is_written(capsys, arguments, message):
    Path("two.ctm").write_text(as_ctm("a b", "one") + as_ctm("c d", "two"))
    assert run(["combine", *arguments, "--fast"]) == 1
    assert message in capsys.readouterr().err
    assert not list(Path().glob("new*"))


def test_a_long_file_is_refused_before_its_end_is_read(fast, monkeypatch):
    monkeypatch.setattr("rescorer.combining.comparison.MAX_CHARACTERS", 1_000)
    Path("long.txt").write_bytes(f"{SAID}\n".encode() * 20_000 + b"\xff")
    with pytest.raises(rescorer.LimitError, match=r"long\.txt: a recording may have 1,000 characters"):
        rescorer.combine_files(fast, ["long.txt", "b.txt"], "new.txt")
    with pytest.raises(rescorer.LimitError, match="at most 16 transcripts"):
        rescorer.combine_files(fast, ["absent.txt"] * 17, "new.txt")


def test_its_review_list_teaches_a_profile_and_turns_nothing_down(capsys):
    Path("b.txt").write_text(SAID.replace("Costs", "Sales of tirzepatide"))
    Path("c.ctm").write_text(as_ctm(Path("b.txt").read_text()))
    assert "tirzepatide" in combined("a.txt", SAID.replace("Costs", "Sales of terzepatide"), "--review", "edits.csv")
    assert run(["learn", "--fast", "--reviewed", "edits.csv", "-o", "own.toml"]) == 0
    profile = rescorer.Profile.load("own.toml")
    assert [(one.old, one.new) for one in profile.mishearings] == [("terzepatide", "tirzepatide")]
    assert not profile.turned_down and "other edits" not in capsys.readouterr().err
