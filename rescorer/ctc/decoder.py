"""From a CTC model's frames to text, with language models."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rescorer.ctc.adapting import Adaptation, survey
from rescorer.ctc.alphabet import Alphabet
from rescorer.ctc.backtrace import best_texts
from rescorer.ctc.frames import FRAME_KINDS, FrameKind, Frames, checked_frames
from rescorer.ctc.labels import LabelsOption, labels_for
from rescorer.ctc.lm_tables import fusion_of, language_of, pieces_of, relative, with_terms, word_lexicon
from rescorer.ctc.prefixes import Language
from rescorer.ctc.search import Guide, Pieces, Pruning
from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption
from rescorer.kernels import Array
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lm.neural import NeuralOption
from rescorer.lm.ngram import NgramModel
from rescorer.profiles.profile import ProfileOption
from rescorer.rescoring.hotwords import Hotwords
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisList
from rescorer.rescoring.passes import Passes, check_names, other_settings
from rescorer.rescoring.ranker import GLOSSARIES_KEPT, RankingOptions
from rescorer.rescoring.ranking import Utterance
from rescorer.rescoring.streams import OnError, Recordings, best_text, numbered_errors, recent, with_context
from rescorer.threads import map_in_order
from rescorer.weights import Weights, weights_for

MAX_BEAM = 10_000
# Nats below the best prefix at which others are dropped, at the default beam and language model weight.
FAST_MARGIN, WIDE_MARGIN = 9.0, 16.0
_VALUES_PER_JOB, _UTTERANCES_PER_JOB = 100_000, 32  # enough to be worth handing to a thread
_LEAST_MARGIN_SHARE = 0.5  # weaker language models overturn less, but N-best lists still need rivals
FAST_TEXTS, WIDE_TEXTS = 10, 60  # the neural pass and tuning need more texts to choose from


class _Plan(NamedTuple):
    """How to search and rank."""

    passes: Passes
    guiding: Mapping[str, float]  # the `relative` weights of the search
    language: Language  # weighted by those
    adapts: bool = False


class CtcDecoder(RankingOptions):
    """Beam search with the n-gram model, then the neural pass over the best texts. Safe to share between threads.

    `labels` name the columns, as characters, subwords or bytes, or are the path of their file. `blank` is the blank's
    column or label; by default it is the one named like `<pad>` or `<blank>`, or else a column after the last label.
    `kind` says whether frames are "logits", "log_probs" or "probs", which is otherwise worked out. Each result has up
    to `nbest` hypotheses.
    """

    def __init__(
        self,
        labels: LabelsOption,
        blank: int | str | None = None,
        beam: int = 100,
        fast: bool = False,
        glossary: GlossaryOption = None,
        lm: NgramModel | PathArg | None = None,
        neural: NeuralOption = None,
        weights: Weights | PathArg | None = None,
        *,
        kind: FrameKind | None = None,
        nbest: int = 10,
        mbr: bool = False,
        profile: ProfileOption = None,
        threads: int | None = None,
    ) -> None:
        if not 1 <= beam <= MAX_BEAM or nbest > MAX_BEAM:
            raise (InputError if beam < 1 else LimitError)(f"beam and nbest must be between 1 and {MAX_BEAM:,}")
        if kind not in (None, *FRAME_KINDS):
            raise InputError(f"kind must be one of {', '.join(FRAME_KINDS)}, not {kind!r}")
        self.alphabet, self.beam, self.kind = Alphabet.from_labels(labels_for(labels), blank), int(beam), kind
        if tuned := weights_for(weights, "ctc"):
            check_names(tuned)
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
        self._pieces  # noqa: B018 - so that labels and models that do not fit together are reported now

    def decode(
        self, frames: ArrayLike, context: str | None = None, *, glossary: GlossaryOption = None
    ) -> list[Hypothesis]:
        """The best texts for a (frames, labels) matrix, best first. The first has `words` with their frames.

        A `glossary` given here stands in for the object's.
        """
        ranker = self._ranker(glossary)
        utterance = self._search(frames, [self._plan_with(ranker.hotwords)])
        return ranker.results([utterance._replace(context=recent(context))])[0]

    def decode_batch(
        self, frames_list: Iterable[ArrayLike], recordings: Recordings = None, *, glossary: GlossaryOption = None
    ) -> list[list[Hypothesis]]:
        """Decode on threads. Given recording ids, the earlier results of a recording are the context of the later."""
        return list(self.decode_stream(frames_list, recordings, glossary=glossary))

    def decode_stream(
        self,
        frames_list: Iterable[ArrayLike],
        recordings: Recordings = None,
        *,
        glossary: GlossaryOption = None,
        on_error: OnError = None,
    ) -> Iterator[list[Hypothesis]]:
        """`decode_batch`, lazily and in bounded memory. With `on_error(index, error)`, bad frames give no result."""
        ranker = self._ranker(glossary)
        search_one = partial(self._search, plans=[self._plan_with(ranker.hotwords)])
        read, jobs = numbered_errors(search_one, "utterance", on_error), _jobs(frames_list)
        if recordings is None and self.neural is None:
            # Each thread ranks what it has searched, so that the interpreter's share overlaps the kernels'.
            done = map_in_order(lambda job: ranker.results(list(map(read, job))), jobs, self.threads)
            return chain.from_iterable(done)
        searched = map_in_order(lambda job: list(map(read, job)), jobs, self.threads)
        return with_context(ranker.results, chain.from_iterable(searched), recordings, best_text)

    def tune(
        self, frames_list: Iterable[ArrayLike], references: Iterable[str], recordings: Recordings = None
    ) -> Weights:
        """The weights with the fewest word errors, never more than without language models. See their `report`."""
        from rescorer.rescoring.fitting import Examples, tune_ranking

        examples = Examples.checked(frames_list, references, recordings)
        return tune_ranking("ctc", examples, self.tuning_lists, self._ranker())

    def tuning_lists(
        self, frames_list: Iterable[ArrayLike], recordings: Recordings = None, weights: Weights | None = None
    ) -> list[Utterance]:
        """What weights are fitted on: the texts of searches under several weights, with all but the neural feature."""
        ranker, first = self._ranker(), self._plan(Passes.of(weights)) if weights else self._usual_plan
        others = [self._plan(Passes(setting, setting)) for setting in other_settings(first.passes.fast)]
        plans = [self._with_terms(plan, ranker.hotwords) for plan in (first, *others)]
        read = numbered_errors(partial(self._search, plans=plans), "utterance", None)
        utterances = map_in_order(read, enumerate(frames_list), self.threads)
        return list(with_context(ranker.described, utterances, recordings, Utterance.favourite))

    @cached_property
    def _lexicon(self) -> Lexicon:
        return word_lexicon(self._features)

    @cached_property
    def _pieces(self) -> Pieces:
        return pieces_of(self.alphabet, self._lexicon)

    @cached_property
    def _usual_plan(self) -> _Plan:
        if self.weights is None:
            return self._plan(self._untuned("ctc"))._replace(adapts=True)
        return self._plan(Passes.of(self.weights))

    @cached_property
    def _plan_with(self) -> Callable[[Hotwords | None], _Plan]:
        return lru_cache(GLOSSARIES_KEPT)(partial(self._with_terms, self._usual_plan))

    def _plan(self, passes: Passes) -> _Plan:
        can_guide = passes.fast.get("first_pass", 0.0) > 0  # other weights can only rank texts
        guiding = relative(passes.fast if can_guide else self._untuned("ctc").fast)
        return _Plan(passes, guiding, language_of(self._features, self._lexicon, guiding))

    def _with_terms(self, plan: _Plan, hotwords: Hotwords | None) -> _Plan:
        if hotwords is None:
            return plan
        return plan._replace(language=with_terms(plan.language, hotwords.described, self._lexicon, plan.guiding))

    def _search(self, given: ArrayLike, plans: list[_Plan]) -> Utterance:
        """The texts that any of the plans finds, to be ranked by the first."""
        frames = checked_frames(given, self.alphabet, self.kind)
        is_wide = self.neural is not None or len(plans) > 1
        count = max(self.nbest or 1, WIDE_TEXTS if is_wide else FAST_TEXTS)
        margin = (WIDE_MARGIN if is_wide else FAST_MARGIN) + 2 * max(math.log2(self.beam / 100), 0)
        adapted = [self._adapted(plan, frames) for plan in plans]
        found: dict[str, tuple[float, Array]] = {}
        for plan, scale in adapted:
            fusion = fusion_of(self._features, self._lexicon, plan.guiding, scale)
            pruning = Pruning(self.beam, margin * max(fusion.ngram, 1.0) * max(scale, _LEAST_MARGIN_SHARE))
            best = best_texts(frames, Guide(self._pieces, plan.language, fusion, pruning), count)
            texts = best.text.tobytes().decode(errors="replace").split("\n")
            words = pairwise([*best.first_word.tolist(), None])
            for text, score, (first, stop) in zip(texts, best.acoustic.tolist(), words, strict=False):
                found.setdefault(text, (score, best.frames[first:stop]))
        scores, spans = zip(*found.values(), strict=True)
        listed = HypothesisList(list(found), {"first_pass": np.array(scores)}, frames=spans)
        return Utterance(listed, adapted[0][0].passes)

    def _adapted(self, plan: _Plan, frames: Frames) -> tuple[_Plan, float]:
        """The plan for these frames, and by how much its weights differ from those of its tables."""
        if not plan.adapts:
            return plan, 1.0
        adaptation = Adaptation.of(survey(frames, self._pieces, plan.language, self.lm.start_state))
        passes = adaptation.applied(plan.passes)
        return plan._replace(passes=passes, guiding=relative(passes.fast)), adaptation.scale


def _jobs(frames_list: Iterable[ArrayLike]) -> Iterator[list[tuple[int, ArrayLike]]]:
    """The utterances with their indices, the short ones together."""
    job, values = [], 0
    for index, frames in enumerate(frames_list):
        job.append((index, frames))
        values += math.prod(getattr(frames, "shape", [_VALUES_PER_JOB]))
        if values >= _VALUES_PER_JOB or len(job) == _UTTERANCES_PER_JOB:
            yield job
            job, values = [], 0
    if job:
        yield job
