"""Describing each candidate to the judge. The names of the features are stored in the judges' file."""

import math
from typing import NamedTuple

import numpy as np

from rescorer.judging.network import as_matrix, feature_row
from rescorer.kernels import Array, Struct, fixed_kernel, step, widen
from rescorer.lexicon.context import ContextTables, topic_fit
from rescorer.lexicon.language import Language
from rescorer.lexicon.tables import (
    ABBREVIATION,
    APOSTROPHE_CODE,
    BASIC_LEVEL,
    DIALECT,
    EVERYDAY_LEVEL,
    FOREIGN,
    IN_CURATED_LIST,
    IN_DICTIONARY,
    MISSPELLING,
    NAME,
    S_CODE,
    VALID,
    WordTables,
)
from rescorer.lm.lookup import NgramTables, advance, pair_logprob
from rescorer.spelling.context_features import GRAMMAR_FEATURES, TOPIC_FEATURES, describe_grammar
from rescorer.spelling.noise_features import NOISE_FEATURES, NOISE_ROW, REACHES, SIGN_COUNT, describe_noise, sum_noise
from rescorer.spelling.posteriors import prefetch_around
from rescorer.spelling.records import MERGED, MOST_PER_TOKEN, NEIGHBOURING, SEARCHED, SOUNDED, SPLIT, Candidates
from rescorer.spelling.screen import SAME_SOUND
from rescorer.spelling.token_facts import CASED, SHOUTED, TokenFacts, key_slot, word_key
from rescorer.spelling.word_forms import describe_change
from rescorer.text.hints import SOURCES
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP, HYPHEN, PUNCTUATION, SPACE, UPPER, TokenBatch

_EDIT = "odds posterior margin cost slip spelling sound same_sound attested apostrophe tokens words"
_ORIGINS = "searched neighbouring split merged sounded"
_FIT = (
    "gain word_gain promise old_fit new_fit new_after"
    " old_left_seen old_right_seen new_left_seen new_right_seen new_inner_seen"
)
_OLD = (
    "old_unigram old_level old_valid old_name old_abbreviation old_absent old_misspelling old_foreign old_dialect"
    " listed stem letters_logprob letter_logprob old_repeats old_current old_currency"
)
_FORM = "in_dictionary curated inflected derived prefixed compound clipped latin vowels stretched"
_NEW = "new_unigram new_level new_valid new_name new_repeats new_shortest new_current new_currency"
_SHAPE = "length short growth same_head same_tail first_differs ending_only plural possessive unpossessive"
_CHANGE = "letters_out letters_in doubling swapped vowels_only"
_PLACE = (
    "named opens_capital upper shouted cased lower_in_cased opens closes hyphen punctuation_before punctuation_after"
    " quoted capital_beside code_beside unknown_beside change_beside"
    " dot_inside_sentence after_rare_capital before_latin"
)
_OWN = " ".join((_EDIT, _ORIGINS, _FIT, _OLD, _FORM, _NEW, _SHAPE, _CHANGE, _PLACE)).split()
FEATURES = (*_OWN, *GRAMMAR_FEATURES, *TOPIC_FEATURES, *SOURCES, *NOISE_FEATURES)
FEATURE_ROW = feature_row(FEATURES)
_DOT = ord(".")
_OPENING_MARKS = tuple(map(ord, "\"'(*‘“"))


class FeatureModels(NamedTuple):
    lexicon: WordTables
    model: NgramTables
    context: ContextTables


class Weighed(NamedTuple):
    """Candidates after their competition in the lattice."""

    found: Candidates
    stays: Array  # for each token, the log posterior that it stays
    worthy: Array  # records with the `text` and the index of each `candidate` to describe, in order


def describe(tokenized: TokenBatch, facts: TokenFacts, language: Language, weighed: Weighed) -> Array:
    """A FEATURE_ROW for each worthy candidate, with no source."""
    rows = np.zeros(len(weighed.worthy), FEATURE_ROW)
    models = FeatureModels(language.lexicon.tables, language.word_models.model, language.context)
    noise = np.zeros((len(rows), len(REACHES)), NOISE_ROW)
    _describe(tokenized, facts, models, weighed, rows, noise)
    as_matrix(rows)[:, -len(NOISE_FEATURES) :] = noise.view(np.float32)
    return rows


@fixed_kernel
def _describe(
    tokenized: TokenBatch, facts: TokenFacts, models: FeatureModels, weighed: Weighed, rows: Array, noise: Array
) -> None:
    tokens, records, lexicon, stays = facts.tokens, facts.records, models.lexicon, weighed.stays
    sums, steps = np.empty((len(tokens) + 1, SIGN_COUNT), np.float32), np.empty(64, np.int32)
    text, first, stop = -1, 0, 0
    for number in range(len(rows)):
        row, index = rows[number], weighed.worthy[number]["candidate"]
        candidate, ids = weighed.found.records[index], weighed.found.words[index]
        if number + 2 < len(rows):
            soon, later = weighed.worthy[number + 1]["candidate"], weighed.worthy[number + 2]["candidate"]
            prefetch_around(records, lexicon.words, models.model, weighed.found, soon, later)
        if text != weighed.worthy[number]["text"]:
            text = weighed.worthy[number]["text"]
            first, stop = tokenized.text_tokens[text], tokenized.text_tokens[text + 1]
            sum_noise(tokens, records, stays, first, stop, sums)
        old, new = _rarest(records, lexicon.words, candidate, ids)
        _describe_edit(row, weighed.found.records, index)
        _describe_fit(row, facts, lexicon.words, models.model, candidate, ids)
        _describe_old(row, tokens[old], records[old], facts.counts)
        _describe_new(row, lexicon.words[new], facts.counts[key_slot(facts.counts, word_key(text, new)), 1])
        _describe_shape(row, facts, lexicon, candidate, ids)
        _describe_place(row, tokenized.characters, facts, stays, candidate, (first, stop))
        describe_noise(noise[number], sums, candidate, first, stop)
        describe_grammar(row, models.context, facts, candidate, ids, steps)
        topics = models.context.topics
        fit = topic_fit(topics, records, candidate, records[old]["word"], first, stop)
        row["old_topical"], row["old_closest"], row["old_topic"] = fit
        fit = topic_fit(topics, records, candidate, new, first, stop)
        row["new_topical"], row["new_closest"], row["new_topic"] = fit


@step
def _rarest(records: Array, words: Array, candidate: Struct, ids: Array) -> tuple[int, int]:
    """The rarest token that a candidate replaces, and the rarest word that it brings."""
    token, word = widen(candidate["first"]), widen(ids[0])
    for index in range(candidate["first"] + 1, candidate["stop"]):
        token = index if records[index]["unigram"] < records[token]["unigram"] else token
    for place in range(1, candidate["word_count"]):
        word = ids[place] if words[ids[place]]["logprob"] < words[word]["logprob"] else word
    return token, word


@step
def _squash(nats: float) -> float:
    """Nearly the same up to ten nats, and bounded, so that nothing lies far outside what was fitted."""
    return nats / math.sqrt(1 + nats * nats / 625)


@step
def _describe_edit(row: Struct, candidates: Array, index: int) -> None:
    candidate, rival = candidates[index], -12.0
    for other in range(max(0, index - 2 * MOST_PER_TOKEN), min(len(candidates), index + 2 * MOST_PER_TOKEN)):
        overlaps = candidates[other]["first"] < candidate["stop"] and candidate["first"] < candidates[other]["stop"]
        if overlaps and other != index:
            rival = max(rival, candidates[other]["posterior"])
    row["odds"], row["posterior"] = _squash(candidate["odds"]), candidate["posterior"]
    row["margin"] = candidate["posterior"] - rival
    row["cost"], row["slip"] = _squash(candidate["cost"]), _squash(candidate["slip"])
    row["spelling"] = _squash(candidate["spelling"])
    row["sound"], row["same_sound"] = min(candidate["sound"], 14), candidate["sound"] <= SAME_SOUND
    row["attested"], row["apostrophe"] = min(candidate["attested"], 3), candidate["apostrophe"]
    row["tokens"], row["words"] = candidate["stop"] - candidate["first"], min(candidate["word_count"], 4)
    origin = candidate["origin"]
    row["searched"], row["neighbouring"], row["sounded"] = origin == SEARCHED, origin == NEIGHBOURING, origin == SOUNDED
    row["split"], row["merged"] = origin == SPLIT, origin == MERGED


@step
def _describe_fit(
    row: Struct, facts: TokenFacts, words: Array, model: NgramTables, candidate: Struct, ids: Array
) -> None:
    """How the n-gram model takes this edit alone."""
    tokens, records = facts.tokens, facts.records
    first, last = records[candidate["first"]], records[candidate["stop"] - 1]
    old = new = old_after = new_after = 0.0
    for index in range(candidate["first"], candidate["stop"]):
        old += records[index]["logprob"] + records[index]["keep_bonus"]
    history, previous, left_seen, inner_seen = first["history"], first["previous"], False, True
    for place in range(candidate["word_count"]):
        word = words[ids[place]]["lm_id"]
        logprob, history = advance(model, history, word)
        seen = pair_logprob(model, previous, word)[1]
        new, previous = new + logprob, word
        left_seen, inner_seen = left_seen if place else seen, inner_seen and (seen or not place)
    right, right_seen = pair_logprob(model, previous, last["following"])
    for index in range(candidate["stop"], min(candidate["stop"] + 3, len(tokens) + 1)):
        if index == len(tokens) or tokens[index]["gap"] >= FULL_STOP:
            if index == candidate["stop"]:
                old_after, new_after = last["next_pair"], right
            break
        if history == records[index]["history"]:
            break
        logprob, history = advance(model, history, records[index]["lm_id"])
        old_after, new_after = old_after + records[index]["logprob"], new_after + logprob
    row["gain"], row["word_gain"] = _squash(new + new_after - old - old_after), _squash(new - old)
    row["promise"] = _squash(candidate["rough_gain"])
    row["old_fit"], row["new_fit"], row["new_after"] = _squash(old), _squash(new), _squash(right)
    row["old_left_seen"], row["old_right_seen"] = first["pair_seen"], last["next_seen"]
    row["new_left_seen"], row["new_right_seen"], row["new_inner_seen"] = left_seen, right_seen, inner_seen


@step
def _describe_old(row: Struct, token: Struct, old: Struct, counts: Array) -> None:
    """The rarest word that the edit replaces."""
    flags = old["flags"]
    row["old_unigram"], row["old_level"] = max(old["unigram"], -20), old["level"] / 10
    row["old_valid"], row["old_name"] = flags & VALID != 0, flags & NAME != 0
    row["old_abbreviation"], row["old_absent"] = flags & ABBREVIATION != 0, old["word"] < 0
    row["old_misspelling"], row["old_foreign"] = flags & MISSPELLING != 0, flags & FOREIGN != 0
    row["old_dialect"], row["listed"], row["stem"] = flags & DIALECT != 0, old["listed"] > 0, old["stem"]
    row["in_dictionary"], row["curated"] = old["listed"] == IN_DICTIONARY, old["listed"] == IN_CURATED_LIST
    row["inflected"], row["derived"] = math.sqrt(old["inflected"]), math.sqrt(old["derived"])
    row["prefixed"], row["compound"] = math.sqrt(old["prefixed"]), math.sqrt(old["compound"])
    row["clipped"], row["latin"] = math.sqrt(old["clipped"]), old["latin"]
    row["vowels"], row["stretched"] = old["vowels"], min(max(old["longest_run"] - 2.0, 0), 2)
    row["letters_logprob"] = _squash(old["spelling"] / 2)
    row["letter_logprob"] = old["spelling"] / (token["end"] - token["start"] + 1)
    row["old_repeats"] = math.log(min(counts[key_slot(counts, old["key"]), 1], 8))
    row["old_current"], row["old_currency"] = old["web_rank"] > 0, old["web_rank"] / 50


@step
def _describe_new(row: Struct, new: Struct, repeats: int) -> None:
    """The rarest word that the edit brings."""
    row["new_unigram"], row["new_level"] = new["logprob"], new["level"] / 10
    row["new_valid"], row["new_name"] = new["flags"] & VALID != 0, new["flags"] & NAME != 0
    row["new_repeats"] = math.log1p(min(repeats, 3))
    row["new_current"], row["new_currency"] = new["web_rank"] > 0, new["web_rank"] / 50


@step
def _describe_shape(row: Struct, facts: TokenFacts, lexicon: WordTables, candidate: Struct, ids: Array) -> None:
    """How the letters change."""
    size, shortest = -1, 8
    for place in range(candidate["word_count"]):
        word = lexicon.words[ids[place]]
        size, shortest = size + word["letter_count"] + 1, min(shortest, word["letter_count"])
    typed = facts.letters[facts.tokens[candidate["first"]]["start"] : facts.tokens[candidate["stop"] - 1]["end"]]
    first, last = lexicon.words[ids[0]], lexicon.words[ids[candidate["word_count"] - 1]]
    opening = lexicon.letters[first["letters"] : first["letters"] + first["letter_count"]]
    closing = lexicon.letters[last["letters"] : last["letters"] + last["letter_count"]]
    head = tail = 0
    while head < min(len(typed), len(opening)) and typed[head] == opening[head]:
        head += 1
    while tail < min(len(typed), len(closing)) and typed[-1 - tail] == closing[-1 - tail]:
        tail += 1
    ending_only = head == min(len(typed), size)
    row["new_shortest"], row["length"], row["short"] = shortest, min(len(typed), 20), len(typed) <= 3
    row["growth"] = max(-4, min(size - len(typed), 4))
    row["same_head"], row["same_tail"] = min(head, 10), min(tail, 10)
    row["first_differs"], row["ending_only"] = head == 0, ending_only
    row["plural"] = ending_only and (typed[-1] if len(typed) > size else closing[-1]) == S_CODE
    row["possessive"] = len(closing) > 2 and closing[-2] == APOSTROPHE_CODE and closing[-1] == S_CODE
    row["unpossessive"] = len(typed) > 2 and typed[-2] == APOSTROPHE_CODE and typed[-1] == S_CODE
    if candidate["word_count"] == 1:
        describe_change(row, typed, opening, head, min(tail, min(len(typed), size) - head))


@step
def _describe_place(
    row: Struct, characters: Array, facts: TokenFacts, stays: Array, candidate: Struct, text_tokens: tuple[int, int]
) -> None:
    tokens, records, first, stop = facts.tokens, facts.records, widen(candidate["first"]), widen(candidate["stop"])
    text_first, text_stop = text_tokens
    token, marks = tokens[first], records[first]["marks"]
    gap_after = tokens[stop]["gap"] if stop < text_stop else FULL_STOP
    shouted, opens = marks & SHOUTED != 0, token["gap"] >= FULL_STOP
    capital = token["flags"] & CAPITAL != 0 and not shouted
    row["named"], row["opens_capital"] = capital and not opens, capital and opens
    row["upper"], row["shouted"] = capital and token["flags"] & UPPER != 0, shouted
    row["cased"], row["lower_in_cased"] = marks & CASED != 0, marks & CASED != 0 and not capital
    row["opens"], row["closes"] = opens, gap_after >= FULL_STOP
    row["hyphen"] = token["gap"] == HYPHEN or gap_after == HYPHEN
    row["punctuation_before"], row["punctuation_after"] = token["gap"] == PUNCTUATION, gap_after == PUNCTUATION
    row["quoted"] = first > text_first and characters[token["start"] - 1] in _OPENING_MARKS
    if stop < text_stop:
        row["dot_inside_sentence"] = characters[tokens[stop - 1]["end"]] == _DOT and not tokens[stop]["flags"] & CAPITAL
        row["before_latin"] = gap_after == SPACE and records[stop]["latin"] and not tokens[stop]["flags"] & CAPITAL
    if first > text_first and tokens[first - 1]["flags"] & CAPITAL and not capital:
        before = tokens[first - 1]
        is_initial = before["end"] - before["start"] == 1 and characters[before["end"]] == _DOT
        row["after_rare_capital"] = is_initial or (
            token["gap"] == SPACE and records[first - 1]["level"] > EVERYDAY_LEVEL
        )
    for other in (first - 1, stop):
        if not (opens if other < first else gap_after >= FULL_STOP):
            beside = tokens[other]
            unprompted = beside["gap"] < FULL_STOP or records[other]["level"] > BASIC_LEVEL
            named = beside["flags"] & CAPITAL != 0 and not shouted and unprompted
            row["capital_beside"] += named and beside["end"] - beside["start"] > 1
            row["code_beside"] += beside["flags"] & (CODE | DIGITS) != 0
            row["unknown_beside"] += records[other]["lm_id"] == 0
            row["change_beside"] += 1 - math.exp(stays[other])
