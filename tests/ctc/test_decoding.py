import itertools
import multiprocessing
import pickle
from collections import Counter

import numpy as np
import pytest

from rescorer import CtcDecoder, NgramModel, RescorerWarning, Weights
from rescorer.errors import InputError, ModelError

ACOUSTIC = Weights("ctc", {"first_pass": 1})
THE_CAT = [*"the|", {"k": 0.6, "c": 0.4}, *"at|sat"]


@pytest.fixture(scope="module")
def decoder(letters):
    return CtcDecoder(letters, fast=True)


def collapse(path, labels):
    return " ".join("".join(labels[label] for label, _ in itertools.groupby(path)).split())


def test_paths_to_one_text_are_summed():
    ranked = CtcDecoder(["<pad>", "x"], fast=True, weights=ACOUSTIC).decode([[0.7, 0.3]] * 2)
    assert [(h.text, round(h.probability, 4)) for h in ranked] == [("x", 0.51), ("", 0.49)]


@pytest.mark.parametrize("seed", range(5))
def test_probabilities_equal_a_sum_over_every_path(seed):
    labels, shares = ["", "a", "b", " "], np.random.default_rng(seed).dirichlet([3] * 4, 5)
    exact = Counter()
    for path in itertools.product(range(4), repeat=5):
        exact[collapse(path, labels)] += shares[range(5), path].prod()
    ranked = CtcDecoder(labels, beam=1000, nbest=1000, fast=True, weights=ACOUSTIC).decode(shares)
    assert {h.text: np.exp(h.features["first_pass"]) for h in ranked} == pytest.approx(exact, rel=1e-3, abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*unknown to the n-gram")
@pytest.mark.parametrize("seed", range(5))
def test_a_beam_of_one_without_a_model_is_greedy(seed):
    labels, path = ["", " ", *"abc"], np.random.default_rng(seed).integers(5, size=200)
    best = CtcDecoder(labels, beam=1, fast=True, weights=ACOUSTIC).decode(np.eye(5)[path] * 6)[0]
    assert best.text == collapse(path, labels)


def test_the_model_settles_doubts_and_the_best_differ_all_along(decoder, frames):
    doubt = [{"b": 0.5, "c": 0.5}, *"at|"]
    ranked = decoder.decode(frames([*"the|", *doubt, *"sat|on|the|floor|all|day|and|so|did|the|", *doubt]))
    assert len({(h.text.split()[1], h.text.split()[-1]) for h in ranked[:4]}) == 4
    assert all(h.features["first_pass"] == pytest.approx(np.log(0.25), abs=0.01) for h in ranked[:4])
    assert decoder.decode(frames(THE_CAT))[0].text == "the cat sat"


@pytest.mark.parametrize(
    "spoken",
    [
        ["▁the", "▁play", "ing", "▁cat"],
        ["Ġthe", "Ġplay", "ing", "Ġcat"],
        ["the", "play", "##ing", "cat"],
        ["the▁", "play", "ing▁", "cat▁"],
        ["the</w>", "play", "ing</w>", "cat</w>"],
        ["the", "play@@", "ing", "cat"],
        ["the", "|", "play", "ing", "|", "cat"],
        ["▁the", " ", "play", "ing", "<unk>", "▁", "cat"],
    ],
)
def test_every_subword_convention_gives_the_same_words_and_ordered_times(frames, spoken):
    labels = ["<blank>", *dict.fromkeys(spoken)]
    best = CtcDecoder(labels, fast=True).decode(frames(spoken, labels))[0]
    assert best.text == "the playing cat"
    times = [time for word in best.words for time in (word.start, word.end)]
    assert times == sorted(times) and times[:2] == [0, 1] and times[-1] == 2 * len(spoken) - 1


@pytest.mark.parametrize("name", ["<pad>", "<blank>", "[PAD]", ""])
@pytest.mark.parametrize("column", [0, 9, 28])
def test_the_blank_may_stand_anywhere(frames, letters, name, column):
    labels = [*letters[1 : column + 1], name, *letters[column + 1 :]]
    assert CtcDecoder(labels, fast=True).decode(frames(THE_CAT, labels, column))[0].text == "the cat sat"


def test_an_unnamed_blank_is_last_and_doubt_about_it_is_an_error(frames, letters):
    labels = [*letters[1:], "~"]
    spoken = frames(THE_CAT, labels, -1)
    for decoder in (
        CtcDecoder(labels[:-1], fast=True),
        *(CtcDecoder(labels, blank, fast=True) for blank in (28, -1, "~")),
    ):
        assert decoder.decode(spoken)[0].text == "the cat sat"
    with pytest.raises(InputError, match=r"29 columns, but there are 29 labels.*`blank`"):
        CtcDecoder(labels, fast=True).decode(spoken)
    with pytest.raises(InputError, match="could be '<pad>'"):
        CtcDecoder([*letters, "<blank>"], fast=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("kind", "convert"), [("log_probs", np.array), ("logits", lambda x: x + 9), ("probs", np.exp)])
def test_logits_logs_and_probabilities_agree(decoder, frames, letters, dtype, kind, convert):
    given = convert(frames(THE_CAT)).astype(dtype)
    for each in (decoder, CtcDecoder(letters, fast=True, kind=kind)):
        best = each.decode(given)[0]
        assert (best.text, best.features["first_pass"]) == ("the cat sat", pytest.approx(np.log(0.4), abs=0.02))


@pytest.mark.parametrize("floor", [1e-7, 1e-3])
def test_two_unknown_words_keep_their_space(decoder, frames, floor):
    assert len(decoder.decode(frames("zorblat|quixxen", floor=floor))[0].text.split()) == 2


def test_a_lone_apostrophe_is_no_free_stand_in_for_a_word(decoder, frames):
    spoken = frames([*"'tis|the|boys'|", {"x": 0.9, "'": 0.1}, *"|ray"])
    assert decoder.decode(spoken)[0].text == "'tis the boys' x ray"


def test_empty_padded_and_broken_frames(decoder, frames):
    spoken = frames(THE_CAT)
    assert [ranked[0].text for ranked in decoder.decode_batch([[], spoken[:0], spoken[1:2]])] == [""] * 3
    assert decoder.decode(np.vstack([spoken, np.full((9, 29), -100)])) == decoder.decode(spoken[None])
    spoken[4, 2] = np.nan
    with pytest.raises(InputError, match="utterance 2: frame 4 holds NaN"):
        decoder.decode_batch([spoken[:2], spoken])
    with pytest.raises(InputError, match="decode_batch"):
        decoder.decode(np.stack([spoken, spoken]))


def test_arpa_and_binary_models_agree_whatever_the_case(frames, letters, tmp_path):
    model = NgramModel.train(["THE KAT SAT", "THE KAT RAN HOME"] * 9, smoothing="witten-bell", tokens="whitespace")
    spoken, found = frames([*"the|", {"k": 0.4, "c": 0.6}, *"at|sat"]), []
    for name in ("model.arpa", "model.bin"):
        model.save(tmp_path / name)
        for labels in (letters, [label.upper() for label in letters]):
            found.append(CtcDecoder(labels, fast=True, lm=tmp_path / name).decode(spoken)[0])
    assert [best.text for best in found] == ["the kat sat", "THE KAT SAT"] * 2
    assert [best.score for best in found] == pytest.approx([found[0].score] * 4, abs=0.01)


def test_models_that_do_not_fit_are_refused_or_reported(frames, letters):
    recoded = NgramModel.train([" ".join(map(chr, range(100, 400)))] * 2, smoothing="witten-bell", tokens="whitespace")
    with pytest.raises(ModelError, match="NeMo"):
        CtcDecoder(letters, fast=True, lm=recoded)
    with pytest.warns(RescorerWarning, match="labels' letters"):
        CtcDecoder(["<pad>", "|", *map(chr, range(0x430, 0x450))], fast=True)
    german = NgramModel.train(["der hund sitzt auf dem teppich"] * 3, smoothing="witten-bell")
    with pytest.warns(RescorerWarning, match="100% of the input's"):
        CtcDecoder(letters, fast=True, lm=german).decode(frames("every|single|word|here|seems|quite|foreign"))


def test_the_neural_pass_has_the_last_word(frames, letters):
    class LikesBats:
        def score(self, texts, context=None):
            return [0 if "bat" in text else -30 for text in texts]

    spoken = frames([*"the|", {"b": 0.4, "c": 0.6}, *"at"])
    assert CtcDecoder(letters, neural=LikesBats()).decode(spoken)[0].text == "the bat"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_threads_and_processes_give_the_serial_result(frames, letters, method):
    decoder, batch = CtcDecoder(letters, fast=True, threads=3), [frames(THE_CAT[:end]) for end in range(1, 12)]
    unused, serial = pickle.dumps(decoder), list(map(decoder.decode, batch))
    assert decoder.decode_batch(batch) == serial and pickle.dumps(decoder) == unused and len(unused) < 2000
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(decoder.decode_batch, [batch]) == serial


def test_tuning_learns_to_ignore_a_harmful_model(decoder, frames, letters):
    weights = decoder.tune([frames(THE_CAT)] * 10, ["the kat sat"] * 10)
    assert weights.report["held_out"]["tuned"] == 0
    assert CtcDecoder(letters, fast=True, weights=weights).decode(frames(THE_CAT))[0].text == "the kat sat"
