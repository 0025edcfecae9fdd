"""Transcripts of one recording, aligned and judged."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.combining.alignment import NO_WORD, share_in_order
from rescorer.combining.features import Lookups
from rescorer.combining.inventions import stock_phrase_evidence
from rescorer.combining.network import Network, in_fixed_order, network_of
from rescorer.combining.neural_pass import neural_evidence
from rescorer.combining.spoken import CONTINUES, Spoken, spoken
from rescorer.combining.verdicts import built_in_judges, chances_of, lookups_for, shares
from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array
from rescorer.lexicon.tables import VALID
from rescorer.lm.ngram import NgramModel
from rescorer.lm.protocol import LanguageModel

MAX_TRANSCRIPTS, MAX_CHARACTERS = 16, 5_000_000

TERM_BONUS = 3.0  # log odds, for a reading with a word of the glossary
_FEWEST_WORDS_TO_TELL = 30
# Transcripts with half their words wrong share over 0.25 of their word pairs, and one doctor's consultations 0.13.
_LEAST_SHARED, _LEAST_IN_ORDER = 0.17, 0.7
_SHORT, _LEAST_SHARED_IF_SHORT = 500, 0.12  # words; one bad minute says little
_LEAST_CHANCE = 1e-9


class Comparison(NamedTuple):
    """The transcripts are in the network's order, which `given_as` translates: 0 is the first that was given."""

    transcripts: list[Spoken]
    given_as: list[int]
    network: Network
    chances: Array  # for each reading, that it is the best of its slot

    @property
    def first(self) -> int:
        return self.given_as.index(0)

    def places(self, columns: Array) -> list[list[int]]:
        """For each of these columns, how many words each transcript has before it."""
        places: list[list[int]] = (self.network.places[columns] - self.network.places[0]).tolist()
        return places


def check_count(transcripts: int) -> None:
    if transcripts > MAX_TRANSCRIPTS:
        raise LimitError(f"at most {MAX_TRANSCRIPTS} transcripts can be combined, not {transcripts}")


def check_length(characters: int, name: str) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError.at(name, None, f"a recording may have {MAX_CHARACTERS:,} characters; combine it in parts")


def compare(
    texts: Sequence[str],
    names: Sequence[str],
    model: NgramModel,
    terms: Container[str] = (),
    neural: LanguageModel | None = None,
    threads: int | None = None,
) -> Comparison:
    """Transcripts without words, but for the first, are left out."""
    check_count(len(texts))
    for text, name in zip(texts, names, strict=True):
        check_length(len(text), name)
    said = list(map(spoken, texts))
    given_as = [number for number in in_fixed_order(said) if said[number].words or number == 0]
    transcripts = [said[number] for number in given_as]
    network, vocabulary = network_of(transcripts)
    _check_same_recording(network, [names[number] for number in given_as], given_as.index(0))
    lookups = lookups_for(vocabulary, model)
    chances = chances_of(network, lookups, built_in_judges())
    if (stock := stock_phrase_evidence(network, transcripts)).any():
        chances = with_evidence(network, chances, stock)
    if neural is not None:
        chances = with_evidence(network, chances, neural_evidence(network, chances, transcripts, neural, threads))
    if terms:
        is_term = np.cumsum([0, *np.array([word in terms for word in vocabulary], bool)[network.words]])
        has_term = is_term[network.readings["stop"]] > is_term[network.readings["begin"]]
        chances = with_evidence(network, chances, TERM_BONUS * has_term)
    for own, reading in _respelled(network, vocabulary, lookups, given_as.index(0)):
        chances[own], chances[reading] = chances[own] + chances[reading], 0
    return Comparison(transcripts, given_as, network, chances)


def _respelled(network: Network, vocabulary: Sequence[str], lookups: Lookups, first: int) -> Iterator[tuple[int, int]]:
    """The first transcript's readings, each with another that only parts its letters differently.

    "e-mail", "health care" and "F B I" are ways of writing. "in to" and "giga watt" are left to the judge.
    """
    begins, stops, own = network.readings["begin"], network.readings["stop"], network.reading_of[:, first]
    letters = np.concatenate([[0], np.diff(network.letter_bounds)[network.words].cumsum()])
    own, sizes, counts = own[network.readings["slot"]], letters[stops] - letters[begins], stops - begins
    for reading in np.flatnonzero((sizes == sizes[own]) & (counts != counts[own])).tolist():
        sides = [slice(begins[one], stops[one]) for one in (own[reading], reading)]
        if len({"".join(vocabulary[word] for word in network.words[side]) for side in sides}) > 1:
            continue
        parted = max(sides, key=lambda side: side.stop - side.start)
        parts = lookups.words[network.words[parted]]
        is_one_form = (network.marks[parted][1:] & CONTINUES).all()
        is_spelled_out = len(parts) == sizes[reading]
        are_words = (lookups.words[np.r_[tuple(network.words[side] for side in sides)]]["flags"] & VALID).all()
        if is_one_form or is_spelled_out or (are_words and (parts["common"] < 0).all()):
            yield own[reading], reading


def with_evidence(network: Network, chances: Array, log_odds: Array) -> Array:
    return shares(network.slots, np.log(np.maximum(chances, _LEAST_CHANCE)) + log_odds)


def _check_same_recording(network: Network, names: Sequence[str], first: int) -> None:
    own = network.words[network.places[0, first] : network.places[-1, first]]
    for other, name in enumerate(names):
        theirs = network.words[network.places[0, other] : network.places[-1, other]]
        if other == first or min(len(own), len(theirs)) < _FEWEST_WORDS_TO_TELL:
            continue
        if share_in_order(own, theirs) < _LEAST_IN_ORDER:
            problem = f"its passages are in another order than those of {names[first]}, as when channels stand apart"
            raise InputError.at(name, None, problem)
        pair = network.columns[:, (first, other)]
        same = np.equal(*pair[(pair != NO_WORD).any(1)].T)
        shared = np.count_nonzero(same[1:] & same[:-1]) / min(len(own), len(theirs))
        if shared < (_LEAST_SHARED if min(len(own), len(theirs)) > _SHORT else _LEAST_SHARED_IF_SHORT):
            problem = f"seems to be of another recording than {names[first]}: they share {shared:.0%} of their phrases"
            raise InputError.at(name, None, problem)
