"""Ranking what a recogniser offers: N-best lists and lattices."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeAlias

from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption
from rescorer.lattice.graph import Lattice
from rescorer.lm.neural import NeuralOption
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisLike, HypothesisList, supplied_list
from rescorer.rescoring.lattices import best_paths, in_place_of_old_model
from rescorer.rescoring.ranker import Ranker, Source
from rescorer.rescoring.ranking import Passes, default_passes, other_settings
from rescorer.threads import map_in_order
from rescorer.weights import Weights, weights_for

if TYPE_CHECKING:
    from rescorer.rescoring.expansion import Expander

Hypotheses: TypeAlias = Iterable[HypothesisLike] | Lattice

LATTICE_PATHS, PATHS_SHOWN = 100, 10
MAX_EXPANDED_WORDS = 2000


class Rescorer(Ranker):
    """Ranks hypotheses by the first pass's scores and by language models. Safe to share between threads.

    `expand` also tries texts that are not in a list. `nbest` limits the results (default: all that were supplied, or
    ten paths of a lattice), and `mbr` puts the text of least expected error first. Where the input has the old
    language model's scores, that model keeps `old_lm_share` of its weight; 0 replaces it. `old_lm` is that model
    itself, if the scores must be recomputed.
    """

    def __init__(
        self,
        fast: bool = False,
        expand: bool = False,
        glossary: GlossaryOption = None,
        lm: NgramModel | PathArg | None = None,
        neural: NeuralOption = None,
        weights: Weights | PathArg | None = None,
        *,
        nbest: int | None = None,
        mbr: bool = False,
        old_lm: NgramModel | PathArg | None = None,
        old_lm_share: float = 0.5,
        threads: int | None = None,
    ) -> None:
        if not 0 <= old_lm_share <= 1:
            raise InputError(f"old_lm_share must be between 0 and 1, not {old_lm_share}")
        self.expand, self.old_lm_share = expand, old_lm_share
        self.old_lm = None if old_lm is None else ngram_for(old_lm)
        super().__init__(fast, glossary, lm, neural, weights_for(weights, "nbest", "lattice"), nbest, mbr, threads)

    def rescore(self, hypotheses: Hypotheses, context: str | None = None) -> list[Hypothesis]:
        """Best first. Takes a lattice, or texts, (text, score) pairs, or mappings of `text`, `score` and `features`."""
        return self._rank_one(self._source(hypotheses), context)

    def rescore_batch(
        self, lists: Iterable[Hypotheses], recordings: Iterable[Hashable] | None = None
    ) -> list[list[Hypothesis]]:
        """Given a recording id for each list, the earlier results of a recording are the context of the later."""
        return list(self.rescore_stream(lists, recordings))

    def rescore_stream(
        self, lists: Iterable[Hypotheses], recordings: Iterable[Hashable] | None = None
    ) -> Iterator[list[Hypothesis]]:
        """`rescore_batch`, lazily and in bounded memory."""
        return self._rank_stream(lists, recordings)

    def tune(
        self, lists: Iterable[Hypotheses], references: Iterable[str], recordings: Iterable[Hashable] | None = None
    ) -> Weights:
        """The weights with the fewest word errors, never more than the first pass's. See their `report`."""
        items = list(lists)
        task = "lattice" if any(isinstance(item, Lattice) for item in items) else "nbest"
        return self._tune(task, items, references, recordings)

    @cached_property
    def _expander(self) -> "Expander":
        from rescorer.rescoring.expansion import Expander

        return Expander(self._features)

    @cached_property
    def _old_features(self) -> TextFeatures | None:
        return None if self.old_lm is None else TextFeatures(self.old_lm)

    def _sources(self, items: Iterable[Any], tuning: bool = False) -> Iterator[Source]:
        def source(job: tuple[int, Hypotheses]) -> Source:
            try:
                return self._source(job[1], tuning)
            except InputError as error:
                raise type(error)(f"list {job[0]}: {error}") from None

        # Short lists are work for the interpreter, which threads would only fight over.
        for is_lattice, jobs in groupby(enumerate(items, 1), lambda job: isinstance(job[1], Lattice)):
            yield from map_in_order(source, jobs, self.threads if is_lattice else 1)

    def _source(self, item: Hypotheses | None, tuning: bool = False) -> Source:
        if not isinstance(item, Lattice):
            listed = supplied_list([] if item is None else item)
            if self.expand and any(len(text.split()) > MAX_EXPANDED_WORDS for text in listed.texts):
                raise LimitError(f"expand takes hypotheses of up to {MAX_EXPANDED_WORDS:,} words; split the utterance")
            return listed, self._passes("old_lm" in listed.features, None)
        passes = self._passes("old_lm" in item.feature_names, item.feature_names)
        settings = [passes.fast, *other_settings(passes.fast)] if tuning else [passes.fast]
        listed = best_paths(item, self._features, settings, "", max(LATTICE_PATHS, self.nbest or 0))
        listed.shown = PATHS_SHOWN
        return listed, passes

    def _widened(self, source: Source, context: str) -> HypothesisList:
        listed, passes = source
        if self.expand and listed.supplied:
            listed = self._expander.expand(listed, passes.fast, context)
        if old := self._old_features:
            listed.features["old_lm"] = old.model.score(old.word_features(listed.texts)[0])
        return listed

    def _passes(self, has_old_scores: bool, arc_features: tuple[str, ...] | None) -> Passes:
        knows_old = has_old_scores or self.old_lm is not None
        if self.weights is not None or not (knows_old or arc_features is not None):
            return self._list_passes
        return in_place_of_old_model(default_passes("nbest"), 1 - self.old_lm_share * knows_old, arc_features or ())

    @cached_property
    def _list_passes(self) -> Passes:
        return self._untuned("nbest") if self.weights is None else Passes.of(self.weights)
