"""The changes that editors keep making, and the contexts in which they make them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from rescorer.evaluation.normalisation import FILLERS
from rescorer.learning.alignment import Edited, Region
from rescorer.learning.safety import kind_of_change
from rescorer.learning.vocabulary import may_have_capitals
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import VALID
from rescorer.profiles.changes import MISHEARINGS, STYLE, Change, Tally
from rescorer.profiles.holding import holds, number_styles
from rescorer.profiles.phrases import Phrase, PhraseFinder, Words, opens_sentence, phrase_of
from rescorer.profiles.profile import Profile
from rescorer.profiles.rules import is_part_of_number

LONGEST_CHANGE = 4  # words
_LEAST_IN_CONTEXT = 2  # sightings for which a context is written down
_MOST_KEPT = 4  # keeps for each correction, above which a change is not worth watching


class LearnedChanges(NamedTuple):
    """The profile's earlier counts are included. `refused` recur, but would change what a text says."""

    mishearings: dict[Change, Tally]
    style: dict[Change, Tally]
    refused: list[Change]


def learn_changes(pairs: Sequence[Edited], earlier: Profile) -> LearnedChanges:
    known = {**earlier.mishearings, **earlier.style}
    tallies = _tallies(pairs, _candidates(pairs, known))
    for change, tally in known.items():
        tallies[change.anywhere][change] = tally.plus(tallies[change.anywhere].get(change, Tally()))
    learned: dict[str, dict[Change, Tally]] = {MISHEARINGS: {}, STYLE: {}}
    kinds = dict.fromkeys(_numbers(), STYLE)
    kinds |= {change.anywhere: kind for kind in learned for change in getattr(earlier, kind)}
    refused = []
    for change, own in tallies.items():
        # The kind takes long to tell, so most changes are dropped first.
        if not _worth_keeping(change, own, known, STYLE):
            continue
        if kind := kinds.get(change) or kind_of_change(change.old, change.new):
            learned[kind] |= _worth_keeping(change, own, known, kind)
        elif holds(change, own[change], STYLE):
            refused.append(change)
    rules = {
        change.old: change.new
        for kind, own in learned.items()
        for change, tally in own.items()
        if not change.has_context and holds(change, tally, kind)
    }
    mishearings, style = (
        {change: tally for change, tally in own.items() if not _is_compound(change, rules)} for own in learned.values()
    )
    return LearnedChanges(mishearings, style, [change for change in refused if not _is_compound(change, rules)])


def _candidates(pairs: Sequence[Edited], known: Iterable[Change]) -> list[Change]:
    """Each change that was made on its own at least once, as it was most often written."""
    spellings = defaultdict[tuple[Phrase, Phrase], Counter[str]](Counter)
    for pair in pairs:
        for first, stop, new_first, new_stop in (*_changed(pair), *_capitalised(pair)):
            if pair.old.run_on(first, stop) and pair.new.run_on(new_first, new_stop):
                old, new = tuple(pair.old.keys[first:stop]), tuple(pair.new.keys[new_first:new_stop])
                spellings[old, new][_as_in_mid_sentence(pair.new, new_first, new_stop) if new else ""] += 1
    changes = {key: Change(" ".join(key[0]), forms.most_common(1)[0][0]) for key, forms in spellings.items()}
    changes |= {(phrase_of(change.old), phrase_of(change.new)): change.anywhere for change in known}
    found = set(changes.values())
    # The rest of a range of numbers is counted too, since each that was kept speaks against the style.
    ranges = (group for group in number_styles() if not found.isdisjoint(group))
    return list(dict.fromkeys([*changes.values(), *(change for group in ranges for change in group)]))


def _changed(pair: Edited) -> Iterator[Region]:
    for first, stop, new_first, new_stop in pair.regions:
        if max(stop - first, new_stop - new_first) > LONGEST_CHANGE:
            continue
        while new_stop - new_first > 1 and pair.new.keys[new_first] in FILLERS:
            new_first += 1
        while new_stop - new_first > 1 and pair.new.keys[new_stop - 1] in FILLERS:
            new_stop -= 1
        keys, size = pair.old.keys, stop - first
        if not size:  # an added word is known by the words on both sides
            if (
                first
                and stop < len(keys)
                and pair.partners[first - 1] == new_first - 1
                and pair.partners[stop] == new_stop
            ):
                yield Region(first - 1, stop + 1, new_first - 1, new_stop + 1)
        elif new_first == new_stop and keys[first:stop] == keys[stop : stop + size] and pair.kept(stop, stop + size):
            yield Region(first, stop + size, new_first, new_stop + size)
        elif new_first == new_stop and keys[first:stop] == keys[max(first - size, 0) : first] and new_first >= size:
            yield Region(first - size, stop, new_first - size, new_stop)
        else:
            yield Region(first, stop, new_first, new_stop)
            if size == new_stop - new_first > 1:
                yield from (Region(first + n, first + n + 1, new_first + n, new_first + n + 1) for n in range(size))


def _capitalised(pair: Edited) -> Iterator[Region]:
    if pair.new.text.isupper():
        return
    for word, partner in enumerate(pair.partners):
        if partner is not None and not pair.new.text[slice(*pair.new.spans[partner])].islower():
            written = _as_in_mid_sentence(pair.new, partner, partner + 1)
            is_new = written not in (written.lower(), pair.old.written(word, word + 1).replace("’", "'"))
            if is_new and may_have_capitals(written):
                yield Region(word, word + 1, partner, partner + 1)


def _as_in_mid_sentence(words: Words, first: int, stop: int) -> str:
    written = " ".join(words.written(first, stop).replace("’", "'").split())
    opening = words.written(first, first + 1)
    if written.isupper() and words.written(max(first - 2, 0), min(stop + 2, len(words.keys))).isupper():
        return written.lower() if len(words.keys) > stop - first else written
    is_plain = opening[1:] == opening[1:].lower() and words.keys[first].split("'")[0] != "i"
    if is_plain and not opening.islower() and opens_sentence(words.text, words.spans[first][0]):
        is_word = english_lexicon().flags([words.keys[first].split("-")[0]])[0] & VALID
        return written[0].lower() + written[1:] if is_word or words.keys[first] in FILLERS else written
    return written


def _tallies(pairs: Sequence[Edited], candidates: Sequence[Change]) -> dict[Change, dict[Change, Tally]]:
    """For each candidate, what editors did wherever its old words stood: in all, and next to each neighbour."""
    by_old = defaultdict[Phrase, list[tuple[Change, Phrase]]](list)
    for change in candidates:
        by_old[phrase_of(change.old)].append((change, phrase_of(change.new)))
    finder = PhraseFinder(by_old)
    # Most sightings are keeps, which count against every change of those words, and so are counted once for all.
    keeps = defaultdict[Phrase, Counter[tuple[str, str]]](Counter)
    sightings = defaultdict[Phrase, Counter[tuple[str, str]]](Counter)
    made = defaultdict[Change, Counter[tuple[str, str]]](Counter)
    recased = defaultdict[Change, Counter[tuple[str, str]]](Counter)
    for pair in pairs:
        keys = pair.old.keys
        for old, first, stop in finder.find(keys):
            if not pair.old.run_on(first, stop) or is_part_of_number(pair.old, first, stop):
                continue
            contexts = [("", ""), *((key, "") for key in keys[max(first - 1, 0) : first])]
            contexts += (("", key) for key in keys[stop : stop + 1])
            sightings[old].update(contexts)
            is_kept = pair.kept(first, stop)
            if is_kept:
                keeps[old].update(contexts)
            for change, new in by_old[old]:
                if new == old:
                    if is_kept and _has_capitals(pair, change, first):
                        recased[change].update(contexts)
                elif not is_kept and pair.made(first, stop, new):
                    made[change].update(contexts)
    tallies: dict[Change, dict[Change, Tally]] = {}
    for old, changes in by_old.items():
        for change, new in changes:
            own = recased[change] if new == old else made[change]
            is_usual = own["", ""] > keeps[old]["", ""] or new == old  # only then may it have exceptions
            tallies[change] = {}
            for context in sightings[old] if is_usual else own or [("", "")]:
                kept = keeps[old][context] - (own[context] if new == old else 0)
                other = sightings[old][context] - kept - own[context]
                tallies[change][Change(change.old, change.new, *context)] = Tally(own[context], kept, other)
    return tallies


def _has_capitals(pair: Edited, change: Change, word: int) -> bool:
    partner = pair.became(word, word + 1).start
    return _as_in_mid_sentence(pair.new, partner, partner + 1) == change.new


def _worth_keeping(
    change: Change, tallies: Mapping[Change, Tally], known: Mapping[Change, Tally], kind: str
) -> dict[Change, Tally]:
    """The count in all, and the contexts that go against it; nothing if the change is unlikely ever to hold."""
    whole = tallies.get(change, Tally())
    if holds(change, whole, kind):
        against = (own for own, tally in tallies.items() if tally.kept >= max(_LEAST_IN_CONTEXT, tally.made + 1))
    else:
        against = (own for own, tally in tallies.items() if tally.made >= max(_LEAST_IN_CONTEXT, tally.kept + 1))
    kept = {own: tallies[own] for own in against if own.has_context}
    kept |= {own: tally for own, tally in tallies.items() if own in known}
    if kept or 0 < whole.made * _MOST_KEPT >= whole.kept or (any(whole) and change in _numbers()):
        return {change: whole} | kept
    return {}


def _is_compound(change: Change, rules: Mapping[str, str]) -> bool:
    """Whether the rules for single words make the change anyway, as with "okay okay" to "OK OK"."""
    words = change.old.split()
    return len(words) > 1 and " ".join(rules.get(word, word) for word in words).split() == change.new.split()


@cache
def _numbers() -> frozenset[Change]:
    return frozenset(change for group in number_styles() for change in group)
