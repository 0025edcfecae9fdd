"""The odds that a match is right: from the first judge, from the user's own word, and from the neural model."""

import re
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
from rescorer.judging.network import Judge, as_matrix, load_judge
from rescorer.judging.neural_gains import GAIN_FEATURES, GAIN_ROW, Question
from rescorer.kernels import Array, Struct
from rescorer.text.edits import Patch

# `neural_gains`, with its model filled in.
Ask: TypeAlias = Callable[[Sequence[Question]], list[Array]]

# From the scan, its matches, their features and the first judge's log odds, to better log odds.
Revise: TypeAlias = Callable[[Scan, Array, Array, Array], Array]

JUDGES_FILE = BUILT_IN / "english.glossary.bin"
_KEPT = (
    *("gain", "sound", "letter_share", "same_letters", "shared_rarity", "terms", "cased", "speech"),
    *("heard_unknown", "heard_rarest", "heard_capital", "heard_words", "term_unknown", "term_rarest", "term_letters"),
    *("term_is_name", "term_is_drug", "heard_valid", "has_capitals", "recurs", "term_stands"),
    *("heard_logprob", "term_logprob", "term_right_fit", "heard_right_fit", "drug_share", "coverage", "text_words"),
    *("stand_in_left_fit", "stand_in_right_fit", "term_left_fit", "heard_left_fit", "inner_marks", "inner_stops"),
    *("term_web_rank", "heard_web_rank", "term_valid", "heard_name"),
)
NEURAL_FEATURES = ("first_odds", *_KEPT, *GAIN_FEATURES)

# These are all log odds.
LEAST, SURE = -3.0, 4.0
DOUBT = (-2.5, 2.5)  # what the neural model is asked about
LISTED_MISHEARING = 2.0  # for each of its words
LONE_WORD_HANDICAP, ARTICLE_HANDICAP = 0.7, 2.0  # against a name in place of everyday words
MOST_FAVOUR = 4.0  # what the list may add to the n-gram model's odds for a name in place of one everyday word
NAMESAKE_HANDICAP, _LONG_LIST = 1.0, 300  # from so many terms on
GARBLED_BONUS, _LONG_TERM = 1.5, 8  # from so many letters on
HINT_BONUS = 1.5  # a hint says that the term is often misheard, which the judges never met

_COMMON_WORD = -13.5
_ARTICLE, _LONGEST_ARTICLE = re.compile(r"\b(?:the|an?|my|your|our|their)\s+\Z", re.IGNORECASE), 8


@dataclass(slots=True)
class TermMatch:
    match: Match
    replacement: str
    odds: float
    features: Struct | None = None  # only if the odds are a judge's


@cache
def judge(name: str) -> Judge:
    return load_judge(JUDGES_FILE, name, FEATURES if name == "fast" else NEURAL_FEATURES)


def judged_matches(scan: Scan, first_judge: Judge, revise: Revise | None = None) -> list[TermMatch]:
    """The plausible matches that no rule forbids. Of overlapping matches for one term, the best is kept."""
    matches = scan.all_matches()
    if not len(matches):
        return []
    features = match_features(scan, matches)
    # The judge tells apart: wrong, the right term with the best bounds, and the right term with others.
    logits = first_judge.logits(features)
    odds = np.logaddexp(logits[:, 0], logits[:, 1])
    best_bounds = logits[:, 0] - odds
    if revise is not None:
        odds = revise(scan, matches, features, odds)
    ranks = best_bounds - np.logaddexp(0, -odds)
    odds[features["unknown_share"] >= MOST_UNKNOWN] = -np.inf  # another language, whose sounds we cannot tell
    rows = np.flatnonzero((odds > LEAST) | may_be_unmistakable(scan, matches))
    ranked = []
    for row, match in zip(rows.tolist(), scan.spelled_out(matches[rows]), strict=True):
        if (replacement := replacement_for(scan, match)) is None:
            continue
        term, rank = TermMatch(match, replacement, float(odds[row]), features[row]), float(ranks[row])
        kind = scan.index.forms.forms["kind"][match.form]
        if is_unmistakable(scan, match):
            term.odds, term.features, rank = max(term.odds, SURE), None, 1.0
        elif match.how != BY_SOUND and kind >= HINTED:
            term.odds, rank = _listed_odds(scan, match, features[row]), 0.0
        elif kind >= HINTED:
            term.odds += 0.0 if scan.is_everyday(match) and match.stop - match.first == 1 else HINT_BONUS
        ranked.append((rank, match.stop - match.first, term))
    taken, rated = set[tuple[int, int]](), []
    for *_, term in sorted(ranked, key=lambda item: item[:2], reverse=True):
        claims = [(term.match.entry, token) for token in range(term.match.first, term.match.stop)]
        if taken.isdisjoint(claims):
            taken.update(claims)
            rated.append(term)
    return [term for term in rated if term.odds > LEAST]


def _listed_odds(scan: Scan, match: Match, features: Struct) -> float:
    """For everyday words that are a listed mishearing or hint: they stay where they suit their neighbours well."""
    words = match.stop - match.first
    odds = LISTED_MISHEARING * words - float(features["heard_left_fit"] + features["heard_right_fit"]) / words
    if words == 1 and _follows_article(scan, match) and scan.heard.facts["alone"][match.first] > _COMMON_WORD:
        odds -= LISTED_MISHEARING + 1
    return min(odds, SURE)


def _follows_article(scan: Scan, match: Match) -> bool:
    """A name seldom does, and a common noun often."""
    return _ARTICLE.search(scan.texts[match.text], max(match.start - _LONGEST_ARTICLE, 0), match.start) is not None


def spare_everyday_words(scan: Scan, rated: Sequence[TermMatch]) -> None:
    """A brand in place of an everyday word misleads more than a missed name does, which the judges cannot know."""
    for term in rated:
        match, features = term.match, term.features
        if features is None or features["heard_capital"] or not features["term_is_name"] or " " in term.replacement:
            continue
        if scan.index.forms.forms["kind"][match.form] >= HINTED or not scan.is_everyday(match):
            continue
        if match.stop - match.first == 1:
            term.odds = min(term.odds, max(float(features["gain"]) + MOST_FAVOUR, 0.0)) - LONE_WORD_HANDICAP
        term.odds -= ARTICLE_HANDICAP * _follows_article(scan, match)


def spare_namesakes(scan: Scan, rated: Sequence[TermMatch]) -> None:
    """A long list has a name like most names, so "Paterson" is seldom its "Patterson" unless the text has both."""
    for term in rated if scan.index.term_count > _LONG_LIST else ():
        if term.features is None or term.features["term_stands"] or term.match.how != BY_SOUND:
            continue
        term.odds -= NAMESAKE_HANDICAP * bool(term.features["heard_capital"])


def favour_garbled(rated: Sequence[TermMatch]) -> None:
    """A long term's sound is often guessed wrong, and a recogniser's non-word is seldom worth keeping."""
    for term in rated:
        if (features := term.features) is not None and features["speech"] and features["term_letters"] >= _LONG_TERM:
            is_garbled = features["heard_unknown"] and not features["heard_capital"] and not features["heard_listed"]
            term.odds += GARBLED_BONUS * bool(is_garbled)


def doubtful(rated: Sequence[TermMatch]) -> list[TermMatch]:
    return [each for each in rated if each.features is not None and DOUBT[0] < each.odds < DOUBT[1]]


def add_second_opinion(scan: Scan, rated: Sequence[TermMatch], ask: Ask) -> None:
    if asked := doubtful(rated):
        logits = judge("neural").logits(neural_features(scan, asked, ask))
        for term, odds in zip(asked, logits[:, 0].tolist(), strict=True):
            term.odds = odds


def neural_features(scan: Scan, rated: Sequence[TermMatch], ask: Ask) -> Array:
    """float32 (rated, NEURAL_FEATURES). Among words without capitals, the term is tried without them too."""
    trials = []
    for term in rated:
        match = term.match
        nearby = scan.texts[match.text][max(match.start - 100, 0) : match.end + 50]
        trials.append(TermMatch(match, term.replacement.lower() if nearby.islower() else term.replacement, 0.0))
    first = [(each.odds, *(each.features[name] for name in _KEPT)) for each in rated if each.features is not None]
    return np.hstack([first, as_matrix(gains_of(scan, trials, ask)).clip(-60, 30)]).astype(np.float32)


def gains_of(scan: Scan, rated: Sequence[TermMatch], ask: Ask) -> Array:
    """A GAIN_ROW for each."""
    numbers, changes = defaultdict(list), defaultdict(list)
    for number, term in enumerate(rated):
        numbers[term.match.text].append(number)
        changes[term.match.text].append(Patch(term.match.start, term.match.end, term.replacement))
    answers = ask([Question(scan.texts[text], trials) for text, trials in changes.items()])
    gains = np.zeros(len(rated), GAIN_ROW)
    gains[np.concatenate(list(numbers.values()))] = np.concatenate(answers)
    return gains
