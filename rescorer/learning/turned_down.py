"""The edits that the corrector would make, and that editors did not."""

import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from rescorer.correction.corrector import Corrector
from rescorer.errors import RescorerWarning
from rescorer.files import PathArg
from rescorer.formats.correcting import find_edits
from rescorer.formats.documents import ReadOptions
from rescorer.formats.reviewing.sheet import Review
from rescorer.judging.proposals import COMBINED, KINDS
from rescorer.learning.alignment import Edited
from rescorer.profiles.changes import Change, Tally
from rescorer.profiles.phrases import neighbours, phrase_of
from rescorer.text.edits import Edit

Verdict: TypeAlias = tuple[Change, Tally]

_LEAST_FOUND_AGAIN = 0.8  # of a list's rows; a reviewer may have added the rest


def with_verdicts(earlier: Mapping[Change, Tally], verdicts: Iterable[Verdict]) -> dict[Change, Tally]:
    """Each refusal with its neighbours; and how often the same edits were taken, so that they are not held down."""
    tallies = defaultdict[Change, Tally](Tally, earlier)
    for change, tally in verdicts:
        if change.old:
            tallies[change] = tallies[change].plus(tally)
    refused = {change.anywhere for change, tally in tallies.items() if tally.kept}
    return {change: tally for change, tally in tallies.items() if change.anywhere in refused}


def editors_verdicts(pairs: Sequence[Edited], typos: Container[str], corrector: Corrector) -> Iterator[Verdict]:
    """`typos` that an editor left were overlooked, not chosen."""
    for pair, result in zip(pairs, corrector.correct_stream(pair.old.text for pair in pairs), strict=True):
        for edit in result.edits:
            first = bisect_right(pair.old.spans, edit.start, key=lambda span: span[1])
            stop = bisect_left(pair.old.spans, edit.end, key=lambda span: span[0])
            change = _change_of(edit)
            if first >= stop or change.old in typos:
                continue
            if pair.kept(first, stop) and (change.old != change.new or pair.is_verbatim(first, stop)):
                yield _change_of(edit, *neighbours(pair.old.text, edit.start, edit.end)), Tally(kept=1)
            elif pair.made(first, stop, phrase_of(edit.replacement)):
                yield change, Tally(made=1)


def reviewers_verdicts(review: Review, source: PathArg, corrector: Corrector) -> Iterator[Verdict]:
    """A list does not show its deleted rows, so it is made again."""
    if any(row.kind == KINDS[COMBINED] for row in review.edits):  # it cannot be, without the other transcripts
        return
    reading = review.reading or ReadOptions()
    offered = list(
        find_edits(corrector, source, format=reading.format, column=reading.column, encoding=reading.encoding)
    )
    taken = {row.place: row.replacement for row in review.edits}
    if sum((found.line, found.column) in taken for found in offered) < int(_LEAST_FOUND_AGAIN * len(taken) + 0.5):
        problem = "these options lead to other edits than it has, so only its rows are learned, not what was deleted"
        warnings.warn(f"{review.name}: {problem}", RescorerWarning, stacklevel=1)
        return
    for found in offered:
        if taken.get((found.line, found.column)) == found.edit.replacement:
            yield _change_of(found.edit), Tally(made=1)
        elif (found.line, found.column) not in taken:
            around = neighbours(f"{found.before} {found.after}", len(found.before), len(found.before) + 1)
            yield _change_of(found.edit, *around), Tally(kept=1)


def _change_of(edit: Edit, after: str = "", before: str = "") -> Change:
    return Change(" ".join(phrase_of(edit.original)), " ".join(phrase_of(edit.replacement)), after, before)
