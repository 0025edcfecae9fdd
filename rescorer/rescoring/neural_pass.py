"""The neural model's opinion of rival texts, for as few tokens as possible.

Each place where a rival differs from the favourite is scored once, with a few words after it, however many rivals
share it. A rival's score is the sum over its places, so it is relative to the favourite's.
"""

import re
from collections.abc import Sequence

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel, can_leave_open, score_groups
from rescorer.rescoring.differences import differences
from rescorer.text.casing import match_case

WORDS_AFTER = 4
CONTEXT_WORDS = 20
_JOIN_WITHIN = 1
_STRETCH = 64  # in a long text, places within one stretch of words share their run-up
_LOWEST = -1e6
STYLE = "plain"

Query = tuple[str, bool]  # a text, and whether the model is to score its end


def neural_differences(
    model: LanguageModel, groups: Sequence[Sequence[str]], contexts: Sequence[str], threads: int | None
) -> list[Array]:
    """For each text, its log probability less that of the first text of its group."""
    plan = _plan_places if can_leave_open(model) else _plan_whole_texts
    plans = [plan(texts) for texts in groups]
    asked = [list(dict.fromkeys(query for pairs in plan for pair in pairs for query in pair)) for plan in plans]
    answers = score_groups(
        model,
        [[text for text, _ in queries] for queries in asked],
        [_recent(context) for context in contexts],
        end=[[end for _, end in queries] for queries in asked],
        threads=threads,
    )
    results = []
    for places, queries, scores in zip(plans, asked, answers, strict=True):
        score = dict(zip(queries, np.maximum(scores, _LOWEST).tolist(), strict=True))
        results.append(np.array([sum(score[rival] - score[base] for rival, base in pairs) for pairs in places], float))
    return results


def _plan_whole_texts(texts: Sequence[str]) -> list[list[tuple[Query, Query]]]:
    first, *rivals = ((_readable(text), True) for text in texts)
    return [[], *([(rival, first)] for rival in rivals)]


def _plan_places(texts: Sequence[str]) -> list[list[tuple[Query, Query]]]:
    """For each text and each place where it differs: what to score for it, and for the first text."""
    base, *rivals = (_readable(text).split() for text in texts)

    def query(words: list[str], is_start: bool, is_end: bool) -> Query:
        text = " ".join(words)
        if STYLE == "plain":
            return text, is_end
        if STYLE == "cased" and text.islower():
            text = match_case(text, "A" if is_start else "a")
        return (f"{text}." if is_end and text[-1:].isalnum() else text), False

    plans: list[list[tuple[Query, Query]]] = [[]]
    for rival in rivals:
        plans.append([])
        for start, end, words in differences(base, rival, _JOIN_WITHIN):
            first, last = max(start - _STRETCH // 2, 0) // _STRETCH * _STRETCH, end + WORDS_AFTER
            sides = ([*base[first:start], *words, *base[end:last]], base[first:last])
            rival_query, base_query = (query(side, first == 0, last > len(base)) for side in sides)
            plans[-1].append((rival_query, base_query))
    return plans


def _readable(text: str) -> str:
    return text.lower() if text.isupper() else text


def _recent(context: str) -> str | None:
    if not CONTEXT_WORDS:
        return None
    text = _readable(" ".join(context.rsplit(maxsplit=CONTEXT_WORDS)[-CONTEXT_WORDS:]))
    if STYLE == "cased" and text.islower():
        text = match_case(text, "a") + "."
    return text or None
