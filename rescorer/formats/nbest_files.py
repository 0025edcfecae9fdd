"""Whatever there is to rank, by the look of the file or folder: N-best lists, lattices or templates."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rescorer.errors import InputError
from rescorer.files import STANDARD_STREAM, PathArg, display_name, read_lines
from rescorer.formats import kaldi, nbest, slf
from rescorer.formats.graphviz import write_graphviz
from rescorer.formats.records import Record, parse_records
from rescorer.formats.source import suffix_of
from rescorer.lattice.graph import Lattice
from rescorer.rescoring.hypotheses import parse_hypotheses

LAYOUTS = ("jsonl", "moses", "kaldi-nbest", "espnet", "slf", "kaldi-lattice", "templates")

_LATTICE_SUFFIXES = (".slf", ".lat", ".htk")
_KALDI_TEXTS = ("text", "words.int")
_LIST_FIELDS = ("hypotheses", "nbest", "alternatives")
_TEMPLATE = re.compile(r"\{[^{}]*\|[^{}]*\}|___")
_ARC = re.compile(r"\d+\s+\d+\s+\S+(\s+\S+){0,2}")
_LINES_SEEN = 50


class UnknownLayoutError(InputError):
    """A file that looks like none of `LAYOUTS`."""


@dataclass
class ListEntry:
    """An utterance's hypotheses, lattice or template. It has a `record` if from JSON Lines, and maybe a `problem`."""

    id: str
    content: list[Any] | Lattice | str
    recording: str | None = None
    record: Record | None = None
    problem: InputError | None = None

    @property
    def is_unusable(self) -> bool:
        return bool(self.problem or (self.record and self.record.is_blank))


def read_entries(
    path: PathArg,
    layout: str | None = None,
    *,
    words: PathArg | None = None,
    acoustic_scale: float | None = None,
    encoding: str = "utf-8",
    blanks: bool = False,
) -> Iterator[ListEntry]:
    """`layout` is one of `LAYOUTS`, and `words` a Kaldi symbol table. `blanks` keeps JSON Lines' empty lines."""
    location, source = Path(path).expanduser(), display_name(path)
    if path != STANDARD_STREAM and location.is_dir():
        read = partial(read_entries, words=words, acoustic_scale=acoustic_scale, encoding=encoding)
        yield from _folder_entries(location, layout, read, encoding)
        return
    lines = read_lines(path, encoding)
    if layout is None:
        layout, lines = _layout_of(path, lines)
    symbols = None if words is None else kaldi.read_symbols(words, encoding)
    named: Iterator[tuple[str, Any]]
    if layout == "jsonl":
        yield from map(_record_entry, parse_records(lines, source, strict=False, blanks=blanks))
        return
    if layout == "templates":
        named = ((str(number), line.rstrip("\r\n")) for number, line in enumerate(lines, 1) if line.strip())
    elif layout == "moses":
        named = nbest.parse_moses(lines, source)
    elif layout == "slf":
        named = slf.parse_slf(lines, source, acoustic_scale)
    elif layout == "kaldi-lattice":
        named = kaldi.parse_kaldi_lattices(lines, source, symbols, acoustic_scale)
    elif layout == "kaldi-nbest":
        folder = None if path == STANDARD_STREAM else location.parent
        named = nbest.parse_kaldi_nbest(lines, source, folder, symbols, acoustic_scale)
    else:
        raise InputError.at(source, None, f"a file cannot be read as {layout!r}; ESPnet's output is a folder")
    yield from (ListEntry(name, content) for name, content in named)


def read_lattices(
    path: PathArg, words: PathArg | None = None, *, acoustic_scale: float | None = None, encoding: str = "utf-8"
) -> Iterator[tuple[str, Lattice]]:
    """The id and lattice of each utterance in an SLF file, a folder of them, or a Kaldi text archive."""
    for entry in read_entries(path, words=words, acoustic_scale=acoustic_scale, encoding=encoding):
        if not isinstance(entry.content, Lattice):
            raise entry.problem or InputError.at(path, None, "this holds no lattices")
        yield entry.id, entry.content


def write_lattice(lattice: Lattice, path: PathArg) -> None:
    """As Graphviz if the name ends in .dot or .gv, and else as SLF."""
    (write_graphviz if suffix_of(path) in (".dot", ".gv") else slf.write_slf)(lattice, path)


def files_read(path: PathArg) -> list[PathArg]:
    """The files that `read_entries` may read."""
    location = Path(path).expanduser()
    if path == STANDARD_STREAM or not location.is_dir():
        return [path, *_beside(location.parent, nbest.COST_FILES)]
    ranks = [ranked / name for ranked in nbest.espnet_folders(location) for name in ("text", "score", "score.gz")]
    return [*ranks, *_lattice_files(location), *_beside(location, (*_KALDI_TEXTS, *nbest.COST_FILES))]


def _beside(folder: Path, names: Iterable[str]) -> list[Path]:
    return [path for name in names for path in (folder / name, folder / f"{name}.gz") if path.is_file()]


def _lattice_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if suffix_of(file) in _LATTICE_SUFFIXES and file.name[0] != ".")


def _folder_entries(
    folder: Path, layout: str | None, read: Callable[[Path, str | None], Iterator[ListEntry]], encoding: str
) -> Iterator[ListEntry]:
    lattices, texts = _lattice_files(folder), _beside(folder, _KALDI_TEXTS)
    if layout in (None, "espnet") and nbest.espnet_folders(folder):
        yield from (ListEntry(name, hypotheses) for name, hypotheses in nbest.read_espnet(folder, encoding))
    elif texts and (layout == "kaldi-nbest" or not lattices):
        yield from read(texts[0], "kaldi-nbest")
    elif not lattices:
        problem = "this folder has no lattices (*.slf, *.lat), Kaldi N-best `text` or ESPnet `1best_recog`"
        raise InputError.at(folder, None, problem)
    else:
        for file in lattices:
            try:
                yield from read(file, layout)
            except InputError as error:
                yield ListEntry(slf.name_by_file(file.name), [], problem=error)


def _layout_of(path: PathArg, lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    head: list[str] = []
    filled: list[str] = []
    for line in islice(lines, 100 * _LINES_SEEN):
        head.append(line)
        filled += [line.strip()] if line.strip() else []
        if len(filled) == _LINES_SEEN:
            break
    lines, first = chain(head, lines), filled[0] if filled else ""
    uncommented = next((line for line in filled if not line.startswith("#")), "")
    if suffix_of(path) in (".jsonl", ".ndjson") or not filled or re.match(r'\[?\s*\{\s*"[^"]*"\s*:|[\[{]$', first):
        return "jsonl", lines
    if "|||" in first:
        return "moses", lines
    if re.match(r"\w+=\S*(\s+\w+=|\s*$|.*\")", uncommented):
        return "slf", lines
    if "\0B" in first or (not _TEMPLATE.search(first) and any(map(_ARC.fullmatch, filled[1:]))):
        return "kaldi-lattice", lines
    if nbest.KALDI_KEY.fullmatch(first.split()[0]) and not _TEMPLATE.search(first):
        return "kaldi-nbest", lines
    if any(map(_TEMPLATE.search, filled)):
        return "templates", lines
    problem = f"this is none of {', '.join(LAYOUTS)}; for plain text use `rescorer correct`, or name the --format"
    raise UnknownLayoutError.at(display_name(path), None, problem)


def _record_entry(record: Record) -> ListEntry:
    def value(name: str) -> Any:
        return record.fields.get(record.find(name) or name)

    name, recording = value("id"), value("recording")
    entry = ListEntry(str(record.line if name is None else name), [], record=record, problem=record.problem)
    entry.recording = None if recording in (None, "") else str(recording)
    if entry.is_unusable:
        return entry
    field = next(filter(record.find, _LIST_FIELDS), None)
    try:
        if field is not None:
            parse_hypotheses(listed := [] if value(field) is None else value(field))
            entry.content = listed
        elif isinstance(template := value("template"), str):
            entry.content = template
        elif isinstance(text := value("text"), str) and _TEMPLATE.search(text):
            entry.content = text
        else:
            raise InputError(f"there is no field 'hypotheses' or 'template' (the fields: {', '.join(record.fields)})")
    except InputError as error:
        entry.problem = record.error(str(error))
    return entry
