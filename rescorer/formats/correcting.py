"""Correcting whole files and transcripts from Python. The command is built on the same parts."""

import dataclasses
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any

from rescorer.errors import InputError, RescorerWarning
from rescorer.files import PathArg
from rescorer.formats import kinds
from rescorer.formats.blocks import Block
from rescorer.formats.documents import Document, ReadOptions, WriteBlock, open_document, text_document
from rescorer.formats.output import refuse_overwriting
from rescorer.formats.reviewing.findings import Finding, findings
from rescorer.formats.reviewing.marked_page import page_writer
from rescorer.formats.reviewing.sheet import review_writer
from rescorer.text.edits import Edit

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector


def warn_of(problem: InputError) -> None:
    warnings.warn(f"{problem}; it is left as it is", RescorerWarning, stacklevel=1)


def correct_file(
    corrector: "Corrector",
    source: PathArg,
    destination: PathArg | None = None,
    *,
    review: PathArg | None = None,
    html: PathArg | None = None,
    format: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    on_bad_record: Callable[[InputError], None] = warn_of,
) -> int:
    """Correct text, a timed transcript or a table's column into a file of the same format; returns the edits' number.

    `review` and `html` name a review list and a page to write, beside the corrected file or in its place.
    """
    refuse_overwriting([source, destination], [review, html])
    with open_document(source, ReadOptions(format, column, encoding)) as document:
        writers = file_writers(document, destination, review, html)
        return write_blocks(document.corrected(corrector), writers, on_bad_record)


def find_edits(
    corrector: "Corrector",
    source: PathArg,
    *,
    format: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Finding]:
    """The edits that `correct_file` would make, each with its line, column and context."""
    with open_document(source, ReadOptions(format, column, encoding)) as document:
        for block, edits in document.corrected(corrector):
            if block.problem:
                warn_of(block.problem)
            yield from findings(block, edits)


def correct_transcript(corrector: "Corrector", transcript: Any) -> Any:
    """A corrected copy, in dicts and lists, of what a recogniser or its SDK returned."""
    try:
        raw = json.dumps(_as_plain(transcript))
    except RecursionError:
        raise InputError("the transcript is nested too deeply, or holds itself") from None
    document = text_document([raw], "<transcript>", ReadOptions("json"))
    return json.loads("".join(block.render(edits) for block, edits in document.corrected(corrector)))


def _as_plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key: _as_plain(member) for key, member in value.items()}
    if hasattr(value, "_asdict"):  # a named tuple
        return _as_plain(value._asdict())
    if isinstance(value, list | tuple | Iterator):
        return list(map(_as_plain, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: _as_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # pydantic, on which most SDKs are built
        return _as_plain(value.model_dump(mode="json"))
    for name in ("tolist", "to_dict", "as_dict", "dict"):
        if method := getattr(type(value), name, None):  # Google's messages have it on their class alone
            return _as_plain(method(value))
    raise InputError(f"a transcript cannot hold a {type(value).__name__}")


def check_destination(document: Document, destination: PathArg) -> None:
    named, kind = kinds.kind_by_name(destination), document.format.name
    if named not in (None, "text", kind) and {named, kind} != {"json", "jsonl"}:
        raise InputError.at(destination, None, f"the input is read as {kind}, and that is what is written, not {named}")


def file_writers(
    document: Document, destination: PathArg | None, review: PathArg | None, html: PathArg | None
) -> list[AbstractContextManager[WriteBlock]]:
    writers = []
    if destination is not None:
        check_destination(document, destination)
        writers.append(document.writer(destination))
    if review is not None:
        writers.append(review_writer(review, document))
    if html is not None:
        writers.append(page_writer(html, document))
    return writers


def write_blocks(
    blocks: Iterable[tuple[Block, Sequence[Edit]]],
    writers: Iterable[AbstractContextManager[WriteBlock]],
    on_bad_record: Callable[[InputError], None],
) -> int:
    """Pass each block with its edits to all writers. The first one's file takes its name last."""
    count = 0
    with ExitStack() as stack:
        writes: Sequence[WriteBlock] = [stack.enter_context(writer) for writer in writers]
        for block, edits in blocks:
            if block.problem:
                on_bad_record(block.problem)
            count += len(edits)
            for write in writes:
                write(block, edits)
    return count
