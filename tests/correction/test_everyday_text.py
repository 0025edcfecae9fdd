"""What both modes must get right. The cases are model-written."""

import json
from pathlib import Path

import pytest

import rescorer

CASES = [json.loads(line) for line in Path(__file__).with_name("everyday.jsonl").read_text("utf-8").split("\n") if line]


@pytest.fixture(params=["fast", "two_pass"])
def corrector(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_everyday_cases(corrector, case):
    assert corrector.correct(case["text"]).text == case["reference"]


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("I bot fresh man goes from the mar kit", "I bought fresh mangoes from the market"),
        ("eye love eat tin spy sea some o says", "I love eating spicy samosas"),
        ("the children ate I scream on the beech", "the children ate ice cream on the beach"),
        ("the man goes to the market every morning", "the man goes to the market every morning"),
    ],
)
def test_sound_alikes_across_word_boundaries(two_pass, heard, meant):
    assert rescorer.correct(heard) == meant


def test_an_accent_for_an_apostrophe_is_not_taken_for_code(corrector):
    assert corrector.correct("I don`t like the weathr, it`s `teh`s.").text == "I don't like the weather, it's `teh`s."


def test_capitals_are_corrected_in_capitals(corrector):
    assert corrector.correct("THE WEATHR TURNED BAD BY NOON").text == "THE WEATHER TURNED BAD BY NOON"


@pytest.mark.parametrize(
    "text",
    [
        "Give 5 mcg now and 10 ml at 8 pm.",
        "I do now know whether it is not raining.",
        "It is not time to leave, so we should not hurry up and go.",
        "We waited fifteen minutes for the fifty guests.",
        "The colour of the tyre on the kerb was grey, so I wrote a cheque.",
        "um I I was gonna say that that we kinda wanna go",
        "He was goin' to feed the dogs' puppies.",
        "Inter-\nnational trade is grow-\ning, and so is th- the market.",
        "Call it like this:\n\n    valu = lookup(teh)\n    retrn the valu\n\nThat is all.",
        "She was prescribed apixaban and zolpidem.",
        "Ich habe heute keine Zeit, weil ich noch arbeiten muss.",
        "No tengo tiempo para hablar con mi hermano esta tarde.",
        "Nous avons besoin de votre adresse pour envoyer le colis.",
        "Ik heb vandaag geen tijd om naar de markt te gaan.",
        "Привет, как дела?",
    ],
)
def test_harmless_text_is_left_alone(corrector, text):
    assert corrector.correct(text).text == text


def test_no_obscenity_or_negation_is_even_proposed(two_pass):
    for text, word in (("you son of a beach", "bitch"), ("what the duck is this", "fuck"), ("I do now know", "not")):
        assert word not in " ".join(two_pass.lattice(text).words).split()


def test_a_name_follows_its_usual_spelling(corrector):
    text = (
        "We met Zentrivo today. They say Zentrivo is growing. I like Zentrivo's plan, and Zentrivo pays. Ask Zentriva."
    )
    result = corrector.correct(text)
    assert [(edit.original, edit.replacement, edit.kind) for edit in result.edits] == [
        ("Zentriva", "Zentrivo", "consistency")
    ]


def test_corrected_text_stays_as_it_is(corrector):
    once = [result.text for result in corrector.correct_batch(case["text"] for case in CASES)]
    assert [result.text for result in corrector.correct_batch(once)] == once
