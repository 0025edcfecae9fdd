import gzip
import io
import json
import sys

import pytest

from rescorer import NgramModel
from rescorer.cli.main import run

pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")


@pytest.fixture
def lm(corpus, unseen, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text("\n".join(corpus))
    (tmp_path / "dev.txt").write_text("\n".join(unseen))
    NgramModel.train(corpus).save("base.bin")

    def lm(*arguments, status=0, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        assert run(["lm", *arguments]) == status
        return capsys.readouterr()

    return lm


def test_training_from_files_gzip_and_standard_input(lm, corpus, tmp_path):
    (tmp_path / "a.txt").write_bytes(("\ufeff" + "\r\n".join(corpus[:700])).encode())
    (tmp_path / "b.gz").write_bytes(gzip.compress("\n".join(corpus[700:]).encode()))
    assert "3-grams to files.bin" in lm("train", "a.txt", "b.gz", "-o", "files.bin").err
    lm("train", "-o", "piped.bin", stdin="\n".join(corpus).encode())
    assert len({(tmp_path / name).read_bytes() for name in ("base.bin", "files.bin", "piped.bin")}) == 1


def test_training_options_reach_the_model(lm, corpus):
    lm(
        "train",
        "-i",
        "train.txt",
        "-o",
        "m",
        "--order=4",
        "--smoothing=add-k",
        "--k=2",
        "--min-count=1,1,2",
        "--bits=6",
    )
    expected = NgramModel.train(corpus, 4, "add-k", k=2, min_count=(1, 1, 2), bits=6)
    assert NgramModel.load("m").score(corpus).tolist() == expected.score(corpus).tolist()


def test_scores_and_perplexity(lm, unseen):
    model = NgramModel.load("base.bin")
    assert lm("score", "--lm", "base.bin", "w1 w2").out == f"{model.score(['w1 w2'])[0]:.4f}\tw1 w2\n"
    records = [json.loads(line) for line in lm("score", "--lm", "base.bin", "-i", "dev.txt", "--json").out.splitlines()]
    assert [record["logprob"] for record in records] == model.score(unseen).tolist()
    assert lm("score", "--lm", "base.bin", "--words", "zebra").out.splitlines()[1].endswith("zebra\tunknown")
    report = json.loads(lm("perplexity", "--lm", "base.bin", "dev.txt", "--json").out)
    assert report["perplexity"] == model.perplexity(unseen).perplexity
    assert "50.00% (1 of 2)" in lm("perplexity", "--lm", "base.bin", stdin=b"w1 zebra\n").out
    assert lm("score", "--lm", "base.bin").out == ""


def test_convert_mix_and_adapt(lm, unseen):
    base = NgramModel.load("base.bin")
    lm("convert", "base.bin", "base.arpa.gz")
    lm("convert", "base.arpa.gz", "-o", "small.bin", "--max-ngrams", "2000", "--bits", "8")
    assert sum(NgramModel.load("small.bin").counts) <= 2000
    lm("mix", "base.arpa.gz", "small.bin", "--weights", "1,0", "-o", "same.bin")
    assert NgramModel.load("same.bin").score(unseen) == pytest.approx(base.score(unseen))
    assert "fitted weights" in lm("mix", "base.bin", "small.bin", "--held-out", "dev.txt", "-o", "mixed.bin").err
    assert "weight" in lm("adapt", "dev.txt", "--lm", "base.bin", "-o", "adapted.bin").err
    assert NgramModel.load("adapted.bin").score(unseen).sum() > base.score(unseen).sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "-o", "new.bin"], "no text to train on"),
        (["train", "train.txt", "absent.txt", "-o", "new.bin"], "absent.txt: cannot be read"),
        (["train", "base.bin", "-o", "new.bin"], "this is not utf-8"),
        (["train", "train.txt", "-o", "train.txt"], "would be overwritten"),
        (["train", "train.txt", "-o", "absent/new.bin"], "cannot be written"),
        (["train", "train.txt", "-o", "new.bin", "--max-ngrams", "5"], "max_ngrams at least"),
        (["convert", "train.txt", "new.bin"], "train.txt: not a language model"),
        (["perplexity", "--lm", "base.bin"], "no text"),
    ],
)
def test_failures_are_one_line_and_leave_nothing(lm, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in lm(*arguments, status=1).err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
