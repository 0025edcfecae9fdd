"""The one way from texts to edits: producers, evidence, guards and the choice."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rescorer.correction.results import Correction
from rescorer.errors import InputError
from rescorer.judging.batch import Batch
from rescorer.judging.choice import ChoiceRule, Verdicts, choose, probability
from rescorer.judging.evidence import with_evidence
from rescorer.judging.guards import Guards
from rescorer.judging.proposals import KINDS, VOUCHED, Proposals
from rescorer.judging.word_parts import breaks_a_whole
from rescorer.kernels import Array, compile_ahead
from rescorer.lexicon.language import language_of
from rescorer.lm.ngram import NgramModel
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.alternatives import propose_alternatives
from rescorer.spelling.apostrophes import propose_apostrophes
from rescorer.spelling.consistency import propose_usual_spellings
from rescorer.spelling.first_pass import first_pass, rehearse_first_pass
from rescorer.spelling.look_alikes import propose_capital_is
from rescorer.spelling.other_languages import propose_foreign_spellings
from rescorer.spelling.propose import propose_spellings
from rescorer.spelling.records import FAST, THOROUGH, WIDE, Effort
from rescorer.text.edits import Edit, patched
from rescorer.text.hints import Hints

if TYPE_CHECKING:
    from rescorer.glossary.glossary import Glossary
    from rescorer.profiles.advice import Advice

PLAUSIBLE_ODDS = -5.0  # below which an edit is neither made, whatever the weights, nor reported

Places: TypeAlias = list[tuple[int, int, int]]  # text, start, end
# It gives its proposals, and the places that are right as they stand.
Producer: TypeAlias = Callable[[Batch], tuple[Proposals, Places]]


class Judged(NamedTuple):
    """A batch's proposals with all evidence counted. They reach a caller only through the guards."""

    texts: Sequence[str]
    hints: Sequence[Hints]
    proposals: Proposals
    verdicts: Verdicts
    guards: Guards

    def allowed(self, rows: Array | None = None) -> dict[int, Edit]:
        """Of these rows, or of all, the ones that pass the guards."""
        rows = np.arange(len(self.proposals.rows)) if rows is None else rows
        spelled, odds = self.proposals.spelled(rows, self.texts), self.verdicts.confidence_odds[rows].tolist()
        edits = {}
        for row, (text, start, end, replacement, kind, _, basis), own in zip(rows.tolist(), spelled, odds, strict=True):
            edit = Edit(start, end, self.texts[text][start:end], replacement, probability(own), KINDS[kind])
            is_apart = basis == VOUCHED or not breaks_a_whole(self.texts[text], edit, self.guards.lexicon)
            if is_apart and self.guards.allow(edit, basis, self.hints[text]):
                edits[row] = edit
        return edits

    def chosen(self) -> dict[int, list[Edit]]:
        """The edits to make in each text that has any, in order."""
        margin, allowed = self.verdicts.margin.copy(), dict[int, Edit]()
        while True:  # a rival gets its turn where the best edit is forbidden
            rows = choose(self.proposals.rows, margin).tolist()
            unseen = [row for row in rows if row not in allowed]
            allowed |= self.allowed(np.array(unseen, np.int64))
            if not (forbidden := [row for row in unseen if row not in allowed]):
                break
            margin[forbidden] = 0
        by_text, numbers = defaultdict(list), self.proposals.rows["text"]
        for row in sorted(rows, key=lambda row: allowed[row].start):
            by_text[numbers.item(row)].append(allowed[row])
        return by_text

    def rejected(self, text: int, made: Sequence[Edit]) -> list[Edit]:
        edits = self.allowed(np.flatnonzero(self.proposals.rows["text"] == text)).values()
        return sorted(set(edits).difference(made), key=lambda edit: (edit.start, -edit.confidence, edit.replacement))


@dataclass(frozen=True, eq=False)
class Pipeline:
    """`effort` is how widely to look for candidates; by default, widely only if there is a neural model to ask."""

    lm: NgramModel
    guards: Guards
    rule: ChoiceRule
    neural: LanguageModel | None = None
    source: str | None = None
    glossary: "Glossary | None" = None
    advice: "Advice | None" = None  # a profile's
    glossary_only: bool = False
    effort: Effort | None = None
    least_odds: float = PLAUSIBLE_ODDS
    threads: int | None = None

    def correct(self, texts: Sequence[str], hints: Sequence[Hints]) -> list[Correction]:
        judged = self.judge(self.batch(texts, hints))
        results = [Correction(text, text, []) for text in texts]
        if len(judged.proposals.rows):
            made = judged.chosen()
            for number in set(judged.proposals.rows["text"].tolist()):
                text, edits = texts[number], made.get(number, [])
                mended = patched(text, edits) if edits else text
                results[number] = Correction(text, mended, edits[:], partial(judged.rejected, number, edits))
        return results

    def batch(self, texts: Sequence[str], hints: Sequence[Hints]) -> Batch:
        if not self.glossary_only:
            compile_ahead(rehearse_first_pass, language_of(self.lm), threads=self.threads)
        if self.source is not None:
            told = {id(own): own for own in hints}  # most texts share one record of hints
            told = {key: replace(own, source=self.source) for key, own in told.items()}
            hints = [told[id(own)] for own in hints]
        return Batch.of(texts, hints)

    def judge(self, batch: Batch) -> Judged:
        if self.glossary_only and self.glossary is None and self.advice is None:
            raise InputError("glossary_only needs a glossary or a profile")
        parts, producers = [], list(self._users_producers())
        for produce in producers:
            proposals, standing = produce(batch)
            parts.append(proposals)
            # Later producers know nothing of these words of the user's, and get no say where one stands or is made.
            if not self.glossary_only or produce is not producers[-1]:
                made = self.weighed(batch.texts, batch.hints, proposals).chosen()
                batch = batch.protecting([*standing, *((text, e.start, e.end) for text in made for e in made[text])])
        if not self.glossary_only:
            widest = WIDE if self.guards.lexicon.is_english else THOROUGH
            effort = self.effort or (FAST if self.neural is None else widest)
            first = first_pass(language_of(self.lm), batch, effort)
            by_rule = [*propose_apostrophes(batch), *propose_alternatives(batch, self.lm)]
            if self.guards.lexicon.is_english:
                spelled = propose_spellings(batch, first, self.neural, self.threads)
                by_rule += [*propose_usual_spellings(batch, first, spelled), *propose_capital_is(batch, self.lm)]
            else:
                spelled = propose_foreign_spellings(batch, first, self.guards, self.neural, self.threads)
            parts += [spelled, Proposals.of(by_rule)]
        return self.weighed(batch.texts, batch.hints, Proposals.joined(parts))

    def _users_producers(self) -> Iterator[Producer]:
        """What the user wrote comes before what was learned from them."""
        advice = self.advice
        glossary = advice.glossary_with(self.glossary) if advice else self.glossary
        if advice and advice.always:
            yield partial(advice.always.propose, model=self.lm)
        if glossary is not None:
            yield partial(self._terms, glossary)
        if advice and advice.learned:
            yield partial(advice.learned.propose, model=self.lm)
        if advice and advice.expected.glossary:
            yield partial(advice.expected.propose, neural=self.neural, threads=self.threads)

    def _terms(self, glossary: "Glossary", batch: Batch) -> tuple[Proposals, Places]:
        from rescorer.glossary.propose import propose_terms

        return propose_terms(batch, glossary.index, self.neural, self.threads)

    def weighed(self, texts: Sequence[str], hints: Sequence[Hints], proposals: Proposals) -> Judged:
        if not len(proposals.rows):
            return Judged(texts, hints, proposals, _NO_VERDICTS, self.guards)
        proposals = with_evidence(proposals, hints)
        odds = Verdicts.of(proposals.rows["log_odds"], proposals.rows["still_wrong"]).confidence_odds
        proposals = proposals.take((odds > self.least_odds).nonzero()[0])
        if self.advice is not None:
            proposals = self.advice.reweighed(proposals, texts)
        verdicts = self.rule.verdicts(proposals.rows) if len(proposals.rows) else _NO_VERDICTS
        return Judged(texts, hints, proposals, verdicts, self.guards)


_NO_VERDICTS = Verdicts(np.zeros(0), np.zeros(0))
