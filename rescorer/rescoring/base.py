"""What `Rescorer` and `CtcDecoder` share: their models, and the way from lists to results."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption, glossary_for
from rescorer.lm.neural import NeuralOption, neural_for
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisList
from rescorer.rescoring.ranking import CONTEXT_CHARACTERS, Passes, rank, results, with_context
from rescorer.threads import thread_count
from rescorer.weights import Weights

Prepared: TypeAlias = tuple[HypothesisList, Passes]
# Turns a batch of inputs and their contexts into lists with all features but the neural one.
Prepare: TypeAlias = Callable[[list[Any], list[str]], Sequence[Prepared]]


class Ranker:
    _BLOCK_SIZE = 256  # utterances read ahead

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
        self.glossary = glossary_for(glossary)
        self.lm, self.weights, self.nbest, self.mbr, self.threads = ngram_for(lm), weights, nbest, mbr, threads
        self.neural = neural_for(neural, fast, threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _features(self) -> TextFeatures:
        features = TextFeatures(self.lm)
        if self.glossary:
            from rescorer.rescoring.hotwords import Hotwords

            features.hotwords = Hotwords(self.glossary, features, self.neural, self.threads)
        return features

    def _rank_one(self, prepare: Prepare, item: Any, context: str | None) -> list[Hypothesis]:
        if not isinstance(context, str | None):
            raise InputError(f"context must be the preceding text, not {type(context).__name__}")
        return self._rank(prepare, [item], [(context or "")[-CONTEXT_CHARACTERS:]])[0]

    def _rank_stream(
        self, prepare: Prepare, items: Iterable[Any], recordings: Iterable[Hashable] | None
    ) -> Iterator[list[Hypothesis]]:
        def work(batch: list[Any], contexts: list[str]) -> Iterator[tuple[list[Hypothesis], str]]:
            return ((ranked, ranked[0].text if ranked else "") for ranked in self._rank(prepare, batch, contexts))

        return with_context(work, items, recordings, self._BLOCK_SIZE)

    def _rank(self, prepare: Prepare, items: list[Any], contexts: list[str]) -> list[list[Hypothesis]]:
        lists, passes = zip(*prepare(items, contexts), strict=True)
        ranked = []
        for listed, (scores, neural) in zip(
            lists, rank(lists, passes, contexts, self.neural, self.threads), strict=True
        ):
            count = self.nbest or listed.shown
            if self._features.hotwords:
                self._features.hotwords.respell(listed, (-scores).argsort(kind="stable")[:count].tolist())
            ranked.append(results(listed, scores, neural, count, self.mbr))
        return ranked

    def _tune(
        self,
        task: str,
        prepare: Prepare,
        items: Iterable[Any],
        references: Iterable[str],
        recordings: Iterable[Hashable] | None,
    ) -> Weights:
        from rescorer.rescoring.fitting import checked_references, tune_passes

        items = list(items)
        texts = checked_references(items, references)
        self._features.warn_of_mismatch(texts)
        recordings = recordings if recordings is None or isinstance(recordings, str) else list(recordings)
        lists, passes, contexts = zip(*self._lists(prepare, items, recordings), strict=True)
        start = next((weights for listed, weights in zip(lists, passes, strict=True) if listed.texts), passes[0])
        return tune_passes(task, lists, contexts, texts, recordings, start, self.neural, self.threads)

    def _lists(
        self, prepare: Prepare, items: Iterable[Any], recordings: Iterable[Hashable] | None
    ) -> Iterator[tuple[HypothesisList, Passes, str]]:
        """Lists to fit weights on, with their contexts, which are the n-gram pass's choices."""

        def work(batch: list[Any], contexts: list[str]) -> Iterator[tuple[tuple[HypothesisList, Passes, str], str]]:
            for (listed, passes), context in zip(prepare(batch, contexts), contexts, strict=True):
                best = listed.texts[listed.scores(passes.fast).argmax()] if listed.texts else ""
                yield (listed, passes, context), best

        return with_context(work, items, recordings, self._BLOCK_SIZE)
