"""CTC decoding against pyctcdecode and flashlight-text, with the same n-gram model and beam.

The peers need NumPy 1, so they run in an environment of their own:

    python -m venv peers && peers/bin/pip install pyctcdecode==0.5.0 flashlight-text==0.0.7 kenlm==0.3.0
    python benchmarks/ctc.py --data DIR --peer-python peers/bin/python

flashlight-text is set up for labels that are letters; give the Parakeet sets `--peers pyctcdecode`.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from timing import RESCORER, argument_parser, print_table, read_jsonl, time_call, time_command

import rescorer
from rescorer.evaluation.alignment import word_errors
from rescorer.evaluation.significance import rate_interval
from rescorer.text.words import normalised_words


def wer_with_interval(references: list[str], texts: list[str]) -> str:
    pairs = zip(map(normalised_words, references), map(normalised_words, texts), strict=True)
    low, high = rate_interval(Counter((word_errors(meant, heard), len(meant)) for meant, heard in pairs))
    return f"{100 * rescorer.wer(references, texts):.2f} ({100 * low:.1f}-{100 * high:.1f})"


def labels_of(data: Path, name: str) -> Path:
    return data / ("ctc/parakeet-labels.json" if name.startswith("parakeet") else "ctc/labels.json")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer-python", default=sys.executable, help="the interpreter that has the peers")
    parser.add_argument("--set", default="wav2vec2-librispeech-test-other-3spk")
    parser.add_argument("--peers", nargs="+", default=["pyctcdecode", "flashlight"])
    parser.add_argument("--beam", type=int, default=100)
    arguments = parser.parse_args()
    labels_path, frames_path = labels_of(arguments.data, arguments.set), arguments.data / f"ctc/{arguments.set}.npz"
    labels, stored = json.loads(labels_path.read_text()), np.load(frames_path)
    rows = {row["id"]: row for row in read_jsonl(arguments.data / f"onebest/{arguments.set}.jsonl")}
    frames, references = [stored[name].astype(np.float32) for name in stored], [rows[n]["reference"] for n in stored]

    with tempfile.TemporaryDirectory() as folder:
        arpa = Path(folder, "english.arpa")
        rescorer.NgramModel.builtin().save(arpa)
        script = Path(__file__).with_name("ctc_peers.py")
        command = [arguments.peer_python, script, labels_path, frames_path, arpa, str(arguments.beam), *arguments.peers]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)

    one, every = (rescorer.CtcDecoder(labels, beam=arguments.beam, fast=True, threads=count) for count in (1, None))
    texts = [ranked[0].text for ranked in one.decode_batch(frames)]
    every.decode(frames[0])
    alone = time_call(lambda: one.decode_batch(frames), 15).cpu
    together = time_call(lambda: every.decode_batch(frames), 15).wall
    print(f"{len(frames)} utterances, {sum(map(len, frames)):,} frames, beam {arguments.beam}; loading is not timed\n")
    table: list[list[object]] = [
        ["greedy", wer_with_interval(references, [rows[name]["text"] for name in stored]), None, None, None, None],
        ["rescorer, `fast`", wer_with_interval(references, texts), alone, 1.0, together, 1.0],
    ]
    for peer in map(json.loads, done.stdout.splitlines()):
        times = [peer["alone"], peer["alone"] / alone, peer["together"], peer["together"] / together]
        table.append([peer["name"], wer_with_interval(references, peer["texts"]), *times])
    print_table(["decoder", "WER % (95% interval)", "one core, s", "ratio", "all cores, s", "ratio"], table)

    words = list(rescorer.NgramModel.builtin().words[100_000:])
    table = [["`decode`, one utterance at a time", time_call(lambda: list(map(one.decode, frames)), 3).cpu]]
    for count in (200, 10_000):
        terms = [f"{word}ia".capitalize() for word in words[:: len(words) // count][:count]]
        boosted = rescorer.CtcDecoder(labels, beam=arguments.beam, fast=True, glossary=terms, threads=1)
        boosted.decode_batch(frames[:8])
        table.append([f"`decode_batch`, {count:,} terms", time_call(lambda b=boosted: b.decode_batch(frames), 3).cpu])
    command = [*RESCORER, "decode", "--fast", "--threads", "1", "--labels", labels_path, "-i", frames_path]
    table.append(["`rescorer decode`, start-up included", time_command(command, 2).cpu])
    print_table(["way in", "one core, s"], table)


if __name__ == "__main__":
    main()
