"""Edits by spelling under a model of another language than English.

Such a model is often small, and lacks one right word in ten. The English judges would take each of those for a typo.
These were fitted to small models of several languages, and know how a vocabulary forms its words.
"""

import unicodedata
from collections import defaultdict
from functools import cache, lru_cache

import numpy as np

from rescorer.archive import BUILT_IN
from rescorer.judging.batch import Batch
from rescorer.judging.guards import Guards
from rescorer.judging.network import Judge, as_matrix, feature_row, load_judge
from rescorer.judging.neural_gains import GAIN_FEATURES, GAIN_ROW, Question, neural_gains
from rescorer.judging.proposals import Proposals
from rescorer.kernels import Array
from rescorer.lexicon.dictionary import Dictionary
from rescorer.lexicon.lexicon import Lexicon, english_lexicon
from rescorer.lexicon.paradigms import Formation, Paradigms
from rescorer.lexicon.tables import KNOWN
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.first_pass import FirstPass
from rescorer.text.edits import Patch
from rescorer.text.words import fold

JUDGES_FILE = BUILT_IN / "other_languages.judges.bin"
# Those of the first pass's features that do not rest on English.
_SHARED = (
    *("odds", "posterior", "margin", "slip", "spelling", "gain", "word_gain", "split", "merged", "apostrophe"),
    *("old_absent", "old_unigram", "old_repeats", "letter_logprob", "new_unigram", "new_repeats", "new_shortest"),
    *("old_left_seen", "old_right_seen", "new_left_seen", "new_right_seen", "unknown_beside"),
    *("length", "growth", "same_head", "same_tail", "named", "opens_capital", "upper", "hyphen", "quoted"),
)
_OWN = ("vocabulary", "accents_only", "letters_swapped", "is_english", "checked", "replacement_unlisted")
FEATURES = (*_SHARED, *Formation._fields, *_OWN)
NEURAL_FEATURES = ("still_wrong", "log_odds", *GAIN_FEATURES)
DOUBT = (-2.5, 3.0)  # the log odds that the neural model is asked about
_FEATURE_ROW = feature_row(FEATURES)
_WORDS_FOR_PARADIGMS = 60_000
_MOST_GAIN = 30


@cache
def judge(name: str) -> Judge:
    return load_judge(JUDGES_FILE, name, FEATURES if name == "fast" else NEURAL_FEATURES)


def propose_foreign_spellings(
    batch: Batch, first: FirstPass, guards: Guards, neural: LanguageModel | None, threads: int | None
) -> Proposals:
    if not len(first.features):
        return first.proposals
    proposals, features = described(batch, first, guards.lexicon, guards.dictionary)
    rows = proposals.rows
    rows["still_wrong"], rows["log_odds"] = judge("fast").logits(features).T
    rows["ngram_gain"] = features["gain"]
    if neural is not None and len(asked := doubtful(rows)):
        second = neural_features(batch, proposals.take(asked), neural, threads)
        rows["still_wrong"][asked], rows["log_odds"][asked] = judge("neural").logits(second).T
        rows["neural_gain"][asked] = second[:, NEURAL_FEATURES.index("neural_gain")]
    return proposals


def described(
    batch: Batch, first: FirstPass, lexicon: Lexicon, dictionary: Dictionary | None
) -> tuple[Proposals, Array]:
    """The first pass's proposals and their FEATURES, but for those that replace a new word of the dictionary."""
    spelled = first.proposals.spelled(np.arange(len(first.features)), batch.texts)
    originals = [fold(batch.texts[each.text][each.start : each.end]) for each in spelled]
    features, kept = np.zeros(len(spelled), _FEATURE_ROW), np.ones(len(spelled), np.bool_)
    for name in _SHARED:
        features[name] = first.features[name]
    features["vocabulary"] = np.log(np.clip(len(lexicon.tables.words), 2000, 100_000))
    features["is_english"] = english_lexicon().flags(originals) & KNOWN > 0
    formations = {word: _paradigms(lexicon).formation(word) for word in set(originals)}
    for name, values in zip(Formation._fields, zip(*map(formations.get, originals), strict=True), strict=True):
        features[name] = values
    for number, (original, proposal) in enumerate(zip(originals, spelled, strict=True)):
        row, replacement = features[number], fold(proposal.replacement)
        row["accents_only"] = _without_accents(original) == _without_accents(replacement)
        row["letters_swapped"] = sorted(original) == sorted(replacement)
        if dictionary is not None:
            is_listed = all(word in dictionary for word in original.split())
            kept[number], row["checked"] = not (is_listed and row["old_absent"]), -1 if is_listed else 1
            row["replacement_unlisted"] = kept[number] and not all(word in dictionary for word in replacement.split())
    return first.proposals.take(np.flatnonzero(kept)), features[kept]


def doubtful(rows: Array) -> Array:
    return np.flatnonzero((rows["log_odds"] > DOUBT[0]) & (rows["log_odds"] < DOUBT[1]))


def neural_features(batch: Batch, proposals: Proposals, neural: LanguageModel, threads: int | None) -> Array:
    """float32 (proposals, NEURAL_FEATURES). The proposals are in order of text."""
    rows, trials = proposals.rows, defaultdict(list)
    for each in proposals.spelled(np.arange(len(rows)), batch.texts):
        trials[each.text].append(Patch(each.start, each.end, each.replacement))
    answers = neural_gains(neural, [Question(batch.texts[text], own) for text, own in trials.items()], threads)
    gains = as_matrix(np.concatenate([np.zeros(0, GAIN_ROW), *answers])).clip(-_MOST_GAIN, _MOST_GAIN)
    return np.column_stack([rows["still_wrong"], rows["log_odds"], gains]).astype(np.float32)


@lru_cache(maxsize=4)
def _paradigms(lexicon: Lexicon) -> Paradigms:
    return Paradigms(map(lexicon.text, range(min(len(lexicon.tables.words), _WORDS_FOR_PARADIGMS))))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
