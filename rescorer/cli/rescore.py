"""`rescorer rescore`."""

from itertools import chain, tee
from typing import Any

import click

from rescorer.cli import options, speech_options
from rescorer.cli.terminal import BadRecords, progress
from rescorer.errors import InputError
from rescorer.files import display_name
from rescorer.formats.nbest_files import ListEntry, files_read, read_entries
from rescorer.formats.nbest_output import ranked_line
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.rescoring.hypotheses import Hypothesis
from rescorer.rescoring.rescorer import Rescorer


@click.command("rescore")
@options.input_path
@options.output_path
@options.models
@speech_options.lists
@speech_options.recordings
@speech_options.results
@options.encoding
def command(
    input_path: str,
    output_path: str,
    layout: str | None,
    words: str | None,
    acoustic_scale: float | None,
    recordings: str | None,
    output_layout: str,
    encoding: str,
    **settings: Any,
) -> None:
    """Rank N-best lists, lattices or templates.

    Reads JSON Lines with `hypotheses` or `template`, Moses N-best files, Kaldi's and ESPnet's N-best folders, HTK SLF
    (a file or a folder), Kaldi text lattices, and lines such as "{Heavy|Big} rain". Records gain `corrected`, the best
    hypothesis, and `ranked`.
    """
    keeps_records = output_layout == "jsonl"
    entries = read_entries(
        input_path, layout, words=words, acoustic_scale=acoustic_scale, encoding=encoding, blanks=keeps_records
    )
    first = next(entries, None)  # before any model loads
    # Only records survive in the output, so only their file may be replaced by it.
    inputs = [] if first and first.record and keeps_records else files_read(input_path)
    models = (settings[name] for name in ("lm", "old_lm", "glossary", "profile", "weights"))
    refuse_overwriting([*inputs, words, recordings, *models], [output_path])
    recording_of, bad = speech_options.recording_finder(recordings, encoding), BadRecords()
    ranker = Rescorer(**settings)
    for_lists, for_recordings, for_output = tee(chain([first] if first else [], entries), 3)
    problems: dict[int, InputError] = {}
    stream = ranker.rescore_stream(
        ([] if isinstance(entry.content, str) else entry.content for entry in for_lists),
        (None if entry.is_unusable else recording_of(entry.id) or entry.recording for entry in for_recordings),
        on_error=problems.__setitem__,
    )
    with text_output(output_path, encoding, is_json=keeps_records) as write:
        for index, (ranked, entry) in enumerate(progress(zip(stream, for_output, strict=True), "utterances")):
            if isinstance(entry.content, str):
                try:
                    ranked = _filled(entry.content, ranker)
                except InputError as error:
                    problems[index] = error
            if index in problems:
                entry.problem = _placed(problems.pop(index), entry, display_name(input_path))
            if entry.problem:
                bad.report(entry.problem)
            if entry.is_unusable and entry.record and keeps_records:
                write(entry.record.raw)
            else:
                write(ranked_line(entry.id, ranked, output_layout, entry.record))
    bad.finish()


def _placed(error: InputError, entry: ListEntry, source: str) -> InputError:
    if entry.record:
        return entry.record.error(str(error))
    if isinstance(entry.content, str):
        return InputError.at(source, int(entry.id), str(error))
    return InputError.at(source, None, f"utterance {entry.id}: {error}")


def _filled(template: str, ranker: Rescorer) -> list[Hypothesis]:
    from rescorer.rescoring.templates import fill_template

    speech_options.refuse_given(
        ("glossary", "profile", "weights", "expand", "mbr", "old_lm", "old_lm_share"), "templates"
    )
    models: dict[str, Any] = {"fast": ranker.neural is None, "lm": ranker.lm, "neural": ranker.neural}
    return fill_template(template, count=ranker.nbest or 5, threads=ranker.threads, **models)
