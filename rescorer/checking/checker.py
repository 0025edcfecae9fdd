"""Finding a project's alerts.

All the prose is skimmed, and the corrector's n-gram pass reads the sentences that have a suspect word.
The neural model, which could read only a few hundred words a second, is then asked about the places that it might
lift over the bar for being reported, or drop below it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from rescorer.checking.alerts import Alert, Report
from rescorer.checking.evidence import Evidence, WordSet
from rescorer.checking.reading import Page
from rescorer.checking.settings import DEFAULT_CONFIDENCE, Settings
from rescorer.checking.skimming import Patience, skimmed
from rescorer.checking.strangers import Strangers
from rescorer.checking.vocabulary import Usage
from rescorer.checking.weighing import Scales, apart, unknown_words, with_second_opinion
from rescorer.correction.corrector import Corrector
from rescorer.correction.pipeline import Pipeline
from rescorer.correction.streaming import correct_texts
from rescorer.files import SeveralPaths
from rescorer.judging.batch import Batch
from rescorer.judging.choice import log_odds_of
from rescorer.judging.meaning import words_of
from rescorer.judging.proofreader import proofreader
from rescorer.lexicon.language import language_of
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import VALID
from rescorer.lm.protocol import LanguageModel
from rescorer.lm.remembering import Remembering
from rescorer.markup.prose import Prose
from rescorer.spelling.records import MODERATE
from rescorer.text.edits import Edit
from rescorer.text.hints import NO_HINTS, Hints, Spans
from rescorer.threads import map_in_order

_WORTH_ASKING, _BEYOND_DOUBT = 0.25, 0.93  # the neural model is asked about the places in between
_BY_RULE = ("consistency", "profile")  # kinds that it has no say in
_LEAST_CANDIDATE, _LEAST_IN_HASTE = 0.02, 0.06
# In haste only sure edits are reported, and a narrow search finds nearly all of those.
_NARROW = MODERATE._replace(slack=1.0, lowest_odds=-2.5)
_HASTY, _PATIENT = Patience(best_fit=-1.5, slack=-1.0), Patience(best_fit=2.0, slack=3.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Survey(Pipeline):
    """The n-gram pass over the suspect sentences alone."""

    own_words: WordSet
    patience: Patience

    def batch(self, texts: Sequence[str], hints: Sequence[Hints]) -> Batch:
        batch = super().batch(texts, hints)
        own = self.own_words.holds(batch.tokenized)
        return batch._replace(tokenized=skimmed(batch.tokenized, own, language_of(self.lm), self.patience))


class Checker:
    """`neural` gives the neural model, or None. It is called only if there is something to ask."""

    def __init__(self, settings: Settings, neural: Callable[[], LanguageModel | None], threads: int | None) -> None:
        self._settings, self._neural, self._least = settings, neural, settings.min_confidence
        self._phrases = {" ".join(entry.lower().split()) for entry in settings.accept if " " in entry}
        glossary: Any = SeveralPaths(settings.glossary) if settings.glossary else None
        accept = _accepted_words(settings.accept)
        corrector = Corrector(True, "typed", glossary, accept=accept, profile=settings.profile, threads=threads)
        is_hasty = settings.fast and self._least >= DEFAULT_CONFIDENCE
        self._patience, least = (_HASTY, _LEAST_IN_HASTE) if is_hasty else (_PATIENT, _LEAST_CANDIDATE)
        effort = _NARROW if is_hasty and not settings.files else MODERATE
        self._pipeline = replace(corrector.pipeline(), effort=effort, least_odds=log_odds_of(least))
        self._spelled: dict[str, str] = {}

    def check(
        self, pages: Sequence[Page], usage: Usage, advance: Callable[[int], None] = lambda _: None
    ) -> list[Report]:
        """`usage` counts these files among the project's."""
        words = pages[0].words.split() if len(pages) == 1 else usage.files_with.keys()
        evidence = Evidence(words, usage, self._pipeline.guards.lexicon, self._spell)
        survey = self._pipeline
        if not self._settings.files:  # a user's terms and rules may apply anywhere
            survey = _Survey(**vars(survey), own_words=evidence.own_words, patience=self._patience)
        results = correct_texts(survey, ((page.prose.text, page.hints) for page in pages))
        surveyed = ((page, [*result.edits, *result.rejected]) for page, result in zip(pages, results, strict=True))
        strangers, reports = Strangers(evidence, self._pipeline.guards), []
        for page, candidates in self._reconsidered(surveyed, evidence):
            reports.append(Report(page, self._alerts(page, candidates, evidence, strangers)))
            advance(1)
        return reports

    @cached_property
    def _model(self) -> LanguageModel | None:
        """After an edit to a file, only the new questions take time."""
        proofreader()  # first and on this thread, so that the larger model reuses the memory that opening it takes
        model = self._neural()
        return None if model is None else Remembering(model)

    def _spell(self, words: list[str]) -> list[str]:
        new = [word for word in words if word not in self._spelled]
        plain = Pipeline(self._pipeline.lm, self._pipeline.guards, self._pipeline.rule, source="typed")
        for word, result in zip(new, plain.correct(new, [NO_HINTS] * len(new)) if new else (), strict=True):
            is_likely = len(result.edits) == 1 and result.edits[0].confidence >= 0.5 and " " not in result.text
            self._spelled[word] = result.text if is_likely else word
        return [self._spelled[word] for word in words]

    def _reconsidered(
        self, surveyed: Iterable[tuple[Page, list[Edit]]], evidence: Evidence
    ) -> Iterator[tuple[Page, list[Edit]]]:
        if self._settings.fast:
            return iter(surveyed)
        jobs = [(page, edits, self._doubts(page.prose, edits, evidence)) for page, edits in surveyed]
        model = self._model if any(doubts for _, _, doubts in jobs) else None
        # With many files each gets a thread, since one has too few questions to keep all cores busy.
        pipeline = replace(self._pipeline, neural=model, threads=1 if len(jobs) > 1 else self._pipeline.threads)
        return map_in_order(partial(_asked_again, pipeline), jobs, self._pipeline.threads)

    def _doubts(self, prose: Prose, candidates: list[Edit], evidence: Evidence) -> Spans:
        places = Scales(prose, evidence).places(self._wanted(candidates))
        least = min(_WORTH_ASKING, self._least)
        doubted = (best for wrongness, (best, *_) in places if least <= wrongness < _BEYOND_DOUBT)
        return sorted((edit.start, edit.end) for edit in doubted if edit.kind not in _BY_RULE)

    def _wanted(self, edits: Iterable[Edit]) -> list[Edit]:
        ignored = self._settings.ignore_kind
        return [edit for edit in edits if edit.kind not in ignored and edit.original.lower() not in self._phrases]

    def _alerts(self, page: Page, candidates: list[Edit], evidence: Evidence, strangers: Strangers) -> list[Alert]:
        prose, candidates = page.prose, self._wanted(candidates)
        alerts = Scales(prose, evidence).alerts(candidates, self._wanted(strangers.slips(page)), self._least)
        if self._settings.unknown_words:
            alerts = apart([*alerts, *unknown_words(strangers.all(page), candidates)])
        return [
            Alert(prose.in_source(alert.edit), alert.suggestions, prose.obstacle(alert.edit) or alert.by_hand)
            for alert in alerts
            if alert.edit.kind not in self._settings.ignore_kind
        ]


def _accepted_words(entries: frozenset[str]) -> list[str]:
    """To accept "any more" is not to accept "any" and "more", but to accept "Zoe Barrr" is to accept "Barrr"."""
    parts = [word for entry in entries if " " in entry for word in words_of(entry)]
    unlisted = [word for word, flags in zip(parts, english_lexicon().flags(parts), strict=True) if not flags & VALID]
    return [*unlisted, *(entry for entry in entries if " " not in entry)]


def _asked_again(pipeline: Pipeline, job: tuple[Page, list[Edit], Spans]) -> tuple[Page, list[Edit]]:
    """The page goes through the pipeline once more, with all but its doubtful places protected."""
    page, candidates, doubts = job
    if pipeline.neural is None or not doubts:
        return page, candidates
    settled, reached = [], 0
    for start, end in [*doubts, (len(page.prose.text), 0)]:
        if reached < start:
            settled.append((reached, start))
        reached = max(reached, end)
    hints = replace(page.hints, protected=[*page.hints.protected, *settled])
    result = next(correct_texts(pipeline, [(page.prose.text, hints)]))
    second = {(edit.start, edit.end, edit.replacement): edit.confidence for edit in (*result.edits, *result.rejected)}
    asked = set(doubts)
    return page, [
        with_second_opinion(edit, second.get((edit.start, edit.end, edit.replacement), _LEAST_CANDIDATE))
        if (edit.start, edit.end) in asked
        else edit
        for edit in candidates
    ]
