"""Holding back on a good text. Its reader trusts it, so there a wrong edit costs more than a missed error."""

import numpy as np

from rescorer.kernels import Array
from rescorer.text.tokens import TokenBatch

_NOISY = 0.01  # likely errors for each word, from which nothing is held back
_LIKELY = 0.1  # any text has many far-fetched readings, which say nothing of it
# At most, a right word needs a confidence of about 0.65 to be replaced, and a non-word 0.5.
_MOST_FOR_WORDS, _MOST_FOR_NON_WORDS = 0.6, 1.1
# In any prose, since nobody checks a plausible wrong word; most of all where it means something else: "stem", "system".
_LEAST_FOR_WORDS, _LEAST_FOR_CONTENT = 0.1, 1.05
_STEM = 4  # letters that two forms of one word share
# A short text says little about itself, so it counts as following so many words with so many errors. A recogniser
# that writes capitals and punctuation is as a rule a strong one.
_ASSUMED_WORDS, _ASSUMED_ERRORS, _ASSUMED_OF_STRONG = 60, 1.0, 0.2


def caution(texts: Array, features: Array, odds: Array, tokenized: TokenBatch) -> Array:
    """The extra log odds that each proposal needs, given the number of its text and the odds that it is right."""
    chances = 0.5 + 0.5 * np.tanh(0.5 * odds)
    chances[chances < _LIKELY] = 0
    elsewhere = np.bincount(texts, chances)[texts] - chances
    assumed = np.where(features["speech"] * features["cased"], _ASSUMED_OF_STRONG, _ASSUMED_ERRORS)
    rate = (elsewhere + assumed) / (np.diff(tokenized.text_tokens)[texts] + _ASSUMED_WORDS)
    other_content = features["old_topical"] * (1 - features["same_sound"]) * (features["same_head"] < _STEM)
    other_content *= features["tokens"] * features["words"] == 1
    least = np.where(other_content, _LEAST_FOR_CONTENT, _LEAST_FOR_WORDS) * features["old_valid"] * features["cased"]
    most = np.where(features["old_valid"], _MOST_FOR_WORDS, _MOST_FOR_NON_WORDS)
    needed: Array = np.maximum(np.minimum(np.log(_NOISY / rate), most), least)
    return needed
