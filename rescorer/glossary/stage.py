"""The glossary's pass over a block of texts: the edits that it proposes, and the terms that are already right."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.correction.contrast import CONTRAST_FEATURES, Question, contrast
from rescorer.correction.judge import Judge, load_judge
from rescorer.correction.results import Edit
from rescorer.glossary.features import FEATURES, match_features
from rescorer.glossary.index import MISHEARD, Index
from rescorer.glossary.scan import Place, Scan
from rescorer.glossary.search import BY_SOUND
from rescorer.glossary.writing import is_unmistakable, replacement_for, restyled
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.text.tokens import Block, tokenize

if TYPE_CHECKING:
    from rescorer.glossary.glossary import Glossary

Confidences: TypeAlias = Sequence[tuple[int, int, float]]

JUDGES_FILE = BUILT_IN / "english.glossary.bin"
KEPT_FEATURES = (
    "gain",
    "heard_unknown",
    "heard_rarest",
    "term_unknown",
    "term_rarest",
    "term_letters",
    "sound",
    "cased",
)
NEURAL_FEATURES = ("first_odds", *KEPT_FEATURES, *CONTRAST_FEATURES)

# All of these are log odds.
LEAST, SURE = -3.0, 4.0
DOUBT = (-2.5, 2.5)  # what the neural model is asked about
LISTED_MISHEARING = 3.5
CAPITAL_HANDICAP = {"speech": 1.5, "typed": 4.0, None: 3.0}
_COMMON_WORD = -7.5  # "it" and "us" are too frequent to ask whether each is "IT" or "US"
_USUAL_CONFIDENCE = 0.8
_KEPT = [FEATURES.index(name) for name in KEPT_FEATURES]
_FITS = [FEATURES.index(name) for name in ("heard_left_fit", "heard_right_fit")]
_UNKNOWN_SHARE, _FOREIGN_SHARE = FEATURES.index("unknown_share"), 2.0


class Findings(NamedTuple):
    """`edits` come likeliest first and may overlap. `right` are the spans where a term stands, in whatever case."""

    edits: list[Edit]
    right: list[tuple[int, int]]


@dataclass(slots=True)
class Proposal:
    place: Place
    replacement: str
    odds: float
    features: Array | None = None  # only if the odds are the judge's


def find_terms(
    texts: Sequence[str],
    block: Block,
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
    proposals, ordinary = judged_matches(scan, source, judge("fast")), []
    if neural is not None:
        _second_opinion(scan, [proposal for proposal in proposals if is_doubtful(proposal)], neural, threads)
    for place, replacement in standing_terms(scan):
        findings[place.text].right.append((place.start, place.end))
        if replacement and not scan.index.ordinary[place.entry]:
            proposals.append(Proposal(place, replacement, SURE))
        elif replacement and neural is not None and _may_be_a_name(scan, place, replacement):
            ordinary.append(Proposal(place, replacement, -CAPITAL_HANDICAP[source]))
    if neural is not None and ordinary:
        for proposal, gains in zip(ordinary, _contrasts(scan, ordinary, neural, threads), strict=True):
            proposal.odds += float(gains[0])
    if confidences is not None:
        _weigh_confidences(proposals, confidences)
    for text, edit in _edits(texts, proposals + ordinary):
        findings[text].edits.append(edit)
    return dict(findings)


@cache
def judge(name: str) -> Judge:
    return load_judge(JUDGES_FILE, name, FEATURES if name == "fast" else NEURAL_FEATURES)


def standing_terms(scan: Scan) -> list[tuple[Place, str | None]]:
    """Each outermost term that is there word for word, and how the glossary would write it otherwise."""
    found: dict[int, tuple[Place, str | None]] = {}
    symbolic = set(scan.index.symbolic)
    for place in scan.places(scan.outermost_standing()):
        place = (place.entry in symbolic and scan.with_symbols(place)) or place
        replacement = restyled(scan, place)
        # Of terms that differ in case or symbols alone, the one that needs no change is meant.
        if place.first not in found or replacement is None:
            found[place.first] = place, replacement
    return list(found.values())


def judged_matches(scan: Scan, source: str | None, first_judge: Judge) -> list[Proposal]:
    """The plausible matches that no rule forbids. Of overlapping matches for one term, the best is kept."""
    matches = scan.all_matches()
    if not len(matches):
        return []
    features = match_features(scan.index, scan.block, scan.heard, matches, scan.standing, source)
    # The judge tells apart: wrong, the right term with the best bounds, and the right term with others.
    logits = first_judge.logits(features)
    odds = np.where(features[:, _UNKNOWN_SHARE] < _FOREIGN_SHARE, np.logaddexp(logits[:, 0], logits[:, 1]), -np.inf)
    rows = np.flatnonzero((odds > LEAST) | (matches["how"] != BY_SOUND))
    ranked = []
    for row, place in zip(rows.tolist(), scan.places(matches[rows]), strict=True):
        if (replacement := replacement_for(scan, place)) is None:
            continue
        proposal = Proposal(place, replacement, float(odds[row]), features[row])
        rank = float(logits[row, 0] - np.logaddexp(0, odds[row]))
        if is_unmistakable(scan, place):
            proposal.odds, proposal.features, rank = max(proposal.odds, SURE), None, 1.0
        elif place.how != BY_SOUND and scan.index.forms.forms["kind"][place.form] == MISHEARD:
            # Everyday words, so they stay where they suit their neighbours very well.
            listed = LISTED_MISHEARING - float(features[row, _FITS].sum()) / (place.stop - place.first)
            proposal.odds, proposal.features, rank = max(proposal.odds, min(listed, SURE)), None, 0.0
        if proposal.odds > LEAST:
            ranked.append((rank, place.stop - place.first, proposal))
    taken, proposals = set[tuple[int, int]](), []
    for *_, proposal in sorted(ranked, key=lambda item: item[:2], reverse=True):
        claims = [(proposal.place.entry, token) for token in range(proposal.place.first, proposal.place.stop)]
        if taken.isdisjoint(claims):
            taken.update(claims)
            proposals.append(proposal)
    return proposals


def is_doubtful(proposal: Proposal) -> bool:
    return proposal.features is not None and DOUBT[0] < proposal.odds < DOUBT[1]


def neural_features(scan: Scan, doubtful: Sequence[Proposal], neural: LanguageModel, threads: int | None) -> Array:
    """float32 (proposals, NEURAL_FEATURES). Case is kept out of it, as recognisers are careless about case."""
    trials = []
    for proposal in doubtful:
        place = proposal.place
        nearby = scan.texts[place.text][max(place.start - 100, 0) : place.end + 50]
        trials.append(Proposal(place, proposal.replacement.lower() if nearby.islower() else proposal.replacement, 0.0))
    first = [(proposal.odds, *proposal.features[_KEPT]) for proposal in doubtful if proposal.features is not None]
    return np.hstack([first, np.clip(_contrasts(scan, trials, neural, threads), -60, 30)]).astype(np.float32)


def _second_opinion(scan: Scan, doubtful: Sequence[Proposal], neural: LanguageModel, threads: int | None) -> None:
    if doubtful:
        logits = judge("neural").logits(neural_features(scan, doubtful, neural, threads))
        for proposal, odds in zip(doubtful, logits[:, 0].tolist(), strict=True):
            proposal.odds = odds


def _contrasts(scan: Scan, proposals: Sequence[Proposal], neural: LanguageModel, threads: int | None) -> Array:
    by_text = defaultdict(list)
    for number, proposal in enumerate(proposals):
        by_text[proposal.place.text].append((number, (proposal.place.start, proposal.place.end, proposal.replacement)))
    questions = [Question(scan.texts[text], [change for _, change in trials]) for text, trials in by_text.items()]
    gains = np.empty((len(proposals), len(CONTRAST_FEATURES)), np.float32)
    gains[[number for trials in by_text.values() for number, _ in trials]] = np.vstack(
        contrast(neural, questions, threads)
    )
    return gains


def _may_be_a_name(scan: Scan, place: Place, replacement: str) -> bool:
    """Whether everyday words lack only the term's capitals."""
    same = replacement.lower() == scan.texts[place.text][place.start : place.end].lower()
    return same and scan.heard.facts["alone"][place.first : place.stop].sum() < _COMMON_WORD


def _weigh_confidences(proposals: Sequence[Proposal], confidences: Sequence[Confidences | None]) -> None:
    """Move the odds by half of how much more, or less, the recogniser doubted the stretch than it usually does."""
    spans: dict[int, Array] = {}
    for proposal in proposals:
        place = proposal.place
        if proposal.features is None or not confidences[place.text]:
            continue
        if place.text not in spans:
            spans[place.text] = np.array(sorted(confidences[place.text] or ()), np.float64).T.copy()
        starts, ends, values = spans[place.text]
        touched = values[ends.searchsorted(place.start, "right") : starts.searchsorted(place.end)]
        if len(touched) and not math.isnan(lowest := min(max(touched.min(), 0.2), 0.98)):
            proposal.odds += (
                math.log(_USUAL_CONFIDENCE / (1 - _USUAL_CONFIDENCE)) - math.log(lowest / (1 - lowest))
            ) / 2


def _edits(texts: Sequence[str], proposals: Sequence[Proposal]) -> list[tuple[int, Edit]]:
    """Rivals share what probability the likelier leave. A longer term goes before one that it contains."""
    chances = [1 / (1 + math.exp(-min(max(proposal.odds, -20), 7))) for proposal in proposals]
    ranks = [
        chance + (chance > 0.5) * 0.5 * (proposal.replacement.count(" "))
        for chance, proposal in zip(chances, proposals, strict=True)
    ]
    spent, edits = defaultdict[int, float](float), []
    for number in sorted(range(len(proposals)), key=lambda number: (-ranks[number], -proposals[number].odds)):
        place, replacement = proposals[number].place, proposals[number].replacement
        tokens = range(place.first, place.stop)
        confidence = min(chances[number], 1 - max(spent[token] for token in tokens))
        for token in tokens:
            spent[token] += confidence
        original = texts[place.text][place.start : place.end]
        if confidence > 0.02 and replacement != original:
            edits.append((place.text, Edit(place.start, place.end, original, replacement, confidence, "glossary")))
    return sorted(edits, key=lambda found: -found[1].confidence)


def exact_terms(texts: Sequence[str], index: Index) -> list[list[tuple[int, int, str]]]:
    """See `Glossary.find`."""
    scan = Scan(texts, tokenize(texts), index)
    found = [(place, replacement) for place, replacement in standing_terms(scan)]
    found = [(place, None if index.ordinary[place.entry] else replacement) for place, replacement in found]
    for place in scan.places(scan.exact):
        if is_unmistakable(scan, place) and (replacement := replacement_for(scan, place)):
            found.append((place, replacement))
    terms, done = [list[tuple[int, int, str]]() for _ in texts], 0
    for place, replacement in sorted(found, key=lambda item: (item[0].first, -item[0].stop)):
        if place.first >= done:
            terms[place.text].append(
                (place.start, place.end, replacement or texts[place.text][place.start : place.end])
            )
            done = place.stop
    return terms
