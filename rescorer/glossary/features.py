"""What the judges know of a match: how alike the two sides are, how ordinary each is, the context and the document."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.glossary.grammar import GRAMMAR_FEATURES, describe_grammar
from rescorer.glossary.index import WRITTEN, Forms
from rescorer.glossary.scan import Scan
from rescorer.glossary.search import BY_SOUND, promise, word_oddness
from rescorer.glossary.surroundings import SURROUNDING_FEATURES, context_models, describe_surroundings
from rescorer.glossary.words import UNKNOWN_LOGPROB, SpokenWords, word_logprob
from rescorer.judging.network import as_matrix, feature_row
from rescorer.kernels import Array, Struct, kernel, read_only, step
from rescorer.lexicon.context import english_context
from rescorer.lexicon.phones import LAST_VOWEL, PHONES, phone_costs, phone_distance
from rescorer.lexicon.tables import KNOWN, NAME, VALID
from rescorer.lm.lookup import NgramTables
from rescorer.lm.ngram import NgramModel
from rescorer.text.hints import SOURCES
from rescorer.text.tokens import CAPITAL, CODE, FULL_STOP, HYPHEN, MIXED, UPPER

# Each side is described by the words that the other side lacks, and last by those that they share.
_SIDE = (
    "words",
    "differing",
    "letters",
    "rarest",
    "commonest",
    "unknown",
    "valid",
    "name",
    "level",
    "spelling",
    "capital",
    "listed",
    "web_rank",
    "own_phones",
    "shared_capitals",
    "shared_names",
)
_LIKENESS = ("sound", "sound_reversed", "consonants", "phone_edits", "consonant_edits", "letters", "letter_edits")
_PARTS = ("head_sound", "tail_sound", "syllable_gap", "own_sound_share")
_ENDS = ("term_phones", "heard_phones", "same_head", "same_tail", "only_ending", "sound_share", "letter_share")
_CONTEXT = ("heard_logprob", "heard_left_fit", "heard_right_fit", "term_logprob", "term_left_fit", "term_right_fit")
_PLACE = ("gain", "oddness", "shared_rarity", "break_before", "break_after", "name_before", "name_after", "promise")
_RIVALS = ("over_other_terms", "over_other_spans", "over_shorter_spans")
_DOCUMENT = ("terms", "text_words", "term_stands", "terms_stand", "term_density", "recurs", "heard_elsewhere", "cased")
_ORIGIN = ("unknown_share", "fluency", "other_form", "part", "plural", "same_letters", "speech", "typed", "coverage")
_KINDS = ("term_is_name", "term_is_drug", "drug_share", "has_capitals")
_HEARD = ("heard_acronym", "heard_opens", "heard_inner_fit")
FEATURES = (
    *_LIKENESS,
    *_PARTS,
    *_ENDS,
    *(f"{side}_{name}" for side in ("heard", "term") for name in _SIDE),
    *(_CONTEXT + _PLACE + _RIVALS + _DOCUMENT + _ORIGIN + _KINDS + _HEARD + GRAMMAR_FEATURES + SURROUNDING_FEATURES),
)
FEATURE_ROW, _SIDE_ROW = feature_row(FEATURES), feature_row(_SIDE)
_SOUND, _SOUND_REVERSED, _CONSONANTS, _PHONE_EDITS, _CONSONANT_EDITS, _LETTERS, _LETTER_EDITS = range(len(_LIKENESS))
MOST_UNKNOWN = 2.0  # tenths of a text; with more unknown words than this it is not English
MOST_REPEATS = 20
_RARE_WORD = -11.5  # log probability
_EDGE = 2  # phones at either end, which are compared on their own too
_LONGEST, _NO_RIVAL, _RIVAL_REACH = 200, 12.0, 60


class _Stretch(NamedTuple):
    words: SpokenWords
    first: int
    stop: int


def match_features(scan: Scan, matches: Array) -> Array:
    """A FEATURE_ROW for each of the matches, which are in order of place."""
    index, tokenized, heard, standing = scan.index, scan.tokenized, scan.heard, scan.standing
    features = np.zeros(len(matches), FEATURE_ROW)
    rows = features, _side_of(features, "heard"), _side_of(features, "term")
    _describe(index.forms, heard, NgramModel.builtin().tables, _cost_tables(), matches, rows)
    describe_grammar(index.forms, heard.facts, english_context(), matches, features)
    forms, facts = index.forms.forms, heard.facts
    entries = forms["entry"][matches["form"]].astype(np.int64)
    _compare_rivals(matches, entries, features)

    def per_text(marked: Array) -> Array:
        counts: Array = np.diff(np.append(0, np.cumsum(marked))[tokenized.text_tokens])
        return counts[texts]

    def count_in(keys: Array, wanted: Array) -> Array:
        keys = np.sort(keys)
        counts: Array = keys.searchsorted(wanted, "right") - keys.searchsorted(wanted)
        return counts

    texts, standing_texts = (
        tokenized.text_tokens.searchsorted(found["first"], "right") - 1 for found in (matches, standing)
    )
    size, words = len(index.entries), np.diff(tokenized.text_tokens)[texts]
    stands = count_in(standing_texts, texts)
    pairs = texts * size + entries
    # A stretch is known by its first and last word and its length.
    lm_ids, offsets = facts["lm_id"].astype(np.int64), facts["letters"]
    stretches = (lm_ids[matches["first"]] * 1_000_003 + lm_ids[matches["stop"] - 1]) * 1009
    stretches += offsets[matches["stop"]] - offsets[matches["first"]]
    recurs = count_in(pairs * 0x9E3779B97F4A7C1 + stretches, pairs * 0x9E3779B97F4A7C1 + stretches)
    # Other spellings of a likely term in the same text.
    promising = features["promise"] > -2
    elsewhere = count_in(pairs[promising], pairs) - promising * recurs
    inner_capitals = (facts["flags"] & (CAPITAL | UPPER) == CAPITAL) & (facts["gap"] < FULL_STOP)
    strange = (facts["kind"] & KNOWN == 0) & (facts["listed"] == 0) & (facts["flags"] & (CAPITAL | CODE) == 0)
    fluency = np.round(8 * (facts["in_context"] - facts["alone"])).astype(np.int64)
    features["terms"] = np.log(np.clip(index.term_count, 3, 30_000))
    features["text_words"] = np.log(np.clip(words, 5, 3000))
    features["term_stands"] = np.log1p(np.minimum(count_in(standing_texts * size + standing["form"], pairs), 30))
    features["terms_stand"] = np.log1p(np.minimum(stands, 30))
    features["term_density"] = np.log((stands + 0.3) / (words + 20)).clip(-7)
    features["recurs"] = np.log(np.minimum(recurs, MOST_REPEATS))
    features["heard_elsewhere"] = np.log1p(elsewhere.clip(0, MOST_REPEATS))
    features["cased"] = per_text(inner_capitals) > 0
    features["unknown_share"] = np.minimum(10 * per_text(strange) / (words + 10), MOST_UNKNOWN)
    features["fluency"] = per_text(fluency) / (4 * (words + 10))
    features["other_form"], features["part"] = forms["kind"][matches["form"]] != WRITTEN, forms["part"][entries]
    features["plural"], features["same_letters"] = matches["suffix"] == 1, matches["how"] != BY_SOUND
    # Where the list has most of a text's rare words, one that it lacks is suspect.
    is_rare, is_term = facts["alone"] < _RARE_WORD, scan.reach > np.arange(len(facts))
    features["coverage"] = np.log((per_text(is_rare & is_term) + 0.5) / (per_text(is_rare & ~is_term) + 0.5)).clip(
        -4, 2
    )
    features["drug_share"] = forms["drug"].sum() / max(size, 1)
    rare_terms, bounds = np.append(0, np.cumsum(is_rare & is_term)), tokenized.text_tokens[np.array([texts, texts + 1])]
    describe_surroundings(index.forms, facts, context_models(), rare_terms, bounds, matches, features)
    features["has_capitals"] = (per_text(facts["flags"] & CAPITAL > 0) > 0) & ~scan.shouting[texts]
    features["heard_acronym"] *= ~scan.shouting[texts]
    for source in SOURCES:
        features[source] = np.array([hints.source == source for hints in scan.hints])[texts]
    return features


def _side_of(features: Array, side: str) -> Array:
    """A view of one side's features, under the names that both sides share."""
    first = FEATURES.index(f"{side}_{_SIDE[0]}")
    return as_matrix(features)[:, first : first + len(_SIDE)].view(_SIDE_ROW)[:, 0]


@cache
def _cost_tables() -> Array:
    """A table for `phone_distance` for each measure of likeness."""
    tables = np.ones((len(_LIKENESS), 128, 128), np.float32)
    sound, backwards, consonants, _, consonant_edits, letters, _ = tables
    sound[: len(PHONES), : len(PHONES)] = consonants[: len(PHONES), : len(PHONES)] = phone_costs()
    backwards[:] = sound.T
    consonants[: LAST_VOWEL + 1, : LAST_VOWEL + 1] = consonant_edits[: LAST_VOWEL + 1, : LAST_VOWEL + 1] = 0
    for group in (b"aeiouy", b"ckq", b"csz", b"gj", b"fv", b"dt", b"mn", b"bp", b"uw"):
        letters[np.ix_(list(group), list(group))] = 0.5
    letters[0, list(b"aeiouyh")] = letters[list(b"aeiouyh"), 0] = 0.6
    letters[0, ord("'")] = letters[ord("'"), 0] = 0.1
    tables[:, range(1, 128), range(1, 128)] = 0
    letters[0, 0] = 0.2
    return read_only(tables)


@kernel
def _describe(
    terms: Forms, words: SpokenWords, model: NgramTables, costs: Array, matches: Array, rows: tuple[Array, Array, Array]
) -> None:
    (features, heard_sides, term_sides), facts = rows, words.facts
    scratch = np.empty(_LONGEST + 1, np.float32)
    for number in range(len(matches)):
        match, row, form = matches[number], features[number], terms.forms[matches[number]["form"]]
        first, stop, written = match["first"], match["stop"], terms.forms[form["entry"]]
        heard, term = _Stretch(words, first, stop), _Stretch(terms.words, form["first"], form["stop"])
        _describe_likeness(row, term, heard, match["suffix"], costs, scratch)
        _describe_side(heard_sides[number], heard, term)
        row["shared_rarity"] = _describe_side(term_sides[number], term, heard)
        row["own_sound_share"] = row["sound"] / (row["term_own_phones"] + 1)
        state, following = facts[first]["state"], facts[stop:]
        old = _in_context(model, state, facts[first:stop], following)
        new = _in_context(model, state, terms.words.facts[written["first"] : written["stop"]], following)
        row["heard_logprob"], row["heard_left_fit"], row["heard_right_fit"] = old
        row["term_logprob"], row["term_left_fit"], row["term_right_fit"] = new
        row["gain"] = row["term_logprob"] + row["term_right_fit"] - row["heard_logprob"] - row["heard_right_fit"]
        for token in range(first, stop):
            row["oddness"] = max(row["oddness"], word_oddness(facts[token]))
            row["heard_acronym"] += facts[token]["flags"] & UPPER > 0 and facts[token]["kind"] & VALID == 0
            row["heard_inner_fit"] += facts[token]["in_context"] - facts[token]["alone"] if token > first else 0.0
        row["term_is_name"], row["term_is_drug"] = written["named"], written["drug"]
        row["heard_opens"] = facts[first]["gap"] >= FULL_STOP
        row["break_before"], row["break_after"] = facts[first]["gap"] > HYPHEN, facts[stop]["gap"] > HYPHEN
        row["name_before"] = not row["break_before"] and facts[first - 1]["kind"] & VALID == 0
        row["name_after"] = not row["break_after"] and facts[stop]["kind"] & VALID == 0
        row["promise"] = promise(row["sound"], int(row["term_phones"]), row["oddness"], stop - first)


@step
def _describe_likeness(row: Struct, term: _Stretch, heard: _Stretch, suffix: int, costs: Array, scratch: Array) -> None:
    begin, end = term.words.facts[term.first], term.words.facts[term.stop]
    first, stop = heard.words.facts[heard.first], heard.words.facts[heard.stop]
    meant = term.words.phones[begin["phones"] : end["phones"]][:_LONGEST]
    said = heard.words.phones[first["phones"] : stop["phones"] - (suffix > 0)][:_LONGEST]
    row["term_phones"], row["heard_phones"] = len(meant), len(said)
    row["sound"] = _distance(costs[_SOUND], said, meant, scratch)
    row["sound_reversed"] = _distance(costs[_SOUND_REVERSED], said, meant, scratch)
    row["consonants"] = _distance(costs[_CONSONANTS], said, meant, scratch)
    row["phone_edits"] = _distance(costs[_PHONE_EDITS], said, meant, scratch)
    row["consonant_edits"] = _distance(costs[_CONSONANT_EDITS], said, meant, scratch)
    row["sound_share"] = row["sound"] / (len(meant) + 1)
    row["head_sound"] = _distance(costs[_SOUND], said[:_EDGE], meant[:_EDGE], scratch)
    row["tail_sound"] = _distance(costs[_SOUND], said[-_EDGE:], meant[-_EDGE:], scratch)
    row["syllable_gap"] = _syllables(meant) - _syllables(said)

    meant = term.words.letters[begin["letters"] : end["letters"]][:_LONGEST]
    said = heard.words.letters[first["letters"] : stop["letters"] - suffix][:_LONGEST]
    row["letters"] = _distance(costs[_LETTERS], said, meant, scratch)
    row["letter_edits"] = _distance(costs[_LETTER_EDITS], said, meant, scratch)
    row["letter_share"] = 5 * row["letters"] / (len(meant) + 1)
    head, tail, shorter = 0, 0, min(len(meant), len(said))
    while head < shorter and meant[head] == said[head]:
        head += 1
    while tail < shorter and meant[-1 - tail] == said[-1 - tail]:
        tail += 1
    row["same_head"], row["same_tail"] = min(head, 8), min(tail, 8)
    row["only_ending"] = head >= 3 and len(meant) + len(said) - 2 * head <= 3 and head >= shorter - 1


@step
def _syllables(phones: Array) -> int:
    count = 0
    for place in range(len(phones)):
        count += phones[place] <= LAST_VOWEL
    return count


@step
def _distance(costs: Array, said: Array, meant: Array, scratch: Array) -> float:
    return phone_distance(costs, said, len(said), meant, len(meant), scratch)


@step
def _describe_side(row: Struct, own: _Stretch, other: _Stretch) -> float:
    """Describe the words that `other` lacks, and return how rare the rest are."""
    shared, row["words"], row["commonest"] = 0.0, own.stop - own.first, UNKNOWN_LOGPROB
    for token in range(own.first, own.stop):
        word = own.words.facts[token]
        letters = own.words.letters[word["letters"] : own.words.facts[token + 1]["letters"]]
        if _has_word(other, letters):
            shared -= word["alone"]
            row["shared_capitals"] += word["flags"] & CAPITAL > 0 and word["gap"] < FULL_STOP
            row["shared_names"] += word["kind"] & (VALID | NAME) == NAME
            continue
        row["differing"] += 1
        row["letters"] += len(letters)
        row["own_phones"] += own.words.facts[token + 1]["phones"] - word["phones"]
        row["web_rank"] = word["web_rank"] if word["alone"] < row["rarest"] else row["web_rank"]
        row["rarest"], row["commonest"] = min(row["rarest"], word["alone"]), max(row["commonest"], word["alone"])
        row["unknown"] += word["kind"] & KNOWN == 0
        row["valid"] += word["kind"] & VALID > 0
        row["name"] += word["kind"] & NAME > 0
        row["level"], row["spelling"] = max(row["level"], word["level"]), min(row["spelling"], word["spelling"])
        row["capital"] += word["flags"] & (CAPITAL | MIXED) > 0 and word["gap"] < FULL_STOP
        row["listed"] = max(row["listed"], word["listed"])
    return shared


@step
def _has_word(stretch: _Stretch, letters: Array) -> bool:
    found = False
    for token in range(stretch.first, stretch.stop):
        origin = stretch.words.facts[token]["letters"]
        same = stretch.words.facts[token + 1]["letters"] - origin == len(letters)
        for place in range(len(letters) if same else 0):
            same &= letters[place] == stretch.words.letters[origin + place]
        found |= same
    return found


@step
def _in_context(model: NgramTables, state: int, words: Array, following: Array) -> tuple[float, float, float]:
    """The words' log probability, and how much context adds to that of the first and of the two that follow."""
    total = left_fit = right_fit = 0.0
    for token in range(len(words)):
        logprob, state = word_logprob(model, state, words[token]["lm_id"], words[token]["alone"])
        total += logprob
        left_fit += logprob - words[token]["alone"] if token == 0 else 0.0
    for token in range(2):
        if following[token]["gap"] >= FULL_STOP:
            break
        logprob, state = word_logprob(model, state, following[token]["lm_id"], following[token]["alone"])
        right_fit += logprob - following[token]["alone"]
    return total, left_fit, right_fit


@kernel
def _compare_rivals(matches: Array, entries: Array, features: Array) -> None:
    for number in range(len(matches)):
        own, row = matches[number], features[number]
        row["over_other_terms"] = row["over_other_spans"] = row["over_shorter_spans"] = _NO_RIVAL
        for other in range(max(number - _RIVAL_REACH, 0), min(number + _RIVAL_REACH, len(matches))):
            rival, margin = matches[other], row["promise"] - features[other]["promise"]
            if other == number or rival["first"] >= own["stop"] or own["first"] >= rival["stop"]:
                continue
            if entries[other] != entries[number]:
                row["over_other_terms"] = min(row["over_other_terms"], margin)
            elif rival["stop"] - rival["first"] < own["stop"] - own["first"]:
                row["over_shorter_spans"] = min(row["over_shorter_spans"], margin)
            else:
                row["over_other_spans"] = min(row["over_other_spans"], margin)
