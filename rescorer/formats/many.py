"""Correcting many files in one stream, so that small ones fill all cores and a bad one costs only itself."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rescorer.errors import InputError, RescorerWarning
from rescorer.files import STANDARD_STREAM, PathArg
from rescorer.formats import kinds
from rescorer.formats.blocks import Block, Verbatim
from rescorer.formats.correcting import warn_of, write_blocks
from rescorer.formats.documents import Document, ReadOptions, WriteBlock, open_document
from rescorer.formats.marked_up import names_linked_in
from rescorer.formats.source import suffix_of
from rescorer.markup.kinds import markup_of_file
from rescorer.text.edits import Edit
from rescorer.threads import with_results

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

Writers = Callable[[PathArg, Document], Iterable[AbstractContextManager[WriteBlock]]]

_MOST_SUFFIXES_NAMED = 5


class _Step(NamedTuple):
    """A block of the file at `place` in the list, or the `failure` that ended the reading of it."""

    place: int
    document: Document | None
    block: Block
    failure: InputError | None = None


def correct_files(
    corrector: "Corrector",
    sources: PathArg | Iterable[PathArg],
    folder: PathArg,
    *,
    format: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    on_bad_file: Callable[[InputError], None] = warn_of,
    on_bad_record: Callable[[InputError], None] = warn_of,
) -> dict[Path, int]:
    """Correct files, and all that folders hold, into `folder`. Returns each file written, with its number of edits."""
    planned = destinations([sources] if isinstance(sources, str | os.PathLike) else sources, folder)
    reading = ReadOptions(format, column, encoding)
    counts = correct_each(corrector, list(planned), reading, into(planned), on_bad_record)
    written = {}
    for destination, count in zip(planned.values(), counts, strict=True):
        if isinstance(count, InputError):
            on_bad_file(count)
        else:
            written[destination] = count
    return written


def destinations(sources: Iterable[PathArg], folder: PathArg) -> dict[PathArg, Path]:
    """Where each file goes: under its own name, or under its path inside the folder that was named."""
    top = Path(folder).expanduser()
    if top.exists() and not top.is_dir():
        raise InputError.at(folder, None, "is a file, but several files need a folder to go to")
    planned: dict[PathArg, Path] = {}
    for source in sources:
        if source == STANDARD_STREAM:
            raise InputError("standard input has no name to take in a folder; correct it by itself")
        path = Path(source).expanduser()
        if path.is_dir():
            planned |= {file: top / file.relative_to(path) for file in _files_in(path, top)}
        else:
            planned[path] = top / path.name
    owners = {os.path.realpath(source): source for source in planned}
    for source, destination in planned.items():
        if (owner := owners.setdefault(os.path.realpath(destination), source)) != source:
            problem = f"would be written to {destination}, which {owner} needs; correct them separately"
            raise InputError.at(source, None, problem)
    return planned


def _files_in(folder: Path, output: Path) -> list[Path]:
    """Those with the name of a known format. Hidden files and earlier output are not among them."""

    def refuse(error: OSError) -> None:
        raise InputError.at(error.filename, None, f"cannot be read ({error.strerror})")

    found, passed = list[Path](), list[Path]()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != output.resolve()
        )
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
            is_known = kinds.formats_by_suffix(path) or suffix_of(path) == ".txt" or markup_of_file(path.name, "")
            # A link to nowhere is reported as a file that cannot be read.
            (found if is_known and (path.is_file() or not path.exists()) else passed).append(path)
    if not found:
        raise InputError.at(folder, None, "holds no file whose name shows a known format; name the files themselves")
    if passed:
        suffixes = sorted({suffix_of(path) or path.name for path in passed})[:_MOST_SUFFIXES_NAMED]
        message = f"{folder}: passed over {len(passed):,} of no known format ({', '.join(suffixes)})"
        warnings.warn(message, RescorerWarning, stacklevel=1)
    return found


def into(planned: dict[PathArg, Path]) -> Writers:
    def writers(source: PathArg, document: Document) -> list[AbstractContextManager[WriteBlock]]:
        planned[source].parent.mkdir(parents=True, exist_ok=True)
        return [document.writer(planned[source])]

    return writers


def correct_each(
    corrector: "Corrector",
    paths: Sequence[PathArg],
    reading: ReadOptions,
    writers: Writers,
    on_bad_record: Callable[[InputError], None],
) -> Iterator[int | InputError]:
    """For each file in turn, the number of its edits, or why nothing was written."""
    steps = with_results(
        _steps(paths, reading), lambda steps: corrector.correct_hinted(step.block.to_correct() for step in steps)
    )
    linked = cache(partial(names_linked_in, paths, reading.encoding))
    for place, own in groupby(steps, key=lambda pair: pair[0].place):
        first = next(own)
        try:
            edited = ((step, result.edits if result else ()) for step, result in chain([first], own))
            blocks = _until_failure(edited, linked)
            document = first[0].document
            yield write_blocks(blocks, writers(paths[place], document) if document else (), on_bad_record)
        except InputError as error:
            yield error
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            yield InputError.at(error.filename or paths[place], None, error.strerror or str(error))


def _steps(paths: Sequence[PathArg], reading: ReadOptions) -> Iterator[_Step]:
    for place, path in enumerate(paths):
        try:
            with open_document(path, reading) as document:
                yield _Step(place, document, next(document.blocks, Verbatim("")))
                yield from (_Step(place, document, block) for block in document.blocks)
        except InputError as error:
            yield _Step(place, None, Block(), error)
        except OSError as error:
            yield _Step(place, None, Block(), InputError.at(path, None, f"cannot be read ({error.strerror})"))


def _until_failure(
    steps: Iterable[tuple[_Step, Sequence[Edit]]], linked: Callable[[], set[str]]
) -> Iterator[tuple[Block, Sequence[Edit]]]:
    """Without the edits that would break a link from one file to another."""
    for step, edits in steps:
        if step.failure:
            raise step.failure
        kept = [edit for edit in edits if not any(name in linked() for name in step.block.names_at(edit.start))]
        yield step.block, step.block.placed(kept)
