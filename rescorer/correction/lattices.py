"""The lattice of one text, for people to look at and for other searches to use."""

from typing import Any

import numpy as np

from rescorer.correction.chunks import WINDOW
from rescorer.correction.pipeline import BlockCorrector
from rescorer.errors import LimitError
from rescorer.lattice.graph import Lattice
from rescorer.text.tokens import tokenize

_LEAST_CONFIDENCE = 0.005


def lattice_of(corrector: BlockCorrector, text: str) -> Lattice:
    """An arc for each word and each plausible edit, with its characters as its span.

    The one feature, "log_odds", is the judge's for an edit, and 0 for a word left alone. It already reflects the
    language models, so the best path is found with a weight of 0 for "lm".
    """
    if len(text) > WINDOW:
        raise LimitError(f"a lattice is drawn for at most {WINDOW:,} characters, and this text has {len(text):,}")
    block = tokenize([text])
    proposals, verdicts, _ = corrector.judge([text], block)
    wording = proposals.wording(None, verdicts.log_odds)
    arcs: list[tuple[Any, ...]] = [
        (index, index + 1, text[start:end], 0.0, start, end)
        for index, (start, end, *_) in enumerate(block.tokens.tolist())
    ]
    for row, candidate in enumerate(proposals.found.records[proposals.places[:, 3]]):
        edit = wording.edit(row, text)
        if edit.confidence >= _LEAST_CONFIDENCE:
            arcs.append(
                (candidate["first"], candidate["stop"], edit.replacement, verdicts.log_odds[row], edit.start, edit.end)
            )
    starts, ends, words, odds, *spans = ([arc[field] for arc in arcs] for field in range(6))
    return Lattice.from_arcs(starts, ends, words, {"log_odds": odds}, np.transpose(spans))
