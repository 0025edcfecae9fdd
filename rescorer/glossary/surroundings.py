"""What lies around a match: marks and capitals, other terms, the topic, and whether such a term belongs there."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.glossary.index import Forms
from rescorer.glossary.search import word_oddness
from rescorer.glossary.words import word_logprob
from rescorer.kernels import Array, Struct, kernel, read_only, step
from rescorer.lexicon.context import english_context, topic_fit
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import VALID
from rescorer.lm.lookup import NgramTables
from rescorer.lm.ngram import NgramModel
from rescorer.text.tokens import CAPITAL, FULL_STOP, PUNCTUATION, UPPER

SURROUNDING_FEATURES = (
    *("inner_marks", "inner_stops", "inner_capitals", "capital_before", "capital_after", "capitals_nearby"),
    *("odd_before", "odd_after", "terms_nearby", "stand_in_left_fit", "stand_in_right_fit"),
    *("heard_topical", "heard_closest", "heard_topic", "term_topical", "term_closest", "term_topic"),
)
# The n-gram model has seldom met a term, but it knows where words of the same kind stand.
_STAND_INS = (("medication", "aspirin", "antibiotics", "insulin"), ("john", "smith", "microsoft", "london"))
_DRUG, _NAME = range(2)
_CAPITAL_REACH, _TERM_REACH = 5, 20  # tokens on either side


class ContextModels(NamedTuple):
    ngrams: NgramTables
    topics: Array
    stand_ins: Array  # the lexicon's WORD records, [kind, word]


@cache
def context_models() -> ContextModels:
    lexicon = english_lexicon()
    stand_ins = lexicon.tables.words[np.array([lexicon.find(list(words)) for words in _STAND_INS])]
    return ContextModels(NgramModel.builtin().tables, english_context().topics, read_only(stand_ins))


@kernel
def describe_surroundings(
    terms: Forms, facts: Array, models: ContextModels, rare_terms: Array, bounds: Array, matches: Array, features: Array
) -> None:
    """`rare_terms` counts the rare words of standing terms before each token. `bounds` enclose each match's text."""
    for number in range(len(matches)):
        match, row, begin, end = matches[number], features[number], bounds[0, number], bounds[1, number]
        first, stop, term = match["first"], match["stop"], terms.forms[terms.forms[match["form"]]["entry"]]
        _describe_neighbours(row, facts, first, stop)
        for token in range(max(first - _CAPITAL_REACH, begin), min(stop + _CAPITAL_REACH, end)):
            row["capitals_nearby"] += _has_telling_capital(facts[token]) and not first <= token < stop
        nearby = rare_terms[min(stop + _TERM_REACH, end)] - rare_terms[max(first - _TERM_REACH, begin)]
        row["terms_nearby"] = np.log1p(nearby - rare_terms[stop] + rare_terms[first])
        if term["drug"] or term["named"] or not terms.words.facts[term["first"]]["kind"] & VALID:
            stand_ins = models.stand_ins[_DRUG if term["drug"] else _NAME]
            _describe_stand_ins(row, models.ngrams, stand_ins, facts[first]["state"], facts[stop])
        fit = topic_fit(models.topics, facts, match, _rarest_word(facts, first, stop), begin, end)
        row["heard_topical"], row["heard_closest"], row["heard_topic"] = fit
        meant = _rarest_word(terms.words.facts, term["first"], term["stop"])
        fit = topic_fit(models.topics, facts, match, meant, begin, end)
        row["term_topical"], row["term_closest"], row["term_topic"] = fit


@step
def _describe_neighbours(row: Struct, facts: Array, first: int, stop: int) -> None:
    for token in range(first, stop):
        row["inner_capitals"] += _has_telling_capital(facts[token]) / (stop - first)
        row["inner_marks"] += token > first and facts[token]["gap"] == PUNCTUATION
        row["inner_stops"] += token > first and facts[token]["gap"] == FULL_STOP
    if facts[first]["gap"] < FULL_STOP:
        row["odd_before"] = word_oddness(facts[first - 1])
        row["capital_before"] = _has_telling_capital(facts[first - 1])
    if facts[stop]["gap"] < FULL_STOP:
        row["odd_after"] = word_oddness(facts[stop])
        row["capital_after"] = _has_telling_capital(facts[stop])


@step
def _has_telling_capital(word: Struct) -> bool:
    return bool(word["flags"] & (CAPITAL | UPPER) == CAPITAL and word["gap"] < FULL_STOP)


@step
def _describe_stand_ins(row: Struct, model: NgramTables, stand_ins: Array, state: int, following: Struct) -> None:
    """In nats: how much likelier they are after what precedes the match, and the next word is after them."""
    left = right = 0.0
    for place in range(len(stand_ins)):
        word = stand_ins[place]
        logprob, after = word_logprob(model, state, word["lm_id"], word["logprob"])
        left += np.exp(logprob - word["logprob"])
        right += np.exp(word_logprob(model, after, following["lm_id"], following["alone"])[0] - following["alone"])
    row["stand_in_left_fit"] = np.log(left / len(stand_ins))
    row["stand_in_right_fit"] = np.log(right / len(stand_ins)) if following["gap"] < FULL_STOP else 0.0


@step
def _rarest_word(facts: Array, first: int, stop: int) -> int:
    rarest = first + 0
    for token in range(first + 1, stop):
        rarest = token if facts[token]["alone"] < facts[rarest]["alone"] else rarest
    return int(facts[rarest]["word"])
