"""No option or argument is dropped in silence."""

from pathlib import Path

import pytest

from rescorer.cli.main import run


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("Grafana\n")
    Path("b.csv").write_text("term,mishearings\nKubernetes,cooper netties\n")


def test_every_glossary_is_used_and_none_is_overwritten(capsys):
    command = ["correct", "--fast", "--glossary", "a", "--glossary", "b.csv", "open graphana on cooper netties"]
    assert run(command) == 0
    assert capsys.readouterr().out == "open Grafana on Kubernetes\n"
    assert run([*command, "-o", "a"]) == 1
    assert Path("a").read_text() == "Grafana\n"


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("correct --lm a --lm=b.csv text", "--lm"),
        ("rescore -o x --output y", "-o / --output"),
        ("lm train a -o x --order 2 --order 3", "--order"),
    ],
)
def test_a_second_value_is_refused(command, option, capsys):
    assert run(command.split()) == 2
    assert f"{option} takes one value" in capsys.readouterr().err


def test_a_repeated_flag_and_text_that_looks_like_options_pass(capsys):
    assert run(["lm", "score", "--end", "--end", "--", "--lm", "x", "--lm", "y"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 4


def test_the_name_of_a_file_is_not_scored_as_text(capsys):
    assert run(["lm", "score", "b.csv"]) == 2
    assert "use -i b.csv" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["correct --fast -i c.csv", "correct -i \x1b]0;.txt", "lm convert a x \x1b]0;"])
def test_errors_show_control_codes_as_text(command, capsys):
    Path("c.csv").write_text("id,b,\x1b]0;\n1,2,3\n")
    assert run(command.split()) != 0
    said = capsys.readouterr().err
    assert "\\x1b]0;" in said and "\x1b" not in said
