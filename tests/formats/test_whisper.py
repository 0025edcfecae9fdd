import json
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import correct_transcript, find_edits
from rescorer.errors import InputError


def whisper(*texts, field="word", space=" ", confidence="probability"):
    """One second for each word."""
    segments, clock = [], 0
    for text in texts:
        words = [
            {field: space + word, "start": clock + i, "end": clock + i + 1, confidence: 0.9 - 0.01 * i}
            for i, word in enumerate(text.split())
        ]
        segments.append({"start": clock, "end": clock + len(words), "text": f" {text}", "words": words, "seek": 7})
        clock += len(words)
    return {"text": "".join(segment["text"] for segment in segments), "segments": segments, "language": "en"}


def timed(words):
    return [(word.get("word", word.get("text")), word.get("start"), word.get("end")) for word in words]


def test_merging_keeps_words_segments_and_full_text_in_agreement(corrector):
    given = whisper("Take a torva statin, daily.", "Thanks alot")
    fixed = correct_transcript(corrector, given)
    assert fixed["text"] == " Take atorvastatin, daily. Thanks a lot"
    first, second = fixed["segments"]
    assert first["text"] == " Take atorvastatin, daily."
    assert timed(first["words"]) == [(" Take", 0, 1), (" atorvastatin,", 1, 4), (" daily.", 4, 5)]
    assert first["words"][1]["probability"] == pytest.approx(0.87)
    assert timed(second["words"]) == [(" Thanks", 5, 6), (" a", 6, 6.25), (" lot", 6.25, 7)]
    assert (first["start"], first["end"], first["seek"], fixed["language"]) == (0, 5, 7, "en")
    assert given == whisper("Take a torva statin, daily.", "Thanks alot")


def test_word_confidences_reach_the_corrector(corrector):
    correct_transcript(corrector, whisper("Yes, it", "is", field="text", space="", confidence="confidence"))
    assert corrector.seen == [("Yes, it is", [(0, 3, 0.9), (5, 7, 0.89), (8, 10, 0.9)])]


@pytest.mark.parametrize("layout", [{"indent": 2}, {"separators": (",", ":")}, {"indent": "\t", "ensure_ascii": False}])
def test_the_layout_of_the_file_survives(fix, layout):
    def saved(text):
        return "\ufeff" + json.dumps(whisper(text), **layout).replace('"seek"', '"big": 1.50e400, "seek"') + "\r\n"

    assert fix("a.json", saved("naïve but fine")) == saved("naïve but fine")
    assert fix("a.json", saved("naïve teh end")) == saved("naïve the end")


def test_whisperx_words_without_times_and_segments_without_words(corrector):
    words = [
        {"word": "In", "start": 0, "end": 1},
        {"word": "2020"},
        {"word": "graph"},
        {"word": "ana", "start": 3, "end": 4},
    ]
    given = {
        "segments": [
            {"text": "Not teh first.", "speaker": "A"},
            {"text": "In 2020 graph ana", "words": words, "speaker": "B"},
            {"text": None},
        ],
        "word_segments": words,
    }
    fixed = correct_transcript(corrector, given)
    assert [segment["text"] for segment in fixed["segments"]] == ["Not the first.", "In 2020 Grafana", None]
    assert timed(fixed["word_segments"]) == [("In", 0, 1), ("2020", None, None), ("Grafana", 3, 4)]
    assert fixed["segments"][1]["words"] == fixed["word_segments"]


def test_word_lists_that_cut_or_punctuate_differently(corrector):
    pieces = [{"word": word, "start": i, "end": i + 1} for i, word in enumerate([" all", "-femail", " team"])]
    fixed = correct_transcript(corrector, [{"start": 0, "text": " all-femail team", "words": pieces}])
    assert timed(fixed[0]["words"]) == [(" all", 0, 1), ("-female", 1, 2), (" team", 2, 3)]
    bare = [{"word": word, "start": i, "end": i + 1} for i, word in enumerate(["Um", "the", "mar", "kit"])]
    fixed = correct_transcript(corrector, {"text": "The mar kit!", "words": bare})
    assert (fixed["text"], timed(fixed["words"])[2:]) == ("The market!", [("market", 2, 4)])


def test_words_are_replaced_but_not_merged_across_segments(corrector):
    fixed = correct_transcript(corrector, whisper("in new", "yolk a mar", "kit opens"))
    assert fixed == whisper("in New", "York a mar", "kit opens")


def test_faster_whisper_objects(corrector):
    @dataclass
    class Segment:
        start: float
        text: str

    segments = (Segment(np.float32(start), " teh end") for start in (0, 1))
    assert correct_transcript(corrector, segments) == [{"start": start, "text": " the end"} for start in (0, 1)]


def test_places_allow_for_escapes(tmp_path, corrector):
    path = tmp_path / "a.json"
    path.write_text(json.dumps(whisper('"Café" 🎉 teh end'), indent=1))
    (found,) = find_edits(corrector, path)
    assert path.read_text().splitlines()[found.line - 1][found.column - 1 :] == 'teh end",'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"segments": [\n{"text": "a"},\n', r"a\.json:4: not valid JSON"),
        ('{"segments": [\n{"start": 1, "sentence": "teh"}]}', r"a\.json:1: no recogniser"),
        ('// teh note\n{"text": "a"}', r"a\.json:1: not valid JSON"),
        ('[{"id": 1, "text": "teh"}]', "JSON Lines"),
    ],
)
def test_faults_are_named(fix, content, message):
    with pytest.raises(InputError, match=message):
        fix("a.json", content)


PHRASES = ["teh", "mar kit", "alot,", "mar", "kit", "eat tin spy sea", "(graph ana)", "é", "-", "12", "ok."]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PHRASES), min_size=1, max_size=5).map(" ".join), min_size=1, max_size=4))
def test_all_copies_agree_and_times_stay_in_order(make_corrector, texts):
    fixed = correct_transcript(make_corrector(), whisper(*texts))
    assert fixed["text"] == "".join(segment["text"] for segment in fixed["segments"])
    assert "teh" not in fixed["text"]
    for segment in fixed["segments"]:
        assert segment["text"] == "".join(word["word"] for word in segment["words"])
        times = [time for word in segment["words"] for time in (word["start"], word["end"])]
        assert times == sorted(times)
        assert (times[0], times[-1]) == (segment["start"], segment["end"])
