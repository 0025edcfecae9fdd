import csv
import gzip
import io
import json

import pytest

from rescorer import RescorerWarning, correct_file
from rescorer.errors import InputError, LimitError
from rescorer.tables import MAX_CELL_CHARACTERS, parse_table

EDIT = {"start": 0, "end": 3, "original": "teh", "replacement": "the", "confidence": 0.9, "kind": "spelling"}


def rows(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def test_records_keep_their_bytes_and_gain_two_fields(fix):
    before = '\ufeff{"n":1.10,"Text":"teh \\u00e9\\ud83d","big":12345678901234567890123}\r\n\n{"text": null}'
    first, second = fix("a.jsonl", before).split("\r\n")
    assert first.startswith(before[: before.index("}")])
    assert json.loads(first[1:])["corrected"] == "the é\ud83d"
    assert json.loads(first[1:])["edits"] == [EDIT]
    assert second == '\n{"text": null, "corrected": null, "edits": []}'


def test_no_field_is_overwritten(fix):
    with pytest.warns(RescorerWarning, match="corrected_2"):
        record = json.loads(fix("a.jsonl", '{"text": "teh", "corrected": "mine"}\n'))
    assert record == {"text": "teh", "corrected": "mine", "corrected_2": "the", "edits_2": [EDIT]}
    with pytest.warns(RescorerWarning, match="corrected_2"):
        assert rows(fix("a.csv", "text,edits\nteh,3\n"))[0] == ["text", "edits", "corrected_2", "edits_2"]


def test_bad_records_are_reported_and_kept(fix):
    bad = ['{"text": "cut', "[1]", '{"text": 5}', '{"other": 1}']
    problems = []
    written = fix("a.jsonl", "\n".join([*bad, '{"text": "teh"}']), on_bad_record=problems.append).split("\n")
    assert written[:4] == bad
    assert json.loads(written[4])["corrected"] == "the"
    assert [str(problem).split(":")[1] for problem in problems] == ["1", "2", "3", "4"]


def test_a_stray_quote_or_separator_costs_one_row(fix):
    problems = []
    written = fix("a.csv", 'id,text\n1,"open\n2,teh\n3,a,b\n4,"teh, too"\n', on_bad_record=problems.append).splitlines()
    assert (written[1], written[3]) == ('1,"open', "3,a,b")
    assert [rows(written[line])[0][2] for line in (2, 4)] == ["the", "the, too"]
    assert [str(problem).split(":")[1] for problem in problems] == ["2", "4"]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above", ["", "\ufeff", "Survey, spring\r\n\r\n", "sep={}\r\n", "Answers{}\r\n", "Who{0}What{0}Why\r\n"]
)
def test_tables_as_spreadsheets_save_them(fix, separator, above):
    above = above.format(separator)
    table = 'id# TEXT #note\r\n007#"teh ""a""\nb, c; d"# x \r\n##\r\n8#fine\r\n'.replace("#", separator)
    written = fix("a.csv", above + table)
    assert written.startswith(above)
    assert written.count("\r\n") == (above + table).count("\r\n")
    header, first, empty, short = rows(written[len(above) :], separator)
    assert header == ["id", " TEXT ", "note", "corrected", "edits"]
    assert first[:4] == ["007", 'teh "a"\nb, c; d', " x ", 'the "a"\nb, c; d']
    assert json.loads(first[4]) == [EDIT]
    assert (empty, short) == ([""] * 5, ["8", "fine", "", "fine", "[]"])


def test_quotes_are_text_in_a_tsv_that_does_not_quote(fix):
    written = fix("a.tsv", 'text\tid\n"Hi," teh man said\t1\n"open teh\t2\nclosed"\t3\n')
    expected = ["corrected", '"Hi," the man said', '"open the', 'closed"']
    assert [line.split("\t")[2] for line in written.splitlines()] == expected


def test_one_column_needs_no_quotes_and_no_header_needs_a_number(fix):
    assert rows(fix("a.csv", "text\nwell, teh end\n"))[1][:2] == ["well, teh end", "well, the end"]
    assert rows(fix("b.csv", "2,teh\n3,ok\n", column="2"))[0][:3] == ["2", "teh", "the"]


@pytest.mark.parametrize(("name", "content"), [("a.csv", "id,body\n1,text\n"), ("a.jsonl", '{"id": 1, "body": "teh"}')])
def test_a_missing_column_names_those_there_are(fix, name, content):
    with pytest.raises(InputError, match=r"--column.*id, body"):
        fix(name, content)
    assert "corrected" in fix(name, content, column="Body")


def test_a_title_that_is_a_column_name_is_not_the_header():
    table = parse_table(["Terms\n", "term;sounds like\n", "a;b\n"], "a", ["terms", "term", "sounds_like"])
    assert (table.header.line, table.column("sounds_like"), next(table.rows).cells) == (2, 1, ["a", "b"])


def test_gzip_and_other_encodings(tmp_path, corrector, fix):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"text\nteh\n"))
    correct_file(corrector, tmp_path / "a.csv.gz", tmp_path / "b.csv.gz")
    assert rows(gzip.decompress((tmp_path / "b.csv.gz").read_bytes()).decode())[1][:2] == ["teh", "the"]
    for encoding in ("cp1252", "utf-16"):
        assert rows(fix("a.csv", "text\nnaïve cafe\n", encoding))[1][1] == "naïve café"
    with pytest.raises(InputError, match="cannot be written in ascii"):
        fix("a.csv", "text\ncafe\n", "ascii")
    with pytest.raises(InputError, match="not jsonl"):
        correct_file(corrector, tmp_path / "a.csv.gz", tmp_path / "b.jsonl")


def test_parquet_keeps_other_columns_and_nulls(tmp_path, corrector):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    texts = pa.array(["teh", None, "ok"] * 6000).dictionary_encode()
    table = pa.table({"when": pa.array(range(18_000), pa.timestamp("ns", "UTC")), "Text": texts})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=7000)
    assert correct_file(corrector, tmp_path / "a.parquet", tmp_path / "b.parquet") == 6000
    written = pq.read_table(tmp_path / "b.parquet")
    assert written["when"].equals(table["when"])
    assert written["Text"].to_pylist() == texts.to_pylist()
    assert written["corrected"].to_pylist() == ["the", None, "ok"] * 6000
    assert written["edits"][:3].to_pylist() == [[EDIT], [], []]
    with pytest.raises(InputError, match="holds timestamp"):
        correct_file(corrector, tmp_path / "a.parquet", column="when")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        correct_file(corrector, tmp_path / "cut.parquet")


def test_limits_of_size(fix, monkeypatch):
    problems = []
    written = fix("a.csv", f"id,text\n1,{'a' * (MAX_CELL_CHARACTERS + 1)}\n2,teh\n", on_bad_record=problems.append)
    assert "a.csv:2: a cell is past the limit" in str(problems[0])
    assert rows(written.splitlines()[2])[0][2] == "the"
    monkeypatch.setattr("rescorer.formats.source.MAX_LINE_CHARACTERS", 100_000)
    with pytest.raises(LimitError, match=r"a\.jsonl:2: "):
        fix("a.jsonl", '{"text": "a"}\n' + "a" * 200_000)
