import pytest

from rescorer import find_edits
from rescorer.errors import InputError

from .caption_files import srt


def vtt(cue):
    head = "WEBVTT teh title\n\nNOTE teh note\nteh rest"
    return f"{head}\n\nteh id\n00:01.000 --> 00:02.000 align:start\n{cue}\n\nNOTE teh\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_only_the_wrong_words_change(fix, end, mark):
    def saved(text):
        return mark + text.rstrip("\n").replace("\n", end)

    assert fix("a.srt", saved(srt("It is teh  ", "<i>mar kit</i>."))) == saved(srt("It is the  ", "<i>market</i>."))
    assert fix("b.srt", saved(srt("All is", " well "))) == saved(srt("All is", " well "))


def test_context_runs_across_cues_but_edits_stop_at_pauses_and_speakers(fix, corrector):
    fix("a.srt", srt("We went", "to <b>town</b>\ntoday.", "- Did you?\n- Yes.", "ANN: Good", "ANN: for you"))
    assert corrector.seen == [("We went to town today.\nDid you?\nYes.\nGood for you", None)]
    paused = srt("at the mar", "kit for sale", gap=5)
    assert fix("b.srt", paused) == paused


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["we use graph", "ana, of course"], ["we use Grafana,", "of course"]),
        (["we use graph", "ana."], ["we use", "Grafana."]),
        (["we use graph\nana", "daily"], ["we use Grafana", "daily"]),
        (["graph", "ana"], ["graph", "ana"]),
        (["in new", "yolk"], ["in New", "York"]),
        (["a cooper netties", "cluster"], ["a Kubernetes", "cluster"]),
        (["love eat tin", "spy sea food"], ["love eating", "spicy food"]),
        (['{\\an8}"<i>mar</i> kit"'], ['{\\an8}"<i>market</i>"']),
        (["[teh man]: teh end"], ["[teh man]: the end"]),
        (["call a t and t"], ["call AT&T"]),
    ],
)
def test_words_stay_in_their_cues_and_no_cue_is_emptied(fix, before, after):
    assert fix("a.srt", srt(*before)) == srt(*after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<v teh man>teh end</v>", "<v teh man>the end</v>"),
        ("Q&amp;A at a t and t", "Q&amp;A at AT&amp;T"),
        ("the<00:01.200><c> mar</c><00:01.500><c> kit</c>", "the<00:01.200><c> market</c>"),
        (" \nteh&nbsp;end", " \nthe&nbsp;end"),
    ],
)
def test_webvtt_keeps_notes_ids_settings_and_markup(fix, before, after):
    assert fix("a.vtt", vtt(before)) == vtt(after)


def test_the_format_is_seen_without_an_extension(fix):
    assert fix("a", vtt("teh end")) == vtt("the end")
    assert fix("b", srt("a mar", "kit day")) == srt("a market", "day")


def test_places_are_those_in_the_file(tmp_path, corrector):
    path = tmp_path / "a.vtt"
    path.write_text(vtt("fine\n<v Ann>- R&amp;D is <b>teh</b> way"))
    (found,) = find_edits(corrector, path)
    assert path.read_text().splitlines()[found.line - 1][found.column - 1 :] == "teh</b> way"
    assert (found.before, found.after) == ("fine R&D is", "way")


def test_faults_are_named(fix, tmp_path):
    with pytest.raises(InputError, match=r"a\.srt:6: these cue times"):
        fix("a.srt", srt("one") + "2\n00:00:0x,000 --> 00:00:03,000\nteh\n")
    with pytest.raises(InputError, match="no cues"):
        fix("b.srt", "just teh text\n")
    assert not list(tmp_path.glob("*fixed*"))
    assert fix("c.srt", "") == ""
