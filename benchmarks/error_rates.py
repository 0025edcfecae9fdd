"""Word error rates beside jiwer, which is given the same normalisation, and the counts beside NIST's sclite.

python benchmarks/error_rates.py --data DIR
"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import jiwer
from timing import argument_parser, print_table, read_jsonl, time_call

import rescorer
from rescorer.evaluation.scoring import evaluate_utterances
from rescorer.formats.utterances import matched, read_utterances

PLAIN_WORDS = jiwer.Compose(
    [jiwer.ToLowerCase(), jiwer.SubstituteRegexes({r"[^\w']+": " "}), jiwer.Strip(), jiwer.ReduceToListOfListOfWords()]
)


def speed_rows(data: Path) -> Iterator[list[object]]:
    rows = [row for file in sorted(data.glob("onebest/espnet*")) for row in read_jsonl(file)]
    references, texts = [row["reference"] for row in rows], [row["text"] for row in rows]
    inputs = {"one pair": (references[0], texts[0]), "all pairs": (references, texts)}
    inputs["one long pair"] = " ".join(references[:1000]), " ".join(texts[:1000])
    for name, pair in inputs.items():
        repeats = 200 if name == "one pair" else 3
        words = len((pair[0] if isinstance(pair[0], str) else " ".join(pair[0])).split())
        peer = time_call(partial(jiwer.wer, *pair, PLAIN_WORDS, PLAIN_WORDS), repeats).cpu
        ours = time_call(partial(rescorer.wer, *pair), repeats).cpu
        yield [name, words, words / ours, peer / ours, words / time_call(partial(rescorer.evaluate, *pair), 2).cpu]


def count_rows(folder: Path) -> Iterator[list[object]]:
    for names in (("espnet-ref.trn", "espnet-hyp.trn"), ("sctk-csrnab.ref", "sctk-csrnab.hyp")):
        reference, hypothesis = (folder / name for name in names)
        command = [
            "sctk",
            "sclite",
            "-r",
            reference,
            "trn",
            "-h",
            hypothesis,
            "trn",
            "-i",
            "wsj",
            "-o",
            "rsum",
            "stdout",
        ]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        _, words, _, *split, errors, _ = map(int, re.findall(r"\d+", re.findall(r"\| Sum .*", printed)[0]))
        yield [names[1], "sclite", words, errors, *split]
        for label, change, normalize in (("case ignored, as in sclite", str.upper, False), ("defaults", str, True)):
            with TemporaryDirectory() as work:
                files = []
                for path in (reference, hypothesis):
                    Path(work, path.name).write_text(change(path.read_text()))
                    files.append(read_utterances(Path(work, path.name), is_reference=path is reference))
                (ours,) = evaluate_utterances(matched(files[0], files[1:]), ["ours"], normalize=normalize).systems
            yield ["", label, ours.words, ours.errors, ours.substitutions, ours.deletions, ours.insertions]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_table(["input", "words", "`wer` words/s", "times jiwer", "`evaluate` words/s"], speed_rows(data))
    if shutil.which("sctk"):
        print_table(["file", "scored by", "words", "errors", "sub", "del", "ins"], count_rows(data / "formats/trn"))


if __name__ == "__main__":
    main()
