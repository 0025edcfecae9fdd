"""Making the edits of a review list, and no others."""

import shutil
import tempfile
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from rescorer.errors import InputError
from rescorer.files import STANDARD_STREAM, PathArg, appears_whole, display_name, open_input
from rescorer.formats.blocks import Block, Place
from rescorer.formats.correcting import check_destination, warn_of
from rescorer.formats.documents import Document, ReadOptions, open_document
from rescorer.formats.output import refuse_overwriting
from rescorer.formats.reviewing.sheet import CHECKSUM_DIGITS, Review, ReviewedEdit, read_reviews
from rescorer.text.edits import Edit

_LIKELY_PLACES = 8  # tried before the whole text is searched


def apply_review(
    review: PathArg,
    destination: PathArg | None = None,
    source: PathArg | None = None,
    *,
    in_place: bool = False,
    encoding: str = "utf-8",
    on_bad_record: Callable[[InputError], None] = warn_of,
) -> int:
    """Write the source with the review list's edits made, to `destination` or `in_place`, and return their number.

    The source is the file that the list names, unless given, and is read as it was then. A list may name many, which
    can only be changed in place. If one has changed, or a row does not fit it, nothing is written. `encoding` is that
    of a list that a spreadsheet did not save as UTF-8.
    """
    if in_place == (destination is not None):
        raise InputError("give either a destination or in_place=True")
    refuse_overwriting([review], [destination])
    try:
        lists = read_reviews(review)
    except InputError:  # `encoding` may be meant for the source, and must not garble a list that is still UTF-8
        if encoding == "utf-8" or review == STANDARD_STREAM:
            raise
        lists = read_reviews(review, encoding)
    if len(lists) > 1 and (source or not in_place):
        problem = f"the list is for {len(lists):,} files, which can only be changed where they are, with --write"
        raise InputError.at(lists[0].name, None, problem)
    if destination is not None:
        return apply_listed(lists[0], source or named_source(lists[0], review), destination, encoding, on_bad_record)
    if source == STANDARD_STREAM:
        raise InputError("standard input cannot be changed in place")
    jobs = [(listed, source or named_source(listed, review)) for listed in lists if listed.edits]
    refuse_overwriting([review], [file for _, file in jobs])
    for listed, file in jobs[1:]:  # the first is checked as it is written
        _check(listed, file, listed.reading or ReadOptions(), display_name(file))
    return sum(apply_listed(listed, file, file, encoding, on_bad_record) for listed, file in jobs)


def apply_listed(
    listed: Review,
    source: PathArg,
    destination: PathArg,
    encoding: str = "utf-8",
    on_bad_record: Callable[[InputError], None] = warn_of,
) -> int:
    reading, name = listed.reading or ReadOptions(encoding=encoding), display_name(source)
    with ExitStack() as stack:
        if source == STANDARD_STREAM or not Path(source).expanduser().is_file():  # it may be read twice
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "source")
            with open_input(source) as stream, copy.open("wb") as kept:
                shutil.copyfileobj(stream, kept)
            source = copy
        if not appears_whole(destination):  # what a pipe was given cannot be taken back
            _check(listed, source, reading, name)
        with open_document(source, reading) as document:
            check_destination(document, destination)
            with document.writer(destination) as write:
                for block, edits in _verified(listed, document, name):
                    if block.problem:
                        on_bad_record(block.problem)
                    write(block, edits)
    return len(listed.edits)


def named_source(review: Review, path: PathArg) -> Path:
    if review.file is None or review.file == display_name(STANDARD_STREAM):
        raise InputError.at(review.name, None, "the list names no source file; give it with -i")
    here, folder = Path(review.file), Path(path).expanduser().parent
    return next((file for file in (here, folder / here, folder / here.name) if file.expanduser().exists()), here)


def _check(review: Review, source: PathArg, reading: ReadOptions, name: str) -> None:
    """A dry run."""
    with open_document(source, reading) as document:
        deque(_verified(review, document, name), maxlen=0)


def _verified(review: Review, document: Document, name: str) -> Iterator[tuple[Block, Sequence[Edit]]]:
    """A changed source is the cause to name, even where it also makes a row misfit."""
    misfit = None
    try:
        yield from _placed(review, document)
    except InputError as error:
        misfit = error
        deque(document.blocks, maxlen=0)
    if review.checksum not in (None, document.checksum()[:CHECKSUM_DIGITS]):
        raise InputError.at(name, None, f"it has changed since {review.name} was made from it; review it again")
    if misfit:
        raise misfit


def _placed(review: Review, document: Document) -> Iterator[tuple[Block, Sequence[Edit]]]:
    waiting = deque(review.edits)
    for block in document.blocks:
        found: list[tuple[Edit, int]] = []
        later: list[ReviewedEdit] = []
        offsets: dict[str, dict[Place, int]] = {}
        while block.text and waiting and waiting[0].place[0] < block.lines.stop:
            row = waiting.popleft()
            if (start := _offset(block, row, found[-1][0].start if found else 0, offsets)) is not None:
                end = start + len(row.original)
                found.append((Edit(start, end, row.original, row.replacement, row.confidence, row.kind), row.row))
            elif row.place[0] == block.lines[-1]:  # the next block may begin on this line
                later.append(row)
            else:
                raise _not_there(review, row)
        waiting.extendleft(reversed(later))
        found.sort(key=lambda pair: pair[0].start)
        for number, (edit, line) in enumerate(found):
            if number and edit.start < found[number - 1][0].end:
                raise InputError.at(review.name, line, f"this edit overlaps that of line {found[number - 1][1]}")
            if not block.can_hold(edit):
                problem = "this edit would empty a cue or join two segments"
                if document.format.family == "prose":
                    problem = "this edit would change markup or code, or break a link or a table"
                raise InputError.at(review.name, line, problem)
        yield block, [edit for edit, _ in found]
    if waiting:
        raise _not_there(review, waiting[0])


def _offset(block: Block, row: ReviewedEdit, since: int, known: dict[str, dict[Place, int]]) -> int | None:
    """Where the block's text has the row's original at the row's place, most likely soon after `since`."""
    text = block.text or ""
    for start in islice(_occurrences(text, row.original, since), _LIKELY_PLACES):
        if block.place(start) == row.place:
            return start
    start = bisect_left(range(len(text)), row.place, key=block.place)
    if text.startswith(row.original, start) and block.place(start) == row.place:
        return start
    # Places rise with offsets, except where a CTM file's channels take turns.
    if row.original not in known:
        known[row.original] = {block.place(start): start for start in _occurrences(text, row.original)}
    return known[row.original].get(row.place)


def _occurrences(text: str, part: str, start: int = 0) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1


def _not_there(review: Review, row: ReviewedEdit) -> InputError:
    problem = f"the source does not have {row.original!r} at line {row.place[0]}, column {row.place[1]}"
    return InputError.at(review.name, row.row, problem)
