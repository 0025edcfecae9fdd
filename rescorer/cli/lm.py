"""`rescorer lm`: training, combining and querying language models."""

import math
import os
import sys
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from rescorer.cli import lm_building, lm_neural, options
from rescorer.cli.lm_options import any_model, more_files, sentences
from rescorer.cli.terminal import progress
from rescorer.errors import printable
from rescorer.files import STANDARD_STREAM, read_lines
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.formats.records import json_line

if TYPE_CHECKING:
    from rescorer.lm.loading import Model

_NGRAM_LINES, _NEURAL_LINES = 1 << 15, 64  # scored at once


@click.group()
def command() -> None:
    """Train, mix, convert and query language models."""


@command.command()
@click.argument("texts", nargs=-1)
@options.input_path
@options.output_path
@click.option("--words", "by_word", is_flag=True, help="Show the score of each word too.")
@click.option("--context", metavar="TEXT", help="What precedes each text.")
@click.option("--end/--no-end", default=True, help="Whether the end of the sentence is scored (it is).")
@options.encoding
@any_model
def score(
    texts: Sequence[str],
    input_path: str,
    output_path: str,
    by_word: bool,
    context: str | None,
    end: bool,
    encoding: str,
    as_json: bool,
    **model_options: Any,
) -> None:
    """Print the natural-log probability of each of TEXTS, or of each line of input."""
    from rescorer.lm.loading import load_model
    from rescorer.lm.ngram import NgramModel

    if texts and input_path != STANDARD_STREAM:
        raise click.UsageError("give either texts or --input, not both")
    if name := next(filter(os.path.isfile, texts), None):
        raise click.UsageError(f"{name} is a file; to score its lines, use -i {name}; to score its name, pipe that in")
    refuse_overwriting([input_path, model_options["lm"]], [output_path])
    model = load_model(**model_options)
    lines = iter(texts) if texts else (line.rstrip("\r\n") for line in read_lines(input_path, encoding))
    lines = progress(lines, "lines", shown=output_path != STANDARD_STREAM or not sys.stdout.isatty())
    is_typed = not texts and input_path == STANDARD_STREAM and sys.stdin.isatty()
    at_once = 1 if by_word or is_typed else _NGRAM_LINES if isinstance(model, NgramModel) else _NEURAL_LINES
    with text_output(output_path, encoding, is_json=as_json) as write:
        while batch := list(islice(lines, at_once)):
            if by_word:
                write(_word_report(model, batch[0], context, end, as_json))
                continue
            scored = zip(batch, model.score(batch, context, end=end).tolist(), strict=True)
            if as_json:
                write("".join(json_line({"text": text, "logprob": _finite(value)}) for text, value in scored))
            else:
                write("".join([f"{value:.4f}\t{text}\n" for text, value in scored]))


@command.command()
@click.argument("files", nargs=-1)
@more_files
@options.encoding
@any_model
def perplexity(files: Sequence[str], inputs: Sequence[str], encoding: str, as_json: bool, **model_options: Any) -> None:
    """Measure perplexity and the unknown-word rate on FILES or standard input, one sentence a line."""
    from rescorer.lm.loading import load_model

    result = load_model(**model_options).perplexity(sentences([*files, *inputs], encoding))
    if as_json:
        names = ("perplexity", "known_perplexity", "unknown_rate", "unknown", "tokens", "sentences", "logprob")
        click.echo(json_line({name: _finite(getattr(result, name)) for name in names}), nl=False)
        return
    click.echo(f"perplexity     {result.perplexity:.2f} ({result.known_perplexity:.2f} without unknown words)")
    click.echo(f"unknown words  {result.unknown_rate:.2%} ({result.unknown:,} of {result.tokens - result.sentences:,})")
    click.echo(f"sentences      {result.sentences:,}")


def _word_report(model: "Model", text: str, context: str | None, end: bool, as_json: bool) -> str:
    words = model.word_scores(text, context, end=end)
    total = sum(word.logprob for word in words)
    if as_json:
        listed = [{**word._asdict(), "logprob": _finite(word.logprob)} for word in words]
        return json_line({"text": text, "logprob": _finite(total), "words": listed})
    notes = ("unknown" if word.unknown else f"{word.length}-gram" if word.length else "" for word in words)
    rows = (f"  {word.logprob:9.4f}\t{word.word}\t{note}".rstrip() for word, note in zip(words, notes, strict=True))
    return printable("\n".join([f"{total:.4f}\t{text}", *rows, ""]))


def _finite(value: float) -> float | None:
    """JSON has no infinities."""
    return value if math.isfinite(value) else None


for _other in (*lm_building.COMMANDS, lm_neural.predict, lm_neural.generate, lm_neural.train_neural):
    command.add_command(_other)
