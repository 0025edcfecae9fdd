import csv
import re
from pathlib import Path

import pytest

import rescorer
from rescorer import Corrector, Profile
from rescorer.cli.main import run
from rescorer.profiles.changes import Change, Tally

PLACES = ("in the morning", "after lunch", "on most days", "at the weekend", "before the meeting", "during the night")


def pairs(before, after, times=6):
    return [(f"{before} {place}.", f"{after} {place}.") for place in PLACES[:times]]


def corrected(profile, text):
    return Corrector(fast=True, source="speech", profile=profile).correct(text).text


def test_a_recurring_mishearing_is_counted_and_mended():
    profile = rescorer.learn(corrections=pairs("We check the cube control logs", "We check the kubectl logs"))
    assert profile.mishearings == {Change("cube control", "kubectl"): Tally(made=6)}
    assert corrected(profile, "Did you try cube control yet?") == "Did you try kubectl yet?"
    assert "Mishearings (1): cube control → kubectl" in profile.report


def test_a_mishearing_holds_only_in_its_context():
    changed = pairs("I had a lose stool", "I had a loose stool")
    kept = pairs("We never lose money", "We never lose money") + pairs("They lose time", "They lose time")
    profile = rescorer.learn(corrections=changed + kept)
    only = Corrector(fast=True, profile=profile, glossary_only=True)
    assert only.correct("Any lose stool? Did you lose weight?").text == "Any loose stool? Did you lose weight?"


def test_house_style_and_numbers_by_analogy():
    words = {2: "two", 3: "three", 5: "five"}
    numbers = [(f"Okay, we had {digit} calls.", f"OK, we had {word} calls.") for digit, word in words.items()]
    profile = rescorer.learn(corrections=numbers)
    assert corrected(profile, "That is okay for 7 people, or 7.5.") == "That is OK for seven people, or 7.5."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Take fifteen tablets", "Take fifty tablets"),
        ("She can walk", "She can't walk"),
        ("He has hypertension", "He has hypotension"),
        ("Give her ten milligrams", "Give her ten micrograms"),
        ("We saw that he left", "We saw that she left"),
        ("We met on Tuesday", "We met on Thursday"),
        ("The food was terrible", "The food was lovely"),
    ],
)
def test_a_change_of_meaning_never_becomes_a_rule(before, after):
    profile = rescorer.learn(corrections=pairs(before, after))
    assert corrected(profile, f"{before} today.") == f"{before} today."
    assert "Left out, as they change what is said" in profile.report


def test_one_correction_is_no_rule_but_counts_add_up_over_time(tmp_path):
    text, profile = "It is a well known web site.", None
    for number, pair in enumerate(pairs("We open the web site", "We open the website", 2)):
        assert corrected(profile, text) == text
        rescorer.learn(corrections=[pair], profile=profile).save(profile := tmp_path / f"{number}.toml")
    assert corrected(profile, text) == "It is a well known website."


def test_a_text_does_not_count_twice():
    given = pairs("We open the web site", "We open the website", 1)
    profile = rescorer.learn(corrections=given)
    again = rescorer.learn(corrections=given, profile=profile)
    assert again == profile and "nothing new" in again.report


def test_the_reported_gain_is_on_a_part_that_was_not_learned():
    filler = "and then we all went home again because there was nothing else to do"
    early = [(f"{before} {filler}", f"{after} {filler}") for before, after in pairs("It is okay", "It is OK")] * 2
    late = [(f"{before} {filler}", f"{after} {filler}") for before, after in pairs("The web site", "The website", 4)]

    def rates(corrections):
        return [float(rate) for rate in re.findall(r"([\d.]+)%", rescorer.learn(corrections=corrections).report)]

    assert rates(early + early[:4]) == [5.1, 5.1, 0.0]  # four errors in 79 words
    before, _, after = rates(early + late)
    assert before == after > 0


def test_different_texts_are_refused():
    with pytest.raises(rescorer.InputError, match="not one text before and after"):
        rescorer.learn(corrections=[("one small step for a man " * 10, "to be or not to be " * 10)])


def test_rows_deleted_from_a_review_list_are_not_proposed_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("talk.txt").write_text("We recieved the goverment report.\n")
    assert run(["correct", "--fast", "-i", "talk.txt", "--review", "edits.csv", "-o", "unused.txt"]) == 0
    rows = [row for row in csv.reader(Path("edits.csv").read_text("utf-8").splitlines()) if row[4] != "goverment"]
    with open("edits.csv", "w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    assert run(["learn", "--fast", "--reviewed", "edits.csv", "-o", "own.toml"]) == 0
    assert "Turned down (1): goverment → government" in capsys.readouterr().out
    assert corrected("own.toml", "I recieved a goverment letter.") == "I received a goverment letter."


def test_a_list_that_other_options_made_turns_nothing_down(tmp_path):
    (tmp_path / "talk.txt").write_text("We recieved the graph ana report.\n")
    only_terms = Corrector(fast=True, glossary=["Grafana"], glossary_only=True)
    rescorer.correct_file(only_terms, tmp_path / "talk.txt", review=tmp_path / "edits.csv")
    with pytest.warns(rescorer.RescorerWarning, match="other edits"):
        assert not rescorer.learn(reviews=[tmp_path / "edits.csv"], corrector=Corrector(fast=True)).turned_down


def test_a_typo_that_the_editor_overlooked_is_still_mended():
    profile = rescorer.learn(corrections=pairs("We recieved the web site", "We recieved the website"))
    assert corrected(profile, "I recieved it.") == "I received it."


def test_the_command_pairs_folders_by_name_across_formats(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in ("raw", "edited"):
        Path(folder).mkdir()
    for number, (before, after) in enumerate(pairs("We open the web site", "We open the website", 3)):
        Path(f"raw/{number}.srt").write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{before}\n")
        Path(f"edited/{number}.txt").write_text(after)
    assert run(["learn", "--corrected", "raw", "edited", "-o", "own.toml"]) == 0
    assert Profile.load("own.toml").style == {Change("web site", "website"): Tally(made=3)}
    capsys.readouterr()
    assert run(["correct", "--fast", "--profile", "own.toml", "Our web site is down."]) == 0
    assert capsys.readouterr().out == "Our website is down.\n"
    assert run(["learn", "edited/0.txt", "-o", "edited/1.txt"]) == 1  # no profile, so it is not replaced
    assert Path("edited/1.txt").read_text() == "We open the website after lunch."
