import pickle
import random
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.combining.alignment import NO_WORD
from rescorer.combining.network import network_of
from rescorer.combining.spoken import spoken
from rescorer.text.words import normalised_words

OTHER_TALK = (
    "To make the soup, chop two onions and fry them in butter until they are soft. Add the carrots and a little salt, "
    "then pour in the stock and let it simmer for half an hour. Taste it before you serve it, with bread and cheese."
)


def bare(text):
    return " ".join(normalised_words(text))


def test_each_transcripts_errors_are_outvoted_in_any_order(fast, talk):
    heard = [
        talk.replace("revenue grew", "avenue blue").replace("to remind", "remind"),
        talk.replace("steel and", "stealing").replace("the details", "to the retails"),
        talk.replace("three factories", "free factories").replace("order book", "order look"),
    ]
    for order in permutations(heard):
        result = fast.combine(order)
        assert result.text == talk == rescorer.apply_edits(order[0], result.edits)
        assert {edit.kind for edit in result.edits} == {"combined"}


def test_of_two_transcripts_the_language_model_picks_the_sensible_reading(fast, talk):
    one, other = talk.replace("thank you for", "tank ewe four"), talk.replace("your questions", "yore quest johns")
    assert fast.combine([one, other]).text == fast.combine([other, one]).text == talk


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ("20%", "twenty per cent"),
        ("twenty percent", "20 %"),
        ("$1.5 million", "one point five million dollars"),
        ("in 2019", "in twenty nineteen"),
        ("1,200", "twelve hundred"),
        ("OK, um, it's", "okay it is"),
        ("we have", "uh, we've"),
        ("the colour", "the color"),
        ("Dr. Lee", "doctor Lee"),
        ("the F.B.I.", "the FBI"),
        ("the FBI", "the f b i"),
        ("an e-mail", "an email"),
        ("healthcare", "health care"),
        ("5 mg", "five milligrams"),
        ("a café", "a cafe [laughs]"),
    ],
)
def test_another_way_of_writing_is_no_disagreement(fast, own, theirs):
    first, other = (f"They told us about {words} at the start of the meeting." for words in (own, theirs))
    for texts in ([first, other, other], [other, first, first]):
        result = fast.combine(texts)
        assert (result.text, result.doubts) == (texts[0], [])


@pytest.mark.parametrize(
    ("first", "others", "expected"),
    [
        ("We met. Confirm our plan today.", "we met we confirm our plan today", "We met. We confirm our plan today."),
        ("We met. The so we made a plan.", "we met so we made a plan", "We met. So we made a plan."),
        ("We made a plan for the the. It works.", "we made a plan for it works", "We made a plan for. It works."),
        ("We made a good. It works.", "We made a good plan. It works.", "We made a good plan. It works."),
        ("Then eye went to suede in.", "then i went to sweden", "Then I went to Sweden."),
        ("we made a good it works", "We made a good plan. It works.", "we made a good plan it works"),
        ("WE MADE A GOOD PLAIN", "We made a good plan.", "WE MADE A GOOD PLAN"),
        (
            "Ann: it is, um, a\r\nplain [cough] four us",
            "it is a plan for us",
            "Ann: it is, um, a\r\nplan [cough] for us",
        ),
        (
            "I said “it’s fine” and I done know.",
            "I said it's fine and I don't know",
            "I said “it’s fine” and I don’t know.",
        ),
        ("It grew by 2 or forty people.", "it grew by two or twenty five people", "It grew by 2 or 25 people."),
        ("OK, it is a. I said so.", "okay it is okay i said so", "OK, it is OK. I said so."),
        ("I met Zyntrex. We like tricks.", "i met zyntrex we like zyntrex", "I met Zyntrex. We like Zyntrex."),
        ("", "We made a plan.", "We made a plan"),
    ],
)
def test_new_words_take_the_first_transcripts_style(fast, first, others, expected):
    assert fast.combine([first, others, others, others]).text == expected


@pytest.mark.parametrize("others", [1, 2])
def test_a_skipped_passage_is_restored_and_a_loop_is_cut(fast, talk, others):
    skipping = talk[: talk.index("We opened")] + talk[talk.index("The board") :]
    looping = talk.replace("We expect", "Thank you very much. " * 12 + "We expect")
    for damaged in (skipping, looping):
        assert bare(fast.combine([damaged, *[talk] * others]).text) == bare(talk)
        assert fast.combine([*[talk] * others, damaged]).text == talk


@pytest.mark.parametrize("heard", ["last quarto. Aboard", "last quarto. Board", "last. Aboard", "last. The board"])
def test_a_passage_that_is_restored_beside_misheard_words_keeps_its_sentences(fast, heard):
    said = "It grew in the last quarter. We opened three factories and hired engineers. The board has decided."
    assert fast.combine([f"It grew in the {heard} has decided.", said, said]).text == said


def test_an_invented_passage_is_outvoted(fast, talk):
    inventing = talk.replace("We expect", OTHER_TALK + " We expect")
    assert fast.combine([inventing, talk, talk]).text == fast.combine([talk, inventing, talk]).text == talk


def test_of_two_transcripts_a_stock_phrase_goes_and_a_lone_passage_is_listed(fast, talk):
    inventing = talk.replace("We expect", "Thanks for watching! We expect")
    assert fast.combine([inventing, talk]).text == fast.combine([talk, inventing]).text == talk
    skipping = talk[: talk.index("We opened")] + talk[talk.index("Costs rose") :]
    (doubt,) = fast.combine([skipping, talk]).doubts
    assert doubt.readings == ("", "We opened three factories and hired several hundred engineers")


@pytest.mark.parametrize("favourite", ["spring", "summer"])
def test_the_neural_model_decides_a_close_call(talk, favourite):
    class Biased:
        def score(self, texts, context=None):
            return [20.0 * text.count(favourite) for text in texts]

    result = rescorer.Corrector(neural=Biased()).combine([talk, talk.replace("spring", "summer")])
    assert result.text == talk.replace("spring", favourite)


def test_what_cannot_be_combined_is_refused(fast, talk):
    with pytest.raises(rescorer.InputError, match="transcript 3: seems to be of another recording"):
        fast.combine([talk, talk, OTHER_TALK])
    with pytest.raises(rescorer.InputError, match="another order"):
        fast.combine([talk, talk[len(talk) // 2 :] + " " + talk[: len(talk) // 2]])
    for wrong in (talk, [talk], [talk, None]):
        with pytest.raises(rescorer.InputError, match="two or more"):
            fast.combine(wrong)
    with pytest.raises(rescorer.LimitError):
        fast.combine([talk] * 17)
    assert fast.combine([talk, ""]).text == talk


def test_doubts_come_most_doubtful_first(fast, talk):
    other = talk.replace("three factories", "two factories").replace("next spring", "next summer")
    result = pickle.loads(pickle.dumps(fast.combine([talk, other.replace("thank you for", "tank ewe four")])))
    assert {doubt.readings for doubt in result.doubts} == {("three", "two"), ("spring", "summer")}
    assert all(talk[doubt.start : doubt.end] == doubt.readings[0] for doubt in result.doubts)
    assert result.doubts[0].confidence <= result.doubts[1].confidence < 0.8
    assert {edit.replacement for edit in (*result.edits, *result.rejected)} >= {"two", "summer"}


def test_the_correctors_options_hold(talk):
    first = talk.replace("steel", "stele")
    assert rescorer.Corrector(fast=True, accept=["stele"]).combine([first, talk, talk]).text == first
    assert rescorer.Corrector(fast=True, min_confidence=1).combine([first, talk, talk]).text == first
    texts = [talk.replace("steel", word) for word in ("zinc", "Zyntrex")]
    assert rescorer.Corrector(fast=True).combine(texts).text == texts[0]
    assert rescorer.Corrector(fast=True, glossary=["Zyntrex"]).combine(texts).text == texts[1]


def test_a_profile_styles_new_words_forbids_edits_and_blocks_no_passage(talk):
    rules = {"always": {"factories": "plants", "the board": "the Board"}, "never": {"stele": "steel"}}
    corrector = rescorer.Corrector(fast=True, profile=rescorer.Profile(**rules))
    assert "stele" in corrector.combine([talk.replace("steel", "stele"), talk, talk]).text
    skipping = talk[: talk.index("We opened")] + talk[talk.index("The board") :]
    assert "We opened three plants and hired" in corrector.combine([skipping, talk, talk]).text


def test_a_long_recording_that_repeats_itself_stays_aligned(fast, talk):
    generator, words = random.Random(0), bare(talk).split() * 200
    wrong = bare(OTHER_TALK).split()
    heard = [
        " ".join(generator.choices([word, "", generator.choice(wrong)], [96, 2, 2])[0] for word in words)
        for _ in range(3)
    ]
    assert rescorer.wer(" ".join(words), fast.combine(heard).text) < rescorer.wer(" ".join(words), heard[0]) / 3


PIECES = ["the", "The", "cat", "it's", "I", "um", "20%", "twenty", "one", "and", "é", "a-b", "[x]", "\ud800", "٣", "ß"]
GAPS = [" ", " ", " ", ", ", ". ", "\n", "\r\n\r\n", " - ", '" ', "... ", "—", "\t", "?"]
TEXTS = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)).map("".join), max_size=12).map("".join)


@settings(max_examples=150)
@given(st.lists(TEXTS, min_size=2, max_size=4))
def test_any_texts_give_edits_that_fit_and_keep_the_lines(fast, texts):
    result = fast.combine(texts)
    assert rescorer.apply_edits(texts[0], result.edits) == result.text
    assert [result.text.count(kept) for kept in ("\n", "\r", '"')] == [
        texts[0].count(kept) for kept in ("\n", "\r", '"')
    ]
    assert all(0 <= edit.confidence <= 1 for edit in (*result.edits, *result.rejected, *result.doubts))
    assert fast.combine([texts[0]] * 2).text == texts[0]
    network, vocabulary = network_of(list(map(spoken, texts)))
    for text, column in zip(texts, network.columns.T, strict=True):
        assert [vocabulary[word] for word in column[column != NO_WORD]] == spoken(text).words
    assert np.all((network.columns != NO_WORD).any(1))
