"""Small networks beside a Kneser-Ney model, alone and mixed with it, on the LibriSpeech transcripts. Needs torch.

Whole recordings are set aside: some choose the epoch and the mixture's weights, and others give the perplexities.
"""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from timing import argument_parser, print_table, read_jsonl

import rescorer


def read_parts(data: Path) -> tuple[list[str], list[str], list[str]]:
    """Sentences for training, for fitting and for testing."""
    chapters: dict[str, dict[str, str]] = {}
    for path in sorted([*data.glob("nbest/espnet*"), *data.glob("onebest/espnet*"), *data.glob("onebest/rnnt*")]):
        for record in read_jsonl(path):
            chapters.setdefault(record["id"].rsplit("-", 1)[0], {})[record["id"]] = record["reference"]
    training, fitting, testing = [], [], []
    for number, (_, sentences) in enumerate(sorted(chapters.items())):
        {0: fitting, 10: testing}.get(number % 20, training).extend(sentences.values())
    return training, fitting, testing


def rows(data: Path, kinds: Sequence[str], threads: int | None) -> Iterator[Sequence[object]]:
    training, fitting, testing = read_parts(data)
    words = sum(len(line.split()) for line in training)
    ngram = rescorer.NgramModel.train(training, order=4)
    result = ngram.perplexity(testing)
    name = f"Kneser-Ney 4-gram on {words:,} words ({result.unknown_rate:.1%} unknown)"
    yield name, None, result.known_perplexity, None, None, result.perplexity, None
    for kind in kinds:
        started = time.perf_counter()
        network = rescorer.NeuralModel.train(training, kind, held_out=fitting, threads=threads)
        speed = network.recipe.epochs * words / (time.perf_counter() - started)
        ensemble = rescorer.Ensemble.fit([ngram, network], fitting)
        alone, mixed = network.perplexity(testing), ensemble.perplexity(testing)
        share = float(ensemble.weights[1])
        yield kind, speed, alone.known_perplexity, mixed.known_perplexity, share, alone.perplexity, mixed.perplexity


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--kinds", nargs="+", default=["gru"], choices=["feed-forward", "rnn", "gru", "lstm"])
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    header = ("model", "words/s", "perplexity", "mixed", "network's weight", "with unknown words", "mixed")
    print_table(header, rows(arguments.data, arguments.kinds, arguments.threads))


if __name__ == "__main__":
    main()
