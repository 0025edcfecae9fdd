import numpy as np
import pytest

from rescorer import CtcDecoder, NgramModel, Weights
from rescorer.archive import BUILT_IN

STORED = Weights.load(BUILT_IN / "ctc.weights.json")
WORDS = ["▁we", "▁sold", "▁the", "▁gingham", "▁cloth", "▁whether", "▁weather", "▁was", "▁cold"]
SUBWORDS = ["<pad>", *WORDS]


def test_soft_subword_frames_keep_a_rare_word_and_still_get_help(frames):
    doubtful = frames(["▁we", "▁sold", "▁the", {"▁gingham": 0.95, "<pad>": 0.05}, "▁cloth"], SUBWORDS, floor=1e-4)
    assert CtcDecoder(SUBWORDS, fast=True, weights=STORED).decode(doubtful)[0].text == "we sold the cloth"
    decoder = CtcDecoder(SUBWORDS, fast=True)
    assert decoder.decode(doubtful)[0].text == "we sold the gingham cloth"
    alike = frames(["▁the", {"▁whether": 0.6, "▁weather": 0.4}, "▁was", "▁cold"], SUBWORDS, floor=1e-4)
    assert decoder.decode(alike)[0].text == "the weather was cold"


def test_sharp_letters_get_the_stored_weights_unless_they_are_hardly_ever_in_doubt(frames, letters):
    adapting, stored = CtcDecoder(letters, fast=True), CtcDecoder(letters, fast=True, weights=STORED)
    doubtful = frames([*"the|", {"k": 0.6, "c": 0.4}, *"at|", {"z": 0.6, "s": 0.4}, *"at"])
    assert adapting.decode(doubtful) == stored.decode(doubtful)
    sure = frames([*"it|was|late|and|we|all|sat|on|the|", {"b": 0.95, "f": 0.05}, *"loor|by|the|fire"])
    assert adapting.decode(sure)[0].probability < stored.decode(sure)[0].probability


@pytest.mark.filterwarnings("ignore:.*unknown to the n-gram")
def test_a_model_that_does_not_suit_the_speech_has_little_say(frames, letters):
    model = NgramModel.train(["der hund sitzt auf dem teppich und die katze frisst"] * 9, smoothing="witten-bell")
    spoken = frames([*"that|dress|seems|too|dark|for|her|", {"a": 0.7, "u": 0.3}, *"nd|her|sister"])
    assert " und " in CtcDecoder(letters, fast=True, lm=model, weights=STORED).decode(spoken)[0].text
    assert " and " in CtcDecoder(letters, fast=True, lm=model).decode(spoken)[0].text


def test_an_unlikely_alignment_does_not_mark_a_word_as_glued(frames, letters):
    """The z may also be read in the frame of the clear space, after a faint space before it."""
    spoken = frames(["a", {"<pad>": 0.99, "|": 0.01}, {"|": 0.98, "z": 0.02}, *"zorblat"])
    spoken = np.delete(spoken, 5, axis=0)  # no blank parts that z from the real one
    best = CtcDecoder(letters, fast=True, weights=Weights("ctc", {"first_pass": 1})).decode(spoken)[0]
    assert best.text == "a zorblat" and best.features["first_pass"] > -0.1


def test_the_frames_are_left_as_they_were(frames, letters):
    logits = (frames("a|cat") + 5).astype(np.float32)
    before = logits.copy()
    assert CtcDecoder(letters, fast=True).decode(logits)[0].text == "a cat" and (logits == before).all()
