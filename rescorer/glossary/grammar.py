"""Whether a term suits its place as a part of speech. N-grams of words cannot tell, since they lack most terms."""

from rescorer.glossary.index import Forms
from rescorer.kernels import Array, Struct, kernel, step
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
from rescorer.lexicon.tables import VALID
from rescorer.lm.lookup import advance
from rescorer.text.tokens import CAPITAL, CODE, DIGITS, FULL_STOP

# In nats: how much likelier a side's first class is after what precedes it, and what follows after the side.
GRAMMAR_FEATURES = ("heard_class_left", "heard_class_right", "term_class_left", "term_class_right")
_REACH = 2  # classes on either side


@kernel
def describe_grammar(terms: Forms, facts: Array, context: ContextTables, matches: Array, features: Array) -> None:
    """The matches are in order of place, so neighbours share what does not depend on the term."""
    state, heard_left, heard_right = 0, 0.0, 0.0
    for number in range(len(matches)):
        row, first, stop = features[number], matches[number]["first"], matches[number]["stop"]
        moved = number == 0 or first != matches[number - 1]["first"]
        if moved:
            state = _state_before(context, facts, first)
        if moved or stop != matches[number - 1]["stop"]:
            heard_left, after = class_fit(context, state, _class_of(context, facts[first]))
            for token in range(first + 1, stop):
                after = class_fit(context, after, _class_of(context, facts[token]))[1]
            heard_right = _fit_after(context, after, facts, stop)
        row["heard_class_left"], row["heard_class_right"] = heard_left, heard_right

        term, after = terms.forms[terms.forms[matches[number]["form"]]["entry"]], state
        for token in range(term["first"], term["stop"]):
            own = NAME_CLASS if term["named"] else _class_of(context, terms.words.facts[token])
            fit, after = class_fit(context, after, own)
            if token == term["first"]:
                row["term_class_left"] = fit
        row["term_class_right"] = _fit_after(context, after, facts, stop)


@step
def _class_of(context: ContextTables, word: Struct) -> int:
    if word["flags"] & (DIGITS | CODE):
        return NUMBER_CLASS if word["flags"] & DIGITS else CODE_CLASS
    if word["flags"] & CAPITAL and not word["kind"] & VALID:
        return NAME_CLASS
    return context.classes[word["word"]] if word["word"] >= 0 else UNKNOWN_CLASS


@step
def _state_before(context: ContextTables, facts: Array, first: int) -> int:
    begin = first + 0
    while begin > first - _REACH and facts[begin]["gap"] < FULL_STOP:
        begin -= 1
    state = advance(context.grammar, 0, context.class_ids[START_CLASS])[1] if facts[begin]["gap"] >= FULL_STOP else 0
    for token in range(begin, first):
        state = advance(context.grammar, state, context.class_ids[_class_of(context, facts[token])])[1]
        if gap_class(facts[token + 1]) >= 0:
            state = advance(context.grammar, state, context.class_ids[gap_class(facts[token + 1])])[1]
    return state


@step
def _fit_after(context: ContextTables, state: int, facts: Array, stop: int) -> float:
    total = 0.0
    for token in range(stop, stop + _REACH):
        if facts[token]["gap"] >= FULL_STOP:
            return total + class_fit(context, state, END_CLASS)[0]
        if gap_class(facts[token]) >= 0:
            return total + class_fit(context, state, gap_class(facts[token]))[0]
        fit, state = class_fit(context, state, _class_of(context, facts[token]))
        total += fit
    return total
