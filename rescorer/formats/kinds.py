"""Which kind of file this is: by its name, or else by how it begins."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath

from rescorer.files import BYTE_ORDER_MARK, PathArg

TABLES = ("jsonl", "csv", "tsv", "parquet")
TIMED = ("srt", "vtt", "ctm", "whisper")
KINDS = ("text", *TIMED, *TABLES)
SEGMENT_LISTS = ("segments", "chunks", "transcription")

_SUFFIXES = {
    **{f".{kind}": kind for kind in (*TABLES, "srt", "vtt", "ctm")},
    **{".ndjson": "jsonl", ".tab": "tsv", ".pq": "parquet", ".webvtt": "vtt"},
    **dict.fromkeys((".md", ".markdown", ".mdx"), "text"),
}
_CUE_TIMES = re.compile(r"[\d:.,]+ *--> *\d")
_CTM_LINE = re.compile(r"\S+\s+\S+\s+\d+\.\d+\s+\d+\.\d+\s+\S+(\s+[\d.]+)?$")
_JSON_START = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')
_MOST_LINES_SEEN = 100


def suffix_of(path: PathArg) -> str:
    """The extension in lower case, not counting `.gz`."""
    return PurePath(PurePath(path).name.lower().removesuffix(".gz")).suffix


def kind_by_name(path: PathArg) -> str | None:
    return _SUFFIXES.get(suffix_of(path))


def find_kind(path: PathArg, lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """One of `KINDS`, and all the lines. It looks no further than it must, since someone may be typing them."""
    if kind := kind_by_name(path):
        return kind, lines
    seen: list[str] = []
    opening = ""
    kind = "whisper" if suffix_of(path) == ".json" else "text"
    for line in lines:
        seen.append(line)
        if len(seen) > _MOST_LINES_SEEN:
            break
        if not (text := line.removeprefix(BYTE_ORDER_MARK).strip()) or text.startswith(";;"):
            continue
        if re.fullmatch(r"WEBVTT([ \t].*)?", text):
            kind = "vtt"
        elif _CUE_TIMES.match(text):
            kind = "srt"
        elif _CTM_LINE.match(text):
            kind = "ctm"
        elif _JSON_START.match(opening + text):
            kind = "jsonl" if not opening and _is_record(text) else "whisper"
        elif (text.isdigit() and not opening) or text in ("[", "{", "[{"):
            opening += text
            continue
        break
    return kind, chain(seen, lines)


def _is_record(line: str) -> bool:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return line.startswith("{") and '"segments"' not in line and not line.endswith((",", "["))
    return isinstance(value, dict) and not any(isinstance(value.get(key), list) for key in SEGMENT_LISTS)
