"""Whatever a file holds, only our own errors come out, and a file with nothing to correct comes back as it is."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rescorer import LimitError, RescorerError, apply_review, combine_files, correct_file, correct_transcript
from rescorer.cli.main import run
from rescorer.evaluation.scoring import evaluate_utterances
from rescorer.formats.utterances import matched, read_utterances

from ..damage import DAMAGE, damaged
from . import caption_files
from .recognisers import RECOGNISERS, Word

WORDS = [
    {"word": " mar", "start": 0, "end": 1, "score": 0.5},
    {"word": " kit"},
    {"word": " alot", "start": 2, "end": 3},
]
SEEDS = {
    "txt": "teh mar kit.\r\nalot\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n- <i>teh</i> mar\n\n2\n00:00:02,000 --> 00:00:03,000\nkit alot\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>teh&amp;mar\nkit alot\n",
    "sbv": caption_files.sbv("teh mar", "kit alot"),
    "ass": caption_files.ass(r"{\i1}teh{\i0} mar\Nkit", "alot"),
    "ttml": caption_files.ttml("teh <span>mar</span><br/>kit &amp;", "alot"),
    "lrc": caption_files.lrc("<00:00.10>teh <00:00.50>mar", "kit alot"),
    "rolling.vtt": caption_files.rolling("teh mar kit", "so mar", "kit alot"),
    "ctm": "r A 1.0 0.5 mar 0.5\nr A 1.5 0.5 kit\nr B 1 1 alot 1\n",
    "json": json.dumps({"text": " mar kit alot", "segments": [{"text": " mar kit alot", "words": WORDS}]}),
    "jsonl": '{"id": 1, "text": "teh", "hypotheses": [{"text": "a"}]}\n{"id": 2, "text": null}\n',
    "csv": 'id,text\n1,"teh, ""a"""\n2,alot\n',
    "tsv": 'id\ttext\n1\t"teh\n2\talot\n',
    "manifest.json": '{"audio_filepath": "a.wav", "offset": 1.5, "text": "the cat", "pred_text": "teh cat"}\n'
    + '{"audio_filepath": "a.wav", "offset": 3, "text": "a lot", "pred_text": "alot"}\n',
    "stm": ";; a note\nr A ann 0.00 2.00 <o,f0> (uh) { mar kit / market }\nr B bo 1.00 2.00 a lot [noise]\n",
    "trn": "a { b / { c / @ } d } (u1)\ne/f (u2)\n",
}
quick = settings(derandomize=True, max_examples=120, deadline=None)
pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("suffix", [suffix for suffix in SEEDS if suffix not in ("trn", "stm")])
@quick
@given(damage=DAMAGE)
def test_correcting_and_reviewing(accepted, folder, make_corrector, suffix, damage):
    source = folder / f"a.{suffix}"
    source.write_bytes(damaged(SEEDS[suffix], damage))
    try:
        correct_file(make_corrector(), source, folder / "fixed", review=folder / "edits.csv", html=folder / "a.html")
    except RescorerError as error:
        assert source.name in str(error) or "fixed" in str(error)
        return
    apply_review(folder / "edits.csv", folder / "applied", source)
    accepted()
    assert (folder / "applied").read_bytes() == (folder / "fixed").read_bytes()
    correct_file(make_corrector({"absent": ""}), source, folder / "same")
    if suffix not in ("jsonl", "csv", "tsv") and b'"corrected"' not in (folder / "same").read_bytes():
        assert (folder / "same").read_bytes() == source.read_bytes()


@quick
@given(damage=DAMAGE)
def test_review_lists(accepted, folder, make_corrector, damage):
    (folder / "b.txt").write_text(SEEDS["txt"])
    correct_file(make_corrector(), folder / "b.txt", review=folder / "b.csv")
    (folder / "b.csv").write_bytes(damaged((folder / "b.csv").read_text().replace(str(folder), ""), damage))
    with suppress(RescorerError):
        assert apply_review(folder / "b.csv", folder / "applied", folder / "b.txt") <= 3
        accepted()


@pytest.mark.parametrize("suffix", ["txt", "trn", "jsonl", "csv"])
@settings(quick, max_examples=50)
@given(damage=DAMAGE)
def test_scoring_a_file_against_itself(accepted, folder, suffix, damage):
    path = folder / f"c.{suffix}"
    path.write_bytes(damaged(SEEDS[suffix], damage))
    with suppress(RescorerError):
        reference, output = (read_utterances(path, is_reference=side, field="text") for side in (True, False))
        assert evaluate_utterances(matched(reference, [output]), ["same"]).systems[0].errors == 0
        accepted()


@pytest.mark.parametrize("pair", [("stm", "ctm"), ("ctm", "ctm"), ("manifest.json",) * 2], ids=lambda pair: pair[0])
@settings(quick, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damage=DAMAGE, side=st.integers(0, 1))
def test_scoring_timed_files_and_manifests(accepted, folder, capsys, pair, damage, side):
    paths = [folder / f"{number}.{suffix}" for number, suffix in enumerate(pair)]
    for number, suffix in enumerate(pair):
        paths[number].write_bytes(damaged(SEEDS[suffix], damage if number == side else ()))
    status, (report, problem) = run(["wer", "--json", *map(str, paths)]), capsys.readouterr()
    if status:
        assert any(path.name in problem for path in paths)
        return
    assert json.loads(report)["systems"][0]["wer"] >= 0
    accepted()


@pytest.mark.parametrize("suffix", ["txt", "srt", "rolling.vtt", "ass", "ttml", "lrc", "ctm", "json", "csv"])
@settings(quick, max_examples=30)
@given(damage=DAMAGE)
def test_combining(accepted, folder, fast, suffix, damage):
    first, other, better = folder / f"d.{suffix}", folder / "other.txt", folder / f"better.{suffix}"
    first.write_bytes(damaged(SEEDS[suffix], damage))
    other.write_text("Well, the market is up a lot.")
    try:
        combine_files(fast, [first, other, other], better, review=folder / "d.list", doubts=folder / "doubts")
    except RescorerError as error:
        assert first.name in str(error)
        return
    apply_review(folder / "d.list", folder / "applied", first)
    if suffix != "csv":  # its confidences are not rounded as the list's are
        assert (folder / "applied").read_bytes() == better.read_bytes()
    accepted()


@pytest.mark.parametrize("suffix", ["srt", "ttml", "json", "stm", "ctm"])
def test_a_file_that_is_held_whole_has_a_limit(folder, monkeypatch, suffix):
    monkeypatch.setattr("rescorer.formats.source.MAX_WHOLE_CHARACTERS", 40)
    (folder / f"long.{suffix}").write_text(SEEDS[suffix])
    with pytest.raises(LimitError, match=f"long.{suffix}: .* at most 40 characters"):
        read_utterances(folder / f"long.{suffix}", is_reference=True)


KEYS = st.sampled_from(["text", "word", "words", "segments", "word_segments", "start", "end", "score"])
LEAVES = st.sampled_from(
    [None, True, 1, -0.5, 10**400, float("nan"), "", " ", "teh", " mar kit", "alot ", " mar", "kit"]
)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8)
FIELDS = st.dictionaries(KEYS, LEAVES, max_size=4)
SEGMENTS = st.fixed_dictionaries({"text": LEAVES, "words": st.lists(FIELDS, max_size=3) | VALUES})


@quick
@given(VALUES | st.fixed_dictionaries({"segments": st.lists(SEGMENTS, max_size=3), "text": LEAVES, "words": VALUES}))
def test_json_of_any_shape(accepted, make_corrector, value):
    with suppress(RescorerError):
        assert type(correct_transcript(make_corrector(), value)) is type(value)
        accepted()


TURNS = [
    [Word(text, at, at + 1) for at, text in enumerate(turn.split())] for turn in ("So teh mar kit, alot.", "Um alot")
]
ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 1e300, "", " ", ".", "PT", "teh", "mar kit", [], {}, [[]], ["teh"], [{}]]
)


def members(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from members(value[key])


@pytest.mark.parametrize("make", RECOGNISERS, ids=lambda make: make.__name__)
@settings(quick, max_examples=25)
@given(damage=st.lists(st.tuples(st.integers(0, 10_000), ODD_VALUES | st.just(...)), min_size=1, max_size=4))
def test_transcripts_with_odd_or_missing_fields(accepted, make_corrector, make, damage):
    value = json.loads(json.dumps(make(TURNS)))
    for choice, new in damage:
        for holder, key in (places := list(members(value)))[choice % max(len(places), 1) :][:1]:
            if new is ...:
                del holder[key]
            else:
                holder[key] = json.loads(json.dumps(new))
    with suppress(RescorerError):
        assert correct_transcript(make_corrector({"absent": ""}), value) == value
        fixed = correct_transcript(
            make_corrector({"teh": "the", "mar kit": "market", "alot": "a lot", "Um": ""}), value
        )
        assert type(fixed) is type(value)
        accepted()
