import gzip
import math
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NgramModel, RescorerError, RescorerWarning
from rescorer.errors import ModelError
from rescorer.lm import ngram_files

LN_10 = math.log(10)
WINE = """\\data\\
ngram 1=6
ngram 2=4
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.8\tred\t-0.25
-0.9\twine\t-0.125
-1.1\tglass

\\2-grams:
-0.3\t<s> red\t-0.05
-0.2\tred wine\t-0.15
-0.6\twine glass
-0.4\tglass </s>

\\3-grams:
-0.1\tred wine glass

\\end\\
"""
TEXTS = ["red wine glass", "red wine red", "beer", ""]
BY_HAND = [
    -0.3 + (-0.05 - 0.2) - 0.1 - 0.4,
    -0.3 + (-0.05 - 0.2) + (-0.15 - 0.125 - 0.8) + (-0.25 - 0.7),
    (-0.5 - 2) - 0.7,
    -0.5 - 0.7,
]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "x.lm"

    def load(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return NgramModel.load(path, **options)

    return load


def log10_scores(model):
    return model.score(TEXTS) / LN_10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        WINE,
        WINE.replace("\n", "\r\n"),
        WINE.replace("\n", "\r"),
        WINE.replace("\t", "   ").replace("\n", " \n "),
        WINE.replace("\n\n", "\n").rstrip(),
        WINE.replace("ngram 1=6", "ngram  1=       6"),
        WINE.replace("ngram 3=1", "ngram 3=1\nngram 4=0").replace("\\end", "\\4-grams:\n\\end"),
        WINE.replace("<unk>", "<UNK>").replace("-0.125", "-1.25E-01").replace("-0.25", "-.25").replace("-99", "-inf"),
        "\ufeff" + WINE,
        "About this model:\n\\data\\\nngram 1=nr\n\\1-grams:\np_1 wd_1\n\\end\\\n\n" + WINE + "Thanks\n",
        gzip.compress(WINE.encode()),
    ],
    ids=range(11),
)
def test_layouts_of_other_tools(load, content):
    assert log10_scores(load(content)) == pytest.approx(BY_HAND)


def test_reading_in_small_chunks(load, monkeypatch):
    monkeypatch.setattr(ngram_files, "_CHUNK_BYTES", 7)
    assert log10_scores(load(WINE, threads=2)) == pytest.approx(BY_HAND)
    with pytest.raises(ModelError, match=r"x\.lm:17: "):
        load(WINE.replace("wine glass\n-0.4", "wine cup\n-0.4"))


def test_other_encodings(load):
    content = WINE.replace("red", "rosé").encode("latin-1")
    with pytest.raises(ModelError, match=r"x\.lm:10: .*--encoding"):
        load(content)
    assert load(content, encoding="latin-1").score(["rosé wine glass"]) / LN_10 == pytest.approx(BY_HAND[:1])


def test_without_unk(load, capfd):
    content = WINE.replace("-2\t<unk>\n", "")
    with pytest.warns(RescorerWarning, match="<unk>") as caught:
        assert log10_scores(load(content))[2] == pytest.approx(-0.5 - 100 - 0.7)
    assert len(caught) == 1
    assert log10_scores(load(content, unknown_logprob=-2 * LN_10)) == pytest.approx(BY_HAND)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("marker", "empty_sentence"), [("<s>", -0.7), ("</s>", -0.5 - 2)])
def test_without_a_sentence_marker(load, marker, empty_sentence):
    with pytest.warns(RescorerWarning, match=f"lack {marker}"):
        assert log10_scores(load(re.sub(f".*\t{marker}(\t.*)?\n", "", WINE)))[3] == pytest.approx(empty_sentence)


def test_a_positive_log_probability_is_clamped(load):
    with pytest.warns(RescorerWarning, match=r"x\.lm:21: .*above 0"):
        assert log10_scores(load(WINE.replace("-0.1\t", "0.0003\t")))[0] == pytest.approx(BY_HAND[0] + 0.1)


@pytest.mark.parametrize(
    ("dropped", "expected"),
    [("-0.2\tred wine\t-0.15\n", -0.3 + (-0.05 - 0.25 - 0.9) - 0.1 - 0.4), ("-0.6\twine glass\n", BY_HAND[0])],
)
def test_a_trigram_is_used_without_its_bigrams(load, dropped, expected):
    assert log10_scores(load(WINE.replace(dropped, "").replace("2=4", "2=3")))[0] == pytest.approx(expected)


def test_back_offs_on_the_top_order(load):
    content = WINE.replace("ngram 3=1", "").replace("\\3-grams:\n-0.1\tred wine glass", "")
    with pytest.warns(RescorerWarning, match=r"x\.lm:15: .*highest order"):
        assert log10_scores(load(content))[0] == pytest.approx(-0.3 - 0.2 - 0.6 - 0.4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WINE[: WINE.index("-0.6")], "cut off"),
        (WINE[: WINE.index(" glass")], ":17: too few words.*cut off"),
        (gzip.compress(WINE.encode())[:-20], "cut off"),
        (WINE.replace("-0.6\twine glass\n", ""), ":14: the header promises 4 2-grams"),
        (WINE.replace("\\3-grams:\n-0.1\tred wine glass", ""), "without its 3-grams"),
        (WINE.replace("-0.9", "nan"), ":11: expected a log probability"),
        (WINE.replace("-0.9", "-0,9"), ":11: expected a log probability"),
        (WINE.replace("-0.15", "rosé"), ":16: expected at most a back-off"),
        (WINE.replace("\\2-grams", "\\3-grams"), ":14: found"),
        ("", "not a language model"),
        ("<html>Not found</html>", "not a language model"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0\0\0", "KenLM binary.*ARPA"),
        ("iARPA\n" + WINE, "IRSTLM's iARPA.*compile-lm"),
    ],
    ids=range(13),
)
def test_faults_are_named(load, content, message):
    with pytest.raises(RescorerError, match=rf"x\.lm.*{message}"):
        load(content)


EDITS = st.tuples(
    st.integers(0, len(WINE)),
    st.integers(0, 12),
    st.binary(max_size=3) | st.sampled_from([b"\n", b"1e99", b"-inf", b"\\end\\\n", b"\n\\2-grams:\n", b"\n-1 red\n"]),
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(edits=st.lists(EDITS, max_size=3))
def test_any_damage_gives_a_model_or_our_own_error(accepted, load, edits):
    content = WINE.encode()
    for place, removed, inserted in edits:
        content = content[:place] + inserted + content[place + removed :]
    with warnings.catch_warnings(action="ignore", category=RescorerWarning):
        try:
            assert not np.isnan(load(content).score(TEXTS)).any()
            accepted()
        except RescorerError as error:
            assert "x.lm" in str(error)


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
@pytest.mark.parametrize("tokens", ["words", "whitespace", "characters"])
def test_odd_spaces_and_backslashes_survive_a_round_trip(tmp_path, tokens):
    lines = ["A\vb c\u00a0d \u3000 e\u2028f", "\\end\\ \\data\\ -1 é", "c\u00a0d A"]
    model = NgramModel.train(lines, tokens=tokens)
    model.save(tmp_path / "m.arpa.gz")
    again = NgramModel.load(tmp_path / "m.arpa.gz")
    assert again.words == model.words
    assert all(again.words)
    assert again.score(lines) == pytest.approx(model.score(lines))


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
@pytest.mark.parametrize(
    "build",
    [
        lambda lines: NgramModel.train(lines, 5),
        lambda lines: NgramModel.train(lines, 1),
        lambda lines: NgramModel.train(lines, 3, "good-turing", min_count=2),
        lambda lines: NgramModel.train(lines, 4).prune(1e-4, bits=6),
    ],
)
def test_kenlm_loads_ours_and_scores_alike(corpus, unseen, tmp_path, build):
    kenlm = pytest.importorskip("kenlm")
    model, texts = build(corpus), [*unseen, *corpus[:50], "zebra w1 yak"]
    model.save(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    assert model.score(texts) / LN_10 == pytest.approx([theirs.score(text) for text in texts], abs=1e-4)
