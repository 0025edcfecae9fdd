"""`rescorer decode`."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import click

from rescorer.cli import options, speech_options
from rescorer.cli.terminal import progress
from rescorer.ctc.decoder import CtcDecoder
from rescorer.ctc.frames import log_probabilities
from rescorer.errors import InputError
from rescorer.formats.frames import read_frames, read_labels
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
    models = (settings[name] for name in ("lm", "glossary", "weights"))
    refuse_overwriting([input_path, labels, recordings, *models], [output_path])
    recording_of = speech_options.recording_finder(recordings, encoding)
    decoder = CtcDecoder(read_labels(labels, encoding), nbest=nbest or 10, **settings)
    waiting: deque[str] = deque()  # names alone, so that frames are freed once searched
    recording_ids: deque[str | None] = deque()

    def frames() -> Iterator[Array]:
        for name, matrix in checked_frames(input_path, decoder):
            waiting.append(name)
            recording_ids.append(recording_of(name))
            yield matrix

    def ids() -> Iterator[str | None]:
        while recording_ids:
            yield recording_ids.popleft()

    with text_output(output_path, encoding, is_json=output_layout == "jsonl") as write:
        for ranked in progress(decoder.decode_stream(frames(), ids()), "utterances"):
            write(ranked_line(waiting.popleft(), ranked, output_layout, seconds=frame_seconds))


def checked_frames(path: str, decoder: CtcDecoder) -> Iterator[tuple[str, Array]]:
    """The utterances of a file, checked here so that an error can name the file and the id."""
    for name, frames in read_frames(path):
        try:
            log_probabilities(frames, decoder.alphabet, decoder.kind)
        except InputError as error:
            raise type(error).at(path, None, f"utterance {name}: {error}") from None
        yield name, frames
