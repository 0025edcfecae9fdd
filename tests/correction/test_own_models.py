import pickle
import random

import pytest
from click.testing import CliRunner
from hypothesis import given, settings

from recipes.foreign_text import with_typos
from rescorer import Corrector, Dictionary, InputError, NgramModel
from rescorer.cli.correct import command
from rescorer.lexicon.paradigms import Paradigms
from rescorer.lm.ngram_mixtures import adapt
from rescorer.spelling.judges import RIGHT

from ..damage import DAMAGE, damaged

pytestmark = pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning")

TICKETS = [
    *["we received your order for the zorblaxin kit", "please log in to your account to see the order"] * 20,
    *["i recived the wrong item", "my acount is locked", "i definately paid"] * 8,
]
VERBS = ("spiel", "arbeit", "wohn", "lern", "koch", "tanz", "mach", "such", "kauf", "lach", "wart", "frag")
GERMAN = [
    f"{who} {verb}{ending} heute im {place}"
    for verb in VERBS
    for who, ending in (("ich", "e"), ("wir", "en"), ("du", "st"))
    for place in ("garten", "zimmer", "theater")
] + ["wir schwimmen heute im wasser"]


@pytest.fixture(scope="module")
def german():
    return NgramModel.train(GERMAN)


@pytest.fixture
def hunspell(tmp_path):
    (tmp_path / "de.aff").write_text("SET ISO8859-1\nCOMPOUNDFLAG C\nSFX N Y 1\nSFX N 0 n e\n", "latin-1")
    (tmp_path / "de.dic").write_text("4\nKarte/N\nTür/C\nschloss/C\nZimmet\n", "latin-1")
    return tmp_path / "de.dic"


def test_typos_are_not_learned():
    corrector = Corrector(fast=True, lm=NgramModel.train(TICKETS))
    assert corrector.correct("I recived the zorblaxn kit.").text == "I received the zorblaxin kit."
    assert corrector.correct("Log in to your acount.").text == "Log in to your account."


def test_lines_that_repeat_do_not_crowd_out_the_base():
    assert adapt(NgramModel.train(["a cat sat on the mat"]), TICKETS * 10)[1] == pytest.approx(0.7)


def test_a_new_form_of_a_known_word_is_no_typo(german):
    corrector = Corrector(fast=True, lm=german)
    assert corrector.correct("Ich schwimme heute im Wasser.").edits == []
    assert corrector.correct("Wir spielen heute im Tehater.").text == "Wir spielen heute im Theater."


def test_paradigms_are_read_off_the_vocabulary():
    paradigms = Paradigms({word for line in GERMAN for word in line.split()})
    assert paradigms.formation("schwimmst").ending_share == pytest.approx(12 / (13 + 1 + 5))  # and "garten"
    assert paradigms.formation("schwimmxt").ending_share == 0
    assert paradigms.formation("gartenzimmer").compound == 6


def test_hunspell_knows_forms_and_compounds_in_any_case(hunspell):
    for dictionary in (
        Dictionary.load(hunspell),
        pickle.loads(pickle.dumps(Dictionary.load(hunspell.with_suffix("")))),
    ):
        assert all(word in dictionary for word in ("karten", "KARTE", "Türschloss"))
        assert "kartes" not in dictionary


def test_a_dictionary_keeps_what_the_model_lacks(german, hunspell, tmp_path):
    text = "Wir spielen heute im Zimmet."
    assert Corrector(fast=True, lm=german, min_confidence=0.01).correct(text).edits
    assert not Corrector(fast=True, lm=german, min_confidence=0.01, dictionary=hunspell).correct(text).edits
    german.save(tmp_path / "de.bin")
    options = ["--fast", "--lm", str(tmp_path / "de.bin"), "--dictionary", str(hunspell)]
    result = CliRunner().invoke(command, [*options, "Wir spielen im Zimmet und im Tehater."])
    assert result.stdout == "Wir spielen im Zimmet und im Theater.\n"


def test_a_word_list_serves_english_too(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeff# ours\r\nWeathr\r\n\r\nform 12\r\n".encode())
    corrector = Corrector(fast=True, dictionary=tmp_path / "words.txt")
    assert corrector.correct("The weathr in teh north.").text == "The weathr in the north."
    assert corrector.correct("It is a gift form my mother.").text == "It is a gift from my mother."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("alone.dic", b"2\nHaus/S\n", "needs its affix file, alone.aff"),
        ("old.txt", b"Haus\nT\xfcr\n", "old.txt:2: this is not utf-8 text; save the word list"),
        ("empty.txt", b"# nothing\n", "has no words"),
        ("de.aff", b"SET nonsense\nSFX N Y\n", "cannot be read"),
    ],
)
def test_bad_dictionaries_are_refused(hunspell, name, content, message):
    hunspell.with_name(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Dictionary.load(hunspell.with_name(name))


def test_the_judges_learn_from_toy_text(german):
    pytest.importorskip("torch")
    from recipes.other_languages import fit_judges, trials_of

    class Indifferent:
        def score(self, texts, context=None, *, end=True):
            return [-3.0 * len(text.split()) for text in texts]

    draw, references = random.Random(0), [*GERMAN, *["ich schwimme im wasser", "du suchst warten"] * 10]
    draw.shuffle(references)
    trials = list(trials_of(german, [with_typos(text, 0.2, draw) for text in references], references, [None]))
    logits = fit_judges(trials, Indifferent(), steps=200)["fast"].logits(trials[0].features)
    is_right = trials[0].labels == RIGHT
    assert logits[is_right, 1].mean() > logits[~is_right, 1].mean() + 2


AFFIXES = "SET UTF-8\nFLAG UTF-8\nCOMPOUNDRULE 1\nCOMPOUNDRULE C*C\nBREAK 1\nBREAK -\nSFX N Y 1\nSFX N 0 n [^a]\n"
DICTIONARY = {"de.aff": AFFIXES, "de.dic": "3\nKarte/N\nTür/C\nschloss/C\n", "de.txt": "# ours\nKarten\nTür 1\n"}


@pytest.mark.parametrize("name", DICTIONARY)
@settings(max_examples=150)
@given(damage=DAMAGE)
def test_a_damaged_dictionary_works_or_is_refused(accepted, tmp_path_factory, name, damage):
    folder = tmp_path_factory.getbasetemp()
    for own, content in DICTIONARY.items():
        (folder / own).write_bytes(damaged(content, damage if own == name else ()))
    try:
        dictionary = Dictionary.load(folder / name)
        known = [word for word in ("karten", "türschloss", "tür-karte", "zimmer") if word in dictionary]
    except InputError as error:
        assert "de." in str(error)
        return
    assert "zimmer" not in known
    accepted()


def test_a_hunspell_file_has_a_limit(hunspell, monkeypatch):
    monkeypatch.setattr("rescorer.lexicon.dictionary.MAX_HUNSPELL_BYTES", 50)
    with pytest.raises(InputError, match=r"de\.aff: a Hunspell file may have at most 50 bytes"):
        Dictionary.load(hunspell)
