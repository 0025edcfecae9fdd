"""`rescorer lm predict`, `generate` and `train-neural`."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from rescorer.cli import options
from rescorer.cli.lm_options import any_model, check_output, device, sentences
from rescorer.cli.terminal import notice, progress_bar
from rescorer.errors import printable
from rescorer.files import STANDARD_STREAM, read_lines
from rescorer.formats.output import text_output
from rescorer.formats.records import json_line

if TYPE_CHECKING:
    from rescorer.lm.networks.recipe import Progress


@click.command()
@click.argument("prompt", default="")
@click.option("-n", "--count", default=10, show_default=True, help="How many words to list.")
@any_model
def predict(prompt: str, count: int, as_json: bool, **model: Any) -> None:
    """List the likeliest words after PROMPT, with their probabilities."""
    from rescorer.lm import generation
    from rescorer.lm.loading import load_model

    with text_output(STANDARD_STREAM, is_json=as_json) as write:
        for guess in generation.predict(load_model(**model), prompt, count):
            write(json_line(guess._asdict()) if as_json else f"{printable(guess.word)}\t{guess.probability:.4g}\n")


@click.command()
@click.argument("prompt", default="")
@click.option("--method", type=click.Choice(["sample", "greedy", "beam"]), default="sample", show_default=True)
@click.option("--max-tokens", default=40, show_default=True, help="Stop after this many of the model's tokens.")
@click.option("--temperature", default=1.0, show_default=True, help="Below 1 is more cautious, above 1 bolder.")
@click.option("--top-k", type=int, metavar="K", help="Sample among the K likeliest tokens.")
@click.option("--top-p", type=float, metavar="P", help="Sample among the likeliest tokens that hold this share.")
@click.option("--beam", default=5, show_default=True, help="The width of beam search.")
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Makes sampling repeatable.")
@click.option("-n", "--count", type=click.IntRange(min=1), default=1, metavar="N", help="Write N texts.")
@any_model
def generate(prompt: str, count: int, seed: int | None, as_json: bool, **settings: Any) -> None:
    """Continue PROMPT, or write a sentence."""
    import numpy as np

    from rescorer.lm import generation
    from rescorer.lm.loading import load_model

    model = load_model(**{name: settings.pop(name) for name in ("lm", "neural", "device", "threads")})
    random = np.random.default_rng(seed)
    with text_output(STANDARD_STREAM, is_json=as_json) as write:
        for _ in range(count):
            text = generation.generate(model, prompt, seed=random, **settings)
            write(json_line({"text": text}) if as_json else printable(text) + "\n")


@click.command("train-neural")
@click.argument("files", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="Write the model here.")
@click.option("--kind", type=click.Choice(["feed-forward", "rnn", "gru", "lstm"]), default="lstm", show_default=True)
@click.option("--held-out", metavar="FILE", help="Sentences to measure on (default: every twentieth line).")
@click.option("--tokens", type=click.Choice(["words", "whitespace", "characters"]), help="How to split text (words).")
@click.option("--size", type=int, help="The width of embeddings and hidden layers (128).")
@click.option("--layers", type=int, help="Hidden layers (1).")
@click.option("--order", type=int, help="A feed-forward network reads one token fewer than this (5).")
@click.option("--max-words", type=int, help="Keep this many of the commonest words (50,000).")
@click.option("--epochs", type=int, help="Passes over the text (6).")
@click.option("--bptt", type=int, help="The most tokens that gradients flow back through (32).")
@click.option("--dropout", type=float, help="The share of units dropped in training (0.25).")
@click.option("--learning-rate", type=float, help="At the start; halved when progress slows (0.006).")
@click.option("--seed", type=int, help="Of the first weights and the order of sentences (0).")
@device
@options.threads
@options.encoding
def train_neural(files: tuple[str, ...], output: str, held_out: str | None, encoding: str, **settings: Any) -> None:
    """Train a small network on FILES or standard input, one sentence a line. Needs the torch extra."""
    from rescorer.lm.neural import NeuralModel

    check_output(output, [*files, held_out])
    with ExitStack() as stack:
        advance: Callable[[int], None] | None = None

        def show(report: "Progress") -> None:
            nonlocal advance
            advance = advance or stack.enter_context(progress_bar("tokens", report.total_tokens))
            advance(report.tokens)
            if report.perplexity is not None:
                notice(f"epoch {report.epoch}: held-out perplexity {report.perplexity:.1f}")

        given = {name: value for name, value in settings.items() if value is not None}
        checks = None if held_out is None else read_lines(held_out, encoding)
        model = NeuralModel.train(sentences(files, encoding), held_out=checks, progress=show, **given)
    model.save(output)
