"""The neural model's opinion of rival texts, for as few tokens as possible.

Each place where a rival differs from the favourite is scored once, with a few words after it, however many rivals
share it. A rival's score is the sum over its places, so it is relative to the favourite's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.neural import NeuralModel
from rescorer.lm.protocol import LanguageModel, score_groups
from rescorer.text.casing import match_case
from rescorer.text.differences import differences

WORDS_AFTER = 6
CONTEXT_WORDS = 32
_JOIN_WITHIN = 1
_STRETCH = 64  # in a long text, places within one stretch of words share their run-up
_LOWEST = -1e6


class Rivals(NamedTuple):
    texts: Sequence[str]  # the favourite first
    context: str  # a line for each utterance
    continues: bool  # whether the context's last sentence runs on into the texts


class Question(NamedTuple):
    text: str
    end: bool  # whether the model is to score the end of the text


Plan = list[list[tuple[Question, Question]]]  # for each text and each of its places: it, and the favourite


def neural_differences(model: LanguageModel, groups: Sequence[Rivals], threads: int | None) -> list[Array]:
    """For each text, its log probability less that of the first text of its group."""
    if isinstance(model, NeuralModel):
        plans = [_plan_places(group.texts, group.continues) for group in groups]
        before = [_recent_prose(group.context, group.continues) for group in groups]
    else:  # nothing is known of what another kind of model expects
        plans = [_plan_whole_texts(group.texts) for group in groups]
        before = [_quiet(group.context.replace("\n", " ")) for group in groups]
    asked = [list(dict.fromkeys(query for pairs in plan for pair in pairs for query in pair)) for plan in plans]
    texts = [[query.text for query in queries] for queries in asked]
    ends = [[query.end for query in queries] for queries in asked]
    answers = score_groups(model, texts, [text or None for text in before], end=ends, threads=threads)
    results = []
    for plan, queries, scores in zip(plans, asked, answers, strict=True):
        score = dict(zip(queries, np.maximum(scores, _LOWEST).tolist(), strict=True))
        results.append(np.array([sum(score[rival] - score[base] for rival, base in pairs) for pairs in plan], float))
    return results


def as_prose(text: str, opens: bool = True, closes: bool = True) -> str:
    """A transcript as the model met text in training: with capitals, if it has but one case, and a full stop."""
    words = _quiet(text).split()
    if text.isupper() or text.islower():
        words = match_case(" ".join(words), "Ab" if opens else "ab").split()
    return " ".join(words) + "." * (closes and bool(words) and words[-1][-1].isalnum())


def _plan_whole_texts(texts: Sequence[str]) -> Plan:
    first, *rivals = (Question(_quiet(text), True) for text in texts)
    return [[], *([(rival, first)] for rival in rivals)]


def _plan_places(texts: Sequence[str], continuing: bool) -> Plan:
    base, *rivals = (as_prose(text, not continuing).split() for text in texts)
    plan: Plan = [[]]
    for rival in rivals:
        plan.append([])
        for start, end, words in differences(base, rival, _JOIN_WITHIN):
            first, last = max(start - _STRETCH // 2, 0) // _STRETCH * _STRETCH, end + WORDS_AFTER
            changed = [*base[first:start], *words, *base[end:last]]
            # Silence is not free: it is a document that ends at once.
            plan[-1].append((Question(" ".join(changed), not changed), Question(" ".join(base[first:last]), not base)))
    return plan


def _recent_prose(context: str, continuing: bool) -> str:
    *earlier, last = context.split("\n")[-CONTEXT_WORDS:]
    prose = " ".join([*map(as_prose, earlier[-CONTEXT_WORDS // 4 :]), as_prose(last, closes=not continuing)])
    return " ".join(prose.split()[-CONTEXT_WORDS:])


def _quiet(text: str) -> str:
    return text.lower() if text.isupper() else text
