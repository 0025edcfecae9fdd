"""JSON arrays that stay in their text. As Python objects, a list of timed words takes four times the room."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

PAGE_CHARACTERS = 8_000

_PAGES_KEPT = 2  # a look at a word's neighbours may cross into the next


class LongArray(Sequence[Any]):
    """Element `n` is `raw[starts[n]:ends[n]]`. Elements are decoded a page at a time, and soon dropped again.

    Those that are longer than a page are not: their values are in `large`.
    """

    def __init__(self, raw: str, starts: Sequence[int], ends: Sequence[int], large: Mapping[int, Any]) -> None:
        self._raw, self._starts, self._ends, self._large = raw, starts, ends, large
        self._kept: dict[int, list[Any]] = {}
        self._firsts = [0]
        while (first := self._firsts[-1]) < len(starts):
            stop = first if first in large else bisect_right(ends, starts[first] + PAGE_CHARACTERS)
            self._firsts.append(max(stop, first + 1))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        if not 0 <= index < len(self._starts):
            raise IndexError(index)
        page = bisect_right(self._firsts, index) - 1
        first, stop = self._firsts[page : page + 2]
        return self._page(first, stop)[index - first]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(values for _, values in self.pages())

    def pages(self) -> Iterator[tuple[int, list[Any]]]:
        """Runs of elements, each with the index of its first."""
        return ((first, self._page(first, stop)) for first, stop in pairwise(self._firsts))

    def _page(self, first: int, stop: int) -> list[Any]:
        if first in self._large:
            return [self._large[first]]
        kept = self._kept
        if (values := kept.get(first)) is None:
            elements = map(self._raw.__getitem__, map(slice, self._starts[first:stop], self._ends[first:stop]))
            values = json.loads(f"[{','.join(elements)}]")
            self._kept = dict([*kept.items(), (first, values)][-_PAGES_KEPT:])
        return values


ARRAYS = (list, LongArray)
