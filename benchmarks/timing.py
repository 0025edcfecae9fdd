"""What every benchmark shares: its arguments, its clocks and its table."""

import argparse
import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

RESCORER = (sys.executable, "-m", "rescorer")

# A child starts from its parent's peak memory, so a small process in between does the starting and the measuring.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    """Seconds on the wall and on all cores together; peak resident memory, for a process of its own only."""

    wall: float
    cpu: float
    peak_mb: float | None = None


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of development data")
    return parser


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    """The records of `path`, or of `path` with .gz added."""
    path = path if path.exists() else path.with_name(f"{path.name}.gz")
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line) for line in lines]


def time_call(work: Callable[[], object], repeats: int = 1) -> Timing:
    """The quickest of `repeats` calls. Warm up first, so that compiling is not counted."""
    timings = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu))
    return min(timings)


def time_command(
    arguments: Sequence[str | Path],
    repeats: int = 1,
    env: Mapping[str, str] | None = None,
    statuses: Sequence[int] = (0,),
) -> Timing:
    """The quickest of `repeats` runs of a program, start-up included. Its standard output is dropped."""
    timings = []
    for _ in range(repeats):
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)]
        done = subprocess.run(launch, capture_output=True, text=True, env=env, stdin=subprocess.DEVNULL)
        if done.returncode not in statuses:
            raise RuntimeError(f"{' '.join(map(str, arguments))} failed:\n{done.stderr}")
        timings.append(Timing(*map(float, done.stdout.split())))
    return min(timings)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row printed as soon as it is measured. Floats get three significant digits."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
    print()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
