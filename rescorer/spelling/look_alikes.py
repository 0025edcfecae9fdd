"""A small l where a capital I was meant, as scanned pages and ripped subtitles have it: "lt was", "l've", "lndia"."""

import re
from collections.abc import Iterator

import numpy as np

from rescorer.judging.batch import Batch
from rescorer.judging.choice import log_odds_of
from rescorer.judging.proposals import SPELLING, Proposal
from rescorer.lexicon.build import lexicon_for
from rescorer.lexicon.tables import KNOWN, NAME, VALID
from rescorer.lm.ngram import NgramModel
from rescorer.text.tokens import CODE, DIGITS, FULL_STOP, PROTECTED

# No English word goes on from l like this.
_MISREAD = re.compile(r"l(?<![\w'’-]l)(?:['’](?:m|d|ll|ve)|[b-df-hj-np-tv-xz][a-z]*(?:['’][a-z]+)?)?(?![\w'’-])")
_NEXT_WORD = re.compile(r" ([a-z]+(?:['’][a-z]+)?)\b")
_LONGEST_SYMBOL = 4  # as "l", "ln", "ls" and "lmax" may be
_LEAST_LIFT = 1.0  # nats by which the word with an I must make the next word likelier
_ODDS = log_odds_of(0.97)


def propose_capital_is(batch: Batch, model: NgramModel) -> Iterator[Proposal]:
    for number, text in enumerate(batch.texts):
        if _MISREAD.search(text):
            yield from _in_text(batch, number, model)


def _in_text(batch: Batch, number: int, model: NgramModel) -> list[Proposal]:
    """A lone l in mid-sentence is as a rule a unit or a variable, unless the text has the fault elsewhere."""
    text, tokenized, lexicon = batch.texts[number], batch.tokenized, lexicon_for(model)
    offset, (first, stop) = int(tokenized.text_offsets[number]), tokenized.text_tokens[number : number + 2]
    tokens = tokenized.tokens[first:stop]
    has_code = bool((tokens["flags"] & (CODE | DIGITS) == CODE).any())
    sure, likely = [], []
    for match in _MISREAD.finditer(text):
        index = tokens["start"].searchsorted(offset + match.start())
        if index == len(tokens) or tokens["start"][index] != offset + match.start():
            continue
        word, token = match[0], tokens[index]
        meant, opens = "I" + word[1:], token["gap"] >= FULL_STOP
        as_written, as_meant = lexicon.flags([word, meant]).tolist()
        if token["flags"] & (CODE | PROTECTED) or not as_meant & (VALID | NAME):
            continue
        proposal = Proposal(number, *match.span(), meant, SPELLING, _ODDS)
        if word[1:2] in ("'", "’"):
            sure.append(proposal)
        elif len(word) > _LONGEST_SYMBOL:
            if not as_written & KNOWN and (opens or not as_meant & VALID):
                sure.append(proposal)
        elif not has_code and _foretells_next(model, meant, text, match.end()):
            if opens:
                sure.append(proposal)
            elif word == "l" and not tokens[index - 1]["flags"] & DIGITS:
                likely.append(proposal)
    return sure + likely if sure or len(likely) > 1 else []


def _foretells_next(model: NgramModel, word: str, text: str, end: int) -> bool:
    following = _NEXT_WORD.match(text, end)
    if not following:
        return False
    after, alone = model.score([following[1]], word, end=False), lexicon_for(model).logprobs([following[1]])
    return bool(np.isfinite(alone[0]) and after[0] - alone[0] > _LEAST_LIFT)
