import numpy as np
import pytest

from rescorer.judging.batch import Batch
from rescorer.lexicon.language import english
from rescorer.spelling.first_pass import first_pass
from rescorer.spelling.records import THOROUGH

pytest.importorskip("torch")
from recipes.correction import fit_judges
from recipes.examples import Group, sound_alike_sentences
from recipes.outcomes import outcome_of
from rescorer.spelling.judges import HARMFUL, RIGHT, STILL_WRONG
from rescorer.text.edits import Patch


class Indifferent:
    def score(self, texts, context=None, *, end=True):
        return [-3.0 * len(text.split()) for text in texts]


def best_odds(judge, text, original):
    found = first_pass(english(), Batch.of([text]), THOROUGH)
    there = found.proposals.rows["start"] == text.index(original)
    return judge.logits(found.features)[there, RIGHT - 1].max()


def test_the_judges_learn_what_toy_references_say():
    """The references are perverse, so that nothing but the fit can explain the odds."""
    mended = ("The dog sat on the mat.", "The dog sat on the map.")
    kept = ("We recieved your letter.", "We recieved your letter.")
    misheard = sound_alike_sentences()[0][:20]
    either_way = [*misheard, *((text, text) for text, _ in misheard)]  # so that something stays in doubt
    groups = [
        Group("toy", [mended, kept], "typed", 5, 100),
        Group("more", either_way, "typed", 1, 400),
    ]
    judges = fit_judges([(group, english()) for group in groups], Indifferent(), steps=400)
    assert best_odds(judges["first"], mended[0], "mat") > 0 > best_odds(judges["first"], kept[0], "recieved")
    assert all(np.isfinite(layer).all() for name in ("gate", "second") for layer in judges[name].layers)


@pytest.mark.parametrize(
    ("edit", "expected"), [((2, 5, "cat"), RIGHT), ((2, 5, "cot"), STILL_WRONG), ((6, 9, "set"), HARMFUL)]
)
def test_an_edit_is_labelled_by_what_it_does_to_the_word_errors(edit, expected):
    assert outcome_of("a cta sat down", "a cat sat down")(Patch(*edit)) == expected
