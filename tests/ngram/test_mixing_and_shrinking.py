import numpy as np
import pytest

from rescorer import NgramModel
from rescorer.errors import InputError
from rescorer.lm.building.quantization import fit_codebook, nearest_codes
from rescorer.lm.ngram_mixtures import fitted_weights

pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")


def backwards(lines):
    return [" ".join(line.split()[::-1]) for line in lines]


def word_probabilities(model, line):
    return np.exp([word.logprob for word in model.word_scores(line)])


def test_listed_ngrams_get_the_weighted_sum(corpus):
    first, second = NgramModel.train(corpus, 3), NgramModel.train(backwards(corpus), 2, "witten-bell")
    mixture = NgramModel.mix([first, second], [3, 1])
    for line in corpus[:30]:
        expected = 0.75 * word_probabilities(first, line) + 0.25 * word_probabilities(second, line)
        assert word_probabilities(mixture, line) == pytest.approx(expected, rel=1e-5)


def test_mixtures_of_different_vocabularies_and_orders_sum_to_one(model, unseen, context_sums):
    own = ["w1 zebra w2", "yak w1 <unk> w3"]
    mixture = NgramModel.mix([NgramModel.train(own, 2), model, NgramModel.train(["emu"], 1)])
    assert {"zebra", "emu", *model.words} <= set(mixture.words)
    assert context_sums(mixture, own + unseen[:20]) == pytest.approx(1, abs=1e-5)


def test_fitted_weights_recover_the_shares_of_the_text():
    models = [NgramModel.train([f"{word} " * 500], 1) for word in "ab"]
    assert fitted_weights(models, ["a " * 80 + "b " * 20]) == pytest.approx([0.8, 0.2], abs=0.01)


def test_ten_lines_of_a_field_mixed_from_files_beat_both_parts(corpus, tmp_path):
    field = [f"w9 w8 w7 w{number} w6" for number in range(1, 11)]
    dev = ["w9 w8 w7 w3 w6", "w9 w8 w7 w4", "w1 w2 w1", "w3 w10 w1 w4"]
    NgramModel.train(corpus).save(tmp_path / "general.bin")
    NgramModel.train(field).save(tmp_path / "field.arpa")
    paths = [tmp_path / "general.bin", tmp_path / "field.arpa"]
    mixed = NgramModel.mix(paths, held_out=dev).perplexity(dev).perplexity
    assert all(mixed < NgramModel.load(path).perplexity(dev).perplexity for path in paths)


@pytest.mark.parametrize("count", [3, 300])
def test_adapting_learns_the_new_text_and_keeps_the_old(model, unseen, count):
    adapted = model.adapt(f"The w{number % 7 + 1} zebra w2!" for number in range(count))
    assert adapted.score(["the w3 zebra w2"]) > model.score(["the w3 zebra w2"]) + 10
    assert np.isfinite(adapted.score(unseen)).all()
    assert adapted.perplexity(unseen).known_perplexity < 30 * model.perplexity(unseen).known_perplexity


def test_models_that_cannot_be_mixed(model, corpus):
    for other in ({"tokens": "characters"}, {"smoothing": "stupid-backoff"}):
        with pytest.raises(InputError, match="cannot be mixed"):
            NgramModel.mix([model, NgramModel.train(corpus[:9], **other)])
    with pytest.raises(InputError, match="each of the 2"):
        NgramModel.mix([model, model], [1])


def test_entropy_pruning_meets_its_size_and_still_sums_to_one(model, corpus, context_sums):
    smaller = model.prune(max_ngrams=4000)
    assert 3900 < sum(smaller.counts) <= 4000
    assert context_sums(smaller, corpus[:30]) == pytest.approx(1, abs=1e-5)
    sizes = [sum(model.prune(threshold).counts) for threshold in (1e-6, 1e-4, 1)]
    assert sum(model.counts) > sizes[0] > sizes[1] > sizes[2] == len(model.words)


def test_entropy_pruning_drops_the_bigram_whose_loss_matters_least():
    model = NgramModel.train(["a b c a b", "b a a c", "c c b a b", "a b", "a a"], 2, "witten-bell")

    def table(model):
        return np.exp([model.next_logprobs(model.next_state(0, word)) for word in (1, 3, 4, 5)])

    before, unigrams, losses = table(model), np.exp(model.unigram_logprobs()), []
    listed = [
        [word.length == 2 for word in (model.word_scores(f"{a} {b}")[-2] for b in model.words)]
        for a in ["", *model.words[3:]]
    ]
    for row, word in np.argwhere(listed):
        backs_off = ~np.array(listed[row]) | (np.arange(6) == word)
        after = np.where(backs_off, unigrams * before[row, backs_off].sum() / unigrams[backs_off].sum(), before[row])
        entropy = sum(p * np.log(p / q) for p, q in zip(before[row], after, strict=True) if p)
        losses.append((unigrams[row + 2] * entropy, row, after))
    _, row, after = min(losses, key=lambda loss: loss[0])
    before[row] = after
    assert table(model.prune(max_ngrams=sum(model.counts) - 1)) == pytest.approx(before, abs=1e-6)


def test_quantising_shrinks_the_model_and_barely_moves_perplexity(model, unseen):
    smaller = model.quantize(8)
    assert smaller.tables.cells.nbytes < 0.5 * model.tables.cells.nbytes
    assert smaller.perplexity(unseen).perplexity == pytest.approx(model.perplexity(unseen).perplexity, rel=2e-3)
    assert model.quantize(16).score(unseen) == pytest.approx(model.score(unseen))


def test_quantising_keeps_impossible_words_impossible(corpus, unseen):
    model = NgramModel.train(corpus, 2, "maximum-likelihood")
    assert (np.isinf(model.quantize(3).score(unseen)) == np.isinf(model.score(unseen))).all()


def test_a_codebook_for_a_normal_distribution_is_the_known_optimum():
    values = np.random.default_rng(0).normal(size=200_000)
    codebook = fit_codebook(values, 2, False)
    assert codebook == pytest.approx([-1.510, -0.453, 0.453, 1.510], abs=0.02)
    assert nearest_codes(codebook, np.array([-9, -0.1, 1.2])).tolist() == [0, 1, 3]
