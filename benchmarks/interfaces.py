"""Every feature through the single call, the batch call and the command, at three sizes, with peak memory.

    python benchmarks/interfaces.py --data DIR [--only correct wer] [--scale 10] [--threads 1]

The sizes are one item, a usual input and ten times that. The single call is made once for each item; for files, the
batch call is the one that takes the file. Library times leave out loading, and command times are the whole process.
"""

import argparse
import html
import json
import pickle
import resource
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from timing import RESCORER, argument_parser, print_table, read_jsonl, time_call, time_command

import rescorer

Work = Callable[[], object]


@dataclass(frozen=True)
class Ways:
    """The same job through each interface that offers it."""

    words: int
    single: Work | None
    batch: Work | None
    command: list[Any] | None


class Bench:
    """Each job takes a number of items and a name for its files, writes them, and returns its `Ways`."""

    def __init__(self, data: Path, folder: Path, threads: int | None) -> None:
        self.data, self.folder, self.threads = data, folder, threads
        self.tools: dict[str, Any] = {}

    @cached_property
    def sentences(self) -> list[dict[str, Any]]:
        """Without repeats, and shuffled so that every size has the same mix."""
        files = [*sorted((self.data / "spelling").iterdir()), *sorted(self.data.glob("onebest/rnnt*"))]
        given = (row for file in files for row in read_jsonl(file) if "reference" in row)
        rows = {" ".join(row["text"].split()): row["reference"] for row in given}
        pairs = [{"text": text, "reference": reference} for text, reference in rows.items()]
        return [pairs[place] for place in np.random.default_rng(0).permutation(len(pairs))]

    def texts(self, count: int) -> list[str]:
        return [row["text"] for row in islice(cycle(self.sentences), count)]

    def write(self, name: str, content: str) -> Path:
        (self.folder / name).write_text(content, encoding="utf-8")
        return self.folder / name

    def tool(self, kind: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if not self.tools:
            self.tools["only"] = kind(*arguments, threads=self.threads, **options)
        return self.tools["only"]

    def flags(self, **options: Any) -> list[Any]:
        given = {**options, "threads": self.threads}
        return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items() if value]

    def correct(self, count: int, terms: bool = False, **options: Any) -> Ways:
        if terms:
            options["glossary"] = self.data / "vocabulary/earnings21-distractor_list.txt"
        corrector, texts = self.tool(rescorer.Corrector, **options), self.texts(count)
        path = self.write(f"{count}.jsonl", _json_lines({"text": text} for text in texts))
        command = ["correct", *self.flags(**options), *(["--", texts[0]] if count == 1 else ["-i", path])]
        return Ways(_words(texts), _each(corrector.correct, texts), partial(corrector.correct_batch, texts), command)

    def correct_file(self, count: int, suffix: str, *reports: str) -> Ways:
        corrector, texts = self.tool(rescorer.Corrector, fast=True), self.texts(count)
        path = self.write(f"{count}.{suffix}", _FILES[suffix](texts))
        extra = {report: self.folder / f"{count}.{report}" for report in reports}
        return Ways(
            _words(texts),
            partial(corrector.correct, " ".join(texts)) if suffix == "txt" and not reports else None,
            partial(rescorer.correct_file, corrector, path, self.folder / "out", **extra),
            ["correct", *self.flags(fast=True, **extra), "-i", path],
        )

    def correct_folder(self, count: int) -> Ways:
        """Subtitle files of five cues each."""
        corrector, texts = self.tool(rescorer.Corrector, fast=True), self.texts(5 * count)
        source, output = self.folder / f"folder-{count}", self.folder / f"fixed-{count}"
        source.mkdir(exist_ok=True)
        paths = [self.write(f"{source.name}/{n}.srt", _srt(texts[5 * n : 5 * n + 5])) for n in range(count)]
        single = _each(lambda path: rescorer.correct_file(corrector, path, self.folder / "out"), paths)
        batch = partial(rescorer.correct_files, corrector, source, output)
        return Ways(_words(texts), single, batch, ["correct", *self.flags(fast=True), "-i", source, "-o", output])

    def apply(self, count: int) -> Ways:
        ways = self.correct_file(count, "srt", "review")
        assert ways.batch
        ways.batch()
        review, source = self.folder / f"{count}.review", self.folder / f"{count}.srt"
        batch = partial(rescorer.apply_review, review, self.folder / "out", source)
        return Ways(ways.words, None, batch, ["apply", review, "-i", source])

    def rescore(self, count: int, tune: bool = False, **options: Any) -> Ways:
        ranker = self.tool(rescorer.Rescorer, **options)
        rows = read_jsonl(self.data / "nbest/espnet100h-dev-other.jsonl")
        rows = list(islice(cycle(row for row in rows if 8 <= len(row["reference"].split()) <= 30), count))
        lists, references = [row["hypotheses"] for row in rows], [row["reference"] for row in rows]
        records = ({"hypotheses": row["hypotheses"], "reference": row["reference"]} for row in rows)
        flags = [*self.flags(**options), "-i", self.write(f"{count}.jsonl", _json_lines(records))]
        if tune:
            command = ["tune", *flags, "-o", self.folder / "weights.json"]
            return Ways(_words(references), None, partial(ranker.tune, lists, references), command)
        batch = partial(ranker.rescore_batch, lists)
        return Ways(_words(references), _each(ranker.rescore, lists), batch, ["rescore", *flags])

    def lattices(self, count: int) -> Ways:
        ranker, folder = self.tool(rescorer.Rescorer, fast=True), self.folder / f"lattices-{count}"
        folder.mkdir(exist_ok=True)
        rows = list(islice(cycle(read_jsonl(self.data / "lattices/pocketsphinx.jsonl")[:2]), count))
        for number, row in enumerate(rows):
            source = self.data / f"lattices/pocketsphinx/{row['id']}.slf.gz"
            (folder / f"{number}.slf.gz").write_bytes(source.read_bytes())
        graphs = [lattice for _, lattice in rescorer.read_lattices(folder)]
        words, command = _words([row["reference"] for row in rows]), ["rescore", *self.flags(fast=True), "-i", folder]
        return Ways(words, _each(ranker.rescore, graphs), partial(ranker.rescore_batch, graphs), command)

    def templates(self, count: int) -> Ways:
        texts = [" ".join(filter(str.isalpha, text.split())) + " {today|to day|two day}" for text in self.texts(count)]
        command = [
            "rescore",
            *self.flags(fast=True, format="templates"),
            "-i",
            self.write(f"{count}", "\n".join(texts)),
        ]
        return Ways(_words(texts), _each(partial(rescorer.fill_template, fast=True), texts), None, command)

    def decode(self, count: int, **options: Any) -> Ways:
        labels, name = self.data / "ctc/labels.json", "wav2vec2-librispeech-test-other-3spk"
        decoder = self.tool(rescorer.CtcDecoder, json.loads(labels.read_text()), **options)
        rows = list(islice(cycle(read_jsonl(self.data / f"onebest/{name}.jsonl")), count))
        stored = np.load(self.data / f"ctc/{name}.npz")
        frames = [stored[row["id"]] for row in rows]
        np.savez(self.folder / f"{count}.npz", *frames)
        command = ["decode", *self.flags(labels=labels, **options), "-i", self.folder / f"{count}.npz"]
        words = _words([row["reference"] for row in rows])
        return Ways(words, _each(decoder.decode, frames), partial(decoder.decode_batch, frames), command)

    def wer(self, count: int) -> Ways:
        rows = list(islice(cycle(self.sentences), count))
        references, texts = [row["reference"] for row in rows], [row["text"] for row in rows]
        single = _each(lambda row: rescorer.wer(row["reference"], row["text"]), rows)
        command = ["wer", self.write(f"{count}.jsonl", _json_lines(rows))]
        return Ways(_words(texts), single, partial(rescorer.wer, references, texts), command)

    def train(self, count: int) -> Ways:
        texts = self.texts(count)
        command = ["lm", "train", *self.flags(output=self.folder / "lm.bin"), self.write(f"{count}", "\n".join(texts))]
        return Ways(_words(texts), None, partial(rescorer.NgramModel.train, texts, threads=self.threads), command)

    def score(self, count: int, neural: str | None = None) -> Ways:
        model = self.tool(rescorer.NeuralModel.load, neural) if neural else rescorer.NgramModel.builtin()
        texts = self.texts(count)
        command = ["lm", "score", *self.flags(neural=neural), "-i", self.write(f"{count}", "\n".join(texts))]
        single = _each(lambda text: model.score([text]), texts)
        return Ways(_words(texts), single, partial(model.score, texts), command)

    def generate(self, count: int) -> Ways:
        sample = partial(rescorer.generate, rescorer.NgramModel.builtin(), "the", max_tokens=10)
        command = ["lm", "generate", "the", "--max-tokens=10", "--seed=0", f"--count={count}"]
        return Ways(10 * count, _each(lambda seed: sample(seed=seed), list(range(count))), None, command)


# For each feature, the items in a usual input and its job.
FEATURES: dict[str, tuple[int, Callable[[Bench, int], Ways]]] = {
    "correct, fast": (1000, partial(Bench.correct, fast=True)),
    "correct, fast, glossary": (300, partial(Bench.correct, fast=True, terms=True)),
    "correct, two passes": (10, Bench.correct),
    "correct one long line": (500, partial(Bench.correct_file, suffix="txt")),
    "correct CSV": (500, partial(Bench.correct_file, suffix="csv")),
    "correct SRT, review, page": (500, lambda bench, count: bench.correct_file(count, "srt", "review", "html")),
    "correct CTM": (300, partial(Bench.correct_file, suffix="ctm")),
    "correct Whisper JSON": (300, partial(Bench.correct_file, suffix="json")),
    "correct AWS JSON": (300, partial(Bench.correct_file, suffix="aws.json")),
    "correct Deepgram JSON": (300, partial(Bench.correct_file, suffix="deepgram.json")),
    "correct rolling WebVTT": (500, partial(Bench.correct_file, suffix="vtt")),
    "correct ASS": (500, partial(Bench.correct_file, suffix="ass")),
    "correct TTML": (500, partial(Bench.correct_file, suffix="ttml")),
    "correct LRC": (500, partial(Bench.correct_file, suffix="lrc")),
    "correct a folder": (100, Bench.correct_folder),
    "apply": (500, Bench.apply),
    "rescore, fast": (150, partial(Bench.rescore, fast=True)),
    "rescore, two passes": (3, Bench.rescore),
    "rescore lattices, fast": (2, Bench.lattices),
    "rescore templates, fast": (50, Bench.templates),
    "tune, fast": (50, partial(Bench.rescore, fast=True, tune=True)),
    "decode, fast": (20, partial(Bench.decode, fast=True)),
    "wer": (1000, Bench.wer),
    "lm train": (1000, Bench.train),
    "lm score": (1000, Bench.score),
    "lm score, neural": (3, partial(Bench.score, neural="HuggingFaceTB/SmolLM2-135M")),
    "lm generate": (2, Bench.generate),
}


def _words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def _each(call: Callable[[Any], object], items: list[Any]) -> Work:
    return lambda: deque(map(call, items), maxlen=0)


def _json_lines(records: Any) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def _cues(texts: list[str], form: str) -> str:
    """`form` is filled in for each text, which lasts a second."""
    clock = [f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}" for second in range(len(texts) + 1)]
    return "".join(form.format(n=n, start=clock[n], end=clock[n + 1], text=text) for n, text in enumerate(texts))


def _srt(texts: list[str]) -> str:
    return _cues(texts, "{n}\n{start},000 --> {end},000\n{text}\n\n")


def _rolling(texts: list[str]) -> str:
    lines = [html.escape(text, quote=False) for text in texts]
    timed = ("".join(f"<00:00:01.000><c> {word}</c>" for word in line.split()) for line in lines)
    pairs = [f"{above}\n{line}" for above, line in zip([" ", *lines], timed, strict=False)]
    return "WEBVTT\n\n" + _cues(pairs, "{start}.000 --> {end}.000\n{text}\n\n")


def _ttml(texts: list[str]) -> str:
    cues = _cues(list(map(html.escape, texts)), '<p begin="{start}" end="{end}"><span>{text}</span></p>\n')
    return f'<tt xmlns="http://www.w3.org/ns/ttml"><body><div>\n{cues}</div></body></tt>'


def _aws(texts: list[str]) -> str:
    items = [
        {
            "id": n,
            "start_time": f"{n}.0",
            "end_time": f"{n}.5",
            "alternatives": [{"confidence": "0.9", "content": word}],
        }
        for n, word in enumerate(" ".join(texts).split())
    ]
    segments = [{"transcript": text} for text in texts]
    results = {"transcripts": [{"transcript": " ".join(texts)}], "items": items, "audio_segments": segments}
    return json.dumps({"results": results})


def _deepgram(texts: list[str]) -> str:
    """With utterances and paragraphs, which makes six copies of each word."""

    def said(text: str) -> dict[str, Any]:
        timed = {"start": 0.0, "end": 0.5, "confidence": 0.9, "speaker": 0}
        return {"transcript": text, "words": [{"word": w.lower(), **timed, "punctuated_word": w} for w in text.split()]}

    paragraphs = {
        "transcript": "".join(f"\nSpeaker 0: {text}\n" for text in texts),
        "paragraphs": [{"sentences": [{"text": text}]} for text in texts],
    }
    channel = {"alternatives": [{**said(" ".join(texts)), "paragraphs": paragraphs}]}
    return json.dumps({"results": {"channels": [channel], "utterances": list(map(said, texts))}})


def _whisper(texts: list[str]) -> str:
    timed = [[{"word": f" {word}", "start": 0.0, "end": 0.5, "probability": 0.9} for word in t.split()] for t in texts]
    segments = [{"text": f" {text}", "words": words} for text, words in zip(texts, timed, strict=True)]
    return json.dumps({"text": " ".join(texts), "segments": segments})


_FILES: dict[str, Callable[[list[str]], str]] = {
    "txt": " ".join,
    "csv": lambda texts: (
        "id,text\n" + "".join('{},"{}"\n'.format(n, t.replace('"', '""')) for n, t in enumerate(texts))
    ),
    "srt": _srt,
    "ctm": lambda texts: "".join(
        f"r A {n / 2:.2f} 0.50 {word} 0.9\n" for n, word in enumerate(" ".join(texts).split())
    ),
    "json": _whisper,
    "aws.json": _aws,
    "deepgram.json": _deepgram,
    "vtt": _rolling,
    "ttml": _ttml,
    "ass": lambda texts: "[Script Info]\n" + _cues(texts, "Dialogue: 0,{start}.00,{end}.00,Default,,0,0,0,,{text}\n"),
    "lrc": lambda texts: "".join(f"[{n // 60:02}:{n % 60:02}.00]{text}\n" for n, text in enumerate(texts)),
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
        measured.append((ways.words, seconds, ways.command))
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
        runs = [time_command([*RESCORER, *command]) for command in commands]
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
