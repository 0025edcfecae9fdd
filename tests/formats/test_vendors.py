import json
from collections import namedtuple
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import apply_review, correct_file, correct_transcript
from rescorer.errors import InputError
from rescorer.formats.documents import ReadOptions, open_document, text_document
from rescorer.text.edits import Edit
from rescorer.text.hints import Alternative

from . import recognisers
from .recognisers import RECOGNISERS, Word, flat, said

each_recogniser = pytest.mark.parametrize("make", RECOGNISERS, ids=lambda make: make.__name__)


def spoken(*turns):
    """A second for each word, from 1, unless it says otherwise: `word@start-end`. A `?` marks a doubtful one."""
    made, clock = [], 1.0
    for turn in turns:
        made.append([])
        for word in turn.split():
            text, _, times = word.partition("@")
            start, clock = map(float, times.split("-")) if times else (clock, clock + 1)
            made[-1].append(Word(text.replace("?", ""), start, clock, 0.25 if "?" in text else 0.75))
    return made


def block_of(value):
    (block,) = (one for one in text_document([json.dumps(value)], "a", ReadOptions("json")).blocks if one.text)
    return block


@each_recogniser
@pytest.mark.parametrize(
    ("fixes", "before", "after"),
    [
        ({"teh": "the"}, ["Take teh train, Ann.", "Not teh."], ["Take the train, Ann.", "Not the."]),
        (
            {"graph ana": "Grafana"},
            ["We use graph ana?, daily.", "So graph ana."],
            ["We use Grafana?,@3-5 daily.", "So Grafana.@7-9"],
        ),
        ({"alot": "a lot"}, ["We use alot, daily.", "So do I."], ["We use a@3-3.25 lot,@3.25-4 daily.", "So do I."]),
        ({"a": "a new"}, ["We got a car.", "So did I."], ["We got a@3-3.25 new@3.25-4 car.", "So did I."]),
        (
            {"um, ": "", "er er": "", " uh": ""},
            ["We um, got er er it uh", "So, did I."],
            ["We got@3-4 it@6-7", "So,@8-9 did I."],
        ),
    ],
    ids=["replace", "merge", "split", "add", "drop"],
)
def test_every_copy_is_corrected_with_times_that_fit(tmp_path, make, fixes, before, after):
    given, expected = (json.dumps(make(spoken(*turns))) for turns in (before, after))
    written = []
    for block in text_document([given], "a", ReadOptions("json")).blocks:
        text, edits = block.text or "", []
        for old, new in fixes.items():
            old = old if "," in text else old.replace(",", "")
            places = (at for at in range(len(text)) if text.startswith(old, at))
            whole = (at for at in places if old != "a" or text[at - 1 : at + 2] == " a ")
            edits += (Edit(at, at + len(old), old, new, 1, "test") for at in whole)
        assert all(map(block.can_hold, edits))
        written.append(block.render(sorted(edits, key=lambda edit: edit.start)))
    assert json.loads("".join(written)) == json.loads(expected)


@each_recogniser
@pytest.mark.parametrize("layout", [{"indent": 2}, {"separators": (",", ":")}])
def test_on_one_line_or_many_all_other_bytes_stay(fix, make, layout):
    def saved(*turns):
        return json.dumps(make(spoken(*turns)), **layout).replace("'", "\\u0027") + "\r\n"

    for name in ("a.json", "unnamed"):
        assert fix(name, saved("It's teh end, Zoë.", "Yes it is.")) == saved("It's the end, Zoë.", "Yes it is.")


@each_recogniser
def test_one_of_two_like_edits_can_be_rejected_in_review(tmp_path, corrector, make):
    source, review = tmp_path / "a.json", tmp_path / "edits.csv"
    source.write_text(json.dumps(make(spoken("It is teh end.", "It was teh end.")), indent=1))
    correct_file(corrector, source, review=review)
    header, _, second = review.read_text().splitlines()
    review.write_text(f"{header}\n{second}\n")
    apply_review(review, source)
    assert json.loads(source.read_text()) == make(spoken("It is teh end.", "It was the end."))


@pytest.mark.parametrize(
    "name", ["aws", "deepgram", "azure_batch", "google", "assemblyai", "speechmatics", "speechmatics_1", "ibm", "rev"]
)
def test_confidences_and_speakers_reach_the_corrector(name):
    block = block_of(getattr(recognisers, name)(spoken("We use graph?", "ana said so")))
    assert block.text == "We use graph\nana said so"
    assert [(block.text[start:end], sure) for start, end, sure in block.hints.confidences][1:3] == [
        ("use", 0.75),
        ("graph", 0.25),
    ]
    assert not block.can_hold(Edit(7, 16, "graph\nana", "Grafana", 1, "glossary"))


def test_rival_readings_become_alternatives():
    ranked = [{"transcript": text} for text in ("I sea the ship.", "I see the ship", "Oh I sea a sheep.")]
    assert block_of({"results": [{"alternatives": ranked}]}).hints.alternatives == [
        Alternative(2, 5, "see"),
        Alternative(6, 14, "a sheep"),
    ]
    slot = {"alternatives": [{"word": "sea", "confidence": 0.6}, {"word": "see", "confidence": 0.4}]}
    result = {"final": True, "alternatives": [{"transcript": "%HESITATION sea "}], "word_alternatives": [slot]}
    hints = block_of({"results": [result]}).hints
    assert (hints.alternatives, hints.protected) == ([Alternative(12, 15, "see", 0.4)], [(0, 11)])


def test_a_misspelling_is_mended_even_where_only_a_rival_has_it(corrector):
    def results(word):
        phrases = [[f"at {word} end", f"and {word} {word}"], ["a start", f"{word} start"]]
        return {"results": [{"alternatives": [{"transcript": text} for text in ranked]} for ranked in phrases]}

    assert correct_transcript(corrector, results("teh")) == results("the")


def test_each_rival_keeps_its_own_capitals(make_corrector):
    def readings(word):
        texts = [f"so {word} end came. {word.title()} rest", f"so. {word.title()} end came {word} rest"]
        return {"results": [{"alternatives": [{"transcript": text} for text in texts]}]}

    assert correct_transcript(make_corrector({"teh": "the", "Teh": "The"}), readings("teh")) == readings("the")


def test_channels_that_take_turns_in_one_copy_and_follow_each_other_in_another(corrector):
    def call(word):
        turns = spoken(f"We saw {word} first one", word, f"and then {word} second one", "I like that one too")
        channels = [recognisers.deepgram(turns[side::2])["results"]["channels"][0] for side in (0, 1)]
        return {"results": {"channels": channels, "utterances": recognisers.deepgram(turns)["results"]["utterances"]}}

    assert correct_transcript(corrector, call("teh")) == call("the")


def test_pieces_of_words_are_joined_as_the_tool_means_them(make_corrector):
    def segments(*texts):
        timed = ({"offsets": {"from": 10 * n, "to": 10 * n + 10}, "text": text} for n, text in enumerate(texts))
        return {"transcription": list(timed)}

    corrector = make_corrector({"ult": "cult", "recieved": "received", "difficult": "hard"})
    fixed = correct_transcript(corrector, segments(" I", " rec", "ie", "ved", "."))["transcription"]
    assert [(one["text"], *one["offsets"].values()) for one in fixed] == [
        (" I", 0, 10),
        (" received", 10, 40),
        (".", 40, 50),
    ]
    wrapped = segments(" It was a very diffic", "ult decision", " for us.")
    assert correct_transcript(corrector, wrapped) == wrapped
    assert corrector.seen[-1][0] == "It was a very difficult decision for us."


def test_tokens_that_nothing_describes_keep_their_number(make_corrector):
    given = {"text": "we recieved it", "tokens": ["we", "rec", "ie", "ved", "it"], "timestamps": [1, 2, 3, 4, 5]}
    fixed = correct_transcript(make_corrector({"recieved": "received"}), given)
    assert fixed == {**given, "text": "we received it", "tokens": ["we", "received", "", "", "it"]}


def test_a_reference_beside_the_transcript_is_no_copy(corrector):
    given = {"text": "this is teh end", "reference": "this is teh end", "note": "teh other"}
    assert correct_transcript(corrector, given) == {**given, "text": "this is the end"}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "unnamed"])
def test_a_manifest_has_a_transcript_on_each_line(fix, tmp_path, name):
    def manifest(word):
        return "".join(json.dumps({"audio_filepath": a, "text": "teh", "pred_text": word}) + "\n\n" for a in "xy")

    assert fix(name, manifest("teh")) == manifest("the")
    with open_document(tmp_path / name, ReadOptions()) as document:
        assert [block.recording for block in document.blocks if block.text] == ["x", "y"]


def test_plain_json_is_the_same_on_one_line_and_on_many(fix):
    for indent in (None, 1):
        assert fix("a.json", json.dumps({"text": "teh"}, indent=indent)) == json.dumps({"text": "the"}, indent=indent)
        with pytest.raises(InputError, match=r"b\.json:1: no recogniser"):
            fix("b.json", json.dumps({"speech": [{"said": "teh"}]}, indent=indent))
    assert fix("c.json", '{"text": "teh"}\n{"text": "teh"}\n').count('"corrected": "the"') == 2


def test_a_first_line_of_any_length_is_recognised(fix):
    def saved(word):
        return json.dumps(recognisers.vosk(spoken(f"so {word} end " * 500))[0])

    assert fix("unnamed", saved("teh")) == saved("the")
    assert fix("rows", json.dumps({"text": "so teh, " * 20_000}) + "\n").count('"corrected"') == 1


def test_objects_of_sdks_and_named_tuples(corrector):
    segment, word = namedtuple("Segment", "start text words"), namedtuple("Word", "start end word")
    fixed = correct_transcript(corrector, iter([segment(0, " teh", [word(0, 1, " teh")])]))
    assert fixed == [{"start": 0, "text": " the", "words": [{"start": 0, "end": 1, "word": " the"}]}]
    result = SimpleNamespace(model_dump=lambda mode: {"text": "teh", "segments": None, "words": None})
    assert correct_transcript(corrector, result)["text"] == "the"


PHRASES = st.sampled_from(["teh", "mar kit", "alot,", "mar", "kit", "eat tin spy sea", "um", "um,", "a", "ok."])
TURNS = st.lists(
    st.lists(PHRASES, max_size=5).map(lambda words: " ".join(["So", *words, "Then."])), min_size=1, max_size=3
)


@each_recogniser
@settings(max_examples=12)
@given(TURNS)
def test_all_copies_agree_whatever_the_edits(make_corrector, make, texts):
    """Times aside, the file is what the recogniser would have written for the corrected words."""

    def words_in(value):
        if isinstance(value, dict | list):
            return [
                word for inner in (value.values() if isinstance(value, dict) else value) for word in words_in(inner)
            ]
        return [value] if isinstance(value, str) and not any(map(str.isdigit, value)) else []

    fixes = {"teh": "the", "mar kit": "market", "alot": "a lot", "eat tin spy sea": "eating spicy", "a": "a new"}
    corrector = make_corrector(fixes | {"um,": "", "um": ""})
    expected = [corrector.pattern.sub(lambda found: corrector.fixes[found[0]], text) for text in texts]
    fixed = correct_transcript(corrector, make(spoken(*texts)))
    assert words_in(fixed) == words_in(make(spoken(*expected))), said(flat(spoken(*expected)))
