"""Default weights for one utterance, from what its best labels show: no references, and nothing kept between calls.

The stored weights suit a model that spells letter by letter and is very sure of itself. There, leaving a word out costs
some 70 nats. With subwords and soft frames it costs 10, less than the language model pays for dropping a rare word.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from rescorer.ctc.frames import Frames, logprob
from rescorer.ctc.prefixes import RAW_BYTE, SPACE, Language
from rescorer.ctc.search import Pieces
from rescorer.kernels import fixed_kernel, inlined_step
from rescorer.lm.lookup import advance
from rescorer.rescoring.passes import Passes, doubt_scale
from rescorer.text.trie import ABSENT, ROOT, child

_SHARP = 11.0  # nats by which the best label leads in the sure frames of a sharp model
_USUAL_DOUBT = 0.2  # nats a word
_SURE_WORD = 2.0  # nats by which every label of a word leads, for it to count as said
_USUAL_COST, _UNKNOWN_COST = 6.0, 16.0  # nats a word, for an n-gram model that suits the speech
_USUAL_WORDS = 6  # of usual cost, counted in so that a name in a short utterance proves nothing
_TOLERATED_COST = 6.8  # each nat a word past this halves the models' weights
_LEAST_SCALE = 1e-3
_REFUND = 2.5  # nats a word, at the language model's weight


class Survey(NamedTuple):
    """Of the greedy path."""

    sharpness: float  # the lead of a frame's best label, averaged so that the sure frames count most
    label_size: float  # letters and spaces for each label
    doubt: float  # minus its log probability
    words: int
    sure_words: int
    sure_cost: float  # what the n-gram model charges for those


class Adaptation(NamedTuple):
    scale: float  # of the language models' weights, beside the first pass's
    subwords: float  # from 0 for letters, toward 1 for whole words

    @classmethod
    def of(cls, survey: Survey) -> "Adaptation":
        cost = (survey.sure_cost + _USUAL_WORDS * _USUAL_COST) / (survey.sure_words + _USUAL_WORDS)
        suitability = 0.5 ** max(cost - _TOLERATED_COST, 0)
        doubt = doubt_scale(survey.doubt / max(survey.words, 1), _USUAL_DOUBT)
        scale = min(survey.sharpness / _SHARP, 1) / math.sqrt(survey.label_size) * suitability * doubt
        return cls(max(scale, _LEAST_SCALE), 1 - 1 / survey.label_size)

    def applied(self, passes: Passes) -> Passes:
        weaker = passes.weakened(self.scale)
        return Passes(self._refunded(weaker.fast), self._refunded(weaker.final)) if self.subwords else weaker

    def _refunded(self, weights: Mapping[str, float]) -> Mapping[str, float]:
        # The charge for each word keeps letters from being split into words. Subwords need a refund instead.
        refund = _REFUND * (weights["ngram"] + weights.get("neural", 0.0))
        return {**weights, "words": self.subwords * refund + (1 - self.subwords) * weights["words"]}


@fixed_kernel
def survey(frames: Frames, pieces: Pieces, language: Language, history: int) -> Survey:
    squares = cubes = doubt = 0.0
    labels = letters = 0
    for frame in range(len(frames.best)):
        squares += frames.leads[frame] ** 2
        cubes += frames.leads[frame] ** 3
        doubt -= logprob(frames, frame, frames.best[frame])
        first, stop = _codes_written(frames, pieces, frame)
        labels += first < stop
        letters += stop - first
    sharpness = cubes / squares if squares else _SHARP
    words, sure_words, sure_cost = _count_words(frames, pieces, language, history)
    return Survey(sharpness, letters / labels if labels else 1.0, doubt, words, sure_words, sure_cost)


@inlined_step
def _codes_written(frames: Frames, pieces: Pieces, frame: int) -> tuple[int, int]:
    """The range of `pieces.read` that the greedy path adds in a frame."""
    label = frames.best[frame]
    if frame and label == frames.best[frame - 1]:
        return 0, 0
    return pieces.read_at[label], pieces.read_at[label + 1]


@inlined_step
def _count_words(frames: Frames, pieces: Pieces, language: Language, history: int) -> tuple[int, int, float]:
    """All words, the sure ones, and the cost of those. The last may be cut off, so it is sure only before a space."""
    words, count, cost = 0, 0, 0.0
    node, is_sure = ROOT, True
    for frame in range(len(frames.best)):
        first, stop = _codes_written(frames, pieces, frame)
        for code in pieces.read[first:stop]:
            if code != SPACE:
                node = ABSENT if node == ABSENT else child(language.word_trie, node, code)
                is_sure = is_sure and frames.leads[frame] > _SURE_WORD and code < RAW_BYTE
            elif node != ROOT:
                word = ABSENT if node == ABSENT else language.word_trie.values[node]
                word_id = 0 if word == ABSENT else language.word_ids[word]
                likelihood, history = advance(language.words, history, word_id)
                words += 1
                if is_sure:
                    count += 1
                    cost += min(-likelihood, _UNKNOWN_COST) if word_id else _UNKNOWN_COST
                node, is_sure = ROOT, True
    return words + (node != ROOT), count, cost
