import numpy as np
import pytest

from rescorer import Corrector, Glossary, Term

FIXED = [
    ("She takes metforman 500 mg twice a day.", "metformin|metoprolol", "She takes metformin 500 mg twice a day."),
    (
        "Our charts all live in graph ana, next to the logs.",
        "Grafana",
        "Our charts all live in Grafana, next to the logs.",
    ),
    ("Our charts all live in graph\xa0ana now.", "Grafana", "Our charts all live in Grafana now."),
    ("Ask steve\xa0voskuil or Steve\xa0Voskil.", "Steve Voskuil", "Ask Steve\xa0Voskuil or Steve\xa0Voskuil."),
    ("It showed a trial fibrillation.", "atrial fibrillation", "It showed atrial fibrillation."),
    ("He takes a torva statin at night.", "atorvastatin", "He takes atorvastatin at night."),
    ("We run it on cooper netties now.", "Kubernetes", "We run it on Kubernetes now."),
    ("Metforman helps.", "metformin", "Metformin helps."),
    ("Ask Mr Voskil about it.", "Steve Voskuil", "Ask Mr Voskuil about it."),
    # Spelled letters, digits and symbols.
    ("Look at the P and L first.", "P&L", "Look at the P&L first."),
    ("The K X nine, the K X 9 and the kx9.", "KX9", "The KX9, the KX9 and the KX9."),
    ("We wrote it in c plus plus, not c.", "C++", "We wrote it in C++, not c."),
    ("The KX nine cut SG and A.", "KX9|SG&A", "The KX9 cut SG&A."),
    ("He joined the u s navy.", "US Navy", "He joined the US Navy."),
    ("They use node J S and G P T four.", "Node.js|GPT-4", "They use Node.js and GPT-4."),
    ("The cream is E forty five.", "E45", "The cream is E45."),
    ("We keep it in PG vector and Mongo DB.", "pgvector|MongoDB", "We keep it in pgvector and MongoDB."),
    # File names and identifiers.
    ("Open package dot json and read me dot M D.", "package.json|README.md", "Open package.json and README.md."),
    ("Run setup dot pie and setup dot P Y.", "setup.py", "Run setup.py and setup.py."),
    ("Add it to notes dot text and dot env.", "notes.txt|.env", "Add it to notes.txt and .env."),
    ("Set user underscore id and API underscore key.", "user_id|API_KEY", "Set user_id and API_KEY."),
    ("It runs on .net now.", ".NET", "It runs on .NET now."),
    # Near misses of a drug.
    ("I use my ventilin inhaler twice a day.", "Ventolin", "I use my Ventolin inhaler twice a day."),
    ("Put some hydrocortison cream on it.", "hydrocortisone", "Put some hydrocortisone cream on it."),
    # Case, accents and endings.
    ("We use MYSQL, N8N and GitHUB.", "MySQL|n8n|GitHub", "We use MySQL, n8n and GitHub."),
    ("ask muller about grafana’s iphones", "Müller|Grafana|iPhone", "ask Müller about Grafana’s iPhones"),
    ("Open graph ana's panels.", "Grafana", "Open Grafana's panels."),
    ("OUR CHARTS LIVE IN GRAPH ANA NOW", "Grafana", "OUR CHARTS LIVE IN GRAFANA NOW"),
    ("She takes metforman and uses graph ana.", "METFORMIN|GRAFANA", "She takes metformin and uses Grafana."),
    ("The price of U B S and nasa.", "PRICE|UBS|NASA", "The price of UBS and NASA."),
    (
        "We met advanced micro devises and A M D.",
        "Advanced Micro Devices (AMD)",
        "We met Advanced Micro Devices and AMD.",
    ),
]
KEPT = [
    ("I left my book on the shelf.", "Bookloom"),
    ("Then we went to the market and came back.", "Thanh|Wendt|Margit|Beck"),
    ("We waited for the night. Flow rates dropped by morning.", "NiteFlo"),
    ("There is too much slack in the rope, and I had no notion why.", "Slack|Notion"),
    ("Our sales force checked the air flow in the duct.", "Salesforce|Airflow"),
    ("Lift doors are closing, and we need a new lift.", "Lyft"),
    ("The lift is broken, and there was a flicker of doubt in her eyes.", "Lyft|Flickr"),
    ("the lift is broken", "Lyft"),
    ("The impl is hardcoded, and struct size is what a mempool needs.", "impl|impls|hardcode|structs|mempools"),
    ("Get an API key and a user id.", "API_KEY|user_id"),
    ("MYSQL SETUP GUIDE\nDo NOT DROP MYSQL tables.", "MySQL"),
    ("Plan B is fine, and so is vitamin D.", "BIS|ISV"),
    ("Give it to us, who need it.", "IT|US|WHO"),
    ("Stop the clonidine and keep the Klonopin at 0.5 mg.", "clonidine|Klonopin"),
    ("Give hydroxyzine, Celexa and escitalopram.", "hydralazine|Celebrex|citalopram"),
    ("Switch her to prednisone or lisinopril.", "prednisolone|fosinopril"),
    ("One dashboard and the webcast's host.", "dashboards|webcasts"),
    ("Zentriva is not Zentrivo.", "Zentriva|Zentrivo"),
    ("The K X five, the KX8 and the K X line.", "KX9"),
    ("A rope 3 m long, or 3m, and 20 cm wide.", "3M|CM"),
    ("Metformin, GRAFANA, C++ and .NET are right.", "metformin|Grafana|C++|C#|.NET"),
    ("NextEra and grafana stay as they are.", "NEXTERA|GRAFANA"),
    ("See grafana.com, `grafana`, /etc/grafana or grafana_url.", "Grafana"),
    ("the graph\nana and the graph, ana", "Grafana"),
    (
        "Wir haben gestern über die grafiken und zentrale einstellungen gesprochen, weil niemand wusste warum.",
        "Grafana|Zentrali",
    ),
]


@pytest.mark.parametrize(("text", "terms", "expected"), FIXED)
def test_terms_are_fixed_once(fix, text, terms, expected):
    assert fix(text, *terms.split("|")) == expected
    assert fix(expected, *terms.split("|")) == expected


@pytest.mark.parametrize(("text", "terms"), KEPT)
def test_right_text_is_kept(fix, text, terms):
    assert fix(text, *terms.split("|")) == text


@pytest.mark.parametrize("mode", ["fast", "two_pass"])
def test_a_name_that_is_always_misheard_is_always_mended(request, mode):
    neural = request.getfixturevalue(mode).neural
    corrector = Corrector(neural is None, "speech", ["Monro"], neural=neural, glossary_only=True)
    text = "Welcome to the Monroe call. I joined Monroe in May. Monroe's stores are busy, and people like Monroe."
    result = corrector.correct(text)
    assert result.text == text.replace("Monroe", "Monro")


def heard(text, *terms, source="speech", **options):
    return Corrector(fast=True, source=source, glossary=terms, glossary_only=True, **options).correct(text).text


def test_a_recogniser_may_put_a_comma_into_a_name():
    text = "Next, Energy Partners raised its dividend."
    assert heard(text, "NextEra Energy Partners") == "NextEra Energy Partners raised its dividend."
    for source in ("typed", None):
        assert heard(text, "NextEra Energy Partners", source=source) == text


@pytest.mark.parametrize("mark", [".", ","])
def test_what_may_part_two_sentences_or_two_names_stays(mark):
    text = f"The question is from Rebecca{mark} Kujava at the bank."
    assert (
        heard(text, "Rebecka Kujawa", min_confidence=0.1) == f"The question is from Rebecka{mark} Kujawa at the bank."
    )


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("We waited for the night. Flow rates dropped.", "Nite Flo"),
        ("Look at the graph, ana said.", "Grafana"),
        ("In the first phase, three of them left.", "Phase III"),
        ("Next; energy partners met, and next (energy partners).", "NextEra Energy Partners"),
    ],
)
def test_other_marks_are_never_crossed(text, term):
    edits = Corrector(True, "speech", [term], min_confidence=0.03, glossary_only=True).correct(text).edits
    assert not [edit for edit in edits if set(edit.original) & set(".,;(")]


@pytest.mark.parametrize(
    ("text", "term"),
    [("Next, energy prices rose again.", "NextEra Energy"), ("Thank you, Roger. Read the slide.", "Rodger Reed")],
)
def test_a_mark_that_is_meant_keeps_its_words(text, term):
    assert heard(text, term) == text


def test_a_long_term_is_found_though_its_sound_was_guessed_badly():
    assert heard("Welcome to the Conical Phillips call.", "Conocophillips") == "Welcome to the Conocophillips call."


def test_a_drug_is_expected_where_drugs_stand():
    assert heard("I'm taking low certain for blood pressure.", "losartan") == "I'm taking losartan for blood pressure."
    text = "When the tide is low certain rocks appear."
    assert heard(text, "losartan") == text


def test_an_everyday_word_may_be_listed_as_a_mishearing(fix):
    assert fix("I came by lift today.", "Lyft") == "I came by lift today."
    assert fix("I came by lift today.", Term("Lyft", mishearings=["lift"])) == "I came by Lyft today."


def test_a_garbled_drug_never_becomes_a_further_one():
    eager = Corrector(True, "speech", ["Diprobase", "ibuprofen"], min_confidence=0.03, glossary_only=True)
    assert "Diprobase" not in eager.correct("That is more than the normal doses of iprofess.").text
    assert eager.correct("Put some diprobess on it.").text == "Put some Diprobase on it."


def test_a_plural_is_kept():
    corrector = Corrector(fast=True, source="speech", glossary=["Grafana"], min_confidence=0.3, glossary_only=True)
    assert corrector.correct("We run two graph annas here.").text == "We run two Grafanas here."


def test_a_recogniser_stresses_nothing():
    corrector = Corrector(fast=True, source="speech", glossary=["Grafana", "nginx", "Sam"], glossary_only=True)
    assert corrector.correct("We run GRAFANA behind NGINX on SAM.").text == "We run Grafana behind nginx on SAM."


@pytest.mark.parametrize("term", ["Monro, Inc.", "Monro Inc", "MONRO INC"])
def test_a_company_has_no_plural(term):
    eager = Corrector(fast=True, source="speech", glossary=[term], glossary_only=True, min_confidence=0.01)
    assert "incs" not in eager.correct("We like Monroe inks and Monroe Inc is growing.").text.lower()


def test_hints_and_mishearings(fix):
    assert fix("I spoke with Neeve today.", "Niamh") == "I spoke with Neeve today."
    assert fix("I spoke with Neeve today.", Term("Niamh", sounds_like=["NEEV"])) == "I spoke with Niamh today."
    assert fix("Restart the engine ex server.", Term("nginx", ["engine ex"])) == "Restart the nginx server."
    assert fix("Then ask clod about it.", Term("Claude", ["clod"])) == "Then ask Claude about it."
    assert fix("It is in the cloud, so ask cloud.", Term("Claude", ["cloud"])) == "It is in the cloud, so ask Claude."
    assert (
        fix("The sequel to it runs on sequel.", Term("SQL", sounds_like=["sequel"])) == "The sequel to it runs on SQL."
    )
    assert fix("Ask Zentriva.", Term("Zentrivo", ["Zentriva"]), "Zentriva") == "Ask Zentriva."


def test_edits_say_what_they_are(corrector):
    (edit,) = corrector.correct("🙂 We use graph ana here.", ["Grafana"]).edits
    assert (edit.start, edit.end, edit.original, edit.kind) == (9, 18, "graph ana", "glossary")
    assert 0.5 < edit.confidence < 1


def test_protected_words_and_recognisers_confidences(corrector, fix):
    text = "We use graph ana here."
    assert fix(text, "Grafana", protected=[(13, 16)]) == text

    def confidence(heard):
        result = corrector.correct(text, ["Grafana"], confidences=[(7, 12, heard), (13, 16, 0.99)])
        return [*result.edits, *result.rejected][0].confidence

    assert confidence(0.2) > confidence(0.8) > confidence(0.99)


def test_general_correction_leaves_terms_alone():
    corrector = Corrector(fast=True, glossary=["Recieve", "wich"])
    assert corrector.correct("I beleive Recieve sells wich.").text == "I believe Recieve sells wich."


def test_texts_of_a_batch_are_independent():
    corrector = Corrector(fast=True, glossary_only=True, glossary=["Grafana", "KX9"])
    texts = ["we use the graph", "ana said so", "", "K X", "nine graph ana", "Grafana " * 50, "the grafanna logs"]
    assert corrector.correct_batch(texts) == [corrector.correct(text) for text in texts]


def test_a_long_list_finds_what_a_short_one_does(fix):
    random = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    made_up = ["".join(word).title() for word in random.choice(syllables, (6000, 4))]
    text = "He takes a torva statin and reads the P and L. " * 2000
    assert fix(text, "atorvastatin", "P&L", *made_up) == "He takes atorvastatin and reads the P&L. " * 2000


def test_the_neural_model_decides_about_everyday_words():
    class Knowing:
        def score(self, texts, context=None):
            return np.array([8.0 * ("on Slack" in text) - 8.0 * ("much Slack" in text) for text in texts])

    corrector = Corrector(neural=Knowing(), glossary_only=True, glossary=["Slack"])
    assert corrector.correct("Ask on slack. There is too much slack.").text == "Ask on Slack. There is too much slack."


def test_exact_terms_for_decoders():
    glossary = Glossary(["P&L", "Slack", Term("Grafana", ["gravana"])])
    assert glossary.find(["the p and l in slack", "graph ana grafana"]) == [
        [(4, 11, "P&L"), (15, 20, "slack")],
        [(10, 17, "Grafana")],
    ]
    assert {(phrase.words, phrase.ordinary) for phrase in glossary.phrases if phrase.written != "P&L"} == {
        (("slack",), True),
        (("grafana",), False),
    }
    assert ("p", "and", "l") in [phrase.words for phrase in glossary.phrases]
    assert Glossary().write_batch(["", "text"]) == ["", "text"]


def test_a_long_term_whose_sound_is_guessed_wrong_still_replaces_a_non_word():
    mending = Corrector(fast=True, source="speech", glossary=["Kubernetes", "Grafana", "Siobhan"])
    assert mending.correct("We run it on cooper netties now.").text == "We run it on Kubernetes now."
