"""`rescorer lm train`, `adapt`, `mix` and `convert`: the commands that write n-gram models."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from rescorer.cli import options
from rescorer.cli.lm_options import check_output, more_files, sentences
from rescorer.cli.terminal import notice
from rescorer.files import STANDARD_STREAM, read_lines
from rescorer.lm.training_options import MAX_CODE_BITS, SMOOTHINGS

if TYPE_CHECKING:
    from rescorer.lm.ngram import NgramModel

BUILT_IN_NAME = "builtin"

_output = click.option("-o", "--output", required=True, metavar="FILE", help="ARPA if named .arpa or .arpa.gz.")
_held_out = click.option("--held-out", metavar="FILE", help="Sentences to fit weights to.")


def _numbers(kind: Callable[[str], float]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    def parse(context: click.Context, parameter: click.Parameter, text: str | None) -> list[float] | None:
        try:
            return None if text is None else [kind(number) for number in text.replace(",", " ").split()]
        except ValueError:
            raise click.BadParameter(f"expected numbers with commas between them, not {text!r}") from None

    return parse


_size_options = options.all_of(
    click.option(
        "--prune",
        type=click.FloatRange(min=0),
        metavar="SHARE",
        help="Drop n-grams worth less perplexity than this (try 1e-8).",
    ),
    click.option("--max-ngrams", type=click.IntRange(min=1), metavar="N", help="Keep only the N most useful n-grams."),
    click.option(
        "--bits", type=click.IntRange(2, MAX_CODE_BITS), metavar="N", help="Quantise values to N bits (try 8)."
    ),
    options.threads,
    options.encoding,
)
_training_options = options.all_of(
    click.argument("files", nargs=-1),
    more_files,
    _output,
    click.option("--order", type=int, metavar="N", help="The longest n-grams (3; the base's when adapting)."),
    click.option("--smoothing", metavar="NAME", help=f"One of {', '.join(SMOOTHINGS)}. The first is the default."),
    click.option("--k", type=float, help="What add-k smoothing adds (0.1)."),
    click.option("--discount", type=float, help="For plain Kneser-Ney and absolute discounting (fitted)."),
    _held_out,
    click.option(
        "--min-count",
        callback=_numbers(int),
        metavar="N[,N...]",
        help="Drop rarer n-grams: from bigrams up, or by order.",
    ),
    click.option("--max-words", type=int, metavar="N", help="Keep the N commonest words; others are <unk>."),
    click.option("--memory", metavar="SIZE", help="Counts beyond this wait on disk (512M)."),
    click.option("--temp-dir", metavar="FOLDER", help="Where they wait."),
    _size_options,
)


@click.command()
@_training_options
@click.option("--tokens", type=click.Choice(["words", "whitespace", "characters"]), help="How to split text (words).")
def train(output: str, prune: float | None, max_ngrams: int | None, **settings: Any) -> None:
    """Train an n-gram model on FILES or standard input, one sentence a line; gzip is fine.

    As "words", text is put in lower case and loses its punctuation. "whitespace" keeps it as it is.
    """
    from rescorer.lm.ngram import NgramModel

    lines, given = _training_input(output, settings)
    bits = given.pop("bits", None) if prune or max_ngrams else None  # pruning wants exact values
    _save(NgramModel.train(lines, **given), output, prune, max_ngrams, bits)


@click.command()
@_training_options
@click.option("--lm", metavar="FILE", help="The model to adapt (default: the built-in English one).")
@click.option("--weight", type=float, help="The share of your text in the mixture (fitted).")
def adapt(output: str, lm: str | None, prune: float | None, max_ngrams: int | None, **settings: Any) -> None:
    """Adapt a model to your own text.

    The text is in FILES or standard input, one sentence a line.
    """
    from rescorer.lm import ngram_mixtures

    lines, given = _training_input(output, settings, lm)
    model, weight = ngram_mixtures.adapt(_load(lm or BUILT_IN_NAME, given.get("threads")), lines, **given)
    notice(f"your text has weight {weight:.3f}")
    _save(model, output, prune, max_ngrams, None)


@click.command()
@click.argument("models", nargs=-1, required=True)
@_output
@click.option("--weights", callback=_numbers(float), metavar="W,W...", help="One for each model (default: equal).")
@_held_out
@_size_options
def mix(
    models: Sequence[str],
    output: str,
    weights: list[float] | None,
    held_out: str | None,
    encoding: str,
    threads: int | None,
    **size: Any,
) -> None:
    """Merge MODELS into one that interpolates them. "builtin" names the built-in model."""
    from rescorer.lm.ngram import NgramModel
    from rescorer.lm.ngram_mixtures import fitted_weights

    if weights is not None and held_out is not None:
        raise click.UsageError("give either --weights or --held-out, not both")
    _check_output(output, [*models, held_out])
    parts = [_load(model, threads) for model in models]
    if held_out is not None:
        weights = fitted_weights(parts, read_lines(held_out, encoding))
        notice(f"fitted weights: {','.join(f'{weight:.3f}' for weight in weights)}")
    _save(NgramModel.mix(parts, weights, threads=threads), output, **size)


@click.command()
@click.argument("model")
@click.argument("target", required=False)
@click.option("-o", "--output", metavar="FILE", help="The same as TARGET.")
@click.option("--unknown-logprob", type=float, help="The natural-log probability of <unk> in an ARPA file.")
@_size_options
def convert(
    model: str,
    target: str | None,
    output: str | None,
    unknown_logprob: float | None,
    encoding: str,
    threads: int | None,
    **size: Any,
) -> None:
    """Write MODEL to TARGET: ARPA if that is named .arpa or .arpa.gz, else the binary form, which loads at once."""
    if not (path := target or output) or (target and output):
        raise click.UsageError("name one file to write")
    _check_output(path, [model])
    _save(_load(model, threads, unknown_logprob=unknown_logprob, encoding=encoding), path, **size)


COMMANDS = (train, adapt, mix, convert)


def _training_input(
    output: str, settings: dict[str, Any], base: str | None = None
) -> tuple[Iterator[str], dict[str, Any]]:
    """The sentences, and those keyword arguments of training that were given."""
    paths, encoding = [*settings.pop("files"), *settings.pop("inputs")], settings.pop("encoding")
    _check_output(output, [*paths, settings["held_out"], base])
    if settings["held_out"] is not None:
        settings["held_out"] = list(read_lines(settings["held_out"], encoding))
    if settings["min_count"] is not None and len(settings["min_count"]) == 1:
        settings["min_count"] = settings["min_count"][0]
    return sentences(paths, encoding), {name: value for name, value in settings.items() if value is not None}


def _check_output(output: str, inputs: Sequence[str | None]) -> None:
    from rescorer.lm.ngram_files import check_model_name

    check_model_name(output)
    check_output(output, inputs)


def _load(name: str, threads: int | None, **arpa_options: Any) -> "NgramModel":
    from rescorer.lm.ngram import BUILT_IN_PATH, NgramModel

    return NgramModel.load(BUILT_IN_PATH if name == BUILT_IN_NAME else name, threads=threads, **arpa_options)


def _save(model: "NgramModel", output: str, prune: float | None, max_ngrams: int | None, bits: int | None) -> None:
    if prune is not None or max_ngrams is not None:
        model = model.prune(prune or 0.0, max_ngrams=max_ngrams, bits=bits)
    elif bits is not None:
        model = model.quantize(bits)
    model.save(output)
    counts = ", ".join(f"{count:,} {order}-grams" for order, count in enumerate(model.counts, 1))
    notice(f"wrote {counts}" + ("" if output == STANDARD_STREAM else f" to {output}"))
