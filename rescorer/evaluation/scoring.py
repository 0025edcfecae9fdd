"""Scoring and comparing systems in one pass over the utterances."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from typing import Any

from rescorer import __version__
from rescorer.errors import InputError
from rescorer.evaluation import significance
from rescorer.evaluation.normalisation import normalisation
from rescorer.evaluation.rankings import OtherRates
from rescorer.evaluation.rates import side_by_side
from rescorer.evaluation.report import Evaluation, Example
from rescorer.evaluation.tallies import BLOCK_WORDS, Outcome, Reference, Summary, Tally
from rescorer.evaluation.terms import TermFinder
from rescorer.evaluation.utterance import Utterance

FEWEST_RECORDINGS_RESAMPLED = 10
"""With fewer, a bootstrap's interval is too narrow, and a permutation test can hardly find anything."""

_BATCH = 200


@dataclass(frozen=True)
class Scoring:
    """The options of `evaluate`."""

    normalize: bool | str = True
    terms: Sequence[str] | None = None
    confusions: int = 10
    examples: int = 0
    seed: int = 0


_DEFAULTS = Scoring()


def evaluate(
    references: str | Iterable[Any],
    systems: Mapping[str, str | Iterable[Any]] | str | Iterable[Any],
    *,
    normalize: bool | str = True,
    recordings: Iterable[Any] | None = None,
    glossary: Iterable[Any] | None = None,
    confusions: int = 10,
    examples: int = 0,
    seed: int = 0,
) -> Evaluation:
    """The full story behind `wer`, for one system's texts or for several by name, each compared with the first.

    `recordings` names the recording of each reference. `glossary` is a `Glossary` or a list of terms.
    """
    if isinstance(glossary, str | PathLike):
        raise InputError("glossary must be a list of terms, or for a file rescorer.Glossary.load(path)")
    terms = None if glossary is None else [getattr(term, "text", term) for term in glossary]
    named = systems if isinstance(systems, Mapping) else {"hypothesis": systems}
    rows = (
        [Utterance(str(number), text) for text in texts]
        for number, texts in enumerate(side_by_side(references, *named.values()), 1)
    )
    scoring = Scoring(normalize=normalize, terms=terms, confusions=confusions, examples=examples, seed=seed)
    return evaluate_utterances(rows if recordings is None else _of_recordings(rows, recordings), list(named), scoring)


def _of_recordings(rows: Iterable[list[Utterance]], recordings: Iterable[Any]) -> Iterator[list[Utterance]]:
    names = map(str, [recordings] if isinstance(recordings, str) else recordings)
    for row in rows:
        row[0].recording = next(names, None)
        if row[0].recording is None:
            raise InputError("there are fewer recordings than references; name one for each")
        yield row
    if next(names, None) is not None:
        raise InputError("there are more recordings than references; name one for each")


def evaluate_utterances(
    rows: Iterable[Sequence[Utterance]], names: Sequence[str], scoring: Scoring = _DEFAULTS
) -> Evaluation:
    """`evaluate` for rows that hold the reference and then each system's output."""
    if not names:
        raise InputError("there is no system to score")
    chosen, rows = normalisation(scoring.normalize), iter(rows)
    terms = None if scoring.terms is None else TermFinder(scoring.terms, chosen.split)
    tallies = [Tally(name, chosen.split, terms) for name in names]
    other_rates, examples = OtherRates(chosen, len(names)), _Examples(names, scoring.examples)
    count = 0
    while batch := list(islice(rows, _BATCH)):
        references = [Reference.of(row[0], _recording_of(row), chosen.split) for row in batch]
        columns = [tally.add(references, [row[place] for row in batch]) for place, tally in enumerate(tallies, 1)]
        for row, outcomes in zip(batch, zip(*columns, strict=True), strict=True):
            count += 1
            for tally, outcome in zip(tallies[1:], outcomes[1:], strict=True):
                tally.against_first.add(outcomes[0], outcome)
            other_rates.add(row[0], row[1:])
            examples.add(count, row[0].id, outcomes)
    units = tallies[0].units
    by_recording = len(units.recordings) >= FEWEST_RECORDINGS_RESAMPLED
    blocks = units.blocks.total()
    unit = "utterance" + "s" * (count != 1) if blocks == count else f"blocks of about {BLOCK_WORDS} words"
    resampled = f"{len(units.recordings):,} recordings" if by_recording else f"{blocks:,} {unit}"
    if not by_recording and blocks < FEWEST_RECORDINGS_RESAMPLED:
        resampled += " (too few to trust an interval)"
    systems = [tally.score(Summary(names[0], by_recording, scoring.confusions, scoring.seed)) for tally in tallies]
    return Evaluation(
        utterances=count,
        systems=systems,
        signature=f"normalisation: {chosen.description}; {significance.RESAMPLES:,} resamples of {resampled},"
        f" seed {scoring.seed}; rescorer {__version__}",
        examples=examples.worst_first(),
        normalisation=chosen.name,
        other_rankings=other_rates.differing({system.name: system.wer for system in systems}),
    )


def _recording_of(row: Sequence[Utterance]) -> str:
    return next((utterance.recording for utterance in row if utterance.recording), "")


class _Examples:
    """The utterances with the most errors, and the worst of each recording."""

    def __init__(self, names: Sequence[str], most: int) -> None:
        self._names, self._most = names, most
        self._worst: list[tuple[int, int, Example]] = []
        self._of_recordings: dict[str, tuple[int, int, Example]] = {}

    def add(self, number: int, name: str, outcomes: Sequence[Outcome]) -> None:
        if not self._most:
            return
        errors, recording = sum(outcome.errors for outcome in outcomes), outcomes[0].recording
        alignments = {system: outcome.alignment for system, outcome in zip(self._names, outcomes, strict=True)}
        ranked = errors, -number, Example(name, alignments, recording, number)
        if errors:
            keep = heapq.heappush if len(self._worst) < self._most else heapq.heappushpop
            keep(self._worst, ranked)
        if recording and (recording not in self._of_recordings or ranked > self._of_recordings[recording]):
            self._of_recordings[recording] = ranked

    def worst_first(self) -> list[Example]:
        kept = {(errors, order): example for errors, order, example in (*self._worst, *self._of_recordings.values())}
        return [kept[rank] for rank in sorted(kept, reverse=True)]
