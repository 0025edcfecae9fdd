"""Words that no hypothesis has: the corrector's candidates, and rare words heard earlier in the recording."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from rescorer.correction.pipeline import Pipeline
from rescorer.judging.choice import ChoiceRule
from rescorer.judging.guards import Guards
from rescorer.rescoring.features import TextFeatures
from rescorer.spelling.records import THOROUGH
from rescorer.text.edits import patched
from rescorer.text.hints import NO_HINTS

_LEAST_ODDS = -7.0
_SAME_CONTEXT = 8  # characters on either side
_LEAST_LIKENESS, _LETTER_COST = 0.65, 1.0


class Suggestion(NamedTuple):
    source: int  # the hypothesis that it changes
    text: str  # that hypothesis with the change
    log_confidence: float
    is_recalled: bool


class Suggester:
    def __init__(self, features: TextFeatures) -> None:
        self._features = features
        self._pipeline = None
        if features.lexicon is not None:
            guards, rule = Guards(features.lexicon), ChoiceRule()
            self._pipeline = Pipeline(
                features.model, guards, rule, source="speech", effort=THOROUGH, least_odds=_LEAST_ODDS
            )

    def suggest(self, texts: Sequence[str], context: str) -> Iterator[Suggestion]:
        if self._pipeline is not None:
            yield from _corrections(self._pipeline, texts)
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


def _corrections(pipeline: Pipeline, texts: Sequence[str]) -> Iterator[Suggestion]:
    judged, seen = pipeline.judge(pipeline.batch(texts, [NO_HINTS] * len(texts))), set()
    for row, edit in judged.allowed().items():
        source = judged.proposals.rows["text"].item(row)
        # Most words are the same in every hypothesis, and so are their candidates.
        key = texts[source][max(edit.start - _SAME_CONTEXT, 0) : edit.end + _SAME_CONTEXT], edit.replacement.lower()
        if key not in seen:
            seen.add(key)
            yield Suggestion(source, patched(texts[source], [edit]), math.log(edit.confidence), False)
