"""A glossary or a profile in ranking: its terms count as likelier, and results spell them its way."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer.glossary.glossary import Glossary
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.profiles.profile import Profile
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.rescoring.passes import FIRST_PASS
from rescorer.text.differences import differences
from rescorer.text.words import normalised_words

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

_TERM_RATE = 0.005  # the share of spoken words taken to be glossary terms
_UNKNOWN_WORD = -4.0
_ORDINARY_SHARE = 0.5  # a term made of everyday words is heard well enough already
_MOST_GAIN = 40.0


class Hotword(NamedTuple):
    gain: float  # how much likelier, as a log, the glossary makes it than the language model does
    nonwords: float


class Hotwords:
    def __init__(
        self,
        glossary: Glossary | None,
        profile: Profile | None,
        features: TextFeatures,
        neural: LanguageModel | None,
        threads: int | None,
    ) -> None:
        self._glossary, self._profile, self._neural, self._threads = glossary, profile, neural, threads
        glossary = profile.advice.favoured(glossary) if profile else glossary or Glossary([])
        phrases = glossary.phrases
        texts = [" ".join(phrase.words) for phrase in phrases]
        forms, columns = features.word_features(texts)
        ngram = features.model.score(forms, "<unk>", end=False) - columns["unknown"] * features.unknown_logprob
        logprobs = ngram + columns["spelling"] + _UNKNOWN_WORD * columns["unknown"]
        gains = np.clip(math.log(_TERM_RATE / max(len(glossary), 1)) - logprobs, 0, _MOST_GAIN)
        gains *= np.where([phrase.ordinary for phrase in phrases], _ORDINARY_SHARE, 1)
        self.described = HypothesisList(texts, {**columns, "ngram": ngram, "glossary": gains})
        values = map(Hotword, gains.tolist(), columns["nonwords"].tolist())
        self._terms = dict(zip((phrase.words for phrase in phrases), values, strict=True))
        self._longest: dict[str, int] = {}
        for words in self._terms:
            self._longest[words[0]] = max(self._longest.get(words[0], 0), len(words))

    def with_terms(self, texts: Sequence[str], columns: dict[str, Array]) -> dict[str, Array]:
        """The columns and the feature `glossary`. The words of a whole term are no longer `nonwords`."""
        gains, nonwords = np.array([self._in_text(text) for text in texts]).reshape(-1, 2).T
        return columns | {"glossary": gains, "nonwords": np.maximum(columns["nonwords"] - nonwords, 0)}

    def respelt(self, lists: Sequence[HypothesisList]) -> list[HypothesisList]:
        """The lists with their terms written as the glossary does, also where they were misheard."""
        corrections = self._corrector.correct_batch([text for listed in lists for text in listed.texts])
        texts = (correction.text for correction in corrections)
        return [_rewritten(listed, list(islice(texts, len(listed.texts)))) for listed in lists]

    @cached_property
    def _corrector(self) -> "Corrector":
        from rescorer.correction.corrector import Corrector

        fast = self._neural is None
        return Corrector(
            fast,
            "speech",
            self._glossary,
            neural=self._neural,
            profile=self._profile,
            glossary_only=True,
            threads=self._threads,
        )

    def _in_text(self, text: str) -> tuple[float, float]:
        words, gain, nonwords, free = normalised_words(text), 0.0, 0.0, 0
        for start in [place for place, word in enumerate(words) if word in self._longest]:
            for end in range(min(start + self._longest[words[start]], len(words)), start, -1):
                if start >= free and (term := self._terms.get(tuple(words[start:end]))):
                    gain, nonwords, free = gain + term.gain, nonwords + term.nonwords, end
        return gain, nonwords


def _rewritten(listed: HypothesisList, texts: list[str]) -> HypothesisList:
    """Of rows whose texts become the same, the one that the first pass liked best stays."""
    if not texts:
        return listed
    frames = [
        spans if old == new else _retimed(old.split(), new.split(), spans)
        for old, new, spans in zip(listed.texts, texts, listed.frames, strict=False)
    ]
    kept: dict[str, int] = {}
    for row in np.argsort(-listed.scores(FIRST_PASS), kind="stable").tolist():
        kept.setdefault(texts[row], row)
    return listed._replace(texts=texts, frames=frames).select(np.array(list(kept.values())))


def _retimed(old: list[str], new: list[str], frames: Array) -> Array:
    """Words that replace others share their frames, from the first one's start to the last one's end."""
    spans, done = [], 0
    for start, end, words in differences([word.lower() for word in old], [word.lower() for word in new]):
        if start == end:  # one word became several
            start, end, words = (start - 1, end, ("", *words)) if start > done else (start, end + 1, (*words, ""))
        cuts = np.linspace(frames[min(start, len(frames) - 1), 0], frames[:end][-1, 1], len(words) + 1).round()
        spans += [frames[done:start], np.stack([cuts[:-1], cuts[1:]], axis=1).astype(frames.dtype)]
        done = end
    return np.concatenate([*spans, frames[done:]])
