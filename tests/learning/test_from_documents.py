import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings

import rescorer
from rescorer import Corrector, InputError
from rescorer.cli.main import run

from ..damage import DAMAGE, damaged

RELEASE = """Quarterly Results And Future Plans

Today Zentrivo reported record sales of its drug tirzepatide. "We are proud," said Anna Voskuil, who leads Zentrivo.
We recieved approval in May. Sales of tirzepatide doubled, and Voskuil expects Zentrivo to grow. The Company will
hire more staff, and the Company thanks its Board. Call `fetch_rows` or see https://zentrivo.example/qwertz for more.
"""
SENTENCE = "Last week we met Anna Voskuil of Zentrivo."


@pytest.fixture(scope="module")
def profile():
    return rescorer.learn(documents=[RELEASE])


def corrected(profile, text):
    return Corrector(fast=True, source="speech", profile=profile).correct(text).text


def test_names_and_jargon_are_learned_and_mended(profile):
    assert {"Zentrivo", "Voskuil", "Anna Voskuil"} <= profile.names.keys()
    assert profile.jargon == {"tirzepatide": 2}
    heard = "I asked Anna Voskil how zen trivo will price terzepatide."
    assert corrected(profile, heard) == "I asked Anna Voskuil how Zentrivo will price tirzepatide."


def test_a_name_is_likelier_beside_its_usual_neighbour():
    profile = rescorer.learn(["The next step for Nextera Solar is growth, and we trust Nextera Solar. " * 6])
    heard = "The next step is that next solar grows."
    assert corrected(profile, heard) == "The next step is that Nextera Solar grows."


def test_another_form_of_a_term_stays():
    profile = rescorer.learn(["All PEPs use the stringizer, and the stringizer likes PEPs. " * 5])
    assert corrected(profile, "The PEP's text is stringized.") == "The PEP's text is stringized."


def test_a_unit_does_not_become_its_sibling():
    profile = rescorer.learn(["We added many megawatts this year. " * 9])
    assert "mega" not in corrected(profile, "We have nine giga watts in all.")


def test_typos_and_code_are_not_learned(profile):
    learned = {word.lower() for word in (*profile.names, *profile.jargon, *profile.words)}
    assert learned.isdisjoint({"recieved", "fetch_rows", "qwertz"})
    assert "Left out as typos (1): recieved" in profile.report
    assert corrected(profile, "We recieved it, and they received it.") == "We received it, and they received it."


def test_no_stray_capitals(profile):
    text = "The company told its board of the quarterly results and future plans, and it may grow."
    assert corrected(profile, text) == text


def test_a_slip_in_a_name_is_not_a_second_name():
    profile = rescorer.learn(["We like Zentrivo a lot. " * 4 + "We like Zentrvio a lot."])
    assert list(profile.names) == ["Zentrivo"]


def test_jargon_is_no_longer_taken_for_a_typo(fast):
    text, use = "The server restarts each contaner.", "Each contaner runs, a contaner stops, and no contaner waits. "
    assert fast.correct(text).text != text == corrected(rescorer.learn([use * 9]), text)


def test_a_habitual_misspelling_is_no_jargon():
    assert not rescorer.learn(["We recieved the letter and keep it seperate from the rest. " * 6]).jargon


def test_a_quoted_title_teaches_no_capitals():
    profile = rescorer.learn(["We read Restrict Frobnicator Usage, and then read Restrict Frobnicator Usage again."])
    assert corrected(profile, "The frobnicator is here.") == "The frobnicator is here."


def test_a_list_that_lost_its_lines_teaches_no_capitals():
    profile = rescorer.learn(["The signs are these - Laryngomalacia 90% Microcephaly - Laryngomalacia - and more."])
    assert corrected(profile, "She has laryngomalacia and microcephaly.") == "She has laryngomalacia and microcephaly."


def write_word(path):
    document = pytest.importorskip("docx").Document()
    paragraph = document.add_table(1, 1).cell(0, 0).paragraphs[0]
    for run_of_text in (SENTENCE[:25], SENTENCE[25:]):
        paragraph.add_run(run_of_text)
    document.save(path)


def write_slides(path):
    slides = pytest.importorskip("pptx").Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.placeholders[1].text = "Last week we met Anna Voskuil"
    slide.notes_slide.notes_text_frame.text = "She comes from Zentrivo."
    slides.save(path)


def write_pdf(path):
    pytest.importorskip("pypdf")
    figure = pytest.importorskip("matplotlib.figure").Figure()
    figure.text(0, 0.5, SENTENCE)
    with pytest.importorskip("matplotlib").rc_context({"pdf.use14corefonts": True}):
        figure.savefig(path)


WRITERS = {"a.docx": write_word, "a.pptx": write_slides, "a.pdf": write_pdf}
TEXTS = {
    "a.md": f"# Notes\n\n{SENTENCE}\n\n```\nwe saw Qwertzon here\n```\n",
    "a.html": f'<p class="Qwertzon">{SENTENCE}</p>',
    "a.py": f"# {SENTENCE}\nx = Qwertzon\n",
    "a.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{SENTENCE}\n",
    "a.csv": f"id,text\nQwertzon,{SENTENCE}\n",
}


@pytest.mark.parametrize("name", [*WRITERS, *TEXTS])
def test_each_kind_of_file_teaches_its_prose(tmp_path, name):
    WRITERS.get(name, lambda path: path.write_text(TEXTS[name]))(tmp_path / name)
    assert rescorer.learn([tmp_path / name]).names.keys() - {"Anna"} == {"Anna Voskuil", "Voskuil", "Zentrivo"}


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_document_is_named(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        rescorer.learn([path])


@cache
def parts_of(name):
    """The files inside an Office document, or a PDF whole."""
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](path := Path(folder, name))
        if name == "a.pdf":
            return {name: path.read_bytes()}
        with zipfile.ZipFile(path) as archive:
            return {part: archive.read(part) for part in archive.namelist()}


def write_parts(path, parts):
    if path.suffix == ".pdf":
        path.write_bytes(parts[path.name])
        return
    with zipfile.ZipFile(path, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=40)
@given(damage=DAMAGE)
def test_a_damaged_document_teaches_or_is_refused(accepted, tmp_path_factory, name, damage):
    parts, path = dict(parts_of(name)), tmp_path_factory.getbasetemp() / name
    spoken = next(part for part in parts if part in (name, "word/document.xml", "ppt/slides/slide1.xml"))
    parts[spoken] = damaged(parts[spoken].decode("latin-1"), damage[:1])
    write_parts(path, parts)
    try:
        profile = rescorer.learn([path])
    except InputError as error:
        assert name in str(error)
        return
    profile.save(path.with_suffix(".toml"))
    assert rescorer.Profile.load(path.with_suffix(".toml")) == profile
    accepted()


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
@settings(max_examples=40)
@given(document=DAMAGE, before=DAMAGE, after=DAMAGE)
def test_damaged_texts_give_a_profile_that_loads(accepted, tmp_path_factory, document, before, after):
    pair = damaged("um, we met anna vos cool of zen trivo", before), damaged(SENTENCE, after)
    profile = rescorer.learn([damaged(RELEASE, document).decode()], [tuple(side.decode() for side in pair)] * 3)
    profile.save(path := tmp_path_factory.getbasetemp() / "learned.toml")
    assert rescorer.Profile.load(path) == profile and corrected(path, "Good morning.") == "Good morning."
    accepted()


def test_files_past_the_limits_are_refused_before_their_end(tmp_path, monkeypatch):
    monkeypatch.setattr("rescorer.learning.lessons.MAX_CHARACTERS", 1_000)
    (tmp_path / "long.txt").write_bytes(RELEASE.encode() * 5_000 + b"\xff")
    with pytest.raises(rescorer.LimitError, match=r"long\.txt: .* at most 1,000 characters"):
        rescorer.learn([tmp_path / "long.txt"])
    monkeypatch.setattr("rescorer.learning.office.MAX_BYTES", 100_000)
    write_word(tmp_path / "a.docx")  # it is smaller than that only while it is packed
    with pytest.raises(rescorer.LimitError, match="at most 100,000 bytes, unpacked"):
        rescorer.learn([tmp_path / "a.docx"])


def test_a_missing_extra_and_an_old_format_are_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    for name, message in (("a.pdf", r"rescorer\[documents\]"), ("a.doc", "save it as .docx")):
        (tmp_path / name).write_bytes(b"%PDF-1.4")
        with pytest.raises(InputError, match=message):
            rescorer.learn([tmp_path / name])


def test_a_folder_is_walked_like_a_repository(tmp_path):
    files = {".gitignore": "built/\n", "built/a.md": "We met Qwertzon.", "docs/a.srt": TEXTS["a.srt"], "b.json": "[1"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.warns(rescorer.RescorerWarning, match=r"passed over 1 of its files.*b\.json"):
        rescorer.learn([tmp_path]).save(tmp_path / "own.toml")
        again = rescorer.learn([tmp_path], profile=tmp_path / "own.toml")
    assert "Zentrivo" in again.names and "Qwertzon" not in again.names and "nothing new" in again.report


def test_a_column_needs_a_table():
    with pytest.raises(InputError, match="no file's name shows a table"):
        rescorer.learn([RELEASE], column="body")


def test_a_text_is_not_taken_for_a_list_of_documents():
    with pytest.raises(InputError, match="must be a list"):
        rescorer.learn(RELEASE)


def test_the_command_adds_to_its_profile(tmp_path, capsys):
    for name, text in (("a.txt", SENTENCE), ("b.txt", "We asked Zentrivo and Quorvex.")):
        (tmp_path / name).write_text(text)
        assert run(["learn", str(tmp_path / name), "-o", str(tmp_path / "own.toml")]) == 0
    assert rescorer.Profile.load(tmp_path / "own.toml").names["Zentrivo"] == 2
    assert "Names (1 new of" in capsys.readouterr().out
