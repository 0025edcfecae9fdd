"""The glossary's pass over a block of texts: the edits that it proposes, and the terms that are already right."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rescorer.glossary.index import Index
from rescorer.glossary.judging import SURE, Ask, Proposal, add_second_opinion, contrasts, judge, judged_matches
from rescorer.glossary.replacement import is_unmistakable, replacement_for, restyled
from rescorer.glossary.scan import Match, Scan
from rescorer.judging.neural_gains import contrast
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.text.edits import Edit
from rescorer.text.tokens import TokenBatch, tokenize

if TYPE_CHECKING:
    from rescorer.glossary.glossary import Glossary

Confidences: TypeAlias = Sequence[tuple[int, int, float]]

# By how many nats the neural model must prefer "Slack" to "slack". A typist's lower case is more often meant.
CAPITAL_HANDICAP = {"speech": 1.0, "typed": 3.0, None: 2.0}
LONGER_TERM_BONUS = 0.7  # log odds for each further word, when rival terms are ranked
_COMMON_WORD = -7.5  # "it" and "us" are too frequent to ask whether each is "IT" or "US"
_USUAL_CONFIDENCE, _CONFIDENCE_RANGE = 0.8, (0.2, 0.98)
_LEAST_CONFIDENCE = 0.02


class Findings(NamedTuple):
    """`edits` come likeliest first and may overlap. `right` are the spans where a term stands, in whatever case."""

    edits: list[Edit]
    right: list[tuple[int, int]]


def find_terms(
    texts: Sequence[str],
    block: TokenBatch,
    glossary: "Glossary",
    neural: LanguageModel | None = None,
    source: str | None = None,
    confidences: Sequence[Confidences | None] | None = None,
    threads: int | None = None,
) -> dict[int, Findings]:
    """The findings in each text that has any, by its number. `block` is `texts` tokenised."""
    if not glossary.terms or not len(block.tokens):
        return {}
    scan, findings = Scan(texts, block, glossary.index), defaultdict[int, Findings](lambda: Findings([], []))
    proposals, everyday = judged_matches(scan, source, judge("fast")), list[Proposal]()
    for place, replacement in _standing_terms(scan, everyday_too=neural is not None):
        findings[place.text].right.append((place.start, place.end))
        if replacement:
            (everyday if scan.index.ordinary[place.entry] else proposals).append(Proposal(place, replacement, SURE))
    if neural is not None:
        ask = partial(contrast, neural, threads=threads)
        add_second_opinion(scan, proposals, ask)
        proposals += _as_names(scan, everyday, ask, CAPITAL_HANDICAP[source])
    if confidences is not None:
        _weigh_confidences(proposals, confidences)
    for text, edit in sorted(_edits(texts, proposals), key=lambda found: -found[1].confidence):
        findings[text].edits.append(edit)
    return dict(findings)


def exact_terms(texts: Sequence[str], index: Index) -> list[list[tuple[int, int, str]]]:
    """See `Glossary.find`."""
    scan = Scan(texts, tokenize(texts), index)
    found = _standing_terms(scan, everyday_too=False)
    for place in scan.places(scan.exact):
        if is_unmistakable(scan, place) and (written := replacement_for(scan, place)):
            found.append((place, written))
    terms, done = [list[tuple[int, int, str]]() for _ in texts], 0
    for place, written in sorted(found, key=lambda item: (item[0].first, -item[0].stop)):
        if place.first >= done:
            terms[place.text].append((place.start, place.end, written or texts[place.text][place.start : place.end]))
            done = place.stop
    return terms


def _standing_terms(scan: Scan, *, everyday_too: bool) -> list[tuple[Match, str | None]]:
    """Each outermost term that is there word for word, and how the glossary would write it otherwise."""
    found: dict[int, tuple[Match, str | None]] = {}
    for place in scan.places(scan.outermost_standing()):
        place = (place.entry in scan.index.symbolic and scan.with_symbols(place)) or place
        replacement = restyled(scan, place) if everyday_too or not scan.index.ordinary[place.entry] else None
        # Of terms that differ in case or symbols alone, the one that needs no change is meant.
        if place.first not in found or replacement is None:
            found[place.first] = place, replacement
    return list(found.values())


def _as_names(scan: Scan, everyday: Sequence[Proposal], ask: Ask, handicap: float) -> list[Proposal]:
    """Everyday words that lack only a term's capitals, with the odds that they are the term here."""
    names = [
        each
        for each in everyday
        if each.replacement.lower() == scan.texts[each.place.text][each.place.start : each.place.end].lower()
        and scan.heard.facts["alone"][each.place.first : each.place.stop].sum() < _COMMON_WORD
    ]
    for proposal, gains in zip(names, contrasts(scan, names, ask) if names else (), strict=True):
        proposal.odds = float(gains[0]) - handicap
    return names


def _weigh_confidences(proposals: Sequence[Proposal], confidences: Sequence[Confidences | None]) -> None:
    """Move the odds by half of how much more, or less, the recogniser doubted the stretch than it usually does."""
    spans: dict[int, Array] = {}
    for proposal in proposals:
        place = proposal.place
        if proposal.features is None or not (given := confidences[place.text]):
            continue
        if place.text not in spans:
            spans[place.text] = np.array(sorted(given), np.float64).T.copy()
        starts, ends, values = spans[place.text]
        touched = values[ends.searchsorted(place.start, "right") : starts.searchsorted(place.end)]
        if len(touched) and not math.isnan(lowest := float(touched.min().clip(*_CONFIDENCE_RANGE))):
            proposal.odds += (_log_odds(_USUAL_CONFIDENCE) - _log_odds(lowest)) / 2


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _edits(texts: Sequence[str], proposals: Sequence[Proposal]) -> Iterator[tuple[int, Edit]]:
    """Rivals for the same words share what probability the better ones leave."""

    def rank(proposal: Proposal) -> float:
        further = proposal.replacement.count(" ") if proposal.odds > 0 else 0
        return (
            min(proposal.odds, SURE) + LONGER_TERM_BONUS * further + 1e-3 * (proposal.odds + len(proposal.replacement))
        )

    spent = defaultdict[int, float](float)
    for proposal in sorted(proposals, key=rank, reverse=True):
        place, tokens = proposal.place, range(proposal.place.first, proposal.place.stop)
        chance = 1 / (1 + math.exp(-min(max(proposal.odds, -20), 7)))
        confidence = min(chance, 1 - max(spent[token] for token in tokens))
        for token in tokens:
            spent[token] += confidence
        original = texts[place.text][place.start : place.end]
        if confidence > _LEAST_CONFIDENCE and proposal.replacement != original:
            yield place.text, Edit(place.start, place.end, original, proposal.replacement, confidence, "glossary")
