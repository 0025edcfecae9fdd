"""The lattice of one text, for people to look at and for other searches to use."""

from bisect import bisect_left, bisect_right

from rescorer.correction.chunks import WINDOW
from rescorer.correction.pipeline import Pipeline
from rescorer.errors import LimitError
from rescorer.lattice.graph import Lattice
from rescorer.text.hints import NO_HINTS


def lattice_of(pipeline: Pipeline, text: str) -> Lattice:
    """An arc for each word and each plausible edit, with its characters as its span.

    The one feature, "log_odds", is that of an edit's confidence, and 0 for a word left alone. It already reflects the
    language models, so the best path is found with a weight of 0 for "lm".
    """
    if len(text) > WINDOW:
        raise LimitError(f"a lattice is drawn for at most {WINDOW:,} characters, and this text has {len(text):,}")
    batch = pipeline.batch([text], [NO_HINTS])
    judged = pipeline.judge(batch)
    edits, tokens = judged.allowed(), batch.tokenized.tokens
    starts, ends = tokens["start"].tolist(), tokens["end"].tolist()
    spans = [*zip(starts, ends, strict=True), *((edit.start, edit.end) for edit in edits.values())]
    words = [text[start:end] for start, end in spans[: len(tokens)]] + [edit.replacement for edit in edits.values()]
    odds = [0.0] * len(tokens) + [judged.verdicts.confidence_odds[row] for row in edits]
    firsts, stops = [bisect_right(ends, start) for start, _ in spans], [bisect_left(starts, end) for _, end in spans]
    return Lattice.from_arcs(firsts, stops, words, {"log_odds": odds}, spans)
