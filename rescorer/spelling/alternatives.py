"""The other readings that a recogniser offered, as proposals. Their odds are set by rule."""

import math
from collections.abc import Iterator

from rescorer.judging.batch import Batch
from rescorer.judging.proposals import SOUND_ALIKE, Proposal
from rescorer.lm.ngram import NgramModel
from rescorer.text.casing import match_case

_REACH = 40  # characters of context on either side
_NGRAM_WEIGHT = 0.2  # about its weight in N-best lists, as the recogniser has had its own view of the context
_HANDICAP = 1.0
_UNSCORED, _LEAST, _MOST = 0.1, 0.01, 0.5  # probabilities; a reading that came second has at most a half


def propose_alternatives(batch: Batch, model: NgramModel) -> Iterator[Proposal]:
    for number, (text, hints) in enumerate(zip(batch.texts, batch.hints, strict=True)):
        for start, end, offered, probability in hints.alternatives:
            original = text[start:end]
            if not offered.strip() or offered.lower() == original.lower():
                continue
            before, after = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
            readings = [original + after, offered + after]
            if not model.word_ids(model.tokenize(offered)).all():
                continue
            old, new = model.score(readings, before, end=False).tolist()
            chance = min(max(_UNSCORED if probability is None else probability, _LEAST), _MOST)
            odds = math.log(chance / (1 - chance)) + _NGRAM_WEIGHT * (new - old) - _HANDICAP
            replacement = match_case(offered, original) if offered.islower() else offered
            yield Proposal(number, start, end, replacement, SOUND_ALIKE, odds)
