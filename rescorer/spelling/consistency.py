"""The document as evidence: a name that it spells one way many times, and once with a slip."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import OSA

from rescorer.judging.batch import Batch
from rescorer.judging.choice import log_odds_of
from rescorer.judging.proposals import CONSISTENCY, Proposal, Proposals
from rescorer.lexicon.tables import KNOWN, MISSPELLING
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.token_facts import EDITABLE
from rescorer.text.casing import match_case

_FEWEST_USES = 3  # of the usual form
_SHORTEST = 7  # shorter names are too often one letter apart
_MOST_CONFIDENCE = 0.9
_VOWELS = frozenset("aeiouy")


def propose_usual_spellings(batch: Batch, first: FirstPass, spelled: Proposals) -> Iterator[Proposal]:
    """A form that the `spelled` proposals would mostly correct is no model for others."""
    if first.most_uses < _FEWEST_USES:
        return
    tokens, records = first.facts.tokens, first.facts.records
    unusual = (records["flags"] & (KNOWN | MISSPELLING) == 0) & (records["marks"] & EDITABLE > 0)
    indices = np.flatnonzero(unusual & (tokens["end"] - tokens["start"] >= _SHORTEST))
    _, group, counts = np.unique(records["key"][indices], return_inverse=True, return_counts=True)
    numbers = np.searchsorted(batch.tokenized.text_tokens, indices, "right") - 1
    for number in np.unique(numbers[counts[group] >= _FEWEST_USES]).tolist():
        text, offset = batch.texts[number], int(batch.tokenized.text_offsets[number])
        uses, listed = defaultdict(list), set()
        for index in indices[numbers == number].tolist():
            start, end = tokens["start"].item(index) - offset, tokens["end"].item(index) - offset
            end -= 2 * text[start:end].endswith(("'s", "’s"))
            uses[text[start:end].lower()].append((start, end))
            if records["listed"][index]:
                listed.add(text[start:end].lower())
        likely = spelled.rows[(spelled.rows["text"] == number) & (spelled.rows["log_odds"] > 0)]
        corrected = Counter(text[start:end].lower() for start, end in set(likely[["start", "end"]].tolist()))
        usual = [word for word, spans in uses.items() if len(spans) >= max(_FEWEST_USES, 2 * corrected[word] + 1)]
        for word, ((start, end), *others) in uses.items():
            near = [] if others or word in listed else [other for other in usual if _is_slip(word, other)]
            if len(near) == 1:
                count = len(uses[near[0]])
                odds = log_odds_of(_MOST_CONFIDENCE * count / (count + 1))
                yield Proposal(number, start, end, match_case(near[0], text[start:end]), CONSISTENCY, odds)


def _is_slip(word: str, usual: str) -> bool:
    """Whether two spellings differ as a slip does, and not as two names do: by a swap, a doubling or a vowel."""
    if word[0] != usual[0] or OSA.distance(word, usual, score_cutoff=1) != 1:
        return False
    at = next((place for place, pair in enumerate(zip(word, usual, strict=False)) if pair[0] != pair[1]), None)
    if at is None:  # another ending
        return False
    if len(word) == len(usual):
        return sorted(word) == sorted(usual) or _VOWELS.issuperset(word[at] + usual[at])
    longer = max(word, usual, key=len)
    return longer[at] == longer[at - 1] or longer[at] in _VOWELS
