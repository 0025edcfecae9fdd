import pickle
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import Corrector, NgramModel, Weights, apply_edits
from rescorer.correction.chunks import WINDOW, chunks_of
from rescorer.errors import InputError

TYPO = "The weathr turned bad by noon."
PIECES = re.findall(r"\S+", "teh weathr is a lot alot I eye mar kit doesnt there Their THE café 5 mg 🐶 𝐍 www.a.b")
PIECES += " .,\n'’`<>-"
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map(" ".join) | st.text(st.characters())


@settings(max_examples=150)
@given(st.lists(TEXTS, max_size=5))
def test_a_batch_equals_each_text_alone_and_edits_rebuild_the_text(fast, texts):
    results = fast.correct_batch(texts)
    assert results == [fast.correct(text) for text in texts]
    for text, result in zip(texts, results, strict=True):
        rebuilt = text
        for edit in reversed(result.edits):
            assert text[edit.start : edit.end] == edit.original != edit.replacement
            assert 0 < edit.confidence <= 1 and "\n" not in edit.original
            rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
        assert rebuilt == result.text


def test_a_neural_batch_equals_each_text_alone(two_pass):
    texts = ["their is know weigh to no four sure", "", "I would like a peace of cake.", TYPO]
    assert two_pass.correct_batch(texts) == [two_pass.correct(text) for text in texts]


def test_edits_name_their_kind(fast):
    result = fast.correct("He doesnt like the weathr, so we are goingto buy a news paper and a peace of cake.")
    assert [edit.kind for edit in result.edits] == ["apostrophe", "spelling", "split", "merge", "sound-alike"]


def test_alternatives_are_other_readings(fast):
    result = fast.correct("She has a nice hous.")
    assert result.text == "She has a nice house."
    assert result.original in result.alternatives and result.text not in result.alternatives
    assert pickle.loads(pickle.dumps(result)).alternatives == result.alternatives


def test_the_lattice_holds_the_original_and_the_correction(fast):
    paths = fast.lattice(TYPO).search(fast.lm, {"lm": 0}).best(50)
    assert paths[0].text == "The weather turned bad by noon"
    assert TYPO[:-1] in [path.text for path in paths]


def test_min_confidence_is_a_threshold(fast):
    (edit,) = fast.correct(TYPO).edits
    assert Corrector(fast=True, min_confidence=edit.confidence - 1e-4).correct(TYPO).edits == [edit]
    assert Corrector(fast=True, min_confidence=edit.confidence + 1e-6).correct(TYPO).text == TYPO


def test_protected_spans_are_not_edited(fast):
    assert fast.correct(f"{TYPO} {TYPO}", protected=[(4, 10)]).text == f"{TYPO} The weather turned bad by noon."


def test_a_recogniser_in_doubt_raises_the_confidence_of_an_edit(fast):
    sure, unsure = (fast.correct(TYPO, confidences=[(4, 10, value)]).edits[0].confidence for value in (1.0, 0.2))
    assert sure < fast.correct(TYPO).edits[0].confidence < unsure


def test_a_long_text_is_corrected_to_its_end_however_it_arrives(fast):
    sentence = "The train left the station on time.\n"
    code = "```\n" + "the weathr is teh code\n" * 3000 + "```\n"
    text = TYPO + " " + sentence * 2000 + code + "x" * 2 * WINDOW + "weathr " + sentence + TYPO
    result = fast.correct(text)
    assert [edit.start for edit in result.edits] == [4, len(text) - len(TYPO) + 4]
    assert apply_edits(text, result.edits) == result.text == fast.correct_batch([None, text])[1].text
    pieces = [text[start : start + 777] for start in range(0, len(text), 777)]
    assert "".join(part.text for part in fast.correct_document(pieces)) == result.text


@pytest.mark.parametrize("seed", range(5))
def test_chunks_join_up_and_are_bounded(seed):
    parts = ["word " * 3000, "\n\n", "\n```\n", "x" * 40_000, ". ", "~~~"]
    text = "".join(random.Random(seed).choices(parts, k=30))
    chunks = [chunk.text for chunk in chunks_of([text])]
    assert "".join(chunks) == text and max(map(len, chunks)) <= WINDOW


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
def test_a_model_of_another_language_corrects_that_language():
    lines = ["der Hund läuft über die Straße", "die Katze schläft im Garten", "wir spielen heute im Garten"] * 20
    corrector = Corrector(fast=True, lm=NgramModel.train(lines))
    assert corrector.correct("Die Katze schläfft heute im Gartn.").text == "Die Katze schläft heute im Garten."
    assert corrector.correct(TYPO).text == TYPO


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
def test_a_model_of_a_field_brings_its_words_and_spares_other_english():
    lines = ["the patient was given zorblaxin for the pain", "the dose of zorblaxin was raised"] * 20
    corrector = Corrector(fast=True, lm=NgramModel.train(lines))
    assert corrector.correct("The patient was given zorblaxn.").text == "The patient was given zorblaxin."
    assert corrector.correct("She wore a hat in the rain.").edits == []


def test_any_object_with_a_score_method_can_be_the_neural_model():
    class Prefers:
        def __init__(self, word):
            self.word = word

        def score(self, texts, context=None):
            return [-2.0 * len(text.split()) + 12 * text.count(self.word) for text in texts]

    outcomes = [Corrector(neural=Prefers(word)).correct("She saw the bll there.").text for word in ("bell", "ball")]
    assert outcomes == ["She saw the bell there.", "She saw the ball there."]


def test_tuning_learns_to_leave_a_kind_of_edit_alone(fast, tmp_path):
    things = ["olives", "trains", "rain", "music", "winter", "coffee", "dogs", "noise", "maths", "soup"] * 3
    texts = [f"He doesnt like {thing} in this weathr." for thing in things]
    references = [text.replace("weathr", "weather") for text in texts]
    weights = fast.tune(texts, references)
    assert weights.report["held_out"]["tuned"] == 0 < weights.report["held_out"]["untuned"]
    weights.save(tmp_path / "weights.json")
    assert Corrector(fast=True, weights=tmp_path / "weights.json").correct(texts[0]).text == references[0]


def test_tuning_never_does_worse_than_no_correction(fast):
    texts = [TYPO] * 10
    assert Corrector(fast=True, weights=fast.tune(texts, texts)).correct(TYPO).text == TYPO


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda fast: fast.correct(None), "must be a string"),
        (lambda fast: fast.correct_batch("one text"), "use correct"),
        (lambda fast: fast.correct_batch(["fine", 7]), "text 1"),
        (lambda fast: fast.tune(["one"], []), "a reference for each"),
        (lambda _: Corrector(fast=True, source="ocr"), "source"),
        (lambda _: Corrector(fast=True, min_confidence=90), "between 0 and 1"),
        (lambda _: Corrector(fast=True, weights=Weights("ctc", {})), "tuned for ctc"),
        (lambda _: Corrector(fast=True, weights=Weights("correction", {"luck": 1})), "luck"),
    ],
)
def test_mistakes_get_clear_errors(fast, call, problem):
    with pytest.raises(InputError, match=problem):
        call(fast)
