import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NeuralModel
from rescorer.errors import InputError, ModelError
from rescorer.lm.networks.attention import attend
from rescorer.lm.networks.quantize import round_to_int8
from rescorer.lm.protocol import can_leave_open, score_groups

TEXTS = ["the cat sat", "the cat sat on the mat.", "the bat sat", "x", "", "the cat sat"]
sentences = st.lists(st.sampled_from(["the", "cat", "at", "x", "long"]), max_size=30).map(" ".join)


@pytest.fixture(scope="module")
def model(llama):
    return NeuralModel.load(llama)


@pytest.fixture(scope="module")
def exact(llama):
    return NeuralModel.load(llama, "float32")


def test_tree_attention_equals_a_dense_mask():
    random = np.random.default_rng(0)
    parents = np.array([-1, *(random.integers(max(node - 3, 0), node) for node in range(1, 40))])
    heads = random.normal(size=(40, 8, 16)).astype(np.float32)
    sees = np.eye(40, dtype=bool)
    for node in range(1, 40):
        sees[node] |= sees[parents[node]]
    weights = np.exp(np.einsum("ihd,jhd->hij", heads[:, :4], heads[:, [4, 4, 5, 5]]) / 4) * sees
    expected = np.einsum("hij,jhd->ihd", weights / weights.sum(2, keepdims=True), heads[:, [6, 6, 7, 7]])
    assert attend(heads, parents, 5, 40, 4, (0,) * 16) == pytest.approx(expected[5:], abs=1e-5)


def test_int8_weights_cannot_overflow_a_16_bit_pair():
    weight = np.abs(np.random.default_rng(0).normal(size=(64, 500))).astype(np.float32)
    whole, scales = round_to_int8(weight)
    assert 255 * (whole[::2].astype(int) + whole[1::2]).max() <= 2**15 - 1
    assert (np.abs(whole * scales - weight) <= 0.501 * scales).all()


def test_int8_is_close_to_float32(model, exact):
    assert model.score(TEXTS) == pytest.approx(exact.score(TEXTS), abs=0.3)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.lists(sentences, max_size=5), max_size=4), sentences, st.integers(1, 3))
def test_a_score_depends_on_no_other_text_and_no_thread_count(model, groups, context, threads):
    contexts = [context * (number % 2) for number in range(len(groups))]
    together = score_groups(model, groups, contexts, threads=threads)
    for texts, before, scores in zip(groups, contexts, together, strict=True):
        assert scores == pytest.approx([model.score([text], before)[0] for text in texts], abs=1e-5)


def test_more_texts_than_one_pass_holds(model):
    texts = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdef "), (300, 20))]
    assert model.score(iter(texts))[::37] == pytest.approx(model.score(texts[::37]), abs=1e-5)


def test_context_follows_the_chain_rule(exact):
    whole, opening = exact.score(["the cat sat", "the cat"], end=False)
    for context in ("the cat", "the cat "):
        assert exact.score(["sat"], context, end=False)[0] == pytest.approx(whole - opening, abs=1e-4)


def test_the_first_token_is_scored_and_the_end_is_optional(model):
    [scores] = score_groups(model, [["x", "x", "y", ""]], end=[[True, False, False, False]])
    assert scores[0] < scores[1] < 0
    assert scores[1] != scores[2]
    assert scores[3] == 0


def test_a_marker_in_the_text_is_plain_text(model):
    assert model.end_id not in model.subwords.encode("a<|end|>b\ud800")


def test_text_past_the_window_is_scored_to_its_last_word(exact):
    opening = "abc " * 50
    first, second, shorter = exact.score([opening + "cat", opening + "x", opening.strip()], end=False)
    assert first != second
    assert max(first, second) < shorter
    assert len(exact.word_scores(opening + "cat")) == 52
    assert np.isfinite(exact.score(["cat"], opening * 100)).all()


def test_word_scores_are_differences_between_prefixes(exact):
    scored = exact.word_scores("the  cat sat.", "at")
    prefixes = exact.score(["", "the", "the  cat", "the  cat sat."], "at", end=False)
    assert [word.word for word in scored] == ["the", "cat", "sat.", "</s>"]
    assert [word.logprob for word in scored[:3]] == pytest.approx(np.diff(prefixes), abs=1e-4)


def test_perplexity_is_per_word(exact):
    texts = ["the cat sat", "x"]
    assert exact.perplexity(texts).perplexity == pytest.approx(np.exp(-exact.score(texts).sum() / 6))


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        assert all((scores == model.score(TEXTS)).all() for scores in pool.map(model.score, [TEXTS] * 8))


def test_pickles_by_name_used_or_unused(llama):
    model = NeuralModel.load(llama)
    unused = pickle.dumps(model)
    assert (pickle.loads(unused).score(TEXTS) == model.score(TEXTS)).all()
    assert pickle.dumps(model) == unused
    assert len(unused) < 500


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_works_in_a_child_process(model, method):
    expected = model.score(TEXTS)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (pool.apply_async(model.score, (TEXTS,)).get(120) == expected).all()


@pytest.mark.parametrize("texts", ["one string", [None], [3]])
def test_refuses_what_is_not_a_list_of_texts(model, texts):
    with pytest.raises(InputError):
        model.score(texts)


def test_any_object_with_a_score_method_serves():
    class ByLength:
        def score(self, texts, context=None):
            return [-len(text) - len(context or "") for text in texts]

    class WithEnd:
        def score(self, texts, context=None, end=True):
            return [-len(text) - end for text in texts]

    scores = score_groups(ByLength(), [["a", "bb"], []], ["xyz", None], end=False)
    assert [group.tolist() for group in scores] == [[-4, -5], []]
    assert score_groups(WithEnd(), [["a", "a"]], end=[[True, False]])[0].tolist() == [-2, -1]
    assert can_leave_open(WithEnd())
    assert not can_leave_open(ByLength())


@pytest.mark.parametrize("answer", [[0.0], [0.0, np.nan], "no"])
def test_a_foreign_model_must_give_one_number_for_each_text(answer):
    class Broken:
        def score(self, texts, context=None):
            return answer

    with pytest.raises(ModelError, match=r"Broken\.score"):
        score_groups(Broken(), [["a", "b"]])


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("There is a problem", "Their is a problem"),
        ("I bought fresh mangoes from the market", "I bought freshman goes from the market"),
        ("Heavy rainfall", "Big rainfall"),
        ("the festival of lights", "the festival of lamps"),
    ],
)
def test_the_default_model_knows_english(default_model, better, worse):
    first, second = default_model.score([better, worse])
    assert first > second + 2


def test_the_default_model_in_int8_stays_near_transformers(default_model):
    # What transformers gives in float32, between two <|endoftext|> markers.
    assert default_model.score(["I bought fresh mangoes from the market"])[0] == pytest.approx(-42.94, abs=0.8)
