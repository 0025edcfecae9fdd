"""Word error rates beside jiwer, which is given the same normalisation, and the counts beside NIST's sclite.

python benchmarks/error_rates.py --data DIR
"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import jiwer
from rapidfuzz.distance import Levenshtein
from timing import argument_parser, print_table, read_jsonl, time_call

import rescorer
from rescorer.evaluation.scoring import Scoring, evaluate_utterances
from rescorer.formats.pairing import Reading, paired
from rescorer.text.words import normalised_words

CALL_CTM = "formats/ctm/kaldi-earnings21-4330115.ctm"
STRETCHES_IN_A_SEGMENT = 3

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


def sclite_counts(*arguments: object) -> list[int]:
    command = ["sctk", "sclite", *map(str, arguments), "-o", "rsum", "stdout"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    _, words, _, *split, errors = map(int, re.findall(r"\d+", re.findall(r"\| Sum .*", printed)[0])[:7])
    return [words, errors, *split]


def count_rows(name: str, reference: Path, hypothesis: Path) -> Iterator[list[object]]:
    layouts = ("stm", "ctm") if reference.suffix == ".stm" else ("trn", "trn", "-i", "wsj")
    yield [name, "sclite", *sclite_counts("-r", reference, layouts[0], "-h", hypothesis, *layouts[1:])]
    for label, change, normalize in (("case ignored, as in sclite", str.upper, False), ("defaults", str, True)):
        with TemporaryDirectory() as work:
            copies = [Path(work, path.name) for path in (reference, hypothesis)]
            for path, copy in zip((reference, hypothesis), copies, strict=True):
                copy.write_text(change(path.read_text()))
            rows = paired(str(copies[0]), [str(copies[1])], Reading()).rows
            (ours,) = evaluate_utterances(rows, ["ours"], Scoring(normalize)).systems
        yield ["", label, ours.words, ours.errors, ours.substitutions, ours.deletions, ours.insertions]


def timed_call(data: Path, work: Path) -> tuple[Path, Path]:
    """A real CTM file without its noises, and its call's reference cut into segments by the CTM's times."""
    lines = [line for line in (data / CALL_CTM).read_text().splitlines() if line.split()[4][0] not in "<["]
    name, starts, heard = lines[0].split()[0], *zip(*(line.split()[2:5:2] for line in lines), strict=True)
    call = next(row for row in read_jsonl(data / "recordings/calls.jsonl.gz") if name in str(row["id"]))
    said = normalised_words(call["reference"])
    shared = [step for step in Levenshtein.opcodes(said, heard) if step.tag == "equal"][::STRETCHES_IN_A_SEGMENT]
    segments = [
        f"{name} A anyone {starts[one.dest_start]} {starts[after.dest_start]} "
        + " ".join(said[one.src_start : after.src_start])
        for one, after in pairwise(shared)
    ]
    (work / "call.stm").write_text("\n".join(segments) + "\n")
    (work / "call.ctm").write_text("\n".join(lines[: shared[-1].dest_start]) + "\n")
    return work / "call.stm", work / "call.ctm"


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_table(["input", "words", "`wer` words/s", "times jiwer", "`evaluate` words/s"], speed_rows(data))
    if shutil.which("sctk"):
        trn = data / "formats/trn"
        with TemporaryDirectory() as work:
            rows = [
                *count_rows("ESPnet, TRN", trn / "espnet-ref.trn", trn / "espnet-hyp.trn"),
                *count_rows("csrnab, TRN", trn / "sctk-csrnab.ref", trn / "sctk-csrnab.hyp"),
                *count_rows("a call, STM and CTM", *timed_call(data, Path(work))),
            ]
        print_table(["files", "scored by", "words", "errors", "sub", "del", "ins"], rows)


if __name__ == "__main__":
    main()
