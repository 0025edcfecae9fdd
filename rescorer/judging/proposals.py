"""The one table of proposed edits. Producers add rows, and evidence moves their odds."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rescorer.kernels import Array

KINDS = (
    *("spelling", "real-word", "sound-alike", "apostrophe", "split", "merge", "consistency"),
    *("glossary", "combined", "profile"),
)
SPELLING, REAL_WORD, SOUND_ALIKE, APOSTROPHE, SPLIT, MERGE, CONSISTENCY, GLOSSARY, COMBINED, PROFILE = range(len(KINDS))

# Where a proposal's odds come from.
JUDGED = 0  # a judge that was fitted to the words alone, so other evidence counts on top
RULED = 1  # a rule that has weighed all there is
VOUCHED = 2  # the user or a recogniser gave these very words, so the guards on meaning do not apply

PROPOSAL = np.dtype(
    [
        ("text", "i8"),  # its number in the batch
        ("start", "i8"),
        ("end", "i8"),
        ("kind", "i8"),  # in KINDS
        ("basis", "i8"),
        ("log_odds", "f8"),  # that the edit is right, against that it harms a right word
        ("still_wrong", "f8"),  # log odds that it swaps one wrong word for another, against the same
        ("caution", "f8"),  # by how much its odds must exceed what is usually enough
        ("ngram_gain", "f8"),  # in nats; 0 where the model was not asked
        ("neural_gain", "f8"),
        ("wording", "i8"),  # which of the table's `wordings` spells the replacement out
        ("item", "i8"),  # and by what number that knows it
    ]
)

# Most proposals are never looked at, so a replacement is spelled out on demand, from (item, original, whole text).
Wording: TypeAlias = Callable[[int, str, str], str]


class Proposal(NamedTuple):
    """One row, for producers that work in Python."""

    text: int
    start: int
    end: int
    replacement: str
    kind: int
    log_odds: float
    basis: int = RULED


class Proposals(NamedTuple):
    rows: Array  # PROPOSAL records
    wordings: tuple[Wording, ...]

    @classmethod
    def of(cls, listed: Iterable[Proposal]) -> "Proposals":
        given = list(listed)
        if not given:
            return NO_PROPOSALS
        columns = dict(zip(Proposal._fields, zip(*given, strict=True), strict=True))
        replacements = columns.pop("replacement")
        rows = np.zeros(len(given), PROPOSAL)
        for name, values in columns.items():
            rows[name] = values
        rows["still_wrong"], rows["item"] = -np.inf, range(len(rows))
        return cls(rows, (lambda item, original, text: replacements[item],))

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        parts = [part for part in parts if len(part.rows)]
        if len(parts) < 2:
            return parts[0] if parts else NO_PROPOSALS
        rows = np.concatenate([part.rows for part in parts])
        earlier = np.cumsum([0, *(len(part.wordings) for part in parts[:-1])])
        rows["wording"] += np.repeat(earlier, [len(part.rows) for part in parts])
        return cls(rows, tuple(wording for part in parts for wording in part.wordings))

    def take(self, chosen: Array) -> "Proposals":
        return Proposals(self.rows.take(chosen), self.wordings)

    def spelled(self, chosen: Array, texts: Sequence[str]) -> list[Proposal]:
        """These rows with their replacements."""
        return [
            Proposal(text, start, end, self.wordings[by](item, texts[text][start:end], texts[text]), kind, odds, basis)
            for text, start, end, kind, basis, odds, *_, by, item in self.rows.take(chosen).tolist()
        ]


NO_PROPOSALS = Proposals(np.zeros(0, PROPOSAL), ())
