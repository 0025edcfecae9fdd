import json
import random

import numpy as np
import pytest

from rescorer.archive import load_archive
from rescorer.judging.network import as_matrix
from rescorer.judging.pieces import CAPITALISED, CASES, LOWER, MIXED, UPPER, Pieces
from rescorer.judging.places import best_neighbour, best_rival
from rescorer.judging.proofreader import KIND, PROOFREADER_FILE, VERSION, proofreader
from rescorer.judging.proposals import PROPOSAL, REAL_WORD, Proposal
from rescorer.lm.networks.subwords import Subwords

VOCABULARY = load_archive(PROOFREADER_FILE, KIND, VERSION).arrays["vocabulary"].tobytes().decode().split("\n")
STORY = "The ferry leaves at noon, and the passengers wait on the quay with there luggage until it comes. "


def edit(text, original, replacement, number=0):
    start = text.rindex(original)
    return Proposal(number, start, start + len(original), replacement, REAL_WORD, 0.0)


def odds(text, original, replacement):
    [view] = proofreader().views([text], [edit(text, original, replacement)])
    return view["starts_wrong"] + min(view["right_start"], view["right_end"])


def test_pieces_are_those_of_wordpiece(tmp_path):
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {piece: number for number, piece in enumerate(VOCABULARY)}}
    steps = {"normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    (tmp_path / "tokenizer.json").write_text(
        json.dumps({"version": "1.0", "added_tokens": [], **steps, "model": model})
    )
    other = Subwords.read(tmp_path / "tokenizer.json")
    text = "Teh resturant doesn't open (until 12:30); x_y's unmemoized Kubernetes-style pods, 東 too!"
    assert [code // CASES for code in Pieces(VOCABULARY).of(text)] == other.encode(text)


def test_each_piece_knows_the_case_of_its_word():
    assert [code % CASES for code in Pieces(VOCABULARY).of("the The THE tHe I")] == [
        *(LOWER, CAPITALISED, UPPER, MIXED, CAPITALISED)
    ]


@pytest.mark.parametrize(
    ("text", "wrong", "right", "rival"),
    [
        ("I love this place, and the soup always taste great.", "taste", "tastes", "paste"),
        ("We drove though the night to get there.", "though", "through", "thought"),
        ("He was the best play on the team last year.", "play", "player", "plays"),
        ("THEY LEFT THERE COATS IN THE HALL", "THERE", "THEIR", "THREE"),
        ("I read it in the news paper today.", "news paper", "newspaper", "new paper"),
    ],
)
def test_it_finds_a_wrong_word_and_names_the_right_one(text, wrong, right, rival):
    assert odds(text, wrong, right) > max(odds(text, wrong, rival) + 2, -2)
    assert odds(text.replace(wrong, right), right, wrong) < -4


def test_a_view_does_not_depend_on_other_texts_or_on_threads():
    shuffler, words = random.Random(1), (STORY * 8).split()
    texts = [" ".join(words[start : start + shuffler.randint(1, 120)]) + " there" for start in range(25)]
    edits = [edit(text, "there", "their", number) for number, text in enumerate(texts)]
    alone = np.concatenate([proofreader().views(texts, [one], 1) for one in edits])
    assert np.array_equal(proofreader().views(texts, edits, 3), alone)


def test_every_edit_of_a_long_text_is_read_in_its_own_surroundings():
    text = STORY * 40
    starts = [start for start in range(len(text)) if text.startswith(("there ", "noon,"), start)]
    spans = [(start, start + 5, "their") if text[start] == "t" else (start, start + 4, "none") for start in starts]
    views = proofreader().views([text], [Proposal(0, *span, REAL_WORD, 0.0) for span in spans])
    assert (views["starts_wrong"] > 0).tolist() == [replacement == "their" for _, _, replacement in spans]


@pytest.mark.parametrize("text", ["é̀ form", "x" * 5000 + " form", "\ud800 form", "form " + "-" * 500, "a­form"])
def test_odd_characters_give_finite_views(text):
    assert np.isfinite(as_matrix(proofreader().views([text], [edit(text, "form", "from")]))).all()


def test_what_is_remembered_is_not_read_again(monkeypatch):
    texts, memory = [STORY, "It is over there.", STORY], {}
    edits = [edit(text, "there", "their", number) for number, text in enumerate(texts)]
    views = proofreader().views(texts, edits, memory=memory)
    assert len(memory) == 2 and views[0] == views[2] != views[1]
    monkeypatch.setattr(proofreader(), "_session", None)
    assert np.array_equal(proofreader().views(texts, edits, memory=memory), views)


def test_rivals_and_neighbours_are_those_of_a_plain_search():
    draws, places = np.random.default_rng(1), np.zeros(200, PROPOSAL)
    places["text"], places["start"] = np.repeat([0, 1], 100), np.sort(draws.integers(0, 600, (2, 100))).ravel()
    places["end"], values = places["start"] + draws.integers(1, 12, 200), draws.random(200, np.float32)
    text, start, end = (places[name][:, None] for name in ("text", "start", "end"))
    near = (text == text.T) & (abs(start - start.T) <= 45) & ~np.eye(200, dtype=bool)
    overlap = (start < end.T) & (end > start.T)
    assert np.array_equal(best_rival(places, values, 0), (values * (near & overlap)).max(1))
    assert np.array_equal(best_neighbour(places, values, 0), (values * (near & ~overlap)).max(1))
