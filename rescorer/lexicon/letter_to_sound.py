"""Pronunciations for any spelling, from a small network that reads a word backwards, one letter at a time.

For each letter it sees the letters on either side, the sounds it chose for the letters after, and the distance to
both ends, and it chooses a sound of up to two phones. Backwards, because English endings decide the vowels before them.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, kernel, read_only, step
from rescorer.lexicon.phones import sounds_archive

MAX_LETTERS = 64  # longer words are read up to here
MAX_PHONES = 2 * MAX_LETTERS
SYMBOLS = 28  # beyond the word, a-z, the apostrophe
LETTERS_BEFORE, LETTERS_AFTER, SOUNDS_AFTER, FARTHEST = 6, 5, 4, 12
SOUNDS = 64
WIDE, NARROW = 384, 96
FEATURES = LETTERS_BEFORE + 1 + LETTERS_AFTER + SOUNDS_AFTER + 2
FEATURE_VALUES = (LETTERS_BEFORE + 1 + LETTERS_AFTER) * SYMBOLS + SOUNDS_AFTER * SOUNDS + 2 * FARTHEST


class SoundModel(NamedTuple):
    """The last row of `hidden` and of `output` is the bias."""

    embeddings: Array  # int8[FEATURE_VALUES, WIDE]; their scale is folded into `hidden`
    hidden: Array  # float32[WIDE + 1, NARROW]
    output: Array  # float32[NARROW + 1, SOUNDS]
    sounds: Array  # uint8[SOUNDS, 2]: the phones of each sound, 0 for none


@cache
def sound_model() -> SoundModel:
    return SoundModel(*(sounds_archive().arrays[name] for name in SoundModel._fields))


SCRATCH_SIZE = WIDE + NARROW + SOUNDS + FEATURES + 2 * MAX_LETTERS + WIDE + 3
_NARROW_AT = WIDE
_SCORES_AT = _NARROW_AT + NARROW
_FEATURES_AT = _SCORES_AT + SOUNDS
_SYMBOLS_AT = _FEATURES_AT + FEATURES
_CHOSEN_AT = _SYMBOLS_AT + MAX_LETTERS
_ACTIVE_AT = _CHOSEN_AT + MAX_LETTERS


@step
def pronounce(model: SoundModel, text: Array, start: int, end: int, phones: Array, at: int, scratch: Array) -> int:
    """Write the phones of the UTF-8 bytes `text[start:end]` from `phones[at]` on, and return how many there are.

    Only ASCII letters, of either case, and apostrophes are read. `phones` needs room for two phones a letter, or for
    MAX_PHONES. `scratch` is float32[SCRATCH_SIZE].
    """
    wide, narrow = scratch[:_NARROW_AT], scratch[_NARROW_AT:_SCORES_AT]
    scores, features = scratch[_SCORES_AT:_FEATURES_AT], scratch[_FEATURES_AT:_SYMBOLS_AT]
    symbols, chosen, active = scratch[_SYMBOLS_AT:_CHOSEN_AT], scratch[_CHOSEN_AT:_ACTIVE_AT], scratch[_ACTIVE_AT:]
    length = 0
    for place in range(start, end):
        symbol = SYMBOLS - 1 if text[place] == 39 else (text[place] | 32) - 96
        if length < MAX_LETTERS and (text[place] == 39 or 0 < symbol <= 26):
            symbols[length] = symbol
            length += 1
    for place in range(length - 1, -1, -1):
        letter_features(symbols, chosen, length, place, features)
        _add_embeddings(model.embeddings, features, wide)
        _layer(wide, model.hidden, narrow, active)
        _layer(narrow, model.output, scores, active)
        best = 0
        for sound in range(1, SOUNDS):
            if scores[sound] > scores[best]:
                best = sound
        chosen[place] = best
    count = 0
    for place in range(length):
        for half in range(2):
            phone = model.sounds[int(chosen[place]), half]
            if phone:
                phones[at + count] = phone
                count += 1
    return count


@step
def letter_features(symbols: Array, chosen: Array, length: int, place: int, features: Array) -> None:
    """The rows of `embeddings` that describe one letter."""
    slot = first_row = 0
    for other in range(place - LETTERS_BEFORE, place + LETTERS_AFTER + 1):
        features[slot] = first_row + (symbols[other] if 0 <= other < length else 0)
        slot, first_row = slot + 1, first_row + SYMBOLS
    for other in range(place + 1, place + SOUNDS_AFTER + 1):
        features[slot] = first_row + (chosen[other] if other < length else 0)
        slot, first_row = slot + 1, first_row + SOUNDS
    behind = length - 1 - place
    features[slot] = first_row + (place if place < FARTHEST else FARTHEST - 1)
    features[slot + 1] = first_row + FARTHEST + (behind if behind < FARTHEST else FARTHEST - 1)


@step
def _add_embeddings(embeddings: Array, features: Array, wide: Array) -> None:
    for unit in range(len(wide)):
        wide[unit] = 0.0
    for slot in range(0, FEATURES, 6):  # several rows a pass, since the stores cost more than the sums
        a, b, c = (
            embeddings[int(features[slot])],
            embeddings[int(features[slot + 1])],
            embeddings[int(features[slot + 2])],
        )
        d, e = embeddings[int(features[slot + 3])], embeddings[int(features[slot + 4])]
        f = embeddings[int(features[slot + 5])]
        for unit in range(len(wide)):
            wide[unit] += np.float32(np.int16(a[unit] + b[unit] + c[unit] + d[unit] + e[unit] + f[unit]))


@step
def _layer(inputs: Array, weights: Array, outputs: Array, active: Array) -> None:
    """outputs = relu(inputs) @ weights + bias. Most inputs are negative, so only the others' rows are read."""
    count = 0
    for unit in range(len(inputs)):
        active[np.uint64(count)] = unit  # unsigned, which spares numba's test for negative indices
        count += inputs[unit] > 0
    for slot in range(count, count + 3):
        active[slot] = 0
    bias = weights[len(inputs)]
    for unit in range(len(outputs)):
        outputs[unit] = bias[unit]
    zero = np.float32(0)
    for slot in range(0, count, 4):
        a, b = np.uint32(active[slot]), np.uint32(active[slot + 1])
        c, d = np.uint32(active[slot + 2]), np.uint32(active[slot + 3])
        first, second = inputs[a], inputs[b] if slot + 1 < count else zero
        third, fourth = inputs[c] if slot + 2 < count else zero, inputs[d] if slot + 3 < count else zero
        for unit in range(len(outputs)):
            outputs[unit] += (first * weights[a, unit] + second * weights[b, unit]) + (
                third * weights[c, unit] + fourth * weights[d, unit]
            )


@kernel
def _pronounce_all(
    model: SoundModel, text: Array, bounds: Array, phones: Array, phone_bounds: Array, scratch: Array
) -> None:
    for word in range(len(bounds) - 1):
        at = phone_bounds[word]
        phone_bounds[word + 1] = at + pronounce(model, text, bounds[word], bounds[word + 1], phones, at, scratch)


def pronounce_words(words: Iterable[str], model: SoundModel | None = None) -> list[bytes]:
    """The phone ids of each word. Characters other than ASCII letters and apostrophes are silent."""
    encoded = [word.encode(errors="ignore") for word in words]
    bounds = np.cumsum([0, *map(len, encoded)])
    text = read_only(np.frombuffer(b"".join(encoded), np.uint8))
    phones, phone_bounds = np.empty(2 * len(text), np.uint8), np.zeros_like(bounds)
    _pronounce_all(model or sound_model(), text, bounds, phones, phone_bounds, np.empty(SCRATCH_SIZE, np.float32))
    joined, edges = phones[: phone_bounds[-1]].tobytes(), phone_bounds.tolist()
    return [joined[edges[word] : edges[word + 1]] for word in range(len(encoded))]
