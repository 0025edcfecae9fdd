"""Keeping the numbers that point at words or characters true, once words have come and gone."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import accumulate

from rescorer.formats.timed.transcripts.layouts import Numbering
from rescorer.formats.timed.transcripts.long_arrays import ARRAYS
from rescorer.formats.timed.transcripts.nodes import Node
from rescorer.formats.timed.transcripts.paths import Path, find, lookup, path_of
from rescorer.formats.timed.words import packed
from rescorer.text.edits import Patch

_ID = re.compile(r'"id"\s*:\s*(\d{1,15})\b(?![.eE])')
_STRETCH_CHARACTERS = 100_000


def renumbered(
    root: Node,
    patches: list[Patch],
    numbering: Numbering,
    replaced: Mapping[int, Sequence[str]],
    in_text: Sequence[Patch],
) -> Iterator[Patch]:
    """The `patches` that correct a transcript, and among them those that its numbers then need, all in order.

    `replaced` has the new elements of its list of words, and `in_text` the patches of its text.
    """
    numbers = list(_characters(root, numbering, in_text))
    ordered = iter(patches)
    if any(len(new) != 1 for new in replaced.values()):
        count = len(lookup(root.value, path_of(numbering.words)))
        moved = packed(accumulate((len(replaced[at]) if at in replaced else 1 for at in range(count)), initial=0))

        def new(index: int) -> int:
            """The index of an old word, or past the last the new count."""
            return moved[min(index, count)]

        numbers += _words(root, numbering, new)
        lists = (root.at(path) for pattern in numbering.ids for path, _ in find(root.value, path_of(pattern)))
        ordered = _with_ids(root.raw, patches, sorted((words.start, words.end) for words in lists), new)
    return merge(ordered, sorted(numbers)) if numbers else ordered


def _with_ids(
    raw: str, patches: list[Patch], lists: Iterable[tuple[int, int]], new: Callable[[int], int]
) -> Iterator[Patch]:
    """In the `lists`, which are spans of `raw`, each stretch between patches becomes a patch too."""
    last, part = -1, 0

    def next_id(found: re.Match[str]) -> str:
        nonlocal last, part
        last, part = int(found[1]), part + 1 if int(found[1]) == last else 0  # the parts of a word share its number
        return f"{found[0].removesuffix(found[1])}{new(last) + part}"

    def between(start: int, end: int) -> Iterator[Patch]:
        while start < end:
            stop = raw.find("}", min(start + _STRETCH_CHARACTERS, end), end) + 1 or end
            yield Patch(start, stop, _ID.sub(next_id, raw[start:stop]))
            start = stop

    waiting = deque(patches)
    for done, end in lists:
        last = -1
        while waiting and waiting[0].start < end:
            patch = waiting.popleft()
            if patch.start >= done:
                yield from between(done, patch.start)
                patch, done = patch._replace(replacement=_ID.sub(next_id, patch.replacement)), patch.end
            yield patch
        yield from between(done, end)
    yield from waiting


def _numbers(root: Node, patterns: Iterable[str]) -> Iterator[tuple[Path, int]]:
    for pattern in patterns:
        yield from (pair for pair in find(root.value, path_of(pattern)) if type(pair[1]) is int and pair[1] >= 0)


def _words(root: Node, numbering: Numbering, new: Callable[[int], int]) -> Iterator[Patch]:
    fields: dict[Path, object] = {}
    fields |= {path: new(index) for path, index in _numbers(root, numbering.firsts + numbering.stops)}
    fields |= {path: max(new(index + 1) - 1, 0) for path, index in _numbers(root, numbering.lasts)}
    done = 0
    for path, count in _numbers(root, numbering.counts):
        fields[path], done = new(done + count) - new(done), done + count
    yield from root.setting(fields)
    for pattern in numbering.id_lists:
        for path, ids in find(root.value, path_of(pattern)):
            if type(ids) in ARRAYS and ids and all(type(index) is int and index >= 0 for index in ids):
                node = root.at(path)
                inside = root.raw[node.start + 1 : node.end - 1]
                between = found[0] if (found := re.search(r",\s*", inside)) else ", "
                numbers = between.join(str(index) for at in ids for index in range(new(at), new(at + 1)))
                yield Patch(node.start + 1, node.end - 1, inside.replace(inside.strip(), numbers))


def _characters(root: Node, numbering: Numbering, patches: Sequence[Patch]) -> Iterator[Patch]:
    ends = [patch.end for patch in patches]
    growth = list(accumulate((len(new) - (end - start) for start, end, new in patches), initial=0))
    fields: dict[Path, object] = {}
    for path, offset in _numbers(root, numbering.characters):
        passed = bisect_right(ends, offset)
        if passed < len(patches):  # an offset inside a patch stays inside it
            offset = min(offset, patches[passed].start + len(patches[passed].replacement))
        fields[path] = offset + growth[passed]
    return root.setting(fields)
