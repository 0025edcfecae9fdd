"""The words that a profile's documents lead us to expect: a glossary whose terms count by how often they were used."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.glossary.glossary import Glossary
from rescorer.glossary.propose import propose_terms
from rescorer.glossary.scan import Scan
from rescorer.glossary.terms import Term, usable_terms
from rescorer.glossary.words import is_ordinary
from rescorer.judging.batch import Batch
from rescorer.judging.network import Judge, as_matrix, feature_row, load_judge
from rescorer.judging.proposals import Proposal, Proposals
from rescorer.kernels import Array
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import IN_DICTIONARY, NAME, VALID
from rescorer.lm.protocol import LanguageModel
from rescorer.profiles.phrases import neighbours
from rescorer.text.words import fold

if TYPE_CHECKING:
    from rescorer.profiles.profile import Profile

JUDGE_FILE, JUDGE_NAME = BUILT_IN / "english.profile.bin", "expected"
# Few features, since a richer judge learns the habits of its training texts, and does worse on others.
_KEPT = ("recurs", "sound_share", "letter_share", "speech")
FEATURES = ("odds", "term_uses", "term_rate", "left_neighbour", "right_neighbour", "everyday", *_KEPT)
_ROW = feature_row(FEATURES)
_TERM = np.dtype([("uses", "f8"), ("is_plain", "?"), ("first_word", "O"), ("last_word", "O")])

MOST_TERMS = 3_000  # the ones that stand out most; a longer list is searched less widely
LEAST_REVISED = -8.0  # the glossary's log odds
_LEAST_LIFT = 3.0  # nats by which a dictionary word must be likelier in the documents than in the language
_COMMON_WORD, _SELDOM_WORD, _RARE_WORD, _UNKNOWN_WORD = -9.0, -11.5, -15.5, -17.0  # log probabilities
_SHORTEST_WORD = 4
_ENDING = re.compile(r"(?<=\w{3})(?:'s|s|ed|ers?|ing)\Z")
_UNSEEN_NEIGHBOURS = 3
_TELLING_FIT, _MOST_FIT = 3.5, 8.0  # nats
_LEFT, _RIGHT = "{1} {0}", "{0} {1}"  # a word and its neighbour on that side, as a pair
_PLAIN_CAUTION = 0.7  # log odds against a dictionary word: where it is wrong, it misleads, and no reader sees it
_ALSO_USUAL = 0.25  # two words that are used so often for each use of a term are no mishearing of it
_LEAST_TOTAL = 200  # words; a list of names is not a text in which every other word is a name


class Expected:
    """`uses` are by word in lower case."""

    def __init__(self, profile: "Profile") -> None:
        names, jargon, words, self._pairs = profile.names, profile.jargon, profile.words, profile.pairs
        self.uses = Counter[str]()
        for word, uses in (*names.items(), *jargon.items(), *words.items()):
            self.uses[word.lower()] += uses if " " not in word else 0
        self.total = max(self.uses.total(), _LEAST_TOTAL)
        self._names = frozenset(map(str.lower, names))
        self._plain = frozenset(words)
        self._counts = {**words, **jargon, **names}
        logprobs = english_lexicon().logprobs(list(self._counts))
        lifts = {}
        for (term, uses), logprob in zip(self._counts.items(), logprobs.tolist(), strict=True):
            lift = math.log(max(uses, 1) / self.total) - max(logprob, _UNKNOWN_WORD)
            stands_out = lift > _LEAST_LIFT and -math.inf < logprob < _COMMON_WORD and len(term) >= _SHORTEST_WORD
            is_by_chance = uses == 1 and logprob > _SELDOM_WORD
            if uses and (term not in words or (stands_out and term.isalpha() and not is_by_chance)):
                lifts[term] = lift * uses
        best = sorted(lifts, key=lambda term: (-lifts[term], term))[:MOST_TERMS]
        terms: list[Term] = usable_terms(enumerate(best), "profile", [])
        self.glossary = Glossary(terms)
        self.special = [term.text for term in terms if term.text not in words]

    def propose(
        self, batch: Batch, neural: LanguageModel | None, threads: int | None
    ) -> tuple[Proposals, list[tuple[int, int, int]]]:
        """As a glossary does, but a word that the documents use seldom gives way, and only a name gains capitals."""
        proposals, standing = propose_terms(batch, self.glossary.index, neural, threads, self._revised)
        spelled = proposals.spelled(np.arange(len(proposals.rows)), batch.texts)
        wanted = [self._is_wanted(proposal, batch.texts[proposal.text]) for proposal in spelled]
        return proposals.take(np.flatnonzero(wanted)), standing

    def _is_wanted(self, proposal: Proposal, text: str) -> bool:
        written, original = fold(proposal.replacement), fold(text[proposal.start : proposal.end])
        is_name = written.removesuffix("'s") in self._names
        if written == original:  # one capital in the documents is too little against a word that lists have
            return is_name and (self.uses[written] != 1 or not _is_listed_word(original, proposal.replacement))
        if _is_other_form(original, written) or (not is_name and _is_rare_word(original)):
            return False
        if not self.uses[original]:
            return is_name or self._pairs.get(original, 0) <= _ALSO_USUAL * self.uses[written]
        # Only a telling neighbour overrules the documents' own word, as in "next energy" for "NextEra Energy".
        return is_name and any(
            order.format(original, neighbour) not in self._pairs
            and self._fit([written], [neighbour], order)[0] > _TELLING_FIT
            for neighbour, order in zip(neighbours(text, proposal.start, proposal.end), (_LEFT, _RIGHT), strict=True)
        )

    def _revised(self, scan: Scan, matches: Array, features: Array, odds: Array) -> Array:
        """The glossary's log odds for its matches, with the documents' counts taken into account."""
        rows, revised = np.flatnonzero(odds > LEAST_REVISED), odds.copy()
        if len(rows):
            revised[rows] = judge().logits(self.features(scan, matches[rows], features[rows], odds[rows]))[:, 0]
            revised[rows] -= _PLAIN_CAUTION * self._forms["is_plain"][matches["form"][rows]]
        return revised

    def features(self, scan: Scan, matches: Array, features: Array, odds: Array) -> Array:
        """float32 (matches, FEATURES)."""
        rows, places = np.zeros(len(matches), _ROW), list(scan.spelled_out(matches))
        for name in _KEPT:
            rows[name] = features[name]
        terms = self._forms[matches["form"]]
        rows["odds"], rows["term_uses"] = odds, np.log(terms["uses"])
        rows["term_rate"] = np.log(terms["uses"] / self.total)
        facts = scan.heard.facts
        unusual = np.append(0, np.cumsum(~is_ordinary(facts["kind"], facts["level"])))
        rows["everyday"] = unusual[matches["stop"]] == unusual[matches["first"]]
        stretches = [(own.text, own.start, own.end) for own in places]
        around = {(text, start, end): neighbours(scan.texts[text], start, end) for text, start, end in set(stretches)}
        before, after = zip(*map(around.__getitem__, stretches), strict=True)
        rows["left_neighbour"] = self._fit(terms["first_word"].tolist(), before, _LEFT)
        rows["right_neighbour"] = self._fit(terms["last_word"].tolist(), after, _RIGHT)
        return as_matrix(rows)

    @cached_property
    def _forms(self) -> Array:
        """_TERM records, for each form in the glossary's index."""
        index, records = self.glossary.index, []
        for term in (entry.written for entry in index.entries):
            words, uses = fold(term).split(), max(self._counts.get(term, self.uses[fold(term)]), 1)
            records.append((uses, term in self._plain, words[0], words[-1]))
        forms: Array = np.array(records, _TERM)[index.forms.forms["entry"]]
        return forms

    def _fit(self, words: Sequence[str], beside: Sequence[str], order: str) -> Array:
        """Nats by which each neighbour is likelier next to its word in the documents than it is anywhere."""
        together = np.array([self._pairs.get(pair, 0) for pair in map(order.format, words, beside)], np.float64)
        if met := np.flatnonzero(together).tolist():
            seen = [beside[place] for place in met]
            in_language = np.exp(np.maximum(english_lexicon().logprobs(seen), _UNKNOWN_WORD))
            together[met] /= (in_language + np.array([self.uses[word] for word in seen]) / self.total) / 2
        uses = np.array([self.uses[word] for word in words])
        fit: Array = np.log((together + _UNSEEN_NEIGHBOURS) / (uses + _UNSEEN_NEIGHBOURS))
        return np.minimum(fit, _MOST_FIT)


def _is_other_form(word: str, term: str) -> bool:
    """As "PEP's" is of "PEPs", and "memoized" of "memoizer": the documents may just lack that form."""
    return " " not in word and _ENDING.sub("", word) == _ENDING.sub("", term)


def _is_listed_word(word: str, written: str) -> bool:
    lexicon = english_lexicon()
    return written.istitle() and not lexicon.flags([word])[0] & NAME and bool(lexicon.listed([word])[0])


def _is_rare_word(word: str) -> bool:
    """A recogniser writes such a word only where it heard it well: "hypotonia" is no mishearing of "hypodontia"."""
    lexicon = english_lexicon()
    is_word = lexicon.flags([word])[0] & VALID or lexicon.listed([word])[0] >= IN_DICTIONARY
    return bool(is_word and lexicon.logprobs([word])[0] < _RARE_WORD)


@cache
def judge() -> Judge:
    return load_judge(JUDGE_FILE, JUDGE_NAME, FEATURES)
