import math
import multiprocessing
import pickle
from operator import methodcaller

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NgramModel
from rescorer.errors import InputError, ModelError
from rescorer.kernels import kernel
from rescorer.lm.lookup import advance, pair_logprob, prefetch_advance
from rescorer.lm.tokenization import Tokenization
from rescorer.text.words import normalised_words

pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")


@kernel
def stepwise(tables, state, ids):
    total = 0.0
    for word in ids:
        prefetch_advance(tables, state, word)
        logprob, state = advance(tables, state, word)
        total += logprob
    return total, state, pair_logprob(tables, ids[0], ids[-1])


@pytest.mark.parametrize("shrink", [lambda m: m, lambda m: m.quantize(5), lambda m: m.prune(max_ngrams=3000)])
def test_steps_and_batches_agree(model, corpus, unseen, shrink):
    model, texts = shrink(model), [*unseen, *corpus[:100], "", " ".join(corpus[:300]), "w1 " * 700]
    ids = [model.word_ids([*text.split(), "</s>"]) for text in texts]
    assert model.score(texts) == pytest.approx([stepwise(model.tables, model.start_state, row)[0] for row in ids])


def test_a_pair_is_scored_as_after_its_first_word_alone(model, corpus):
    bigrams = {pair for line in corpus for pair in zip(line.split(), line.split()[1:], strict=False)}
    for second in model.words[3:]:
        ids = model.word_ids(["w2", second])
        expected = stepwise(model.tables, model.next_state(0, ids[0]), ids[1:])[0]
        assert stepwise(model.tables, 0, ids)[2] == (pytest.approx(expected), ("w2", second) in bigrams)


def test_states_forget_words_that_cannot_matter(model):
    assert model.state_after("w5 zebra") == model.state_after("w7 w8 yak") == 0
    assert model.state_after("w5 zebra w1") == model.state_after("yak w1") != model.state_after("w1")


def test_a_state_of_another_model_is_refused(model):
    with pytest.raises(InputError, match="not a state"):
        model.next_logprobs(NgramModel.builtin().state_after("one of the"))


def test_a_context_is_the_opening_of_the_sentence(model, corpus):
    context, texts = " ".join(corpus[:3]), corpus[3:300]
    whole = model.score([f"{context} {text}" for text in texts])
    assert model.score(texts, context) == pytest.approx(whole - model.score([context], end=False))


def test_large_batches_on_threads_equal_single_calls(corpus, unseen):
    model = NgramModel.train(corpus, threads=2)
    assert model.score(iter(unseen * 60)).tolist() == [model.score([text])[0] for text in unseen] * 60
    assert model.score([]).shape == (0,)
    assert model.score(["", ""], end=False).tolist() == [0, 0]


def test_perplexity_by_hand():
    model = NgramModel.train(["a a a"], 1, "laplace")  # a: 4/7, the end: 2/7, unknown: 1/7
    result = model.perplexity(["a zebra", "\n"])
    assert result.perplexity == pytest.approx((4 * 1 * 2 / 7**3) ** (-1 / 3))
    assert result.known_perplexity == pytest.approx((4 * 2 / 7**2) ** (-1 / 2))
    assert (result.unknown_rate, result.tokens, result.sentences) == (0.5, 3, 1)
    assert model.word_scores("zebra")[0] == ("zebra", pytest.approx(math.log(1 / 7)), True, 1)


def test_one_string_is_not_taken_for_a_list_of_letters(model):
    with pytest.raises(InputError, match="a list"):
        model.score("w1 w2")


def test_normalised_words():
    assert normalised_words("The vet’s 'well-known' CAFE\u0301, 3_0") == [
        "the",
        "vet's",
        "well",
        "known",
        "café",
        "3",
        "0",
    ]
    assert normalised_words("हिन्दी भाषा।") == ["हिन्दी", "भाषा"]


PIECES = [
    *"aZ9'’-_<> \t\n\r\v\0\x1c\x7féÉİßΣ\u0301\u00a0\u3000\u200c—\ud800😀",
    "<unk>",
    "<UNK>",
    "<s>",
    "</s>",
    "abcdefgh",
]


@pytest.mark.parametrize("tokens", [kind.value for kind in Tokenization])
@settings(max_examples=150, derandomize=True, deadline=None)
@given(texts=st.lists(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join), max_size=4))
def test_kernels_find_the_tokens_that_python_defines(tokens, texts):
    model = NgramModel.train([*texts, "a"], 2, tokens=tokens)
    expected = [word for text in [*texts, "a"] for word in [*model.tokenize(text), "</s>"]]
    _, ids, _, _ = np.concatenate(list(model.token_scores([*texts, "a"])), axis=1)
    assert [model.words[int(word)] for word in ids] == [
        "<unk>" if word == "<UNK>" else word.encode(errors="replace").decode() for word in expected
    ]


def test_saved_models_pickle_by_path(model, unseen, tmp_path):
    path = tmp_path / "m.bin"
    model.save(path)
    loaded = NgramModel.load(path)
    unused, scores = pickle.dumps(loaded), loaded.score(unseen)
    assert pickle.dumps(loaded) == unused
    assert len(unused) < 1000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert all((found == scores).all() for found in pool.map(methodcaller("score", unseen), [loaded, model]))
    model.quantize().save(path)
    with pytest.raises(ModelError, match="changed"):
        pickle.loads(unused)
    path.unlink()
    with pytest.raises(ModelError, match=r"m\.bin.*every machine"):
        pickle.loads(unused)


def test_the_built_in_model(context_sums):
    model = NgramModel.builtin()
    assert pickle.loads(pickle.dumps(model)) is model
    right, wrong, untidy = model.score(["there is a problem", "their is a problem", "There is—a problem!"])
    assert right == untidy > wrong
    assert model.word_ids(["colour", "color", "samosas", "don't"]).all()
    assert model.unigram_logprobs()[0] <= model.unigram_logprobs()[2:].min()
    assert context_sums(model, ["one of the"]) == pytest.approx(1, abs=0.02)
