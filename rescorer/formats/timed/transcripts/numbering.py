"""Keeping the numbers that point at words or characters true, once words have come and gone."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, groupby

from rescorer.formats.timed.transcripts.layouts import Numbering
from rescorer.formats.timed.transcripts.nodes import Node, Path, find, lookup, parse_only, path_of
from rescorer.text.edits import Patch, patched

_ID = re.compile(r'"id"\s*:\s*(\d{1,15})\b(?![.eE])')


def renumbered(
    raw: str, old: Node, numbering: Numbering, replaced: Mapping[int, Sequence[str]], in_text: Sequence[Patch]
) -> str:
    """`raw` is the `old` transcript, corrected. `replaced` has the new elements of its list of words, and `in_text`
    the patches of its text.
    """
    has_moved = any(len(new) != 1 for new in replaced.values())
    if not has_moved and not any(_numbers(old, numbering.characters)):
        return raw
    patterns = chain.from_iterable(numbering.lists)
    root = parse_only(raw, {key for pattern in patterns for key in path_of(pattern)})
    patches = list(_characters(root, numbering, in_text))
    if has_moved:
        count = len(lookup(old.value, path_of(numbering.words)))
        moved = list(accumulate((len(replaced[at]) if at in replaced else 1 for at in range(count)), initial=0))
        patches += _words(root, numbering, moved)
    return patched(raw, sorted(patches))


def _numbers(root: Node, patterns: Iterable[str]) -> Iterator[tuple[Path, int]]:
    for pattern in patterns:
        yield from (pair for pair in find(root.value, path_of(pattern)) if type(pair[1]) is int and pair[1] >= 0)


def _words(root: Node, numbering: Numbering, moved: list[int]) -> Iterator[Patch]:
    """`moved` has the new index of each old word, and last the new count."""

    def new(index: int) -> int:
        return moved[min(index, len(moved) - 1)]

    fields: dict[Path, object] = {}
    for pattern in numbering.ids:
        for path, _ in find(root.value, path_of(pattern)):
            words = root.at(path)
            # The parts of a split word still have its number.
            for index, run in groupby(_ID.finditer(root.raw, words.start, words.end), key=lambda found: int(found[1])):
                yield from (Patch(*found.span(1), str(new(index) + part)) for part, found in enumerate(run))
    fields |= {path: new(index) for path, index in _numbers(root, numbering.firsts + numbering.stops)}
    fields |= {path: max(new(index + 1) - 1, 0) for path, index in _numbers(root, numbering.lasts)}
    done = 0
    for path, count in _numbers(root, numbering.counts):
        fields[path], done = new(done + count) - new(done), done + count
    yield from root.setting(fields)
    for pattern in numbering.id_lists:
        for path, ids in find(root.value, path_of(pattern)):
            if isinstance(ids, list) and ids and all(type(index) is int and index >= 0 for index in ids):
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
