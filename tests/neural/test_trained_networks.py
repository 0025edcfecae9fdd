import pickle

import numpy as np
import pytest

from rescorer import Ensemble, NeuralModel, NgramModel, generate, predict
from rescorer.archive import load_archive, save_archive
from rescorer.cli.main import run
from rescorer.errors import InputError, ModelError
from rescorer.lm.loading import load_model

pytest.importorskip("torch")

SMALL = {"size": 64, "epochs": 4, "learning_rate": 0.006, "dropout": 0.0, "threads": 1}
TEXTS = ["cats often nap and purr", "dogs bark", "", "zebras nap"]


def sentences(count, seed):
    """The last word depends on the first, further back than a trigram sees."""
    random, sounds = np.random.default_rng(seed), {"cats": "purr", "dogs": "bark"}
    choices = (list(sounds), ["often", "never"], ["nap", "run", "eat"])
    drawn = ([str(random.choice(words)) for words in choices] for _ in range(count))
    return [f"{animal} {when} {verb} and {sounds[animal]}" for animal, when, verb in drawn]


LINES, HELD_OUT, UNSEEN = sentences(200, 0), sentences(30, 1), sentences(30, 2)


@pytest.fixture(scope="module", params=["feed-forward", "rnn", "gru", "lstm"])
def network(request):
    return NeuralModel.train(iter(LINES), request.param, held_out=HELD_OUT, **SMALL)


@pytest.fixture(scope="module")
def gru():
    return NeuralModel.train(LINES, "gru", layers=2, **SMALL)


def test_learns_what_a_trigram_cannot(network):
    assert predict(network, "cats never run and")[0].word == "purr"
    assert predict(network, "dogs never run and")[0].word == "bark"
    assert network.perplexity(UNSEEN).perplexity < 1.15 * 12 ** (1 / 6)  # 12 sentences, each of 6 tokens
    assert network.perplexity(HELD_OUT).perplexity == pytest.approx(min(network.history))


def test_every_context_sums_to_one(network):
    after = network.score([*network.words[1:], *["zebra"] * len(network.words)], "cats often", end=False)
    assert np.exp(after).sum() == pytest.approx(1, abs=1e-4)


def test_batches_stretches_and_single_steps_agree(network):
    long = " ".join(LINES[:15])
    assert network.score([*TEXTS, long]) == pytest.approx([network.score([t])[0] for t in [*TEXTS, long]], abs=1e-2)
    ids, step = tuple(network.word_ids(long.split())), network.after("")
    stepwise = [step([ids[:place]])[0, word] for place, word in enumerate(ids)]
    assert stepwise == pytest.approx([word.logprob for word in network.word_scores(long, end=False)], abs=1e-3)
    assert generate(network, "dogs", method="beam").endswith("and bark")


def test_saves_loads_and_pickles(network, tmp_path):
    unsaved = pickle.loads(pickle.dumps(network))
    unsaved.save(tmp_path / "model")
    for copy in (unsaved, NeuralModel.load(tmp_path / "model"), load_model(tmp_path / "model")):
        assert len(pickle.dumps(copy)) < 500
        assert pickle.loads(pickle.dumps(copy)).score(TEXTS) == pytest.approx(network.score(TEXTS), abs=1e-5)


def test_unknown_words_are_counted(gru):
    assert [word.unknown for word in gru.word_scores("Zebras nap.")] == [True, False, False]
    assert gru.perplexity(["zebras nap"]).unknown_rate == 0.5


def test_a_seed_repeats_training_and_progress_adds_up():
    reports, settings = [], SMALL | {"epochs": 2, "bptt": 3, "tokens": "characters", "dropout": 0.2}
    first = NeuralModel.train(LINES[:5], held_out=HELD_OUT, progress=reports.append, **settings)
    assert (first.score(TEXTS) == NeuralModel.train(LINES[:5], held_out=HELD_OUT, **settings).score(TEXTS)).all()
    assert sum(report.tokens for report in reports) == reports[0].total_tokens
    assert [report.perplexity for report in reports if report.perplexity] == first.history


@pytest.mark.filterwarnings("ignore:too few rare")
def test_an_ensemble_beats_kneser_ney_and_gives_no_more_than_one(gru):
    trigram = NgramModel.train([*LINES, "owls often hoot"], order=3)
    mixed = Ensemble.fit([trigram, gru], HELD_OUT)
    assert mixed.perplexity(UNSEEN).perplexity < trigram.perplexity(UNSEEN).perplexity
    even = pickle.loads(pickle.dumps(Ensemble([trigram, gru])))
    words = [word for word in even.words if word != "<s>"]
    after = even.score(words, "owls", end=False)
    assert 0.99 < np.exp(after).sum() <= 1.0001
    assert even.after("owls")([()])[0, even.word_ids(words)] == pytest.approx(after, abs=1e-4)
    assert Ensemble([trigram, gru], [1, 0]).score(TEXTS) == pytest.approx(trigram.score(TEXTS))


@pytest.mark.parametrize(
    ("lines", "settings"), [([], {}), (["", " ..."], {}), ("text", {}), (LINES, {"kind": "cnn"}), (LINES, {"size": 0})]
)
def test_refuses_what_cannot_be_trained(lines, settings):
    with pytest.raises(InputError):
        NeuralModel.train(lines, **settings)


@pytest.mark.parametrize("change", [{"words": []}, {"words": 3}, {"recipe": {"size": 4096}}, {"recipe": {"x": 1}}])
def test_a_file_whose_parts_disagree_is_refused(gru, tmp_path, change):
    pickle.loads(pickle.dumps(gru)).save(tmp_path / "model")
    archive = load_archive(tmp_path / "model", "word network", 1)
    save_archive(tmp_path / "bad", "word network", 1, archive.settings | change, archive.arrays)
    with pytest.raises(ModelError, match="bad: the file is damaged"):
        NeuralModel.load(tmp_path / "bad")


def test_the_command_trains_and_leaves_nothing_when_it_fails(tmp_path, capsys):
    text, model = tmp_path / "text.txt", str(tmp_path / "model")
    text.write_text("")
    assert run(["lm", "train-neural", str(text), "-o", model]) != 0
    assert list(tmp_path.iterdir()) == [text]
    text.write_text("\r\n".join(LINES), "utf-8-sig")
    assert run(["lm", "train-neural", str(text), "-o", model, "--size", "16", "--epochs", "2", "--threads", "1"]) == 0
    assert "epoch 2: held-out perplexity" in capsys.readouterr().err
    assert run(["lm", "predict", "cats often nap", "--lm", model, "-n", "1"]) == 0
    assert capsys.readouterr().out.startswith("and\t")
