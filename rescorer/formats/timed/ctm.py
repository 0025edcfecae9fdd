"""CTM: `recording channel start duration word [confidence ...]`, one timed word a line."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK
from rescorer.formats.blocks import BLOCK_CHARACTERS, PAUSE_SECONDS, Block, Place
from rescorer.formats.output import line_end
from rescorer.formats.source import Source
from rescorer.formats.timed.silences import Seconds, room_for
from rescorer.formats.timed.words import WordChange, Words
from rescorer.text.edits import Edit, Patch, patched
from rescorer.text.hints import Hints

_START, _DURATION, _WORD, _CONFIDENCE = 2, 3, 4, 5
_NOT_A_WORD = "<[%!@+("
_CTM_LINE = re.compile(r"\S+\s+\S+\s+\d+\.\d+\s+\d+\.\d+\s+\S+(\s+[\d.]+)?$")


@dataclass(slots=True)
class _TimedWord:
    index: int
    word: str
    start: float
    end: float
    confidence: float | None
    follows_break: bool
    free: Seconds  # between its neighbours in the channel


class CtmBlock(Block):
    """The words of each channel stand together in `text`, though their lines may alternate in the file."""

    text: str

    def __init__(
        self, raw: list[str], first_line: int, channels: Iterable[list[_TimedWord]], recording: str | None
    ) -> None:
        self.recording = recording
        self._raw, self.lines = raw, range(first_line, first_line + len(raw))
        self._timed: list[_TimedWord] = []
        self._spans: list[tuple[int, int]] = []
        parts: list[str] = []
        size, confidences = 0, []
        for channel in channels:
            gap = "\n\n" if size else ""
            for timed in channel:
                if timed is not channel[0]:
                    gap = "\n" if timed.follows_break else " "
                parts += gap, timed.word
                start = size + len(gap)
                size = start + len(timed.word)
                self._spans.append((start, size))
                if timed.confidence is not None:
                    confidences.append((start, size, timed.confidence))
            self._timed += channel
        self.text, self.hints = "".join(parts), Hints(confidences=confidences, can_hold=self._can_hold)

    @cached_property
    def _words(self) -> Words:
        return Words(self.text, self._spans)

    def _can_hold(self, edit: Edit) -> bool:
        """No word lies on both sides of a pause, a noise or a change of channel."""
        joined = (change for change in self._words.changes([edit]) if change.words)
        return not any("\n" in self.text[self._spans[one.first][1] : self._spans[one.last][0]] for one in joined)

    def place(self, offset: int) -> Place:
        word = bisect_right(self._words.starts, offset) - 1
        index = self._timed[word].index
        return self.lines[index], _fields(self._raw[index])[_WORD].start() + offset - self._spans[word][0] + 1

    def time(self, offset: int) -> float:
        return self._timed[bisect_right(self._words.starts, offset) - 1].start

    def render(self, edits: Sequence[Edit]) -> str:
        raw, taken = list(self._raw), (-1, 0.0)
        for change in self._words.changes(edits) if edits else ():
            old = self._timed[change.first : change.last + 1]
            since = taken[1] if taken[0] == change.first and old[0].free[0] else old[0].free[0]
            own = old[0].start, max(old[-1].end, old[0].start)
            room = room_for(change.words, " ".join(timed.word for timed in old), own, (since, old[-1].free[1]))
            start, end = own[0] - room.earlier, own[1] + room.later
            lines = self._new_lines(change, old, [start + share * (end - start) for share in room.bounds])
            taken = change.last + 1, end
            for timed in old:
                raw[timed.index] = ""
            raw[old[0].index] = lines
        return "".join(raw)

    def _new_lines(self, change: WordChange, old: Sequence[_TimedWord], bounds: Sequence[float]) -> str:
        """Merged words take the lowest confidence of their parts. `bounds` are the times between the new words."""
        line = self._raw[old[0].index]
        fields = _fields(line)
        if not change.words:
            return ""
        if len(old) == len(change.words):
            return patched(line, [Patch(*fields[_WORD].span(), change.words[0])])
        written = [field[0] for timed in old for field in _fields(self._raw[timed.index])[_START:_WORD]]
        decimals = max(2, *(len(number.replace(",", ".").partition(".")[2]) for number in written))
        times = [round(bound, decimals) for bound in bounds]
        doubted = min(old, key=lambda timed: math.inf if timed.confidence is None else timed.confidence)
        lines = []
        for word, (start, end) in zip(change.words, pairwise(times), strict=True):
            values = {_START: f"{start:.{decimals}f}", _DURATION: f"{end - start:.{decimals}f}", _WORD: word}
            if old[0].confidence is not None:
                values[_CONFIDENCE] = _fields(self._raw[doubted.index])[_CONFIDENCE][0]
            lines.append(patched(line, [Patch(*fields[place].span(), value) for place, value in values.items()]))
        between = "" if line_end(line) else line_end(self._raw[0]) or "\n"
        return between.join([lines[0], *(line.removeprefix(BYTE_ORDER_MARK) for line in lines[1:])])


def _fields(line: str) -> list[re.Match[str]]:
    return list(re.finditer(r"[^\s\ufeff]+", line))


def _number(field: str) -> float | None:
    try:
        value = float(field.replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) < 1e12 else None


def is_ctm(source: Source) -> bool:
    return _CTM_LINE.match(next((line for line in source.filled() if not line.startswith(";;")), "")) is not None


def read_ctm(source: Source) -> Iterator[CtmBlock]:
    """A block for each recording, or for each part of a long one. Noises and alternations are left alone."""
    raw: list[str] = []
    channels: dict[str, list[_TimedWord]] = {}
    interrupted: set[str] = set()
    alternating: set[str] = set()
    first_line, size, recording, continued = 1, 0, None, None
    for number, line in enumerate(source.lines(), 1):
        fields = line.replace(BYTE_ORDER_MARK, " ").split()
        if fields and not fields[0].startswith((";;", "#")):
            if len(fields) <= _WORD:
                raise InputError.at(
                    source.name, number, "a CTM line needs a recording, channel, start, duration and word"
                )
            name, channel, word = fields[0], fields[1], fields[_WORD]
            if channels and (name != recording or size >= BLOCK_CHARACTERS):
                continued = recording
                if name == recording:  # the last words have their neighbours in the next block
                    for own in channels.values():
                        own[-1].free = own[-1].free[0], own[-1].end
                yield CtmBlock(raw, first_line, channels.values(), recording)
                raw, channels, first_line, size = [], {}, number, 0
            recording = name
            if word.upper() == "<ALT_BEGIN>":
                alternating.add(channel)
            elif word.upper() == "<ALT_END>":
                alternating.discard(channel)
            if word[0] in _NOT_A_WORD or channel in alternating:
                interrupted.add(channel)
            else:
                start, duration = _number(fields[_START]), _number(fields[_DURATION])
                if start is None or duration is None:
                    raise InputError.at(source.name, number, "the start and the duration must be numbers of seconds")
                confidence = _number(fields[_CONFIDENCE]) if len(fields) > _CONFIDENCE else None
                if confidence is not None and not 0 <= confidence <= 1:
                    confidence = None
                earlier = channels.setdefault(channel, [])
                is_break = channel in interrupted or (
                    bool(earlier) and not -PAUSE_SECONDS <= start - earlier[-1].end <= PAUSE_SECONDS
                )
                free = earlier[-1].end if earlier else start if name == continued else 0, math.inf
                if earlier:
                    earlier[-1].free = earlier[-1].free[0], start
                earlier.append(_TimedWord(len(raw), word, start, start + duration, confidence, is_break, free))
                interrupted.discard(channel)
                size += len(word) + 1
        raw.append(line)
    yield CtmBlock(raw, first_line, channels.values(), recording)
