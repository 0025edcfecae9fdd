"""CTM: `recording channel start duration word [confidence ...]`, one timed word a line."""

import math
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK
from rescorer.formats.blocks import BLOCK_CHARACTERS, PAUSE_SECONDS, Place, TimedBlock
from rescorer.formats.output import line_end
from rescorer.formats.source import Source
from rescorer.formats.timed.silences import Seconds, room_for
from rescorer.formats.timed.words import Pieces, WordChange, Words, packed
from rescorer.text.edits import Edit, Patch, patched
from rescorer.text.hints import Hints, OrderedConfidences

_START, _DURATION, _WORD, _CONFIDENCE = 2, 3, 4, 5
_NOT_A_WORD = "<[%!@+("
_CTM_LINE = re.compile(r"\S+\s+\S+\s+\d+\.\d+\s+\d+\.\d+\s+\S+(\s+[\d.]+)?$")


class _TimedWord(NamedTuple):
    line: int  # from the block's first
    word: str
    start: float
    end: float
    confidence: float  # NaN for none
    free: Seconds  # between its neighbours in the channel


class _Channel:
    """Its words in one block, as columns. The time from `since` to `until` is theirs and the silences' around them."""

    def __init__(self, since: float) -> None:
        self.since, self.until = since, math.inf
        self.words, self.gaps, self.lines = list[str](), list[str](), packed(())
        self.starts, self.ends, self.confidences = array("d"), array("d"), array("d")

    def add(self, line: int, word: str, seconds: Seconds, confidence: float, is_interrupted: bool) -> None:
        start, end = seconds
        if not self.words:
            self.gaps.append("\n\n")
        else:
            self.gaps.append("\n" if is_interrupted or abs(start - self.ends[-1]) > PAUSE_SECONDS else " ")
        self.words.append(word)
        self.lines.append(line)
        self.starts.append(start)
        self.ends.append(end)
        self.confidences.append(confidence)

    def __getitem__(self, at: int) -> _TimedWord:
        free = self.ends[at - 1] if at else self.since, self.starts[at + 1] if at + 1 < len(self.words) else self.until
        return _TimedWord(self.lines[at], self.words[at], self.starts[at], self.ends[at], self.confidences[at], free)


class CtmBlock(TimedBlock):
    """The words of each channel stand together in `text`, though their lines may alternate in the file."""

    def __init__(self, raw: list[str], first_line: int, channels: Sequence[_Channel], recording: str | None) -> None:
        self.recording, self._channels = recording, channels
        self._raw, self.lines = raw, range(first_line, first_line + len(raw))
        self._firsts = list(accumulate((len(channel.words) for channel in channels), initial=0))
        gaps = [gap for channel in channels for gap in channel.gaps]
        pieces = Pieces(["", *gaps[1:]][: len(gaps)], [word for channel in channels for word in channel.words])
        self.text, self._words = pieces.text, Words(pieces.text, zip(pieces.starts, pieces.ends, strict=True))
        sure = chain.from_iterable(channel.confidences for channel in channels)
        words = (word for word in zip(pieces.starts, pieces.ends, sure, strict=True) if not math.isnan(word[2]))
        self.hints = Hints(confidences=OrderedConfidences(words))

    def can_hold(self, edit: Edit) -> bool:
        """No word lies on both sides of a pause, a noise or a change of channel."""
        starts, ends = self._words.starts, self._words.ends
        joined = (change for change in self._words.changes([edit]) if change.words)
        return not any("\n" in self.text[ends[change.first] : starts[change.last]] for change in joined)

    def _timed(self, word: int) -> _TimedWord:
        channel = bisect_right(self._firsts, word) - 1
        return self._channels[channel][word - self._firsts[channel]]

    def place(self, offset: int) -> Place:
        word = bisect_right(self._words.starts, offset) - 1
        line = self._timed(word).line
        return self.lines[line], _fields(self._raw[line])[_WORD].start() + offset - self._words.starts[word] + 1

    def time(self, offset: int) -> float:
        return self._timed(bisect_right(self._words.starts, offset) - 1).start

    def render(self, edits: Sequence[Edit]) -> str:
        raw, taken = list(self._raw), (-1, 0.0)
        for change in self._words.changes(edits) if edits else ():
            old = list(map(self._timed, range(change.first, change.last + 1)))
            since = taken[1] if taken[0] == change.first and old[0].free[0] else old[0].free[0]
            own = old[0].start, max(old[-1].end, old[0].start)
            room = room_for(change.words, " ".join(timed.word for timed in old), own, (since, old[-1].free[1]))
            start, end = own[0] - room.earlier, own[1] + room.later
            lines = self._new_lines(change, old, [start + share * (end - start) for share in room.bounds])
            taken = change.last + 1, end
            for timed in old:
                raw[timed.line] = ""
            raw[old[0].line] = lines
        return "".join(raw)

    def _new_lines(self, change: WordChange, old: Sequence[_TimedWord], bounds: Sequence[float]) -> str:
        """Merged words take the lowest confidence of their parts. `bounds` are the times between the new words."""
        line = self._raw[old[0].line]
        fields = _fields(line)
        if not change.words:
            return ""
        if len(old) == len(change.words):
            return patched(line, [Patch(*fields[_WORD].span(), change.words[0])])
        written = [field[0] for timed in old for field in _fields(self._raw[timed.line])[_START:_WORD]]
        decimals = max(2, *(len(number.replace(",", ".").partition(".")[2]) for number in written))
        times = [round(bound, decimals) for bound in bounds]
        doubted = min(old, key=lambda timed: math.inf if math.isnan(timed.confidence) else timed.confidence)
        lines = []
        for word, (start, end) in zip(change.words, pairwise(times), strict=True):
            values = {_START: f"{start:.{decimals}f}", _DURATION: f"{end - start:.{decimals}f}", _WORD: word}
            if not math.isnan(old[0].confidence):
                values[_CONFIDENCE] = _fields(self._raw[doubted.line])[_CONFIDENCE][0]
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
    channels: dict[str, _Channel] = {}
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
                        own.until = own.ends[-1]
                yield CtmBlock(raw, first_line, list(channels.values()), recording)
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
                if confidence is None or not 0 <= confidence <= 1:
                    confidence = math.nan
                if channel not in channels:
                    channels[channel] = _Channel(since=start if name == continued else 0)
                channels[channel].add(len(raw), word, (start, start + duration), confidence, channel in interrupted)
                interrupted.discard(channel)
                size += len(word) + 1
        raw.append(line)
    yield CtmBlock(raw, first_line, list(channels.values()), recording)
