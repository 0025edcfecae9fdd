"""Pairing references with each system's output: by id, position or time, in files or in folders."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rescorer.errors import InputError, RescorerWarning
from rescorer.evaluation.utterance import Utterance
from rescorer.formats.nist import Channels, Recordings, Stretch, shared_out, text_of
from rescorer.formats.utterances import (
    MEDIA_SUFFIXES,
    Entry,
    UtteranceFile,
    as_one_utterance,
    matched,
    read_utterances,
    recording_name,
)


@dataclass(frozen=True)
class Reading:
    """How the files are read; None leaves it to each file."""

    encoding: str = "utf-8"
    layout: str | None = None
    reference_field: str | None = None
    hypothesis_field: str | None = None
    whole: bool = False


@dataclass(frozen=True)
class Pairing:
    """Each row holds a reference and then each system's output. `notes` say what was read, and how it was matched."""

    rows: Iterator[list[Utterance]]
    notes: list[str]
    paths: Sequence[str] = ()  # of the files that are read


def paired(reference: str, hypotheses: Sequence[str], reading: Reading) -> Pairing:
    """With no `hypotheses`, the reference's records hold the output too."""
    paths = [reference, *hypotheses]
    listings = {path: _files_by_name(path) for path in paths if Path(path).is_dir()}
    if not hypotheses:
        pairing = _paired_files(_both_sides(reference, reading), reading.whole)
    elif listings.keys() == set(paths):
        pairing = _paired_folders(paths, [listings[path] for path in paths], reading)
    else:
        pairing = _paired_files([_opened(path, place == 0, reading) for place, path in enumerate(paths)], reading.whole)
    inside = [str(path) for listing in listings.values() for path in listing.values()]
    return replace(pairing, paths=[*(path for path in paths if path not in listings), *inside])


def _both_sides(path: str, reading: Reading) -> list[UtteranceFile]:
    if Path(path).is_dir() or not (output := _opened(path, False, reading)).has_fields:
        raise InputError.at(path, None, "this holds only one side; name a HYPOTHESIS to score against the REFERENCE")
    # A file must not pass the output's `text` off as the reference too.
    field = reading.reference_field or ("text" if output.field == "pred_text" else "reference")
    reference = _opened(path, True, replace(reading, reference_field=field))
    return [replace(file, has_ids=False) for file in (reference, output)]


def _opened(path: str | Path, is_reference: bool, reading: Reading) -> UtteranceFile:
    if Path(path).is_dir():
        return _folder_as_file(path, is_reference, reading)
    field = reading.reference_field if is_reference else reading.hypothesis_field
    return read_utterances(
        path, is_reference=is_reference, encoding=reading.encoding, layout=reading.layout, field=field
    )


def _paired_files(files: Sequence[UtteranceFile], whole: bool) -> Pairing:
    reference, *outputs = files
    if not whole and reference.recordings is not None and all(file.layout == "ctm" for file in outputs):
        return Pairing(_by_time(reference, outputs), _notes(files, "recording, channel and time"))
    if whole or _are_one_recording(files):
        files = list(map(as_one_utterance, files))
    key = "id" if all(file.has_ids for file in files) else "position"
    return Pairing(matched(files[0], files[1:]), _notes(files, key))


def _are_one_recording(files: Sequence[UtteranceFile]) -> bool:
    """A transcript has no lines to match, so texts without ids that stand beside it are the same recording."""
    is_whole = [file.is_transcript or len(file.recordings or ()) == 1 for file in files]
    return any(is_whole) and all(whole or not file.has_ids for file, whole in zip(files, is_whole, strict=True))


def _notes(files: Sequence[UtteranceFile], key: str) -> list[str]:
    read = [f"{'hypothesis' if place else 'reference'} {file.name}: {file.how}" for place, file in enumerate(files)]
    return [*read, f"matched by {key}"]


def _by_time(reference: UtteranceFile, outputs: Sequence[UtteranceFile]) -> Iterator[list[Utterance]]:
    recordings = reference.recordings or {}
    systems = [_renamed(file, recordings, reference.name) for file in outputs]
    for recording, channels in recordings.items():
        for channel, segments in channels.items():
            if reference.layout == "ctm":
                segments = [Stretch(1, 0, math.inf, text_of(segments))]
            shares = [shared_out(system.get(recording, {}).get(channel, ()), segments) for system in systems]
            for place, segment in enumerate(segments):
                if segment.text is not None:
                    name = f"{recording} {channel} {segment.start:.2f}"
                    texts = [segment.text, *(text_of(share.get(place, ())) for share in shares)]
                    yield [Utterance(name, text, recording=recording) for text in texts]


def _renamed(file: UtteranceFile, wanted: Recordings, reference: str) -> Recordings:
    """A CTM's words under the reference's names. Letter case is ignored, and so is the name of a lone one."""
    given, names = file.recordings or {}, {name.casefold(): name for name in wanted}
    found: Recordings = {}
    for recording, channels in given.items():
        name = next(iter(wanted)) if len(wanted) == len(given) == 1 else names.get(recording.casefold())
        if name is None:
            raise InputError.at(file.name, _first_line(channels), f"the recording {recording!r} is not in {reference}")
        if len(wanted[name]) == len(channels) == 1:
            channels = dict(zip(wanted[name], channels.values(), strict=True))
        for channel in channels.keys() - wanted[name].keys():
            problem = f"channel {channel!r} of {recording!r} is not in {reference}"
            raise InputError.at(file.name, _first_line({channel: channels[channel]}), problem)
        found[name] = channels
    if silent := [name for name in wanted if name not in found]:
        message = f"{file.name} has no words for {len(silent):,} recordings, such as {silent[0]!r}; they count as lost"
        warnings.warn(message, RescorerWarning, stacklevel=1)
    return found


def _first_line(channels: Channels) -> int | None:
    return min((stretch.line for stretches in channels.values() for stretch in stretches), default=None)


def _files_by_name(folder: str | Path) -> dict[str, Path]:
    """The transcripts at any depth, without hidden files and the recordings themselves."""
    found: dict[str, Path] = {}
    for path in sorted(Path(folder).rglob("*")):
        inner = path.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in inner.parts)
        if path.is_file() and not is_hidden and path.suffix.lower() not in MEDIA_SUFFIXES:
            name = inner.with_name(recording_name(inner.name)).as_posix()
            if found.setdefault(name, path) != path:
                raise InputError.at(path, None, f"{found[name].name} is of the same recording; keep one in the folder")
    return found


def _folder_as_file(folder: str | Path, is_reference: bool, reading: Reading) -> UtteranceFile:
    def entries() -> Iterator[Entry]:
        for name, path in _files_by_name(folder).items():
            for _, utterance in as_one_utterance(_opened(path, is_reference, reading)).entries:
                yield None, Utterance(name, utterance.text, recording=name)

    return UtteranceFile(str(folder), "a folder, one recording to a file", entries(), has_ids=True)


def _paired_folders(folders: Sequence[str], listings: Sequence[dict[str, Path]], reading: Reading) -> Pairing:
    every_file = {name: path for listing in reversed(listings) for name, path in listing.items()}
    for folder, listing in zip(folders, listings, strict=True):
        if missing := sorted(every_file.keys() - listing.keys()):
            others = f" (nor have {len(missing) - 1:,} more)" if len(missing) > 1 else ""
            raise InputError.at(every_file[missing[0]], None, f"has no file of its name in {folder}{others}")

    def rows() -> Iterator[list[Utterance]]:
        for name in listings[0]:
            files = [_opened(listing[name], place == 0, reading) for place, listing in enumerate(listings)]
            whole = reading.whole or not all(file.has_ids for file in files)
            for row in _paired_files(files, whole).rows:
                row[0].recording = name
                row[0].id = name if whole else row[0].id
                yield row

    read = [f"{'hypothesis' if place else 'reference'} {folder}: a folder" for place, folder in enumerate(folders)]
    return Pairing(rows(), [*read, "matched by file name"])
