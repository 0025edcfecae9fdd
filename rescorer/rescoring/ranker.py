"""What `Rescorer` and `CtcDecoder` share: their models, and the way from lists to results."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption, glossary_for
from rescorer.lm.neural import DEFAULT_MODEL, NeuralOption, neural_for
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisList, add_counted
from rescorer.rescoring.ranking import CONTEXT_CHARACTERS, Passes, default_passes, rank, results, with_context
from rescorer.threads import thread_count
from rescorer.weights import Weights

Source: TypeAlias = tuple[HypothesisList, Passes]  # a list with the first pass's features, and the weights for it


class Ranker(ABC):
    def __init__(
        self,
        fast: bool,
        glossary: GlossaryOption,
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
        self.nbest, self.mbr, self.threads = nbest, mbr, threads
        self.neural = neural_for(neural, fast, threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def tuning_lists(
        self, items: Iterable[Any], recordings: Iterable[Hashable] | None = None
    ) -> tuple[Sequence[HypothesisList], Sequence[Passes], Sequence[str]]:
        """What weights are fitted on: lists with all but the neural feature, their present weights, and contexts."""

        def work(sources: list[Source], contexts: list[str]) -> Iterator[tuple[tuple[Any, ...], str]]:
            for listed, (_, passes), context in zip(self._describe(sources, contexts), sources, contexts, strict=True):
                best = listed.texts[listed.scores(passes.fast).argmax()] if listed.texts else ""
                yield (listed, passes, context), best

        lists, weights, contexts = zip(*with_context(work, self._sources(items, tuning=True), recordings), strict=True)
        return lists, weights, contexts

    @abstractmethod
    def _sources(self, items: Iterable[Any], tuning: bool = False) -> Iterator[Source]:
        """Check the inputs, and search those that are not lists yet. For `tuning`, search under other weights too."""

    def _widened(self, source: Source, context: str) -> HypothesisList:
        return source[0]

    @cached_property
    def _features(self) -> TextFeatures:
        features = TextFeatures(self.lm)
        if self.glossary:
            from rescorer.rescoring.hotwords import Hotwords

            features.hotwords = Hotwords(self.glossary, features, self.neural, self.threads)
        return features

    def _untuned(self, task: str) -> Passes:
        """The final weights were fitted to the two default models. With any other, each model gets an equal say."""
        is_usual = self.lm is NgramModel.builtin() and getattr(self.neural, "name", None) == DEFAULT_MODEL
        return default_passes(task) if is_usual else default_passes(task).evenly_shared()

    def _describe(self, sources: list[Source], contexts: list[str]) -> list[HypothesisList]:
        self._features.warn_of_mismatch(text for listed, _ in sources[:20] for text in listed.texts[:1])
        lists = list(map(self._widened, sources, contexts))
        for listed, context in zip(lists, contexts, strict=True):
            self._features.add_to(listed, context)
            if listed.supplied:
                add_counted(listed, np.arange(len(listed.texts)) < listed.supplied)
        return lists

    def _rank_one(self, source: Source, context: str | None) -> list[Hypothesis]:
        if not isinstance(context, str | None):
            raise InputError(f"context must be the preceding text, not {type(context).__name__}")
        return next(self._rank([source], [(context or "")[-CONTEXT_CHARACTERS:]]))[0]

    def _rank_stream(self, items: Iterable[Any], recordings: Iterable[Hashable] | None) -> Iterator[list[Hypothesis]]:
        return with_context(self._rank, self._sources(items), recordings)

    def _rank(self, sources: list[Source], contexts: list[str]) -> Iterator[tuple[list[Hypothesis], str]]:
        lists = self._describe(sources, contexts)
        scored = list(rank(lists, [passes for _, passes in sources], contexts, self.neural, self.threads))
        if hotwords := self._features.hotwords:
            shown = [
                (listed, row)
                for listed, (scores, _) in zip(lists, scored, strict=True)
                for row in np.argsort(-scores, kind="stable")[: self.nbest or listed.shown].tolist()
            ]
            hotwords.respell(shown)
        for listed, (scores, neural) in zip(lists, scored, strict=True):
            ranked = results(listed, scores, neural, self.nbest or listed.shown, self.mbr)
            yield ranked, ranked[0].text if ranked else ""

    def _tune(
        self, task: str, items: Sequence[Any], references: Iterable[str], recordings: Iterable[Hashable] | None
    ) -> Weights:
        from rescorer.rescoring.fitting import checked_references, tune_passes

        texts = checked_references(items, references)
        self._features.warn_of_mismatch(texts)
        recordings = recordings if recordings is None or isinstance(recordings, str) else list(recordings)
        lists, weights, contexts = self.tuning_lists(items, recordings)
        start = next((passes for listed, passes in zip(lists, weights, strict=True) if listed.texts), weights[0])
        if task != "nbest":  # which texts a search finds depends on its weights, so search once more with better ones
            retuned = copy.copy(self)
            retuned.weights = tune_passes(task, lists, contexts, texts, recordings, start, None, self.threads)
            lists, _, contexts = retuned.tuning_lists(items, recordings)
        return tune_passes(task, lists, contexts, texts, recordings, start, self.neural, self.threads)
