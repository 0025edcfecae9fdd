"""Ranking what a recogniser offers: N-best lists and lattices."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, TypeAlias

from rescorer.errors import InputError, RescorerWarning
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption
from rescorer.lattice.graph import Lattice
from rescorer.lm.neural import NeuralOption
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.profiles.profile import ProfileOption
from rescorer.rescoring.features import TextFeatures
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisLike, HypothesisList, dropped_words, supplied_list
from rescorer.rescoring.lattices import beside_end_to_end_model, best_paths, in_place_of_old_model
from rescorer.rescoring.passes import Passes, check_names, default_passes, doubt_scale, other_settings
from rescorer.rescoring.ranker import Ranker, RankingOptions
from rescorer.rescoring.ranking import Utterance
from rescorer.rescoring.streams import OnError, Recordings, best_text, numbered_errors, recent, with_context
from rescorer.threads import map_in_order
from rescorer.weights import Weights, weights_for

if TYPE_CHECKING:
    from rescorer.rescoring.expansion import Expander

Hypotheses: TypeAlias = Iterable[HypothesisLike] | Lattice

LATTICE_PATHS, PATHS_SHOWN = 100, 10
MAX_EXPANDED_WORDS = 2000


class Rescorer(RankingOptions):
    """Ranks hypotheses by the first pass's scores and by language models. Safe to share between threads.

    `expand` also tries texts that are not in a list. `nbest` limits the results (default: all that were supplied, or
    ten paths of a lattice), and `mbr` puts the text of least expected error first. Where the input has the old
    language model's scores, that model keeps `old_lm_share` of its weight; 0 replaces it. `old_lm` is that model
    itself, if the scores must be recomputed.
    """

    _has_checked_weights = False  # against the first input, which shows what features of its own it has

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
        profile: ProfileOption = None,
        old_lm: NgramModel | PathArg | None = None,
        old_lm_share: float = 0.5,
        threads: int | None = None,
    ) -> None:
        if not 0 <= old_lm_share <= 1:
            raise InputError(f"old_lm_share must be between 0 and 1, not {old_lm_share}")
        self.expand, self.old_lm_share = expand, old_lm_share
        self.old_lm = None if old_lm is None else ngram_for(old_lm)
        tuned = weights_for(weights, "nbest", "lattice")
        super().__init__(
            fast=fast,
            glossary=glossary,
            profile=profile,
            lm=lm,
            neural=neural,
            weights=tuned,
            nbest=nbest,
            mbr=mbr,
            threads=threads,
        )

    def rescore(
        self, hypotheses: Hypotheses, context: str | None = None, *, glossary: GlossaryOption = None
    ) -> list[Hypothesis]:
        """Best first. Takes a lattice, or texts, (text, score) pairs, or mappings of `text`, `score` and `features`.

        A `glossary` given here stands in for the object's.
        """
        ranker = self._ranker(glossary)
        utterance = self._read(hypotheses, ranker, self.weights)._replace(context=recent(context))
        return ranker.results(self._completed([utterance], ranker))[0]

    def rescore_batch(
        self, lists: Iterable[Hypotheses], recordings: Recordings = None, *, glossary: GlossaryOption = None
    ) -> list[list[Hypothesis]]:
        """Given a recording id for each list, the earlier results of a recording are the context of the later."""
        return list(self.rescore_stream(lists, recordings, glossary=glossary))

    def rescore_stream(
        self,
        lists: Iterable[Hypotheses],
        recordings: Recordings = None,
        *,
        glossary: GlossaryOption = None,
        on_error: OnError = None,
    ) -> Iterator[list[Hypothesis]]:
        """`rescore_batch`, lazily and in bounded memory. With `on_error(index, error)`, a bad list gives no result."""
        ranker = self._ranker(glossary)
        read = numbered_errors(partial(self._read, ranker=ranker, weights=self.weights), "list", on_error)
        utterances = self._read_all(read, lists)
        return with_context(
            lambda some: ranker.results(self._completed(some, ranker)), utterances, recordings, best_text
        )

    def tune(self, lists: Iterable[Hypotheses], references: Iterable[str], recordings: Recordings = None) -> Weights:
        """The weights with the fewest word errors, never more than the first pass's. See their `report`."""
        from rescorer.rescoring.fitting import Examples, tune_ranking

        examples = Examples.checked(lists, references, recordings)
        task = "lattice" if any(isinstance(item, Lattice) for item in examples.items) else "nbest"
        return tune_ranking(task, examples, self.tuning_lists, self._ranker())

    def tuning_lists(
        self, lists: Iterable[Hypotheses], recordings: Recordings = None, weights: Weights | None = None
    ) -> list[Utterance]:
        """What weights are fitted on: lists with all but the neural feature."""
        ranker = self._ranker()
        read = partial(self._read, ranker=ranker, weights=weights or self.weights, tuning=True)
        utterances = self._read_all(numbered_errors(read, "list", None), lists)

        def described(some: list[Utterance]) -> list[Utterance]:
            return ranker.described(self._completed(some, ranker))

        return list(with_context(described, utterances, recordings, Utterance.favourite))

    def _read_all(
        self, read: Callable[[tuple[int, Hypotheses]], Utterance], lists: Iterable[Hypotheses]
    ) -> Iterator[Utterance]:
        # Short lists are work for the interpreter, which threads would only fight over.
        for is_lattice, jobs in groupby(enumerate(lists), lambda job: isinstance(job[1], Lattice)):
            yield from map_in_order(read, jobs, self.threads if is_lattice else 1)

    def _read(
        self, item: Hypotheses | None, ranker: Ranker, weights: Weights | None, tuning: bool = False
    ) -> Utterance:
        """A list as it is, or the best paths of a lattice. For `tuning`, those under other weights too."""
        if not isinstance(item, Lattice):
            listed = supplied_list([] if item is None else item)
            return Utterance(listed, self._passes(weights, listed))
        passes = self._passes(weights, item)
        settings = [passes.fast, *other_settings(passes.fast)] if tuning else [passes.fast]
        listed = best_paths(item, ranker, settings, "", max(LATTICE_PATHS, self.nbest or 0))
        return Utterance(listed._replace(shown=PATHS_SHOWN), passes)

    def _passes(self, weights: Weights | None, given: HypothesisList | Lattice) -> Passes:
        if weights is not None:
            return Passes.of(weights)
        arc_features = given.feature_names if isinstance(given, Lattice) else ()
        if self.old_lm is not None or "old_lm" in (arc_features if isinstance(given, Lattice) else given.features):
            return in_place_of_old_model(default_passes("nbest"), 1 - self.old_lm_share, arc_features)
        cost = given.posterior_cost()
        if isinstance(given, HypothesisList):
            return self._list_passes.weakened(doubt_scale(cost))
        if cost is None:
            return in_place_of_old_model(default_passes("nbest"), 1, arc_features)
        return beside_end_to_end_model(self._list_passes).weakened(doubt_scale(cost))

    def _completed(self, utterances: Sequence[Utterance], ranker: Ranker) -> list[Utterance]:
        """With the new texts of `expand`, and the features `dropped` and `old_lm`."""
        supplied = {name for each in utterances if each.listed.texts for name in each.listed.features}
        if self.weights and supplied and not self._has_checked_weights:
            check_names(self.weights, supplied)
            self._has_checked_weights = True
        completed = []
        for utterance in utterances:
            listed = utterance.listed
            if self.expand and _can_expand(listed):
                listed = self._expander.expand(utterance, ranker)
            listed = listed.with_features({"dropped": dropped_words(listed)})
            if old := self._old_features:
                forms, _ = old.word_features(listed.texts)
                listed = listed.with_features({"old_lm": old.model.score(forms)})
            completed.append(utterance._replace(listed=listed))
        return completed

    @cached_property
    def _expander(self) -> "Expander":
        from rescorer.rescoring.expansion import Expander

        return Expander(self._features)

    @cached_property
    def _old_features(self) -> TextFeatures | None:
        return None if self.old_lm is None else TextFeatures(self.old_lm)

    @cached_property
    def _list_passes(self) -> Passes:
        return self._untuned("nbest")


def _can_expand(listed: HypothesisList) -> bool:
    if listed.indices is None or not listed.texts:
        return False
    if too_long := next((text for text in listed.texts if len(text.split()) > MAX_EXPANDED_WORDS), None):
        message = f"{too_long!r:.40}... has over {MAX_EXPANDED_WORDS:,} words, so its list is ranked but not expanded"
        warnings.warn(message, RescorerWarning, stacklevel=2)
    return too_long is None
