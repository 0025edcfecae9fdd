"""`rescorer decode`."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import click

from rescorer.cli import options, speech_options
from rescorer.cli.terminal import BadRecords, progress
from rescorer.ctc.decoder import CtcDecoder
from rescorer.ctc.labels import read_labels
from rescorer.errors import InputError
from rescorer.formats.frames import frame_files, read_frames
from rescorer.formats.nbest_output import ranked_line
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.kernels import Array


@click.command("decode")
@click.option(
    "-i", "--input", "input_path", required=True, metavar="FILE", help="A .npy, .npz or .json file, or a folder."
)
@options.output_path
@speech_options.frames
@click.option("--frame-seconds", type=click.FloatRange(0, 60), metavar="S", help="Give word times in seconds.")
@options.models
@speech_options.recordings
@speech_options.results
@options.encoding
def command(
    input_path: str,
    output_path: str,
    labels: str | None,
    language: str | None,
    frame_seconds: float | None,
    recordings: str | None,
    nbest: int | None,
    output_layout: str,
    encoding: str,
    **settings: Any,
) -> None:
    """Decode CTC output with language models.

    Each utterance is a (frames, labels) matrix of logits, log-probabilities or probabilities. Each gets a record with
    `id`, `corrected` and `ranked`, whose first entry has the words' times and confidences.
    """
    if labels is None:
        raise click.UsageError("Missing option '--labels'.")
    models = (settings[name] for name in ("lm", "glossary", "profile", "weights"))
    refuse_overwriting([*frame_files(input_path), labels, recordings, *models], [output_path])
    recording_of, bad = speech_options.recording_finder(recordings, encoding), BadRecords()
    decoder = CtcDecoder(read_labels(labels, encoding, language), nbest=nbest or 10, **settings)
    names: deque[str] = deque()  # of the utterances under way, without their frames, which are freed once searched
    recording_ids: deque[str | None] = deque()
    problems: dict[int, InputError] = {}

    def frames() -> Iterator[Array]:
        for name, matrix in read_frames(input_path, bad.report):
            names.append(name)
            if recordings:
                recording_ids.append(recording_of(name))
            yield matrix

    def ids() -> Iterator[str | None]:
        while recording_ids:
            yield recording_ids.popleft()

    stream = decoder.decode_stream(frames(), ids() if recordings else None, on_error=problems.__setitem__)
    decoded = 0
    with text_output(output_path, encoding, is_json=output_layout == "jsonl") as write:
        for index, ranked in enumerate(progress(stream, "utterances")):
            name = names.popleft()
            if problem := problems.pop(index, None):
                bad.report(InputError.at(input_path, None, f"utterance {name}: {problem}"))
            decoded += problem is None
            write(ranked_line(name, ranked, output_layout, seconds=frame_seconds))
        if bad.count and not decoded:
            raise InputError.at(input_path, None, "no utterance could be decoded")
    bad.finish()
