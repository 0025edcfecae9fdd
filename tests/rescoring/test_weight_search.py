import numpy as np
import pytest

from rescorer.tuning import Choices, error_report, fit_weights, hold_out, tune_weights


def planted(seed, truth, lists=300, noise=0.0):
    random = np.random.default_rng(seed)
    features = [random.normal(size=(random.integers(1, 8), len(truth))) * [1, 50, 0.01] for _ in range(lists)]
    merits = [matrix @ truth + noise * random.gumbel(size=len(matrix)) for matrix in features]
    return Choices.from_lists(features, [(merit < merit.max()).astype(int) for merit in merits])


def test_the_choice_is_the_first_row_of_highest_score():
    choices = Choices.from_lists([np.array([[1], [3], [3]]), np.array([[0]])], [[5, 2, 1], [4]])
    assert choices.errors_with(np.array([1.0])).tolist() == [2, 4]
    assert choices.fewest_errors().tolist() == [1, 4]


def test_planted_weights_are_found_whatever_the_scale_of_the_features():
    truth = np.array([1, -0.02, 150])
    weights = fit_weights(planted(0, truth), np.array([1.0, 0, 0]))
    assert planted(1, truth).errors_with(weights).mean() < 0.04


def test_scores_are_fair_log_odds():
    truth = np.array([1, -0.02, 150])
    assert fit_weights(planted(0, truth, 2000, noise=1), np.array([9.0, 0, 0])) == pytest.approx(truth, rel=0.25)


@pytest.mark.parametrize("seed", range(5))
def test_useless_features_never_leave_more_errors_than_the_first_pass(seed):
    choices, held_out = planted(seed, np.array([1, 0, 0]), 30, noise=1), hold_out(30)
    first_pass = np.array([1.0, 0, 0])
    weights = tune_weights(choices, np.array([1, 0.1, 90]), first_pass, held_out)
    extra = choices.errors_with(weights) - choices.errors_with(first_pass)
    assert extra.sum() <= 0 and extra[held_out].sum() <= 0


def test_whole_recordings_are_held_out():
    recordings = [number // 3 for number in range(30)]
    assert np.flatnonzero(hold_out(30, recordings)).tolist() == [12, 13, 14, 27, 28, 29]
    assert not hold_out(4).any()


def test_the_report_pools_errors_over_words():
    report = error_report(np.array([10, 30, 8]), np.array([False, False, True]), tuned=np.array([1, 1, 2]))
    assert report["fitted"] == {"utterances": 2, "words": 40, "tuned": 0.05}
    assert report["held_out"]["tuned"] == 0.25
