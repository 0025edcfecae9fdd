import pytest

from rescorer import NgramModel

LINES = ["the cat sat on the mat", "the dog sat on the rug", "a cat ate the fish", "the dog ate a bone"] * 3


@pytest.fixture(scope="session")
def pets():
    return NgramModel.train(LINES, order=3, smoothing="witten-bell")


class Likes:
    """A language model that charges for each word, except those that it likes. It notes what it is asked."""

    def __init__(self, *words):
        self.words, self.asked = words, []

    def score(self, texts, context=None):
        self.asked += [(context, text) for text in texts]
        return [-20.0 * sum(word not in self.words for word in text.split()) for text in texts]


@pytest.fixture
def likes():
    return Likes
