from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.checking.projects import Project
from rescorer.checking.word_lists import MAX_LIST_CHARACTERS, MAX_SETTINGS_CHARACTERS
from rescorer.errors import InputError

TEXT = "We recieved the goverment report.\n"
CSPELL = """{ // ours
  "words": ["Recieved", "!goverment",], /* and */ "ignorePaths": ["**/{old,older}/**"], "url": "http://a//b" }"""
SILENCING = [
    {"rescorer.toml": 'accept = ["Recieved"]\nexclude = ["old"]'},
    {
        "rescorer.toml": '\ufeffaccept = "lists/ours.txt"\r\nexclude = "/old/"',
        "lists/ours.txt": "# ours\r\nrecieved\r\n",
    },
    {"pyproject.toml": '[tool.rescorer]\nexclude = ["old/*.md"]', ".rescorer-words": "recieved"},
    {"pyproject.toml": '[tool.codespell]\nignore-words-list = ["ab", "recieved"]\nskip = "./old,*.po"'},
    {"setup.cfg": "[codespell]\nignore-words = words\nskip =\n  old,\n  other", "words": "recieved\n"},
    {".codespellrc": "[codespell]\ncount =\nignore-words-list = ab,recieved\nskip = ./old/*"},
    {"cspell.json": CSPELL},
    {".cspell.yaml": "ignorePaths: [old]\ndictionaryDefinitions:\n- {name: a, path: ./words}", "words": "recieved"},
]


@pytest.mark.parametrize("files", SILENCING, ids=lambda files: next(iter(files)))
def test_words_and_paths_are_silenced_from_any_folder(tree, found, monkeypatch, files):
    tree({"docs/a.md": TEXT, "old/a.md": TEXT} | files)
    assert found() == ["goverment"]
    monkeypatch.chdir("docs")
    assert found("a.md", "../old/a.md") == ["goverment"]


def test_options_add_to_the_nearest_settings(tree, found):
    tree({"rescorer.toml": 'accept = ["recieved"]', "a.md": TEXT, "part/a.md": TEXT})
    tree({"part/rescorer.toml": 'accept = ["goverment"]'})
    assert found() == ["goverment", "recieved"]
    assert found("--accept", "recieved") == ["goverment"]


def test_kinds_phrases_and_ignore_comments(tree, found):
    tree({"a.md": "We recieved it, but it doesnt work.\n\nThe goverment did. <!-- rescorer: ignore -->\n"})
    assert found() == found("--accept", "it does") == ["recieved", "doesnt"]
    assert found("--ignore-kind", "apostrophe") == found("--accept", "it doesnt") == ["recieved"]
    assert found("--min-confidence", "1") == []


def test_a_glossary_and_a_profile(tree, found):
    rescorer.Profile(always=[("e-mail", "email")], accept=["goverment"]).save("house.toml")
    tree({"a.md": "Our charts all live in graph ana. Send the goverment an e-mail.", "terms.csv": "term\nGrafana"})
    tree({"rescorer.toml": 'glossary = "terms.csv"\nprofile = "house.toml"'})
    assert found("a.md", field="replacement") == ["Grafana", "email"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('neural = "someone/model"', "there is no setting called 'neural'"),
        ('review = "out.csv"', "there is no setting called 'review'"),
        ('fast = "yes"', "fast must be true or false"),
        ("min-confidence = 70", "from 0 to 1"),
        ('ignore-kind = ["grammar"]', "among spelling"),
        ('accept = ["words.txt"]', "words.txt: there is no such file"),
        ('glossary = "/dev/zero"', "there is no such file"),
        ("accept = [", "not valid TOML"),
    ],
)
def test_bad_settings_are_named(tree, check, line, cause):
    tree({"rescorer.toml": line, "a.md": TEXT})
    status, out, err = check()
    assert (status, out) == (1, "") and "rescorer.toml: " in err and cause in err


def test_another_tools_broken_file_only_warns(tree, check):
    tree({"cspell.json": "{", "a.md": TEXT})
    _, out, err = check()
    assert "recieved" in out and "warning: " in err and "cspell.json cannot be used" in err


def test_an_accepted_word_is_not_written_through_a_link(tree, check):
    tree({"a.md": TEXT, "elsewhere": "mine"})
    Path(".rescorer-words").symlink_to("elsewhere")
    assert "is a link" in check("--interactive", stdin="a\n")[2] and Path("elsewhere").read_text() == "mine"


@pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SILENCING), st.integers(0, 120), st.integers(0, 6), st.text('[]{}",:=\\\n\0*!/-1a ', max_size=4))
def test_damaged_settings_are_read_or_refused(tmp_path_factory, accepted, files, at, cut, put):
    root = tmp_path_factory.mktemp("project")
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text[:at] + put + text[at + cut :], "utf-8")
    try:
        assert not Project.at(root, {}).excludes(str(root.parent / "a.md"))
    except InputError:
        return
    accepted()


@pytest.mark.parametrize("name", ["rescorer.toml", ".rescorer-words", ".gitignore", "cspell.json"])
def test_a_file_past_its_limit_is_named(tree, check, name):
    most = MAX_LIST_CHARACTERS if name == ".rescorer-words" else MAX_SETTINGS_CHARACTERS
    tree({name: "#" * (most + 1), "a.md": "All is well."})
    problem = check()[2]
    assert name in problem and f"at most {most:,} characters" in problem


@pytest.mark.parametrize("opening", ["/* ", '\\"'])
def test_many_comments_or_strings_that_never_close(tree, check, opening):
    tree({"cspell.json": opening * 300_000, "a.md": "All is well."})
    assert "cspell.json cannot be used" in check()[2]
