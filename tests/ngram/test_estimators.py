import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NgramModel, RescorerWarning
from rescorer.errors import InputError
from rescorer.lm.building.estimators import good_turing
from rescorer.lm.training_options import SMOOTHINGS

pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")

PROBABILISTIC = [name for name in SMOOTHINGS if name != "stupid-backoff"]
FIVE_LINES = ["the cat sat", "the cat ran", "a dog sat", "the dog", "a cat sat down"]
small_corpora = st.lists(
    st.lists(st.sampled_from(["a", "b", "c", "d", "<unk>"]), min_size=1, max_size=6).map(" ".join),
    min_size=1,
    max_size=12,
)


def probability(model, context, word):
    return math.exp(model.score([word], context, end=False)[0])


def textbook(lines, order, smoothing):
    """P(word | context) straight from the definitions, with dictionaries."""
    counts = Counter()
    for line in lines:
        words = ("<s>", *line.split(), "</s>")
        counts.update(
            words[max(end - n, 0) : end] for end in range(2, len(words) + 1) for n in range(1, min(order, end) + 1)
        )
    size = len({gram for gram in counts if len(gram) == 1} | {("<unk>",)})
    if "kneser-ney" in smoothing:
        counts.update(
            {gram: extended - counts[gram] for gram, extended in Counter(g[1:] for g in counts).items() if gram}
        )
    tally = Counter((len(gram), count) for gram, count in counts.items())
    following = {}
    for gram, count in counts.items():
        following.setdefault(gram[:-1], {})[gram[-1]] = count

    def discount(n, count):
        y, count = tally[n, 1] / (tally[n, 1] + 2 * tally[n, 2]), min(count, 3)
        return count - (count + 1) * y * tally[n, count + 1] / tally[n, count] if smoothing == "kneser-ney" else y

    @cache
    def p(context, word):
        seen = following.get(context, {})
        count, total = seen.get(word, 0), sum(seen.values())
        if smoothing == "laplace":
            return (count + 1) / (total + size)
        lower = p(context[1:], word) if context else 1 / size
        if smoothing == "stupid-backoff":
            return count / total if count else (0.4 if seen else 1) * (lower if context else 1 / total)
        if not seen:
            return lower
        if smoothing == "witten-bell":
            return (count + len(seen) * lower) / (total + len(seen))
        spare = sum(discount(len(context) + 1, other) for other in seen.values())
        return (count and count - discount(len(context) + 1, count)) / total + spare / total * lower

    return p


@pytest.mark.parametrize(
    "smoothing", ["kneser-ney", "plain-kneser-ney", "absolute-discounting", "witten-bell", "laplace", "stupid-backoff"]
)
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.filterwarnings("error")
def test_scores_equal_the_definitions(sentences, smoothing, order):
    lines = sentences(0, 1500, words=900)
    model, p = NgramModel.train(lines, order, smoothing), textbook(lines, order, smoothing)
    for line in sentences(1, 40, words=900):
        words = ["<s>", *(word if word in model.vocabulary else "<unk>" for word in line.split()), "</s>"]
        expected = [math.log(p(tuple(words[max(i - order + 1, 0) : i]), words[i])) for i in range(1, len(words))]
        assert [word.logprob for word in model.word_scores(line)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("smoothing", PROBABILISTIC)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(lines=small_corpora, order=st.integers(1, 5), min_count=st.integers(1, 2))
def test_every_context_sums_to_one(context_sums, smoothing, lines, order, min_count):
    model = NgramModel.train(lines, order, smoothing, min_count=min_count)
    assert context_sums(model, [*lines, "d c b a a", "zebra a"]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("smoothing", PROBABILISTIC)
def test_sums_with_fitted_discounts(context_sums, corpus, unseen, smoothing):
    assert context_sums(NgramModel.train(corpus, 3, smoothing), unseen[:20]) == pytest.approx(1, abs=1e-5)


def test_good_turing_formula_on_birds():
    estimates = good_turing([10, 3, 2, 1, 1, 1])
    assert (estimates[0], estimates[1]) == pytest.approx((3 / 18, 1 / 27))


def test_katz_frees_the_good_turing_mass_and_trusts_high_counts(sentences):
    lines = sentences(0, 2000, words=5000)
    counts = Counter(word for line in lines for word in [*line.split(), "</s>"])
    model = NgramModel.train(lines, 1, "good-turing")
    assert probability(model, None, "zebra") == pytest.approx(good_turing(counts.values())[0], rel=1e-5)
    assert probability(model, None, "w1") == pytest.approx(counts["w1"] / counts.total(), rel=1e-5)


def test_only_maximum_likelihood_gives_an_unseen_bigram_nothing():
    models = {name: NgramModel.train(FIVE_LINES, 2, name) for name in SMOOTHINGS}
    plain = models.pop("maximum-likelihood")
    assert probability(plain, "the", "cat") == pytest.approx(2 / 3)
    assert probability(plain, "dog", "ran") == 0
    assert plain.perplexity(["the dog ran"]).perplexity == math.inf
    assert all(probability(model, "dog", "ran") > 0 for model in models.values())


def test_add_k_by_hand():
    # Nine words can follow: seven, the end, and the unknown word.
    model = NgramModel.train(FIVE_LINES, 2, "add-k", k=0.5)
    assert probability(model, "the", "cat") == pytest.approx(2.5 / (3 + 0.5 * 9))
    assert probability(model, "the", "down") == pytest.approx(0.5 / (3 + 0.5 * 9))


def test_interpolation_weights_follow_the_held_out_text(corpus, unseen):
    like_training, like_unseen = (NgramModel.train(corpus, 3, "interpolated", held_out=h) for h in (corpus, unseen))
    assert like_training.perplexity(corpus).perplexity < like_unseen.perplexity(corpus).perplexity
    assert like_unseen.perplexity(unseen).perplexity < like_training.perplexity(unseen).perplexity
    own_split = NgramModel.train(iter(corpus), 3, "interpolated")
    assert own_split.counts == like_unseen.counts
    assert own_split.perplexity(unseen).perplexity == pytest.approx(like_unseen.perplexity(unseen).perplexity, rel=0.03)


def test_stupid_backoff_has_no_perplexity_even_from_a_file(tmp_path):
    NgramModel.train(FIVE_LINES, 2, "stupid-backoff").save(tmp_path / "m.arpa")
    with pytest.raises(InputError, match="not probabilities"):
        NgramModel.load(tmp_path / "m.arpa").perplexity(FIVE_LINES)


@pytest.mark.parametrize(
    ("lines", "tokens"), [(FIVE_LINES, "words"), (FIVE_LINES * 4, "words"), (FIVE_LINES * 4, "characters")]
)
def test_corpora_without_usable_counts_fall_back_and_say_so(context_sums, lines, tokens):
    with pytest.warns(RescorerWarning, match="fallback discounts") as caught:
        model = NgramModel.train(lines, 3, tokens=tokens)
    assert len(caught) == 1
    assert context_sums(model, lines) == pytest.approx(1, abs=1e-5)
    assert np.isfinite(model.score(["a zebra"])).all()
