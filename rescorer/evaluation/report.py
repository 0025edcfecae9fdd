"""The results of an evaluation."""

from dataclasses import asdict, dataclass, field
from typing import Any

from rescorer.evaluation.alignment import Alignment

FORMAT_VERSION = 1  # fields may be added within a version


@dataclass(frozen=True)
class Comparison:
    """A system against a baseline on the same utterances. A negative `difference` in WER is a gain.

    `fixed` and `broken` count word errors that only the baseline has, and that only the system has.
    """

    baseline: str
    baseline_wer: float
    difference: float
    interval: tuple[float, float]
    p_value: float
    fixed: int
    broken: int

    @property
    def significant(self) -> bool:
        return self.p_value < 0.05


@dataclass(frozen=True)
class RecordingScore:
    name: str
    wer: float
    errors: int
    words: int


@dataclass(frozen=True)
class TermScore:
    """Of the terms `said` in the references and `written` by the system, `right` are both. No terms give no rate."""

    recall: float | None
    precision: float | None
    said: int
    written: int
    right: int
    missed: list[tuple[str, int]]
    invented: list[tuple[str, int]]


@dataclass(frozen=True)
class SystemScore:
    """Rates are fractions. `interval` is the WER's at 95%; a confusion is (reference, hypothesis, count)."""

    name: str
    wer: float
    interval: tuple[float, float]
    cer: float
    sentence_error_rate: float
    words: int
    errors: int
    substitutions: int
    deletions: int
    insertions: int
    oracle_wer: float | None
    confusions: list[tuple[str, str, int]]
    comparisons: list[Comparison]
    recordings: list[RecordingScore]
    terms: TermScore | None


@dataclass(frozen=True)
class Example:
    """One utterance, with an alignment for each name. `number` is its place in the input, from 1."""

    id: str
    alignments: dict[str, Alignment]
    recording: str
    number: int


@dataclass(frozen=True)
class Evaluation:
    """`signature` names all that the figures depend on. `examples` are the utterances with the most errors.

    `other_rankings` has the systems' rates, best first, under each normalisation that puts them in another order.
    """

    utterances: int
    systems: list[SystemScore]
    signature: str
    examples: list[Example] = field(repr=False)
    normalisation: str
    other_rankings: dict[str, dict[str, float]]

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "utterances": self.utterances,
            "systems": [asdict(system) for system in self.systems],
            "signature": self.signature,
            "normalisation": self.normalisation,
            "other_rankings": self.other_rankings,
        }
