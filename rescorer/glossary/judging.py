"""The odds that a match is right: from the first judge, from the user's own word, and from the neural model."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.correction.contrast import CONTRAST_FEATURES, Question
from rescorer.correction.judge import Judge, load_judge
from rescorer.glossary.features import FEATURES, MOST_UNKNOWN, match_features
from rescorer.glossary.index import MISHEARD
from rescorer.glossary.scan import Place, Scan
from rescorer.glossary.search import BY_SOUND
from rescorer.glossary.writing import is_unmistakable, may_be_unmistakable, replacement_for
from rescorer.kernels import Array

# `correction.contrast.contrast`, with its model filled in.
Ask: TypeAlias = Callable[[Sequence[Question]], list[Array]]

JUDGES_FILE = BUILT_IN / "english.glossary.bin"
_KEPT = ("gain", "heard_unknown", "heard_rarest", "term_unknown", "term_rarest", "term_letters", "sound", "cased")
NEURAL_FEATURES = ("first_odds", *_KEPT, *CONTRAST_FEATURES)

# These are all log odds.
LEAST, SURE = -3.0, 4.0
DOUBT = (-2.5, 2.5)  # what the neural model is asked about
LISTED_MISHEARING = 3.5

_KEPT_COLUMNS = [FEATURES.index(name) for name in _KEPT]
_FITS = [FEATURES.index(name) for name in ("heard_left_fit", "heard_right_fit")]
_UNKNOWN_SHARE = FEATURES.index("unknown_share")


@dataclass(slots=True)
class Proposal:
    place: Place
    replacement: str
    odds: float
    features: Array | None = None  # only if the odds are a judge's


@cache
def judge(name: str) -> Judge:
    return load_judge(JUDGES_FILE, name, FEATURES if name == "fast" else NEURAL_FEATURES)


def judged_matches(scan: Scan, source: str | None, first_judge: Judge) -> list[Proposal]:
    """The plausible matches that no rule forbids. Of overlapping matches for one term, the best is kept."""
    matches = scan.all_matches()
    if not len(matches):
        return []
    features = match_features(scan, matches, source)
    # The judge tells apart: wrong, the right term with the best bounds, and the right term with others.
    logits = first_judge.logits(features)
    odds = np.logaddexp(logits[:, 0], logits[:, 1])
    ranks = logits[:, 0] - np.logaddexp(0, odds)
    odds[features[:, _UNKNOWN_SHARE] >= MOST_UNKNOWN] = -np.inf  # another language, whose sounds we cannot tell
    rows = np.flatnonzero((odds > LEAST) | may_be_unmistakable(scan, matches))
    ranked = []
    for row, place in zip(rows.tolist(), scan.places(matches[rows]), strict=True):
        if (replacement := replacement_for(scan, place)) is None:
            continue
        proposal, rank = Proposal(place, replacement, float(odds[row]), features[row]), float(ranks[row])
        if is_unmistakable(scan, place):
            proposal.odds, proposal.features, rank = max(proposal.odds, SURE), None, 1.0
        elif place.how != BY_SOUND and scan.index.forms.forms["kind"][place.form] == MISHEARD:
            # These are everyday words, so they stay where they suit their neighbours very well.
            listed = LISTED_MISHEARING - float(features[row, _FITS].sum()) / (place.stop - place.first) ** 2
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


def doubtful(proposals: Sequence[Proposal]) -> list[Proposal]:
    return [each for each in proposals if each.features is not None and DOUBT[0] < each.odds < DOUBT[1]]


def add_second_opinion(scan: Scan, proposals: Sequence[Proposal], ask: Ask) -> None:
    if asked := doubtful(proposals):
        logits = judge("neural").logits(neural_features(scan, asked, ask))
        for proposal, odds in zip(asked, logits[:, 0].tolist(), strict=True):
            proposal.odds = odds


def neural_features(scan: Scan, proposals: Sequence[Proposal], ask: Ask) -> Array:
    """float32 (proposals, NEURAL_FEATURES). Among words without capitals, the term is tried without them too."""
    trials = []
    for proposal in proposals:
        place = proposal.place
        nearby = scan.texts[place.text][max(place.start - 100, 0) : place.end + 50]
        trials.append(Proposal(place, proposal.replacement.lower() if nearby.islower() else proposal.replacement, 0.0))
    first = [(each.odds, *each.features[_KEPT_COLUMNS]) for each in proposals if each.features is not None]
    return np.hstack([first, np.clip(contrasts(scan, trials, ask), -60, 30)]).astype(np.float32)


def contrasts(scan: Scan, proposals: Sequence[Proposal], ask: Ask) -> Array:
    """float32 (proposals, CONTRAST_FEATURES)."""
    numbers, changes = defaultdict(list), defaultdict(list)
    for number, proposal in enumerate(proposals):
        numbers[proposal.place.text].append(number)
        changes[proposal.place.text].append((proposal.place.start, proposal.place.end, proposal.replacement))
    answers = ask([Question(scan.texts[text], trials) for text, trials in changes.items()])
    gains = np.empty((len(proposals), len(CONTRAST_FEATURES)), np.float32)
    gains[np.concatenate(list(numbers.values()))] = np.vstack(answers)
    return gains
