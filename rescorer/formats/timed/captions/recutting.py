"""Whole cues that come and go: a restored passage gets its own, and one that loses all its words is removed."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple

from rescorer.formats.timed.silences import Seconds
from rescorer.formats.timed.words import letter_shares
from rescorer.text.edits import Patch, patched

Span = tuple[int, int]
FlatFrame = tuple[Any, ...]

_NOWHERE = -1, -1
_LINE_CHARACTERS, _LINES = 42, 2  # the usual limits of subtitles
_CLOCK_FACE = re.compile(r"(?:(\d+):)?(\d+):\d\d([.,])(\d{1,9})")
_IN_SECONDS = re.compile(r"\d+(?:\.\d+)?s")
_SENTENCE = re.compile(r".{20,}?(?:\w{3}[.?!] |\Z)|.+")  # short ones share a cue, and "Dr." ends none
_BLANKS = re.compile(r"\s*")
_LINE_END = re.compile(r"\r\n?|\n")


class Frame(NamedTuple):
    """Where a cue lies in its file: the `whole` of it, its text, and its two times unless they cannot be rewritten.

    `name` is a line that numbers or names it. "\\n" in `line_break` and `between` stands for the file's line end.
    """

    whole: Span
    body: Span
    times: tuple[Span, Span] | None
    name: Span | None = None
    line_break: str = "\n"
    between: str = "\n\n"

    def flat(self) -> FlatFrame:
        """One object in the place of six. Every cue keeps its frame, and few ever use it."""
        first, second = self.times or (_NOWHERE, _NOWHERE)
        return (*self.whole, *self.body, *first, *second, *(self.name or _NOWHERE), self.line_break, self.between)

    @classmethod
    def of(cls, flat: FlatFrame) -> "Frame":
        whole, body, first, second, name = zip(flat[:-2:2], flat[1:-2:2], strict=True)
        times = None if first == _NOWHERE else (first, second)
        return cls(whole, body, times, None if name == _NOWHERE else name, *flat[-2:])


class Passage(NamedTuple):
    words: Sequence[str]
    seconds: Seconds
    follows: bool  # or else it comes before its cue


def can_be_copied(raw: str, flat: FlatFrame | None) -> bool:
    times = Frame.of(flat).times if flat else None
    return bool(times) and all(_CLOCK_FACE.fullmatch(raw, *at) or _IN_SECONDS.fullmatch(raw, *at) for at in times or ())


def recut(
    raw: str,
    frames: Sequence[FlatFrame | None],
    emptied: Set[int],
    passages: Mapping[int, Sequence[Passage]],
    escaped: Callable[[str], str],
) -> Iterator[Patch]:
    """`emptied` and `passages` are by the index of a cue. Numbered cues are numbered anew."""
    line_end, shift = found[0] if (found := _LINE_END.search(raw)) else "\n", 0
    for index, flat in enumerate(frames):
        if flat is None or not (shift or index in emptied or index in passages):
            continue
        frame = Frame.of(flat)
        (start, end), between = frame.whole, frame.between.replace("\n", line_end)
        if index in emptied:
            blanks = _BLANKS.match(raw, end)
            yield Patch(start, blanks.end() if blanks else end, "")
            shift -= 1
            continue
        name = raw[slice(*frame.name)].strip() if frame.name else ""
        number = int(name) + shift if name.isdecimal() and len(name) < 10 else None
        before, after = (
            [cue for one in passages.get(index, ()) if one.follows == side for cue in _cues_of(one)]
            for side in (False, True)
        )
        copies = []
        for place, (lines, seconds) in [*enumerate(before), *enumerate(after, len(before) + 1)]:
            text = frame.line_break.replace("\n", line_end).join(map(escaped, lines))
            copies.append(_copy(raw, frame, "" if number is None else f"{number + place}{line_end}", text, seconds))
        if before:
            yield Patch(start, start, "".join(copy + between for copy in copies[: len(before)]))
        if frame.name and number is not None and shift + len(before):
            yield Patch(*frame.name, f"{number + len(before)}{line_end}")
        if after:
            yield Patch(end, end, "".join(between + copy for copy in copies[len(before) :]))
        shift += len(copies)


def _cues_of(passage: Passage) -> list[tuple[list[str], Seconds]]:
    cues, (start, end) = list[list[str]](), passage.seconds
    for sentence in _SENTENCE.findall(" ".join(passage.words)):
        lines = textwrap.wrap(sentence.strip(), _LINE_CHARACTERS, break_long_words=False, break_on_hyphens=False)
        cues += (lines[first : first + _LINES] for first in range(0, len(lines), _LINES))
    times = [start + share * (end - start) for share in letter_shares(["".join(cue) for cue in cues])]
    return list(zip(cues, pairwise(times), strict=True))


def _copy(raw: str, frame: Frame, name: str, text: str, seconds: Seconds) -> str:
    """A cue with the settings of another."""
    times = (Patch(*at, _like(raw[slice(*at)], time)) for at, time in zip(frame.times or (), seconds, strict=True))
    names = [Patch(*frame.name, name)] if frame.name else []
    return patched(raw, sorted([*names, *times, Patch(*frame.body, text)]), *frame.whole)


def _like(old: str, time: float) -> str:
    if not (face := _CLOCK_FACE.fullmatch(old)):
        return f"{time:.3f}s"
    decimals = len(face[4])
    whole, fraction = divmod(round(time * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    first = f"{hours:0{len(face[1] or '00')}}:" if face[1] or hours else ""
    return f"{first}{minutes:02}:{whole % 60:02}{face[3]}{fraction:0{decimals}}"
