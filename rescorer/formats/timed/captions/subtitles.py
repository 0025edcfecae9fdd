"""SRT, WebVTT and YouTube's SBV: a line of times, and under it the lines of the cue."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise, starmap

from rescorer.errors import InputError
from rescorer.formats.blocks import Block, Verbatim
from rescorer.formats.source import Source
from rescorer.formats.timed.captions.conventions import cue_block
from rescorer.formats.timed.captions.cues import GONE, Cue, Dialect, Line, is_foreign, lines_between
from rescorer.formats.timed.captions.recutting import Frame

_TIME = r"(?:(\d{1,9}):)?(\d{1,9}):(\d{1,9}(?:[.,]\d{1,9})?)(?:[:.,]\d+)?"
_CUE_TIMES = re.compile(rf"\ufeff?\s*(?P<start>{_TIME})\s*-+>\s*(?P<end>{_TIME})")
_SBV_TIMES = re.compile(rf"(?P<start>{_TIME}),(?P<end>{_TIME})\s*$")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|(?<=[^\r\n])\Z)")
_BREAK = re.compile(r"\\N|<br ?/?>")
_VOICE = re.compile(r"<v[ .][^<>]*>")
_LANGUAGE = re.compile(r"^Language: *([\w-]+)", re.MULTILINE | re.IGNORECASE)
_LANGUAGE_TAG = re.compile(r"<lang[^<>\s]*\s+([\w-]+)\s*>|</lang>")
_STAMP = r"<[\d:.]+>"
# YouTube puts a line of one space above its first words, and editors trim it.
_TIMED_WORDS = re.compile(rf"[^\r\n<]*{_STAMP}<c")


def shown_entity(markup: re.Match[str]) -> str:
    if not markup[0].startswith("&"):
        return ""
    character = html.unescape(markup[0])
    return character if len(character) == 1 else markup[0]


_SRT = Dialect(
    re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}|&#?\w{1,20};"),
    shown_entity,
    leftovers=re.compile(
        rf"<(\w+)[^<>]*>{GONE}+</\1>|{_STAMP}{GONE}+(?={_STAMP}|</|\s*$)|{GONE}{_STAMP}{GONE}",
    ),
    highlight=re.compile(rf"{GONE}<(u|b|i|font)\b[^<>]*>(?P<word>{GONE})</\1>"),
)
_VTT = replace(_SRT, escaped=lambda text: html.escape(text, quote=False))


def is_vtt(source: Source) -> bool:
    return re.fullmatch(r"WEBVTT([ \t].*)?", source.first_line) is not None


def is_srt(source: Source) -> bool:
    first = next((line for line in islice(source.filled(), 2) if not line.isdigit()), "")
    return re.match(r"[\d:.,]+ *--> *\d", first) is not None


def is_sbv(source: Source) -> bool:
    return _SBV_TIMES.match(source.first_line) is not None


def seconds(hours: str | None, minutes: str, rest: str) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))


def read_cues(source: Source, kind: str) -> Iterator[Block]:
    mark, raw = source.whole()
    dialect, cues = _VTT if kind == "vtt" else _SRT, list(starmap(_framed, _cues(raw, source.name, kind)))
    if not cues and raw.strip() and not raw.lstrip().startswith("WEBVTT"):
        raise InputError.at(source.name, None, "there are no cues in it; for plain text, give --format text")
    header = _LANGUAGE.search(raw, 0, raw.find("-->")) if kind == "vtt" else None
    for cue in cues if "<v" in raw else ():
        _read_voices(raw, cue)
    spoken = (cue for cue in cues if cue.lines) if "<lang" in raw else ()
    foreign = [span for cue in spoken for span in _foreign_spans(raw, cue, header[1] if header else "en")]
    yield from (Verbatim(mark), cue_block(raw, cues, dialect, foreign))


def _framed(cue: Cue, frame: Frame) -> Cue:
    if cue.lines:  # only now is it known where the cue ends
        end = cue.lines[-1].end
        frame = Frame((frame.whole[0], end), (frame.body[0], end), frame.times, frame.name)
    cue.frame = frame.flat()
    return cue


def _cues(raw: str, name: str, kind: str) -> Iterator[tuple[Cue, Frame]]:
    dialect, pattern = _VTT if kind == "vtt" else _SRT, _SBV_TIMES if kind == "sbv" else _CUE_TIMES
    cue: Cue | None = None
    frame = Frame((0, 0), (0, 0), None)  # that of `cue`
    number_line: Line | None = None  # digits that are speech unless times follow
    after_blank, before = False, (0, 0)
    for number, found in enumerate(_LINE.finditer(raw), 1):
        line = found[1]
        if times := pattern.match(raw, *found.span(1)) if ":" in line else None:
            if cue and number_line:
                cue.lines.pop()
            yield from [(cue, frame)] if cue else ()
            above = raw[slice(*before)].strip()
            is_named = above.isdigit() or (kind == "vtt" and cue is None and above and before[0] > 0)
            whole = before[0] if is_named else found.start(), found.end(1)
            stamps = times.span("start"), times.span("end")
            frame = Frame(whole, (found.end(), found.end()), stamps, before if is_named else None)
            cue, number_line = Cue(seconds(*times.group(2, 3, 4)), seconds(*times.group(6, 7, 8))), None
        elif "-->" in line and line.lstrip()[:1].isdigit() and ":" in line:
            raise InputError.at(name, number, "these cue times cannot be read; they look like 00:01:02,500 --> ...")
        elif cue and kind == "vtt" and not line and (cue.lines or not _TIMED_WORDS.match(raw, found.end())):
            yield cue, frame
            cue = None
        elif cue and line.strip():
            is_number = line.strip(" \t\ufeff").isdigit()
            lines = (
                [] if is_number and after_blank and cue.lines else lines_between(raw, *found.span(1), _BREAK, dialect)
            )
            if len(lines) == 1 and lines[0].whole == found.span(1):  # a blank line would end the cue
                lines[0].whole = found.span()
            cue.lines += lines
            number_line = lines[0] if is_number and lines else None
        after_blank, before = not line.strip(), found.span()
    yield from [(cue, frame)] if cue else ()


def _read_voices(raw: str, cue: Cue) -> None:
    for line in cue.lines:
        if voice := _VOICE.search(raw, line.start, line.end):
            line.opens_turn = cue.speaker not in (None, voice[0])
            cue.speaker = cue.speaker or voice[0]


def _foreign_spans(raw: str, cue: Cue, language: str) -> Iterator[tuple[int, int]]:
    end = cue.lines[-1].end
    for tag, following in pairwise([*_LANGUAGE_TAG.finditer(raw, cue.lines[0].start, end), None]):
        if tag and tag[1] and is_foreign(tag[1], language):
            yield tag.end(), following.start() if following else end
