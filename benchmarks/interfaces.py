"""Every feature through the single call, the batch call and the command, at three sizes, with peak memory.

    python benchmarks/interfaces.py --data DIR [--only correct wer] [--scale 10] [--threads 1] [--clock cpu]

The sizes are one item, a usual input and ten times that. The single call is made once for each item; for files, the
batch call is the one that takes the file. Library times leave out loading, and command times are the whole process.
"""

import argparse
import pickle
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from jobs import checking, correcting, learning, models, ranking
from jobs.bench import Bench, Ways
from timing import RESCORER, argument_parser, print_table, time_call, time_command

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
    "check, two passes": (2, checking.check),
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
    measured = []
    for count in (1, usual, 10 * usual):
        ways = job(bench, count)
        repeats = 1 if count > usual else 2  # the first of two warms up
        seconds = [work and getattr(time_call(work, repeats), arguments.clock) for work in (ways.single, ways.batch)]
        measured.append((ways.words, seconds, (ways.driver, ways.command, ways.statuses)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    (arguments.folder / "measured").write_bytes(pickle.dumps((measured, peak)))


def rows(name: str, clock: str) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        child = [sys.executable, "-W", "ignore", *sys.argv, "--feature", name, "--folder", folder]
        subprocess.run(child, check=True)
        measured, peak = pickle.loads(Path(folder, "measured").read_bytes())
        words, seconds, commands = zip(*measured, strict=True)
        for interface, times in zip(("single", "batch"), zip(*seconds, strict=True), strict=True):
            if times[0] is not None:
                yield [name, interface, words[1], *_figures(words, times), None, round(peak)]
        runs = [time_command([*driver, *RESCORER, *command], statuses=ends) for driver, command, ends in commands]
        figures = _figures(words, [getattr(run, clock) for run in runs])
        yield [name, "command", words[1], *figures, *(round(run.peak_mb or 0) for run in runs[1:])]


def _figures(words: Any, seconds: Any) -> list[float]:
    growth = 10 * (seconds[2] / words[2]) / (seconds[1] / words[1])
    return [*(1000 * time for time in seconds), growth, words[2] / seconds[2]]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="features whose names begin with one of these")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes; sentences repeat above 1")
    parser.add_argument("--threads", type=int)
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
