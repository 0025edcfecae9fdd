"""Every feature through the single call, the batch call and the command, at three sizes, with peak memory.

    python benchmarks/interfaces.py --data DIR [--only correct wer] [--scale 10] [--threads 1] [--clock cpu]

The sizes are one item, a usual input and ten times that. The single call is made once for each item; for files, the
batch call is the one that takes the file. Library times leave out loading, and command times are the whole process.
Each call gets new text, since the tools remember some of their work. A library row's memory includes the data.

In the library, the usual time is the mean of ten inputs. That is as much work as the large one, so what sets in now and
then, such as Python's garbage collector, counts alike in both. The sizes take turns, for `--repeats` rounds.
"""

import argparse
import pickle
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from jobs import checking, correcting, learning, models, ranking
from jobs.bench import Bench, Ways
from timing import RESCORER, argument_parser, print_table, time_call, time_command

_SINGLE_ITEMS, _USUAL_INPUTS = 5, 10  # whose times are averaged

# For each feature, the items in a usual input and its job.
FEATURES: dict[str, tuple[int, Callable[[Bench, int], Ways]]] = {
    "correct, fast": (1000, partial(correcting.correct, fast=True)),
    "correct, fast, glossary": (300, partial(correcting.correct, fast=True, terms=True)),
    "correct, fast, profile": (300, partial(correcting.correct, fast=True, taught=True)),
    "correct, two passes": (10, correcting.correct),
    "correct one long line": (500, partial(correcting.correct_file, suffix="txt")),
    "correct CSV": (500, partial(correcting.correct_file, suffix="csv")),
    "correct SRT, review, page": (500, lambda *given: correcting.correct_file(*given, "srt", "review", "html")),
    "correct CTM": (300, partial(correcting.correct_file, suffix="ctm")),
    "correct Whisper JSON": (300, partial(correcting.correct_file, suffix="json")),
    "correct AWS JSON": (300, partial(correcting.correct_file, suffix="aws.json")),
    "correct Deepgram JSON": (300, partial(correcting.correct_file, suffix="deepgram.json")),
    "correct rolling WebVTT": (500, partial(correcting.correct_file, suffix="vtt")),
    "correct ASS": (500, partial(correcting.correct_file, suffix="ass")),
    "correct TTML": (500, partial(correcting.correct_file, suffix="ttml")),
    "correct LRC": (500, partial(correcting.correct_file, suffix="lrc")),
    "correct a folder": (100, correcting.correct_folder),
    "correct live, fast": (100, correcting.live),
    "combine, fast": (60, partial(correcting.combine, fast=True)),
    "combine, two passes": (4, correcting.combine),
    "check, fast": (50, partial(checking.check, fast=True)),
    "check, two passes": (10, checking.check),
    "lsp, fast": (5, checking.lsp),
    "learn from documents": (5, learning.from_documents),
    "learn from corrections": (2, learning.from_corrections),
    "apply": (500, correcting.apply),
    "rescore, fast": (150, partial(ranking.rescore, fast=True)),
    "rescore, two passes": (3, ranking.rescore),
    "rescore lattices, fast": (2, ranking.lattices),
    "rescore templates, fast": (50, ranking.templates),
    "tune, fast": (50, partial(ranking.rescore, fast=True, tune=True)),
    "decode, fast": (20, partial(ranking.decode, fast=True)),
    "wer": (1000, ranking.wer),
    "lm train": (1000, models.train),
    "lm score": (1000, models.score),
    "lm score, neural": (3, partial(models.score, neural="HuggingFaceTB/SmolLM2-135M")),
    "lm generate": (2, models.generate),
}


def time_library(arguments: argparse.Namespace) -> None:
    """Runs in a process of its own for each feature, which also compiles what the commands will need."""
    usual, job = FEATURES[arguments.feature]
    bench, usual = Bench(arguments.data, arguments.folder, arguments.threads), max(round(usual * arguments.scale), 2)
    warming = job(bench, usual)
    measured = {}
    for interface in ("single", "batch"):
        if warm_up := getattr(warming, interface):
            warm_up()
            sizes = (1, _SINGLE_ITEMS), (usual, _USUAL_INPUTS), (10 * usual, 1)
            rounds = [
                [_mean(partial(job, bench, size), interface, times, arguments.clock) for size, times in sizes]
                for _ in range(arguments.repeats)
            ]
            measured[interface] = [tuple(map(fmean, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    commands = [replace(job(bench, count), single=None, batch=None) for count in (1, usual, 10 * usual)]
    (arguments.folder / "measured").write_bytes(pickle.dumps((measured, peak, commands)))


def _mean(job: Callable[[], Ways], interface: str, times: int, clock: str) -> tuple[float, float]:
    """Words and seconds, over several inputs of one size."""
    runs = [(ways.words, getattr(time_call(getattr(ways, interface)), clock)) for ways in (job() for _ in range(times))]
    return fmean(words for words, _ in runs), fmean(seconds for _, seconds in runs)


def rows(name: str, clock: str) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        child = [sys.executable, "-W", "ignore", *sys.argv, "--feature", name, "--folder", folder]
        subprocess.run(child, check=True)
        measured, peak, commands = pickle.loads(Path(folder, "measured").read_bytes())
        for interface, sizes in measured.items():
            yield [name, interface, *_figures(*zip(*sizes, strict=True)), None, round(peak)]
        runs = [time_command([*ways.driver, *RESCORER, *ways.command], statuses=ways.statuses) for ways in commands]
        figures = _figures([ways.words for ways in commands], [getattr(run, clock) for run in runs])
        yield [name, "command", *figures, *(round(run.peak_mb or 0) for run in runs[1:])]


def _figures(words: Any, seconds: Any) -> list[float]:
    growth = 10 * (seconds[2] / words[2]) / (seconds[1] / words[1])
    return [round(words[1]), *(1000 * time for time in seconds), growth, words[2] / seconds[2]]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="features whose names begin with one of these")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes; sentences repeat above 1")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--repeats", type=int, default=2, help="rounds of library calls")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    parser.add_argument("--feature", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.feature:
        time_library(arguments)
        return
    names = [name for name in FEATURES if name.startswith(tuple(arguments.only))]
    header = ["feature", "interface", "usual words", "one (ms)", "usual (ms)", "x10 (ms)", "growth", "words/s at x10"]
    print_table([*header, "usual (MB)", "x10 (MB)"], (row for name in names for row in rows(name, arguments.clock)))


if __name__ == "__main__":
    main()
