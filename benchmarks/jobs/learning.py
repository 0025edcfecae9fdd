"""Learning profiles. The single call is given strings, and the batch call folders."""

from functools import partial

import rescorer
from jobs.bench import Bench, Ways, words_in

_SYSTEM = "groq-whisper-large-v3"


def from_documents(bench: Bench, count: int) -> Ways:
    texts = [row["text"] for row in bench.take(bench.records("text/business"), count)]
    folder = bench.write_folder(f"documents-{count}", "md", texts)
    command = ["learn", folder, "-o", bench.folder / f"{count}.toml"]
    return Ways(words_in(texts), partial(rescorer.learn, texts), partial(rescorer.learn, [folder]), command)


def from_corrections(bench: Bench, count: int) -> Ways:
    calls = bench.take(bench.records("recordings/consultations"), count)
    pairs = [(call["systems"][_SYSTEM], call["reference"]) for call in calls]
    raw, edited = zip(*pairs, strict=True)
    folders = bench.write_folder(f"raw-{count}", "txt", raw), bench.write_folder(f"edited-{count}", "txt", edited)
    single, batch = (partial(rescorer.learn, corrections=given) for given in (pairs, [folders]))
    command = ["learn", "--corrected", *folders, "-o", bench.folder / f"{count}.toml"]
    return Ways(words_in(list(raw)), single, batch, command)
