"""Ranking what a recogniser offers: N-best lists and lattices."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption
from rescorer.lattice.graph import Lattice
from rescorer.lm.neural import NeuralOption
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.rescoring.base import Prepared, Ranker
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisLike, HypothesisList, supplied_list
from rescorer.rescoring.lattices import best_paths, in_place_of_old_model
from rescorer.rescoring.ranking import Passes, default_passes
from rescorer.threads import map_in_order
from rescorer.weights import Weights, weights_for

if TYPE_CHECKING:
    from rescorer.rescoring.expansion import Expander

Hypotheses: TypeAlias = Iterable[HypothesisLike] | Lattice

LATTICE_PATHS, PATHS_SHOWN = 100, 10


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
        return self._rank_one(self._prepare, _checked(hypotheses), context)

    def rescore_batch(
        self, lists: Iterable[Hypotheses], recordings: Iterable[Hashable] | None = None
    ) -> list[list[Hypothesis]]:
        """Given a recording id for each list, the earlier results of a recording are the context of the later."""
        return list(self.rescore_stream(lists, recordings))

    def rescore_stream(
        self, lists: Iterable[Hypotheses], recordings: Iterable[Hashable] | None = None
    ) -> Iterator[list[Hypothesis]]:
        """`rescore_batch`, lazily and in bounded memory."""
        return self._rank_stream(self._prepare, _all_checked(lists), recordings)

    def tune(
        self, lists: Iterable[Hypotheses], references: Iterable[str], recordings: Iterable[Hashable] | None = None
    ) -> Weights:
        """The weights with the fewest word errors, never more than the first pass's. See their `report`."""
        items = list(_all_checked(lists))
        task = "lattice" if any(isinstance(item, Lattice) for item in items) else "nbest"
        return self._tune(task, partial(self._prepare, tuning=True), items, references, recordings)

    @cached_property
    def _expander(self) -> "Expander":
        from rescorer.rescoring.expansion import Expander

        return Expander(self._features)

    @cached_property
    def _old_features(self) -> TextFeatures | None:
        return None if self.old_lm is None else TextFeatures(self.old_lm)

    def _prepare(self, items: list[Any], contexts: list[str], tuning: bool = False) -> list[Prepared]:
        self._features.warn_of_mismatch(
            " ".join(item.words[:200] if isinstance(item, Lattice) else item.texts[:1]) for item in items[:20]
        )
        # Short lists are work for the interpreter, which threads would only fight over.
        threads = self.threads if any(isinstance(item, Lattice) for item in items) else 1
        return list(map_in_order(lambda job: self._list(*job, tuning), zip(items, contexts, strict=True), threads))

    def _list(self, item: HypothesisList | Lattice, context: str, tuning: bool) -> Prepared:
        passes = self._passes(item)
        if isinstance(item, Lattice):
            settings: list[Mapping[str, float]] = [passes.fast]
            if tuning:  # so that weights far from the present ones have texts to choose
                settings += [{"first_pass": 1.0}, *({**passes.fast, "first_pass": weight} for weight in (0.5, 2.0))]
            listed = best_paths(item, self._features, settings, context, max(LATTICE_PATHS, self.nbest or 0))
            listed.shown = PATHS_SHOWN
        else:
            listed = self._expander.expand(item, passes.fast, context) if self.expand else item
        if self._old_features:
            listed.features["old_lm"] = self._old_features.model.score(
                self._old_features.word_features(listed.texts)[0]
            )
        self._features.add_to(listed, context)
        return listed, passes

    def _passes(self, item: HypothesisList | Lattice) -> Passes:
        is_lattice = isinstance(item, Lattice)
        if self.weights is not None:
            return Passes.of(self.weights)
        names = item.feature_names if isinstance(item, Lattice) else tuple(item.features)
        if "old_lm" in names or self.old_lm:
            return in_place_of_old_model(default_passes("nbest"), 1 - self.old_lm_share, names if is_lattice else ())
        return in_place_of_old_model(default_passes("nbest"), 1.0, names) if is_lattice else default_passes("nbest")


def _checked(item: Hypotheses | None) -> HypothesisList | Lattice:
    return item if isinstance(item, Lattice) else supplied_list([] if item is None else item)


def _all_checked(items: Iterable[Hypotheses]) -> Iterator[HypothesisList | Lattice]:
    for number, item in enumerate(items, 1):
        try:
            yield _checked(item)
        except InputError as error:
            raise type(error)(f"list {number}: {error}") from None
