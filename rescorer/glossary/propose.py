"""The producer of a glossary's edits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median

from rapidfuzz import fuzz, process

from rescorer.glossary.index import HINTED, Index
from rescorer.glossary.judging import (
    SURE,
    Ask,
    Revise,
    TermMatch,
    add_second_opinion,
    favour_garbled,
    gains_of,
    judge,
    judged_matches,
    spare_everyday_words,
    spare_namesakes,
)
from rescorer.glossary.replacement import is_unmistakable, is_vouched, replacement_for, restyled
from rescorer.glossary.scan import Match, Scan
from rescorer.judging.batch import Batch
from rescorer.judging.choice import log_odds_of, probability
from rescorer.judging.neural_gains import neural_gains
from rescorer.judging.proposals import GLOSSARY, JUDGED, NO_PROPOSALS, RULED, VOUCHED, Proposal, Proposals
from rescorer.lexicon.drugs import drug_of
from rescorer.lm.protocol import LanguageModel

# By how many nats the neural model must prefer "Slack" to "slack". A typist's lower case is more often meant.
CAPITAL_HANDICAP = {"speech": 1.0, "typed": 3.0, None: 2.0}
LONGER_TERM_BONUS = 0.7  # log odds for each further word, when rival terms are ranked
_COMMON_WORD = -7.5  # "it" and "us" are too frequent to ask whether each is "IT" or "US"
_LEAST_LIKENESS = 60  # percent of letters
_LEAST_CONFIDENCE, _HIGHEST_ODDS = 0.02, 7.0


def propose_terms(
    batch: Batch, index: Index, neural: LanguageModel | None, threads: int | None, revise: Revise | None = None
) -> tuple[Proposals, list[tuple[int, int, int]]]:
    """The proposals, and the (text, start, end) where a term stands already, in whatever case."""
    if not index.entries or not len(batch.tokenized.tokens):
        return NO_PROPOSALS, []
    scan = Scan(batch, index)
    rated, everyday, standing = judged_matches(scan, judge("fast"), revise), list[TermMatch](), []
    for match, replacement in _standing_terms(scan, everyday_too=neural is not None):
        standing.append((match.text, match.start, match.end))
        if replacement:
            (everyday if _is_everyday_term(index, match) else rated).append(TermMatch(match, replacement, SURE))
    rated = [term for term in rated if not _is_nearer_another_drug(scan, term)]
    spare_everyday_words(scan, rated)
    spare_namesakes(scan, rated)
    favour_garbled(rated)
    if neural is not None:
        ask = partial(neural_gains, neural, threads=threads)
        add_second_opinion(scan, rated, ask)
        rated += _as_names(scan, everyday, ask)
    _agree_on_repeats(scan, rated)
    return Proposals.of(_sharing_chances(scan, rated)), standing


def exact_terms(texts: Sequence[str], index: Index) -> list[list[tuple[int, int, str]]]:
    """See `Glossary.find`."""
    scan = Scan(Batch.of(texts), index)
    found = _standing_terms(scan, everyday_too=False)
    for match in scan.spelled_out(scan.exact):
        if is_unmistakable(scan, match) and (written := replacement_for(scan, match)):
            found.append((match, written))
    terms, done = [list[tuple[int, int, str]]() for _ in texts], 0
    for match, written in sorted(found, key=lambda item: (item[0].first, -item[0].stop)):
        if match.first >= done:
            terms[match.text].append((match.start, match.end, written or texts[match.text][match.start : match.end]))
            done = match.stop
    return terms


def _standing_terms(scan: Scan, *, everyday_too: bool) -> list[tuple[Match, str | None]]:
    """Each outermost term that is there word for word, and how the glossary would write it otherwise."""
    found: dict[int, tuple[Match, str | None]] = {}
    for match in scan.spelled_out(scan.outermost_standing()):
        match = (match.entry in scan.index.symbolic and scan.with_symbols(match)) or match
        replacement = restyled(scan, match) if everyday_too or not _is_everyday_term(scan.index, match) else None
        # Of terms that differ in case or symbols alone, the one that needs no change is meant.
        if match.first not in found or replacement is None:
            found[match.first] = match, replacement
    return list(found.values())


def _is_everyday_term(index: Index, match: Match) -> bool:
    """ ".net" is not, since it stands only with its dot."""
    return index.ordinary[match.entry] and match.entry not in index.symbolic


def _is_nearer_another_drug(scan: Scan, term: TermMatch) -> bool:
    """The guards know every drug, but only its near misses. A word may be too garbled for them, as "iprofess" is."""
    match, index = term.match, scan.index
    if term.features is None or not term.features["heard_unknown"] or not index.drugs:
        return False
    if index.forms.forms["kind"][match.form] >= HINTED:
        return False
    heard, own = scan.texts[match.text][match.start : match.end].lower(), index.entries[match.entry].written.lower()
    nearest, likeness, _ = process.extractOne(heard, index.drugs, scorer=fuzz.ratio) or (own, 0, 0)
    return likeness > max(fuzz.ratio(heard, own), _LEAST_LIKENESS) and drug_of(nearest) != drug_of(own)


def _as_names(scan: Scan, everyday: Sequence[TermMatch], ask: Ask) -> list[TermMatch]:
    """Everyday words that lack only a term's capitals, with the odds that they are the term here."""
    names = [
        each
        for each in everyday
        if each.replacement.lower() == scan.texts[each.match.text][each.match.start : each.match.end].lower()
        and scan.heard.facts["alone"][each.match.first : each.match.stop].sum() < _COMMON_WORD
    ]
    for term, gains in zip(names, gains_of(scan, names, ask) if names else (), strict=True):
        term.odds = float(gains["neural_gain"]) - CAPITAL_HANDICAP[scan.hints[term.match.text].source]
    return names


def _agree_on_repeats(scan: Scan, rated: Sequence[TermMatch]) -> None:
    """A name that a text spells one way throughout is one name, so all its places get their median odds.

    Everyday words in lower case are judged one by one: "next year" may be "NextEra" here and not in the next sentence.
    """
    places = defaultdict(list)
    for term in rated:
        match = term.match
        if term.features is not None:
            heard = scan.texts[match.text][match.start : match.end - match.suffix]
            places[match.text, match.entry, heard].append(term)
    for (_, _, heard), same in places.items():
        if len(same) > 1 and (heard.istitle() or not scan.is_everyday(same[0].match)):
            odds = median(term.odds for term in same)
            for term in same:
                term.odds = odds


def _sharing_chances(scan: Scan, rated: Sequence[TermMatch]) -> Iterator[Proposal]:
    """Rivals for the same words share what probability the better ones leave."""

    def rank(term: TermMatch) -> tuple[float, float]:
        further = term.replacement.count(" ") if term.odds > 0 else 0
        return min(term.odds, SURE) + LONGER_TERM_BONUS * further, term.odds + len(term.replacement)

    spent = defaultdict[int, float](float)
    for term in sorted(rated, key=rank, reverse=True):
        match, tokens = term.match, range(term.match.first, term.match.stop)
        confidence = min(probability(min(term.odds, _HIGHEST_ODDS)), 1 - max(spent[token] for token in tokens))
        for token in tokens:
            spent[token] += confidence
        if confidence > _LEAST_CONFIDENCE and term.replacement != scan.texts[match.text][match.start : match.end]:
            basis = VOUCHED if is_vouched(scan, match) else RULED if term.features is None else JUDGED
            yield Proposal(
                match.text, match.start, match.end, term.replacement, GLOSSARY, log_odds_of(confidence), basis
            )
