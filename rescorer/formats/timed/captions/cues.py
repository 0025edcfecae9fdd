"""Cues as one text. Only the words that a viewer sees are edited; every other character goes back as it came."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import attrgetter

from rescorer.formats.blocks import PAUSE_SECONDS, LineIndex, Place, TimedBlock
from rescorer.formats.timed.captions.recutting import FlatFrame, Passage, can_be_copied, recut
from rescorer.formats.timed.silences import PASSAGE_WORDS, room_for
from rescorer.formats.timed.words import Pieces, WordChange
from rescorer.text.edits import Edit, Patch, patched
from rescorer.text.hints import Hints, Spans

GONE = "\udfff"
"""Stands for removed characters until markup is tidied. No decoded file holds it."""

_LINES_REMEMBERED = 256


@dataclass(frozen=True)
class Dialect:
    """How a format marks up a line. `shown` gives what a viewer sees of a match of `markup`: one character or none.

    `leftovers` match markup that has no use once the words in it are GONE.
    """

    markup: re.Pattern[str]
    shown: Callable[[re.Match[str]], str] = lambda markup: ""
    escaped: Callable[[str], str] = str
    leftovers: re.Pattern[str] | None = None
    highlight: re.Pattern[str] | None = None  # merged words of which only a later `word` stood between tags
    collapses_space: bool = False

    def visible(self, raw: str) -> str:
        shown = self.markup.sub(self.shown, raw)
        return " ".join(shown.split()) if self.collapses_space else shown

    def erased(self, raw: str) -> str:
        """The markup alone, with GONE for each stretch that a viewer sees."""
        parts, done = [], 0
        for markup in self.markup.finditer(raw):
            if not self.shown(markup):
                parts.append(GONE * (markup.start() > done) + markup[0])
                done = markup.end()
        return "".join(parts) + GONE * (len(raw) > done)

    def spans(self, raw: str) -> Sequence[tuple[int, int]]:
        """Where each character of `visible` is written."""
        found: list[tuple[int, int, str]] = []
        done = 0
        for markup in [*self.markup.finditer(raw), None]:
            found += ((at, at + 1, raw[at]) for at in range(done, markup.start() if markup else len(raw)))
            if markup and (shown := self.shown(markup)) != markup[0]:
                found += [(*markup.span(), shown)] if shown else []
                done = markup.end()
            elif markup:
                done = markup.start()
        spans: list[tuple[int, int]] = []
        after_space = True
        for start, end, character in found:
            if not (self.collapses_space and after_space and character.isspace()):
                spans.append((start, end))
            after_space = character.isspace()
        return spans


@dataclass(slots=True)
class Line:
    """The file's characters from `start` to `end` are `shown`. If they are all removed, so is the span `whole`.

    Its words are `shown[label:]`, stripped. `repeats` are the lines of later cues that show it again.
    """

    start: int
    end: int
    shown: str
    whole: tuple[int, int]
    label: int = 0
    opens_turn: bool = False
    continues_word: bool = False
    repeats: list["Line"] | None = None
    original: "Line | None" = None

    @property
    def words(self) -> str:
        return self.shown[self.label :].rstrip()


@dataclass(slots=True)
class Cue:
    start: float
    end: float
    lines: list[Line] = field(default_factory=list)
    speaker: str | None = None
    frame: FlatFrame | None = None  # None where a cue without words is in order


class CueBlock(TimedBlock):
    """Lines are joined by a space, or by a line end at a pause or a new speaker. One that is repeated counts once.

    `foreign` are the spans of the file that are in another language.
    """

    def __init__(self, raw: str, cues: Sequence[Cue], dialect: Dialect, foreign: Spans) -> None:
        self._raw, self._dialect, self._index = raw, dialect, LineIndex(raw)
        self._spans = lru_cache(_LINES_REMEMBERED)(dialect.spans)
        self.lines = range(1, self._index.place(len(raw))[0] + 1)
        self._cues, self._cue_of = cues, list[int]()  # for each line
        self._spoken: list[Line] = []
        self._groups: list[range] = []  # for each line, those that must not all be emptied
        gaps, last_end, paused = [], 0.0, False
        for number, cue in enumerate(cues):
            if not cue.lines:
                continue
            paused, last_end = paused or cue.start - last_end > PAUSE_SECONDS, cue.end
            lines = [line for line in cue.lines if line.original is None and line.words]
            group = range(len(self._spoken), len(self._spoken) + len(lines))
            for place, line in zip(group, lines, strict=True):
                gaps.append("" if line.continues_word or not place else "\n" if paused or line.opens_turn else " ")
                self._groups.append(range(place, place + 1) if line.repeats else group)
                paused = False
            self._spoken += lines
            self._cue_of += [number] * len(lines)
        self._pieces = Pieces(gaps, [line.words for line in self._spoken])
        self.text = self._pieces.text
        # A word that is cut in two cannot be rewritten.
        cuts = (start for line, start in zip(self._spoken, self._pieces.starts, strict=True) if line.continues_word)
        protected = [(cut - 1, cut + 1) for cut in cuts]
        protected += (span for low, high in foreign if (span := (self._offset(low), self._offset(high)))[0] < span[1])
        self.hints = Hints(protected=sorted(protected))

    def _offset(self, place: int) -> int:
        """Where `text` has the first character that is written at or after this place in the file."""
        piece = bisect_right(self._spoken, place, key=attrgetter("end"))
        if piece == len(self._spoken):
            return len(self.text)
        line, start = self._spoken[piece], self._pieces.starts[piece]
        before = bisect_left(self._line_spans(line), (place - line.start,)) - line.label
        return min(start + max(before, 0), self._pieces.ends[piece])

    def _line_spans(self, line: Line) -> Sequence[tuple[int, int]]:
        return self._spans(self._raw[line.start : line.end])

    def place(self, offset: int) -> Place:
        piece = self._pieces.at(offset)
        line = self._spoken[piece]
        at = offset - self._pieces.starts[piece] + line.label
        if line.shown != self._raw[line.start : line.end]:
            spans = self._line_spans(line)
            at = spans[at][0] if at < len(line.shown) else spans[len(line.shown) - 1][1]
        return self._index.place(line.start + at)

    def time(self, offset: int) -> float:
        return self._cues[self._cue_of[self._pieces.at(offset)]].start

    @cached_property
    def _turn_starts(self) -> set[int]:
        return {piece for piece, start in enumerate(self._pieces.starts) if self.text[start - 1 : start] != " "}

    def can_hold(self, edit: Edit) -> bool:
        """Only other transcripts may empty a cue, and no word lies on both sides of a pause or a change of speaker."""
        for change in self._pieces.words.changes([edit]):
            if edit.kind != "combined" and len(self._emptied(change)) > len(change.words[:1]):
                return False
            if change.words and not self._turn_starts.isdisjoint(self._pieces.touched(change)[1:]):
                return False
        return True

    def _emptied(self, change: WordChange) -> list[int]:
        """The first line of each cue whose words the change takes all."""
        pieces = self._pieces
        start, end = pieces.words.starts[change.first], pieces.words.ends[change.last]
        groups = dict.fromkeys(self._groups[piece] for piece in pieces.touched(change))
        return [group[0] for group in groups if start <= pieces.starts[group[0]] and pieces.ends[group[-1]] <= end]

    def render(self, edits: Sequence[Edit]) -> str:
        """A word made of pieces on several lines goes where it began, or to the cue that would otherwise be empty."""
        passages: dict[int, list[Passage]] = defaultdict(list)
        changes = [self._without_passage(one, passages) for one in self._pieces.words.changes(edits)] if edits else ()
        homed = ((change, next(iter(self._emptied(change)), None)) for change in changes)
        rewritten, gone = [], set()
        for piece, patches in self._pieces.patches(homed).items():
            for line in [self._spoken[piece], *(self._spoken[piece].repeats or [])]:
                new = self._rewritten(line, patches)
                rewritten.append(Patch(line.start, line.end, new) if new.strip() else Patch(*line.whole, ""))
                if patches == [Patch(0, len(line.words), "")]:
                    gone.add(id(line))
        if gone or passages:
            emptied = {number for number, cue in enumerate(self._cues) if _is_emptied(cue, gone)}
            frames = [cue.frame for cue in self._cues]
            rewritten += recut(self._raw, frames, emptied, passages, self._dialect.escaped)
        return patched(self._raw, _apart(rewritten))

    def _without_passage(self, change: WordChange, passages: dict[int, list[Passage]]) -> WordChange:
        """Many words that are added at a cue's edge move to `passages`, if there is a silence for them."""
        if len(change.words) <= PASSAGE_WORDS:
            return change
        pieces, piece = self._pieces, self._pieces.touched(change)[0]
        start, end = pieces.words.starts[change.first], pieces.words.ends[change.last]
        number, group = self._cue_of[piece], self._groups[piece]
        cue, since, until = self._cues[number], 0.0, math.inf
        if self._spoken[piece].repeats or not can_be_copied(self._raw, cue.frame):
            return change
        if number:
            since = max([self._cues[number - 1].end, *(one.seconds[1] for one in passages.get(number - 1, ()))])
        if number + 1 < len(self._cues):
            until = self._cues[number + 1].start
        free = since if start == pieces.starts[group[0]] else cue.start, until if end == pieces.ends[group[-1]] else 0
        room = room_for(change.words, self.text[start:end], (cue.start, cue.end), free)
        if not room.is_ample:
            return change
        if room.later:
            passages[number].append(Passage(change.words[1:], (cue.end, cue.end + room.later), follows=True))
            return change._replace(words=change.words[:1])
        passages[number].append(Passage(change.words[:-1], (cue.start - room.earlier, cue.start), follows=False))
        return change._replace(words=change.words[-1:])

    def _rewritten(self, line: Line, patches: Iterable[Patch]) -> str:
        raw, spans, dialect = self._raw[line.start : line.end], self._line_spans(line), self._dialect
        parts: list[str] = []
        done = 0
        for start, end, new in patches:
            low, high = spans[line.label + start][0], spans[line.label + end - 1][1]
            gone = dialect.erased(raw[low:high])
            lit = dialect.highlight and dialect.highlight.match(gone + raw[high : raw.find(">", high) + 1])
            at = lit.start("word") if lit else 0
            parts += raw[done:low], gone[:at], dialect.escaped(new), gone[at:]
            done = high
        edited, tidied = "".join([*parts, raw[done:]]), 1
        while tidied and dialect.leftovers:
            edited, tidied = dialect.leftovers.subn(GONE, edited)
        return edited.replace(GONE, "")


def _is_emptied(cue: Cue, gone: set[int]) -> bool:
    lost = [id(line) in gone for line in cue.lines if line.words]
    return bool(lost) and all(lost)


def _apart(patches: list[Patch]) -> Iterator[Patch]:
    """Two emptied lines may both claim the break between them, and a cue that is removed takes its lines along."""
    done = 0
    for patch in sorted(patches, key=lambda patch: (patch.start, patch.end > patch.start, -patch.end)):
        if patch.end > done or patch.start == done or patch.start == patch.end:
            yield Patch(max(patch.start, done), max(patch.end, done), patch.replacement)
            done = max(patch.end, done)


def is_foreign(language: str, usual: str) -> bool:
    """Whether a tag such as "fr-CA" names neither the file's language nor English."""
    return language.lower().partition("-")[0] not in (usual.lower().partition("-")[0], "en", "eng")


def lines_between(raw: str, start: int, end: int, breaks: re.Pattern[str], dialect: Dialect) -> list[Line]:
    """The lines of a stretch of the file that are not blank. Each owns the break after it, or else before."""
    lines, before = [], start
    for found in [*breaks.finditer(raw, start, end), None]:
        stop = found.start() if found else end
        if (shown := dialect.visible(raw[start:stop])).strip():
            lines.append(Line(start, stop, shown, (start, found.end()) if found else (before, end)))
        before, start = stop, found.end() if found else end
    return lines
