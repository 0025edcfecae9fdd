"""A glossary in arrays: every form of every term, findable by its letters and by its sound."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rescorer.glossary.entries import TermEntry, entries_of
from rescorer.glossary.spoken import SPOKEN_SYMBOL, spoken_forms
from rescorer.glossary.terms import Term
from rescorer.glossary.words import SpokenWords, is_ordinary, read_words
from rescorer.kernels import Array, read_only
from rescorer.lexicon.drugs import are_drugs
from rescorer.lexicon.phones import LAST_VOWEL, PHONES, phone_costs
from rescorer.lexicon.tables import SOUND_CLASSES
from rescorer.text.tokens import tokenize
from rescorer.text.trie import Trie, build_trie

WRITTEN, SPOKEN, HINTED, MISHEARD = range(4)
LANES = 16  # the first search compares this many phones of a form, one to a bit
LONGEST_FORM = 48  # in phones; a longer one is found by its letters alone
PADDING = 16  # spare rows, so that the search can run in whole vectors
NEAR_COST = 3.15
SHELVED_FROM = 3000  # this many forms are sorted onto shelves by their first consonant
SHELVES = int(SOUND_CLASSES.max()) + 1

# Form number n is entry n as written, and the other forms come after those.
FORM = np.dtype(
    [
        ("first", "i4"),  # its words
        ("stop", "i4"),
        ("entry", "i4"),
        ("same_key", "i4"),  # the next form with the same letters, or -1
        ("kind", "u1"),
        ("part", "?"),  # these three describe an entry: one word of a longer term, with a capital, a known drug
        ("named", "?"),
        ("drug", "?"),
    ]
)


class Forms(NamedTuple):
    forms: Array  # FORM records
    words: SpokenWords
    trie: Trie  # letters, without apostrophes or breaks, to the first such form


class SoundRows(NamedTuple):
    """The forms in order of shelf and length, laid out so that one heard phone meets many in each instruction."""

    masks: Array  # uint16 [heard phone, row]: the places in the form where that phone may have been meant
    forms: Array  # int64 [row]
    lengths: Array  # int16 [row]
    starts: Array  # int64 [shelf, length]: the first row that is at least so long


@dataclass(frozen=True, eq=False)
class Index:
    entries: list[TermEntry]
    ordinary: list[bool]  # for each entry, whether it is made of everyday words
    symbolic: frozenset[int]  # the entries with a symbol that is said, as in "C++"
    keys: list[bytes]  # for each form
    spellings: list[str]
    forms: Forms
    rows: SoundRows
    term_count: int

    @cached_property
    def drugs(self) -> list[str]:
        """The entries that are known drugs, in lower case."""
        return [self.entries[entry].written.lower() for entry in np.flatnonzero(self.forms.forms["drug"]).tolist()]


def build_index(terms: Sequence[Term]) -> Index:
    entries = entries_of(terms)
    spellings, owners = [entry.written for entry in entries], list(range(len(entries)))
    kinds, symbolic = [WRITTEN] * len(entries), []
    for number, (written, term, _, _) in enumerate(entries):
        spoken = spoken_forms(written)
        if spoken and SPOKEN_SYMBOL.search(written):
            symbolic.append(number)
        if spoken or term.sounds_like or term.mishearings:
            others = dict.fromkeys(spoken, SPOKEN) | dict.fromkeys(map(str.lower, term.sounds_like), HINTED)
            others |= dict.fromkeys(term.mishearings, MISHEARD)
            spellings += others
            kinds += others.values()
            owners += [number] * len(others)
    tokenized = tokenize(spellings)
    words = read_words(tokenized, np.zeros(len(spellings), np.bool_))
    bounds, facts = tokenized.text_tokens, words.facts
    letters = words.letters.tobytes()
    keys = [letters[start:end].replace(b"'", b"") for start, end in pairwise(facts["letters"][bounds].tolist())]

    forms = np.zeros(len(spellings), FORM)
    forms["first"], forms["stop"], forms["entry"], forms["kind"] = bounds[:-1], bounds[1:], owners, kinds
    forms["part"][: len(entries)] = [entry.is_part for entry in entries]
    forms["named"][: len(entries)] = [not entry.written.islower() for entry in entries]
    forms["drug"][: len(entries)] = are_drugs(entry.written for entry in entries)
    forms["same_key"] = _next_with_same_key(keys)
    unusual = np.cumsum(np.append(0, ~is_ordinary(facts["kind"], facts["level"])))
    ordinary = (np.diff(unusual[bounds[: len(entries) + 1]]) == 0).tolist()
    tables = Forms(read_only(forms), words, build_trie(keys))
    return Index(
        entries,
        ordinary,
        frozenset(symbolic),
        keys,
        spellings,
        tables,
        _sound_rows(tables, symbolic, len(entries)),
        len(terms),
    )


def _next_with_same_key(keys: Sequence[Hashable]) -> list[int]:
    following, latest = [-1] * len(keys), dict[Hashable, int]()
    for form, key in enumerate(keys):
        if key in latest:
            following[latest[key]] = form
        latest[key] = form
    return following


def _sound_rows(tables: Forms, symbolic: list[int], entry_count: int) -> SoundRows:
    offsets, phones = tables.words.facts["phones"], np.append(tables.words.phones, np.uint8(0))
    begins = offsets[tables.forms["first"]]
    lengths = offsets[tables.forms["stop"]] - begins
    lengths[symbolic] = 0  # "C++" does not sound like "C"
    if len(lengths) > entry_count:
        said, spans = phones.tobytes(), zip(begins.tolist(), (begins + lengths).tolist(), strict=True)
        sounds = list(zip(tables.forms["entry"].tolist(), (said[start:end] for start, end in spans), strict=True))
        lengths[[form for form in _next_with_same_key(sounds) if form >= 0]] = 0
    forms = np.flatnonzero((lengths > 1) & (lengths <= LONGEST_FORM))
    lanes = np.arange(LANES)
    padded = phones[np.where(lanes < lengths[forms, None], begins[forms, None] + lanes, -1)]
    shelves = np.zeros(len(forms), np.int64)
    if len(forms) >= SHELVED_FROM:
        shelves += SOUND_CLASSES[padded[np.arange(len(forms)), (padded > LAST_VOWEL).argmax(axis=1)]]
    places = shelves * (LONGEST_FORM + 2) + lengths[forms]
    order = np.argsort(places, kind="stable")
    masks = np.zeros((len(forms) + PADDING, len(PHONES)), np.uint16)
    for lane in range(min(LANES, lengths.max(initial=0))):
        masks[:-PADDING] |= _near_phones()[lane, padded[order, lane]]
    shelf_count = SHELVES if len(forms) >= SHELVED_FROM else 1
    starts = np.searchsorted(places[order], np.arange(shelf_count * (LONGEST_FORM + 2))).reshape(shelf_count, -1)
    arrays: tuple[Array, ...] = (
        masks.T.copy(),
        forms[order],
        np.append(lengths[forms[order]], [0] * PADDING).astype(np.int16),
        starts,
    )
    return SoundRows(*map(read_only, arrays))


@cache
def _near_phones() -> Array:
    """uint16 [lane, meant, heard]: the lane's bit if the one phone is often heard for the other."""
    near = np.minimum(phone_costs(), phone_costs().T) < NEAR_COST
    near[0] = near[:, 0] = False
    return near.astype(np.uint16) << np.arange(LANES, dtype=np.uint16)[:, None, None]
