"""The results of an evaluation."""

from dataclasses import asdict, dataclass, field
from typing import Any

from rescorer.evaluation.alignment import Alignment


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


@dataclass(frozen=True)
class Example:
    """One utterance, with an alignment for each name."""

    id: str
    alignments: dict[str, Alignment]


@dataclass(frozen=True)
class Evaluation:
    """`signature` names all that the figures depend on. `examples` are the utterances with the most errors."""

    utterances: int
    systems: list[SystemScore]
    signature: str
    examples: list[Example] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        systems = [asdict(system) for system in self.systems]
        return {"version": 1, "utterances": self.utterances, "systems": systems, "signature": self.signature}
