import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import Weights
from rescorer.cli.main import run
from rescorer.errors import InputError
from rescorer.formats.nbest import parse_kaldi_nbest, parse_moses

WRONG, RIGHT = "THEIR IS A PROBLEM", "THERE IS A PROBLEM"
MOSES = f"u ||| {WRONG} |0-3| ||| LM0= -4 tm: -1 -2 ||| -1\nu||| {RIGHT} ||| LM0= -3 tm: -2 -2 ||| -1.2 ||| 0-0\n"
FILES = {
    "lists.jsonl": {"": json.dumps({"id": "u", "hypotheses": [{"text": WRONG, "score": -1}, [RIGHT, -1.2]]})},
    "moses.nbest": {"": MOSES},
    "kaldi": {"text": f"u-2 {RIGHT}\nu-1 {WRONG}\n", "ac_cost": "u-1 100\nu-2 101\n", "lm_cost": "u-1 9\nu-2 9\n"},
    "espnet": {
        "1best_recog/text": f"u {WRONG}\n",
        "1best_recog/score": "u tensor(-1., device='cuda:0')\n",
        "2best_recog/text": f"u {RIGHT}\n",
        "2best_recog/score": "u -1.2\n",
    },
}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, files in FILES.items():
        for inner, text in files.items():
            (tmp_path / name / inner).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / inner).write_text(text)
    return lambda line: (run([*line.split(), "--fast"]), *capsys.readouterr())


def test_blank_lines_among_records_keep_their_place(command, tmp_path):
    (tmp_path / "gaps.jsonl").write_text(f"\n{FILES['lists.jsonl']['']}\n \n")
    (tmp_path / "segments").write_text("u call\n")
    status, out, _ = command("rescore -i gaps.jsonl --recordings segments")
    before, record, after = out.splitlines()
    assert (status, before, json.loads(record)["corrected"], after) == (0, "", RIGHT, " ")
    assert command("rescore -i gaps.jsonl --output-format text")[1] == f"{RIGHT}\n"


@pytest.mark.parametrize("name", FILES)
def test_every_layout_of_the_same_list_gives_the_same_choice(command, name):
    status, out, _ = command(f"rescore -i {name}")
    record = json.loads(out)
    assert (status, record["id"], record["corrected"]) == (0, "u", RIGHT)
    assert [(ranked["text"], ranked["index"]) for ranked in record["ranked"]] == [(RIGHT, 1), (WRONG, 0)]
    assert command(f"rescore -i {name} --output-format trn")[1] == f"{RIGHT} (u)\n"


def test_moses_features_and_kaldi_costs(command):
    assert (
        json.loads(command("rescore -i moses.nbest")[1])["ranked"][1]["features"].items()
        >= {"tm_2": -2, "LM0": -4}.items()
    )
    features = json.loads(command("rescore -i kaldi --acoustic-scale 0.05")[1])["ranked"][1]["features"]
    assert (features["first_pass"], features["old_lm"]) == (-14, -9)


def test_bad_records_are_reported_and_kept_among_lists_and_templates(command, tmp_path):
    lines = ['{"hypotheses": [], "x": 1.50}', '{"hypotheses": [7]}', "{oops", '{"template": "{Heavy|Big} rainfall"}']
    (tmp_path / "mixed.jsonl").write_text("\r\n".join(lines), newline="")
    status, out, err = command("rescore -i mixed.jsonl")
    written = out.split("\r\n")
    assert status == 1 and "mixed.jsonl:2: hypothesis 1" in err and "mixed.jsonl:3: not valid JSON" in err
    assert written[:3] == ['{"hypotheses": [], "x": 1.50, "corrected": "", "ranked": []}', *lines[1:3]]
    assert json.loads(written[3])["corrected"] == "Heavy rainfall"


def test_mistakes_are_named_and_no_file_is_lost(command, tmp_path):
    (tmp_path / "kaldi/lm_cost").write_text("u-1 9\n")
    assert "text:1: 'u-2' is not in" in command("rescore -i kaldi -o out.jsonl")[2]
    assert not (tmp_path / "out.jsonl").exists()
    assert "would be overwritten" in command("rescore -i moses.nbest -o moses.nbest")[2]
    (tmp_path / "prose.txt").write_text("Just a sentence.\n")
    assert "rescorer correct" in command("rescore -i prose.txt")[2]


@pytest.mark.parametrize("target", ["kaldi/text", "kaldi/lm_cost", "espnet/2best_recog/score"])
@pytest.mark.parametrize("verb", ["rescore", "tune -r moses.nbest"])
def test_no_file_of_an_input_folder_is_overwritten(command, tmp_path, verb, target):
    before = (tmp_path / target).read_text()
    assert "would be overwritten" in command(f"{verb} -i {target.split('/')[0]} -o {target}")[2]
    assert (tmp_path / target).read_text() == before


def test_a_list_too_long_to_expand_is_still_ranked(command, tmp_path):
    lists = [["thank you " * 1001], [WRONG, RIGHT]]
    (tmp_path / "long.jsonl").write_text("".join(json.dumps({"hypotheses": each}) + "\n" for each in lists))
    _, out, err = command("rescore -i long.jsonl --expand --output-format text")
    assert out.splitlines() == [lists[0][0].strip(), RIGHT] and "not expanded" in err


def test_a_damaged_lattice_does_not_cost_the_rest_of_its_folder(command, tmp_path):
    (tmp_path / "lattices").mkdir()
    (tmp_path / "lattices/a.slf").write_text("N=2 L=2\nJ=0 S=0 E=1 W=cut\n")
    (tmp_path / "lattices/b.slf").write_text("N=2 L=1\nJ=0 S=0 E=1 W=whole\n")
    status, out, err = command("rescore -i lattices --output-format kaldi")
    assert (status, out) == (1, "a\nb whole\n") and "a.slf: the header says 2 links" in err


@pytest.mark.parametrize(
    "line",
    [
        "rescore -i templates.txt --glossary terms.txt",
        "rescore -i templates.txt --weights weights.json",
        "tune -i lists.jsonl -o out --beam 5",
    ],
)
def test_an_option_that_would_do_nothing_is_refused(command, tmp_path, line):
    (tmp_path / "templates.txt").write_text("{Heavy|Big} rainfall\n")
    (tmp_path / "terms.txt").write_text("Grafana\n")
    Weights("nbest", {"ngram": 1}).save("weights.json")
    status, out, err = command(line)
    assert (status, out) == (2, "") and f"{line.split()[-2]} does not apply" in err


def test_moses_escapes_are_undone():
    lines = ["0 ||| it &apos;s &quot; a &#124; b &quot; &amp;lt; &copy; ||| LM0= -1 ||| -1"]
    [(_, [hypothesis])] = parse_moses(lines, "file")
    assert hypothesis["text"] == 'it\'s " a | b " &lt; &copy;'


@pytest.mark.parametrize("name", FILES)
def test_tune_writes_weights_that_rescore_uses(command, tmp_path, name):
    (tmp_path / "references").write_text(f"u {WRONG}\nother words\n")
    status, out, err = command(f"tune -i {name} -r references -o weights.json")
    assert status == 0 and "first pass" in out and "too few" in err
    assert json.loads(command(f"rescore -i {name} --weights weights.json")[1])["corrected"] == WRONG


def test_tune_names_a_missing_reference(command, tmp_path):
    (tmp_path / "references.jsonl").write_text('{"id": "v", "reference": "a"}\n')
    assert "no reference for 'u'" in command("tune -i espnet -r references.jsonl -o weights.json")[2]


@pytest.mark.parametrize("source", ["pairs.jsonl", "pairs.csv", "typed.txt -r right.txt"])
def test_tune_takes_plain_pairs(command, tmp_path, source):
    (tmp_path / "pairs.jsonl").write_text('{"text": "I beleive you", "reference": "I believe you"}\n' * 10)
    (tmp_path / "pairs.csv").write_text("text,reference\n" + "I beleive you,I believe you\n" * 10)
    (tmp_path / "typed.txt").write_text("I beleive you\n" * 10)
    (tmp_path / "right.txt").write_text("I believe you\n" * 10)
    status, out, _ = command(f"tune -i {source} -o weights.json --json")
    assert status == 0 and Weights.load("weights.json").task == "correction"
    assert json.loads(out)["fitted"]["first_pass"] == pytest.approx(1 / 3, abs=1e-4)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["u-1", "u", "|||", " ", "\n", "lm:", "x=", "1e999", "-3", "²", "a=b", MOSES]), max_size=12
    )
)
def test_odd_lines_raise_only_our_errors(accepted, parts):
    for parse in (parse_moses, parse_kaldi_nbest):
        with contextlib.suppress(InputError):
            for _, hypotheses in parse("".join(parts).splitlines(), "file"):
                assert hypotheses
                accepted()


@pytest.mark.parametrize("option", ["--glossary", "--profile"])
def test_templates_refuse_what_they_would_ignore(tmp_path, monkeypatch, capsys, option):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "given").write_text("version = 1\n" if option == "--profile" else "Grafana\n")
    (tmp_path / "in.txt").write_text("{Heavy|Big} rainfall\n")
    assert run(["rescore", "--fast", option, "given", "-i", "in.txt", "-o", "out"]) == 2
    assert option in capsys.readouterr().err and not (tmp_path / "out").exists()
