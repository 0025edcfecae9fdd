"""What a neural model makes of an edit: the scores of a short stretch of text with it and without it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from rescorer.judging.network import feature_row
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel, score_groups
from rescorer.text.casing import match_case
from rescorer.text.edits import Patch, patched

GAIN_FEATURES = ("neural_gain", "neural_word_gain", "neural_near_gain", "neural_replacement", "neural_after")
GAIN_ROW = feature_row(GAIN_FEATURES)
WORDS_BEFORE, WORDS_AFTER = 12, 4
_REACH = 20  # characters a word, at most, so that one huge token cannot blow up a window
_LONGEST_STRETCH = 500
_SAME_SURROUNDINGS = 60  # characters on either side
_NEAR, _AFTER = (
    re.compile(rf"\S{{0,{_REACH}}}(?:\s{{1,{_REACH}}}\S{{1,{_REACH}}}){{0,{n}}}") for n in (1, WORDS_AFTER)
)
_CAPITAL_BUT_I = re.compile(r"[A-HJ-Z]|I[a-z]")
_WORD_START = re.compile(r"(?<!\S)\S")


class Question(NamedTuple):
    """`trials` are weighed one at a time, with those of the `settled` changes made that they do not overlap."""

    text: str
    trials: Sequence[Patch]
    settled: Sequence[Patch] = ()  # in order, and apart


def neural_gains(model: LanguageModel, questions: Sequence[Question], threads: int | None = None) -> list[Array]:
    """For each question, a GAIN_ROW for each trial.

    The gains are in nats: over the edit and the words after it, over the edit alone, and over one more word. Then
    come the log probabilities of the replacement, and of the words after it.
    """
    groups, contexts, places = list[list[str]](), list[str](), []
    twins = list(map(_first_twins, questions))
    for number, question in enumerate(questions):
        uncased = question.text.isupper() or not _CAPITAL_BUT_I.search(question.text)
        for begin, trials in _stretches(question, set(twins[number])):
            texts: dict[str, int] = {}
            for trial in trials:
                readings = _readings(question, begin, trial)
                if uncased:
                    readings = [_as_written(text, question.text.isupper(), opens=not begin) for text in readings]
                places.append((number, trial, len(groups), [texts.setdefault(text, len(texts)) for text in readings]))
            # The words that all readings begin with need only be read, not scored.
            shared = commonprefix(list(texts)).rfind(" ") + 1  # noqa: RUF071
            contexts.append(next(iter(texts))[:shared].rstrip())
            groups.append([text[shared:] for text in texts])
    scores = score_groups(model, groups, contexts, end=False, threads=threads) if groups else []
    results = [np.zeros(len(question.trials), GAIN_ROW) for question in questions]
    for number, trial, group, rows in places:
        before, new, new_near, new_after, old, old_near, old_after = np.asarray(scores[group])[rows]
        row = results[number][trial]
        row["neural_gain"], row["neural_near_gain"] = new_after - old_after, new_near - old_near
        row["neural_word_gain"], row["neural_replacement"] = new - old, new - before
        row["neural_after"] = new_after - new
    return [rows[own] for rows, own in zip(results, twins, strict=True)]


def _first_twins(question: Question) -> list[int]:
    """For each trial, the first that makes the same change in the same surroundings, as in a looped phrase."""
    text, firsts, twins = question.text, dict[tuple[str, ...], int](), []
    for number, (start, end, replacement) in enumerate(question.trials):
        before, after = text[max(start - _SAME_SURROUNDINGS, 0) : start], text[end : end + _SAME_SURROUNDINGS]
        twins.append(firsts.setdefault((before, text[start:end], replacement, after), number))
    return twins


def _stretches(question: Question, trials: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
    """Trials that are close enough to share one left context, and where that context begins."""
    begin, reach, members = 0, 0, list[int]()
    for trial in sorted(trials, key=question.trials.__getitem__):
        start, end, _ = question.trials[trial]
        starts = [
            word.start() for word in _WORD_START.finditer(question.text, max(0, start - WORDS_BEFORE * _REACH), start)
        ]
        wanted = starts[-WORDS_BEFORE:][0] if starts else max(0, start - _REACH)
        if members and (wanted > reach + 4 * WORDS_AFTER or start - begin > _LONGEST_STRETCH):
            yield begin, members
            members = []
        if not members:
            begin = wanted
        members.append(trial)
        reach = max(reach, end)
    if members:
        yield begin, members


def _readings(question: Question, begin: int, trial: int) -> list[str]:
    """The text up to the edit; then, with and without the edit, up to its end, one word on, and several words on.

    Most of these are prefixes of the others, and so cost nothing.
    """
    text, (start, end, replacement) = question.text, question.trials[trial]
    before = _changed(text, begin, start, question.settled)
    after = _changed(text, end, end + (WORDS_AFTER + 1) * _REACH, question.settled)
    if end + (WORDS_AFTER + 1) * _REACH >= len(text) and text[-1:].isalnum():
        after += " ."  # a word of its own for the count, so that it is scored only when it is near
    tails = ["", *(match[0] for pattern in (_NEAR, _AFTER) if (match := pattern.match(after)))]
    readings = [before, *(before + middle + tail for middle in (replacement, text[start:end]) for tail in tails)]
    return [" ".join(reading.removesuffix(" .").split()) + "." * reading.endswith(" .") for reading in readings]


def _as_written(text: str, shouting: bool, opens: bool) -> str:
    """A transcript in one case as prose would have it, which is what neural models have read."""
    return match_case(text.lower() if shouting else text, "Aa" if opens else "a")


def _changed(text: str, begin: int, stop: int, changes: Sequence[Patch]) -> str:
    return patched(text, (change for change in changes if begin <= change.start and change.end <= stop), begin, stop)
