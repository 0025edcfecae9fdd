"""Combining transcripts beside NIST's rover: errors, speed on pieces of 150 words, and time against length.

PYTHONPATH=. python benchmarks/combining.py --data DIR [--only accuracy|speed] [--neural] [--cross-validate]
"""

import resource
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from rapidfuzz.distance import Levenshtein
from timing import argument_parser, print_table, time_call

import rescorer
from recipes.combining_examples import CALLS, MEASURED_GROUPS, read_speech
from recipes.datasets import read_set, third_of
from rescorer.combining.network import network_of
from rescorer.combining.spoken import CONTINUES, spoken
from rescorer.combining.verdicts import Judges, built_in_judges
from rescorer.evaluation.normalisation import spoken_words

PIECE_WORDS = 150
WORDS_IN_AN_HOUR = 10_000
# Speakers that the judges never met, and recognisers of very unequal quality.
READ_SPEECH = [
    ("espnet100h-test-other-3spk", "rnnt-test-other-3spk"),
    ("espnet100h-test-other-3spk", "rnnt-test-other-3spk", "wav2vec2-librispeech-test-other-3spk"),
]

words_of = cache(spoken_words)


def pieces_of(texts: Sequence[str]) -> list[list[str]]:
    """The transcripts, cut about every PIECE_WORDS words at a word that all have."""
    said = list(map(spoken, texts))
    network, _ = network_of(said)
    agreed = np.flatnonzero((network.columns == network.columns[:, :1]).all(1))
    agreed = agreed[~(network.marks[network.places[agreed]] & CONTINUES).any(1)]
    _, firsts = np.unique(network.places[agreed, 0] // PIECE_WORDS, return_index=True)
    cuts = (network.places[agreed[firsts[1:]]] - network.places[0]).tolist()
    offsets = [[0] * len(said), *([one.starts[word] for one, word in zip(said, cut, strict=True)] for cut in cuts)]
    ends = [*offsets[1:], list(map(len, texts))]
    return [list(map(lambda text, a, b: text[a:b], texts, *span)) for span in zip(offsets, ends, strict=True)]


def rover(pieces: Sequence[Sequence[str]]) -> tuple[list[str], float]:
    """The words that rover votes for, given normalised words, and the CPU seconds of its one run over all pieces."""
    with TemporaryDirectory() as work:
        command = ["sctk", "rover", "-o", f"{work}/out", "-m", "meth1", "-a", "1.0", "-c", "0.0", "-f", "0"]
        for system in range(len(pieces[0])):
            lines = (
                f"piece{number:05} A {place * 10 / len(words):.3f} {10 / len(words):.3f} {word} 1.0\n"
                for number, piece in enumerate(pieces)
                for words in [words_of(piece[system]) or ["uh"]]
                for place, word in enumerate(words)
            )
            Path(work, str(system)).write_text("".join(lines))
            command += ["-h", f"{work}/{system}", "ctm"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, capture_output=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        voted = [line.split()[4] for line in Path(work, "out").read_text().splitlines()]
    return [word for word in voted if word != "uh"], seconds


def accuracy_rows(
    data: Path, correctors: Sequence[rescorer.Corrector], judges: Sequence[Judges]
) -> Iterator[list[object]]:
    """Each recording is combined by the judges that left its third out, and only if there are such."""
    sets = {
        name: [one | {"third": third_of(one["document"])} for one in read_set(data, name)] for name in MEASURED_GROUPS
    }
    cases = [(sets[name], group) for name, groups in MEASURED_GROUPS.items() for group in groups]
    cases += [([one | {"third": 0} for one in read_speech(data, group)], group) for group in READ_SPEECH]
    for recordings, group in cases:
        errors = defaultdict(list)
        unseen = [one for one in recordings if one["third"] < len(judges)]
        for recording in unseen:
            texts, said = [recording["systems"][name] for name in group], words_of(recording["reference"])
            count = partial(Levenshtein.distance, said, score_hint=64)
            errors["single"].append([count(words_of(text)) for text in texts])
            errors["rover"].append(count(rover(pieces_of(texts))[0]))
            orders = [texts[first:] + texts[:first] for first in range(len(texts))]  # only the first's place counts
            with patch("rescorer.combining.comparison.built_in_judges", return_value=judges[recording["third"]]):
                errors["orders"].append([count(spoken_words(correctors[0].combine(order).text)) for order in orders])
                errors["other"].append([count(spoken_words(other.combine(texts).text)) for other in correctors[1:]])
        totals = {name: np.sum(counts, 0) for name, counts in errors.items()}
        words, best = sum(len(words_of(one["reference"])) for one in unseen), totals["single"].min()
        counts = totals["rover"], totals["orders"][0], totals["orders"].max(), *totals["other"]
        yield [", ".join(group), len(unseen), f"{best / words:.2%}", *(f"{count / best:.3f}" for count in counts)]


def speed_rows(data: Path, fast: rescorer.Corrector) -> Iterator[list[object]]:
    for name, groups in MEASURED_GROUPS.items():
        for group in (groups[0], groups[-1]):
            recordings = [recording["systems"] for recording in read_set(data, name)[:6]]
            pieces = [piece for heard in recordings for piece in pieces_of([heard[system] for system in group])]
            words = sum(len(piece[0].split()) for piece in pieces)
            ours, theirs = time_call(partial(_combine_each, fast, pieces), 3).cpu, rover(pieces)[1]
            yield [", ".join(group), words / ours, words / theirs, theirs / ours]


def _combine_each(corrector: rescorer.Corrector, pieces: Sequence[Sequence[str]]) -> None:
    for piece in pieces:
        corrector.combine(piece)


def length_rows(data: Path, fast: rescorer.Corrector) -> Iterator[list[object]]:
    calls = read_set(data, CALLS)
    for count in (1, 3, len(calls)):
        texts = ["\n".join(call["systems"][name] for call in calls[:count]) for name in MEASURED_GROUPS[CALLS][2]]
        words, seconds = len(texts[0].split()), time_call(partial(fast.combine, texts), 2).cpu
        yield [words / WORDS_IN_AN_HOUR, seconds, words / seconds]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--neural", action="store_true", help="also measure the default mode (5 minutes more)")
    parser.add_argument("--cross-validate", action="store_true", help="fit judges for the other two thirds as well")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    arguments, fast = parser.parse_args(), rescorer.Corrector(fast=True)
    if arguments.only != "speed":
        columns = ["systems", "recordings", "best WER", "rover", "`--fast`", "its worst order"]
        correctors = [fast, rescorer.Corrector()] if arguments.neural else [fast]
        judges = [built_in_judges()]
        if arguments.cross_validate:
            from recipes.combining import fitted_judges

            judges += (fitted_judges(arguments.data, third) for third in (1, 2))
        print_table([*columns, *["default"] * arguments.neural], accuracy_rows(arguments.data, correctors, judges))
    if arguments.only != "accuracy":
        print_table(["systems", "words/s", "rover's", "times rover"], speed_rows(arguments.data, fast))
        print_table(["hours", "CPU seconds", "words/s"], length_rows(arguments.data, fast))


if __name__ == "__main__":
    main()
