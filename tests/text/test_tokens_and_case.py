import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.markup.guessing import guess_markup
from rescorer.text import tokens
from rescorer.text.casing import match_case
from rescorer.text.trie import build_trie


def words(text, wanted=lambda token: True):
    return [
        text[token["start"] : token["end"]]
        for token in tokens.tokenize([text], [guess_markup(text)]).tokens
        if wanted(token)
    ]


def test_words_keep_inner_apostrophes_and_marks():
    assert words("'Tis the vet’s cafe\u0301—re-open हिन्दी 🐶") == [
        "Tis",
        "the",
        "vet’s",
        "cafe\u0301",
        "re",
        "open",
        "हिन्दी",
    ]


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("see www.a.org/b or a@b.org now", "see or now"),
        ("call get_name() or x.y with --force", "call or with"),
        ("run `ls -l` then\n```\nrm x\n```\nstop", "run then stop"),
        ("a [link](docs/a b.md) and <b class='x'>bold</b>", "a link and bold"),
        ("wait...what, *very* _much_ so", "wait what very much so"),
    ],
)
def test_code_is_told_from_prose(text, prose):
    assert words(text, lambda token: not token["flags"] & tokens.CODE) == prose.split()


def test_sentences_open_after_stops_but_not_after_titles():
    text = 'Dr. Lee left. "Why?" she asked,\nquietly\n\nnobody knew'
    assert words(text, lambda token: token["gap"] >= tokens.FULL_STOP) == ["Dr", "Why", "she", "nobody"]


@pytest.mark.parametrize(
    ("replacement", "original", "options", "expected"),
    [
        ("the", "Teh", {}, "The"),
        ("a lot", "ALOT", {}, "A LOT"),
        ("i", "eye", {}, "I"),
        ("i'm", "im", {}, "I'm"),
        ("ice cream", "I scream", {"opens_sentence": False}, "ice cream"),
        ("ice cream", "I scream", {}, "Ice cream"),
        ("an", "A", {"shouting": True}, "AN"),
    ],
)
def test_a_replacement_takes_the_case_of_the_original(replacement, original, options, expected):
    assert match_case(replacement, original, **options) == expected


@given(st.lists(st.binary(max_size=4)))
def test_a_trie_holds_exactly_its_keys(keys):
    trie, spelled, found = build_trie(keys), {0: b""}, {}
    for node in range(len(trie.values)):
        for below in range(trie.children[node], trie.children[node + 1]):
            spelled[below] = spelled[node] + bytes([trie.labels[below]])
        if trie.values[node] >= 0:
            found[spelled[node]] = trie.values[node]
    assert found == {key: keys.index(key) for key in keys}
