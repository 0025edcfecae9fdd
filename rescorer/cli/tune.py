"""`rescorer tune`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from rescorer.cli import options, speech_options
from rescorer.cli.terminal import notice
from rescorer.errors import InputError
from rescorer.files import STANDARD_STREAM, display_name
from rescorer.formats.frames import frame_files, read_frames
from rescorer.formats.kinds import kind_by_name
from rescorer.formats.nbest_files import ListEntry, UnknownLayoutError, files_read, read_entries
from rescorer.formats.output import refuse_overwriting
from rescorer.formats.records import json_line
from rescorer.formats.references import references_for, texts_and_references
from rescorer.weights import Weights

_MODELS = ("fast", "glossary", "profile", "lm", "neural", "weights", "threads")
_LIST_OPTIONS = ("expand", "old_lm", "old_lm_share")
_LIST_READING = ("words", "acoustic_scale")
_FRAME_OPTIONS = ("blank", "beam", "kind")
_SYSTEMS = {"first_pass": "first pass", "oracle": "oracle", "tuned": "tuned"}


@click.command("tune")
@options.input_path
@click.option("-o", "--output", "output_path", required=True, metavar="FILE", help="Write the weights here.")
@click.option("-r", "--references", metavar="FILE", help="The right texts, unless records have `reference`.")
@options.models
@options.dictionary
@options.source
@speech_options.lists
@speech_options.frames
@speech_options.recordings
@options.as_json
@options.encoding
def command(input_path: str, output_path: str, references: str | None, as_json: bool, **settings: Any) -> None:
    """Fit weights to your own references, for `--weights`.

    The input is whatever `rescore` reads, CTC output (with --labels), or texts to correct: records with `text`, or
    lines. Give the options that you will use afterwards. Prints word error rates, also for a part that was not fitted.
    """
    read = ("lm", "old_lm", "glossary", "profile", "dictionary", "labels", "words", "recordings")
    others = (settings[name] for name in read)
    inputs = frame_files(input_path) if settings["labels"] else files_read(input_path)
    refuse_overwriting([*inputs, references, *others], [output_path])
    if settings["labels"]:
        weights = _tune_decoder(input_path, references, settings)
    elif (entries := _entries(input_path, settings)) is not None and not _are_texts(entries):
        weights = _tune_rescorer(entries, input_path, references, settings)
    else:
        weights = _tune_corrector(entries, input_path, references, settings)
    weights.save(output_path)
    if "held_out" not in weights.report:
        notice("warning: too few utterances to hold any out, so these figures flatter the weights")
    report = json_line(weights.report) if as_json else _table(weights.report)
    click.echo(report, nl=False, err=output_path == STANDARD_STREAM)


def _entries(path: str, settings: Mapping[str, Any]) -> list[ListEntry] | None:
    """None for a table or plain text, which can only be texts to correct."""
    if settings["layout"] is None and kind_by_name(path) in ("csv", "tsv"):
        return None
    given = {name: settings[name] for name in (*_LIST_READING, "encoding")}
    try:
        return list(read_entries(path, settings["layout"], **given))
    except UnknownLayoutError:
        if path == STANDARD_STREAM:
            raise InputError("plain texts to tune on must come from a file; name it with -i") from None
        return None


def _are_texts(entries: Sequence[ListEntry]) -> bool:
    """Whether the records hold texts to correct, and no lists."""
    return any(entries) and all(entry.problem or isinstance(entry.content, str) for entry in entries)


def _tune_decoder(path: str, references: str | None, settings: Mapping[str, Any]) -> Weights:
    from rescorer.ctc.decoder import CtcDecoder
    from rescorer.ctc.frames import checked_frames
    from rescorer.ctc.labels import read_labels

    speech_options.refuse_given(("source", "dictionary", "layout", *_LIST_OPTIONS, *_LIST_READING), "CTC output")
    labels = read_labels(settings["labels"], settings["encoding"], settings["language"])
    decoder = CtcDecoder(labels, **{name: settings[name] for name in (*_MODELS, *_FRAME_OPTIONS)})
    utterances = list(read_frames(path))
    for name, frames in utterances:  # checked here so that an error can name the file and the id
        try:
            checked_frames(frames, decoder.alphabet, decoder.kind)
        except InputError as error:
            raise type(error).at(path, None, f"utterance {name}: {error}") from None
    names = [name for name, _ in utterances]
    recordings = map(speech_options.recording_finder(settings["recordings"], settings["encoding"]), names)
    texts = _references(names, path, references, settings["encoding"])
    return decoder.tune([frames for _, frames in utterances], texts, list(recordings))


def _tune_rescorer(entries: list[ListEntry], path: str, references: str | None, settings: Mapping[str, Any]) -> Weights:
    from rescorer.rescoring.rescorer import Rescorer

    speech_options.refuse_given(("source", "dictionary", "language", *_FRAME_OPTIONS), "N-best lists and lattices")
    for entry in entries:
        if entry.problem or isinstance(entry.content, str):
            raise entry.problem or InputError.at(display_name(path), None, "templates have no weights to tune")
    if references is None and all(entry.record for entry in entries):
        texts = [entry.record.text("reference") or "" for entry in entries if entry.record]
    else:
        texts = _references([entry.id for entry in entries], path, references, settings["encoding"])
    recording_of = speech_options.recording_finder(settings["recordings"], settings["encoding"])
    ranker = Rescorer(**{name: settings[name] for name in (*_MODELS, *_LIST_OPTIONS)})
    recordings = [recording_of(entry.id) or entry.recording for entry in entries]
    return ranker.tune([entry.content for entry in entries], texts, recordings)


def _tune_corrector(
    entries: list[ListEntry] | None, path: str, references: str | None, settings: Mapping[str, Any]
) -> Weights:
    from rescorer.correction.corrector import Corrector

    speech_options.refuse_given(("recordings", "language", *_LIST_OPTIONS, *_LIST_READING, *_FRAME_OPTIONS), "texts")
    encoding = settings["encoding"]
    if entries is not None:
        if not (records := [entry.record for entry in entries if entry.record]):
            raise InputError.at(display_name(path), None, "templates have no weights to tune")
        texts = [record.text("text") or "" for record in records]
        if references is None:
            right = [record.text("reference") or "" for record in records]
        else:
            right = _references([entry.id for entry in entries], path, references, encoding)
    else:
        if references is None and kind_by_name(path) is None:
            raise click.UsageError("Give the right texts with --references.")
        texts, right = texts_and_references(path, references, encoding)
    return Corrector(**{name: settings[name] for name in (*_MODELS, "source", "dictionary")}).tune(texts, right)


def _references(names: Sequence[str], path: str, references: str | None, encoding: str) -> list[str]:
    if references is None:
        raise click.UsageError("Give the right texts with --references.")
    return references_for(names, display_name(path), references, encoding)


def _table(report: Mapping[str, Any]) -> str:
    def row(cells: Iterable[str]) -> str:
        first, *rest = cells
        return f"{first:10}{''.join(f'{cell:>12}' for cell in rest)}\n"

    lines = [row(["WER", "utterances", "words", *_SYSTEMS.values()])]
    for part in ("fitted", "held_out"):
        if figures := report.get(part):
            rates = (f"{figures[system]:.2%}" if system in figures else "" for system in _SYSTEMS)
            lines.append(row([part.replace("_", " "), f"{figures['utterances']:,}", f"{figures['words']:,}", *rates]))
    return "".join(lines)
