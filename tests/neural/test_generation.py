import json
from collections import Counter
from itertools import product

import numpy as np
import pytest

from rescorer import NeuralModel, NgramModel, generate, predict
from rescorer.cli.main import run
from rescorer.errors import InputError

# After "a": b 5/10, c 3/10, d 2/10. The greedy way through b then forks, so "a c z" is the likeliest sentence.
LINES = ["a b v", "a b v", "a b w", "a b x", "a b y"] + ["a c z"] * 3 + ["a d"] * 2


@pytest.fixture(scope="module")
def counted():
    return NgramModel.train(LINES, order=2, smoothing="mle")


def test_predicts_the_counted_shares(counted):
    guesses = predict(counted, "a", 5)
    assert [guess.word for guess in guesses] == ["b", "c", "d"]
    assert [guess.probability for guess in guesses] == pytest.approx([0.5, 0.3, 0.2])


def test_beam_search_finds_what_greedy_misses(counted):
    assert generate(counted, method="greedy") == "a b v"
    assert generate(counted, method="beam", beam=3) == "a c z"
    assert generate(counted, "A", method="beam", beam=1) == "A b v"
    assert generate(counted, "a ", temperature=0, max_tokens=1) == "a b"


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [5, 3, 2]),
        ({"top_k": 2}, [5, 3, 0]),
        ({"top_p": 0.7}, [5, 3, 0]),
        ({"top_p": 0.4}, [1, 0, 0]),
        ({"top_p": 1.0}, [5, 3, 2]),
        ({"temperature": 0.5}, [25, 9, 4]),
    ],
)
def test_samples_follow_the_distribution(counted, settings, weights):
    random = np.random.default_rng(0)
    drawn = Counter(generate(counted, "a", max_tokens=1, seed=random, **settings) for _ in range(1000))
    assert [drawn[f"a {word}"] / 1000 for word in "bcd"] == pytest.approx(np.divide(weights, sum(weights)), abs=0.04)


def test_a_seed_repeats_a_sample(llama):
    model = NeuralModel.load(llama)
    assert generate(model, "the", seed=3) == generate(model, "the", seed=3) != generate(model, "the", seed=4)


def test_a_character_model_predicts_whole_words():
    model = NgramModel.train(["a cat", "a cat", "a cats", "a dog"], order=5, smoothing="mle", tokens="characters")
    assert dict(predict(model, "a")) == pytest.approx({"cat": 0.5, "cats": 0.25, "dog": 0.25})
    assert generate(model, "a", method="greedy") == "a cat"


def test_stepwise_probabilities_equal_scores_past_the_window(llama):
    model = NeuralModel.load(llama, "float32", window=8)
    tokens, continuation = model.subwords.encode("abcdefgijklmnopqrsuvwxyz"), model.continuation("")
    stepwise = sum(continuation.logprobs([tuple(tokens[:place])])[0, token] for place, token in enumerate(tokens))
    assert stepwise == pytest.approx(model.score(["abcdefgijklmnopqrsuvwxyz"], end=False)[0], abs=1e-3)


def test_a_wide_beam_equals_brute_force():
    model = NgramModel.train(["a b c a b", "b c c a", "c a b b", "a a"], order=3, smoothing="witten-bell")
    texts = [" ".join(words) for length in range(5) for words in product("abc", repeat=length)]
    best = texts[model.score(texts, "c").argmax()]
    assert generate(model, "c", method="beam", beam=200, max_tokens=10) == f"c {best}".strip()


def test_the_default_model_predicts_words_of_several_tokens(default_model):
    assert len(default_model.subwords.encode(" Aires")) + len(default_model.subwords.encode(" Lumpur")) > 2
    assert predict(default_model, "The capital of Malaysia is Kuala", 1)[0].word == "Lumpur"


@pytest.mark.parametrize(
    "settings",
    [{"method": "best"}, {"top_p": 0}, {"top_k": 0}, {"temperature": -1}, {"method": "beam", "top_k": 3}, {"beam": 0}],
)
def test_refuses_impossible_settings(counted, settings):
    with pytest.raises(InputError):
        generate(counted, **settings)


def test_commands(counted, llama, tmp_path, capsys):
    counted.save(path := str(tmp_path / "model.lm"))
    assert run(["lm", "predict", "a", "--lm", path, "-n", "2"]) == 0
    assert run(["lm", "generate", "a", "--lm", path, "--method", "beam"]) == 0
    assert capsys.readouterr().out == "b\t0.5\nc\t0.3\na c z\n"
    assert run(["lm", "generate", "the", "--neural", str(llama), "--seed", "1", "-n", "2", "--json"]) == 0
    first, second = (json.loads(line)["text"] for line in capsys.readouterr().out.splitlines())
    assert first == generate(NeuralModel.load(llama), "the", seed=1) != second
