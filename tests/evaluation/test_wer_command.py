import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rescorer.cli.main import run


@pytest.fixture
def wer(tmp_path, monkeypatch, capsys):
    """Run the command on files with these names and contents; gives its JSON, or its error."""
    monkeypatch.chdir(tmp_path)

    def score(files, *options):
        for name, content in files.items():
            Path(name).write_bytes(content.encode())
        status = run(["wer", *files, "--json", *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return score


def counts(result, system=0):
    return result["systems"][system]["errors"], result["systems"][system]["words"]


@pytest.mark.parametrize(
    "files",
    [
        {"r.txt": "a b c\n\nd\n", "h.txt": "\ufeffa b x\r\ny\r\nd\r\n\r\n"},
        {"r.txt": "u1 a b c\nu2\nu3 d\n", "h.txt": "u3\td\n\nu2 y\nu1 a b x\n"},
        {"r.ref": ";; note\na b c (u1)\n(u2)\nd (U3)\n", "h.hyp": "d (u3)\na b x (u1)\ny (u2)"},
        {"r.trn": "{ a b / e } c (1)\n{ z / @ } (2)\nd (3)\n", "h": "1 a b x\n2 y\n3 d\n"},
        {"r.csv": "Title\nID;Reference\n1;a b c\n2;\n3;d\n", "h.tsv": "id\ttext\n3\td\n2\ty\n1\ta b x\n"},
        {"r.jsonl": '{"text": "a b c"}\n{"text": null}\n{"text": "d"}\n', "h.txt": "a b x\ny\nd"},
        {"r.txt": "a b c d", "h.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>a b x</i>\ny d\n"},
    ],
)
def test_every_layout_gives_the_same_counts(wer, files):
    assert counts(wer(files)) == (2, 4)


def test_numbers_at_the_start_of_plain_lines_are_words(wer):
    assert counts(wer({"r": "2nd place\n10 more\n", "h": "3rd place\n10 more\n"})) == (1, 4)


def test_records_give_the_oracle_and_what_correction_did(wer):
    records = [
        {"id": 1, "reference": "a b", "hypotheses": [{"text": "a x"}, {"text": "a b"}], "corrected": "a b"},
        {"id": 2, "reference": "c d", "hypotheses": ["c y", "z y"], "corrected": "z y"},
    ]
    result = wer({"out.jsonl": "\n".join(map(json.dumps, records))})
    (system,) = result["systems"]
    assert (system["wer"], system["oracle_wer"]) == (0.5, 0.25)
    assert [system["comparisons"][0][key] for key in ("baseline_wer", "fixed", "broken")] == [0.5, 1, 1]
    assert "hypothesis out.jsonl: the field `corrected`" in result["read"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"r": "u1 a\nu2 b\n", "h": "u1 a\nu3 b\n"}, "r:2: the id 'u2' is not in h"),
        ({"r": "u1 a\n", "h": "u1 a\nu3 b\n"}, "h:2: the id 'u3' is not in r"),
        ({"r": "u1 a\nu2 b\n", "h": "u1 a\nu2 b\nu1 c\n"}, "h:3: the id 'u1' occurs twice"),
        ({"r": "a\nb\n", "h": "a\n"}, "r:2: h ends after 1"),
        ({"r.trn": "a (u1)\nb\n", "h.trn": "a (u1)\n"}, "r.trn:2: a TRN line"),
        ({"r.trn": "a { b (u1)\n", "h.trn": "a (u1)\n"}, "r.trn:1: an alternation"),
        ({"r.jsonl": '{"text": "a"}\n'}, "r.jsonl:1: there is no field 'reference'"),
        ({"r.jsonl": '{"text": "a"}\n{"text\n', "h": "a\nb\n"}, "r.jsonl:2: not valid JSON"),
    ],
)
def test_faults_name_their_place(wer, files, message):
    assert message in wer(files)


def test_whole_files_and_strict_scoring(wer):
    assert counts(wer({"r": "a b\nc d\n", "h": "a\nB c\nd\n"}, "--whole")) == (0, 4)
    assert counts(wer({"r": "a b\nc d\n", "h": "a\nB c\nd\n"}, "--whole", "--no-normalize")) == (1, 4)


def test_the_reports(wer, capsys):
    wer(
        {"r": "a <script> c\n", "h<b>": "a <img> c\n", "better": "a <script> c\n"}, "--html", "a.html", "--no-normalize"
    )
    page = Path("a.html").read_text()
    assert '<span class="pair substituted"><b>&lt;script&gt;</b>&lt;img&gt;</span>' in page
    assert not re.search("<script|<img|h<b>|https?:", page)
    assert run(["wer", "r", "h<b>", "better"]) == 0
    text = capsys.readouterr().out
    assert "33.33%" in text and "fixed 1, broken 0" in text and "normalisation: lower case" in text
    assert "overwritten" in wer({"r": "a", "h": "b"}, "--html", "r")


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's sclite")
def test_errors_equal_sclites(wer):
    generator, references, hypotheses = random.Random(0), "", ""
    for number in range(60):
        words = [f"w{generator.randrange(500)}" for _ in range(12)]
        heard = [generator.choices([word, "", "x", f"{word} y"], [17, 1, 1, 1])[0] for word in words]
        words[3] = f"{{ {words[3]} / x / @ }}"
        references += f"{' '.join(words)} (s_{number})\n"
        hypotheses += f"{' '.join(heard)} (s_{number})\n"
    ours = wer({"r.trn": references, "h.trn": hypotheses})
    arguments = "sctk sclite -r r.trn trn -h h.trn trn -i rm -o rsum stdout"
    printed = subprocess.run(arguments.split(), capture_output=True, text=True, check=True).stdout
    _, words, _, _, _, _, errors, _ = map(int, re.findall(r"\d+", re.search(r"\| Sum .*", printed)[0]))
    assert counts(ours) == (errors, words)
