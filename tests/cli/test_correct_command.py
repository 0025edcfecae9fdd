import io
import json
import sys
from pathlib import Path

import pytest

from rescorer.cli.main import run

WRONG, RIGHT = "We recieved the goverment report.", "We received the government report."
CUE = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"


@pytest.fixture
def correct(tmp_path, monkeypatch, capsys):
    """Run `rescorer correct --fast` in an empty folder; gives the status and both streams."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = run(["correct", "--fast", *arguments])
        out, err = capsys.readouterr()
        return status, out, "".join(line for line in err.splitlines(True) if "compiling" not in line)

    return command


def test_an_argument_standard_input_and_nothing(correct):
    assert correct(WRONG) == correct(*WRONG.split()) == (0, RIGHT + "\n", "")
    assert correct(stdin=f"{WRONG}\r\n\r\n  {WRONG}") == (0, f"{RIGHT}\r\n\r\n  {RIGHT}", "")
    assert correct("") == correct() == (0, "", "")


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", "\ufeff"), ("cp1252", ""), ("utf-16", ""), ("utf-16-be", "\ufeff")]
)
def test_a_file_is_corrected_in_place_in_its_own_encoding(correct, encoding, mark):
    Path("a.txt").write_bytes(f"{mark}{WRONG} “€5”\r\n".encode(encoding))
    assert correct("-i", "a.txt", "-o", "a.txt", "--encoding", encoding) == (0, "", "")
    assert Path("a.txt").read_bytes() == f"{mark}{RIGHT} “€5”\r\n".encode(encoding)


def test_json_for_programs(correct):
    result = json.loads(correct("--json", "🎉 " + WRONG)[1])
    assert result["corrected"] == "🎉 " + RIGHT
    assert [result["text"][edit["start"] : edit["end"]] for edit in result["edits"]] == ["recieved", "goverment"]
    first, second = map(json.loads, correct("--json", stdin=f"Fine.\n\n{WRONG}\n")[1].splitlines())
    assert (first["edits"], second["line"], second["corrected"], second["edits"][0]["start"]) == ([], 3, RIGHT, 3)


def test_diff(correct, monkeypatch):
    shown = "We [-recieved-]{+received+} the [-goverment-]{+government+} report."
    assert correct("--diff", WRONG)[1] == shown + "\n"
    assert correct("--diff", "-o", "a.txt", stdin=f"Fine.\n{WRONG} \x1b[2J")[1] == f"2: {shown} \\x1b[2J\n"
    assert RIGHT in Path("a.txt").read_text()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[32m\x1b[1mreceived" in correct("--diff", WRONG)[1]


def test_check_serves_as_a_commit_hook(correct):
    markdown = f"# Notes\n\nRun `recieved` or [this](goverment.md).\n\n```\nrecieved\n```\n\n{WRONG}\n"
    Path("a.md").write_text(markdown)
    Path("b.md").write_text(RIGHT)
    status, out, _ = correct("--check", "a.md", "b.md")
    assert (status, [line.split(" ->")[0] for line in out.splitlines()]) == (
        1,
        ["a.md:9:4: recieved", "a.md:9:17: goverment"],
    )
    assert Path("a.md").read_text() == markdown
    assert correct("--check", "-i", "b.md") == (0, "", "")
    assert json.loads(correct("--check", "--json", WRONG)[1].splitlines()[0])["column"] == 4
    assert "gone.md: cannot be read" in correct("--check", "gone.md")[2]


def test_subtitles_with_a_glossary_review_and_apply(correct, capsys):
    Path("terms.txt").write_text("Grafana\n")
    Path("a.srt").write_text(CUE.format(f"{WRONG}\nOpen the graphana dashboard."))
    only = correct("-i", "a.srt", "--glossary", "terms.txt", "--glossary-only", "--threads", "1")
    assert only[1] == CUE.format(f"{WRONG}\nOpen the Grafana dashboard.")
    assert correct("-i", "a.srt", "--glossary", "terms.txt", "--review", "edits.csv", "--html", "a.html")[0] == 0
    assert "<del>graphana</del>" in Path("a.html").read_text()
    rows = Path("edits.csv").read_text().splitlines(True)
    Path("edits.csv").write_text("".join(rows[:2] + rows[3:]))
    assert run(["apply", "edits.csv"]) == 0
    assert capsys.readouterr().out == CUE.format("We received the goverment report.\nOpen the Grafana dashboard.")
    Path("a.srt").write_text(CUE.format(WRONG))
    assert run(["apply", "edits.csv"]) == 1
    out, err = capsys.readouterr()
    assert out == "" and "a.srt: it has changed" in err


def test_a_bad_record_fails_the_command_but_not_the_rest(correct):
    status, out, err = correct("--column", "body", stdin=f'{{"body": 1}}\n{{"body": "{WRONG}"}}\n')
    assert status == 1 and "<stdin>:1: 'body' must be text" in err
    assert [json.loads(line).get("corrected") for line in out.splitlines()] == [None, RIGHT]


def test_the_lattice_can_be_looked_at(correct):
    assert correct(WRONG, "--lattice", "a.dot")[1] == RIGHT + "\n"
    assert correct("--lattice", "a.slf", stdin=WRONG)[1] == RIGHT
    assert "digraph" in Path("a.dot").read_text() and "W=received" in Path("a.slf").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-i", "gone.txt"], "gone.txt: cannot be read"),
        (["-i", "."], "need an output folder"),
        (
            ["-i", "latin.txt", "-o", "out.txt"],
            "latin.txt:2: this is not utf-8 text; give its encoding with --encoding",
        ),
        (["-i", "wide.txt"], "--encoding"),
        (["-i", "cut.gz"], "cut.gz: the gzip data is damaged"),
        (["text", "-o", "no/such/folder.txt"], "cannot be written"),
        (["-i", "latin.txt", "--html", "latin.txt"], "would be overwritten"),
        (["latin.txt"], "use -i latin.txt"),
        (["text", "--encoding", "klingon"], "no text encoding"),
    ],
)
def test_faults_are_one_clear_line(correct, arguments, message):
    Path("latin.txt").write_bytes(b"fine\ncaf\xe9\n")
    Path("wide.txt").write_bytes("fine".encode("utf-16-le"))
    Path("cut.gz").write_bytes(b"\x1f\x8b\x08\x00")
    status, out, err = correct(*arguments)
    assert status and not out and message in err.splitlines()[-1]
    assert sorted(path.name for path in Path().iterdir()) == ["cut.gz", "latin.txt", "wide.txt"]
