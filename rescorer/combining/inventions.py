"""Passages that may never have been said."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from rescorer.combining.network import Network
from rescorer.combining.spoken import Spoken
from rescorer.kernels import Array

# What recognisers that learned from subtitles write over silence and music.
_STOCK_PHRASES = (
    *("thanks for watching", "thank you for watching", "thank you so much for watching", "please subscribe"),
    *("like and subscribe", "subscribe to my channel", "subscribe to our channel", "see you in the next video"),
    *("subtitles by", "captions by", "transcription by", "transcribed by"),
)
_STOCK_PHRASE = re.compile(f" (?:{'|'.join(_STOCK_PHRASES)})(?= )")
_STOCK_ODDS = -10.0
_MOST_AROUND = 5  # words for each of the phrase's; a longer passage is a real one that ends with it
PASSAGE_WORDS = 8


def stock_phrase_evidence(network: Network, transcripts: Sequence[Spoken]) -> Array:
    """Log odds against the readings that have no majority and two words or more of such a phrase."""
    said, readings = " ".join(chain.from_iterable(one.words for one in transcripts)), network.readings
    if not _STOCK_PHRASE.search(f" {said} "):
        return np.zeros(len(readings))
    is_stock, word, counted = np.zeros(len(network.words) + 1, bool), 0, 0
    for found in _STOCK_PHRASE.finditer(f" {said} "):
        word, counted = word + said.count(" ", counted, found.start()), found.start()
        is_stock[word + 1 : word + 1 + found[0].count(" ")] = True
    stock_before = is_stock.cumsum()
    stock_words = stock_before[readings["stop"]] - stock_before[readings["begin"]]
    is_suspect = (stock_words * _MOST_AROUND >= readings["stop"] - readings["begin"]) & (stock_words > 1)
    evidence: Array = _STOCK_ODDS * (is_suspect & (2 * readings["votes"] <= len(transcripts)))
    return evidence


def has_one_witness(network: Network, readings: Array) -> Array:
    """Which of these readings are passages that only one transcript has."""
    own = network.readings[readings]
    alone: Array = (own["votes"] == 1) & (own["stop"] - own["begin"] >= PASSAGE_WORDS)
    return alone
