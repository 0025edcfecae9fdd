import os
from collections import Counter

import numpy as np
import pytest

from rescorer import NgramModel
from rescorer.errors import InputError, LimitError
from rescorer.lm.building import corpus as corpus_module
from rescorer.lm.building import spool

pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(corpus_module, "_IDS_AT_ONCE", 101)
    monkeypatch.setattr(spool, "_BUCKET_ROWS", 400)
    monkeypatch.setattr(spool, "_LEAST_SHARED_ROWS", 1)


@pytest.mark.parametrize("options", [{}, {"min_count": (1, 1, 2, 3)}, {"smoothing": "good-turing", "bits": 6}])
def test_parts_on_disk_give_the_same_bytes_as_one_part_in_memory(request, corpus, tmp_path, options):
    whole = NgramModel.train(corpus, 4, threads=1, **options)
    request.getfixturevalue("small_pieces")
    spilled = []

    def lines():
        yield from corpus
        spilled.extend(os.listdir(tmp_path))

    assert NgramModel.train(lines(), 4, memory="2K", temp_dir=tmp_path, threads=2, **options).checksum == whole.checksum
    assert spilled
    assert not os.listdir(tmp_path)


def test_an_interrupted_training_leaves_no_files(corpus, tmp_path):
    def lines():
        yield from corpus
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        NgramModel.train(lines(), memory="2K", temp_dir=tmp_path)
    assert not os.listdir(tmp_path)


def test_count_pruning_keeps_exactly_the_frequent_ngrams(corpus):
    padded = [("<s>", *line.split(), "</s>") for line in corpus]
    counts = [Counter(words[i : i + n] for words in padded for i in range(len(words) - n + 1)) for n in (2, 3)]
    expected = [sum(count >= least for count in level.values()) for level, least in zip(counts, (2, 4), strict=True)]
    assert NgramModel.train(corpus, 3, min_count=(1, 2, 4)).counts[1:] == expected


def test_a_vocabulary_limit_equals_writing_unk_in_the_text(corpus, unseen):
    limited = NgramModel.train(corpus, max_words=20)
    commonest = [word for word, _ in Counter(" ".join(corpus).split()).most_common(20)]
    assert limited.words == ["<unk>", "<s>", "</s>", *commonest]
    mapped = [" ".join(word if word in commonest else "<unk>" for word in line.split()) for line in corpus]
    assert NgramModel.train(mapped).score(unseen) == pytest.approx(limited.score(unseen))


def test_blank_lines_line_ends_and_own_markers_change_nothing(corpus):
    untidy = (text for line in corpus for text in (f"<s> {line} </s>\r\n", "\n", " -- "))
    assert NgramModel.train(untidy).checksum == NgramModel.train(corpus).checksum


def test_long_words_that_share_an_opening_stay_apart():
    words = [f"{'x' * length}{end}" for length in (7, 8, 15, 254, 255, 300) for end in ("", "a", "b")]
    model = NgramModel.train([" ".join(words)], 1)
    assert [model.words[word] for word in model.word_ids(words)] == words
    assert not model.word_ids(["x" * 256, "x" * 299, "x" * 9, "", "xxxxxxx\0"]).any()


@pytest.mark.parametrize("lines", [[], [""], ["  \n", "?!"]])
def test_an_empty_corpus_is_an_error(lines):
    with pytest.raises(InputError, match="no text"):
        NgramModel.train(lines)


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("corpus.txt", {}, "not one str"),
        (["a", None], {}, "must be a string, not NoneType"),
        ([b"a"], {}, "must be a string, not bytes"),
        (["a"], {"order": 0}, "at least 1"),
        (["a"], {"smoothing": "best"}, "one of kneser-ney"),
        (["a"], {"tokens": "letters"}, "one of words"),
        (["a"], {"k": 1}, "add-k"),
        (["a"], {"min_count": (1, 3, 2)}, "min_count"),
        (["a"], {"bits": 20}, "bits"),
        (["a"], {"memory": "lots"}, "500M"),
        (["a"], {"memory": 2}, "500M"),
        (["a"], {"held_out": ["a"]}, "interpolated"),
    ],
)
def test_bad_arguments_are_named(lines, options, message):
    with pytest.raises(InputError, match=message):
        NgramModel.train(lines, **options)


@pytest.mark.parametrize("order", [1, 10, 20, 63])
def test_any_order_trains_saves_and_loads(corpus, unseen, tmp_path, order):
    lines = [" ".join(corpus[start : start + 6]) for start in range(0, 120, 6)]
    model = NgramModel.train(lines, order, tokens="characters")
    assert max(word.length for word in model.word_scores(lines[0])) == order
    for name in ("m.bin", "m.arpa"):
        model.save(tmp_path / name)
        again = NgramModel.load(tmp_path / name)
        assert again.order == order
        assert np.allclose(again.score(unseen + lines), model.score(unseen + lines), atol=1e-4)


def test_the_order_has_a_limit():
    with pytest.raises(LimitError, match="63"):
        NgramModel.train(["a"], 64)
