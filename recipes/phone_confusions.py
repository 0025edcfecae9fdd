"""Learn phone costs from recognisers' mistakes, leaning on phonetic features where mistakes are few."""

from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.kernels import Array, kernel
from rescorer.lexicon.phones import LAST_VOWEL, PHONES, extra_cost

ROUNDS = 4
PRIOR_WEIGHT = 150.0  # the phonetic guess counts as this many sightings of each phone
DOUBLED_COST = 0.3
MAX_SHARE_WRONG = 0.4  # pairs that differ in more of their phones are unrelated words, not mishearings

# Height, backness, rounding and glide.
VOWELS = {
    "AA": (0, 1.7, 0, 0), "AE": (0.3, 0, 0, 0), "AH": (1, 1, 0, 0), "AO": (0.6, 2, 0.6, 0), "AW": (0.3, 1.3, 0.6, 1),
    "AY": (0.3, 0.7, 0, 1), "EH": (1, 0.2, 0, 0), "ER": (1.2, 1.2, 0.5, 0), "EY": (1.4, 0, 0, 0.6),
    "IH": (1.6, 0.4, 0, 0), "IY": (2.2, 0, 0, 0.3), "OW": (1.2, 2, 1, 0.6), "OY": (1, 1.5, 0.8, 1.2),
    "UH": (1.6, 1.6, 0.7, 0), "UW": (2.2, 2, 1, 0.3),
}  # fmt: skip
# Place from lips to glottis, manner from stop to glide, and voicing.
CONSONANTS = {
    "P": (0, 0, 0), "B": (0, 0, 1), "T": (1, 0, 0), "D": (1, 0, 1), "K": (2, 0, 0), "G": (2, 0, 1),
    "CH": (1.5, 0.6, 0), "JH": (1.5, 0.6, 1), "F": (0.2, 1, 0), "V": (0.2, 1, 1), "TH": (0.6, 1, 0), "DH": (0.6, 1, 1),
    "S": (1, 1.3, 0), "Z": (1, 1.3, 1), "SH": (1.5, 1.3, 0), "ZH": (1.5, 1.3, 1), "HH": (2.5, 1.5, 0),
    "M": (0.4, 2.5, 1), "N": (1, 2.5, 1), "NG": (1.5, 2.5, 1),
    "W": (0, 3.7, 1), "L": (0.8, 3.5, 1), "R": (1.2, 3.9, 1), "Y": (1.8, 3.7, 1),
}  # fmt: skip
HALF_VOWELS = {("ER", "R"), ("IY", "Y"), ("UW", "W"), ("OW", "L"), ("OW", "W")}


def phonetic_costs() -> Array:
    """A first guess at the table, from articulation alone."""
    costs = np.full((len(PHONES), len(PHONES)), 8.0)
    for row, meant in enumerate(PHONES):
        for column, heard in enumerate(PHONES):
            if meant in VOWELS and heard in VOWELS:
                gap = np.abs(np.subtract(VOWELS[meant], VOWELS[heard])).sum()
                costs[row, column] = 2.2 + (0.5 if "AH" in (meant, heard) else 0.9) * gap
            elif meant in CONSONANTS and heard in CONSONANTS:
                costs[row, column] = 2.2 + np.abs(np.subtract(CONSONANTS[meant], CONSONANTS[heard])) @ (1.2, 1.3, 0.6)
            elif {(meant, heard), (heard, meant)} & HALF_VOWELS:
                costs[row, column] = 3.0
    costs[:, 0], costs[0, : LAST_VOWEL + 1], costs[0, LAST_VOWEL + 1 :] = 3.0, 5.0, 4.5
    np.fill_diagonal(costs, 0.0)
    costs[0, 0] = DOUBLED_COST
    return costs


@kernel
def _count_slips(costs: Array, heard: Array, meant: Array, counts: Array) -> None:
    """Add the steps of the cheapest alignment to `counts`."""
    table = np.zeros((len(meant) + 1, len(heard) + 1))
    moves = np.zeros(table.shape, np.int64)  # 1 takes a heard phone, 2 a meant one, 3 both
    for row in range(len(meant) + 1):
        for column in range(0 if row else 1, len(heard) + 1):
            options = [np.inf, np.inf, np.inf]
            if column:
                options[0] = table[row, column - 1] + extra_cost(costs, heard, column - 1)
            if row:
                options[1] = table[row - 1, column] + extra_cost(costs.T, meant, row - 1)
            if row and column:
                options[2] = table[row - 1, column - 1] + costs[meant[row - 1], heard[column - 1]]
            table[row, column], moves[row, column] = min(options), options.index(min(options)) + 1
    row, column = len(meant), len(heard)
    while row or column:
        takes_meant, takes_heard = divmod(moves[row, column], 2)
        run, place = (meant, row - 1) if takes_meant else (heard, column - 1)
        if takes_meant == takes_heard or place == 0 or run[place] != run[place - 1]:
            counts[meant[row - 1] if takes_meant else 0, heard[column - 1] if takes_heard else 0] += 1
        row, column = row - takes_meant, column - takes_heard


def fit_phone_costs(confusions: Iterable[tuple[bytes, bytes]]) -> Array:
    """The table of `phones.phone_costs`, from the (heard, meant) phones of misrecognised stretches."""
    related = (pair for pair in confusions if Levenshtein.normalized_distance(*pair) <= MAX_SHARE_WRONG)
    pairs = [[np.frombuffer(side, np.uint8) for side in pair] for pair in related]
    costs = phonetic_costs()
    prior = np.exp(-costs)
    prior[1:] /= prior[1:].sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):
        counts = np.zeros(costs.shape)
        for heard, meant in pairs:
            _count_slips(costs, heard, meant, counts)
        counts += PRIOR_WEIGHT * prior
        right = np.diag(counts).copy()
        right[0] = counts[1:].sum()
        costs = np.log(right[:, None] / counts)
        costs[0, 0] = DOUBLED_COST
    return costs.astype(np.float32)
