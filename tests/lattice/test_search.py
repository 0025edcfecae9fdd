import math
import random
from collections import defaultdict

import numpy as np
import pytest

from rescorer import Lattice, NgramModel
from rescorer.errors import InputError

WORDS = ["a", "b", "c", "d", "", "a b", "zebra"]


@pytest.fixture(scope="module", params=[1, 2, 4])
def model(request):
    shuffler = random.Random(0)
    lines = [" ".join(shuffler.choices("abcd", k=shuffler.randint(1, 6))) for _ in range(60)]
    return NgramModel.train(lines, order=request.param, smoothing="witten-bell")


def random_lattice(seed):
    shuffler = random.Random(seed)
    names = shuffler.sample(range(100), shuffler.randint(2, 6))
    pairs = [(node, node + 1) for node in range(len(names) - 1)]
    pairs += [sorted(shuffler.sample(range(len(names)), 2)) for _ in range(shuffler.randint(0, 9))]
    shuffler.shuffle(pairs)
    starts, ends = zip(*[(names[start], names[end]) for start, end in pairs], strict=True)
    scores = {"sound": [shuffler.uniform(-3, 0) for _ in pairs]}
    return Lattice.from_arcs(starts, ends, shuffler.choices(WORDS, k=len(pairs)), scores)


def every_path(lattice, node=0):
    if node == lattice.node_count - 1:
        yield []
    for arc in np.flatnonzero(lattice.starts == node):
        yield from ([arc, *rest] for rest in every_path(lattice, lattice.ends[arc]))


@pytest.mark.parametrize("seed", range(25))
def test_search_equals_brute_force(model, seed):
    lattice, context, end = random_lattice(seed), [None, "c a"][seed % 2], seed % 3 > 0
    best, shares = defaultdict(lambda: -math.inf), np.zeros(len(lattice.words))
    total = 0.0
    for arcs in every_path(lattice):
        words = " ".join(lattice.words[arc] for arc in arcs).split()
        score = 0.7 * model.score([" ".join(words)], context, end=end)[0] + 2 * lattice.features[arcs].sum()
        score += 0.3 * len(words) - 1.5 * words.count("zebra")
        best[" ".join(words)] = max(best[" ".join(words)], score)
        shares[arcs] += math.exp(score)
        total += math.exp(score)

    weights = {"lm": 0.7, "sound": 2, "words": 0.3, "unknown": -1.5}
    search = lattice.search(model, weights, context=context, end=end, width=1000)
    paths = search.best(5)
    assert [path.score for path in paths] == pytest.approx(sorted(best.values(), reverse=True)[:5], abs=1e-4)
    assert [best[path.text] for path in paths] == pytest.approx([path.score for path in paths], abs=1e-4)
    assert len({path.text for path in paths}) == len(paths)
    assert search.total == pytest.approx(math.log(total), abs=1e-4)
    assert search.posteriors() == pytest.approx(shares / total, abs=1e-5)


def test_a_narrow_search_still_finds_a_whole_path(model):
    lattice = random_lattice(4)
    (path,) = lattice.search(model, width=1, beam=0).best()
    assert path.arcs in list(every_path(lattice))


def test_an_empty_lattice_has_the_empty_path(model):
    (path,) = Lattice.from_arcs([], [], []).search(model).best(3)
    assert (path.text, path.score) == ("", pytest.approx(model.score([""])[0]))


def test_dead_ends_are_dropped():
    lattice = Lattice.from_arcs([0, 0, 7], [1, 2, 1], ["on", "dead", "unreached"], first=0, last=1)
    assert lattice.words == ["on"]


@pytest.mark.parametrize(
    ("starts", "ends", "scores", "problem"),
    [
        ([0, 1, 2, 2], [1, 2, 1, 3], [0, 0, 0, 0], "cycle"),
        ([0, 1], [1, 0], [0, 0], "cycle"),
        ([0, 1], [2, 2], [0, 0], "could each be"),
        ([0, 1], [1, 2], [0, math.nan], "arc 1"),
    ],
)
def test_bad_lattices_are_refused(starts, ends, scores, problem):
    with pytest.raises(InputError, match=problem):
        Lattice.from_arcs(starts, ends, ["a"] * len(starts), {"sound": scores})
