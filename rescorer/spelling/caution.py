"""Holding back on a good text. Its reader trusts it, so there a wrong edit costs more than a missed error."""

import numpy as np

from rescorer.kernels import Array
from rescorer.text.tokens import TokenBatch

_NOISY = 0.01  # errors within reach for each word, from which nothing is held back
_MOST_CAUTION = 1.1  # three right edits for a wrong one, at the very margin
_OF_A_RIGHT_WORD = 0.3  # in any prose, unless the neural model agrees: nobody checks a plausible wrong word
# A short text says little about itself, so it counts as following so many words with so many errors. A recogniser
# that writes capitals and punctuation is as a rule a strong one.
_ASSUMED_WORDS, _ASSUMED_ERRORS, _ASSUMED_OF_STRONG = 60, 1.0, 0.2


def caution(rows: Array, features: Array, odds: Array, tokenized: TokenBatch) -> Array:
    """The extra log odds that each proposal needs, given the odds that it is right."""
    texts, chances = rows["text"], 0.5 + 0.5 * np.tanh(0.5 * odds)
    elsewhere = np.bincount(texts, chances)[texts] - chances
    words = np.diff(tokenized.text_tokens)[texts]
    assumed = np.where(features["speech"] * features["cased"], _ASSUMED_OF_STRONG, _ASSUMED_ERRORS)
    rate = (elsewhere + assumed) / (words + _ASSUMED_WORDS)
    least = _OF_A_RIGHT_WORD * features["old_valid"] * features["cased"] * (rows["neural_gain"] == 0)
    needed: Array = np.log(_NOISY / rate).clip(least, _MOST_CAUTION)
    return needed
