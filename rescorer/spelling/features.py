"""Describing each candidate to the judge."""

import math

import numpy as np

from rescorer.kernels import Array, Struct, fixed_kernel, step
from rescorer.lexicon.context import ContextTables
from rescorer.lexicon.tables import ABBREVIATION, DIALECT, FOREIGN, KNOWN, MISSPELLING, NAME, VALID, WordTables
from rescorer.lm.lookup import NgramTables, advance, pair_logprob
from rescorer.spelling.context_features import GRAMMAR_FEATURES, TOPIC_FEATURES, describe_grammar, describe_topic
from rescorer.spelling.records import MOST_PER_TOKEN, Candidates, leeway
from rescorer.spelling.screen import SAME_SOUND
from rescorer.spelling.token_facts import CASED, SHOUTED, UNCODED, TokenFacts, key_slot, word_key
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP, HYPHEN, PUNCTUATION, UPPER, TokenBatch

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
_NEW = "new_unigram new_level new_valid new_name new_repeats new_shortest new_current new_currency"
_SHAPE = "length short growth same_head same_tail first_differs ending_only plural possessive unpossessive"
_PLACE = (
    "named opens_capital upper shouted cased lower_in_cased opens closes hyphen punctuation_before punctuation_after"
    " quoted capital_beside code_beside unknown_beside change_beside"
)
_NOISE = "nonword_changes word_changes word_evidence unknown_words foreign_words surprise capitals punctuation"
_WINDOWS = " ".join(f"{reach}_{name}" for reach in ("near", "far") for name in f"{_NOISE} size".split())
SOURCES = ("typed", "speech")
_OWN = " ".join((_EDIT, _ORIGINS, _FIT, _OLD, _NEW, _SHAPE, _PLACE, _WINDOWS)).split()
FEATURES = (*_OWN, *GRAMMAR_FEATURES, *TOPIC_FEATURES, *SOURCES)
FEATURE_COUNT = len(FEATURES)
_CHANNELS = len(_NOISE.split())
_NEAR, _FAR = 8, 60


@fixed_kernel
def describe(
    block: TokenBatch,
    readings: TokenFacts,
    lexicon: WordTables,
    context: ContextTables,
    model: NgramTables,
    found: Candidates,
    stays: Array,
    lowest_odds: float,
) -> tuple[Array, Array]:
    """For the candidates worth judging: int64 (text, start, end, candidate), and float32 FEATURES with no source."""
    tokens, count = block.tokens, 0
    for index in range(len(found.records)):
        count += _is_worthy(found.records[index], lowest_odds)
    places, features = np.empty((count, 4), np.int64), np.empty((count, FEATURE_COUNT), np.float32)
    sums, steps = np.empty((len(tokens) + 1, _CHANNELS), np.float32), np.empty(64, np.int32)
    count, text, first, stop = 0, -1, 0, 0
    for index in range(len(found.records)):
        candidate = found.records[index]
        if not _is_worthy(candidate, lowest_odds):
            continue
        if candidate["first"] >= stop:
            while candidate["first"] >= stop:
                text, first, stop = text + 1, stop, block.text_tokens[text + 2]
            _sum_noise(tokens, readings.records, stays, first, stop, sums)
        places[count, 0], places[count, 3] = text, index
        places[count, 1] = tokens[candidate["first"]]["start"] - block.text_offsets[text]
        places[count, 2] = tokens[candidate["stop"] - 1]["end"] - block.text_offsets[text]
        row, records, ids = features[count], readings.records, found.words[index]
        rarest, chosen = _rarest(records, lexicon.words, candidate, ids)
        at = _describe_edit(row, found.records, index)
        at = _describe_fit(row, at, tokens, records, lexicon.words, model, candidate, ids)
        at = _describe_words(row, at, text, tokens, readings, lexicon, candidate, ids, rarest, chosen)
        at = _describe_place(row, at, block.characters, tokens, records, stays, candidate, first, stop)
        for reach in (_NEAR, _FAR):
            low, high = max(first, candidate["first"] - reach), min(stop, candidate["stop"] + reach)
            size = high - low - (candidate["stop"] - candidate["first"])
            for channel in range(_CHANNELS):
                total = sums[high, channel] - sums[candidate["stop"], channel]
                total += sums[candidate["first"], channel] - sums[low, channel]
                row[at + channel] = 3 * math.sqrt(max(total, 0) / (size + 4))
            row[at + _CHANNELS] = math.log1p(size)
            at += _CHANNELS + 1
        at = describe_grammar(row, at, context, tokens, records, candidate, ids, steps)
        for word in (records[rarest]["word"] + 0, chosen):
            at = describe_topic(row, at, context.topics, records, candidate, word, first, stop)
        row[at] = row[at + 1] = 0
        count += 1
    return places, features


@step
def _is_worthy(candidate: Struct, lowest_odds: float) -> bool:
    lowest = -leeway(candidate, -lowest_odds)
    return bool(candidate["odds"] >= lowest and candidate["posterior"] >= lowest - 1)


@step
def _rarest(records: Array, words: Array, candidate: Struct, ids: Array) -> tuple[int, int]:
    """The rarest token that a candidate replaces, and the rarest word that it brings."""
    token, word = candidate["first"] + 0, ids[0] + 0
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
def _sum_noise(tokens: Array, records: Array, stays: Array, first: int, stop: int, sums: Array) -> None:
    """Running totals over one text of what shows how noisy it is."""
    for channel in range(_CHANNELS):
        sums[first, channel] = 0
    for index in range(first, stop):
        token, record, row = tokens[index], records[index], sums[index + 1]
        known, change = record["flags"] & KNOWN != 0, 1 - math.exp(stays[index])
        capital = token["flags"] & CAPITAL != 0 and not record["marks"] & SHOUTED
        plain = not capital and not token["flags"] & (CODE | DIGITS)
        row[0], row[1] = change * (not known), change * known
        row[2], row[3] = min(max(-stays[index] - 1, 0), 10) / 4 * known, plain and not known
        row[4] = plain and (record["marks"] & UNCODED != 0 or (record["flags"] & FOREIGN != 0 and record["level"] > 35))
        row[5], row[6], row[7] = min(-record["logprob"], 20) / 6, capital, token["gap"] >= PUNCTUATION and index > first
        for channel in range(_CHANNELS):
            row[channel] += sums[index, channel]


@step
def _describe_edit(row: Array, candidates: Array, index: int) -> int:
    candidate, rival = candidates[index], -12.0
    for other in range(max(0, index - 2 * MOST_PER_TOKEN), min(len(candidates), index + 2 * MOST_PER_TOKEN)):
        overlaps = candidates[other]["first"] < candidate["stop"] and candidate["first"] < candidates[other]["stop"]
        if overlaps and other != index:
            rival = max(rival, candidates[other]["posterior"])
    row[0], row[1], row[2] = _squash(candidate["odds"]), candidate["posterior"], candidate["posterior"] - rival
    row[3], row[4], row[5] = _squash(candidate["cost"]), _squash(candidate["slip"]), _squash(candidate["spelling"])
    row[6], row[7], row[8] = (
        min(candidate["sound"], 14),
        candidate["sound"] <= SAME_SOUND,
        min(candidate["attested"], 3),
    )
    row[9], row[10] = candidate["apostrophe"], candidate["stop"] - candidate["first"]
    row[11] = min(candidate["word_count"], 4)
    for origin in range(5):
        row[12 + origin] = candidate["origin"] == origin
    return 17


@step
def _describe_fit(
    row: Array, at: int, tokens: Array, records: Array, words: Array, model: NgramTables, candidate: Struct, ids: Array
) -> int:
    """How the n-gram model takes this edit alone."""
    first, last = records[candidate["first"]], records[candidate["stop"] - 1]
    old = new = old_after = new_after = 0.0
    for index in range(candidate["first"], candidate["stop"]):
        old += records[index]["logprob"] + records[index]["keep"]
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
    gain = _squash(new + new_after - old - old_after)
    row[at], row[at + 1], row[at + 2] = gain, _squash(new - old), _squash(candidate["promise"])
    row[at + 3], row[at + 4], row[at + 5] = _squash(old), _squash(new), _squash(right)
    at += 6
    row[at], row[at + 1], row[at + 2] = first["pair_seen"], last["next_seen"], left_seen
    row[at + 3], row[at + 4] = right_seen, inner_seen
    return at + 5


@step
def _describe_words(
    row: Array,
    at: int,
    text: int,
    tokens: Array,
    readings: TokenFacts,
    lexicon: WordTables,
    candidate: Struct,
    ids: Array,
    rarest: int,
    chosen: int,
) -> int:
    """The rarest word on each side, and the shape of the change."""
    records, counts = readings.records, readings.counts
    old, length = records[rarest], tokens[rarest]["end"] - tokens[rarest]["start"]
    row[at], row[at + 1] = max(old["unigram"], -20), old["level"] / 10
    for offset, flag in enumerate((VALID, NAME, ABBREVIATION, 0, MISSPELLING, FOREIGN, DIALECT)):
        row[at + 2 + offset] = old["flags"] & flag != 0 if flag else old["word"] < 0
    row[at + 9], row[at + 10], row[at + 11] = old["listed"], old["stem"], _squash(old["spelling"] / 2)
    row[at + 12], row[at + 13] = (
        old["spelling"] / (length + 1),
        math.log(min(counts[key_slot(counts, old["key"]), 1], 8)),
    )
    row[at + 14], row[at + 15] = old["currency"] > 0, old["currency"] / 50
    at += 16

    size, shortest = -1, 8
    for place in range(candidate["word_count"]):
        word = lexicon.words[ids[place]]
        size, shortest = size + word["letter_count"] + 1, min(shortest, word["letter_count"])
    new, repeats = lexicon.words[chosen], counts[key_slot(counts, word_key(text, chosen)), 1]
    row[at], row[at + 1], row[at + 2] = new["logprob"], new["level"] / 10, new["flags"] & VALID != 0
    row[at + 3], row[at + 4], row[at + 5] = new["flags"] & NAME != 0, math.log1p(min(repeats, 3)), shortest
    row[at + 6], row[at + 7] = new["currency"] > 0, new["currency"] / 50
    at += 8

    start, end = tokens[candidate["first"]]["start"], tokens[candidate["stop"] - 1]["end"]
    opening, closing = lexicon.words[ids[0]], lexicon.words[ids[candidate["word_count"] - 1]]
    typed, meant, meant_end = readings.letters, lexicon.letters, closing["letters"] + closing["letter_count"]
    head = tail = 0
    while head < min(end - start, opening["letter_count"]) and typed[start + head] == meant[opening["letters"] + head]:
        head += 1
    while tail < min(end - start, closing["letter_count"]) and typed[end - 1 - tail] == meant[meant_end - 1 - tail]:
        tail += 1
    ending_only = head == min(end - start, size)
    row[at], row[at + 1], row[at + 2] = min(end - start, 20), end - start <= 3, max(-4, min(size - end + start, 4))
    row[at + 3], row[at + 4], row[at + 5], row[at + 6] = min(head, 10), min(tail, 10), head == 0, ending_only
    row[at + 7] = ending_only and (typed[end - 1] if end - start > size else meant[meant_end - 1]) == 115
    row[at + 8] = closing["letter_count"] > 2 and meant[meant_end - 2] == 39 and meant[meant_end - 1] == 115
    row[at + 9] = end - start > 2 and typed[end - 2] == 39 and typed[end - 1] == 115
    return at + 10


@step
def _describe_place(
    row: Array,
    at: int,
    characters: Array,
    tokens: Array,
    records: Array,
    stays: Array,
    candidate: Struct,
    text_first: int,
    text_stop: int,
) -> int:
    first, stop = candidate["first"] + 0, candidate["stop"] + 0
    token, marks = tokens[first], records[first]["marks"]
    gap_after = tokens[stop]["gap"] if stop < text_stop else FULL_STOP
    shouted, opens = marks & SHOUTED != 0, token["gap"] >= FULL_STOP
    capital = token["flags"] & CAPITAL != 0 and not shouted
    row[at], row[at + 1], row[at + 2] = (
        capital and not opens,
        capital and opens,
        capital and token["flags"] & UPPER != 0,
    )
    row[at + 3], row[at + 4], row[at + 5] = shouted, marks & CASED != 0, marks & CASED != 0 and not capital
    row[at + 6], row[at + 7], row[at + 8] = opens, gap_after >= FULL_STOP, token["gap"] == HYPHEN or gap_after == HYPHEN
    row[at + 9], row[at + 10] = token["gap"] == PUNCTUATION, gap_after == PUNCTUATION
    row[at + 11] = first > text_first and characters[token["start"] - 1] in (
        34,
        39,
        40,
        42,
        0x2018,
        0x201C,
    )  # " ' ( * ‘ “
    row[at + 12] = row[at + 13] = row[at + 14] = row[at + 15] = 0
    for other in (first - 1, stop):
        if not (opens if other < first else gap_after >= FULL_STOP):
            flags = tokens[other]["flags"]
            named = (
                flags & CAPITAL != 0
                and not shouted
                and (tokens[other]["gap"] < FULL_STOP or records[other]["level"] > 20)
            )
            row[at + 12] += named and tokens[other]["end"] - tokens[other]["start"] > 1
            row[at + 13] += flags & (CODE | DIGITS) != 0
            row[at + 14] += records[other]["lm_id"] == 0
            row[at + 15] += 1 - math.exp(stays[other])
    return at + 16
