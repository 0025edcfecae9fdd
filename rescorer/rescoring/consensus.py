"""What a list says as a whole: the choice of least risk, and how sure each word is."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.text.words import normalised_words

_NEGLIGIBLE = 1e-3
_MOST_COMPARED = 100
_PUNCTUATION = '.,;:!?"'
_HAS_PUNCTUATION = re.compile(f"[{_PUNCTUATION}]").search
_FEW_EDITS = 16  # a hint that keeps the alignment of long texts quick


def least_risk(texts: Sequence[str], probabilities: Sequence[float]) -> int:
    """Of texts in order of probability, the one with the fewest word errors to be expected (minimum Bayes risk)."""
    from rescorer.evaluation.alignment import word_errors

    split = [normalised_words(text) for text in texts[:_MOST_COMPARED]]
    likely = [(words, share) for words, share in zip(split, probabilities, strict=False) if share > _NEGLIGIBLE]
    return int(np.argmin([sum(share * word_errors(truth, words) for truth, share in likely) for words in split]))


def word_confidences(chosen: str, texts: Sequence[str], probabilities: Sequence[float]) -> list[float]:
    """For each word of `chosen`, the probability of the texts that have it in that place."""
    words = _comparable(chosen)
    confidences = [1.0] * len(words)
    for text, share in zip(texts[:_MOST_COMPARED], probabilities, strict=False):
        if share > _NEGLIGIBLE and text != chosen:
            for tag, place, *_ in Levenshtein.editops(words, _comparable(text), score_hint=_FEW_EDITS).as_list():
                if tag != "insert":
                    confidences[place] -= share
    return confidences


def _comparable(text: str) -> list[str]:
    words = text.lower().split()
    return [word.strip(_PUNCTUATION) for word in words] if _HAS_PUNCTUATION(text) else words
