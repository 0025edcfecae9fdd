import gzip
import pickle
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import Glossary, RescorerError, RescorerWarning, Term
from rescorer.errors import InputError, LimitError
from rescorer.glossary import terms
from rescorer.glossary.glossary import glossary_for

TABLE = (Term("Grafana", ("graph ana", "gravana"), ()), Term("Siobhan", (), ("shiv awn",)), Term("Apple, Inc."))


@pytest.fixture
def load(tmp_path):
    def load(content, name="terms.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Glossary.load(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "content",
    [
        "Grafana\nC#\nApple, Inc.\n",
        "\ufeffGrafana\r\n\r\n  C#\xa0\r\nApple,  Inc.",
        "# tools\n- Grafana\n* C#\nGrafana\n3. Apple, Inc.\r",
        '"Grafana",\n"C#",\n"Apple, Inc."\n',
        gzip.compress(b"Grafana\nC#\nApple, Inc.\n", mtime=0),
    ],
)
def test_lists_as_people_save_them(load, content):
    assert [term.text for term in load(content)] == ["Grafana", "C#", "Apple, Inc."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'term,mishearings,sounds_like\nGrafana,graph ana; gravana,\nSiobhan,,shiv awn\n"Apple, Inc.",,\n'),
        (
            "a.CSV",
            "Our terms\n\nSounds Like;TERM;Mishearings\n;Grafana;graph ana|gravana\n;;\nshiv awn;Siobhan\n;Apple, Inc.",
        ),
        (
            "a.txt",
            "term\thint\tmisheard as\nGrafana\t\tgraph ana\nSiobhan\tshiv awn\nGrafana\t\tgravana\nApple, Inc.\n",
        ),
        ("a.csv", 'notes,term,hint,mishearings\nx,Grafana,,graph ana,gravana\n,Siobhan,shiv awn\n,"Apple, Inc."\n'),
    ],
)
def test_tables_as_people_save_them(load, name, content):
    assert load(content, name).terms == TABLE


def test_a_term_may_be_a_column_name(load):
    assert [term.text for term in load("Excel\nWord\nOutlook\n", "a.csv")] == ["Excel", "Word", "Outlook"]


def test_unusable_terms_are_reported_with_their_lines(load):
    with pytest.warns(RescorerWarning, match=r"terms\.txt:2: the term '\*\*\*' is left out"):
        glossary = load(f"Grafana\n***\n東京\n\n{'word ' * 40}\nLoki, Tempo, Mimir\nbell\x07\nKX9\n")
    assert [term.text for term in glossary] == ["Grafana", "KX9"]
    assert [problem.split(":")[1] for problem in glossary.problems] == ["2", "3", "5", "6", "7"]


def test_unusable_rows_and_unnamed_columns_are_reported(load):
    with pytest.warns(RescorerWarning, match=r"(?s)a\.csv:2: .*no term.*a\.csv:3: .*not closed"):
        assert len(load('term,mishearings\n,graph ana\n"Loki,low key\nTempo,\n', "a.csv")) == 1
    with pytest.warns(RescorerWarning, match="only the first column is read"):
        assert load("Grafana,software\n", "a.csv").terms == (Term("Grafana"),)


def test_files_that_are_no_glossary(load, tmp_path):
    with pytest.raises(InputError, match=r"a\.csv:1: no column is called 'term'"):
        load("product,mishearings\nGrafana,graph ana\n", "a.csv")
    with pytest.raises(InputError, match=r"terms\.txt:2: .*--encoding"):
        load(b"Grafana\nM\xfcller\n")
    with pytest.raises(InputError, match="one term a line"):
        load('["Grafana"]', "a.json")
    with pytest.raises(InputError, match="cannot be read"):
        glossary_for(str(tmp_path / "missing.txt"))
    with pytest.warns(RescorerWarning, match="no terms"):
        load("\n")


def test_lists_in_python():
    with pytest.warns(RescorerWarning, match="glossary:2: .*not a string"):
        assert glossary_for(iter(["Loki", None, Term("Tempo", "tem po")])).terms == (
            Term("Loki"),
            Term("Tempo", ("tem po",)),
        )
    assert glossary_for({"b2", "a1"}).terms == (Term("a1"), Term("b2"))
    for wrong in ("Grafana", {"graph ana": "Grafana"}, 7):
        with pytest.raises(InputError):
            Glossary(wrong)


def test_too_many_terms(monkeypatch):
    monkeypatch.setattr(terms, "MAX_TERMS", 10)
    with pytest.raises(LimitError, match="glossary:11"):
        Glossary(f"term{number}" for number in range(10**9))


def test_pickles_alike_used_or_unused():
    glossary = Glossary(TABLE)
    unused = pickle.dumps(glossary)
    assert glossary.write("gravana") == "Grafana"
    assert pickle.dumps(glossary) == unused
    assert pickle.loads(unused).write("gravana") == "Grafana"


PIECES = ["term", "mishearings", "hint", "Ab", "KX", *',;\t"\n\r 9&.()éα<`_#s-İ²東]', "'"]


@settings(derandomize=True, deadline=None, max_examples=250)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["a.txt", "a.csv"]))
def test_any_file_gives_a_working_glossary_or_our_error(accepted, tmp_path_factory, corrector, content, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content.encode())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RescorerWarning)
        try:
            glossary = Glossary.load(path)
        except RescorerError:
            return
    assert all(phrase.words for phrase in glossary.phrases)
    if glossary.terms:
        accepted()
    for edit in corrector.correct(content.lower(), glossary).edits:
        assert content.lower()[edit.start : edit.end] == edit.original != edit.replacement
