import subprocess
import sys

import pytest

import rescorer

spacy = pytest.importorskip("spacy")

TEXTS = ["🎉 We recieved the goverment report.", "", "Nothing is wrong here.", "I dont beleive it."]


@pytest.fixture(scope="module")
def nlp():
    pipeline = spacy.blank("en")
    pipeline.add_pipe("rescorer", config={"fast": True, "glossary": ["Grafana"]})
    return pipeline


def test_edits_become_spans(nlp):
    doc = nlp(TEXTS[0])
    assert doc.text == TEXTS[0]
    assert doc._.corrected == doc[:]._.corrected == "🎉 We received the government report."
    spans = doc.spans["edits"]
    assert [(span.text, span._.corrected) for span in spans] == [("recieved", "received"), ("goverment", "government")]
    assert [(span.label_, span._.edit_confidence) for span in spans] == [
        (e["kind"], e["confidence"]) for e in doc._.edits
    ]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("processes", [1, 2])
def test_a_stream_equals_the_corrector(nlp, processes):
    expected = rescorer.Corrector(fast=True, glossary=["Grafana"]).correct_batch(TEXTS)
    docs = list(nlp.pipe(TEXTS, n_process=processes, batch_size=2))
    assert [doc._.corrected for doc in docs] == [result.text for result in expected]
    assert [len(doc.spans["edits"]) for doc in docs] == [len(result.edits) for result in expected]


def test_a_saved_pipeline_keeps_its_options(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("Open the graphana dashboard.")._.corrected == "Open the Grafana dashboard."


def test_a_profile_applies(tmp_path):
    rescorer.Profile(always={"web site": "website"}).save(tmp_path / "own.toml")
    pipeline = spacy.blank("en")
    pipeline.add_pipe("rescorer", config={"fast": True, "profile": str(tmp_path / "own.toml")})
    doc = pipeline("Our web site.")
    assert [(span.label_, span._.corrected) for span in doc.spans["edits"]] == [("profile", "website")]


def test_the_entry_point_costs_other_pipelines_no_models():
    script = "import spacy, sys; nlp = spacy.blank('en'); print(nlp.has_factory('rescorer'), 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "True False\n"
