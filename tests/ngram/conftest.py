import random

import numpy as np
import pytest

from rescorer import NgramModel


def _sentences(seed, count, words=60):
    """Text with a skewed vocabulary, in which each word depends on the one before."""
    generator, lines = random.Random(seed), []
    for _ in range(count):
        line, word = [], 0
        for _ in range(generator.randint(1, 9)):
            jump = int(words ** generator.random() ** 1.5)
            word = jump if generator.random() < 0.5 else (3 * word + jump) % words
            line.append(f"w{word}")
        lines.append(" ".join(line))
    return lines


@pytest.fixture(scope="session")
def sentences():
    return _sentences


@pytest.fixture(scope="session")
def corpus():
    return _sentences(0, 1500, words=300)


@pytest.fixture(scope="session")
def unseen():
    return _sentences(1, 200, words=300)


@pytest.fixture(scope="session")
def model(corpus):
    with pytest.warns(match="fallback"):
        return NgramModel.train([*corpus, "w1 " * 8], 6)


@pytest.fixture(scope="session")
def context_sums():
    def sums(model, lines):
        """Over all next words, after each opening of each line."""
        openings = {" ".join(line.split()[:length]) for line in lines for length in range(len(line.split()) + 1)}
        return np.array([np.exp(model.next_logprobs(model.state_after(opening))).sum() for opening in openings])

    return sums
