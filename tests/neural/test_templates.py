from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NgramModel, fill_template
from rescorer.errors import InputError, LimitError

LINES = ["the red fox runs", "the red fox runs", "the old owl sleeps", "a red apple falls", "i sing"]


@pytest.fixture(scope="module")
def lm():
    return NgramModel.train(LINES, order=3, smoothing="witten-bell")


def texts(template, lm, count=100):
    return [filled.text for filled in fill_template(template, lm=lm, fast=True, count=count)]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("", [""]),
        ("  no  choice | here ", ["  no  choice | here "]),
        ("colo{u|}r,", ["color,", "colour,"]),
        ("{ a b | c } d", ["a b d", "c d"]),
        ("any{ |}one", ["any one", "anyone"]),
        ("a {very|} b", ["a b", "a very b"]),
        ("{very|} b {c|}.", ["b c.", "b.", "very b c.", "very b."]),
        ("a {b|}", ["a", "a b"]),
        ("a {.5|.6}", ["a .5", "a .6"]),
        (r"\{a|b\} \_\__ {name} snake_case", ["{a|b} ___ {name} snake_case"]),
        ("{a|a}\t{b|B}", ["a\tB", "a\tb"]),
    ],
)
def test_what_a_template_stands_for(lm, template, expected):
    assert sorted(texts(template, lm)) == expected


def test_ranking_equals_brute_force(lm):
    options = (["the", "a"], ["red", "old", "i"], ["fox", "owl", "apple"], ["runs", "sleeps", "falls"])
    everything = sorted(lm.score([" ".join(words) for words in product(*options)]), reverse=True)
    filled = fill_template(" ".join("{" + "|".join(words) + "}" for words in options), lm=lm, fast=True, count=20)
    assert [hypothesis.score for hypothesis in filled] == pytest.approx(everything[:20])


def test_gaps_use_both_sides(lm):
    assert texts("the ___ owl", lm, 1) == ["the old owl"]
    assert texts("___ red ___ falls.", lm, 1) == ["A red apple falls."]
    assert texts("the {___|big} fox (___)", lm, 1) == ["the red fox (runs)"]
    assert texts("and ___ sing", lm, 1) == ["and I sing"]


def test_the_neural_model_can_choose_what_the_ngrams_rank_last(lm):
    class LikesZebras:
        def score(self, texts, context=None):
            return [100.0 * (text.count("zebra") - 4) for text in texts]

    [best] = fill_template(
        "{the|a|zebra} {red|old|zebra} {fox|owl|zebra} {runs|zebra}", lm=lm, neural=LikesZebras(), count=1
    )
    assert best.text == "zebra zebra zebra zebra"


@pytest.mark.parametrize(
    ("template", "problem"),
    [("a {b|c", "column 3"), ("a b}", "column 4"), ("{a|{b|c}}", "nested"), ("___-___", "two gaps")],
)
def test_a_malformed_template_names_the_place(lm, template, problem):
    with pytest.raises(InputError, match=problem):
        texts(template, lm)


@pytest.mark.parametrize("template", ["{a|b}" * 40, "___ " * 201, "a" * 100_001], ids=["options", "gaps", "length"])
def test_limits(lm, template):
    with pytest.raises(LimitError):
        texts(template, lm)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["{", "}", "|", "___", "\\", " ", "\n", "fox", ".", "é", "{a|}"]), max_size=10))
def test_any_text_gives_a_result_or_our_error(accepted, lm, parts):
    try:
        assert texts("".join(parts), lm, 2)
        accepted()
    except InputError as error:
        assert "column" in str(error)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{Big|Heavy} rainfall", "Heavy rainfall"),
        ("the festival of {lamps|lights}", "the festival of lights"),
        ("___ Francisco is in California.", "San Francisco is in California."),
    ],
)
def test_english(default_model, template, expected):
    assert fill_template(template, fast=True)[0].text == expected
    assert fill_template(template, neural=default_model)[0].text == expected
