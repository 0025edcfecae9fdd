import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rescorer.cli.main import run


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
        {"r.txt": "a b\nc d", "h.srt": "1\n00:00:01,000 --> 00:00:02,000\na b x y d\n"},
        {
            "r": "<s> a b c </s> (one)\n<s> d </s> (two)\n",
            "h.trn": "a(2) <sil> b x (one -71)\n++um++ y d (two -9)",
        },
        {"r.stm": "f 1 ann 0 2 <o,f0> a b c\nf 1 bob 2 3 d\n", "h.txt": "a b x\ny d\n"},
        {"r.json": '{"audio_filepath": "/a/u1.wav", "text": "a b c d"}\n', "h": "u1 a b x y d\n"},
        {"m.json": '{"audio_filepath": "u1.wav", "text": "a b c d", "pred_text": "a b x y d"}\n'},
        {"r/x/1.txt": "a b\nc", "r/2.txt": "d", "r/2.wav": "", "h/x/1.txt": "a b x", "h/2.wav.txt": "y d", "h/.x": ""},
        {"r.stm": "one 1 ann 0 2 a b c\ntwo 1 bob 0 3 d\n", "h/one.txt": "a b x", "h/two.txt": "y d"},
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
        ({"r": "", "h": ""}, "r: there are no reference words"),
        ({"r.csv": "id,reference,hypothesis\n"}, "r.csv: there are no reference words"),
        ({"r/a.txt": "a", "r/b.txt": "b", "h/a.txt": "a"}, "b.txt: has no file of its name in h"),
        ({"r/a.txt": "a", "h/a.txt": "a", "h/a.md": "a"}, "a.md is of the same recording"),
        ({"r.stm": "f 1 ann 0 x a\n", "h.ctm": ""}, "r.stm:1: 'x' is not a number"),
        ({"r.stm": "f 1 ann 0 1 a\n", "h.ctm": "f 1 0 1 a\ng 1 0 1 a\n"}, "h.ctm:2: the recording 'g' is not in r.stm"),
        ({"r.stm": "f 1 ann 0 1 a\n", "h.ctm": "f 1 0 1 a\nf 2 0 1 a\n"}, "h.ctm:2: channel '2' of 'f' is not in"),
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
    assert '<span class="substituted" title="&lt;script&gt;">&lt;img&gt;</span>' in page
    assert not re.search("<script|<img|h<b>|https?:", page)
    assert run(["wer", "r", "h<b>", "better"]) == 0
    text = capsys.readouterr().out
    assert "33.33%" in text and "fixed 1, broken 0" in text and "normalisation: lower case" in text
    assert "overwritten" in wer({"r": "a", "h": "b"}, "--html", "r")


def test_control_codes_are_shown_as_text(wer, capsys):
    wer({"r": "a \x1b[2Jb\n", "h\x07": "a \x9bc\n"})
    for options in ([], ["--json"]):
        assert run(["wer", "r", "h\x07", "--no-normalize", *options]) == 0
        text = capsys.readouterr().out
        assert re.search(r"\\(x|u00)1b\[2Jb", text)
        assert text.replace("\n", "").isprintable()


def test_recordings_have_a_table_and_links(wer, capsys):
    files = {"r/a.txt": "x y", "r/b.txt": "z", "h/a.txt": "x", "h/b.txt": "z"}
    recordings = wer(files, "--html", "a.html")["systems"][0]["recordings"]
    assert [(one["name"], one["wer"]) for one in recordings] == [("a", 0.5), ("b", 0)]
    page = Path("a.html").read_text()
    assert len(links := set(re.findall(r'href="#(.*?)"', page))) == 3
    assert links == set(re.findall(r' id="(.*?)"', page))
    assert run(["wer", "r", "h"]) == 0
    assert re.search(r"\na +2 +50.00%\nb +1 +0.00%", capsys.readouterr().out)
    assert "overwritten" in wer(files, "-o", "h/a.txt")


def test_a_ranking_that_depends_on_the_normalisation_is_reported(wer, capsys):
    Path("terms").write_text("Grafana\n")
    files = {"r": "um okay uh see Grafana", "verbatim": "um okay uh see graphs", "tidy": "OK, see Grafana."}
    assert wer(files)["other_rankings"] == {"spoken": {"tidy": 0, "verbatim": 1 / 3}}
    assert [system["terms"]["recall"] for system in wer(files, "--glossary", "terms")["systems"]] == [0, 1]
    assert run(["wer", *files]) == 0
    assert "With --normalizer spoken: tidy 0.00%, verbatim 33.33%" in capsys.readouterr().out
    assert counts(wer(files, "--normalizer", "spoken"), 1) == (0, 3)


def test_rolling_captions_count_each_line_once(wer):
    lines = [" \nwe<00:00:01.200><c> met</c>", "we met\n ", "we met\nat<00:00:03.200><c> noon</c>", "at noon\n "]
    times = ["01.000", "02.000", "02.010", "04.000", "04.010"]
    cues = [f"00:00:{times[n]} --> 00:00:{times[n + 1]} align:start\n{text}\n" for n, text in enumerate(lines)]
    assert counts(wer({"r.txt": "we met at noon", "h.vtt": "\n".join(["WEBVTT\n", *cues])})) == (0, 4)


def test_ctm_recordings_are_kept_apart(wer):
    words = {"r.ctm": "a 1 0 1 x\na 1 1 1 y\nb 1 0 1 z\n", "h.ctm": "B A 1 1 z\nb A 0 1 y\na A 0 1 x\n".lower()}
    assert counts(wer(words)) == (2, 3)
    alternation = ["* * <ALT_BEGIN>", "0 1 w", "* * <ALT>", "0 1 x", "* * <ALT_END>", "1 1 [noise]"]
    files = {"r.stm": "a 1 s 0 2 (uh) x\nb 1 s 0 1 z\n", "h.ctm": "".join(f"a 1 {line}\n" for line in alternation)}
    assert counts(wer(files)) == (1, 2)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's sclite")
def test_stm_against_ctm_equals_sclite(wer):
    generator, segments, timed = random.Random(0), "", ""
    for channel in ("one A", "one B", "two A"):
        for start in range(2, 200, 10):
            words = [f"w{generator.randrange(500)}" for _ in range(8)]
            said = "IGNORE_TIME_SEGMENT_IN_SCORING" if generator.random() < 0.1 else " ".join(words)
            segments += f"{channel} ann {start}.00 {start + 8}.00 <o> {said}\n"
            drift = generator.choice([-0.9, 0, 0, 0.4, 0.9])  # some words fall into the gaps between segments
            for place, word in enumerate(words):
                if heard := generator.choices([word, "", "x"], [12, 1, 1])[0]:
                    timed += f"{channel} {start + place + drift:.2f} 0.50 {heard}\n"
    ours = wer({"r.stm": segments, "h.ctm": timed})
    assert counts(ours) == sclite_counts("-r r.stm stm -h h.ctm ctm")


def sclite_counts(arguments):
    command = f"sctk sclite {arguments} -o rsum stdout".split()
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    _, words, _, _, _, _, errors, *_ = map(int, re.findall(r"\d+", re.search(r"\| Sum .*", printed)[0]))
    return errors, words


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
    assert counts(ours) == sclite_counts("-r r.trn trn -h h.trn trn -i rm")
