import os
import stat
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer import Corrector, InputError, Profile
from rescorer.profiles import storage
from rescorer.profiles.changes import Change, Tally

OWN = """# Agreed with the editors
version = 1
terms = ["Grafana"]
always = [{ from = "e mail", to = "email" }]  # since May
never = [{ from = "teh" }]
"""
LEARNED = """
[learned]
mishearings = [{ from = "sequel", to = "SQL", before = "server", made = 5, kept = 0 }]
style = [{ from = "okay", to = "OK", made = 9, kept = 1, other = 2 }]
turned_down = [{ from = "impl", to = "imply", after = "the", made = 0, kept = 1 }]
sources = ["0123456789abcdef"]

[learned.names]
Zentrivo = 4
"Anna Voskuil" = 2
"""
EXPECTED = Profile(
    terms=["Grafana"],
    always={"e mail": "email"},
    never=[("teh", "")],
    mishearings={Change("sequel", "SQL", before="server"): Tally(5)},
    style={Change("okay", "OK"): Tally(9, 1, 2)},
    turned_down={Change("impl", "imply", "the"): Tally(0, 1)},
    sources=["0123456789abcdef"],
    names={"Zentrivo": 4, "Anna Voskuil": 2},
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("profiles") / "own.toml"


def loaded(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Profile.load(path)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
def test_a_file_as_editors_save_it(path, saved):
    assert loaded(path, saved(OWN + LEARNED)) == EXPECTED


def test_learning_more_keeps_the_users_part_to_the_letter(path):
    rescorer.learn(["We asked Zentrivo about it."], profile=loaded(path, OWN + LEARNED)).save(path)
    assert path.read_text("utf-8").startswith(OWN)
    assert Profile.load(path).names["Zentrivo"] == 5


def test_rules_that_a_program_changed_are_saved(path):
    replace(loaded(path, OWN), accept=["impl"]).save(path)
    assert (Profile.load(path).accept, Profile.load(path).terms) == (("impl",), ("Grafana",))


@settings(max_examples=50)
@given(st.dictionaries(st.text(min_size=1), st.integers(0, 99), max_size=3), st.lists(st.text(), max_size=3))
def test_any_words_come_back(path, names, accept):
    profile = replace(EXPECTED, names=names, accept=accept)
    profile.save(path)
    assert Profile.load(path) == profile


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Grafana\nKubernetes\n", r"own.toml.*1.*not a profile"),
        ('terms = ["Grafana"]', "`version = 1` is missing"),
        ("version = 2", "needs a newer rescorer"),
        ("version = 1\n\nallways = []", r"own.toml.*3.*not 'allways'"),
        ('version = 1\nalways = [{ from = "a" }]', "needs both `from` and `to`"),
        ('version = 1\nalways = ["a -> b"]', "holds rules such as"),
        ('version = 1\n[learned]\nalways = [{ from = "a", to = "b" }]', "your own rules go above it"),
        (OWN + LEARNED + 'always = [{ from = "a", to = "b" }]', "your own rules go above"),
        (OWN + "[learned.names]\nZentrivo = -1", r"7.*whole number"),
        ('version = 1\nterms = ["Müller"]'.encode("cp1252"), r"2.*save it as UTF-8"),
        ("version = 1\nterms = " + "[" * 5000, "not a profile"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_mistake_is_named(path, content, message):
    with pytest.raises(InputError, match=message):
        loaded(path, content)


def test_a_file_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_CHARACTERS", 100)
    with pytest.raises(rescorer.LimitError, match="at most 100 characters"):
        loaded(path, OWN)


@settings(max_examples=300)
@given(
    st.integers(0, len(OWN + LEARNED)),
    st.integers(0, 8),
    st.text('"=,{}[]\n -%.0e\\é', max_size=3) | st.sampled_from(["true", '""', "1.5", '" "', "\\u0000"]),
)
def test_a_damaged_file_works_or_is_refused(path, accepted, place, lost, added):
    text = OWN + LEARNED
    with suppress(InputError), pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *given, **named: None)
        profile = loaded(path, text[:place] + added + text[place + lost :])
        result = Corrector(fast=True, profile=profile).correct("Okay, e mail teh impl to the sequel server.")
        assert result.text.endswith(".")
        profile.save(path)
        assert Profile.load(path) == profile
        accepted()


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_profile_is_as_private_as_its_documents(tmp_path):
    (tmp_path / "secret.txt").write_text("We will buy Zentrivo in May.")
    (tmp_path / "secret.txt").chmod(0o600)
    rescorer.learn([tmp_path / "secret.txt"]).save(tmp_path / "new.toml")
    assert stat.S_IMODE((tmp_path / "new.toml").stat().st_mode) == 0o600
