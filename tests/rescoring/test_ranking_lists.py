import math
import multiprocessing
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from rescorer import Hypothesis, NgramModel, Rescorer, RescorerWarning, Weights
from rescorer.errors import InputError, LimitError

PROBLEM = [("their is a problem", -1.0), ("there is a problem", -1.3)]


def only(**values):
    return Weights("nbest", values)


@pytest.fixture(scope="module")
def ranker():
    return Rescorer(fast=True)


def texts(ranked):
    return [hypothesis.text for hypothesis in ranked]


@pytest.mark.parametrize("case", [str.lower, str.upper, str.capitalize, "{}.".format])
@pytest.mark.parametrize(
    "shape", [tuple, list, lambda p: p[0], lambda p: {"Text": p[0], "score": p[1]}, lambda p: Hypothesis(*p)]
)
def test_every_shape_and_case_of_list_is_ranked_and_comes_back_as_written(ranker, shape, case):
    ranked = ranker.rescore([shape((case(text), score)) for text, score in PROBLEM])
    assert texts(ranked) == [case("there is a problem"), case("their is a problem")]
    assert [hypothesis.index for hypothesis in ranked] == [1, 0]


@pytest.mark.parametrize(
    "shape",
    [
        lambda text, score: SimpleNamespace(text=text, score=np.float32(score), y_sequence=[4, 7]),
        lambda text, score: SimpleNamespace(text=text, text_frames=[], logit_score=0.0, lm_score=score),
        lambda text, score: (text, None, [], 0.0, score),
        lambda text, score: (text, [], 0.0, score),
        lambda text, score: (text, ["a"], [4], SimpleNamespace(score=score)),
    ],
    ids=["nemo", "pyctcdecode", "pyctcdecode-0.5", "pyctcdecode-0.5-batch", "espnet"],
)
def test_other_toolkits_hypotheses_are_ranked(ranker, shape):
    given = [shape("their is a problem", -1.0), shape("there is a problem", -1.25)]
    expected = ranker.rescore([("their is a problem", -1.0), ("there is a problem", -1.25)])
    assert ranker.rescore(given) == ranker.rescore(SimpleNamespace(n_best_hypotheses=given)) == expected


@pytest.mark.parametrize(
    ("name", "message"), [("ngarm", "'ngram' meant"), ("fast.wrods", "'words' meant"), ("pitch", "does not have it")]
)
def test_a_weight_for_no_feature_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        Rescorer(fast=True, weights=only(first_pass=1, **{name: 1})).rescore(PROBLEM)


def test_a_users_feature_may_be_sparse_but_not_misspelt():
    given = [{"text": "a", "features": {"pitch": 2}}]
    assert Rescorer(fast=True, weights=only(pitch=1, loudness=1)).rescore(given)[0].score == 2
    with pytest.raises(InputError, match="'pitch' meant"):
        Rescorer(fast=True, weights=only(ptich=1)).rescore(given)


def test_a_stream_can_go_on_past_a_bad_list(ranker):
    problems = {}
    ranked = ranker.rescore_stream([["one"], [7], ["two"]], ["a", "a", "a"], on_error=problems.__setitem__)
    assert list(map(texts, ranked)) == [["one"], [], ["two"]] and list(problems) == [1]


def test_a_sure_first_pass_is_not_overruled(ranker):
    assert ranker.rescore([("their is a problem", 0), ("there is a problem", -40)])[0].index == 0


def test_a_first_pass_that_is_hardly_ever_in_doubt_is_trusted_more():
    ranker, rivals = (
        Rescorer(fast=True, expand=True),
        ["so we all sold the gingham cloth", "so we all sold the same cloth"],
    )
    assert ranker.rescore(zip(rivals, [-3.05, -6], strict=True))[0].index != 0
    assert ranker.rescore(zip(rivals, [-0.06, -3.01], strict=True))[0].index == 0


def test_a_word_is_not_left_out_merely_because_it_costs(ranker):
    ranked = ranker.rescore([("we did not see it there", -2), ("we did see it there", -4), ("we didn't see it", -9)])
    assert [each.features["dropped"] for each in sorted(ranked, key=lambda each: each.index)] == [0, 1, 1]
    assert ranked[0].index == 0


def test_half_a_contraction_does_not_pass_for_a_word(ranker):
    ranked = ranker.rescore([("and they'll have to go", -2), ("and they' have to go", -2.9)])
    assert [(each.index, each.features["nonwords"]) for each in ranked] == [(0, 0), (1, 1)]


def test_the_score_is_the_weighted_sum_of_the_features(pets):
    given = [{"text": "the cat sat", "score": -2, "features": {"pitch": 3, "words": 7}}, ("a dog", -1)]
    weights = only(first_pass=1, ngram=0.5, words=2, pitch=-1)
    by_index = {h.index: h for h in Rescorer(fast=True, lm=pets, weights=weights).rescore(given)}
    assert by_index[0].score == pytest.approx(-2 + 0.5 * pets.score(["the cat sat"])[0] + 6 - 3)
    assert by_index[0].features["input.words"] == 7
    assert by_index[1].features["rank"] == 0 and by_index[0].features["rank"] == pytest.approx(math.log(2))


def test_empty_lists_and_texts_pass_through(ranker):
    assert ranker.rescore_batch([[], None, [""]], ["a", "a", "a"])[:2] == [[], []]
    assert texts(ranker.rescore([""])) == [""]
    assert Rescorer(fast=True, expand=True).rescore([]) == []


def test_the_order_of_an_unscored_list_counts(ranker):
    pair = ["i saw a red car", "i saw a blue car"]
    assert [ranker.rescore(order)[0].text for order in (pair, pair[::-1])] == pair


def test_context_changes_the_choice(ranker):
    rivals = [("states", 0), ("stakes", 0)]
    assert ranker.rescore(rivals, "he flew to the united")[0].text == "states"
    assert ranker.rescore(rivals, "they had to raise the")[0].text == "stakes"


def test_earlier_results_of_the_same_recording_are_the_context(ranker):
    first, second = (
        [("then mister quilter spoke", 0)],
        [("we thanked mister kilter", -1), ("we thanked mister quilter", -1.2)],
    )
    ranked = ranker.rescore_batch([first, second, second, second], ["a", "b", "a", None])
    assert [result[0].index for result in ranked[1:]] == [0, 1, 0]
    assert ranked[2] == ranker.rescore(second, context=first[0][0])


def test_context_outlasts_a_block_of_the_stream(ranker):
    lists = [["mister quilter"], *[["yes"]] * 600, ["mister quilter"]]
    *_, last = ranker.rescore_stream(iter(lists), ["a", *range(600), "a"])
    assert last[0].features["repeats"] > 0


def test_the_neural_pass_decides_only_what_is_in_doubt(likes):
    model = likes("pear")
    lists = [[("an apple", 0), ("an pear", -1), ("pear pear", -90)], [("sure", 0), ("pear", -90)]]
    doubtful, sure = Rescorer(neural=model, weights=only(first_pass=1, neural=0.1)).rescore_batch(lists)
    assert texts(doubtful) == ["an pear", "an apple", "pear pear"] and texts(sure) == ["sure", "pear"]
    assert [text for _, text in model.asked] == ["an pear", "an apple"]
    assert [h.score for h in doubtful] == sorted((h.score for h in doubtful), reverse=True)


def test_least_risk_and_confidences_by_hand():
    given = [("a b c", math.log(0.4)), ("x y c", math.log(0.3)), ("x y z", math.log(0.3))]
    plain, careful = (
        Rescorer(fast=True, weights=only(first_pass=1), mbr=mbr).rescore(given)[0] for mbr in (False, True)
    )
    assert (plain.text, careful.text) == ("a b c", "x y c")  # 1.5 errors expected, against 1.1
    assert [word.confidence for word in careful.words] == pytest.approx([0.6, 0.6, 0.7])
    assert careful.probability == pytest.approx(0.3)


def test_expand_recombines_and_adds_candidates(ranker):
    given = [
        ("THEIR IS NO PLACE LIKE HOLM", -1),
        ("THERE IS NO PLACE LIKE HOLM", -1.4),
        ("THEIR IS NO PLACE LIKE HOME", -1.5),
    ]
    expanding = Rescorer(fast=True, expand=True)
    assert sorted(texts(ranker.rescore(given))) == sorted(text for text, _ in given)
    best = expanding.rescore(given)[0]
    assert (best.text, best.index) == ("THERE IS NO PLACE LIKE HOME", None)
    assert best.features["first_pass"] == pytest.approx(-1.9, abs=0.05)
    garbled = [("IT WAS A BEAUTIFULL MORNING", -2), ("IT WAS A BEUTIFUL MORNING", -2.5)]
    assert expanding.rescore(garbled)[0].text == "IT WAS A BEAUTIFUL MORNING"


def test_a_glossary_favours_its_terms_and_spells_them(ranker):
    given = [("we moved the data to senior vault", -1), ("we moved the data to zentrivo", -3)]
    assert ranker.rescore(given)[0].index == 0
    best = Rescorer(fast=True, glossary=["Zentrivo"]).rescore(given)[0]
    assert (best.text, best.index) == ("we moved the data to Zentrivo", 1)
    assert "Grafana" in Rescorer(fast=True, glossary=["Grafana"]).rescore(["open the graph ana dashboard"])[0].text


def test_texts_that_a_glossary_makes_equal_are_one_with_the_features_of_its_text(ranker):
    given = [(f"open the {name} dashboard", -rank) for rank, name in enumerate(["graph ana", "grafana", "Grafana"])]
    [best] = ranker.rescore(given, glossary=["Grafana"])
    [alone] = Rescorer(fast=True, glossary=["Grafana"]).rescore([("open the Grafana dashboard", 0)])
    assert best == alone and best.features["glossary"] > 0
    assert len(ranker.rescore(given)) == 3


def test_a_model_in_capitals_scores_text_in_any_case():
    shouting = NgramModel.train(["THE CAT SAT", "THE CAT RAN"] * 3, smoothing="witten-bell", tokens="whitespace")
    [best] = Rescorer(fast=True, lm=shouting).rescore(["The cat sat."])
    assert best.features["unknown"] == 0 and best.features["ngram"] == pytest.approx(shouting.score(["THE CAT SAT"])[0])


def test_a_model_of_another_language_is_reported_before_any_scoring(pets, likes):
    model = likes()
    with warnings.catch_warnings(action="error"), pytest.raises(RescorerWarning, match="100% of the input's"):
        Rescorer(lm=pets, neural=model).rescore(["der hund sitzt heute auf dem teppich", "der hund"])
    assert not model.asked


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("one text", "must be a list"),
        ([("a", 1), "b"], "hypothesis 2 has no score"),
        ([("a", math.nan)], "hypothesis 1: the score must be a finite"),
        ([(1, "a")], "text must be a string"),
        ([{"words": "a"}], "no field 'text'"),
    ],
)
def test_bad_lists_are_named(ranker, given, message):
    with pytest.raises(InputError, match=f"list 2: .*{message}"):
        ranker.rescore_batch([["fine"], given])


def test_limits_and_unequal_lengths(ranker):
    with pytest.raises(LimitError):
        ranker.rescore(["a"] * 100_001)
    with pytest.raises(InputError, match="1 recording ids but more utterances"):
        ranker.rescore_batch([["a"], ["b"]], ["one"])


def test_a_used_rescorer_pickles_as_it_did_unused_and_works_in_threads_and_processes():
    ranker = Rescorer(fast=True, expand=True)
    unused = pickle.dumps(ranker)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(ranker.rescore, [PROBLEM] * 8))
    assert pickle.dumps(ranker) == unused and len(unused) < 1000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert [pool.apply(ranker.rescore, [PROBLEM])] * 8 == results


def noisy_lists(count, seed=0):
    """The first pass is right half of the time; a feature of the user's nearly always is."""
    random, lists, references = np.random.default_rng(seed), [], []
    for _ in range(count):
        right = int(random.integers(2))
        rivals = [f"the {word} sat" for word in random.choice(["cat", "dog", "fish", "bone"], 2, replace=False)]
        features = [{"hint": (row == right) + random.normal(0, 0.2)} for row in range(2)]
        lists.append([{"text": rivals[row], "score": -row, "features": features[row]} for row in range(2)])
        references.append(rivals[right])
    return lists, references


def test_tuning_finds_a_users_feature_and_scores_each_text_once(pets, likes, tmp_path):
    model, (lists, references) = likes("sat"), noisy_lists(100)
    weights = Rescorer(lm=pets, neural=model).tune(lists, references)
    assert len(model.asked) <= 200
    held_out = weights.report["held_out"]
    assert held_out["utterances"] == 20 and held_out["oracle"] == 0 and held_out["tuned"] < held_out["first_pass"] / 2
    weights.save(tmp_path / "weights.json")
    lists, references = noisy_lists(50, seed=1)
    ranked = Rescorer(lm=pets, neural=model, weights=tmp_path / "weights.json").rescore_batch(lists)
    assert sum(result[0].text == reference for result, reference in zip(ranked, references, strict=True)) >= 48


def test_tuning_with_harmful_models_returns_no_worse_than_the_first_pass(pets, likes):
    lists = [[("the bone sat", 0), ("the cat sat", -0.01 * (1 + row))] for row in range(20)] + [[]]
    references = ["the bone sat"] * 20 + ["lost"]
    weights = Rescorer(lm=pets, neural=likes("cat")).tune(lists, references)
    ranked = Rescorer(lm=pets, neural=likes("cat"), weights=weights).rescore_batch(lists[:20])
    assert {result[0].index for result in ranked} == {0}
    assert all(part["tuned"] == part["first_pass"] for part in weights.report.values())


def test_tuning_needs_references_that_fit(ranker):
    with pytest.raises(InputError, match="1 references but more utterances"):
        ranker.tune([["a"], ["b"]], ["a"])
    with pytest.raises(InputError, match="nothing to tune on"):
        ranker.tune([], [])
    with pytest.raises(InputError, match="tuned for ctc"):
        Rescorer(fast=True, weights=Weights("ctc", {}))
