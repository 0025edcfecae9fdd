"""Word alignments and their error counts, by jiwer and the edit distance under it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jiwer
from rapidfuzz.distance import Levenshtein

from rescorer.errors import LimitError
from rescorer.evaluation.normalisation import normalisation

MAX_UTTERANCE_WORDS = 500_000

_AS_GIVEN = jiwer.Compose([])


class Step(NamedTuple):
    """One column of an alignment. The reference word of an insertion is "", and so is the other of a deletion."""

    reference: str
    hypothesis: str


@dataclass(slots=True)
class Alignment:
    """A hypothesis against its reference, with as few errors as possible."""

    reference: list[str]
    hypothesis: list[str]
    chunks: list[jiwer.AlignmentChunk]

    def steps(self, *, only_errors: bool = False) -> Iterator[Step]:
        for chunk in self.chunks:
            if only_errors and chunk.type == "equal":
                continue
            meant = self.reference[chunk.ref_start_idx : chunk.ref_end_idx]
            heard = self.hypothesis[chunk.hyp_start_idx : chunk.hyp_end_idx]
            yield from map(Step, meant or [""] * len(heard), heard or [""] * len(meant))

    def parts(self, count: int) -> list[list[Step]]:
        """The steps, cut into `count` parts with equally many reference words."""
        parts: list[list[Step]] = [[] for _ in range(count)]
        passed, total = 0, max(len(self.reference), 1)
        for step in self.steps():
            parts[min(passed * count // total, count - 1)].append(step)
            passed += bool(step.reference)
        return parts


def align_words(references: Sequence[list[str]], hypotheses: Sequence[list[str]]) -> list[Alignment]:
    """Align each pair of word lists."""
    alignments = [Alignment(meant, heard, []) for meant, heard in zip(references, hypotheses, strict=True)]
    differing = []
    for pair in alignments:
        if pair.reference == pair.hypothesis:
            pair.chunks = [jiwer.AlignmentChunk("equal", 0, len(pair.reference), 0, len(pair.reference))]
        else:
            _check_length(max(len(pair.reference), len(pair.hypothesis)))
            differing.append(pair)
    meant: Any = [pair.reference for pair in differing]
    heard: Any = [pair.hypothesis for pair in differing]
    found = jiwer.process_words(meant, heard, _AS_GIVEN, _AS_GIVEN)
    for pair, chunks in zip(differing, found.alignments, strict=True):
        pair.chunks = chunks
    return alignments


def align(reference: str, hypothesis: str, *, normalize: bool | str = True) -> Alignment:
    split = normalisation(normalize).split
    return align_words([split(reference)], [split(hypothesis)])[0]


def word_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """The number of errors that an alignment would show, without building one."""
    _check_length(max(len(reference), len(hypothesis)))
    return Levenshtein.distance(reference, hypothesis, score_hint=64)


def character_errors(reference: str, hypothesis: str) -> int:
    return Levenshtein.distance(reference, hypothesis, score_hint=64)


def _check_length(words: int) -> None:
    """Aligning takes time in proportion to length times errors, so one utterance cannot be of any length."""
    if words > MAX_UTTERANCE_WORDS:
        raise LimitError(f"an utterance of {words:,} words is past the limit of {MAX_UTTERANCE_WORDS:,}; split it")
