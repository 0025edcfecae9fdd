"""A profile as the pipeline asks it: its producers, and what it says of everybody's proposals."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rescorer.glossary.glossary import Glossary
from rescorer.judging.proposals import GLOSSARY, PROFILE, VOUCHED, Proposal, Proposals
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import KNOWN
from rescorer.profiles.changes import MISHEARINGS, STYLE, Change, Tally
from rescorer.profiles.expected import Expected
from rescorer.profiles.phrases import Phrase, PhraseFinder, Words, neighbours, phrase_of
from rescorer.profiles.rules import Rules, learned_rules, own_rules

if TYPE_CHECKING:
    from rescorer.profiles.profile import Profile

_UNSEEN = 0.5  # added to both counts of an edit that was turned down
_NEARBY = 200  # characters in which a forbidden phrase is looked for


class Advice:
    def __init__(self, profile: "Profile") -> None:
        self._profile, self._own_terms = profile, profile.terms
        self.always = Rules(own_rules(profile.always))
        mishearings = learned_rules(profile.mishearings, MISHEARINGS)
        self.learned = Rules([*mishearings, *learned_rules(profile.style, STYLE)])
        self.expected = Expected(profile)
        self._never = defaultdict[Phrase, list[Change]](list)
        for change in profile.never:
            self._never[phrase_of(change.old)].append(change)
        self._forbidden = PhraseFinder(self._never)
        self._turned_down = defaultdict[Phrase, dict[Change, Tally]](dict)
        for change, tally in profile.turned_down.items():
            self._turned_down[phrase_of(change.old)][change] = tally
        self._with_glossary: tuple[Glossary | None, Glossary | None] | None = None

    def glossary_with(self, glossary: Glossary | None) -> Glossary | None:
        """The user's glossary, and the terms that they wrote into the profile."""
        if not self._own_terms:
            return glossary
        joined = self._with_glossary
        if joined is None or joined[0] is not glossary:
            joined = self._with_glossary = glossary, Glossary([*(glossary or ()), *self._own_terms])
        return joined[1]

    def favoured(self, glossary: Glossary | None) -> Glossary:
        """The terms to prefer among rival readings: the user's, and the names and jargon that were learned."""
        return Glossary([*(glossary or ()), *self._own_terms, *self.expected.special])

    @cached_property
    def house_style(self) -> "Advice":
        """Only the rules on how to write words that were heard right."""
        own = self._profile
        return type(own)(always=own.always, never=own.never, style=own.style).advice

    @cached_property
    def _jargon(self) -> frozenset[Phrase]:
        """The documents' words that no list has."""
        words = list(+self.expected.uses)
        flags = english_lexicon().flags(words).tolist()
        return frozenset((word,) for word, own in zip(words, flags, strict=True) if not own & KNOWN)

    def reweighed(self, proposals: Proposals, texts: Sequence[str]) -> Proposals:
        """Without what is forbidden, and with lower odds for what was turned down."""
        if not (self._never or self._turned_down or self._jargon) or not len(proposals.rows):
            return proposals
        rows, shift = proposals.rows.copy(), np.zeros(len(proposals.rows))
        olds = (phrase_of(texts[text][start:end]) for text, start, end in rows[["text", "start", "end"]].tolist())
        named = np.flatnonzero([bool(self._never) or old in self._turned_down or old in self._jargon for old in olds])
        shift[named] = [self._shift(each, texts[each.text]) for each in proposals.spelled(named, texts)]
        rows["log_odds"] += shift
        rows["still_wrong"] += shift
        return proposals._replace(rows=rows[np.isfinite(shift)])

    def _shift(self, proposal: Proposal, text: str) -> float:
        if self._never and self._is_forbidden(proposal, text):
            return -math.inf
        old = phrase_of(text[proposal.start : proposal.end])
        if proposal.basis == VOUCHED or proposal.kind == PROFILE:
            return 0.0
        if proposal.kind != GLOSSARY and old in self._jargon:
            return -math.inf
        if old not in self._turned_down:
            return 0.0
        new, around = phrase_of(proposal.replacement), neighbours(text, proposal.start, proposal.end)
        made = kept = 0
        for change, tally in self._turned_down[old].items():
            # A word that no dictionary has was kept for its own sake, whatever was offered in its place.
            if phrase_of(change.new) == new or _is_unlisted(old):
                if tally.kept > tally.made and change.has_context and change.suits(*around):
                    return -math.inf
                made, kept = made + tally.made, kept + tally.kept
        if kept <= made:
            return 0.0
        return -math.inf if _is_unlisted(old) and not made else math.log((made + _UNSEEN) / (kept + _UNSEEN))

    def _is_forbidden(self, proposal: Proposal, text: str) -> bool:
        begin, new = max(proposal.start - _NEARBY, 0), phrase_of(proposal.replacement)
        around = neighbours(text, proposal.start, proposal.end)
        brought = " ".join(word for word in new if word not in phrase_of(text[proposal.start : proposal.end]))
        for change in self._never.get((), ()):
            banned = f" {' '.join(phrase_of(change.new))} "
            if banned in f" {brought} " and change.suits(*around):
                return True
        words = Words.of(text[begin : proposal.end + _NEARBY])
        for old, first, stop in self._forbidden.find(words.keys):
            start, end = (begin + offset for offset in words.span(first, stop))
            if start < proposal.end and proposal.start < end:
                result = phrase_of(text[start : proposal.start] + proposal.replacement + text[proposal.end : end])
                suited = (change for change in self._never[old] if change.suits(*neighbours(text, start, end)))
                if any(not change.new or phrase_of(change.new) == result for change in suited):
                    return True
        return False


def _is_unlisted(phrase: Phrase) -> bool:
    return len(phrase) == 1 and not english_lexicon().flags(phrase)[0] & KNOWN
