"""References and system outputs for scoring: plain text, Kaldi text, NIST's files, records and transcripts."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import PurePath, PureWindowsPath
from typing import TypeAlias

from rescorer.errors import InputError, RescorerWarning
from rescorer.evaluation.utterance import Utterance, joined
from rescorer.files import PathArg, display_name, read_lines
from rescorer.formats import kinds, nist
from rescorer.formats.blocks import Block
from rescorer.formats.records import Record, parse_records
from rescorer.formats.source import Source, held_whole, suffix_of
from rescorer.tables import parse_table

Entry: TypeAlias = tuple[int | None, Utterance]
"""An utterance with the number of its line."""

_TRANSCRIPTS = [name for name, row in kinds.FORMATS.items() if row.family == "timed"]
LAYOUTS = ("text", "kaldi", "trn", "stm", *_TRANSCRIPTS, "jsonl", "csv", "tsv")
MEDIA_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".sph", ".mp4", ".mkv", ".mov", ".webm")

_AUDIO_FIELD = "audio_filepath"  # NeMo's manifests name their utterances by it, and by `offset`
_ID_FIELDS = ("id", "utt_id", "utterance_id", _AUDIO_FIELD)
_REFERENCE_FIELDS = ("reference", "text")
_OUTPUT_FIELDS = ("corrected", "pred_text", "text", "hypothesis", "hypotheses")
_KALDI_ID = re.compile(r"[\d_]")
_NUMBER_WORD = re.compile(r"\W?\d[\d,.:]*(st|nd|rd|th|s|%|am|pm)?\W?", re.IGNORECASE)
_LINES_SEEN = 50


@dataclass
class UtteranceFile:
    """`how` says in words what is read. `recordings` holds the times of an STM or a CTM file."""

    name: str
    how: str
    entries: Iterator[Entry]
    has_ids: bool = False
    layout: str = "text"
    field: str | None = None
    ids_are_paths: bool = False
    recordings: nist.Recordings | None = None

    @property
    def has_fields(self) -> bool:
        return self.layout == "records"

    @property
    def is_transcript(self) -> bool:
        return self.layout == "transcript"

    @property
    def ignores_id_case(self) -> bool:
        return self.layout in ("trn", "stm", "ctm")


def recording_name(file_name: str) -> str:
    """The name without its extension, nor that of the audio: "call.wav.json.gz" gives "call"."""
    stem = PureWindowsPath(file_name.removesuffix(".gz")).stem
    return PurePath(stem).stem if stem.lower().endswith(MEDIA_SUFFIXES) else stem


def read_utterances(
    path: PathArg, *, is_reference: bool, encoding: str = "utf-8", layout: str | None = None, field: str | None = None
) -> UtteranceFile:
    name, lines = display_name(path), read_lines(path, encoding)
    if layout is None:
        if kinds.kind_by_name(path) == "parquet":
            raise InputError.at(name, None, "Parquet cannot be scored here; give its columns to rescorer.wer")
        source = Source(name, lines)
        layout, lines = "stm" if suffix_of(path) == ".stm" else kinds.find_format(source).name, source.pieces()
        if layout == "text":
            head = list(islice(lines, _LINES_SEEN))
            layout, lines = _text_layout(path, [line for line in head if line.strip()]), chain(head, lines)
    fields = (field,) if field else _REFERENCE_FIELDS if is_reference else _OUTPUT_FIELDS
    if layout in ("stm", "ctm"):
        timed = (nist.read_stm if layout == "stm" else nist.read_ctm_words)(held_whole(lines, name), name)
        whole_ones = nist.whole_recordings(timed)
        return UtteranceFile(name, layout.upper(), whole_ones, has_ids=True, layout=layout, recordings=timed)
    if (row := kinds.FORMATS.get(layout)) and row.family == "timed" and row.read:
        return _from_blocks(name, row.read(Source(name, lines)))
    if layout == "jsonl":
        return _from_records(name, parse_records(lines, name), fields, is_reference)
    if layout in ("csv", "tsv"):
        return _from_records(name, _table_records(lines, name, fields), fields, is_reference)
    if layout == "trn":
        return UtteranceFile(name, "TRN", nist.trn_entries(lines, name), has_ids=True, layout=layout)
    numbered = enumerate(lines, 1)
    if layout == "kaldi":
        split = ((number, line.split(None, 1)) for number, line in numbered)
        entries = ((number, Utterance(parts[0], "".join(parts[1:]))) for number, parts in split if parts)
        return UtteranceFile(name, "Kaldi text, an id first on each line", entries, has_ids=True, layout=layout)
    return UtteranceFile(name, "plain text", ((n, Utterance(str(n), line)) for n, line in numbered))


def _text_layout(path: PathArg, lines: Sequence[str]) -> str:
    uncommented = [line for line in lines if not line.startswith(";;")]
    if uncommented and all(map(nist.STM_LINE.match, uncommented)):
        return "stm"
    closing = [found[1] for line in uncommented if (found := nist.TRN_ID.search(line))]
    mostly_closed = len(set(closing)) > 0.8 * len(uncommented)
    if uncommented and all(line.startswith("<s> ") for line in uncommented) and mostly_closed:
        return "trn"
    if suffix_of(path) == ".trn" or (mostly_closed and any(map(_KALDI_ID.search, closing))):
        return "trn"
    first = [line.split(None, 1)[0] for line in lines]
    ids = {word for word in first if _KALDI_ID.search(word) and (len(lines) > 2 or not _NUMBER_WORD.fullmatch(word))}
    if PurePath(path).name in ("text", "text.gz") and len(set(first)) == len(first):
        return "kaldi"
    return "kaldi" if ids == set(first) and len(ids) > len(first) / 2 else "text"


def _from_blocks(name: str, blocks: Iterable[Block]) -> UtteranceFile:
    """Each recording of a transcript is one utterance."""
    texts: dict[str | None, list[str]] = {}
    for block in blocks:
        if block.problem:
            raise block.problem
        if block.text is not None:
            texts.setdefault(block.recording, []).append(block.text)
    if len(texts) < 2:
        whole = Utterance("1", " ".join(chain.from_iterable(texts.values())))
        return UtteranceFile(name, "a timed transcript, as one utterance", iter([(1, whole)]), layout="transcript")
    entries = ((None, Utterance(str(key), " ".join(parts), recording=key)) for key, parts in texts.items())
    return UtteranceFile(name, "timed transcripts", entries, has_ids=True, ids_are_paths=True)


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
        return UtteranceFile(name, "no records", iter(()), layout="records")
    field = next(filter(first.find, fields), fields[0] if is_reference or len(fields) == 1 else "text")
    id_field = next(filter(first.find, _ID_FIELDS), None)
    has_recordings = first.fields.get(first.find("recording") or "recording") not in (None, "")

    def entries() -> Iterator[Entry]:
        for number, record in enumerate(chain([first], records), 1):
            rivals = [] if is_reference else _texts_of_list(record)
            text = "".join(rivals[:1]) if field == "hypotheses" else record.text(field) or ""
            before = None
            if field.startswith("corrected"):
                before = rivals[0] if rivals else (record.text("text") or "") if record.find("text") else None
            key = _id_of(record, id_field) if id_field else str(number)
            recording = _id_of(record, "recording") if has_recordings else None
            if id_field == _AUDIO_FIELD and record.fields.get("offset"):
                key = f"{key} {_id_of(record, 'offset')}"
            if id_field == _AUDIO_FIELD and "offset" in record.fields:
                recording = recording or _id_of(record, _AUDIO_FIELD)
            yield record.line, Utterance(key, text, before, rivals, recording)

    how = "the first of `hypotheses`" if field == "hypotheses" else f"the field `{field}`"
    file = UtteranceFile(name, how, entries(), has_ids=id_field is not None, layout="records", field=field)
    file.ids_are_paths = id_field == _AUDIO_FIELD
    return file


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
    whole = Utterance("1", joined(utterance.text for _, utterance in file.entries))
    return UtteranceFile(file.name, file.how if file.is_transcript else f"{file.how}, joined", iter([(1, whole)]))


def matched(reference: UtteranceFile, outputs: Sequence[UtteranceFile]) -> Iterator[list[Utterance]]:
    """Rows of a reference and each system's output: by id where all files have ids, and else by position."""
    files = [reference, *outputs]
    if not all(file.has_ids for file in files):
        return _by_position(files)
    if not all(file.ids_are_paths for file in files):
        files = [replace(file, entries=_by_stem(file.entries)) if file.ids_are_paths else file for file in files]
    return _by_id(files)


def _by_stem(entries: Iterable[Entry]) -> Iterator[Entry]:
    return ((line, replace(utterance, id=recording_name(utterance.id))) for line, utterance in entries)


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
    waiting: list[dict[str, Entry]] = [{} for _ in outputs]

    def read_until(file: UtteranceFile, early: dict[str, Entry], wanted: str | None) -> None:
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
            if key in early:
                row.append(early.pop(key)[1])
            elif file.layout == "ctm":  # it has no way to say that nothing was heard
                row.append(Utterance(utterance.id, ""))
                message = f"{file.name} has no words for some utterances; they count as lost"
                warnings.warn(message, RescorerWarning, stacklevel=1)
            else:
                raise InputError.at(reference.name, line, f"the id {utterance.id!r} is not in {file.name}")
        done.add(key)
        yield row
    for file, early in zip(outputs, waiting, strict=True):
        read_until(file, early, None)
        for line, extra in early.values():
            raise InputError.at(file.name, line, f"the id {extra.id!r} is not in {reference.name}")
