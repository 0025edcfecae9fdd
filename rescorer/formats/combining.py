"""Combining transcripts in files: the first comes back in its own layout."""

import csv
import io
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from rescorer.errors import InputError, LimitError, RescorerWarning
from rescorer.files import BYTE_ORDER_MARK, PathArg, display_name
from rescorer.formats.blocks import Block
from rescorer.formats.correcting import file_writers
from rescorer.formats.documents import Document, ReadOptions, open_document
from rescorer.formats.kinds import FORMATS, kind_by_name
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.formats.reviewing.findings import Finding, findings
from rescorer.formats.reviewing.sheet import as_text_cell
from rescorer.formats.source import MAX_WHOLE_CHARACTERS
from rescorer.text.edits import Edit, shifted
from rescorer.text.hints import Hints, Markup, Spans

if TYPE_CHECKING:
    from rescorer.combining.doubts import Doubt
    from rescorer.correction.corrector import Corrector

_BETWEEN_BLOCKS = {"table": "\n\n", "timed": "\n", "prose": "\n"}


class _Recording:
    """The blocks of one recording as one text."""

    def __init__(self, blocks: Sequence[Block], between: str) -> None:
        self._blocks, read = blocks, [block.to_correct() for block in blocks]
        self._texts, self._hints = [text or "" for text, _ in read], [hints for _, hints in read]
        self._starts = [0, *accumulate(len(text) + len(between) for text in self._texts)]
        self.text = between.join(self._texts)

    def hints(self) -> Hints:
        def gathered(spans: Iterable[Spans]) -> Spans:
            placed = zip(spans, self._starts, strict=False)
            return [(start + shift, end + shift) for own, shift in placed for start, end in own]

        def can_hold(edit: Edit) -> bool:
            number, own = self._in_block(edit)
            allows = self._hints[number].can_hold
            return own.end <= len(self._texts[number]) and (allows is None or allows(own))

        markup = [hints.markup for hints in self._hints if hints.markup]
        code = gathered(hints.markup.code if hints.markup else () for hints in self._hints)
        protected = gathered(hints.protected for hints in self._hints)
        return Hints("speech", protected=protected, markup=Markup(code) if markup else None, can_hold=can_hold)

    def _in_block(self, edit: Edit) -> tuple[int, Edit]:
        number = bisect_right(self._starts, edit.start) - 1
        return number, shifted([edit], -self._starts[number])[0]

    def placed(self, edits: Iterable[Edit]) -> Iterator[tuple[Block, Edit]]:
        """Edits of `text` as edits of their blocks."""
        for number, edit in map(self._in_block, edits):
            block, end = self._blocks[number], min(edit.end, len(self._texts[number]))
            yield from ((block, placed) for placed in block.placed([replace(edit, end=max(end, edit.start))]))


class _Transcript(NamedTuple):
    document: Document
    blocks: list[Block]
    recordings: dict[str | None, _Recording]

    @classmethod
    def read(cls, document: Document) -> "_Transcript":
        from rescorer.combining.comparison import check_length

        blocks, grouped, sizes = list[Block](), dict[str | None, list[Block]](), Counter[str | None]()
        size = 0
        for block in document.blocks:
            blocks.append(block)
            if block.problem:
                raise block.problem
            if block.text:
                grouped.setdefault(block.recording, []).append(block)
                sizes[block.recording] += len(block.text)
                check_length(sizes[block.recording], document.name)
            if (size := size + len(block.text or " ")) > MAX_WHOLE_CHARACTERS:
                problem = f"a file to combine may have at most {MAX_WHOLE_CHARACTERS:,} characters of speech"
                raise LimitError.at(document.name, None, problem)
        between = _BETWEEN_BLOCKS[document.format.family]
        return cls(document, blocks, {name: _Recording(own, between) for name, own in grouped.items()})


class _Located(NamedTuple):
    doubt: "Doubt"
    found: Finding
    time: float | None


def combine_files(
    corrector: "Corrector",
    sources: Sequence[PathArg],
    destination: PathArg | None = None,
    *,
    doubts: PathArg | None = None,
    review: PathArg | None = None,
    html: PathArg | None = None,
    format: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
) -> int:
    """Improve the first of `sources` from the others, into a file of its format; returns the number of edits.

    `doubts` names a CSV file for the places to listen to. The other options are those of `correct_file`.
    """
    from rescorer.combining.comparison import check_count
    from rescorer.correction.combination import combine

    if isinstance(sources, str) or len(sources) < 2:
        raise InputError("give a list of two or more transcripts of one recording")
    check_count(len(sources))
    refuse_overwriting(sources[1:], [destination])
    refuse_overwriting([*sources, destination], [doubts, review, html])
    names, pipeline = list(map(display_name, sources)), corrector.pipeline()
    edits: dict[int, list[Edit]] = {}
    doubted: list[_Located] = []
    with ExitStack() as stack:
        opened = map(open_document, sources, _readings(sources, ReadOptions(format, column, encoding)))
        first, *others = (_Transcript.read(stack.enter_context(document)) for document in opened)
        writers = file_writers(first.document, destination, review, html)
        for recording, texts in _side_by_side(first, others):
            result = combine(pipeline, texts, names, recording.hints())
            for block, edit in recording.placed(result.edits):
                edits.setdefault(id(block), []).append(edit)
            doubted += _located(result.doubts, recording) if doubts is not None else ()
        writes = [stack.enter_context(writer) for writer in writers]
        for block in first.blocks:
            for write in writes:
                write(block, edits.get(id(block), ()))
        if doubts is not None:
            with text_output(doubts, sources=sources) as write_text:
                write_text(_doubts_table(doubted, names))
    return sum(map(len, edits.values()))


def _readings(sources: Sequence[PathArg], given: ReadOptions) -> list[ReadOptions]:
    """Beside files that are named as tables, the others need not have the column."""
    kinds = map(kind_by_name, sources)
    are_tables = [kind is not None and FORMATS[kind].family == "table" for kind in kinds]
    if given.format or not any(are_tables):
        return [given] * len(sources)
    return [given if is_table else replace(given, column=None) for is_table in are_tables]


def _side_by_side(first: _Transcript, others: Sequence[_Transcript]) -> Iterator[tuple[_Recording, list[str]]]:
    """Each recording of the first, with every transcript's text of it. Only several in a file need equal names."""
    if not first.recordings:
        raise InputError.at(first.document.name, None, "there are no words in it; put another transcript first")
    for name, recording in first.recordings.items():
        texts = [recording.text]
        for other in others:
            is_only_one = len(first.recordings) == len(other.recordings) == 1
            theirs = next(iter(other.recordings.values())) if is_only_one else other.recordings.get(name)
            if theirs is None and other.recordings and first.recordings.keys().isdisjoint(other.recordings):
                problem = f"holds other recordings than {first.document.name}; give one to a file, or name them alike"
                raise InputError.at(other.document.name, None, problem)
            if theirs is None:
                message = f"{other.document.name} has no words{f' for {name}' if name else ''}, and is left out"
                warnings.warn(message, RescorerWarning, stacklevel=1)
            texts.append(theirs.text if theirs else "")
        yield recording, texts


def _located(doubts: Iterable["Doubt"], recording: _Recording) -> Iterator[_Located]:
    for doubt in doubts:
        original = recording.text[doubt.start : doubt.end]
        place = Edit(doubt.start, doubt.end, original, doubt.best, doubt.confidence, "combined")
        for block, placed in recording.placed([place]):
            yield _Located(doubt, next(findings(block, [placed])), block.time(placed.start))


def _clock_face(time: float | None) -> str:
    if time is None:
        return ""
    minutes, tenths = divmod(max(int(time * 10), 0), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def _doubts_table(doubted: Iterable[_Located], names: Sequence[str]) -> str:
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["time", "line", "column", "confidence", "before", "best", "after", *map(as_text_cell, names)])
    for doubt, found, time in sorted(doubted, key=lambda located: located.doubt.confidence):
        texts = map(as_text_cell, (found.before, doubt.best, found.after, *doubt.readings))
        rows.writerow([_clock_face(time), found.line, found.column, f"{doubt.confidence:.2f}", *texts])
    return BYTE_ORDER_MARK + table.getvalue()  # without the mark, Excel does not read UTF-8
