"""Ranking and decoding a recogniser's hypotheses, and scoring the result."""

import json
from functools import partial
from typing import Any

import numpy as np

import rescorer
from jobs.bench import Bench, Ways, each, json_lines, words_in


def rescore(bench: Bench, count: int, tune: bool = False, **options: Any) -> Ways:
    ranker = bench.tool(rescorer.Rescorer, **options)
    rows = bench.records("nbest/espnet100h-dev-other")
    rows = bench.take([row for row in rows if 8 <= len(row["reference"].split()) <= 30], count)
    lists, references = [row["hypotheses"] for row in rows], [row["reference"] for row in rows]
    records = ({"hypotheses": row["hypotheses"], "reference": row["reference"]} for row in rows)
    flags = [*bench.flags(**options), "-i", bench.write(f"{count}.jsonl", json_lines(records))]
    if tune:
        command = ["tune", *flags, "-o", bench.folder / "weights.json"]
        return Ways(words_in(references), None, partial(ranker.tune, lists, references), command)
    batch = partial(ranker.rescore_batch, lists)
    return Ways(words_in(references), each(ranker.rescore, lists), batch, ["rescore", *flags])


def lattices(bench: Bench, count: int) -> Ways:
    ranker, folder = bench.tool(rescorer.Rescorer, fast=True), bench.folder / f"lattices-{count}"
    folder.mkdir(exist_ok=True)
    rows = bench.take(bench.records("lattices/pocketsphinx")[:2], count)
    for number, row in enumerate(rows):
        source = bench.data / f"lattices/pocketsphinx/{row['id']}.slf.gz"
        (folder / f"{number}.slf.gz").write_bytes(source.read_bytes())
    graphs = [lattice for _, lattice in rescorer.read_lattices(folder)]
    words, command = words_in([row["reference"] for row in rows]), ["rescore", *bench.flags(fast=True), "-i", folder]
    return Ways(words, each(ranker.rescore, graphs), partial(ranker.rescore_batch, graphs), command)


def templates(bench: Bench, count: int) -> Ways:
    texts = [" ".join(filter(str.isalpha, text.split())) + " {today|to day|two day}" for text in bench.texts(count)]
    command = [
        "rescore",
        *bench.flags(fast=True, format="templates"),
        "-i",
        bench.write(f"{count}", "\n".join(texts)),
    ]
    return Ways(words_in(texts), each(partial(rescorer.fill_template, fast=True), texts), None, command)


def decode(bench: Bench, count: int, **options: Any) -> Ways:
    labels, name = bench.data / "ctc/labels.json", "wav2vec2-librispeech-test-other-3spk"
    decoder = bench.tool(rescorer.CtcDecoder, json.loads(labels.read_text()), **options)
    rows = bench.take(bench.records(f"onebest/{name}"), count)
    stored = np.load(bench.data / f"ctc/{name}.npz")
    frames = [stored[row["id"]] for row in rows]
    np.savez(bench.folder / f"{count}.npz", *frames)
    command = ["decode", *bench.flags(labels=labels, **options), "-i", bench.folder / f"{count}.npz"]
    words = words_in([row["reference"] for row in rows])
    return Ways(words, each(decoder.decode, frames), partial(decoder.decode_batch, frames), command)


def wer(bench: Bench, count: int) -> Ways:
    rows = bench.take(bench.sentences, count)
    references, texts = [row["reference"] for row in rows], [row["text"] for row in rows]
    single = each(lambda row: rescorer.wer(row["reference"], row["text"]), rows)
    command = ["wer", bench.write(f"{count}.jsonl", json_lines(rows))]
    return Ways(words_in(texts), single, partial(rescorer.wer, references, texts), command)
