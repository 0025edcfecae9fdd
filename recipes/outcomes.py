"""What each proposed edit would do to a text's word errors."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.judging.proposals import Proposals
from rescorer.spelling.judges import HARMFUL, RIGHT, STILL_WRONG
from rescorer.text.edits import Replacement
from rescorer.text.words import normalised_words, word_pattern

_REACH = 8  # words on either side that are aligned again


def outcomes(proposals: Proposals, texts: Sequence[str], references: Sequence[str]) -> np.ndarray:
    labels = np.full(len(proposals.rows), HARMFUL, np.int64)
    has_errors = np.array([text != reference for text, reference in zip(texts, references, strict=True)])
    rows = np.flatnonzero(has_errors[proposals.rows["text"]])
    found = []
    for number, own in groupby(proposals.spelled(rows, texts), lambda one: one.text):
        found += map(outcome_of(texts[number], references[number]), own)
    labels[rows] = found
    return labels


def outcome_of(text: str, reference: str) -> Callable[[Replacement], int]:
    """An edit is RIGHT if it alone lowers the word errors, with words that all stand in the reference."""
    matches, right = list(word_pattern(text).finditer(text.replace("’", "'"))), normalised_words(reference)
    words, starts = [match[0].lower() for match in matches], [match.start() for match in matches]
    blocks = Levenshtein.opcodes(words, right).as_matching_blocks()
    anchors = [(0, 0), *((block.a + n, block.b + n) for block in blocks for n in range(block.size))]
    anchors.append((len(words), len(right)))

    def outcome(edit: Replacement) -> int:
        first, stop = bisect_left(starts, edit.start), bisect_left(starts, edit.end)
        low, right_low = anchors[max(bisect_left(anchors, (first - _REACH,)) - 1, 0)]
        high, right_high = anchors[min(bisect_left(anchors, (stop + _REACH,)), len(anchors) - 1)]
        before, after, meant = words[low:first], words[stop:high], right[right_low:right_high]
        new = normalised_words(edit.replacement)
        errors, left = Levenshtein.distance(words[low:high], meant), Levenshtein.distance(before + new + after, meant)
        if left < errors and Levenshtein.distance(before + ["?"] * len(new) + after, meant) - left == len(new):
            return RIGHT
        return HARMFUL if left > errors else STILL_WRONG

    return outcome
