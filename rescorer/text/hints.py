"""What a reader or a caller knows about one text, beyond its characters."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from rescorer.text.edits import Edit, shifted

SOURCES = ("typed", "speech")
Spans: TypeAlias = Sequence[tuple[int, int]]
Confidences: TypeAlias = Sequence[tuple[int, int, float]]  # start, end, the recogniser's probability


class OrderedConfidences(Sequence[tuple[int, int, float]]):
    """`Confidences` that are given in order, kept in a tenth of the room. A transcript has one for every word."""

    def __init__(self, words: Iterable[tuple[int, int, float]]) -> None:
        self._starts, self._ends, self._values = array("q"), array("q"), array("d")
        for start, end, sure in words:
            self._starts.append(start)
            self._ends.append(end)
            self._values.append(sure)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        parts = self._starts[index], self._ends[index], self._values[index]
        return list(zip(*parts, strict=True)) if isinstance(index, slice) else parts

    def __iter__(self) -> Iterator[tuple[int, int, float]]:
        return zip(self._starts, self._ends, self._values, strict=True)


class Alternative(NamedTuple):
    """Another reading of `text[start:end]` that the recogniser offered, with its probability if it gave one."""

    start: int
    end: int
    replacement: str
    probability: float | None = None


class Markup(NamedTuple):
    """The spans of a text that are not prose. Each span of `code` is read as one word, and `tags` are not read."""

    code: Spans = ()
    tags: Spans = ()


@dataclass(frozen=True, slots=True)
class Hints:
    """Offsets count from the start of the text."""

    source: str | None = None  # "typed" or "speech"; the corrector's own setting comes first
    confidences: Confidences = ()
    alternatives: Sequence[Alternative] = ()
    protected: Spans = ()  # read as words, but never edited
    markup: Markup | None = None  # None if nobody has parsed the text
    context: str = ""  # what came before
    can_hold: Callable[[Edit], bool] | None = None  # whether the file's format allows an edit

    def sorted(self) -> "Hints":
        is_ordered = isinstance(self.confidences, OrderedConfidences)
        return replace(
            self,
            confidences=self.confidences if is_ordered else sorted(self.confidences),
            alternatives=sorted(self.alternatives, key=lambda one: one.start),
            protected=_apart(self.protected),
            markup=self.markup and Markup(_apart(self.markup.code), _apart(self.markup.tags)),
        )

    def within(self, begin: int, stop: int) -> "Hints":
        """Of sorted hints, those for one part of the text, counted from its start."""

        def cut(spans: Spans) -> Spans:
            touching = spans[
                bisect_right(spans, begin, key=itemgetter(1)) : bisect_left(spans, stop, key=itemgetter(0))
            ]
            return [(max(start - begin, 0), min(end, stop) - begin) for start, end in touching]

        def can_hold(edit: Edit) -> bool:
            return self.can_hold is None or self.can_hold(*shifted([edit], begin))

        words = self.confidences[bisect_left(self.confidences, (begin,)) : bisect_left(self.confidences, (stop,))]
        others = self.alternatives[bisect_left(self.alternatives, (begin,)) : bisect_left(self.alternatives, (stop,))]
        return Hints(
            source=self.source,
            confidences=OrderedConfidences((int(start - begin), int(end - begin), sure) for start, end, sure in words),
            alternatives=[
                one._replace(start=one.start - begin, end=one.end - begin) for one in others if one.end <= stop
            ],
            protected=cut(self.protected),
            markup=self.markup and Markup(cut(self.markup.code), cut(self.markup.tags)),
            context="" if begin else self.context,
            can_hold=self.can_hold and can_hold,
        )


NO_HINTS = Hints()


def _apart(spans: Spans) -> Spans:
    """In order, with those that overlap joined."""
    joined = list[tuple[int, int]]()
    for start, end in sorted(spans, key=tuple):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
