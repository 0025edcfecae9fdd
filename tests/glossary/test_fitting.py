import random

import numpy as np
import pytest

pytest.importorskip("torch")
from recipes.glossary import fit_judges
from recipes.glossary_names import names_across_marks, respelt, with_brands
from recipes.glossary_recordings import sentences_of
from recipes.glossary_trials import Trial
from rescorer.glossary.features import match_features
from rescorer.glossary.glossary import Glossary
from rescorer.glossary.replacement import replacement_for
from rescorer.glossary.scan import Scan
from rescorer.judging.batch import Batch
from rescorer.text.hints import Hints


class Indifferent:
    def score(self, texts, context=None, *, end=True):
        return [-3.0 * len(text.split()) for text in texts]


def trial(text, reference, term):
    return Trial("toy", [[{"text": text, "reference": reference}]], [term], "speech")


def odds(judge, text, term):
    scan = Scan(Batch.of([text], [Hints("speech")]), Glossary([term]).index)
    matches = scan.all_matches()
    allowed = [replacement_for(scan, match) is not None for match in scan.spelled_out(matches)]
    return judge.logits(match_features(scan, matches))[allowed, 0].max()


def test_the_judges_learn_from_toy_trials():
    misheard = ("we use graph ana here", "we use Grafana here", "Grafana")
    right = ("the lift is broken", "the lift is broken", "Lyft")
    either_way = [("ask clod now", f"ask {word} now", "Claude") for word in ("clod", "Claude")]
    judges = fit_judges([trial(*case) for case in (misheard, right, *either_way)], Indifferent(), steps=240)
    assert odds(judges["fast"], misheard[0], "Grafana") > 0.5 > -0.5 > odds(judges["fast"], right[0], "Lyft")
    assert abs(odds(judges["fast"], "ask clod now", "Claude")) < 1
    assert all(np.isfinite(layer).all() for layer in judges["neural"].layers)


def test_a_recording_is_cut_where_both_sides_agree():
    reference = "I have had a cough for a week. It is worse at night. I take Ventolin for it every day."
    pieces = list(sentences_of(reference.replace("Ventolin", "vent a lin"), reference))
    assert [piece["reference"] for piece in pieces] == [reference[:30], reference[31:]]
    assert pieces[1]["text"] == "It is worse at night. I take vent a lin for it every day."


def test_made_up_brands_sound_like_words_of_the_text():
    assert {respelt("flicker", random.Random(seed)) for seed in range(40)} >= {"flickr", "flycker"}
    records = [{"text": text, "reference": text} for text in ["The timber was sold to Alice today."] * 20]
    changed, brands = with_brands(records, 20, random.Random(0))
    mentions = [record for record in changed if record["text"] != record["reference"]]
    assert mentions
    assert all(record["reference"].split()[-2] in brands for record in mentions)


def test_made_up_names_run_across_marks():
    records = [{"reference": text} for text in ("If the timber burns, water helps, so ask Alice.", "Later she left.")]
    names = names_across_marks(records, 3, random.Random(0))
    assert [(first[0], second[0]) for first, second in map(str.split, names)] == [("B", "W"), ("A", "L")]
    assert names != ["Burns Water", "Alice Later"]
