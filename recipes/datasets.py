"""The evaluation sets, and the one rule for which of their documents stay out of every fit."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

Record = dict[str, Any]

PAIR_LISTS = ("aspell", "birkbeck", "codespell", "toefl_spell", "wikipedia")
# Licensed for measuring only, or too small to divide.
NEVER_FITTED = ("jfleg", "clean_cweb", "wav2vec2", "eip_typos", "jargon")


def read_set(data: Path, name: str) -> list[Record]:
    """The records of a set such as "spelling/holbrook", each marked with its `document` and `held_out`."""
    path = next(path for path in (data / f"{name}.jsonl.gz", data / f"{name}.jsonl") if path.exists())
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    for record in records:
        record["document"] = document_of(name, record["id"])
        record["held_out"] = is_held_out(name, record["document"])
    return records


def fitted_part(data: Path, name: str) -> list[Record]:
    return [record for record in read_set(data, name) if not record["held_out"]]


def held_out_part(data: Path, name: str) -> list[Record]:
    return [record for record in read_set(data, name) if record["held_out"]]


def document_of(name: str, record_id: str) -> str:
    """The writer, article, speaker or call. Sets that share documents name them alike."""
    if name.startswith("recordings/"):
        return record_id
    if not name.startswith("spelling/"):
        return record_id.split("-")[0]
    if "clean_pud" in name:
        return record_id[:6]
    if "wiki" in name:
        return "-".join(record_id.split("-")[:2])
    return record_id.rsplit("-", 1)[0]


def is_held_out(name: str, document: str) -> bool:
    """About a third of the documents, by a checksum of their names."""
    return any(part in name for part in NEVER_FITTED) or third_of(document) == 0


def third_of(document: str) -> int:
    return zlib.crc32(document.encode()) % 3


def read_pairs(data: Path, name: str) -> list[tuple[str, str, int]]:
    """(misspelling, word, count) from one of the pair lists."""
    with gzip.open(data / "pairs" / f"{name}.tsv.gz", "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    return [(typed.lower(), meant.lower(), int(count)) for typed, meant, count in rows]
