"""Scoring and comparing systems in one pass over the utterances."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rescorer import __version__
from rescorer.errors import InputError
from rescorer.evaluation import significance
from rescorer.evaluation.alignment import Alignment, Step, align_words, character_errors, word_errors, word_splitter
from rescorer.evaluation.alternations import Slots, nearest_wording
from rescorer.evaluation.rates import rate, side_by_side
from rescorer.evaluation.report import Comparison, Evaluation, Example, SystemScore

_BATCH = 200


@dataclass(slots=True)
class Utterance:
    """A reference or a system's output. `before` is that system's input, and `rivals` the list it chose from."""

    id: str
    text: str | Slots
    before: str | None = None
    rivals: Sequence[str] = ()


def evaluate(
    references: str | Iterable[Any],
    systems: Mapping[str, str | Iterable[Any]] | str | Iterable[Any],
    *,
    normalize: bool = True,
    confusions: int = 10,
    examples: int = 0,
    seed: int = 0,
) -> Evaluation:
    """The full story behind `wer`, for one system's texts or for several by name, each compared with the first."""
    named = systems if isinstance(systems, Mapping) else {"hypothesis": systems}
    rows = (
        [Utterance(str(number), text) for text in texts]
        for number, texts in enumerate(side_by_side(references, *named.values()), 1)
    )
    return evaluate_utterances(
        rows, list(named), normalize=normalize, confusions=confusions, examples=examples, seed=seed
    )


def evaluate_utterances(
    rows: Iterable[Sequence[Utterance]],
    names: Sequence[str],
    *,
    normalize: bool = True,
    confusions: int = 10,
    examples: int = 0,
    seed: int = 0,
) -> Evaluation:
    """`evaluate` for rows that hold the reference and then each system's output."""
    if not names:
        raise InputError("there is no system to score")
    split, rows = word_splitter(normalize), iter(rows)
    tallies = [_Tally(name) for name in names]
    worst: list[tuple[int, int, Example]] = []
    count = 0
    while batch := list(islice(rows, _BATCH)):
        references = [split(text) if isinstance(text := row[0].text, str) else text for row in batch]
        columns = [
            tally.add(references, [row[place] for row in batch], split) for place, tally in enumerate(tallies, 1)
        ]
        for row, outcomes in zip(batch, zip(*columns, strict=True), strict=True):
            count += 1
            for tally, outcome in zip(tallies[1:], outcomes[1:], strict=True):
                tally.against_first.add(outcomes[0], outcome)
            if examples and (errors := sum(outcome.errors for outcome in outcomes)):
                aligned = {name: outcome.alignment for name, outcome in zip(names, outcomes, strict=True)}
                keep = heapq.heappush if len(worst) < examples else heapq.heappushpop
                keep(worst, (errors, -count, Example(row[0].id, aligned)))
    rule = "lower case, punctuation ignored, inner apostrophes kept" if normalize else "none, split at white space"
    signature = f"normalisation: {rule}; {significance.RESAMPLES:,} resamples, seed {seed}; rescorer {__version__}"
    systems = [tally.score(names[0], confusions, seed) for tally in tallies]
    return Evaluation(count, systems, signature, [example for *_, example in sorted(worst, reverse=True)])


class _Outcome:
    __slots__ = ("alignment", "errors", "mistakes", "words")

    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.mistakes = list(alignment.steps(only_errors=True))
        self.errors, self.words = len(self.mistakes), len(alignment.reference)


class _PairTally:
    def __init__(self) -> None:
        self.counts: Counter[tuple[int, int, int, int]] = Counter()
        self.fixed = self.broken = 0

    def add(self, old: _Outcome, new: _Outcome) -> None:
        self.counts[old.errors, old.words, new.errors, new.words] += 1
        shared = old.errors
        if old.mistakes != new.mistakes:
            # Counted by word, not by place, so that a tie between two alignments is no change.
            missed = [Counter(step.reference for step in outcome.mistakes) for outcome in (old, new)]
            shared = (missed[0] & missed[1]).total()
        self.fixed += old.errors - shared
        self.broken += new.errors - shared

    def compare(self, baseline: str, seed: int) -> Comparison:
        totals = [sum(key[place] * count for key, count in self.counts.items()) for place in range(4)]
        differences: Counter[int] = Counter()
        for (old, _, new, _), count in self.counts.items():
            differences[new - old] += count
        old_rate, new_rate = rate(*totals[:2]), rate(*totals[2:])
        interval = significance.difference_interval(self.counts, seed)
        p_value = significance.paired_p_value(differences, seed)
        return Comparison(baseline, old_rate, new_rate - old_rate, interval, p_value, self.fixed, self.broken)


class _Tally:
    def __init__(self, name: str) -> None:
        self.name = name
        self.counts: Counter[tuple[int, int]] = Counter()
        self.mistakes: Counter[Step] = Counter()
        self.characters = self.character_errors = self.oracle_errors = 0
        self.has_rivals = False
        self.against_first, self.against_input = _PairTally(), _PairTally()

    def add(
        self, references: Sequence[list[str] | Slots], outputs: Sequence[Utterance], split: Callable[[str], list[str]]
    ) -> list[_Outcome]:
        outcomes = _outcomes(references, [output.text for output in outputs], split)
        for reference, output, outcome in zip(references, outputs, outcomes, strict=True):
            self.counts[outcome.errors, outcome.words] += 1
            meant = " ".join(outcome.alignment.reference)
            self.characters += len(meant)
            if outcome.errors:
                self.mistakes.update(outcome.mistakes)
                self.character_errors += character_errors(meant, " ".join(outcome.alignment.hypothesis))
            self.has_rivals |= bool(output.rivals)
            rivals = (word_errors(*_resolve(reference, rival, split)) for rival in output.rivals)
            self.oracle_errors += min(rivals, default=outcome.errors)
        changed = [place for place, output in enumerate(outputs) if output.before not in (None, output.text)]
        found = _outcomes([references[i] for i in changed], [outputs[i].before or "" for i in changed], split)
        earlier = dict(zip(changed, found, strict=True))
        for place, (output, outcome) in enumerate(zip(outputs, outcomes, strict=True)):
            if output.before is not None:
                self.against_input.add(earlier.get(place, outcome), outcome)
        return outcomes

    def score(self, first: str, confusions: int, seed: int) -> SystemScore:
        errors = self.mistakes.total()
        words = sum(words * count for (_, words), count in self.counts.items())
        deletions = sum(count for step, count in self.mistakes.items() if not step.hypothesis)
        insertions = sum(count for step, count in self.mistakes.items() if not step.reference)
        wrong = sum(count for (errors, _), count in self.counts.items() if errors)
        commonest = heapq.nsmallest(confusions, self.mistakes.items(), key=lambda item: (-item[1], item[0]))
        pairs = ((f"{self.name} before", self.against_input), (first, self.against_first))
        return SystemScore(
            name=self.name,
            wer=rate(errors, words),
            interval=significance.rate_interval(self.counts, seed),
            cer=rate(self.character_errors, self.characters),
            sentence_error_rate=rate(wrong, self.counts.total()),
            words=words,
            errors=errors,
            substitutions=errors - deletions - insertions,
            deletions=deletions,
            insertions=insertions,
            oracle_wer=rate(self.oracle_errors, words) if self.has_rivals else None,
            confusions=[(*step, count) for step, count in commonest],
            comparisons=[pair.compare(baseline, seed) for baseline, pair in pairs if pair.counts],
        )


def _outcomes(
    references: Sequence[list[str] | Slots], texts: Sequence[str | Slots], split: Callable[[str], list[str]]
) -> list[_Outcome]:
    pairs = [_resolve(reference, text, split) for reference, text in zip(references, texts, strict=True)]
    return list(map(_Outcome, align_words([meant for meant, _ in pairs], [heard for _, heard in pairs])))


def _resolve(
    reference: list[str] | Slots, hypothesis: str | Slots, split: Callable[[str], list[str]]
) -> tuple[list[str], list[str]]:
    """The words of both sides, with alternations settled in the system's favour."""
    heard = split(hypothesis if isinstance(hypothesis, str) else " ".join(slot[0] for slot in hypothesis))
    meant = reference if isinstance(reference, list) else nearest_wording(reference, heard, split)
    return meant, heard if isinstance(hypothesis, str) else nearest_wording(hypothesis, meant, split)
