"""Whether the default weights harm recognisers that are better than those they were fitted to.

Parakeet's frames are decoded, and also turned into lists and lattices by a search without language models. `--whisper`
adds the lists that `whisper_beams.py` wrote. Words are compared under the `spoken` normalisation.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import argument_parser, print_table, read_jsonl

import rescorer

PATHS = 100


def lattice_of(ranked: list[rescorer.Hypothesis]) -> rescorer.Lattice:
    scores = {"first_pass": [hypothesis.features["first_pass"] for hypothesis in ranked]}
    return rescorer.Lattice.from_arcs([0] * len(ranked), [1] * len(ranked), [each.text for each in ranked], scores)


def rows(data: Path, whisper: Path | None, modes: list[bool]) -> Iterator[list[object]]:
    rankers = [rescorer.Rescorer(fast) for fast in modes]

    def row(label: str, records: list[dict], first_pass: list[str], systems: list[list]) -> list[object]:
        references = [record["reference"] for record in records]
        outputs = [first_pass, *([ranked[0].text for ranked in system] for system in systems)]
        rates = (f"{100 * rescorer.wer(references, texts, normalize='spoken'):.2f}" for texts in outputs)
        return [label, sum(len(reference.split()) for reference in references), *rates]

    labels = data / "ctc/parakeet-labels.json"
    bare = rescorer.CtcDecoder(labels, fast=True, nbest=PATHS, weights=rescorer.Weights("ctc", {"first_pass": 1}))
    for name in ("parakeet-librispeech", "parakeet-earnings22"):
        records, stored = read_jsonl(data / f"onebest/{name}.jsonl"), np.load(data / f"ctc/{name}.npz")
        frames = [stored[record["id"]] for record in records]
        decoded = [rescorer.CtcDecoder(labels, fast=fast).decode_batch(frames) for fast in modes]
        yield row(f"{name}, frames", records, [record["text"] for record in records], decoded)
        searched = bare.decode_batch(frames)
        lists = [[(each.text, each.features["first_pass"]) for each in ranked[:10]] for ranked in searched]
        for kind, inputs in (("10-best lists", lists), ("lattices", list(map(lattice_of, searched)))):
            systems = [ranker.rescore_batch(inputs) for ranker in rankers]
            yield row(f"{name}, {kind}", records, [ranked[0].text for ranked in searched], systems)

    records = read_jsonl(whisper) if whisper else []
    totals = [[(each["text"], each["score"]) for each in record["hypotheses"]] for record in records]
    averages = [[(text, score / (len(text.split()) + 1)) for text, score in listed] for listed in totals]
    for kind, inputs in (("log probabilities", totals), ("averages by length", averages)) if records else ():
        firsts = [max(listed, key=lambda pair: pair[1])[0] for listed in inputs]
        yield row(f"Whisper's beams, {kind}", records, firsts, [ranker.rescore_batch(inputs) for ranker in rankers])


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--whisper", type=Path, help="Whisper's beams, as JSON Lines")
    parser.add_argument("--fast", action="store_true", help="leave out the neural pass")
    arguments = parser.parse_args()
    header = ["WER, %", "words", "first pass", "`fast`", *["both passes"] * (not arguments.fast)]
    print_table(header, rows(arguments.data, arguments.whisper, [True] if arguments.fast else [True, False]))
