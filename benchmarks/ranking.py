"""WER after rescoring N-best lists and lattices. Both passes on the two large sets take 20 minutes of a core."""

from collections.abc import Iterator
from pathlib import Path

from timing import argument_parser, print_table, read_jsonl

import rescorer


def lists_of(records: list[dict]) -> list[list[tuple[str, float]]]:
    return [[(each["text"], each["score"]) for each in record["hypotheses"]] for record in records]


def field(records: list[dict], name: str) -> list[str]:
    return [record[name] for record in records]


def rows(data: Path, modes: list[bool], large: bool) -> Iterator[list]:
    def row(label, records, inputs, first_pass, context, ranker=rescorer.Rescorer):
        recordings = field(records, "recording") if context else None
        systems = [[ranked[0].text for ranked in ranker(fast).rescore_batch(inputs, recordings)] for fast in modes]
        return [
            label,
            *(f"{100 * rescorer.wer(field(records, 'reference'), texts):.2f}" for texts in (first_pass, *systems)),
        ]

    def tuned(fast: bool) -> rescorer.Rescorer:
        dev = read_jsonl(data / "nbest/espnet100h-dev-clean.jsonl")[:1000]
        weights = rescorer.Rescorer(fast, expand=True).tune(
            lists_of(dev), field(dev, "reference"), field(dev, "recording")
        )
        return rescorer.Rescorer(fast, expand=True, weights=weights)

    sets = [("test-clean", "test-clean", rescorer.Rescorer), ("dev-other, expanded and tuned", "dev-other", tuned)]
    for label, name, ranker in [*sets * large, ("three speakers of test-other", "test-other-3spk", rescorer.Rescorer)]:
        records = read_jsonl(data / f"nbest/espnet100h-{name}.jsonl")
        lists = lists_of(records)
        firsts = [listed[0][0] for listed in lists]
        yield row(f"ESPnet, {label}", records, lists, firsts, name != "test-other-3spk", ranker)
    yield row("The same without scores", records, [[text for text, _ in listed] for listed in lists], firsts, False)

    records, lattices = (
        read_jsonl(data / "lattices/pocketsphinx.jsonl"),
        dict(rescorer.read_lattices(data / "lattices/pocketsphinx")),
    )
    yield row(
        "PocketSphinx lattices",
        records,
        [lattices[name] for name in field(records, "id")],
        field(records, "text"),
        True,
    )


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--fast", action="store_true", help="leave out the neural pass")
    parser.add_argument("--small", action="store_true", help="leave out the two large sets")
    arguments = parser.parse_args()
    header = ["WER, %", "first pass", "`fast`", *["both passes"] * (not arguments.fast)]
    print_table(header, rows(arguments.data, [True] if arguments.fast else [True, False], not arguments.small))
