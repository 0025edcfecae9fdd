"""From the corrector's candidates for a file to its alerts, with the tree's evidence counted.

The shifts are log odds. They were set by reading findings in Swift's proposals and in Python packages.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz.distance import OSA

from rescorer.checking.alerts import UNSURE, Alert
from rescorer.checking.evidence import Evidence, is_inner_slip
from rescorer.checking.settings import UNKNOWN
from rescorer.checking.vocabulary import SEVERAL_FILES
from rescorer.judging.choice import log_odds_of, probability
from rescorer.markup.prose import Prose
from rescorer.text.casing import match_case
from rescorer.text.edits import Edit

_KNOWN_MISSPELLING = 2.0
_USED_ONCE = 0.7
_FIX_IS_USED, _FIX_IS_COMMON = 0.5, 0.5
_REPEATED, _MANY_USES = -1.5, 4
_DERIVED = -1.5  # a word of the project's with an ending or a prefix, or with a letter before it
_DIALECT = -6.0  # the lists lack the British forms of new words, such as "deserialise"
_COINED = -4.0  # the same, from a word that no list has; or as in "exec'ed"
_NAME = -1.0
_COMPOUND = -0.5
_INNER_SLIP = 1.2
_SHORT_AND_REPEATED, _SHORT = -1.5, 5  # mostly an abbreviation or a name
_APOSTROPHE_HABIT = 1.5  # who drops an apostrophe, or writes "it's" for "its", does so in otherwise clean text
_FIRST_SHARE, _AGREED, _AGREED_NON_WORD = 0.5, 1.3, 0.8
_CLEAR_LEAD = 0.7  # the best fix's share of a place's confidence, for it to be made unasked
_REACH = 30_000  # characters on either side
_MOST_SURE = 0.999
_MOST_SUGGESTIONS = 4

_USERS_KINDS = ("glossary", "profile")
_OFTEN_CONFUSED = re.compile("(?:it|let)['’]?s")
_BRITISH_ENDING = re.compile("is(?=(?:e[drs]?|ers|ing|ations?|able)$)")
_CODE_AS_VERB = re.compile("['’](?:ed|ing|th)$")
_IN_MID_SENTENCE, _NAME_REACH = re.compile(r"(?:\b[a-z]+|[,;])\s\(?\Z"), 30
_PREFIX = re.compile("sub|non|un|re|pre|post|multi|inter|super|de")
_ENDING = re.compile(r"(?:e?s|e?d|ing|e?rs?|ly|able|ize[ds]?|ness)$")
_DOUBLED = re.compile(r"(.)\1")


class Scales:
    """Weighs the places of one file. Edits count in the prose's text."""

    def __init__(self, prose: Prose, evidence: Evidence) -> None:
        self._prose, self._evidence = prose, evidence

    def places(self, candidates: Iterable[Edit]) -> list[tuple[float, list[Edit]]]:
        """For each span, the probability that it is wrong, and its edits with the best first."""
        is_own = self._evidence.is_own
        kept = (edit for edit in candidates if edit.kind in _USERS_KINDS or not is_own(edit.original))
        return [(self._wrongness(rivals), rivals) for rivals in _by_span(kept).values()]

    def alerts(self, candidates: Iterable[Edit], slips: Iterable[Edit], least: float) -> list[Alert]:
        """`slips` are the edits of `Evidence.slips`, which speak where the corrector is unsure."""
        slip_at = {slip.start: slip for slip in slips if self._uses(slip) < _MANY_USES}
        found = []
        for wrongness, rivals in self.places(candidates):
            slip = slip_at.get(rivals[0].start)
            if wrongness >= least:
                found.append(self._alert(wrongness, rivals, slip))
        found.sort(key=lambda alert: -alert.edit.confidence)
        found += [Alert(slip, (slip.replacement,)) for slip in slip_at.values() if slip.confidence >= least]
        return apart(found)

    def _alert(self, wrongness: float, rivals: list[Edit], slip: Edit | None) -> Alert:
        best, suggestions = rivals[0], [self._evidence.usual(rival.replacement) for rival in rivals]
        is_clear = best.confidence >= _CLEAR_LEAD * sum(rival.confidence for rival in rivals)
        if slip is not None and slip.end == best.end:
            is_clear = slip.replacement == best.replacement or best.confidence >= slip.confidence
            suggestions.insert(int(is_clear), slip.replacement)
        elif best.confidence < 0.5 and OSA.distance(best.original, best.replacement) > 1:
            is_clear = False
        suggestions = list(dict.fromkeys(suggestions))[:_MOST_SUGGESTIONS]
        kind = UNKNOWN if best.kind == "spelling" and not is_clear else best.kind
        edit = replace(best, replacement=suggestions[0], confidence=wrongness, kind=kind)
        return Alert(edit, tuple(suggestions), None if is_clear else UNSURE)

    def _wrongness(self, rivals: Sequence[Edit]) -> float:
        best = rivals[0]
        is_non_word = best.kind == "spelling"
        total = sum(rival.confidence for rival in rivals) if is_non_word else best.confidence
        return probability(_odds(total) + self._shift(best))

    def _shift(self, edit: Edit) -> float:
        evidence, word = self._evidence, edit.original.lower()
        if evidence.is_misspelling(word):
            is_term = len(word) <= _SHORT and self._uses(edit) >= _MANY_USES
            return _REPEATED if is_term else _KNOWN_MISSPELLING
        if edit.kind == "merge" or (edit.kind == "split" and evidence.is_unlisted(word)):
            return _COMPOUND
        if edit.kind == "apostrophe":
            return _APOSTROPHE_HABIT * bool(evidence.is_unlisted(word) or _OFTEN_CONFUSED.fullmatch(word))
        if edit.kind != "spelling":
            return 0.0
        fix, uses = edit.replacement.lower(), self._uses(edit)
        if uses >= _MANY_USES:
            return _REPEATED
        if _BRITISH_ENDING.sub("iz", word) == fix:
            return _DIALECT
        if _CODE_AS_VERB.search(word):
            return _COINED
        if stems := self._stems(word, fix):
            return _COINED if any(map(evidence.is_own, stems)) else _DERIVED
        if self._is_name(edit) and not evidence.is_own(fix):
            return _NAME
        is_alone, files = uses == 1 and evidence.files(word) <= 1, evidence.files(fix)
        shift = _USED_ONCE * is_alone + _FIX_IS_USED * (files > 0) + _FIX_IS_COMMON * (files >= SEVERAL_FILES)
        if is_inner_slip(word, fix):
            return shift + _INNER_SLIP
        return shift + _SHORT_AND_REPEATED * (len(word) <= _SHORT and not is_alone)

    def _stems(self, word: str, fix: str) -> list[str]:
        """The project's words that this one could be made from."""
        if _DOUBLED.sub(r"\1", word) == _DOUBLED.sub(r"\1", fix):  # "defered" has its stem, but a rule goes first
            return []
        evidence, ending, prefix = self._evidence, _ENDING.search(word), _PREFIX.match(word)
        stem = word[: ending.start()] if ending else ""
        stems = [stem, stem + "e"] if stem and not stem.endswith("y") else []
        if prefix and len(word) - prefix.end() > 3:
            stems.append(word[prefix.end() :])
        used = [one for one in stems if evidence.files(one) >= SEVERAL_FILES and not evidence.is_misspelling(one)]
        return used + [fix] * (word[1:] == fix)

    def _is_name(self, edit: Edit) -> bool:
        """A capital that no sentence or title explains."""
        before = self._prose.text[max(edit.start - _NAME_REACH, 0) : edit.start]
        return edit.original[0].isupper() and _IN_MID_SENTENCE.search(before) is not None

    def _uses(self, edit: Edit) -> int:
        """Of its word in this part of the file, code included, up to `_MANY_USES`."""
        at, word = self._prose.pieces.source_offset(edit.start), edit.original.lower()
        near, uses, start = self._prose.source[max(at - _REACH, 0) : at + _REACH].lower(), 0, -1
        while uses < _MANY_USES and (start := near.find(word, start + 1)) >= 0:
            end = start + len(word)
            uses += not near[start - 1 : start].isalpha() and not near[end : end + 1].isalpha()
        return uses


def with_second_opinion(edit: Edit, confidence: float) -> Edit:
    """The two judges err in different places, so together they are surer than the average of both."""
    odds = _FIRST_SHARE * _odds(edit.confidence) + (1 - _FIRST_SHARE) * _odds(confidence)
    return replace(edit, confidence=probability(odds + (_AGREED_NON_WORD if edit.kind == "spelling" else _AGREED)))


def _odds(confidence: float) -> float:
    return log_odds_of(min(max(confidence, 1 - _MOST_SURE), _MOST_SURE))


def unknown_words(strangers: Iterable[tuple[Edit, Sequence[str]]], candidates: Iterable[Edit]) -> list[Alert]:
    """Alerts for words that nothing vouches for, with whatever may have been meant."""
    rivals = _by_span(candidates)
    return [_unknown_word(edit, rivals[edit.start, edit.end], neighbours) for edit, neighbours in strangers]


def _by_span(edits: Iterable[Edit]) -> defaultdict[tuple[int, int], list[Edit]]:
    """The best first."""
    by_span = defaultdict[tuple[int, int], list[Edit]](list)
    for edit in sorted(edits, key=lambda edit: -edit.confidence):
        by_span[edit.start, edit.end].append(edit)
    return by_span


def _unknown_word(edit: Edit, rivals: Sequence[Edit], neighbours: Sequence[str]) -> Alert:
    guesses = [*(one.replacement for one in rivals), *(match_case(word, edit.original) for word in neighbours)]
    suggestions = tuple(dict.fromkeys(guesses))[:_MOST_SUGGESTIONS]
    confidence = min(sum(one.confidence for one in rivals), 1.0)
    return Alert(replace(edit, replacement="".join(suggestions[:1]), confidence=confidence), suggestions, UNSURE)


def apart(alerts: Iterable[Alert]) -> list[Alert]:
    """In order of place, without any that overlaps an earlier one of those given."""
    taken, kept = set[int](), []
    for alert in alerts:
        if taken.isdisjoint(range(alert.edit.start, alert.edit.end)):
            taken.update(range(alert.edit.start, alert.edit.end))
            kept.append(alert)
    return sorted(kept, key=lambda alert: alert.edit.start)
