"""The phones of English, and what it costs to hear one run of them for another."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from rescorer.archive import BUILT_IN, Archive, load_archive
from rescorer.kernels import Array, read_only, step

# ARPAbet without stress, vowels first. A phone's id is its place here; 0 is "no phone".
PHONES = (
    "",
    *("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"),
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N", "NG", "P", "R", "S", "SH", "T", "TH"),
    *("V", "W", "Y", "Z", "ZH"),
)
LAST_VOWEL = PHONES.index("UW")
SOUNDS_FILE, SOUNDS_KIND, SOUNDS_VERSION = BUILT_IN / "english.sounds.bin", "sounds", 1
_STRESSING_COST, _GLIDE_COST = 1.0, 1.5
_IDS = {phone: number for number, phone in enumerate(PHONES)}


def encode(phones: str | Iterable[str]) -> bytes:
    """Phone ids for "K AE1 T" or ["K", "AE", "T"]; stress digits are dropped."""
    return bytes(_IDS[phone.rstrip("012")] for phone in (phones.split() if isinstance(phones, str) else phones))


def decode(ids: Iterable[int]) -> str:
    return " ".join(PHONES[number] for number in ids)


@cache
def sounds_archive() -> Archive:
    return load_archive(SOUNDS_FILE, SOUNDS_KIND, SOUNDS_VERSION)


def phone_costs() -> Array:
    """float32[meant, heard]: how much less likely, in nats, a recogniser's slip is than hearing the phone right.

    Row 0 holds the cost of hearing a phone that was not said, and column 0 that of missing one.
    `[0, 0]` is the cost of either when the phone repeats the one before it, as where words join in "bus stop".
    """
    return sounds_archive().arrays["phone_costs"]


@cache
def parted_phone_costs() -> Array:
    """`phone_costs` for a word heard as several, which stress what it says weakly: "doc tour", "must heard"."""
    costs = phone_costs().copy()
    weak, vowels = np.ix_(list(encode("AH IH ER")), range(1, LAST_VOWEL + 1))
    costs[weak, vowels] = np.minimum(costs[weak, vowels], _STRESSING_COST)
    glides = list(encode("HH R Y"))
    costs[0, glides] = np.minimum(costs[0, glides], _GLIDE_COST)
    return read_only(costs)


@step
def phone_distance(
    costs: Array, heard: Array, heard_length: int, meant: Array, meant_length: int, scratch: Array
) -> float:
    """The cheapest alignment in nats, 0 for equal phones. `scratch` is float32 and longer than `heard_length`.

    Afterwards `scratch[n]` is the distance of `meant` from the first n heard phones.
    """
    scratch[0] = 0.0
    for column in range(heard_length):
        scratch[column + 1] = scratch[column] + extra_cost(costs, heard, column)
    for row in range(meant_length):
        phone = meant[row]
        missed = costs[0, 0] if row and phone == meant[row - 1] else costs[phone, 0]
        diagonal = scratch[0]
        left = diagonal + missed
        scratch[0] = left
        for column in range(heard_length):
            above = scratch[column + 1]
            best = diagonal + costs[phone, heard[column]]
            if above + missed < best:
                best = above + missed
            left += extra_cost(costs, heard, column)
            if best < left:
                left = best
            scratch[column + 1] = left
            diagonal = above
    distance: float = scratch[heard_length]
    return distance


@step
def extra_cost(costs: Array, heard: Array, place: int) -> float:
    """The cost of `heard[place]` not having been said."""
    cost: float = costs[0, 0] if place and heard[place] == heard[place - 1] else costs[0, heard[place]]
    return cost
