"""Running counts for one system, and for one against another."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rescorer.evaluation import significance
from rescorer.evaluation.alignment import Alignment, Step, align_words, character_errors, word_errors
from rescorer.evaluation.alternations import Slots
from rescorer.evaluation.normalisation import Split
from rescorer.evaluation.rates import rate
from rescorer.evaluation.report import Comparison, RecordingScore, SystemScore
from rescorer.evaluation.terms import TermFinder, TermTally
from rescorer.evaluation.utterance import Utterance, first_wording, reference_words, settled

BLOCK_WORDS = 100


class Reference(NamedTuple):
    """`blocks` is the number of parts in which it is resampled, the same for every system."""

    words: list[str] | Slots
    blocks: int
    recording: str

    @classmethod
    def of(cls, utterance: Utterance, recording: str, split: Split) -> "Reference":
        words = reference_words(utterance.text, split)
        length = len(words if isinstance(words, list) else first_wording(words).split())
        return cls(words, max(length // BLOCK_WORDS, 1), recording)


class Summary(NamedTuple):
    """How the counts become a report."""

    baseline: str
    by_recording: bool
    most_listed: int
    seed: int


class Outcome:
    """One output against its reference. `blocks` holds the errors and the reference words of each part."""

    __slots__ = ("alignment", "blocks", "errors", "mistakes", "recording")

    def __init__(self, alignment: Alignment, reference: Reference) -> None:
        self.alignment, self.recording = alignment, reference.recording
        self.mistakes = list(alignment.steps(only_errors=True))
        self.errors = len(self.mistakes)
        self.blocks = [(self.errors, len(alignment.reference))]
        if reference.blocks > 1:
            self.blocks = [
                (sum(meant != heard for meant, heard in steps), sum(bool(meant) for meant, _ in steps))
                for steps in alignment.parts(reference.blocks)
            ]


class _Units:
    """Counts as they are resampled: how many blocks have each, and their sums by recording."""

    def __init__(self) -> None:
        self.blocks: Counter[tuple[int, ...]] = Counter()
        self.recordings: dict[str, tuple[int, ...]] = {}

    def add(self, recording: str, counts: tuple[int, ...]) -> None:
        self.blocks[counts] += 1
        earlier = self.recordings.get(recording)
        self.recordings[recording] = tuple(map(int.__add__, earlier, counts)) if earlier else counts

    def total(self, column: int) -> int:
        return sum(counts[column] for counts in self.recordings.values())

    def resampled(self, summary: Summary) -> Counter[tuple[int, ...]]:
        return Counter(self.recordings.values()) if summary.by_recording else self.blocks


class PairTally:
    def __init__(self) -> None:
        self.units = _Units()  # the baseline's errors and words, then the system's
        self._fixed = self._broken = 0

    def add(self, old: Outcome, new: Outcome) -> None:
        for old_counts, new_counts in zip(old.blocks, new.blocks, strict=True):
            self.units.add(old.recording, old_counts + new_counts)
        shared = old.errors
        if old.mistakes != new.mistakes:
            # Counted by word, not by place, so that a tie between two alignments is no change.
            missed = [Counter(step.reference for step in outcome.mistakes) for outcome in (old, new)]
            shared = (missed[0] & missed[1]).total()
        self._fixed += old.errors - shared
        self._broken += new.errors - shared

    def compare(self, baseline: str, summary: Summary) -> Comparison:
        old_errors, old_words, new_errors, new_words = map(self.units.total, range(4))
        units = self.units.resampled(summary)
        differences: Counter[int] = Counter()
        for (old, _, new, _), count in units.items():
            differences[new - old] += count
        return Comparison(
            baseline=baseline,
            baseline_wer=rate(old_errors, old_words),
            difference=rate(new_errors, new_words) - rate(old_errors, old_words),
            interval=significance.difference_interval(units, summary.seed),
            p_value=significance.paired_p_value(differences, summary.seed),
            fixed=self._fixed,
            broken=self._broken,
        )


class Tally:
    def __init__(self, name: str, split: Split, terms: TermFinder | None) -> None:
        self.name, self._split = name, split
        self.units = _Units()  # errors and words
        self.against_first, self._against_input = PairTally(), PairTally()
        self._terms = terms and TermTally(terms)
        self._mistakes: Counter[Step] = Counter()
        self._utterances = self._wrong_utterances = 0
        self._characters = self._character_errors = self._oracle_errors = 0
        self._has_rivals = False

    def add(self, references: Sequence[Reference], outputs: Sequence[Utterance]) -> list[Outcome]:
        outcomes = self._outcomes(references, [output.text for output in outputs])
        for reference, output, outcome in zip(references, outputs, outcomes, strict=True):
            self._count(outcome)
            self._has_rivals |= bool(output.rivals)
            rivals = (word_errors(*settled(reference.words, rival, self._split)) for rival in output.rivals)
            self._oracle_errors += min(rivals, default=outcome.errors)
        changed = [place for place, output in enumerate(outputs) if output.before not in (None, output.text)]
        found = self._outcomes([references[i] for i in changed], [outputs[i].before or "" for i in changed])
        earlier = dict(zip(changed, found, strict=True))
        for place, (output, outcome) in enumerate(zip(outputs, outcomes, strict=True)):
            if output.before is not None:
                self._against_input.add(earlier.get(place, outcome), outcome)
        return outcomes

    def _outcomes(self, references: Sequence[Reference], texts: Sequence[str | Slots]) -> list[Outcome]:
        pairs = [settled(one.words, text, self._split) for one, text in zip(references, texts, strict=True)]
        alignments = align_words([meant for meant, _ in pairs], [heard for _, heard in pairs])
        return list(map(Outcome, alignments, references))

    def _count(self, outcome: Outcome) -> None:
        for counts in outcome.blocks:
            self.units.add(outcome.recording, counts)
        meant = " ".join(outcome.alignment.reference)
        self._utterances += 1
        self._characters += len(meant)
        if outcome.errors:
            self._wrong_utterances += 1
            self._mistakes.update(outcome.mistakes)
            self._character_errors += character_errors(meant, " ".join(outcome.alignment.hypothesis))
        if self._terms:
            self._terms.add(outcome.alignment)

    def score(self, summary: Summary) -> SystemScore:
        errors, words = self.units.total(0), self.units.total(1)
        deletions = sum(count for step, count in self._mistakes.items() if not step.hypothesis)
        insertions = sum(count for step, count in self._mistakes.items() if not step.reference)
        commonest = heapq.nsmallest(summary.most_listed, self._mistakes.items(), key=lambda item: (-item[1], item[0]))
        pairs = ((f"{self.name} before", self._against_input), (summary.baseline, self.against_first))
        recordings = self.units.recordings if any(self.units.recordings) else {}
        return SystemScore(
            name=self.name,
            wer=rate(errors, words),
            interval=significance.rate_interval(self.units.resampled(summary), summary.seed),
            cer=rate(self._character_errors, self._characters),
            sentence_error_rate=rate(self._wrong_utterances, self._utterances),
            words=words,
            errors=errors,
            substitutions=errors - deletions - insertions,
            deletions=deletions,
            insertions=insertions,
            oracle_wer=rate(self._oracle_errors, words) if self._has_rivals else None,
            confusions=[(*step, count) for step, count in commonest],
            comparisons=[pair.compare(baseline, summary) for baseline, pair in pairs if pair.units.blocks],
            recordings=[RecordingScore(name, rate(*counts), *counts) for name, counts in recordings.items()],
            terms=self._terms.score(summary.most_listed) if self._terms else None,
        )
