"""The producer of a profile's rules: the user's own, and those learned from corrections."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rescorer.glossary.spoken import NUMBER_WORDS
from rescorer.judging.batch import Batch
from rescorer.judging.proposals import PROFILE, RULED, VOUCHED, Proposal, Proposals
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import KNOWN
from rescorer.lm.ngram import NgramModel
from rescorer.profiles.changes import MISHEARINGS, Change, Tally
from rescorer.profiles.holding import by_analogy, holds, log_odds
from rescorer.profiles.phrases import Phrase, PhraseFinder, Words, opens_sentence, phrase_of
from rescorer.text.casing import match_apostrophes
from rescorer.text.edits import Patch
from rescorer.text.tokens import PROTECTED

_CERTAIN = 30.0  # log odds that round to a confidence of 1
_FIT_WEIGHT, _MOST_FIT = 0.4, 0.5  # a context may speak against a mishearing at any length, but only a little for it
_NEARBY = 60  # characters that tell the case, the apostrophes and the n-gram model's view
_SHOUTED_LETTERS = 8

_PROSE_BEFORE = re.compile(r"""(?:\A|\s|[—–>…]|\.\.)["'“‘(\[*_]*\Z""")
_PROSE_AFTER = re.compile(r"""[.,;:!?"'”’)\]*_…%-]*(?:\Z|\s|[—–<])""")
_PART_OF_NUMBER = NUMBER_WORDS | {"point", "oh"}
_LINE_END = re.compile(r"[ \t]*\r?\n[ \t]*")
_NEXT_WORD = re.compile(r",?[ \t]+(\w+)")
_CLOSING = re.compile(r"[.!?…]+[ \t]+(\w+)")
_LEADING = re.compile(r"(?<=\w),?[ \t]+\Z")


class Rule(NamedTuple):
    """A learned rule that does not hold may still be an exception, in its context, to one that does."""

    change: Change
    log_odds: float
    basis: int
    holds: bool = True
    is_mishearing: bool = False


def own_rules(changes: Iterable[Change]) -> Iterator[Rule]:
    return (Rule(change, _CERTAIN, VOUCHED) for change in changes)


def learned_rules(tallies: Mapping[Change, Tally], kind: str) -> Iterator[Rule]:
    for change, tally in (*tallies.items(), *by_analogy(tallies)):
        if holds(change, tally, kind):
            yield Rule(change, log_odds(change, tally, kind), RULED, is_mishearing=kind == MISHEARINGS)
        elif change.has_context and tally.kept > tally.made:
            yield Rule(change, log_odds(change, tally, kind), RULED, holds=False)


class Rules:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules: dict[Phrase, list[Rule]] = defaultdict(list)
        for rule in sorted(rules, key=lambda rule: (-rule.log_odds, not rule.change.has_context)):
            self._rules[phrase_of(rule.change.old)].append(rule)
        self._finder = PhraseFinder(old for old, own in self._rules.items() if any(rule.holds for rule in own))
        written = {phrase_of(rule.change.new) for own in self._rules.values() for rule in own if rule.holds}
        self._written = PhraseFinder(new for new in written if not all(english_lexicon().flags(new) & KNOWN))

    def __bool__(self) -> bool:
        return bool(self._finder)

    def propose(self, batch: Batch, model: NgramModel) -> tuple[Proposals, list[tuple[int, int, int]]]:
        """The proposals, and the (text, start, end) of unusual words that stand as a rule would write them."""
        read = list(map(Words.of, batch.texts))
        found = (
            (number, words, match) for number, words in enumerate(read) for match in self._written.find(words.keys)
        )
        standing = [(number, *words.span(first, stop)) for number, words, (_, first, stop) in found]
        return Proposals.of(self._proposals(batch, read, model)), standing

    def _proposals(self, batch: Batch, read: Sequence[Words], model: NgramModel) -> Iterator[Proposal]:
        """From left to right, the longest phrase first."""
        for number, words in enumerate(read):
            text, done, digits_end, opening, found = words.text, 0, -1, 0, list[Proposal]()
            for old, first, stop in self._finder.find(words.keys):
                if words.spans[first][0] < done or (rule := self._rule_for(old, words, first, stop)) is None:
                    continue
                if (patch := patch_for(rule.change, words, first, stop)) is None or patch.start < done:
                    continue
                # The sign needs digits before it, which the last edit may have written.
                has_digits = patch.start == digits_end or text[patch.start - 1 : patch.start].isdigit()
                if patch.replacement.startswith("%") and not has_digits:
                    continue
                if not _is_editable(batch, number, *words.span(first, stop)):
                    continue
                odds = rule.log_odds + (_fit(text, patch, model) if rule.is_mishearing else 0.0)
                if not (found and min(odds, found[-1].log_odds) > 0 and patch.start < found[-1].end):
                    opening = patch.start
                elif patch.start == words.spans[first][0]:  # the last edit drops a word, and hands its capital on
                    patch = _with_capital(patch, opening, words, stop)
                    found[-1] = found[-1]._replace(end=patch.start, replacement="")
                else:
                    continue
                done = words.spans[stop - 1][1] if odds > 0 else done
                digits_end = patch.end if odds > 0 and patch.replacement[-1:].isdigit() else -1
                if patch.replacement != text[patch.start : patch.end]:
                    found.append(Proposal(number, *patch, PROFILE, odds, rule.basis))
            yield from found

    def _rule_for(self, old: Phrase, words: Words, first: int, stop: int) -> Rule | None:
        previous, following = "".join(words.keys[max(first - 1, 0) : first]), "".join(words.keys[stop : stop + 1])
        suited = [rule for rule in self._rules[old] if rule.change.suits(previous, following)]
        excepted = {rule.change.new for rule in suited if not rule.holds}
        for rule in suited:
            if rule.change.new in excepted:
                continue
            if rule.basis != VOUCHED and is_part_of_number(words, first, stop):
                return None
            if words.run_on(first, stop) or words.written(first, stop).lower() == rule.change.old.lower():
                return rule
        return None


def is_part_of_number(words: Words, first: int, stop: int) -> bool:
    """As "twenty" in "twenty one", where a rule for the word alone would give another number."""

    def joins(word: int) -> bool:
        pair = words.keys[word - 1 : word + 1] if word else ()
        are_numbers = len(pair) == 2 and all(key in _PART_OF_NUMBER or key[0].isdigit() for key in pair)
        return are_numbers and words.run_on(word - 1, word + 1)

    return joins(first) or joins(stop)


def patch_for(change: Change, words: Words, first: int, stop: int) -> Patch | None:
    """The change in the look of the text around it, or None where it cannot be made."""
    text, (start, end) = words.text, words.span(first, stop)
    old, new = phrase_of(change.old), phrase_of(change.new)
    if not change.new:
        return _dropping(text, start, end)
    nearby, original = text[max(start - _NEARBY, 0) : end + _NEARBY], text[start:end]
    replacement = match_apostrophes(change.new, nearby)
    if nearby.isupper() and sum(map(str.isalpha, nearby)) > _SHOUTED_LETTERS:
        replacement = replacement.upper()
    elif replacement.split()[0].islower():
        opens = opens_sentence(text, start) and (
            original[0].isupper() or (original[0].isdigit() and not nearby.islower())
        )
        if opens or (original.split()[0].istitle() and old[0] != "i" and old[:1] != new[:1] and old[0][:2] != "i'"):
            replacement = replacement[0].upper() + replacement[1:]
    if line_end := _LINE_END.search(original):
        if " " not in replacement:
            return None
        replacement = replacement.replace(" ", line_end[0], 1)
    if replacement[0] == "%":
        return Patch(start - (text[start - 1 : start] == " "), end, replacement)
    return Patch(start, end, " " * (original[0] == "%" and text[start - 1 : start].isdigit()) + replacement)


def _dropping(text: str, start: int, end: int) -> Patch | None:
    """Words go with their comma, and hand their capital on. The last words of a text or line stay."""
    opens = opens_sentence(text, start)
    if following := _NEXT_WORD.match(text, end) or (opens and _CLOSING.match(text, end)) or None:
        word = following[1]
        if opens and text[start].isupper() and word.islower():
            return Patch(start, following.end(), word[0].upper() + word[1:])
        return Patch(start, following.start(1), "")
    leading = _LEADING.search(text, max(start - _NEARBY, 0), start)
    return leading and Patch(leading.start(), end, "")


def _with_capital(patch: Patch, opening: int, words: Words, stop: int) -> Patch:
    """The patch of words that a dropped one, at `opening`, would have handed its capital to."""
    if patch.replacement:
        new = patch.replacement
        return patch._replace(replacement=new[0].upper() + new[1:]) if new.split()[0].islower() else patch
    return (_dropping(words.text, opening, words.spans[stop - 1][1]) or patch)._replace(start=patch.start)


def _is_editable(batch: Batch, number: int, start: int, end: int) -> bool:
    """Whether the words are prose, and no earlier producer has claimed them."""
    text, tokenized = batch.texts[number], batch.tokenized
    if text[start] != "%" and not _PROSE_BEFORE.search(text, max(start - _NEARBY, 0), start):
        return False
    offset = int(tokenized.text_offsets[number])
    seen = tokenized.characters[offset + start : offset + end].tobytes()  # markup is blotted out there
    if seen != text[start:end].encode("utf-32-le", "surrogatepass") or not _PROSE_AFTER.match(text, end):
        return False
    tokens = tokenized.tokens[tokenized.text_tokens[number] : tokenized.text_tokens[number + 1]]
    first = bisect_left(tokens["start"], offset + start)
    return not any(flags & PROTECTED for flags in tokens["flags"][first : bisect_left(tokens["start"], offset + end)])


def _fit(text: str, patch: Patch, model: NgramModel) -> float:
    """Log odds for how much better the new words suit their neighbours than the old ones, frequency aside."""
    readings = [text[patch.start : patch.end], patch.replacement]
    before, after = text[max(patch.start - _NEARBY, 0) : patch.start], text[patch.end : patch.end + _NEARBY]
    old, new = model.score([reading + after for reading in readings], before, end=False) - model.score(
        readings, "<unk>", end=False
    )
    return min(_FIT_WEIGHT * (new - old), _MOST_FIT) if math.isfinite(new - old) else 0.0
