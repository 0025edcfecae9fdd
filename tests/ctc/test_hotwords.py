import itertools

import pytest

from rescorer import CtcDecoder, Profile, RescorerWarning, Weights

ZENTRIVO = [
    *"we|use|",
    {"c": 0.7, "z": 0.3},
    *"entr",
    {"a": 0.8, "i": 0.2},
    {"l": 0.8, "v": 0.2},
    {"<pad>": 0.8, "o": 0.2},
]


def test_a_term_is_heard_and_written_with_its_capitals(frames, letters):
    assert CtcDecoder(letters, fast=True).decode(frames(ZENTRIVO))[0].text == "we use central"
    with pytest.warns(RescorerWarning, match=r"\?\?"):
        decoder = CtcDecoder(letters, fast=True, glossary=["Zentrivo", "???"])
    best = decoder.decode(frames(ZENTRIVO))[0]
    assert best.text == "we use Zentrivo" and best.features["glossary"] > 0


def test_only_the_whole_phrase_earns_the_boost(frames, letters):
    decoder, off = CtcDecoder(letters, fast=True, glossary=["bank of Elbonia"]), [*"of", {"f": 0.6, "<pad>": 0.4}]
    assert decoder.decode(frames([*"the|bank|", *off, *"|elbonia"]))[0].text == "the bank of Elbonia"
    ranked = decoder.decode(frames([*"turn|it|", *off, *"|now"]))
    assert ranked[0].text == "turn it off now" and not any(h.features["glossary"] for h in ranked)


def test_a_huge_weight_leaves_no_stub(frames, letters):
    weights = Weights("ctc", {"first_pass": 1, "ngram": 0.5, "unknown": -5, "spelling": 0.3, "glossary": 1000})
    decoder = CtcDecoder(letters, fast=True, glossary=["Zentrivo"], weights=weights)
    assert decoder.decode(frames(ZENTRIVO[:-1], floor=1e-30))[0].text in ("we use central", "we use Zentrivo")


def test_silence_stays_silent(frames, letters):
    decoder = CtcDecoder(letters, fast=True, glossary=["Zentrivo", "Xi"])
    assert decoder.decode(frames(["<pad>"] * 50, floor=1e-4))[0].text == ""


def test_no_term_of_a_long_list_is_dropped(frames, letters):
    terms = ["".join(parts).capitalize() + "ka" for parts in itertools.product("bdgklmnprs", "aeiou", repeat=2)]
    decoder = CtcDecoder(letters, fast=True, glossary=terms)
    for term in terms[::499]:
        assert decoder.decode(frames(f"ask|{term.lower()}"))[0].features["glossary"] > 0


def test_words_merged_into_a_term_take_first_start_and_last_end(frames, letters):
    best = CtcDecoder(letters, fast=True, glossary=["Grafana"]).decode(
        frames("open|the|graph|ana|dashboard", floor=1e-12)
    )[0]
    assert [(word.text, word.start, word.end) for word in best.words[2:]] == [
        ("Grafana", 18, 35),
        ("dashboard", 38, 55),
    ]


def test_a_glossary_given_with_a_call_serves_that_call_alone(frames, letters):
    decoder, spoken = CtcDecoder(letters, fast=True, glossary=["Grafana"]), frames(ZENTRIVO)
    expected = CtcDecoder(letters, fast=True, glossary=["Zentrivo"]).decode(spoken)
    assert decoder.decode(spoken, glossary=["Zentrivo"]) == expected
    assert decoder.decode_batch([spoken] * 2, glossary=["Zentrivo"]) == [expected] * 2
    assert decoder.decode(spoken)[0].text == "we use central"


def test_a_profiles_names_are_heard_too(frames, letters):
    decoder = CtcDecoder(letters, fast=True, profile=Profile(names={"Zentrivo": 3}, always={"use": "run"}))
    assert decoder.decode(frames(ZENTRIVO))[0].text == "we run Zentrivo"


@pytest.mark.parametrize("spoken", ["um|we|go", "we|um|go", "we|go|um"])
def test_a_dropped_word_leaves_the_others_their_frames(frames, letters, spoken):
    best = CtcDecoder(letters, fast=True, profile=Profile(always={"um": ""})).decode(frames(spoken))[0]
    assert best.text == "we go" and [word.text for word in best.words] == ["we", "go"]
