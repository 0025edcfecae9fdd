"""Correcting the prose of a marked-up text, with offsets in the text as it was given."""

from dataclasses import replace

from rescorer.correction.pipeline import Pipeline
from rescorer.correction.results import Correction
from rescorer.correction.streaming import correct_texts
from rescorer.markup.kinds import prose_of
from rescorer.text.edits import patched
from rescorer.text.hints import Hints


def correct_marked_up(pipeline: Pipeline, source: str, markup: str, given: Hints) -> Correction:
    prose = prose_of(source, markup)
    place, own = prose.pieces.text_offset, prose.hints()
    hints = replace(
        own,
        confidences=[(place(start), place(end), sure) for start, end, sure in given.confidences],
        protected=[*own.protected, *((place(start), place(end)) for start, end in given.protected)],
        context=given.context,
    )
    result = next(correct_texts(pipeline, [(prose.text, hints)]))
    edits = prose.source_edits(result.edits)
    return Correction(source, patched(source, edits), edits, lambda: list(map(prose.in_source, result.rejected)))
