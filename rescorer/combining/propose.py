"""The readings that beat the first transcript's, as proposals."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from rescorer.combining.comparison import Comparison
from rescorer.combining.network import best_readings
from rescorer.combining.spoken import written_forms
from rescorer.combining.wording import Borrowed, Change, Draft, Style, Writer
from rescorer.judging.choice import log_odds_of
from rescorer.judging.proposals import COMBINED, VOUCHED, Proposal, Proposals
from rescorer.kernels import Array
from rescorer.lexicon.lexicon import Lexicon

_LEAST_CHANCE = 1e-6
_PLAUSIBLE = 0.05


class Proposer:
    def __init__(self, comparison: Comparison, lexicon: Lexicon) -> None:
        self._comparison, self._first = comparison, comparison.first
        transcripts = comparison.transcripts
        styles = [Style(transcript.text) for transcript in transcripts]
        self._writer = Writer(transcripts[self._first], dict(zip(map(id, transcripts), styles, strict=True)), lexicon)
        self._most_alike = sorted(range(len(styles)), key=lambda one: -styles[self._first].likeness(styles[one]))
        self._own = comparison.network.reading_of[:, self._first]
        self._best = best_readings(comparison.network, comparison.chances)

    def best(self) -> Proposals:
        return self._proposals(self._writer.drafts(_joined(self._changes(self._best[self._best != self._own]))))

    def others(self) -> Proposals:
        """The plausible readings that are neither the best nor the first transcript's, each on its own."""
        is_rival = self._comparison.chances > _PLAUSIBLE
        is_rival[self._best] = is_rival[self._own] = False
        changes = self._changes(np.flatnonzero(is_rival))
        return self._proposals(draft for change in changes for draft in self._writer.drafts([change]))

    def _changes(self, readings: Array) -> Iterator[Change]:
        comparison, network = self._comparison, self._comparison.network
        slots = network.readings["slot"][readings]
        chances = np.clip(comparison.chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        holds = network.reading_of[slots][:, self._most_alike] == readings[:, None]
        systems = np.array(self._most_alike)[holds.argmax(1)]
        # For the start and the stop of each slot, the words before it in the first transcript and in that system's.
        places = (
            (network.places[network.slots[field][slots], one] - network.places[0, one]).tolist()
            for one in (self._first, systems)
            for field in ("begin", "stop")
        )
        odds = chances[readings].tolist(), chances[self._own[slots]].tolist()
        for system, begin, stop, low, high, chance, own_chance in zip(systems.tolist(), *places, *odds, strict=True):
            source = comparison.transcripts[system]
            new = [Borrowed(source, *form) for form in written_forms(source, low, high)]
            yield Change(begin, stop, new, math.log(chance / own_chance), chance)

    def _proposals(self, drafts: Iterable[Draft]) -> Proposals:
        text, listed, third = self._comparison.transcripts[self._first].text, [], []
        for draft in drafts:
            listed.append(
                Proposal(0, draft.start, draft.end, draft.replacement(text), COMBINED, draft.log_odds, VOUCHED)
            )
            third.append(math.expm1(draft.log_odds - log_odds_of(draft.confidence)))
        proposals = Proposals.of(listed)
        if listed:  # what is left of the odds belongs to third readings
            proposals.rows["still_wrong"] = np.log(np.maximum(third, _LEAST_CHANCE))
        return proposals


def _joined(changes: Iterable[Change]) -> Iterator[Change]:
    """Changes that touch are one proposal, since they were judged to go together."""
    run: Change | None = None
    for change in changes:
        if run and run.stop == change.begin:
            run.new.extend(change.new)
            odds, confidence = min(run.log_odds, change.log_odds), min(run.confidence, change.confidence)
            change = Change(run.begin, change.stop, run.new, odds, confidence)
        elif run:
            yield run
        run = change
    if run:
        yield run
