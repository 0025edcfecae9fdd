"""What there is to learn from, as texts: documents, transcripts before and after editing, and reviewed lists."""

import os
import tempfile
import warnings
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from rescorer.checking.walking import walk
from rescorer.errors import InputError, RescorerWarning
from rescorer.files import STANDARD_STREAM, PathArg, limited
from rescorer.formats.correcting import warn_of
from rescorer.formats.documents import Document, ReadOptions, open_document
from rescorer.formats.kinds import formats_by_suffix
from rescorer.formats.marked_up import parsed
from rescorer.formats.reviewing.applying import apply_listed, named_source
from rescorer.formats.reviewing.sheet import Review, read_reviews
from rescorer.learning.office import OLDER_KINDS, READERS, read_office
from rescorer.markup.kinds import KINDS

TextOrPath: TypeAlias = str | os.PathLike[str]

MAX_CHARACTERS = 200_000_000  # in one call; a profile can grow over many
_PROBLEMS_NAMED = 3


class Lesson(NamedTuple):
    """A document has no `before`. Where there is a `review`, only its replacements are known to be right."""

    name: str
    after: str
    before: str | None = None
    review: Review | None = None
    files: tuple[PathArg, ...] = ()  # a review's source is the last


def document_lessons(
    documents: Iterable[TextOrPath], reading: ReadOptions, own_files: Iterable[PathArg]
) -> Iterator[Lesson]:
    """`own_files` are the profile's, which may lie in a folder of documents."""
    own = {Path(file).expanduser().resolve() for file in own_files}
    for number, document in enumerate(_listed(documents, "documents"), 1):
        if isinstance(document, str):
            yield Lesson(f"document {number}", document)
        elif not isinstance(document, os.PathLike):
            raise InputError(f"document {number} is neither a text nor a Path, but {document!r:.80}")
        elif (folder := Path(document).expanduser()).is_dir():
            yield from _folder_lessons(folder, reading, own)
        else:
            yield _with_text(Lesson(os.fspath(document), text_of(document, reading), files=(document,)))


def _folder_lessons(folder: Path, reading: ReadOptions, own: Container[Path]) -> Iterator[Lesson]:
    """A file that cannot be read costs only itself."""

    def is_document(path: str) -> bool:
        if os.path.basename(path).startswith((".", "~$")):  # Office marks an open file with such a twin
            return False
        is_readable = any(row.family != "table" or reading.column for row in formats_by_suffix(path))
        return is_readable or Path(path).suffix.lower() in (*READERS, *OLDER_KINDS)

    problems, is_empty = list[InputError](), True
    for path in walk(str(folder), [], problems.append, is_document):
        try:
            if Path(path).resolve() not in own:
                lesson, is_empty = Lesson(path, text_of(path, reading), files=(path,)), False
                yield _with_text(lesson) if Path(path).suffix.lower() in READERS else lesson
        except InputError as problem:
            problems.append(problem)
    if is_empty:
        raise problems[0] if problems else InputError.at(folder, None, "holds no file whose name shows a known format")
    if problems:
        named = "; ".join(map(str, problems[:_PROBLEMS_NAMED]))
        warnings.warn(f"{folder}: passed over {len(problems):,} of its files: {named}", RescorerWarning, stacklevel=2)


def _with_text(lesson: Lesson) -> Lesson:
    if not lesson.after.strip():
        advice = "; a scan needs text recognition first" * lesson.name.lower().endswith(".pdf")
        warnings.warn(f"{lesson.name}: there is no text in it{advice}", RescorerWarning, stacklevel=2)
    return lesson


def correction_lessons(corrections: Iterable[tuple[TextOrPath, TextOrPath]], reading: ReadOptions) -> Iterator[Lesson]:
    for number, pair in enumerate(_listed(corrections, "corrections"), 1):
        is_pair = isinstance(pair, list | tuple) and len(pair) == 2
        if not is_pair or not all(isinstance(side, str | os.PathLike) for side in pair):
            raise InputError(f"correction {number} is not a pair of texts, before and after, but {pair!r:.80}")
        are_folders = all(not isinstance(side, str) and Path(side).expanduser().is_dir() for side in pair)
        for sides in _namesakes(*(Path(side).expanduser() for side in pair)) if are_folders else [pair]:
            before, after = (side if isinstance(side, str) else text_of(side, reading) for side in sides)
            files = tuple(side for side in sides if not isinstance(side, str))
            yield Lesson(" and ".join(map(os.fspath, files)) or f"correction {number}", after, before, files=files)


def _namesakes(before: Path, after: Path) -> Iterator[tuple[Path, Path]]:
    """The files of two folders that have the same name but for its ending."""
    old, new = _by_stem(before), _by_stem(after)
    if not old.keys() & new.keys():
        raise InputError.at(before, None, f"no file in it has a namesake in {after}")
    for stem in sorted(old.keys() | new.keys()):
        if stem in old and stem in new:
            yield old[stem], new[stem]
        else:
            warn_of(InputError.at(old.get(stem) or new[stem], None, "has no namesake in the other folder"))


def _by_stem(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "~$")) for part in inside.parts):
            stem = str(Path(str(inside).lower().removesuffix(".gz")).with_suffix(""))
            if files.setdefault(stem, path) != path:
                raise InputError.at(path, None, f"has the same name as {files[stem].name}; give the pairs one by one")
    return files


def review_lessons(reviews: Iterable[PathArg]) -> Iterator[Lesson]:
    """Each list's source, before and after the edits that the reviewer kept."""
    for path in _listed(reviews, "reviews"):
        for review in read_reviews(path):
            if review.reading is None:
                advice = "every row was deleted, so its source is unknown; give that as a correction of itself"
                raise InputError.at(review.name, None, advice)
            source = named_source(review, path)
            with tempfile.TemporaryDirectory() as folder:
                apply_listed(review, source, edited := Path(folder, source.name))
                before, after = (text_of(side, review.reading) for side in (source, edited))
            yield Lesson(review.name, after, before, review, (path, source))


def text_of(path: PathArg, reading: ReadOptions) -> str:
    """The prose of a document, a transcript or a table's column."""
    if Path(path).suffix.lower() in (*READERS, *OLDER_KINDS):
        return "\n".join(_within_limit(read_office(path), path))
    column = reading.column if reading.format or is_table(path) else None
    source = STANDARD_STREAM if os.fspath(path) == STANDARD_STREAM else path
    with open_document(source, ReadOptions(reading.format, column, reading.encoding)) as document:
        texts = list(_within_limit(_texts(document), document.name))
    if document.format.name in KINDS:
        return parsed("".join(texts), document.format.name, document.name).readable()
    return "\n".join(texts)


def _texts(document: Document) -> Iterator[str]:
    for block in document.blocks:
        if block.problem:
            warn_of(block.problem)
        yield block.text or ""


def _within_limit(texts: Iterable[str], name: PathArg) -> Iterator[str]:
    return limited(texts, MAX_CHARACTERS, name, "what is learned from at a time")


def is_table(path: PathArg) -> bool:
    return any(row.family == "table" for row in formats_by_suffix(path))


def _listed(given: Iterable[object], name: str) -> Iterable[Any]:
    if isinstance(given, str | bytes | os.PathLike) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list, not {given!r:.80}")
    return given
