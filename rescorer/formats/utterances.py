"""References and system outputs for scoring: plain text, Kaldi text, TRN, records and timed transcripts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import PurePath

from rescorer.errors import InputError
from rescorer.evaluation.alternations import parse_alternations
from rescorer.evaluation.scoring import Utterance
from rescorer.files import PathArg, display_name, read_lines
from rescorer.formats import kinds
from rescorer.formats.records import Record, parse_records
from rescorer.formats.source import Source, suffix_of
from rescorer.tables import parse_table

LAYOUTS = ("text", "kaldi", "trn", "jsonl", "csv", "tsv")

_ID_FIELDS = ("id", "utt_id", "utterance_id")
_REFERENCE_FIELDS = ("reference", "text")
_OUTPUT_FIELDS = ("corrected", "text", "hypothesis", "hypotheses")
_TRN_ID = re.compile(r"\(\s*([^()\s]+)\s*\)\s*$")
_KALDI_ID = re.compile(r"[\d_]")
_NUMBER_WORD = re.compile(r"\W?\d[\d,.:]*(st|nd|rd|th|s|%|am|pm)?\W?", re.IGNORECASE)
_LINES_SEEN = 50


@dataclass
class UtteranceFile:
    """`how` says in words what is read. Each entry is a line number and its utterance."""

    name: str
    how: str
    has_ids: bool
    entries: Iterator[tuple[int, Utterance]]
    ignores_id_case: bool = False
    has_fields: bool = False


def read_utterances(
    path: PathArg, *, is_reference: bool, encoding: str = "utf-8", layout: str | None = None, field: str | None = None
) -> UtteranceFile:
    name, lines = display_name(path), read_lines(path, encoding)
    if layout is None:
        if kinds.kind_by_name(path) == "parquet":
            raise InputError.at(name, None, "Parquet cannot be scored here; give its columns to rescorer.wer")
        source = Source(name, lines)
        layout, lines = kinds.find_format(source).name, source.pieces()
        if layout == "text":
            head = list(islice(lines, _LINES_SEEN))
            layout, lines = _text_layout(path, [line for line in head if line.strip()]), chain(head, lines)
    fields = (field,) if field else _REFERENCE_FIELDS if is_reference else _OUTPUT_FIELDS
    if (row := kinds.FORMATS.get(layout)) and row.family == "timed" and row.read:
        whole = Utterance("1", " ".join(block.text or "" for block in row.read(Source(name, lines))))
        return UtteranceFile(name, "a timed transcript, as one utterance", False, iter([(1, whole)]))
    if layout == "jsonl":
        return _from_records(name, parse_records(lines, name), fields, is_reference)
    if layout in ("csv", "tsv"):
        return _from_records(name, _table_records(lines, name, fields), fields, is_reference)
    numbered = enumerate(lines, 1)
    if layout == "trn":
        return UtteranceFile(name, "TRN", True, _trn_entries(numbered, name), ignores_id_case=True)
    if layout == "kaldi":
        split = ((number, line.split(None, 1)) for number, line in numbered)
        entries = ((number, Utterance(parts[0], "".join(parts[1:]))) for number, parts in split if parts)
        return UtteranceFile(name, "Kaldi text, an id first on each line", True, entries)
    return UtteranceFile(name, "plain text", False, ((n, Utterance(str(n), line)) for n, line in numbered))


def _text_layout(path: PathArg, lines: Sequence[str]) -> str:
    closing = [found[1] for line in lines if not line.startswith(";;") and (found := _TRN_ID.search(line))]
    mostly_closed = len(set(closing)) > 0.8 * sum(not line.startswith(";;") for line in lines)
    if suffix_of(path) == ".trn" or (mostly_closed and any(map(_KALDI_ID.search, closing))):
        return "trn"
    first = [line.split(None, 1)[0] for line in lines]
    ids = {word for word in first if _KALDI_ID.search(word) and (len(lines) > 2 or not _NUMBER_WORD.fullmatch(word))}
    if PurePath(path).name in ("text", "text.gz") and len(set(first)) == len(first):
        return "kaldi"
    return "kaldi" if ids == set(first) and len(ids) > len(first) / 2 else "text"


def _trn_entries(lines: Iterable[tuple[int, str]], name: str) -> Iterator[tuple[int, Utterance]]:
    for number, line in lines:
        if not line.strip() or line.startswith(";;"):
            continue
        if not (found := _TRN_ID.search(line)):
            raise InputError.at(name, number, "a TRN line ends with its id in parentheses, and this one does not")
        text = line[: found.start()]
        try:
            yield number, Utterance(found[1], parse_alternations(text) if "{" in text or "}" in text else text)
        except InputError as error:
            raise type(error).at(name, number, str(error)) from None


def _table_records(lines: Iterable[str], name: str, fields: Sequence[str]) -> Iterator[Record]:
    table = parse_table(lines, name, fields)
    if table.header is None:
        raise InputError.at(name, None, f"no header has a column called {' or '.join(map(repr, fields))}")
    names = table.header.cells
    for row in table.rows:
        if row.problem or "".join(row.cells[len(names) :]).strip():
            raise InputError.at(name, row.line, row.problem or "the row has more cells than the header")
        if not row.is_empty:
            yield Record(name, row.line, row.raw, {field: row.cell(column) for column, field in enumerate(names)})


def _from_records(name: str, records: Iterator[Record], fields: Sequence[str], is_reference: bool) -> UtteranceFile:
    if (first := next(records, None)) is None:
        return UtteranceFile(name, "no records", False, iter(()), has_fields=True)
    field = next(filter(first.find, fields), fields[0] if is_reference or len(fields) == 1 else "text")
    id_field = next(filter(first.find, _ID_FIELDS), None)

    def entries() -> Iterator[tuple[int, Utterance]]:
        for number, record in enumerate(chain([first], records), 1):
            rivals = [] if is_reference else _texts_of_list(record)
            text = "".join(rivals[:1]) if field == "hypotheses" else record.text(field) or ""
            before = None
            if field.startswith("corrected"):
                before = rivals[0] if rivals else (record.text("text") or "") if record.find("text") else None
            yield record.line, Utterance(_id_of(record, id_field) if id_field else str(number), text, before, rivals)

    how = "the first of `hypotheses`" if field == "hypotheses" else f"the field `{field}`"
    return UtteranceFile(name, how, id_field is not None, entries(), has_fields=True)


def _id_of(record: Record, field: str) -> str:
    value = record.fields.get(record.find(field) or field)
    if not isinstance(value, str | int | float):
        raise record.error(f"there is no usable {field!r}, though the first record has one")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _texts_of_list(record: Record) -> list[str]:
    listed = record.fields.get("hypotheses")
    if not isinstance(listed, list):
        return []
    texts = [
        item.get("text") if isinstance(item, dict) else item[0] if isinstance(item, list) and item else item
        for item in listed
    ]
    if not all(isinstance(text, str) for text in texts):
        raise record.error("each of 'hypotheses' must be a text, or hold one")
    return [str(text) for text in texts]


def as_one_utterance(file: UtteranceFile) -> UtteranceFile:
    """The whole file as a single text, for transcripts that are cut into lines differently."""
    slots = [slot for _, u in file.entries for slot in (((u.text,),) if isinstance(u.text, str) else u.text)]
    text = tuple(slots) if any(len(slot) > 1 for slot in slots) else " ".join(slot[0] for slot in slots)
    return UtteranceFile(file.name, f"{file.how}, joined", False, iter([(1, Utterance("1", text))]))


def matched(reference: UtteranceFile, outputs: Sequence[UtteranceFile]) -> Iterator[list[Utterance]]:
    """Rows of a reference and each system's output: by id where all files have ids, and else by position."""
    files = [reference, *outputs]
    return _by_id(files) if all(file.has_ids for file in files) else _by_position(files)


def _by_position(files: Sequence[UtteranceFile]) -> Iterator[list[Utterance]]:
    count = 0
    for entries in zip_longest(*(file.entries for file in files)):
        if None not in entries:
            count += 1
            yield [utterance for _, utterance in entries]
            continue
        for file, entry in zip(files, entries, strict=True):
            if entry and str(entry[1].text).strip():  # blank lines at the end of a file are not utterances
                short = files[entries.index(None)].name
                problem = f"{short} ends after {count:,} utterances; give each file as many, or use --whole"
                raise InputError.at(file.name, entry[0], problem)


def _by_id(files: Sequence[UtteranceFile]) -> Iterator[list[Utterance]]:
    """Files in the same order stream; entries met early wait in memory."""
    as_key = str.casefold if any(file.ignores_id_case for file in files) else str
    reference, *outputs = files
    done: set[str] = set()
    waiting: list[dict[str, tuple[int, Utterance]]] = [{} for _ in outputs]

    def read_until(file: UtteranceFile, early: dict[str, tuple[int, Utterance]], wanted: str | None) -> None:
        while wanted not in early and (entry := next(file.entries, None)):
            if (key := as_key(entry[1].id)) in early or key in done:
                raise InputError.at(file.name, entry[0], f"the id {entry[1].id!r} occurs twice")
            early[key] = entry

    for line, utterance in reference.entries:
        if (key := as_key(utterance.id)) in done:
            raise InputError.at(reference.name, line, f"the id {utterance.id!r} occurs twice")
        row = [utterance]
        for file, early in zip(outputs, waiting, strict=True):
            read_until(file, early, key)
            if key not in early:
                raise InputError.at(reference.name, line, f"the id {utterance.id!r} is not in {file.name}")
            row.append(early.pop(key)[1])
        done.add(key)
        yield row
    for file, early in zip(outputs, waiting, strict=True):
        read_until(file, early, None)
        for line, extra in early.values():
            raise InputError.at(file.name, line, f"the id {extra.id!r} is not in {reference.name}")
