"""The words that a profile's documents lead us to expect: a glossary whose terms count by how often they were used."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.glossary.glossary import Glossary
from rescorer.glossary.propose import propose_terms
from rescorer.glossary.scan import Scan
from rescorer.glossary.terms import Term, usable_terms
from rescorer.judging.batch import Batch
from rescorer.judging.network import Judge, as_matrix, feature_row, load_judge
from rescorer.judging.proposals import Proposal, Proposals
from rescorer.kernels import Array
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lm.protocol import LanguageModel
from rescorer.text.words import fold, normalised_words

JUDGE_FILE, JUDGE_NAME = BUILT_IN / "english.profile.bin", "expected"
_KEPT = (
    *("heard_rarest", "heard_unknown", "heard_left_fit", "heard_right_fit", "heard_words", "term_rarest", "term_words"),
    *("term_stands", "recurs", "sound_share", "letter_share", "gain", "same_letters", "speech"),
)
# These count differently where the words that were heard are everyday ones.
_IF_EVERYDAY = ("odds", "recurs", "is_name", "term_uses", "heard_rarest", "heard_used", "sound_share", "same_letters")
FEATURES = (
    *("odds", "term_uses", "term_rate", "is_name", "heard_uses", "heard_rate", "heard_used", "everyday", *_KEPT),
    *(f"everyday_{name}" for name in _IF_EVERYDAY),
)
_ROW = feature_row(FEATURES)

MOST_TERMS = 3_000  # the ones that stand out most; a longer list is searched less widely
LEAST_REVISED = -8.0  # the glossary's log odds
_LEAST_LIFT = 3.0  # nats by which a dictionary word must be likelier in the documents than in the language
_COMMON_WORD, _UNKNOWN_WORD = -9.0, -17.0  # log probabilities
_SHORTEST_WORD = 4
_LEAST_TOTAL = 200  # words; a list of names is not a text in which every other word is a name


class Expected:
    """`uses` are by word in lower case."""

    def __init__(self, names: Mapping[str, int], jargon: Mapping[str, int], words: Mapping[str, int]) -> None:
        self.uses = Counter[str]()
        for word, uses in (*names.items(), *jargon.items(), *words.items()):
            self.uses[word.lower()] += uses if " " not in word else 0
        self.total = max(self.uses.total(), _LEAST_TOTAL)
        self._names = frozenset(map(str.lower, names))
        self._counts = {**words, **jargon, **names}
        logprobs = english_lexicon().logprobs(list(self._counts))
        lifts = {}
        for (term, uses), logprob in zip(self._counts.items(), logprobs.tolist(), strict=True):
            lift = math.log(max(uses, 1) / self.total) - max(logprob, _UNKNOWN_WORD)
            stands_out = lift > _LEAST_LIFT and -math.inf < logprob < _COMMON_WORD and len(term) >= _SHORTEST_WORD
            if uses and (term not in words or (stands_out and term.isalpha())):
                lifts[term] = lift * uses
        best = sorted(lifts, key=lambda term: (-lifts[term], term))[:MOST_TERMS]
        terms: list[Term] = usable_terms(enumerate(best), "profile", [])
        self.glossary = Glossary(terms)
        self.special = [term.text for term in terms if term.text not in words]

    def propose(
        self, batch: Batch, neural: LanguageModel | None, threads: int | None
    ) -> tuple[Proposals, list[tuple[int, int, int]]]:
        """As a glossary does, but a word that the documents use stays, and only a name gains capitals."""
        proposals, standing = propose_terms(batch, self.glossary.index, neural, threads, self._revised)

        def is_wanted(proposal: Proposal) -> bool:
            written, original = (
                fold(proposal.replacement),
                fold(batch.texts[proposal.text][proposal.start : proposal.end]),
            )
            return written.removesuffix("'s") in self._names if written == original else not self.uses[original]

        spelled = proposals.spelled(np.arange(len(proposals.rows)), batch.texts)
        return proposals.take(np.flatnonzero([is_wanted(proposal) for proposal in spelled])), standing

    def _revised(self, scan: Scan, matches: Array, features: Array, odds: Array) -> Array:
        """The glossary's log odds for its matches, with the documents' counts taken into account."""
        rows, revised = np.flatnonzero(odds > LEAST_REVISED), odds.copy()
        if len(rows):
            revised[rows] = judge().logits(self.features(scan, matches[rows], features[rows], odds[rows]))[:, 0]
        return revised

    def features(self, scan: Scan, matches: Array, features: Array, odds: Array) -> Array:
        """float32 (matches, FEATURES)."""
        rows, everyday = np.zeros(len(matches), _ROW), []
        for name in _KEPT:
            rows[name] = features[name]
        term_uses, heard_uses, are_names = [], [], []
        for match in scan.spelled_out(matches):
            term = scan.index.entries[match.entry].written
            heard = set(normalised_words(scan.texts[match.text][match.start : match.end])) - set(term.lower().split())
            term_uses.append(self._counts.get(term, 1))
            heard_uses.append(min((self.uses[word.removesuffix("'s")] for word in heard), default=0))
            everyday.append(scan.is_everyday(match))
            are_names.append(not term.islower())
        rows["odds"], rows["is_name"] = odds, are_names
        rows["term_uses"], rows["heard_uses"] = np.log(term_uses), np.log1p(heard_uses)
        rows["term_rate"] = np.log(np.array(term_uses) / self.total)
        rows["heard_rate"] = np.log(np.array(heard_uses) / self.total + np.exp(features["heard_rarest"]))
        rows["heard_used"], rows["everyday"] = np.array(heard_uses) > 0, everyday
        for name in _IF_EVERYDAY:
            rows[f"everyday_{name}"] = rows["everyday"] * rows[name]
        return as_matrix(rows)


@cache
def judge() -> Judge:
    return load_judge(JUDGE_FILE, JUDGE_NAME, FEATURES)
