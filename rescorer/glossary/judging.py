"""The odds that a match is right: from the first judge, from the user's own word, and from the neural model."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.glossary.features import FEATURES, MOST_UNKNOWN, match_features
from rescorer.glossary.index import HINTED
from rescorer.glossary.replacement import is_unmistakable, may_be_unmistakable, replacement_for
from rescorer.glossary.scan import Match, Scan
from rescorer.glossary.search import BY_SOUND
from rescorer.judging.network import Judge, load_judge
from rescorer.judging.neural_gains import CONTRAST_FEATURES, Question
from rescorer.kernels import Array
from rescorer.text.tokens import CAPITAL, UPPER

# `correction.contrast.contrast`, with its model filled in.
Ask: TypeAlias = Callable[[Sequence[Question]], list[Array]]

JUDGES_FILE = BUILT_IN / "english.glossary.bin"
_KEPT = (
    *("gain", "sound", "letter_share", "same_letters", "shared_rarity", "terms", "cased", "speech"),
    *("heard_unknown", "heard_rarest", "heard_capital", "heard_words", "term_unknown", "term_rarest", "term_letters"),
)
NEURAL_FEATURES = ("first_odds", *_KEPT, *CONTRAST_FEATURES)

# These are all log odds.
LEAST, SURE = -3.0, 4.0
DOUBT = (-2.5, 2.5)  # what the neural model is asked about
LISTED_MISHEARING = 2.0  # for each of its words
MOST_IDIOM = 3.5
HINT_BONUS = 1.5  # a hint says that the term is often misheard, which the judges never met

_KEPT_COLUMNS = [FEATURES.index(name) for name in _KEPT]
_FITS = [FEATURES.index(name) for name in ("heard_left_fit", "heard_right_fit")]
_COMMON_WORD = -13.5
_UNKNOWN_SHARE = FEATURES.index("unknown_share")


@dataclass(slots=True)
class Proposal:
    place: Match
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
        kind = scan.index.forms.forms["kind"][place.form]
        if is_unmistakable(scan, place):
            proposal.odds, proposal.features, rank = max(proposal.odds, SURE), None, 1.0
        elif place.how != BY_SOUND and kind >= HINTED:
            proposal.odds, rank = _listed_odds(scan, place, features[row]), 0.0
        elif kind >= HINTED:
            proposal.odds += 0.0 if scan.is_everyday(place) and place.stop - place.first == 1 else HINT_BONUS
        elif place.how != BY_SOUND:
            proposal.odds -= _idiom_strength(scan, place)
        ranked.append((rank, place.stop - place.first, proposal))
    taken, proposals = set[tuple[int, int]](), []
    for *_, proposal in sorted(ranked, key=lambda item: item[:2], reverse=True):
        claims = [(proposal.place.entry, token) for token in range(proposal.place.first, proposal.place.stop)]
        if taken.isdisjoint(claims):
            taken.update(claims)
            proposals.append(proposal)
    return [proposal for proposal in proposals if proposal.odds > LEAST]


def _listed_odds(scan: Scan, place: Match, features: Array) -> float:
    """For everyday words that are a listed mishearing or hint: they stay where they suit their neighbours well."""
    words = place.stop - place.first
    odds = LISTED_MISHEARING * words - float(features[_FITS].sum()) / words
    before = scan.texts[place.text][max(place.start - 5, 0) : place.start].lower().split()[-1:]
    if words == 1 and before in (["the"], ["a"], ["an"]) and scan.heard.facts["alone"][place.first] > _COMMON_WORD:
        odds -= LISTED_MISHEARING + 1  # a name seldom follows an article, and a common noun often does
    return min(odds, SURE)


def _idiom_strength(scan: Scan, place: Match) -> float:
    """Nats against joining everyday words that often go together into a name, as "sales force" into "Salesforce".

    The judges cannot know this: they learn from word errors, where case does not count.
    """
    entry, facts = scan.index.entries[place.entry], scan.heard.facts[place.first : place.stop]
    if entry.guessed or entry.written.islower() or not scan.is_everyday(place):
        return 0.0
    if (facts["flags"][1:] & (CAPITAL | UPPER) == CAPITAL).any():
        return 0.0
    return float(np.clip((facts["in_context"] - facts["alone"])[1:].sum() - 1, 0, MOST_IDIOM))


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
