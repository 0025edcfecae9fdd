"""Accents typed for apostrophes, as in "don`t": a slip of the keyboard that needs no model to see."""

import re
from collections.abc import Iterator, Sequence

from rescorer.text.casing import match_apostrophes
from rescorer.text.edits import Edit
from rescorer.text.tokens import CODE, PROTECTED, TokenBatch

_CONTRACTION = re.compile(r"[A-Za-z]+[`´](?:s|t|d|m|ll|re|ve)", re.IGNORECASE)
_CONFIDENCE = 0.99


def accent_edits(texts: Sequence[str], block: TokenBatch) -> Iterator[tuple[int, Edit]]:
    """(text number, edit) for each contraction or possessive with an accent in it."""
    for number, text in enumerate(texts):
        if "`" in text or "´" in text:
            offset = int(block.text_offsets[number])
            for start, end, flags, _ in block.tokens[slice(*block.text_tokens[number : number + 2])].tolist():
                word = text[start - offset : end - offset]
                if not flags & (CODE | PROTECTED) and _CONTRACTION.fullmatch(word):
                    mended = match_apostrophes(re.sub("[`´]", "'", word), text)
                    yield number, Edit(start - offset, end - offset, word, mended, _CONFIDENCE, "apostrophe")
