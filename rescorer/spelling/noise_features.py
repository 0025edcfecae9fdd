"""How noisy the text around a candidate is, since errors come in clusters."""

import math

from rescorer.kernels import Array, Struct, step
from rescorer.lexicon.tables import EVERYDAY_LEVEL, FOREIGN, KNOWN
from rescorer.spelling.token_facts import SHOUTED, UNCODED
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, PUNCTUATION

_SIGNS = "nonword_changes word_changes word_evidence unknown_words foreign_words surprise capitals punctuation"
NOISE_FEATURES = tuple(f"{reach}_{name}" for reach in ("near", "far") for name in f"{_SIGNS} size".split())
NOISE_CHANNELS = len(_SIGNS.split())
_NONWORD_CHANGES, _WORD_CHANGES, _WORD_EVIDENCE, _UNKNOWN, _FOREIGN, _SURPRISE, _CAPITALS, _PUNCTUATION = range(8)
_NEAR, _FAR = 8, 60  # tokens on either side


@step
def sum_noise(tokens: Array, records: Array, stays: Array, first: int, stop: int, sums: Array) -> None:
    """Running totals over one text, in float32 (tokens + 1, NOISE_CHANNELS)."""
    for channel in range(NOISE_CHANNELS):
        sums[first, channel] = 0
    for index in range(first, stop):
        token, record, row = tokens[index], records[index], sums[index + 1]
        known, change = record["flags"] & KNOWN != 0, 1 - math.exp(stays[index])
        capital = token["flags"] & CAPITAL != 0 and not record["marks"] & SHOUTED
        plain = not capital and not token["flags"] & (CODE | DIGITS)
        foreign = record["flags"] & FOREIGN != 0 and record["level"] > EVERYDAY_LEVEL
        row[_NONWORD_CHANGES], row[_WORD_CHANGES] = change * (not known), change * known
        row[_WORD_EVIDENCE] = min(max(-stays[index] - 1, 0), 10) / 4 * known
        row[_UNKNOWN], row[_FOREIGN] = plain and not known, plain and (record["marks"] & UNCODED != 0 or foreign)
        row[_SURPRISE], row[_CAPITALS] = min(-record["logprob"], 20) / 6, capital
        row[_PUNCTUATION] = token["gap"] >= PUNCTUATION and index > first
        for channel in range(NOISE_CHANNELS):
            row[channel] += sums[index, channel]


@step
def describe_noise(row: Struct, sums: Array, candidate: Struct, first: int, stop: int) -> None:
    near = max(first, candidate["first"] - _NEAR), min(stop, candidate["stop"] + _NEAR)
    row["near_size"] = math.log1p(_size(candidate, near))
    row["near_nonword_changes"] = _density(sums, _NONWORD_CHANGES, candidate, near)
    row["near_word_changes"] = _density(sums, _WORD_CHANGES, candidate, near)
    row["near_word_evidence"] = _density(sums, _WORD_EVIDENCE, candidate, near)
    row["near_unknown_words"] = _density(sums, _UNKNOWN, candidate, near)
    row["near_foreign_words"] = _density(sums, _FOREIGN, candidate, near)
    row["near_surprise"] = _density(sums, _SURPRISE, candidate, near)
    row["near_capitals"] = _density(sums, _CAPITALS, candidate, near)
    row["near_punctuation"] = _density(sums, _PUNCTUATION, candidate, near)
    far = max(first, candidate["first"] - _FAR), min(stop, candidate["stop"] + _FAR)
    row["far_size"] = math.log1p(_size(candidate, far))
    row["far_nonword_changes"] = _density(sums, _NONWORD_CHANGES, candidate, far)
    row["far_word_changes"] = _density(sums, _WORD_CHANGES, candidate, far)
    row["far_word_evidence"] = _density(sums, _WORD_EVIDENCE, candidate, far)
    row["far_unknown_words"] = _density(sums, _UNKNOWN, candidate, far)
    row["far_foreign_words"] = _density(sums, _FOREIGN, candidate, far)
    row["far_surprise"] = _density(sums, _SURPRISE, candidate, far)
    row["far_capitals"] = _density(sums, _CAPITALS, candidate, far)
    row["far_punctuation"] = _density(sums, _PUNCTUATION, candidate, far)


@step
def _size(candidate: Struct, window: tuple[int, int]) -> int:
    return window[1] - window[0] - (candidate["stop"] - candidate["first"])  # type: ignore[no-any-return]


@step
def _density(sums: Array, channel: int, candidate: Struct, window: tuple[int, int]) -> float:
    """Over the window, less the candidate's own tokens."""
    total = sums[window[1], channel] - sums[candidate["stop"], channel]
    total += sums[candidate["first"], channel] - sums[window[0], channel]
    return 3 * math.sqrt(max(total, 0) / (_size(candidate, window) + 4))
