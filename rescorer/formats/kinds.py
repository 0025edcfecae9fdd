"""The formats that can be corrected, a row for each, and which one a file has: by its name, or else by its start."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.formats import columns
from rescorer.formats.blocks import Block
from rescorer.formats.marked_up import read_marked_up
from rescorer.formats.plain import read_plain
from rescorer.formats.source import Source, suffix_of
from rescorer.formats.timed import ctm
from rescorer.formats.timed.captions import ass, lrc, subtitles, ttml
from rescorer.formats.timed.transcripts import reading as transcripts
from rescorer.markup.kinds import KINDS as MARKUP_KINDS
from rescorer.markup.kinds import markup_of_file


@dataclass(frozen=True)
class Format:
    """`read` gives blocks whose renderings join up to the file. Parquet, which is not text, has none.

    `test` says from `Source.peek` whether a file has this format. It is asked if no suffix settles that, or if several
    rows have the suffix, of which the last is the default. `is_json` allows escapes for what the encoding lacks.
    """

    name: str
    family: Literal["prose", "timed", "table"]
    suffixes: tuple[str, ...]
    read: Callable[[Source], Iterator[Block]] | None
    test: Callable[[Source], bool] | None = None
    is_json: bool = False


_ROWS = (
    Format("text", "prose", (), read_plain),
    Format("vtt", "timed", (".vtt", ".webvtt"), partial(subtitles.read_cues, kind="vtt"), subtitles.is_vtt),
    Format("srt", "timed", (".srt",), partial(subtitles.read_cues, kind="srt"), subtitles.is_srt),
    Format("sbv", "timed", (".sbv",), partial(subtitles.read_cues, kind="sbv"), subtitles.is_sbv),
    Format("ass", "timed", (".ass", ".ssa"), ass.read_ass, ass.is_ass),
    Format("ttml", "timed", (".ttml", ".dfxp", ".itt", ".srv3"), ttml.read_ttml, ttml.is_ttml),
    Format("lrc", "timed", (".lrc",), lrc.read_lrc, lrc.is_lrc),
    Format("ctm", "timed", (".ctm",), ctm.read_ctm, ctm.is_ctm),
    Format("jsonl", "table", (".jsonl", ".ndjson", ".json"), columns.read_json_column, transcripts.is_records, True),
    Format("json", "timed", (".json", ".json3"), transcripts.read_transcripts, transcripts.is_json, is_json=True),
    Format("csv", "table", (".csv",), partial(columns.read_delimited_column, usual=",")),
    Format("tsv", "table", (".tsv", ".tab"), partial(columns.read_delimited_column, usual="\t")),
    Format("parquet", "table", (".parquet", ".pq"), None),
)
# `markup_of_file` knows the names of these files.
_MARKED_UP = [Format(name, "prose", (), partial(read_marked_up, name)) for name in MARKUP_KINDS if name != "text"]
FORMATS = {row.name: row for row in (*_ROWS, *_MARKED_UP)}
FORMATS["whisper"] = FORMATS["json"]  # the name in older commands and review lists


def format_called(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {name!r}")
    return FORMATS[name]


def formats_by_suffix(path: PathArg) -> list[Format]:
    suffix = suffix_of(path)
    return [row for row in _ROWS if suffix in row.suffixes]


def kind_by_name(path: PathArg) -> str | None:
    """The name of the format, if the suffix alone settles it."""
    rows = formats_by_suffix(path)
    return rows[0].name if len(rows) == 1 else None


def find_format(source: Source) -> Format:
    """Plain text, unless the name or the first lines say otherwise."""
    named = formats_by_suffix(source.name)
    if len(named) == 1:
        return named[0]
    markup = markup_of_file(source.name, source.first_line) or "text"
    if markup not in ("text", "xml"):  # those two may hold a transcript
        return FORMATS[markup]
    found = (row for row in named or _ROWS if row.test and row.test(source))
    return next(found, named[-1] if named else FORMATS[markup])
