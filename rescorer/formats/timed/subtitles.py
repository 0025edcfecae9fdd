"""SRT and WebVTT. Only the words of cues are seen and edited; every other character goes back as it came."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK
from rescorer.formats.blocks import BLOCK_CHARACTERS, PAUSE_SECONDS, Block, Place
from rescorer.formats.source import Source
from rescorer.formats.timed.words import WordChange, Words
from rescorer.text.edits import Edit, Patch
from rescorer.text.hints import Hints

_TIME = r"(?:(\d{1,9}):)?(\d{1,9}):(\d{1,9}(?:[.,]\d{1,9})?)(?:[:.,]\d+)?"
_CUE_TIMES = re.compile(rf"\ufeff?\s*{_TIME}\s*-+>\s*{_TIME}")
_TAG = r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}"
_MARKUP = re.compile(rf"{_TAG}|&#?\w{{1,20}};")
_SPEAKER = re.compile(
    r"\s*((?:[-–—]|>>)\s*)?"
    r"(\[[^\]]{1,40}\]:|\([^)]{1,40}\):|[A-Z][\w.'-]{0,30}(?: [A-Z\d][\w.'-]{0,30}){0,2}:(?!\S))?\s*"
)
_VOICE = re.compile(r"<v[ .][^<>]*>")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@dataclass(slots=True)
class _SpokenLine:
    """`start` and `end` bound its words in the block's text; `hidden` characters, a speaker's name, come before."""

    index: int
    cue: int
    start: int
    end: int
    hidden: int


class CueBlock(Block):
    text: str

    def __init__(self, raw: list[str], first_line: int, text: str, spoken: list[_SpokenLine], escapes: bool) -> None:
        self.text, self.lines = text, range(first_line, first_line + len(raw))
        self._raw, self._spoken, self._escapes = raw, spoken, escapes
        self._starts = [line.start for line in spoken]
        self.hints = Hints(can_hold=self._can_hold)

    @cached_property
    def _words(self) -> Words:
        return Words(self.text)

    @cached_property
    def _cue_spans(self) -> dict[int, tuple[int, int]]:
        spans: dict[int, tuple[int, int]] = {}
        for line in self._spoken:
            spans[line.cue] = spans.get(line.cue, (line.start,))[0], line.end
        return spans

    def _line_at(self, offset: int) -> _SpokenLine:
        return self._spoken[bisect_right(self._starts, offset) - 1]

    def place(self, offset: int) -> Place:
        line = self._line_at(offset)
        if not _MARKUP.search(self._raw[line.index]):
            return self.lines[line.index], offset - line.start + line.hidden + 1
        cells, visible = _cells(self._raw[line.index])
        before = "".join(cells[: visible[min(offset - line.start + line.hidden, len(visible) - 1)]])
        return self.lines[line.index], len(before) + 1

    def _can_hold(self, edit: Edit) -> bool:
        return all(len(self._emptied_cues(change)) <= len(change.words) for change in self._words.changes([edit]))

    def _emptied_cues(self, change: WordChange) -> list[int]:
        start, end = self._words.starts[change.first], self._words.ends[change.last]
        cues = range(self._line_at(start).cue, self._line_at(end - 1).cue + 1)
        spans = self._cue_spans
        return [cue for cue in cues if cue in spans and start <= spans[cue][0] and spans[cue][1] <= end]

    def render(self, edits: Sequence[Edit]) -> str:
        patches: dict[int, list[Patch]] = defaultdict(list)
        for change in self._words.changes(edits) if edits else ():
            for patch in self._patches(change):
                patches[self._line_at(patch.start).start].append(patch)
        raw = list(self._raw)
        for start, found in patches.items():
            line = self._line_at(start)
            cells, visible = _cells(raw[line.index])
            for patch in found:
                places = visible[patch.start - start + line.hidden : patch.end - start + line.hidden]
                for place in places:
                    cells[place] = ""
                cells[places[0]] = patch.replacement.translate(_ESCAPES) if self._escapes else patch.replacement
            edited = "".join(cells)
            raw[line.index] = edited if edited.strip() else ""  # a blank line would end the cue
        return "".join(raw)

    def _patches(self, change: WordChange) -> Iterator[Patch]:
        """A word made of pieces on several lines goes where it began, or to the cue that would otherwise be empty."""
        words, new = self._words, " ".join(change.words)
        home = next(iter(self._emptied_cues(change)), None)
        for line, group in groupby(range(change.first, change.last + 1), lambda i: self._line_at(words.starts[i])):
            members = list(group)
            if new and home in (None, line.cue):
                yield words.patch(members[0], members[-1], new)
                new = ""
            else:
                yield words.removal(members[0], members[-1], line.start, line.end)


def _shown(markup: re.Match[str]) -> str:
    if not markup[0].startswith("&"):
        return ""
    character = html.unescape(markup[0])
    return character if len(character) == 1 else markup[0]


def _cells(raw: str) -> tuple[list[str], list[int]]:
    """A line cut into characters, tags and entities, and the index of each that a viewer sees."""
    cells: list[str] = []
    tags, done = set(), 0
    for markup in _MARKUP.finditer(raw):
        if (shown := _shown(markup)) != markup[0]:
            cells += [*raw[done : markup.start()], markup[0]]
            done = markup.end()
            if not shown:
                tags.add(len(cells) - 1)
    cells += raw[done:]
    return cells, [index for index in range(len(cells)) if index not in tags]


def _seconds(hours: str | None, minutes: str, seconds: str) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))


def is_vtt(source: Source) -> bool:
    return re.fullmatch(r"WEBVTT([ \t].*)?", source.first_line) is not None


def is_srt(source: Source) -> bool:
    first = next((line for line in islice(source.filled(), 2) if not line.isdigit()), "")
    return re.match(r"[\d:.,]+ *--> *\d", first) is not None


def read_cues(source: Source, is_vtt: bool = False) -> Iterator[CueBlock]:
    """Blocks of whole cues. Their lines are joined by a space, or by a line end at a pause or a new speaker."""
    raw: list[str] = []
    spoken: list[_SpokenLine] = []
    parts: list[str] = []
    first_line, size, cues, in_cue, is_break, last_end, last_speaker = 1, 0, 0, False, False, 0.0, ""
    for number, line in enumerate(source.lines(), 1):
        times = _CUE_TIMES.match(line) if "->" in line else None
        if times:
            if size >= BLOCK_CHARACTERS and (parts[-1].endswith((".", "?", "!")) or size > 1.5 * BLOCK_CHARACTERS):
                yield CueBlock(raw, first_line, "".join(parts), spoken, is_vtt)
                raw, spoken, parts, first_line, size = [], [], [], number, 0
            is_break = is_break or _seconds(*times.group(1, 2, 3)) - last_end > PAUSE_SECONDS
            last_end, in_cue, cues = _seconds(*times.group(4, 5, 6)), True, cues + 1
        elif "-->" in line and line.lstrip()[:1].isdigit() and ":" in line:
            raise InputError.at(
                source.name, number, "these cue times cannot be read; they look like 00:01:02,500 --> ..."
            )
        elif is_vtt and not line.rstrip("\r\n"):
            in_cue = False
        elif in_cue and (plain := line.strip()) and not plain.removeprefix(BYTE_ORDER_MARK).isdigit():
            shown = _MARKUP.sub(_shown, line)
            label = _SPEAKER.match(shown)
            assert label is not None
            voice = _VOICE.search(line)
            speaker = label[2] or (voice[0] if voice else last_speaker)
            is_break, last_speaker = is_break or bool(label[1]) or speaker != last_speaker, speaker
            if words := shown[label.end() :].rstrip():
                if parts:
                    parts.append("\n" if is_break else " ")
                    size += 1
                spoken.append(_SpokenLine(len(raw), cues, size, size + len(words), label.end()))
                parts.append(words)
                size, is_break = size + len(words), False
        raw.append(line)
    content = "".join(raw).removeprefix(BYTE_ORDER_MARK).strip() if not cues else ""
    if content and not content.startswith("WEBVTT"):
        raise InputError.at(source.name, None, "there are no cues in it; for plain text, give --format text")
    yield CueBlock(raw, first_line, "".join(parts), spoken, is_vtt)
