import csv
import json

import pytest

from rescorer import apply_review, correct_file, find_edits
from rescorer.errors import InputError

SAMPLES = {
    "a.txt": "\ufeffteh first. 🎉 alot\r\n\r\nand teh mar kit",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>teh</i> mar\n\n2\n00:00:02,000 --> 00:00:03,000\nkit is teh\n",
    "a.ctm": "r A 1.0 0.5 mar\nr B 1.2 0.1 teh\nr A 1.5 0.5 kit\nr A 2.0 0.5 teh\n",
    "a.json": json.dumps({"text": "é teh teh", "segments": [{"text": "é teh"}, {"text": " teh"}]}),
    "a.jsonl": '{"text": "teh\\nteh"}\n{"text": null}\n{"text": "alot"}\n',
    "a.csv": 'id;text\n1;"teh\nteh"\n2;alot\n',
}


@pytest.fixture
def reviewed(tmp_path, corrector):
    def make(content="teh mar kit\nis alot of fun\n", name="a.txt", **options):
        (tmp_path / name).write_bytes(content.encode(options.get("encoding", "utf-8")))
        correct_file(corrector, tmp_path / name, tmp_path / f"all-{name}", review=tmp_path / "edits.csv", **options)
        with open(tmp_path / "edits.csv", encoding="utf-8-sig", newline="") as sheet:
            return list(csv.DictReader(sheet))

    return make


@pytest.fixture
def applied(tmp_path):
    def apply(rows, separator=",", encoding="utf-8"):
        with open(tmp_path / "saved.csv", "w", encoding=encoding, newline="") as sheet:
            writer = csv.DictWriter(sheet, list(rows[0]), delimiter=separator)
            writer.writeheader()
            writer.writerows(rows)
        apply_review(tmp_path / "saved.csv", tmp_path / "out", encoding=encoding)
        return (tmp_path / "out").read_bytes()

    return apply


@pytest.mark.parametrize("name", SAMPLES)
def test_an_untouched_list_gives_the_corrected_file(tmp_path, reviewed, applied, name):
    rows = reviewed(SAMPLES[name], name)
    assert len(rows) == 3 + (name == "a.txt") - (name == "a.json")
    assert applied(rows[::-1], ";") == (tmp_path / f"all-{name}").read_bytes()


def test_deleted_changed_and_added_rows(reviewed, applied):
    first, second, third = reviewed()
    assert [second[key] for key in ("line", "column", "before", "original", "after")] == [
        "1",
        "5",
        "teh",
        "mar kit",
        "is alot of fun",
    ]
    added = dict.fromkeys(first, "") | {"line": "2", "column": "12", "original": "fun", "replacement": "joy"}
    rows = [second | {"replacement": "café"}, third | {"line": "2.00", "confidence": "0,9"}, added]
    assert applied(rows, ";", "cp1252").decode() == "teh café\nis a lot of joy\n"


def test_the_source_is_read_as_it_was_when_reviewed(reviewed, applied):
    rows = reviewed("id,body\n1,naïve teh\n", "a.csv", column="body", encoding="utf-16")
    assert "naïve teh,naïve the," in applied(rows).decode("utf-16")


def test_an_empty_replacement_removes_a_timed_word(reviewed, applied):
    words = [{"word": word, "start": 0, "end": 1} for word in (" a", " teh", " b")]
    (row,) = reviewed(json.dumps({"text": " a teh b", "segments": [{"text": " a teh b", "words": words}]}), "a.json")
    fixed = json.loads(applied([row | {"replacement": ""}]))
    assert fixed == {"text": " a b", "segments": [{"text": " a b", "words": words[::2]}]}


def test_nothing_of_a_changed_source_reaches_standard_output(tmp_path, corrector, capsys):
    source, review = tmp_path / "a.txt", tmp_path / "edits.csv"
    source.write_text("It is teh end.\n")
    correct_file(corrector, source, review=review)
    source.write_text("It is teh end!\n")
    with pytest.raises(InputError, match="has changed"):
        apply_review(review, "-")
    assert capsys.readouterr().out == ""


def test_a_changed_source_is_refused(tmp_path, reviewed, applied):
    rows = reviewed()
    for changed in ("teh mar kit\nis alot of fun!\n", "\nteh mar kit\nis alot of fun\n"):
        (tmp_path / "a.txt").write_text(changed)
        with pytest.raises(InputError, match="has changed"):
            applied(rows)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"original": "tea"}, "does not have 'tea' at line 1, column 1"),
        ({"line": "99"}, "does not have"),
        ({"line": "1.5"}, "whole number"),
        ({"original": "teh mar"}, "overlaps"),
        ({"replacement": "a\nb"}, "line end"),
        ({"source": "v=1&sha256=0&format=text"}, "another source"),
    ],
)
def test_a_row_that_does_not_fit_is_named(reviewed, applied, change, message):
    first, *rest = reviewed()
    with pytest.raises(InputError, match=rf"saved\.csv:\d: .*{message}"):
        applied([first | change, *rest])


@pytest.mark.parametrize("risky", ["=1+1", "@SUM(A1)", "-x", "+x", "'=x", "true", "007", "1-2", "March 5"])
def test_cells_stay_text_in_a_spreadsheet(tmp_path, make_corrector, applied, risky):
    (tmp_path / "a.txt").write_text(f"{risky} teh {risky}")
    correct_file(make_corrector({"teh": risky}), tmp_path / "a.txt", review=tmp_path / "edits.csv")
    (row,) = csv.DictReader((tmp_path / "edits.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["before"] == row["replacement"] == row["after"] == f"'{risky}"
    assert applied([row]).decode() == f"{risky} {risky} {risky}"


def test_a_list_with_no_rows_left_changes_nothing(tmp_path, reviewed):
    assert reviewed("all is well") == []
    assert apply_review(tmp_path / "edits.csv", tmp_path / "out", tmp_path / "a.txt") == 0
    assert (tmp_path / "out").read_text() == "all is well"


def test_the_page_keeps_text_as_text(tmp_path, corrector):
    (tmp_path / "<b>.txt").write_text("<script>teh</script>")
    correct_file(corrector, tmp_path / "<b>.txt", html=tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert "<del>teh</del><ins>the</ins>" in page
    assert "<script" not in page and "<b>" not in page


def test_a_report_never_replaces_its_source(tmp_path, corrector):
    (tmp_path / "a.csv").write_text("text\nteh\n")
    with pytest.raises(InputError, match="overwritten"):
        correct_file(corrector, tmp_path / "a.csv", review=tmp_path / "a.csv")


def test_places_in_lines_longer_than_the_reading_buffer(tmp_path, corrector, reviewed, applied):
    long = "It is so. " * 6553 + "12345"
    rows = reviewed(f"{long}\r\n{long}{long} teh.\rteh")
    places = [(found.line, found.column) for found in find_edits(corrector, tmp_path / "a.txt")]
    assert places == [(2, 2 * len(long) + 2), (3, 1)]
    assert applied(rows) == (tmp_path / "all-a.txt").read_bytes()
