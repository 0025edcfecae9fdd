import json

import pytest

from rescorer import RescorerWarning, correct_files
from rescorer.cli.main import run
from rescorer.errors import InputError

from .caption_files import srt


@pytest.fixture
def calls(tmp_path):
    files = {
        "a.srt": srt("teh end"),
        "bad.srt": srt("teh end") + "2\n00:00:0x,000 --> 00:00:03,000\n",
        "day/b.json": json.dumps({"text": "teh end"}),
        "day/bad.jsonl": '{"text": "teh"}\n' * 5000 + "\udcff\n",
        "day/empty.txt": "",
        ".hidden/c.txt": "teh",
    }
    for name, content in files.items():
        (tmp_path / "calls" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "calls" / name).write_text(content, errors="surrogateescape")
    return tmp_path / "calls"


def held(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_keeps_its_shape_and_a_bad_file_costs_only_itself(calls, corrector):
    (calls / "a.wav").write_bytes(b"RIFF")
    for _ in range(2):  # the second run must not take the first one's output for input
        problems = []
        with pytest.warns(RescorerWarning, match=r"passed over 1 .*\.wav"):
            written = correct_files(corrector, calls, calls / "fixed", on_bad_file=problems.append)
        assert held(calls / "fixed") == {
            "a.srt": srt("the end"),
            "day/b.json": '{"text": "the end"}',
            "day/empty.txt": "",
        }
        assert {path.name: count for path, count in written.items()} == {"a.srt": 1, "b.json": 1, "empty.txt": 0}
        assert [str(problem).partition(": ")[0] for problem in problems] == [
            f"{calls / 'bad.srt'}:6",
            f"{calls / 'day/bad.jsonl'}:5001",
        ]


def test_a_broken_link_in_a_folder_is_named(tmp_path, corrector):
    (tmp_path / "gone.srt").symlink_to(tmp_path / "nowhere")
    problems = []
    assert correct_files(corrector, tmp_path, tmp_path / "fixed", on_bad_file=problems.append) == {}
    assert [str(problem).partition(" (")[0] for problem in problems] == [f"{tmp_path / 'gone.srt'}: cannot be read"]


def test_two_files_never_share_a_destination(calls, corrector, tmp_path):
    (calls / "day/a.srt").write_text(srt("teh other"))
    for folder in (tmp_path / "out", calls):
        with pytest.raises(InputError, match="correct them separately"):
            correct_files(corrector, [calls / "a.srt", calls / "day/a.srt"], folder)
    assert not (tmp_path / "out").exists()
    assert (calls / "a.srt").read_text() == srt("teh end")


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("a.srt", "b.srt"):
        (tmp_path / name).write_text(srt("I never recieved it."))
    right = dict.fromkeys(["a.srt", "b.srt"], srt("I never received it."))
    for inputs in (["a.srt", "b.srt"], ["-i", "a.srt", "-i", "b.srt"]):
        assert run(["correct", "--fast", *inputs]) == 2
        assert "output folder" in capsys.readouterr().err
        assert run(["correct", "--fast", *inputs, "-o", inputs[0] + "-out"]) == 0
        assert held(tmp_path / (inputs[0] + "-out")) == right
    assert run(["correct", "--fast", "a.srt", "gone.srt", "b.srt", "-o", "some"]) == 1
    assert held(tmp_path / "some") == right
    assert "gone.srt: cannot be read" in (said := capsys.readouterr().err) and "1 of 3 files" in said
    assert run(["correct", "--fast", "some", "-o", "a.srt"]) == 1
    assert "need a folder" in capsys.readouterr().err
