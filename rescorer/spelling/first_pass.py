"""From texts to described candidate edits, with the n-gram model alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, kernel
from rescorer.lexicon.build import lexicon_for
from rescorer.lexicon.context import english_context
from rescorer.lexicon.edit_costs import edit_costs
from rescorer.lexicon.letter_to_sound import sound_model
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.phones import phone_costs
from rescorer.lexicon.tables import KNOWN
from rescorer.lm.ngram import NgramModel
from rescorer.lm.vocabulary import START
from rescorer.spelling.candidates import propose
from rescorer.spelling.features import FEATURES, describe
from rescorer.spelling.posteriors import weigh
from rescorer.spelling.records import MERGED, MOST_WORDS, SOUNDED, SPLIT, Candidates, Effort
from rescorer.spelling.screen import SAME_SOUND
from rescorer.spelling.token_facts import SHOUTED, ModelFacts, TokenFacts, WordModels, empty_facts, read_tokens
from rescorer.text.casing import match_apostrophes, match_case
from rescorer.text.edits import Edit
from rescorer.text.tokens import FULL_STOP, TokenBatch

KINDS = ("spelling", "real-word", "sound-alike", "apostrophe", "split", "merge")
_SPELLING, _REAL_WORD, _SOUND_ALIKE, _APOSTROPHE, _SPLIT, _MERGE = range(len(KINDS))
_NO_PLACES, _NO_FEATURES = np.empty((0, 4), np.int64), np.empty((0, len(FEATURES)), np.float32)


class Wording(NamedTuple):
    """All that it takes to spell out some proposals, so that the block's large arrays can go."""

    table: Array  # int64 (proposals, 7): text, start, end, kind, is shouted, opens a sentence, word count
    words: Array  # int32 (proposals, MOST_WORDS)
    log_odds: Array
    lexicon: Lexicon

    def edit(self, row: int, text: str) -> Edit:
        _, start, end, kind, shouting, opens, word_count = self.table[row].tolist()
        original, words = text[start:end], " ".join(map(self.lexicon.text, self.words[row, :word_count].tolist()))
        if self.lexicon.is_english or not original.islower():
            words = match_case(words, original, shouting=shouting, opens_sentence=opens)
        confidence = 0.5 + 0.5 * math.tanh(0.5 * self.log_odds.item(row))
        return Edit(start, end, original, match_apostrophes(words, text), confidence, KINDS[kind])


class Proposals(NamedTuple):
    """The candidates of a block that are worth judging, in order of place."""

    texts: Sequence[str]
    block: TokenBatch
    readings: TokenFacts
    found: Candidates
    places: Array  # int64 (proposals, 4): text, start, end, index in `found`
    features: Array  # float32 (proposals, FEATURES)
    lexicon: Lexicon
    most_uses: int  # of one unusual word in one text

    def wording(self, rows: Array | None = None, log_odds: Array | None = None) -> Wording:
        """Some or all of the proposals, numbered from 0. `log_odds` has a value for each of those."""
        places = self.places if rows is None else self.places.take(rows, 0)
        table, words = np.empty((len(places), 7), np.int64), np.empty((len(places), MOST_WORDS), np.int32)
        _tabulate(self.block.tokens, self.readings.records, *self.found, places, table, words)
        return Wording(table, words, np.zeros(len(places)) if log_odds is None else log_odds, self.lexicon)


class FirstPass:
    """An n-gram model and its lexicon."""

    def __init__(self, model: NgramModel) -> None:
        self.model = model
        self.lexicon = lexicon = lexicon_for(model)
        self._context = context = english_context()
        if not lexicon.is_english:
            self._context = context._replace(classes=context.classes[:0], topics=context.topics[:0])
        spelling, self._costs = lexicon.spelling, (edit_costs(), phone_costs())
        self._reader = WordModels(lexicon.alphabet, lexicon.rare, lexicon.spelling_ids, spelling.tables, sound_model())
        number_id = int(max(model.word_ids(["two", "TWO"])))
        self._facts = ModelFacts(
            model.start_state, START, model.end_id, number_id, spelling.start_state, lexicon.is_english
        )

    def run(self, texts: Sequence[str], block: TokenBatch, effort: Effort) -> Proposals:
        words, model, readings = self.lexicon.tables, self.model.tables, empty_facts(block)
        most_uses = read_tokens(block, words, self._reader, model, self._facts, readings)
        found = propose(block.tokens, readings, words, self.lexicon.candidates, model, *self._costs, effort)
        if not len(found.records):
            return Proposals(texts, block, readings, found, _NO_PLACES, _NO_FEATURES, self.lexicon, most_uses)
        stays = weigh(block.tokens, readings.records, words.words, model, found)
        places, features = describe(block, readings, words, self._context, model, found, stays, effort.lowest_odds)
        return Proposals(texts, block, readings, found, places, features, self.lexicon, most_uses)


@kernel
def _tabulate(
    tokens: Array, records: Array, candidates: Array, phrases: Array, places: Array, table: Array, words: Array
) -> None:
    for row in range(len(places)):
        place, line = places[row], table[row]
        candidate = candidates[place[3]]
        reading, origin = records[candidate["first"]], candidate["origin"]
        if candidate["apostrophe"]:
            line[3] = _APOSTROPHE
        elif origin == SPLIT or origin == MERGED:
            line[3] = _SPLIT if origin == SPLIT else _MERGE
        elif candidate["stop"] - candidate["first"] == candidate["word_count"] == 1 and not reading["flags"] & KNOWN:
            line[3] = _SPELLING
        else:
            line[3] = _REAL_WORD if origin != SOUNDED and candidate["sound"] > SAME_SOUND else _SOUND_ALIKE
        line[0], line[1], line[2], line[6] = place[0], place[1], place[2], candidate["word_count"]
        line[4], line[5] = reading["marks"] & SHOUTED != 0, tokens[candidate["first"]]["gap"] >= FULL_STOP
        for word in range(candidate["word_count"]):
            words[row, word] = phrases[place[3], word]
