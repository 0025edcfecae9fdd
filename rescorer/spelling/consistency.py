"""The document as evidence: a name or term that it spells one way many times, and once or twice another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rescorer.lexicon.tables import KNOWN, MISSPELLING, VALID
from rescorer.spelling.first_pass import Proposals
from rescorer.spelling.token_facts import EDITABLE, SHOUTED
from rescorer.text.edits import Edit
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP, MIXED

FEWEST_USES, LEAST_RATIO = 3, 3  # of the usual form, and of its uses to those of the odd one
_SHORTEST = 4
_SURE = 0.9  # an ordinary correction this confident stands


def consistency_edits(proposals: Proposals, made: Mapping[int, Sequence[Edit]]) -> list[tuple[int, Edit]]:
    """(text number, edit) for each odd spelling. A form that is being corrected, by the edits `made`, is no model."""
    block, records = proposals.block, proposals.readings.records
    tokens = block.tokens
    rare = (records["flags"] & (VALID | MISSPELLING) == 0) & (tokens["flags"] & (CODE | DIGITS) == 0)
    rare = np.flatnonzero(rare & (tokens["end"] - tokens["start"] >= _SHORTEST))
    _, group, uses = np.unique(records["key"][rare], return_inverse=True, return_counts=True)
    numbers = np.searchsorted(block.text_tokens, rare, "right") - 1
    return [
        (number, edit)
        for number in np.unique(numbers[uses[group] >= FEWEST_USES]).tolist()
        for edit in _odd_spellings(proposals, number, rare[numbers == number].tolist(), made.get(number, ()))
    ]


def _odd_spellings(proposals: Proposals, number: int, indices: list[int], made: Sequence[Edit]) -> Iterator[Edit]:
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    text, offset = proposals.texts[number], int(proposals.block.text_offsets[number])
    tokens, records = proposals.block.tokens, proposals.readings.records

    def span(index: int) -> tuple[int, int]:
        start, end = int(tokens[index]["start"]) - offset, int(tokens[index]["end"]) - offset
        return start, end - 2 * (text[end - 2 : end].lower() in ("'s", "’s"))

    def sound(index: int) -> bytes:
        record = records[index]
        return proposals.readings.phones[record["phones"] : record["phones"] + record["phone_count"]].tobytes()

    uses = defaultdict(list)
    for index in indices:
        uses[text[slice(*span(index))].lower()].append(index)
    corrected = Counter(edit.original.lower() for edit in made)
    sure = {edit.original.lower() for edit in made if edit.confidence >= _SURE}
    usual = [word for word, own in uses.items() if len(own) >= max(FEWEST_USES, 2 * corrected[word] + 1)]
    for word, own in uses.items():
        near = (
            extract(word, usual, scorer=OSA.distance, score_cutoff=2, limit=3)
            if len(own) <= 2 and word not in sure
            else []
        )
        close = [(other, edits) for other, edits, _ in near if len(uses[other]) >= LEAST_RATIO * len(own)]
        if len(close) != 1 or word.startswith(close[0][0]) or close[0][0].startswith(word):  # or just another ending
            continue
        (other, edits), record = close[0], records[own[0]]
        same_sound = len(sound(own[0])) > 0 and sound(own[0]) in map(sound, uses[other])
        # A name in its own right may be someone else, so only its sound can give it away.
        stands_alone = bool(record["flags"] & KNOWN or record["listed"])
        if not same_sound and (stands_alone or edits > 1 or len(word) <= _SHORTEST):
            continue
        ratio = len(uses[other]) / len(own)
        confidence = 0.9 * ratio / (ratio + (4 if stands_alone else 1))
        forms = Counter(text[slice(*span(index))] for index in uses[other] if tokens[index]["gap"] < FULL_STOP)
        form = forms.most_common(1)[0][0] if forms else text[slice(*span(uses[other][0]))]
        for index in own:
            start, end = span(index)
            flags, marks = tokens[index]["flags"], records[index]["marks"]
            if marks & EDITABLE or (flags & MIXED and flags < DIGITS):
                cased = form.upper() if marks & SHOUTED else form[0].upper() + form[1:] if flags & CAPITAL else form
                yield Edit(start, end, text[start:end], cased, confidence, "consistency")
