"""Correction on a local Spark beside a single process, and what a billion words would cost. Needs the spark extra.

python benchmarks/cluster.py --data DIR [--cores 2]
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from timing import argument_parser, print_table, read_jsonl, time_call

import rescorer
from rescorer.pipelines.spark import correct_column

ROWS = {"fast": 100_000, "two passes": 400}


def rows(
    spark: SparkSession, sentences: list[str], cores: int, modes: list[str], scale: float, work: Path
) -> Iterator[list[object]]:
    for mode in modes:
        corrector = rescorer.Corrector(fast=mode == "fast", threads=1)
        texts = list(islice(cycle(sentences), round(ROWS[mode] * scale)))
        words = sum(len(text.split()) for text in texts)

        def job(part: list[str], corrector: rescorer.Corrector = corrector) -> None:
            pq.write_table(pa.table({"text": part}), work / "in.parquet")
            frame = spark.read.parquet(str(work / "in.parquet")).repartition(cores)
            correct_column(frame, "text", corrector).write.mode("overwrite").parquet(str(work / "out"))

        corrector.correct_batch(sentences[-20:])
        job(sentences[-20:])  # starts the workers
        alone = time_call(partial(corrector.correct_batch, texts)).wall
        spent = time_call(partial(job, texts)).wall * cores
        yield [mode, words, words / alone, words / spent, alone / spent, 1e9 / words * spent / 3600]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--modes", nargs="+", default=list(ROWS), choices=list(ROWS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    arguments = parser.parse_args()
    sentences = [row["text"] for row in read_jsonl(arguments.data / "spelling/ewt_natural.jsonl")]
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    builder = SparkSession.builder.master(f"local[{arguments.cores}]").config(map=settings)
    with builder.getOrCreate() as spark, tempfile.TemporaryDirectory() as work:
        header = ["mode", "words", "words/s, one thread", "words/s a core, Spark", "ratio", "core-hours a billion"]
        print_table(header, rows(spark, sentences, arguments.cores, arguments.modes, arguments.scale, Path(work)))


if __name__ == "__main__":
    main()
