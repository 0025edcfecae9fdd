from itertools import pairwise

import numpy as np
import pytest

from rescorer import NeuralModel
from rescorer.rescoring.neural_pass import Rivals, as_prose, neural_differences


class Pairs(NeuralModel):
    """Scores each word by the one before, so that a few words after a difference tell all."""

    threads = None

    def _token_scores(self, queries, threads):
        for query in queries:
            words = f"^ {query.context} {query.text}".split()
            scores = [-(sum(f"{one} {two}".encode()) % 11) for one, two in pairwise(words)]
            yield np.array(scores[len(query.context.split()) :], float)


Pairs.__abstractmethods__ = frozenset()


@pytest.mark.parametrize("length", [3, 20, 300])
def test_summed_places_equal_whole_texts(length):
    random, model = np.random.default_rng(length), Pairs()
    base = [f"w{number}" for number in random.integers(1000, size=length)]
    texts = [" ".join(base)]
    for _ in range(10):
        changes = {int(place): random.choice(["", "x", "y z"]) for place in random.integers(length, size=2)}
        texts.append(" ".join(" ".join(changes.get(place, word) for place, word in enumerate(base)).split()))
    whole = model.score([as_prose(text) for text in texts], "Before.", end=False)
    assert neural_differences(model, [Rivals(texts, "BEFORE", False)], 1)[0] == pytest.approx(whole - whole[0])


def test_only_text_of_one_case_is_recased():
    assert as_prose("THEN I'M OFF") == "Then I'm off."
    assert as_prose("right now", opens=False, closes=False) == "right now"
    assert as_prose("iPhones, Tom?") == "iPhones, Tom?"
