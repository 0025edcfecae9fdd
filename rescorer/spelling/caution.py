"""Holding back where a wrong edit costs more than a missed error: in a good text, and on a word that is spelt right."""

import numpy as np

from rescorer.judging.choice import probabilities
from rescorer.kernels import Array
from rescorer.text.tokens import TokenBatch

_NOISY = 0.01  # likely errors for each word, from which a text is not good
_LIKELY = 0.1  # any text has many far-fetched readings, which say nothing of it
# In the best of texts, a right word needs a confidence of about 0.6 to be replaced, and a non-word 0.4.
_MOST_FOR_WORDS, _MOST_FOR_NON_WORDS = 0.4, 0.3
# A short text says little about itself, so it counts as following so many words with so many errors. A recogniser
# that writes capitals and punctuation is as a rule a strong one.
_ASSUMED_WORDS, _ASSUMED_ERRORS, _ASSUMED_OF_STRONG = 60, 1.0, 0.2
_IN_PROSE, _FOR_OTHER_CONTENT, _UNAIDED, _AGAINST_STRONG = 0.1, 0.8, 0.6, 0.4
_STEM = 4  # letters that two forms of one word share


def caution(rows: Array, features: Array, odds: Array, tokenized: TokenBatch) -> Array:
    """The extra log odds that each proposal needs, given the odds that it is right."""
    needed: Array = np.maximum(_for_text(rows["text"], features, odds, tokenized), _for_word(rows, features))
    return needed


def _for_text(texts: Array, features: Array, odds: Array, tokenized: TokenBatch) -> Array:
    """The reader of a good text trusts it."""
    chances = probabilities(odds)
    chances[chances < _LIKELY] = 0
    elsewhere = np.bincount(texts, chances)[texts] - chances
    assumed = np.where(features["speech"] * features["cased"], _ASSUMED_OF_STRONG, _ASSUMED_ERRORS)
    rate = (elsewhere + assumed) / (np.diff(tokenized.text_tokens)[texts] + _ASSUMED_WORDS)
    most = np.where(features["old_valid"], _MOST_FOR_WORDS, _MOST_FOR_NON_WORDS)
    needed: Array = np.minimum(np.log(_NOISY / rate), most)
    return needed


def _for_word(rows: Array, features: Array) -> Array:
    """Nobody checks a plausible wrong word, least of all one that means something else, as "system" for "stem"."""
    is_swap = features["tokens"] * features["words"] == 1
    other_content = is_swap * features["old_topical"] * (1 - features["same_sound"]) * (features["same_head"] < _STEM)
    in_prose = features["cased"] * np.where(other_content, _FOR_OTHER_CONTENT, _IN_PROSE)
    # A recogniser has used all that an n-gram model knows.
    unaided = (rows["neural_gain"] == 0) * _UNAIDED
    # In a strong recogniser's text, to swap one wrong word for another is no better than to harm a right one.
    against_strong = features["cased"] * (np.logaddexp(0, rows["still_wrong"]) + _AGAINST_STRONG)
    heard = features["speech"] * np.maximum(unaided, against_strong)
    needed: Array = features["old_valid"] * np.maximum(in_prose, heard)
    return needed
