import pytest

from rescorer import Corrector, Term
from rescorer.judging.meaning import changes_meaning
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.text.hints import Alternative, Hints

KEPT = [
    ("She has hyperglycaemia after meals.", "hypoglycaemia"),
    ("She has hyperglycemia after meals.", "hypoglycaemia"),
    ("He has hypotension when he stands up.", "hypertension"),
    ("He is asymptomatic today.", "symptomatic"),
    ("The child was afebrile on arrival.", "febrile"),
    ("The pain comes with abduction of the hip.", "adduction"),
    ("It is an intracostal nerve block.", "intercostal"),
    ("He has had dysphasia since the stroke.", "dysphagia"),
    ("She had a colectomy last year.", "colostomy"),
    ("She sounded a little wheezy last night.", "wheeze"),
    ("She has been anaemic for years.", "anaemia"),
    ("He is hypertensive and it is achy.", "hypertension"),
    ("The clot was clotted.", "clotting"),
    ("The namespace is shared.", "namespaces"),
    ("She takes escitalopran every morning.", "citalopram"),
    ("She is on duloxetene for her mood.", "fluoxetine"),
    ("Try antihistamines like cetrazine for the itch.", "Cetraben"),
    ("I use an inhaler for asthma um uh most days", "asthma"),
    ("The impl is too slow.", "impls"),
    ("We met Monro, Inc s team.", "Monro, Inc."),
]


@pytest.fixture(scope="module", params=["fast", "two_pass"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("text", "term"), KEPT)
def test_a_term_never_changes_the_meaning(either, text, term):
    eager = Corrector(either.fast, "speech", [term], min_confidence=0.01, neural=either.neural, glossary_only=True)
    assert eager.correct(text).text == text


def test_a_misspelt_drug_becomes_the_nearest(fast):
    text = "She is on duloxetene for her mood."
    assert fast.correct(text, ["fluoxetine", "duloxetine"]).text == "She is on duloxetine for her mood."


def test_the_user_may_list_what_the_guards_would_forbid(fast):
    assert fast.correct("He has dysphasia.", [Term("dysphagia", ["dysphasia"])]).text == "He has dysphagia."


@pytest.mark.parametrize(
    ("original", "replacement", "kind", "expected"),
    [
        ("ware", "aware", "real-word", False),
        ("relevant", "irrelevant", "real-word", True),
        ("ventilin", "venting", "spelling", True),
        ("no vartis", "Novartis", "glossary", False),
        ("no pain", "Nopan", "glossary", False),
        ("no reflux", "reflux", "glossary", True),
        ("a torva statin", "atorvastatin", "glossary", False),
        ("dispatched", "despatched", "glossary", False),
        ("travelling", "traveling", "glossary", False),
        ("achy", "ache", "glossary", True),
        ("stopped", "stops", "glossary", True),
        ("pyritin", "Piriton", "glossary", False),
        ("cetrazine", "Cetraben", "glossary", True),
        ("security and exchange commission", "Securities and Exchange Commission", "glossary", False),
        ("chief executive officers", "Chief Executive Officer", "glossary", True),
        ("pirates booty", "pirate's booty", "glossary", False),
        ("heart rate's", "heart rates", "glossary", True),
        ("pirate booty", "pirates booty", "glossary", True),
        ("holme", "holmes", "glossary", False),
        ("mempool", "mempools", "glossary", True),
        ("the cooper netties", "Kubernetes", "glossary", True),
        ("struct size", "structs", "glossary", True),
        ("trustless ledger", "trustlessly", "glossary", True),
        ("answer bull", "Ansible", "glossary", False),
        ("hardcoded", "hardcode", "glossary", True),
        ("memoize", "memoized", "glossary", True),
        ("hydrocortison", "hydrocortisone", "glossary", False),
    ],
)
def test_worked_cases(original, replacement, kind, expected):
    assert changes_meaning(original, replacement, kind, None, english_lexicon()) is expected


def test_a_recogniser_may_hear_an_ending_as_is():
    heard = ("energy resource is", "Energy Resources", "glossary")
    assert not changes_meaning(*heard, "speech", english_lexicon())
    assert changes_meaning(*heard, "typed", english_lexicon())


def test_a_spoken_no_is_not_lost(two_pass):
    text = "is there anyone at home with you no okay I should call an ambulance"
    assert Corrector(source="speech", neural=two_pass.neural).correct(text).text == text


@pytest.mark.parametrize(
    ("usual", "other"), [("CPython", "Cython"), ("HTML", "XHTML"), ("IndexSet", "IndexGet"), ("afatinib", "apatinib")]
)
def test_two_names_stay_two(either, usual, other):
    text = f"We like {usual}. We test {usual} daily, and {usual} is quick. Most use {usual}. A few people use {other}."
    assert either.correct(text).text == text


def test_accepted_words_stay_and_attract_nothing():
    corrector = Corrector(fast=True, accept=["Recieved", "impls"])
    assert corrector.correct("It was recieved in teh morning.").text == "It was recieved in the morning."
    assert "impls" not in corrector.correct("The impl is fine.").text


def test_a_rival_gets_its_turn_where_the_format_cannot_hold_the_best(fast):
    text, eager = "She saw the bll there.", Corrector(fast=True, min_confidence=0.05)
    (best,) = eager.correct(text).edits
    (result,) = eager.correct_hinted([(text, Hints(can_hold=lambda edit: edit.replacement != best.replacement))])
    assert [edit.original for edit in result.edits] == ["bll"]
    assert best.replacement not in [edit.replacement for edit in (*result.edits, *result.rejected)]


def test_each_text_of_a_batch_has_its_own_hints(fast):
    text = "The weathr turned bad."
    hinted = [(text, Hints(protected=[(4, 10)])), (None, Hints()), (text, Hints())]
    assert [result and result.text for result in fast.correct_hinted(hinted)] == [text, None, "The weather turned bad."]


def test_a_recognisers_alternative_is_a_candidate(fast):
    hints = Hints(alternatives=[Alternative(15, 20, "states", 0.45)])
    (result,) = fast.correct_hinted([("All the united steak of America.", hints)])
    assert result.text == "All the united states of America."


def test_context_is_read_but_not_edited(fast):
    result = fast.correct("of cake, thanks.", context="I would lik a peace")
    assert result.text == result.original == "of cake, thanks."
    result = fast.correct("peace of cake", context="It was a")
    assert [(edit.start, edit.replacement) for edit in result.edits] == [(0, "piece")]


def test_the_lattice_and_tuning_see_the_glossary():
    corrector, text = Corrector(fast=True, glossary=["Grafana"]), "Our charts all live in graph ana now."
    assert "Grafana" in corrector.lattice(text).words
    weights = corrector.tune([text] * 10, [text] * 10)
    assert weights.report["fitted"]["untuned"] > 0
    assert Corrector(fast=True, glossary=["Grafana"], weights=weights).correct(text).text == text


def test_a_setting_changed_later_takes_effect():
    corrector = Corrector(fast=True)
    corrector.min_confidence = 1
    assert corrector.correct("The weathr turned bad.").edits == []
