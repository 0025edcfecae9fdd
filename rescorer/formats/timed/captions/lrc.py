"""LRC: each line has one or more start times before it, and in the enhanced form each word has its own."""

import re
from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.blocks import Block, Verbatim
from rescorer.formats.source import Source
from rescorer.formats.timed.captions.conventions import cue_block
from rescorer.formats.timed.captions.cues import GONE, Cue, Dialect, Line
from rescorer.formats.timed.captions.subtitles import seconds

_TIME = r"\d{1,9}:\d\d?(?:[.:,]\d{1,9})?"
_STAMP = rf"[<\[]{_TIME}[>\]]"
_TIMED_LINE = re.compile(
    rf"(?<![^\r\n])[ \t]*\[(\d{{1,9}}):(\d\d?(?:[.,]\d{{1,9}})?)(?::\d+)?\](?:\[{_TIME}\])*([^\r\n]*)"
)
_HEADING = re.compile(r"\[[a-z#]{1,10}:[^\]]*\]")
_DIALECT = Dialect(
    re.compile(_STAMP),
    leftovers=re.compile(rf"{_STAMP}{GONE}+(?={_STAMP})|{GONE}{_STAMP}{GONE}"),
    collapses_space=True,
)
_SECONDS_A_CHARACTER = 0.2  # a slow pace, since a line has no end


def is_lrc(source: Source) -> bool:
    """Notes and logs also begin lines with [12:30], so a time must have its hundredths."""
    first = next((line for line in source.filled() if not _HEADING.fullmatch(line)), "")
    return re.match(r"\[\d+:\d\d\.\d+\]", first) is not None


def read_lrc(source: Source) -> Iterator[Block]:
    mark, raw = source.whole()
    cues = []
    for found in _TIMED_LINE.finditer(raw):
        start, shown = seconds(None, found[1], found[2]), _DIALECT.visible(found[3])
        lines = [Line(*found.span(3), shown, found.span(3))] if shown else []
        cues.append(Cue(start, start + _SECONDS_A_CHARACTER * (len(shown) + 1), lines))
    if not cues and _HEADING.sub("", raw).strip():
        raise InputError.at(source.name, None, "there are no timed lines in it; for plain text, give --format text")
    yield from (Verbatim(mark), cue_block(raw, cues, _DIALECT))
