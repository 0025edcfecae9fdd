"""Words that no hypothesis has: the corrector's candidates, and rare words heard earlier in the recording."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from rescorer.rescoring.features import TextFeatures
from rescorer.spelling.features import FEATURES
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.records import THOROUGH
from rescorer.spelling.verdicts import Verdicts, first_judge
from rescorer.text.tokens import tokenize

LOWEST_LOG_CONFIDENCE = -7.0
_LEAST_LIKENESS, _LETTER_COST = 0.65, 1.0


class Suggestion(NamedTuple):
    source: int  # the hypothesis that it changes
    text: str  # that hypothesis with the change
    log_confidence: float
    is_recalled: bool


class Suggester:
    def __init__(self, features: TextFeatures) -> None:
        self._features = features
        self._first_pass = None if features.lexicon is None else FirstPass(features.model)

    def suggest(self, texts: Sequence[str], context: str) -> Iterator[Suggestion]:
        if self._first_pass is not None:
            yield from _corrections(self._first_pass, texts)
            yield from self._recalled(texts, context)

    def _recalled(self, texts: Sequence[str], context: str) -> Iterator[Suggestion]:
        """A name is often recognised once and garbled the next time."""
        earlier = self._features.rare_tokens(context.split())
        sources = {word: source for source, text in reversed(list(enumerate(texts))) for word in text.split()}
        for word in self._features.rare_tokens(sources):
            for other, _, _ in process.extract(
                word, earlier, scorer=Indel.normalized_similarity, score_cutoff=_LEAST_LIKENESS
            ):
                words = texts[sources[word]].split()
                for place in (place for place, old in enumerate(words) if old == word != other):
                    text = " ".join([*words[:place], other, *words[place + 1 :]])
                    yield Suggestion(sources[word], text, -_LETTER_COST * Indel.distance(word, other), True)


def _corrections(first_pass: FirstPass, texts: Sequence[str]) -> Iterator[Suggestion]:
    proposals = first_pass.run(texts, tokenize(texts), THOROUGH)
    if not len(proposals.places):
        return
    proposals.features[:, FEATURES.index("speech")] = 1
    log_odds = Verdicts.of(first_judge().logits(proposals.features)).log_odds
    rows = np.flatnonzero(log_odds > LOWEST_LOG_CONFIDENCE)
    wording, seen = proposals.wording(rows, log_odds[rows]), set()
    for row, (source, start, end) in enumerate(wording.table[:, :3].tolist()):
        text = texts[source]
        # Most words are the same in every hypothesis, and so are their candidates.
        key = text[max(start - 8, 0) : end + 8], wording.words[row, : wording.table[row, 6]].tobytes()
        if key not in seen:
            seen.add(key)
            edit = wording.edit(row, text)
            yield Suggestion(source, text[:start] + edit.replacement + text[end:], math.log(edit.confidence), False)
