"""What the judges know of a match: how alike the two sides are, how ordinary each is, the context and the document."""

from functools import cache

import numpy as np

from rescorer.glossary.index import WRITTEN, Forms
from rescorer.glossary.scan import Scan
from rescorer.glossary.search import BY_SOUND, promise, word_oddness
from rescorer.glossary.words import UNKNOWN_LOGPROB, SpokenWords, word_logprob
from rescorer.kernels import Array, kernel, read_only, step
from rescorer.lexicon.phones import LAST_VOWEL, PHONES, phone_costs, phone_distance
from rescorer.lexicon.tables import KNOWN, NAME, VALID
from rescorer.lm.lookup import NgramTables
from rescorer.lm.ngram import NgramModel
from rescorer.text.tokens import CAPITAL, CODE, FULL_STOP, HYPHEN, MIXED, UPPER

# Each side is described by the words that the other side lacks.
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
)
_LIKENESS = ("sound", "sound_reversed", "consonants", "phone_edits", "letters", "letter_edits")
_ENDS = ("term_phones", "heard_phones", "same_head", "same_tail", "only_ending", "sound_share", "letter_share")
_CONTEXT = ("heard_logprob", "heard_left_fit", "heard_right_fit", "term_logprob", "term_left_fit", "term_right_fit")
_PLACE = ("gain", "oddness", "shared_rarity", "break_before", "break_after", "name_before", "name_after", "promise")
_RIVALS = ("over_other_terms", "over_other_spans", "over_shorter_spans")
_DOCUMENT = ("terms", "text_words", "term_stands", "terms_stand", "term_density", "recurs", "heard_elsewhere", "cased")
_ORIGIN = ("unknown_share", "fluency", "other_form", "part", "suffix", "same_letters", "speech", "typed")
FEATURES = (
    *_LIKENESS,
    *_ENDS,
    *(f"{side}_{name}" for side in ("heard", "term") for name in _SIDE),
    *(_CONTEXT + _PLACE + _RIVALS + _DOCUMENT + _ORIGIN),
)
_SOUND, _LETTERS, _ENDS_AT = FEATURES.index("sound"), FEATURES.index("letters"), FEATURES.index(_ENDS[0])
_HEARD_AT, _TERM_AT = FEATURES.index("heard_words"), FEATURES.index("term_words")
_CONTEXT_AT, _PLACE_AT, _PROMISE = FEATURES.index(_CONTEXT[0]), FEATURES.index(_PLACE[0]), FEATURES.index("promise")
_RIVALS_AT, _DOCUMENT_AT = FEATURES.index(_RIVALS[0]), FEATURES.index(_DOCUMENT[0])
MOST_UNKNOWN = 2.0  # tenths of a text; with more unknown words than this it is not English
_LONGEST, _NO_RIVAL, _RIVAL_REACH = 200, 12.0, 60


def match_features(scan: Scan, matches: Array, source: str | None) -> Array:
    """float32 (matches, FEATURES), for matches in order of place."""
    index, block, heard, standing = scan.index, scan.block, scan.heard, scan.standing
    features = np.zeros((len(matches), len(FEATURES)), np.float32)
    scratch = np.empty(_LONGEST + 1, np.float32)
    _describe(index.forms, heard, NgramModel.builtin().tables, _cost_tables(), matches, features, scratch)
    forms, facts = index.forms.forms, heard.facts
    entries = forms["entry"][matches["form"]].astype(np.int64)
    _compare_rivals(matches, entries, features)

    def per_text(marked: Array) -> Array:
        counts: Array = np.diff(np.append(0, np.cumsum(marked))[block.text_tokens])
        return counts[texts]

    def count_in(keys: Array, wanted: Array) -> Array:
        keys = np.sort(keys)
        counts: Array = keys.searchsorted(wanted, "right") - keys.searchsorted(wanted)
        return counts

    texts, standing_texts = (
        block.text_tokens.searchsorted(found["first"], "right") - 1 for found in (matches, standing)
    )
    size, words = len(index.entries), np.diff(block.text_tokens)[texts]
    stands = count_in(standing_texts, texts)
    pairs = texts * size + entries
    # A stretch is known by its first and last word and its length.
    lm_ids, offsets = facts["lm_id"].astype(np.int64), facts["letters"]
    stretches = (lm_ids[matches["first"]] * 1_000_003 + lm_ids[matches["stop"] - 1]) * 1009
    stretches += offsets[matches["stop"]] - offsets[matches["first"]]
    recurs = count_in(pairs * 0x9E3779B97F4A7C1 + stretches, pairs * 0x9E3779B97F4A7C1 + stretches)
    # Other spellings of a likely term in the same text.
    promising = features[:, _PROMISE] > -2
    elsewhere = count_in(pairs[promising], pairs) - promising * recurs
    inner_capitals = (facts["flags"] & (CAPITAL | UPPER) == CAPITAL) & (facts["gap"] < FULL_STOP)
    strange = (facts["kind"] & KNOWN == 0) & (facts["listed"] == 0) & (facts["flags"] & (CAPITAL | CODE) == 0)
    columns = (
        np.log(np.clip(index.term_count, 3, 30_000)),
        np.log(np.clip(words, 5, 3000)),
        np.log1p(np.minimum(count_in(standing_texts * size + standing["form"], pairs), 30)),
        np.log1p(np.minimum(stands, 30)),
        np.log((stands + 0.3) / (words + 20)).clip(-7),
        np.log(np.minimum(recurs, 20)),
        np.log1p(elsewhere.clip(0, 20)),
        per_text(inner_capitals) > 0,
        np.minimum(10 * per_text(strange) / (words + 10), MOST_UNKNOWN),
        per_text(np.round(8 * (facts["in_context"] - facts["alone"])).astype(np.int64)) / (4 * (words + 10)),
        forms["kind"][matches["form"]] != WRITTEN,
        forms["part"][entries],
        matches["suffix"],
        matches["how"] != BY_SOUND,
        source == "speech",
        source == "typed",
    )
    for column, values in enumerate(columns, _DOCUMENT_AT):
        features[:, column] = values
    return features


@cache
def _cost_tables() -> Array:
    """A table for `phone_distance` for each measure of likeness."""
    tables = np.ones((len(_LIKENESS), 128, 128), np.float32)
    sound, backwards, consonants, _, letters, _ = tables
    sound[: len(PHONES), : len(PHONES)] = consonants[: len(PHONES), : len(PHONES)] = phone_costs()
    backwards[:] = sound.T
    consonants[: LAST_VOWEL + 1, : LAST_VOWEL + 1] = 0
    for group in (b"aeiouy", b"ckq", b"csz", b"gj", b"fv", b"dt", b"mn", b"bp", b"uw"):
        letters[np.ix_(list(group), list(group))] = 0.5
    letters[0, list(b"aeiouyh")] = letters[list(b"aeiouyh"), 0] = 0.6
    letters[0, ord("'")] = letters[ord("'"), 0] = 0.1
    tables[:, range(1, 128), range(1, 128)] = 0
    letters[0, 0] = 0.2
    return read_only(tables)


@kernel
def _describe(
    terms: Forms, heard: SpokenWords, model: NgramTables, costs: Array, matches: Array, features: Array, scratch: Array
) -> None:
    for number in range(len(matches)):
        match, row = matches[number], features[number]
        first, stop, form = match["first"], match["stop"], terms.forms[match["form"]]
        written = terms.forms[form["entry"]]
        _likeness(terms.words, form["first"], form["stop"], heard, first, stop, match["suffix"], costs, row, scratch)
        _side(heard, first, stop, terms.words, form["first"], form["stop"], row[_HEARD_AT:])
        shared = _side(terms.words, form["first"], form["stop"], heard, first, stop, row[_TERM_AT:])
        state = heard.facts[first]["state"]
        gain = _in_context(
            model,
            state,
            terms.words.facts,
            written["first"],
            written["stop"],
            heard.facts,
            stop,
            row[_CONTEXT_AT + 3 :],
        )
        gain -= _in_context(model, state, heard.facts, first, stop, heard.facts, stop, row[_CONTEXT_AT:])
        oddness = 0.0
        for token in range(first, stop):
            oddness = max(oddness, word_oddness(heard.facts[token]))
        before, after = heard.facts[first]["gap"] > HYPHEN, heard.facts[stop]["gap"] > HYPHEN
        place = row[_PLACE_AT:]
        place[0], place[1], place[2], place[3], place[4] = gain, oddness, shared, before, after
        place[5] = not before and heard.facts[first - 1]["kind"] & VALID == 0
        place[6] = not after and heard.facts[stop]["kind"] & VALID == 0
        place[7] = promise(row[_SOUND], int(row[_ENDS_AT]), oddness, stop - first)


@step
def _likeness(
    term: SpokenWords,
    begin: int,
    end: int,
    heard: SpokenWords,
    first: int,
    stop: int,
    suffix: int,
    costs: Array,
    row: Array,
    scratch: Array,
) -> None:
    meant = term.phones[term.facts[begin]["phones"] : term.facts[end]["phones"]][:_LONGEST]
    said = heard.phones[heard.facts[first]["phones"] : heard.facts[stop]["phones"] - (suffix > 0)][:_LONGEST]
    ends = row[_ENDS_AT:]
    ends[0], ends[1] = len(meant), len(said)
    for measure in range(_ENDS_AT):
        if measure == _LETTERS:
            meant = term.letters[term.facts[begin]["letters"] : term.facts[end]["letters"]][:_LONGEST]
            said = heard.letters[heard.facts[first]["letters"] : heard.facts[stop]["letters"] - suffix][:_LONGEST]
        row[measure] = phone_distance(costs[measure], said, len(said), meant, len(meant), scratch)
    head, tail, shorter = 0, 0, min(len(meant), len(said))
    while head < shorter and meant[head] == said[head]:
        head += 1
    while tail < shorter and meant[-1 - tail] == said[-1 - tail]:
        tail += 1
    ends[2], ends[3] = min(head, 8), min(tail, 8)
    ends[4] = head >= 3 and len(meant) + len(said) - 2 * head <= 3 and head >= shorter - 1
    ends[5], ends[6] = row[_SOUND] / (ends[0] + 1), 5 * row[_LETTERS] / (len(meant) + 1)


@step
def _side(own: SpokenWords, first: int, stop: int, other: SpokenWords, begin: int, end: int, row: Array) -> float:
    """Describe the words that `other` lacks, and return how rare the rest are."""
    shared, row[0], row[4] = 0.0, stop - first, UNKNOWN_LOGPROB
    for token in range(first, stop):
        word, letters = own.facts[token], own.letters[own.facts[token]["letters"] : own.facts[token + 1]["letters"]]
        found = False
        for rival in range(begin, end):
            origin = other.facts[rival]["letters"]
            same = other.facts[rival + 1]["letters"] - origin == len(letters)
            for place in range(len(letters) if same else 0):
                same &= letters[place] == other.letters[origin + place]
            found |= same
        if found:
            shared -= word["alone"]
            continue
        row[1] += 1
        row[2] += len(letters)
        row[3], row[4] = min(row[3], word["alone"]), max(row[4], word["alone"])
        row[5] += word["kind"] & KNOWN == 0
        row[6] += word["kind"] & VALID > 0
        row[11] = max(row[11], word["listed"])
        row[7] += word["kind"] & NAME > 0
        row[8], row[9] = max(row[8], word["level"]), min(row[9], word["spelling"])
        row[10] += word["flags"] & (CAPITAL | MIXED) > 0 and word["gap"] < FULL_STOP
    return shared


@step
def _in_context(
    model: NgramTables, state: int, words: Array, first: int, stop: int, text: Array, after: int, row: Array
) -> float:
    """The words' log probability, and how much context adds to that of the first and of the two that follow."""
    for token in range(first, stop):
        logprob, state = word_logprob(model, state, words[token]["lm_id"], words[token]["alone"])
        row[0] += logprob
        row[1] += logprob - words[token]["alone"] if token == first else 0.0
    for token in range(after, after + 2):
        if text[token]["gap"] >= FULL_STOP:
            break
        logprob, state = word_logprob(model, state, text[token]["lm_id"], text[token]["alone"])
        row[2] += logprob - text[token]["alone"]
    return float(row[0] + row[2])


@kernel
def _compare_rivals(matches: Array, entries: Array, features: Array) -> None:
    for number in range(len(matches)):
        own, margins = matches[number], features[number, _RIVALS_AT:]
        margins[0] = margins[1] = margins[2] = _NO_RIVAL
        for other in range(max(number - _RIVAL_REACH, 0), min(number + _RIVAL_REACH, len(matches))):
            rival = matches[other]
            if other != number and rival["first"] < own["stop"] and own["first"] < rival["stop"]:
                shorter = rival["stop"] - rival["first"] < own["stop"] - own["first"]
                kind = 0 if entries[other] != entries[number] else 2 if shorter else 1
                margins[kind] = min(margins[kind], features[number, _PROMISE] - features[other, _PROMISE])
