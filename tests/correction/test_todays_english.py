import pytest

from rescorer import Corrector
from rescorer.judging.batch import Batch
from rescorer.lm.remembering import Remembering

MENDED = [
    ("Yesterday we goed to the beach.", "Yesterday we went to the beach."),
    ("I have two childs.", "I have two children."),
    ("I thort it was good.", "I thought it was good."),
    ("lt was a long day, and l don't know why.", "It was a long day, and I don't know why."),
    ("They moved to lndiana last year.", "They moved to Indiana last year."),
    ("I think l've seen him before.", "I think I've seen him before."),
    (
        "My favourite neighbour chose a bright colr.",
        "My favourite neighbour chose a bright colour.",
    ),
    ("My favorite neighbor chose a bright colr.", "My favorite neighbor chose a bright color."),
]
KEPT = [
    "Both impls are kept in the same module.",
    "This change breaks semver for every user.",
    "The mtg. was moved because the mgr. had another appt. today.",
    "The lawn is mostly Poa annua and Lolium perenne.",
    "That was sooo good, pleeease make it again.",
    "Add 5 l of water, where l is a litre.",
]


@pytest.fixture(scope="module", params=["fast", "two_pass"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("text", "expected"), MENDED)
def test_mended(either, text, expected):
    assert either.correct(text).text == expected


@pytest.mark.parametrize("text", KEPT)
def test_kept(either, text):
    assert either.correct(text).edits == []


def test_a_command_is_not_read_as_a_capital_i(fast):
    assert "Is" not in fast.correct("Run `ls` first. ls the folder again.").text


@pytest.mark.parametrize("text", ["no I don smoke at all", "I haven had a fever", "I cant see it"])
def test_a_broken_negation_never_becomes_its_verb(text):
    result = Corrector(fast=True, source="speech", min_confidence=0.001).correct(text)
    assert {"do", "have", "can"}.isdisjoint(edit.replacement for edit in result.edits + result.rejected)


def test_a_good_text_needs_better_odds_than_a_noisy_one(fast):
    good = "The committee met on Monday and agreed on a budget for the coming year. " * 40
    noisy = "Teh comittee met on Monday and agred on a budjet for the comming year. " * 40
    rows = fast.pipeline().judge(Batch.of([text + "It was a suprise." for text in (good, noisy)])).proposals.rows
    assert rows["caution"][rows["text"] == 0].min() > 0.2 > rows["caution"][rows["text"] == 1].max()


class Counting:
    def __init__(self):
        self.asked = []

    def score(self, texts, context=None, *, end=True):
        self.asked += texts
        return [-len(text) - len(context or "") - end for text in texts]


def test_no_text_is_scored_twice():
    model = Remembering(counting := Counting())
    assert model.score(["a", "bb"], "ccc").tolist() == [-5, -6]
    assert model.score(["bb", "dddd"], "ccc").tolist() == [-6, -8]
    assert model.score(["bb"], end=False).tolist() == [-2]
    assert counting.asked == ["a", "bb", "dddd", "bb"]


def test_a_looped_phrase_is_asked_about_as_often_as_a_short_loop():
    def asked(times):
        Corrector(neural=(counting := Counting()), source="speech").correct("thank you for watch in " * times)
        return len(counting.asked)

    assert 0 < asked(400) <= 2 * asked(20)
