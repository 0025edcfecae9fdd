"""What n-grams of words miss: grammar among rare words and around punctuation, and the topic of a sentence."""

from functools import cache
from typing import NamedTuple

from rescorer.archive import BUILT_IN, load_archive
from rescorer.kernels import Array, Struct, step
from rescorer.lm.lookup import NgramTables, advance
from rescorer.lm.ngram import NgramModel
from rescorer.text.tokens import HYPHEN, PUNCTUATION

CONTEXT_FILE, GRAMMAR_FILE = BUILT_IN / "english.context.bin", BUILT_IN / "english.grammar.bin"
KIND, VERSION = "word context", 1
TOPIC_SIZE, TOPIC_SCALE = 64, 256  # a topic vector has this many parts, and this length
_TOPIC_REACH = 20  # tokens on either side

# Classes for what is no word of the lexicon. The others are clusters of words with like neighbours.
UNKNOWN_CLASS, NAME_CLASS, NUMBER_CLASS, CODE_CLASS, PUNCTUATION_CLASS, HYPHEN_CLASS, FIRST_WORD_CLASS = range(7)
CLASS_COUNT = 256

START_CLASS, END_CLASS = CLASS_COUNT, CLASS_COUNT + 1  # of a sentence


class ContextTables(NamedTuple):
    """By the ids of the English lexicon, which are in order of frequency. Both arrays may stop short."""

    classes: Array  # uint8
    topics: Array  # int8 (words, TOPIC_SIZE); zeros for a word that has no topic
    class_ids: Array  # int32 (CLASS_COUNT + 2,): the grammar's id of each class, then of <s> and </s>
    grammar: NgramTables  # an n-gram model of classes


@cache
def english_context() -> ContextTables:
    return ContextTables(
        **load_archive(CONTEXT_FILE, KIND, VERSION).arrays, grammar=NgramModel.load(GRAMMAR_FILE).tables
    )


@step
def gap_class(token: Struct) -> int:
    """The class of what stands before a token, or -1."""
    return PUNCTUATION_CLASS if token["gap"] == PUNCTUATION else HYPHEN_CLASS if token["gap"] == HYPHEN else -1


@step
def class_fit(context: ContextTables, state: int, word_class: int) -> tuple[float, int]:
    """By how many nats a class is likelier after `state` than out of context, and the state after both."""
    logprob, state = advance(context.grammar, state, context.class_ids[word_class])
    return logprob - advance(context.grammar, 0, context.class_ids[word_class])[0], state


@step
def topic_fit(
    topics: Array, records: Array, candidate: Struct, word: int, first: int, stop: int
) -> tuple[bool, float, float]:
    """Whether `word` has a topic, its likeness to the closest word around the candidate, and to all of them."""
    closest, total, count, topical = 0.0, 0.0, 0, _has_topic(topics, word)
    low, high = max(first, candidate["first"] - _TOPIC_REACH), min(stop, candidate["stop"] + _TOPIC_REACH)
    for index in range(low, high if topical else low):
        other = records[index]["word"]
        if other != word and _has_topic(topics, other) and not candidate["first"] <= index < candidate["stop"]:
            one, two, product = topics[word], topics[other], 0
            for part in range(TOPIC_SIZE):
                product += one[part] * two[part]
            likeness = product / TOPIC_SCALE**2
            closest, total, count = max(closest, likeness), total + likeness, count + 1
    return topical, 5 * closest, 10 * total / (count + 2)


@step
def _has_topic(topics: Array, word: int) -> bool:
    return bool(0 <= word < len(topics) and topics[word, 0] != 0)
