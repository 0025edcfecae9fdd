"""Any number of texts of any length, as batches for the pipeline, on all cores and in flat memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rescorer.correction.chunks import WINDOW, chunks_of
from rescorer.correction.pipeline import Pipeline
from rescorer.correction.results import Correction
from rescorer.markup.guessing import guess_markup
from rescorer.text.edits import Edit, shifted
from rescorer.text.hints import Hints
from rescorer.threads import map_in_order

# Characters corrected in one go. The neural pass is slow, so its batches are small, for steady progress.
_FAST_BATCH, _NEURAL_BATCH = 40_000, 6_000
_CHARACTERS_PER_TEXT = 8  # so that a batch of empty texts is bounded too
CONTEXT_CHARACTERS = 1_000


class Piece(NamedTuple):
    """A text, or one window of a long one."""

    text: str | None
    hints: Hints
    is_prose: bool = True
    is_last: bool = True


def correct_texts(pipeline: Pipeline, texts: Iterable[tuple[str | None, Hints]]) -> Iterator[Correction]:
    """A null gives None."""
    windows: list[Correction] = []
    for piece, result in correct_pieces(pipeline, _pieces(texts)):
        if piece.is_last:
            yield _joined([*windows, result]) if windows else result
            windows = []
        else:
            windows.append(result)


def correct_pieces(pipeline: Pipeline, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Any]]:
    def correct_batch(batch: list[Piece]) -> list[tuple[Piece, Correction | None]]:
        prose = [piece for piece in batch if piece.text and piece.is_prose]
        texts, hints = [piece.text or "" for piece in prose], [piece.hints for piece in prose]
        with_context = [number for number, own in enumerate(hints) if own.context]
        for number in with_context:
            texts[number], hints[number] = _after_context(texts[number], hints[number])
        results = pipeline.correct(texts, hints)
        for number in with_context:
            results[number] = _without_context(results[number], len(prose[number].text or ""))
        done = iter(results)
        return [(piece, next(done) if piece.text and piece.is_prose else _unchanged(piece.text)) for piece in batch]

    # The neural model has threads of its own.
    size, threads = (_FAST_BATCH, pipeline.threads) if pipeline.neural is None else (_NEURAL_BATCH, 1)
    for results in map_in_order(correct_batch, _batches(pieces, size), threads):
        yield from results


def _pieces(texts: Iterable[tuple[str | None, Hints]]) -> Iterator[Piece]:
    for text, hints in texts:
        if text is None or len(text) <= WINDOW:
            yield Piece(text, hints)
            continue
        ordered, start = hints.sorted(), 0
        for chunk in chunks_of([text], is_parsed=hints.markup is not None):
            end = start + len(chunk.text)
            yield Piece(chunk.text, ordered.within(start, end), chunk.is_prose, is_last=end == len(text))
            start = end


def _batches(pieces: Iterable[Piece], size: int) -> Iterator[list[Piece]]:
    batch, room = list[Piece](), size
    for piece in pieces:
        taken = _CHARACTERS_PER_TEXT + len(piece.text or "")
        if batch and taken > room:  # a batch needs some 300 bytes a character
            yield batch
            batch, room = [], size
        batch.append(piece)
        room -= taken
    if batch:
        yield batch


def _unchanged(text: str | None) -> Correction | None:
    return None if text is None else Correction(text, text, [])


def _after_context(text: str, hints: Hints) -> tuple[str, Hints]:
    """The text with the end of its context before it, which is read but not edited."""
    before = hints.context[-CONTEXT_CHARACTERS:]
    before += "" if before[-1].isspace() or text[0].isspace() else " "
    markup = guess_markup(text) if hints.markup is None else hints.markup
    moved = replace(hints, markup=markup).sorted().within(-len(before), len(text))
    return before + text, replace(moved, protected=[(0, len(before)), *moved.protected])


def _without_context(result: Correction, length: int) -> Correction:
    before = len(result.original) - length
    edits = shifted(result.edits, -before)
    return Correction(result.original[before:], result.text[before:], edits, lambda: shifted(result.rejected, -before))


def _joined(windows: Sequence[Correction]) -> Correction:
    def gathered(field: str) -> list[Edit]:
        edits, offset = [], 0
        for window in windows:
            edits += shifted(getattr(window, field), offset)
            offset += len(window.original)
        return edits

    original, text = "".join(window.original for window in windows), "".join(window.text for window in windows)
    return Correction(original, text, gathered("edits"), lambda: gathered("rejected"))
