"""What a user writes into a profile, wherever a profile is taken."""

import pickle

import pytest

import rescorer
from rescorer import Corrector, Profile
from rescorer.cli.main import run


def corrected(text, markup=None, **fields):
    return Corrector(fast=True, profile=Profile(**fields)).correct(text, markup=markup).text


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        (("e mail", "email"), "E mail me, or send an e mail.", "Email me, or send an email."),
        (("e mail", "email"), "PLEASE SEND AN E MAIL TODAY", "PLEASE SEND AN EMAIL TODAY"),
        (("colour", "color"), "The colour of `colour` at a.org/colour", "The color of `colour` at a.org/colour"),
        (("cat", "dog"), "A cat in the catalogue.", "A dog in the catalogue."),
        (("not", "now"), "It is not open.", "It is now open."),
        (("um", ""), "Um, we have, um, two of them.", "We have, two of them."),
        (("patients", "patience", "your"), "Your patients help our patients.", "Your patience help our patients."),
        (("sequel", "SQL", "", "server"), "The sequel runs on sequel server.", "The sequel runs on SQL server."),
        (("web site", "website"), "On the web. Site visits rose.", "On the web. Site visits rose."),
    ],
)
def test_a_rule_always_applies(rule, text, expected):
    assert Corrector(fast=True, profile=Profile(always=[rule]), glossary_only=True).correct(text).text == expected


def test_rules_do_not_feed_each_other():
    assert corrected("The cat saw the dog.", always={"cat": "dog", "dog": "cat"}) == "The dog saw the cat."


def test_a_rule_reaches_only_prose():
    source = "sky.colour_of = 1  # the colour of the sky\n"
    assert corrected(source, "python", always={"colour": "hue"}) == source.replace("the colour", "the hue")


@pytest.mark.parametrize("rule", [("recieved", ""), ("recieved", "received"), ("", "received"), ("we recieved", "")])
def test_a_rule_forbids_an_edit(rule):
    assert corrected("We recieved teh report.", never=[rule]) == "We recieved the report."


def test_a_ban_holds_only_in_its_context():
    text = "We recieved it. They recieved it."
    assert corrected(text, never=[("recieved", "", "we")]) == "We recieved it. They received it."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Um, e mail it today.", "Email it today."),
        ("Um, um, um, so we left.", "So we left."),
        ("Um, um, e mail it.", "Email it."),
        ("Um, i phone sales rose.", "iPhone sales rose."),
        ("Um, um.", "Um."),
    ],
)
def test_a_rule_holds_for_the_word_that_takes_a_dropped_ones_capital(text, expected):
    profile = rescorer.Profile(always={"um": "", "e mail": "email", "i phone": "iPhone"})
    assert rescorer.Corrector(fast=True, profile=profile).correct(text).text == expected


def test_terms_and_accepted_words():
    text = "We recieved the graph ana charts."
    assert corrected(text, terms=["Grafana"], accept=["recieved"]) == "We recieved the Grafana charts."


@pytest.mark.parametrize("fields", [{"always": ["cat"]}, {"always": [("", "dog")]}, {"terms": "Grafana"}])
def test_a_bad_rule_is_refused(fields):
    with pytest.raises(rescorer.InputError):
        Profile(**fields)


def test_a_corrector_carries_its_profile_through_a_pickle(tmp_path):
    Profile(always={"cat": "dog"}).save(tmp_path / "own.toml")
    packed = pickle.dumps(Corrector(fast=True, profile=tmp_path / "own.toml"))
    (tmp_path / "own.toml").unlink()
    assert pickle.loads(packed).correct("The cat sat.").text == "The dog sat."


def test_dropped_words_and_line_ends_survive_a_review_list(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"We, um, grew by 20 percent on the world\r\nwide web.\r\n")
    rules = Profile(always={"um": "", "percent": "%", "world wide web": "open web"})
    rescorer.correct_file(Corrector(fast=True, profile=rules), tmp_path / "a.txt", review=tmp_path / "edits.csv")
    rescorer.apply_review(tmp_path / "edits.csv", tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_bytes() == b"We, grew by 20% on the open\r\nweb.\r\n"


def test_check_reports_a_rule_and_obeys_a_ban(tmp_path):
    (tmp_path / "a.md").write_text("We recieved the web site, and teh `web site` too.\n")
    Profile(always={"web site": "website"}, never=[("recieved", "")]).save(tmp_path / "own.toml")
    run(["check", "--fast", "--write", "--profile", str(tmp_path / "own.toml"), str(tmp_path / "a.md")])
    assert (tmp_path / "a.md").read_text() == "We recieved the website, and the `web site` too.\n"


def test_combine_follows_the_rules_also_in_words_from_others():
    first = "We opened free factories last year. The web site is new."
    other = "We opened three factories last year. The web site is new."
    styled = Corrector(fast=True, profile=Profile(always={"web site": "website", "three": "3"}))
    assert styled.combine([first, other, other]).text == "We opened 3 factories last year. The website is new."
    assert Corrector(fast=True, profile=Profile(never=[("free", "three")])).combine([first, other, other]).text == first


def test_a_ranker_favours_learned_names_and_follows_the_rules():
    hypotheses = [("we use central on the web site", -4.0), ("we use zentrivo on the web site", -4.2)]
    profile = Profile(names={"Zentrivo": 5}, always={"web site": "website"})
    assert rescorer.Rescorer(fast=True).rescore(hypotheses)[0].text == hypotheses[0][0]
    assert rescorer.Rescorer(fast=True, profile=profile).rescore(hypotheses)[0].text == "we use Zentrivo on the website"
    only_rules = rescorer.Rescorer(fast=True, profile=Profile(always={"web site": "website"}))
    assert only_rules.rescore(hypotheses)[0].text == "we use central on the website"
