"""Correcting texts, files, folders and live captions, and combining transcripts."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

import rescorer
from jobs.bench import Bench, Ways, each, json_lines, words_in
from jobs.files import FILES, srt

_SYSTEMS = ("microsoft", "amazon", "speechmatics")


def correct(bench: Bench, count: int, terms: bool = False, taught: bool = False, **options: Any) -> Ways:
    if terms:
        options["glossary"] = bench.data / "vocabulary/earnings21-distractor_list.txt"
    if taught:
        options["profile"] = _profile(bench)
    corrector, texts = bench.tool(rescorer.Corrector, **options), bench.texts(count)
    path = bench.write(f"{count}.jsonl", json_lines({"text": text} for text in texts))
    command = ["correct", *bench.flags(**options), *(["--", texts[0]] if count == 1 else ["-i", path])]
    return Ways(words_in(texts), each(corrector.correct, texts), partial(corrector.correct_batch, texts), command)


def correct_file(bench: Bench, count: int, suffix: str, *reports: str) -> Ways:
    corrector, texts = bench.tool(rescorer.Corrector, fast=True), bench.texts(count)
    path = bench.write(f"{count}.{suffix}", FILES[suffix](texts))
    extra = {report: bench.folder / f"{count}.{report}" for report in reports}
    return Ways(
        words_in(texts),
        partial(corrector.correct, " ".join(texts)) if suffix == "txt" and not reports else None,
        partial(rescorer.correct_file, corrector, path, bench.folder / "out", **extra),
        ["correct", *bench.flags(fast=True, **extra), "-i", path],
    )


def correct_folder(bench: Bench, count: int) -> Ways:
    """Subtitle files of five cues each."""
    corrector, texts = bench.tool(rescorer.Corrector, fast=True), bench.texts(5 * count)
    source, output = bench.folder / f"folder-{count}", bench.folder / f"fixed-{count}"
    paths = [bench.write(f"{source.name}/{n}.srt", srt(texts[5 * n : 5 * n + 5])) for n in range(count)]
    single = each(lambda path: rescorer.correct_file(corrector, path, bench.folder / "out"), paths)
    batch = partial(rescorer.correct_files, corrector, source, output)
    return Ways(words_in(texts), single, batch, ["correct", *bench.flags(fast=True), "-i", source, "-o", output])


def apply(bench: Bench, count: int) -> Ways:
    ways = correct_file(bench, count, "srt", "review")
    assert ways.batch
    ways.batch()
    review, source = bench.folder / f"{count}.review", bench.folder / f"{count}.srt"
    batch = partial(rescorer.apply_review, review, bench.folder / "out", source)
    return Ways(ways.words, None, batch, ["apply", review, "-i", source])


def live(bench: Bench, count: int) -> Ways:
    """The single call is fed a word at a time, and the command a sentence to a line."""
    corrector, texts = bench.tool(rescorer.Corrector, fast=True), bench.texts(count)
    pieces = re.findall(r"\s*\S+", "\n".join(texts))

    def by_word() -> None:
        stream = corrector.live()
        each(stream.feed, pieces)()
        stream.finish()

    command = ["correct", *bench.flags(fast=True, live=True), "-i", bench.write(f"{count}.txt", "\n".join(texts))]
    return Ways(len(pieces), by_word, None, command)


def combine(bench: Bench, count: int, **options: Any) -> Ways:
    """Three transcripts of one recording of `count` hundred words. The first file is SRT."""
    corrector = bench.tool(rescorer.Corrector, **options)
    texts = list(map(" ".join, zip(*bench.take(_passages(bench), count), strict=True)))
    cues = re.findall(r"(?:\S+ ?){1,10}", texts[0])
    paths = [bench.write(f"{count}.srt", srt(cues)), *(bench.write(f"{count}-{n}.txt", texts[n]) for n in (1, 2))]
    batch = partial(rescorer.combine_files, corrector, paths, bench.folder / "out")
    command = ["combine", *bench.flags(**options), *paths]
    return Ways(words_in(texts[:1]), partial(corrector.combine, texts), batch, command)


def _hundreds(call: dict[str, Any]) -> Iterator[list[str]]:
    """For each hundred words of the first system, what every system has there."""
    heard = [call["systems"][system].split() for system in _SYSTEMS]
    lower = [[word.lower() for word in words] for words in heard]
    bounds = range(0, len(heard[0]), 100)
    parts = []
    for words, keys in zip(heard, lower, strict=True):
        steps = Levenshtein.opcodes(lower[0], keys)
        pairs = np.array([(0, 0), *((step.src_end, step.dest_end) for step in steps)])
        cuts = np.interp(bounds, pairs[:, 0], pairs[:, 1]).astype(int)
        parts.append([" ".join(words[start:end]) for start, end in pairwise(cuts)])
    return map(list, zip(*parts, strict=True))


@cache
def _passages(bench: Bench) -> list[list[str]]:
    return [passage for call in bench.records("recordings/calls") for passage in _hundreds(call)]


def _profile(bench: Bench) -> Path:
    """Learned from three corrected calls, so it has rules as well as names."""
    if not (path := bench.folder / "profile.toml").exists():
        pairs = [(call["systems"]["microsoft"], call["reference"]) for call in bench.records("recordings/calls")[:3]]
        rescorer.learn(corrections=pairs).save(path)
    return path
