"""The way from lists of hypotheses to results, which `Rescorer` and `CtcDecoder` share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.glossary.glossary import Glossary, GlossaryOption, glossary_for
from rescorer.kernels import Array
from rescorer.lm.neural import DEFAULT_MODEL, NeuralOption, neural_for
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.lm.protocol import LanguageModel
from rescorer.profiles.profile import ProfileOption, profile_for
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hotwords import Hotwords
from rescorer.rescoring.hypotheses import Hypothesis, counted_features
from rescorer.rescoring.passes import Passes, default_passes
from rescorer.rescoring.ranking import MOST_IN_DOUBT, Utterance, rank, results
from rescorer.threads import thread_count
from rescorer.weights import Weights

GLOSSARIES_KEPT = 8  # of those given with calls
_LEAST_RESPELT = 10  # texts of a list, so that its best does not depend on how many are asked for
_CHECKED_FOR_MISMATCH = 20


@dataclass(frozen=True, kw_only=True)
class Ranker:
    features: TextFeatures
    hotwords: Hotwords | None
    neural: LanguageModel | None
    nbest: int | None
    mbr: bool
    threads: int | None

    def results(self, utterances: Sequence[Utterance]) -> list[list[Hypothesis]]:
        utterances = self.described(utterances)
        if self.hotwords:
            utterances = self.described(self._respelt(utterances, self.hotwords))
        ranked = rank(utterances, self.neural, self.threads)
        return [results(each, self.nbest or each.listed.shown, self.mbr) for each in ranked]

    def described(self, utterances: Sequence[Utterance]) -> list[Utterance]:
        """With every feature of their texts but the neural model's."""
        firsts = (text for each in utterances[:_CHECKED_FOR_MISMATCH] for text in each.listed.texts[:1])
        self.features.warn_of_mismatch(firsts)
        if any(each.context for each in utterances):
            return [done for each in utterances for done in self._described([each], each.context)]
        return list(self._described(utterances, ""))  # together, since most lists are too short to be worth a call

    def word_features(self, texts: Sequence[str], context: str) -> tuple[list[str], dict[str, Array]]:
        """`TextFeatures.word_features`, with the glossary's say."""
        forms, columns = self.features.word_features(texts, context)
        return forms, self.hotwords.with_terms(texts, columns) if self.hotwords else columns

    def _described(self, utterances: Sequence[Utterance], context: str) -> Iterator[Utterance]:
        forms, columns = self.word_features([text for each in utterances for text in each.listed.texts], context)
        ngram, continues = self.features.ngram_scores(forms, columns["unknown"], context)
        columns, stop = {"ngram": ngram, **columns}, 0
        for listed, passes, _ in utterances:
            start, stop = stop, stop + len(listed.texts)
            own = {name: values[start:stop] for name, values in columns.items()}
            listed = listed.with_features(own, continues=continues)
            if listed.indices is not None:
                listed = listed.with_features(counted_features(listed))
            yield Utterance(listed, passes, context)

    def _respelt(self, utterances: Sequence[Utterance], hotwords: Hotwords) -> list[Utterance]:
        """The texts that may be shown or go on to the neural pass, as the glossary writes them."""
        least = _LEAST_RESPELT if self.neural is None else MOST_IN_DOUBT
        leading = []
        for listed, passes, _ in utterances:
            count = max(self.nbest or listed.shown or len(listed.texts), least)
            leading.append(listed.select(np.argsort(-listed.scores(passes.fast), kind="stable")[:count]))
        return [
            each._replace(listed=listed) for each, listed in zip(utterances, hotwords.respelt(leading), strict=True)
        ]


class RankingOptions:
    """The options that `Rescorer` and `CtcDecoder` have in common. Whatever is private is made again from them."""

    def __init__(
        self,
        *,
        fast: bool,
        glossary: GlossaryOption,
        profile: ProfileOption,
        lm: NgramModel | PathArg | None,
        neural: NeuralOption,
        weights: Weights | None,
        nbest: int | None,
        mbr: bool,
        threads: int | None,
    ) -> None:
        thread_count(threads)
        if nbest is not None and nbest < 1:
            raise InputError(f"nbest must be at least 1, not {nbest}")
        self.glossary, self.lm, self.weights = glossary_for(glossary), ngram_for(lm), weights
        self.profile, self.nbest, self.mbr, self.threads = profile_for(profile), nbest, mbr, threads
        self.neural = neural_for(neural, fast, threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _ranker(self, glossary: GlossaryOption = None) -> Ranker:
        """For one call, whose `glossary` stands in for the object's."""
        terms = self.glossary if glossary is None else glossary_for(glossary)
        return Ranker(
            features=self._features,
            hotwords=self._hotwords_of(terms) if terms or self.profile else None,
            neural=self.neural,
            nbest=self.nbest,
            mbr=self.mbr,
            threads=self.threads,
        )

    def _untuned(self, task: str) -> Passes:
        """The final weights were fitted to the two default models. With any other, each model gets an equal say."""
        is_usual = self.lm is NgramModel.builtin() and getattr(self.neural, "name", None) == DEFAULT_MODEL
        return default_passes(task) if is_usual else default_passes(task).evenly_shared()

    @cached_property
    def _features(self) -> TextFeatures:
        return TextFeatures(self.lm)

    @cached_property
    def _hotwords_of(self) -> Callable[[Glossary | None], Hotwords]:
        build = partial(
            Hotwords, profile=self.profile, features=self._features, neural=self.neural, threads=self.threads
        )
        return lru_cache(GLOSSARIES_KEPT)(build)
