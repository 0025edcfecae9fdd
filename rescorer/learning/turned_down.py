"""The edits that the corrector would make, and that editors did not."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence

from rescorer.correction.corrector import Corrector
from rescorer.learning.alignment import Edited
from rescorer.profiles.changes import Change, Tally
from rescorer.profiles.phrases import neighbours, phrase_of


def learn_turned_down(
    pairs: Sequence[Edited], earlier: Mapping[Change, Tally], corrector: Corrector
) -> dict[Change, Tally]:
    """Each refusal with its neighbours; and how often the same edits were taken, so that they are not held down."""
    tallies = defaultdict[Change, Tally](Tally, earlier)
    for pair, result in zip(pairs, corrector.correct_stream(pair.old.text for pair in pairs), strict=True):
        for edit in result.edits:
            first = bisect_right(pair.old.spans, edit.start, key=lambda span: span[1])
            stop = bisect_left(pair.old.spans, edit.end, key=lambda span: span[0])
            old, new = phrase_of(edit.original), phrase_of(edit.replacement)
            change = Change(" ".join(old), " ".join(new))
            if first >= stop or not old:
                continue
            if pair.kept(first, stop) and (old != new or pair.is_verbatim(first, stop)):
                after, before = neighbours(pair.old.text, edit.start, edit.end)
                change = change._replace(after=after, before=before)
                tallies[change] = tallies[change].plus(Tally(kept=1))
            elif pair.made(first, stop, new):
                tallies[change] = tallies[change].plus(Tally(made=1))
    refused = {change.anywhere for change, tally in tallies.items() if tally.kept}
    return {change: tally for change, tally in tallies.items() if change.anywhere in refused}
