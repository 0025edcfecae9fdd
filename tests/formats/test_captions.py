import pytest

from rescorer import correct_file, find_edits
from rescorer.errors import InputError

from .caption_files import ass, lrc, rolling, sbv, srt, ttml, vtt

each_format = pytest.mark.parametrize("make", [srt, vtt, sbv, ass, ttml, lrc], ids=lambda make: make.__name__)


@each_format
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_words_change_and_nothing_else(fix, make, end):
    def saved(*cues):
        return "\ufeff" + make(*cues).replace("\n", end)

    for name in (f"a.{make.__name__}", "unnamed"):
        assert fix(name, saved("At teh mar", "kit, we buy alot.")) == saved("At the market,", "we buy a lot.")


@each_format
def test_words_can_be_added_and_dropped_but_no_cue_is_emptied(tmp_path, make_corrector, make):
    path = tmp_path / "a"
    path.write_text(make("um we got a", "um", "car er um", "er er now"))
    correct_file(make_corrector({"a": "a new", "um": "", "er": ""}), path, path)
    assert path.read_text() == make("we got a new", "um", "car", "now")


@each_format
def test_places_are_those_in_the_file(tmp_path, corrector, make):
    path = tmp_path / "a"
    path.write_text(make("Fine.", "It is teh end"))
    (found,) = find_edits(corrector, path)
    assert path.read_text().splitlines()[found.line - 1][found.column - 1 :].startswith("teh end")


@pytest.mark.parametrize(
    ("make", "before", "after"),
    [
        (srt, r"I like teh\Nteh end", r"I like the\Nthe end"),
        (srt, "a <i>mar</i> <b>kit</b> day", "a <i>market</i> day"),
        (vtt, "teh <lang fr>teh\nteh</lang> teh", "the <lang fr>teh\nteh</lang> the"),
        (ass, r"{\an8 teh}teh,\hteh\N{\i1}teh{\i0}", r"{\an8 teh}the,\hthe\N{\i1}the{\i0}"),
        (ass, r"at the mar\Nkit", "at the market"),
        (ass, r"{\p1}m 0 0 teh{\p0}teh", r"{\p1}m 0 0 teh{\p0}the"),
        (ass, r"{\k20}mar {\k30}kit {\k10}day", r"{\k20}market{\k30} {\k10}day"),
        (ttml, "a t and t<br/>R&amp;D teh", "AT&amp;T<br/>R&amp;D the"),
        (ttml, "\n  <span>the mar</span>\n  <span>kit</span>\n", "\n  <span>the market</span>\n"),
        (ttml, 'teh <span xml:lang="fr">teh</span>', 'the <span xml:lang="fr">teh</span>'),
        (ttml, "<metadata>teh</metadata>teh", "<metadata>teh</metadata>the"),
        (lrc, "[00:09.00]<00:01.00>mar <00:01.50>kit <00:02.00>day", "[00:09.00]<00:01.00>market <00:02.00>day"),
        (lrc, "<00:01.00> mar <00:01.50> kit <00:02.00> day", "<00:01.00> market <00:02.00> day"),
    ],
)
def test_markup(fix, make, before, after):
    assert fix(f"a.{make.__name__}", make(before)) == make(after)


def test_any_name_may_label_the_cues_of_a_meeting(fix, corrector):
    names = ["teh smith", "Ana teh (she/her)", "Monroe, Kate | teh", "teh's iPhone"]
    assert fix("a.vtt", vtt(*(f"{n}: teh graph" for n in names))) == vtt(*(f"{n}: the graph" for n in names))
    assert fix("b.vtt", vtt(*["teh Lee\nteh end", "Ann\nYes"] * 2)) == vtt(*["teh Lee\nthe end", "Ann\nYes"] * 2)
    assert [text for text, _ in corrector.seen] == ["\n".join(["teh graph"] * 4), "teh end\nYes\nteh end\nYes"]
    assert fix("c.vtt", vtt("Here is teh point: no", "and so", "on")) == vtt("Here is the point: no", "and so", "on")


def test_rolling_captions_are_read_once_and_corrected_everywhere(fix, corrector):
    fixed = fix("a.vtt", rolling("to teh mar kit", "no", "no", "we use graph", "ana"))
    assert corrector.seen[0][0] == "to teh mar kit no no we use graph ana"
    assert fixed == rolling("to the market", "no", "no", "we use", "Grafana")
    assert "teh" not in fix("trimmed.vtt", rolling("to teh end", "no").replace(" \n", "\n"))


def test_a_rolling_line_is_known_again_with_a_no_break_space(fix, corrector):
    fixed = fix("a.vtt", rolling("to teh end", "no").replace("to teh end", "to&nbsp;teh end"))
    assert corrector.seen[0][0] == "to teh end no"
    assert fixed == rolling("to the end", "no").replace("to the end", "to&nbsp;the end")


def test_words_that_are_said_twice_count_twice(fix, corrector):
    fix("a.srt", srt("No.", "No.", "It was", "1984", "then"))
    assert corrector.seen[0][0] == "No. No. It was 1984 then"


def test_a_cue_for_each_highlighted_word(fix, corrector):
    fixed = fix("a.srt", srt("<u>teh</u> graph ana", "teh <u>graph</u> ana", "teh graph <u>ana</u>"))
    assert fixed == srt("<u>the</u> Grafana", "the <u>Grafana</u>", "the <u>Grafana</u>")
    assert corrector.seen[0][0] == "teh graph ana"


@pytest.mark.parametrize("make", [srt, vtt, lrc])
def test_a_word_that_was_cut_to_fit_a_line_stays(tmp_path, make_corrector, make):
    corrector, path = make_corrector({"ult": "cult", "difficult": "hard", "teh": "the"}), tmp_path / "a"
    path.write_text(make(" It was a diffic", "ult day for", " teh team"))
    correct_file(corrector, path, path)
    assert path.read_text() == make(" It was a diffic", "ult day for", " the team")
    assert corrector.seen[0][0] == "It was a difficult day for teh team"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ass", ass("one").replace("0:00:01.00,teh,teh", "soon,teh,teh"), r"a\.ass:7: a Dialogue needs"),
        ("a.ass", "teh text", "no events"),
        ("a.ttml", ttml("one", "R&D"), r"a\.ttml:4: not valid XML"),
        ("a.ttml", '<!DOCTYPE tt [<!ENTITY a "teh">]><tt><p>&a;</p></tt>', "their own entities"),
        ("a.ttml", "<html><p>teh</p></html>", "not TTML"),
        ("a.lrc", "teh text", "no timed lines"),
    ],
)
def test_faults_are_named(fix, name, content, message):
    with pytest.raises(InputError, match=message):
        fix(name, content)
