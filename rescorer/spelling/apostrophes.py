"""Accents typed for apostrophes, as in "don`t": a slip of the keyboard that needs no model to see."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from rescorer.judging.batch import Batch
from rescorer.judging.choice import log_odds_of
from rescorer.judging.proposals import APOSTROPHE, Proposal
from rescorer.text.casing import match_apostrophes
from rescorer.text.tokens import CODE, PROTECTED

_CONTRACTION = re.compile(r"[A-Za-z]+[`´](?:s|t|d|m|ll|re|ve)", re.IGNORECASE)
_ENDING = re.compile(r"[`´](?<=[A-Za-z].)(?i:s|t|d|m|ll|re|ve)(?![^\W_])")
_ODDS = log_odds_of(0.99)


def propose_apostrophes(batch: Batch) -> Iterator[Proposal]:
    tokenized = batch.tokenized
    for number, text in enumerate(batch.texts):
        if "`" not in text and "´" not in text:
            continue
        offset = int(tokenized.text_offsets[number])
        for accent in _ENDING.finditer(text):
            place = bisect_right(tokenized.tokens["end"], offset + accent.start())
            for start, end, flags, _ in tokenized.tokens[place : place + 1].tolist():
                word = text[start - offset : end - offset]
                if end - offset == accent.end() and not flags & (CODE | PROTECTED) and _CONTRACTION.fullmatch(word):
                    mended = match_apostrophes(re.sub("[`´]", "'", word), text)
                    yield Proposal(number, start - offset, end - offset, mended, APOSTROPHE, _ODDS)
