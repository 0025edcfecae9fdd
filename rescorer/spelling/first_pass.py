"""From texts to described candidate edits, with the n-gram model alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rescorer.judging import proposals
from rescorer.judging.batch import Batch
from rescorer.judging.proposals import PROPOSAL, Proposals
from rescorer.kernels import Array, Struct, fixed_kernel, step
from rescorer.lexicon.language import Language
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import AMERICAN, BRITISH, KNOWN
from rescorer.spelling.candidates import find_candidates
from rescorer.spelling.dialects import dialect_of, in_dialect
from rescorer.spelling.features import FEATURE_ROW, Weighed, describe
from rescorer.spelling.posteriors import find_posteriors
from rescorer.spelling.records import FAST, MERGED, MOST_WORDS, SOUNDED, SPLIT, Candidates, Effort, leeway
from rescorer.spelling.screen import SAME_SOUND
from rescorer.spelling.token_facts import SHOUTED, TokenFacts, read_tokens
from rescorer.text.casing import match_apostrophes, match_case
from rescorer.text.hints import SOURCES
from rescorer.text.tokens import FULL_STOP, TokenBatch, tokenize

# A candidate that is worth judging, with all that it takes to spell it out once the batch's large arrays are gone.
_WORTHY = np.dtype(
    [
        ("text", "i4"),
        ("candidate", "i4"),
        ("word_count", "i2"),
        ("dialect", "i2"),  # the text's, if a word is of the other one
        ("shouted", "?"),
        ("opens_sentence", "?"),
        ("words", "i4", MOST_WORDS),
    ]
)
_NO_FEATURES = np.zeros(0, FEATURE_ROW)


class FirstPass(NamedTuple):
    """The proposals are in order of place, and have no odds yet."""

    proposals: Proposals
    features: Array  # a FEATURE_ROW for each
    facts: TokenFacts
    most_uses: int  # of one unusual word in one text


def first_pass(language: Language, batch: Batch, effort: Effort) -> FirstPass:
    facts, most_uses = read_tokens(batch.tokenized, language.word_models)
    found = find_candidates(facts, language.candidate_models, effort)
    if not len(found.records):
        return FirstPass(proposals.NO_PROPOSALS, _NO_FEATURES, facts, most_uses)
    stays = find_posteriors(facts, language.lexicon.tables.words, language.word_models.model, found)
    rows, worthy = _tabulate(batch.tokenized, facts, language.lexicon.tables.words, found, effort.lowest_odds)
    features = describe(batch.tokenized, facts, language, Weighed(found, stays, worthy))
    sources = [hints.source for hints in batch.hints]
    for source in set(sources).intersection(SOURCES):
        features[source] = np.array([own == source for own in sources])[rows["text"]]
    return FirstPass(Proposals(rows, (_Wording(language.lexicon, worthy),)), features, facts, most_uses)


def rehearse_first_pass(language: Language) -> None:
    """For `compile_ahead`. Two processes take turns at these kernels, so the order is one that balances them."""
    tokenized = tokenize([""])
    facts, _ = read_tokens(tokenized, language.word_models)
    found = find_candidates(facts, language.candidate_models, FAST)
    describe(tokenized, facts, language, Weighed(found, np.zeros(0), np.zeros(0, _WORTHY)))
    find_posteriors(facts, language.lexicon.tables.words, language.word_models.model, found)
    _tabulate(tokenized, facts, language.lexicon.tables.words, found, FAST.lowest_odds)


@dataclass(slots=True)
class _Wording:
    lexicon: Lexicon
    worthy: Array

    def __call__(self, item: int, original: str, text: str) -> str:
        _, _, word_count, dialect, shouted, opens_sentence, ids = self.worthy.item(item)
        words = " ".join(map(self.lexicon.text, ids[:word_count].tolist()))
        if dialect:
            words = " ".join(in_dialect(word, dialect, self.lexicon) for word in words.split())
        if self.lexicon.is_english or not original.islower():
            words = match_case(words, original, shouting=shouted, opens_sentence=opens_sentence)
        return match_apostrophes(words, text)


@fixed_kernel
def _tabulate(
    tokenized: TokenBatch, facts: TokenFacts, words: Array, found: Candidates, lowest_odds: float
) -> tuple[Array, Array]:
    """PROPOSAL and _WORTHY records."""
    count = 0
    for index in range(len(found.records)):
        count += _is_worthy(found.records[index], lowest_odds)
    rows, worthy = np.zeros(count, PROPOSAL), np.zeros(count, _WORTHY)
    count, text, dialect = 0, -1, 0
    for index in range(len(found.records)):
        candidate = found.records[index]
        if not _is_worthy(candidate, lowest_odds):
            continue
        if candidate["first"] >= tokenized.text_tokens[text + 1]:
            while candidate["first"] >= tokenized.text_tokens[text + 1]:
                text += 1
            dialect = dialect_of(facts.records[tokenized.text_tokens[text] : tokenized.text_tokens[text + 1]])
        row, kept, offset = rows[count], worthy[count], tokenized.text_offsets[text]
        token, record = facts.tokens[candidate["first"]], facts.records[candidate["first"]]
        row["text"], row["item"], row["kind"] = text, count, _kind(candidate, record)
        row["start"], row["end"] = token["start"] - offset, facts.tokens[candidate["stop"] - 1]["end"] - offset
        kept["text"], kept["candidate"], kept["word_count"] = text, index, candidate["word_count"]
        kept["shouted"], kept["opens_sentence"] = record["marks"] & SHOUTED != 0, token["gap"] >= FULL_STOP
        for word in range(candidate["word_count"]):
            kept["words"][word] = found.words[index, word]
            if words[found.words[index, word]]["flags"] & (AMERICAN | BRITISH) & ~dialect:
                kept["dialect"] = dialect
        count += 1
    return rows, worthy


@step
def _is_worthy(candidate: Struct, lowest_odds: float) -> bool:
    lowest = -leeway(candidate, -lowest_odds)
    return bool(candidate["odds"] >= lowest and candidate["posterior"] >= lowest - 1)


@step
def _kind(candidate: Struct, first: Struct) -> int:
    origin = candidate["origin"]
    if candidate["apostrophe"]:
        return proposals.APOSTROPHE
    if origin == SPLIT or origin == MERGED:
        return proposals.SPLIT if origin == SPLIT else proposals.MERGE
    if candidate["stop"] - candidate["first"] == candidate["word_count"] == 1 and not first["flags"] & KNOWN:
        return proposals.SPELLING
    return proposals.REAL_WORD if origin != SOUNDED and candidate["sound"] > SAME_SOUND else proposals.SOUND_ALIKE
