"""What kind of text stands around a candidate, and how noisy it is. Errors come in clusters."""

import math

import numpy as np

from rescorer.judging.network import feature_row
from rescorer.kernels import Array, Struct, step
from rescorer.lexicon.tables import EVERYDAY_LEVEL, FOREIGN, KNOWN, SPOKEN
from rescorer.spelling.token_facts import SHOUTED, UNCODED
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, PUNCTUATION

_SIGNS = (
    *("nonword_changes", "word_changes", "word_evidence", "unknown_words", "foreign_words"),
    *("surprise", "capitals", "punctuation", "code", "spoken_words"),
)
_NONWORD_CHANGES, _WORD_CHANGES, _WORD_EVIDENCE, _UNKNOWN, _FOREIGN = range(5)
_SURPRISE, _CAPITALS, _PUNCTUATION, _CODE, _SPOKEN = range(5, 10)
SIGN_COUNT = len(_SIGNS)
NOISE_ROW = feature_row((*_SIGNS, "size"))  # of one window
NOISE_FEATURES = tuple(f"{window}_{name}" for window in ("near", "far", "whole") for name in (*_SIGNS, "size"))
REACHES = (8, 60, 1000)  # of the windows, in tokens on either side


@step
def sum_noise(tokens: Array, records: Array, stays: Array, first: int, stop: int, sums: Array) -> None:
    """Running totals over one text, in float32 (tokens + 1, SIGN_COUNT)."""
    for sign in range(SIGN_COUNT):
        sums[first, sign] = 0
    for index in range(first, stop):
        token, record, row = tokens[index], records[index], sums[index + 1]
        known, change = record["flags"] & KNOWN != 0, 1 - math.exp(stays[index]) if stays[index] else 0.0
        capital = token["flags"] & CAPITAL != 0 and not record["marks"] & SHOUTED
        plain = not capital and not token["flags"] & (CODE | DIGITS)
        foreign = record["flags"] & FOREIGN != 0 and record["level"] > EVERYDAY_LEVEL
        row[_NONWORD_CHANGES], row[_WORD_CHANGES] = change * (not known), change * known
        row[_WORD_EVIDENCE] = min(max(-stays[index] - 1, 0), 10) / 4 * known
        row[_UNKNOWN] = (1 - change) * (plain and not known)
        row[_FOREIGN] = plain and (record["marks"] & UNCODED != 0 or foreign)
        row[_SURPRISE], row[_CAPITALS] = min(-record["logprob"], 20) / 6, capital
        row[_PUNCTUATION] = token["gap"] >= PUNCTUATION and index > first
        row[_CODE], row[_SPOKEN] = token["flags"] & (CODE | DIGITS) == CODE, record["flags"] & SPOKEN != 0
        for sign in range(SIGN_COUNT):
            row[sign] += sums[index, sign]


@step
def describe_noise(windows: Array, sums: Array, candidate: Struct, first: int, stop: int) -> None:
    """A NOISE_ROW for each of the REACHES. The candidate's own tokens do not count."""
    for number in range(len(REACHES)):
        row, reach = windows[number], REACHES[number]
        bounds = max(first, candidate["first"] - reach), min(stop, candidate["stop"] + reach)
        row["size"] = math.log1p(_size(candidate, bounds))
        row["nonword_changes"] = _density(sums, _NONWORD_CHANGES, candidate, bounds)
        row["word_changes"] = _density(sums, _WORD_CHANGES, candidate, bounds)
        row["word_evidence"] = _density(sums, _WORD_EVIDENCE, candidate, bounds)
        row["unknown_words"] = _density(sums, _UNKNOWN, candidate, bounds)
        row["foreign_words"] = _density(sums, _FOREIGN, candidate, bounds)
        row["surprise"] = _density(sums, _SURPRISE, candidate, bounds)
        row["capitals"] = _density(sums, _CAPITALS, candidate, bounds)
        row["punctuation"] = _density(sums, _PUNCTUATION, candidate, bounds)
        row["code"] = _density(sums, _CODE, candidate, bounds)
        row["spoken_words"] = _density(sums, _SPOKEN, candidate, bounds)


@step
def _size(candidate: Struct, bounds: tuple[int, int]) -> int:
    return int(bounds[1] - bounds[0] - (candidate["stop"] - candidate["first"]))


@step
def _density(sums: Array, sign: int, candidate: Struct, bounds: tuple[int, int]) -> float:
    total = (
        sums[bounds[1], sign] - sums[candidate["stop"], sign] + sums[candidate["first"], sign] - sums[bounds[0], sign]
    )
    return 3 * float(np.sqrt(max(total, 0) / (_size(candidate, bounds) + 4)))
