import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from rescorer.lexicon import letter_to_sound as lts
from rescorer.lexicon.letter_to_sound import pronounce_words, sound_model
from rescorer.lexicon.phones import decode


def by_matrix_products(word):
    model, chosen = sound_model(), {}
    symbols = dict(enumerate(27 if letter == "'" else ord(letter) - 96 for letter in word))
    for place in reversed(symbols):
        values = [symbols.get(place + offset, 0) for offset in range(-lts.LETTERS_BEFORE, lts.LETTERS_AFTER + 1)]
        sizes = [lts.SYMBOLS] * len(values) + [lts.SOUNDS] * lts.SOUNDS_AFTER + [lts.FARTHEST]
        values += [chosen.get(place + 1 + offset, 0) for offset in range(lts.SOUNDS_AFTER)]
        values += [min(distance, lts.FARTHEST - 1) for distance in (place, len(word) - 1 - place)]
        units = model.embeddings[np.cumsum([0, *sizes]) + values].sum(axis=0)
        for layer in (model.hidden, model.output):
            units = np.maximum(units, 0) @ layer[:-1] + layer[-1]
        chosen[place] = int(units.argmax())
    return bytes(phone for place in symbols for phone in model.sounds[chosen[place]] if phone)


def test_words_outside_the_dictionary():
    """About one phone in fourteen is wrong on words that the network was not fitted to."""
    said = {
        "samosas": "S AH M OW S AH Z",
        "recieve": "R IH S IY V",
        "blixes": "B L IH K S IH Z",
        "Glorp's": "G L AO R P S",
        "phrightened": "F R AY T AH N D",
    }
    guesses = [decode(phones).split() for phones in pronounce_words(said)]
    assert sum(map(Levenshtein.distance, guesses, map(str.split, said.values()))) <= 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("aeioubcdghlmnrstxy'", max_size=16))
def test_the_kernel_computes_the_network(word):
    assert pronounce_words([word]) == [by_matrix_products(word)]


def test_other_characters_are_silent_and_long_words_are_cut():
    assert pronounce_words(["c-a-t", "", "42 猫", "x" * 5000]) == pronounce_words(
        ["cat", "", "", "x" * lts.MAX_LETTERS]
    )
    assert pronounce_words([]) == []
