"""Learn letter edit costs from lists of real misspellings."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from recipes.datasets import read_pairs
from rescorer.archive import save_archive
from rescorer.lexicon.edit_costs import (
    APOSTROPHE,
    BLANK,
    EDGE,
    EDITS_FILE,
    EDITS_KIND,
    EDITS_VERSION,
    NO_RULE,
    OTHER_LETTER,
    SYMBOLS,
    UNIT,
)

# The weight of each list's pairs, for slips of the fingers and for wrong ideas of a spelling.
SLIPS = {"codespell": 1.0, "wikipedia": 3.0, "toefl_spell": 2.0}
MISSPELLINGS = {"birkbeck": 1.0, "aspell": 3.0, "wikipedia": 2.0, "toefl_spell": 3.0}
KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
SYMBOL = {chr(96 + number): number for number in range(1, 27)} | {"'": APOSTROPHE, "#": EDGE, " ": BLANK}


def usable_pairs(data: Path, name: str) -> Iterator[tuple[str, str, int]]:
    for typed, meant, count in read_pairs(data, name):
        if re.fullmatch(r"[a-z' ]+", typed + meant) and 0 < OSA.distance(typed, meant) <= 1 + len(meant) // 3:
            yield typed, meant, count


def aligned(meant: str, typed: str) -> list[tuple[str, str]]:
    columns = []
    for tag, meant_start, meant_end, typed_start, typed_end in Levenshtein.opcodes(meant, typed):
        one, other = meant[meant_start:meant_end], typed[typed_start:typed_end]
        if tag in ("equal", "replace"):
            columns += zip(one, other, strict=True)
        else:
            columns += [(letter, "") for letter in one] + [("", letter) for letter in other]
    return [("#", "#"), *columns, ("#", "#")]


def side(letters: str) -> tuple[int, int]:
    return SYMBOL[letters[0]] if len(letters) == 2 else 0, SYMBOL[letters[-1]] if letters else 0


def keyboard_prior() -> np.ndarray:
    """Probabilities [meant, typed] for one-letter rules that the lists show seldom or never."""
    prior = np.full((SYMBOLS, SYMBOLS), 2e-4)
    keys = {SYMBOL[key]: (x + y / 2, y) for y, row in enumerate(KEY_ROWS) for x, key in enumerate(row)}
    for meant, (x, y) in keys.items():
        for typed, (other_x, other_y) in keys.items():
            if abs(x - other_x) <= 1 and abs(y - other_y) <= 1:
                prior[meant, typed] = 4e-3
    prior[:, 0] = 2e-2
    prior[OTHER_LETTER, 1:] = prior[:, OTHER_LETTER] = 3e-3
    return prior


def learn_rules(data: Path, lists: dict[str, float]) -> np.ndarray:
    made, chances = np.zeros((SYMBOLS,) * 4), np.zeros((SYMBOLS,) * 2)
    for name, list_weight in lists.items():
        for typed, meant, count in usable_pairs(data, name):
            weight, edged, columns = list_weight * count**0.5, f"#{meant}#", aligned(meant, typed)
            chances[0, 0] += weight * (len(meant) + 1)
            for start in range(len(edged) - 1):
                chances[side(edged[start])] += weight
                chances[side(edged[start : start + 2])] += weight
            chances[side("#")] += weight
            wrong = [place for place, (one, other) in enumerate(columns) if one != other]
            windows = {
                (start, start + size) for at in wrong for size in (1, 2, 3) for start in range(at - size + 1, at + 1)
            }
            for start, stop in windows:
                one, other = ("".join(part) for part in zip(*columns[max(start, 0) : stop], strict=True))
                if start >= 0 and stop <= len(columns) and len(one) <= 2 and len(other) <= 2 and one != other:
                    made[*side(one), *side(other)] += weight
    # Discounting drops the two-letter rules that were seen just once.
    probabilities = np.maximum(made - 1.2, 0) / (chances[:, :, None, None] + 30)
    probabilities[0, :, 0, :] = (made[0, :, 0, :] + 5000 * keyboard_prior()) / (chances[0, :, None] + 5000)
    probabilities[0, EDGE, 0, :] = probabilities[0, :, 0, EDGE] = 0
    # The lists hold few words with an apostrophe or a space, though in running text these are the easiest to drop.
    for axis in range(4):
        np.moveaxis(probabilities, axis, 0)[BLANK] = 0
    probabilities[0, BLANK, 0, 1:BLANK] = probabilities[0, 1:BLANK, 0, BLANK] = 3e-4
    probabilities[0, BLANK, 0, EDGE] = probabilities[0, EDGE, 0, BLANK] = 0
    probabilities[0, APOSTROPHE, 0, BLANK] = 0.05
    probabilities[0, APOSTROPHE, 0, 0], probabilities[0, 0, 0, APOSTROPHE] = 0.5, 0.01
    probabilities[0, BLANK, 0, 0], probabilities[0, 0, 0, BLANK] = 0.1, 0.03
    with np.errstate(divide="ignore"):
        return np.clip(np.round(-UNIT * np.log(probabilities)), UNIT // 2, NO_RULE).astype(np.uint8)


def single_letter_costs(rules: np.ndarray) -> np.ndarray:
    cheaper = rules.min(-1)
    neighbour, typed, meant = np.indices((SYMBOLS,) * 3)

    def padded(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.where(second > 0, first, 0), np.where(second > 0, second, first)

    after = cheaper[*padded(neighbour, meant), *padded(neighbour, typed)]
    before = cheaper[meant, neighbour, typed, neighbour]
    return np.minimum(np.stack([after, before]), cheaper[0, meant, 0, typed])


def build(data: Path) -> None:
    rules = np.stack([learn_rules(data, SLIPS), learn_rules(data, MISSPELLINGS)], axis=-1)
    save_archive(EDITS_FILE, EDITS_KIND, EDITS_VERSION, {}, {"rules": rules, "single": single_letter_costs(rules)})
