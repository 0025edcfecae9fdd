"""How a candidate suits the grammar and the topic of its sentence."""

from rescorer.kernels import Array, Struct, step, widen
from rescorer.lexicon.context import (
    CODE_CLASS,
    END_CLASS,
    NAME_CLASS,
    NUMBER_CLASS,
    START_CLASS,
    UNKNOWN_CLASS,
    ContextTables,
    class_fit,
    gap_class,
)
from rescorer.spelling.token_facts import SHOUTED, TokenFacts
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP

GRAMMAR_FEATURES = ("grammar_gain", "old_grammar", "new_grammar", "same_class")
TOPIC_FEATURES = ("old_topical", "old_closest", "old_topic", "new_topical", "new_closest", "new_topic")
_GRAMMAR_REACH = 3  # tokens on either side
_RARE_AS_A_WORD = -7.0


@step
def token_class(classes: Array, token: Struct, record: Struct) -> int:
    if token["flags"] & (DIGITS | CODE):
        return NUMBER_CLASS if token["flags"] & DIGITS else CODE_CLASS
    named = token["flags"] & CAPITAL and not record["marks"] & SHOUTED
    if named and (record["word"] < 0 or (token["gap"] < FULL_STOP and record["unigram"] < _RARE_AS_A_WORD)):
        return NAME_CLASS
    return _word_class(classes, record["word"])


@step
def _word_class(classes: Array, word: int) -> int:
    return classes[word] if 0 <= word < len(classes) else UNKNOWN_CLASS


@step
def describe_grammar(
    row: Struct, context: ContextTables, facts: TokenFacts, candidate: Struct, words: Array, steps: Array
) -> None:
    """`steps` is int32 scratch."""
    old_fit, old_class = _grammar_fit(context, facts, candidate, words[:0], steps)
    new_fit, new_class = _grammar_fit(context, facts, candidate, words[: candidate["word_count"]], steps)
    row["old_grammar"], row["new_grammar"] = old_fit, new_fit
    row["grammar_gain"] = row["new_grammar"] - row["old_grammar"]
    row["same_class"] = old_class == new_class


@step
def _grammar_fit(
    context: ContextTables, facts: TokenFacts, candidate: Struct, words: Array, steps: Array
) -> tuple[float, int]:
    """How much likelier a side's classes and the next few are than out of context, and the first of those classes.

    The side is the replacement `words`, or the tokens as they stand if there are none.
    """
    tokens, first, stop = facts.tokens, widen(candidate["first"]), widen(candidate["stop"])
    index, count, scored_from = first, 0, 0
    while tokens[index]["gap"] < FULL_STOP and index > first - _GRAMMAR_REACH:
        index -= 1
    if tokens[index]["gap"] >= FULL_STOP:
        steps[0], count = START_CLASS, 1
    while index < stop + _GRAMMAR_REACH:
        if index > first and (index == len(tokens) or tokens[index]["gap"] >= FULL_STOP):
            steps[count], count = END_CLASS, count + 1
            break
        if gap_class(tokens[index]) >= 0:
            steps[count], count = gap_class(tokens[index]), count + 1
        scored_from = count if index == first else scored_from
        if len(words) and index == first:
            for place in range(len(words)):
                steps[count], count = _word_class(context.classes, words[place]), count + 1
            index = stop
        else:
            steps[count], count = token_class(context.classes, tokens[index], facts.records[index]), count + 1
            index += 1
    state, fit = 0, 0.0
    for place in range(count):
        own, state = class_fit(context, state, steps[place])
        if place >= scored_from:
            fit += own
    return fit if len(context.classes) else 0.0, steps[scored_from]
