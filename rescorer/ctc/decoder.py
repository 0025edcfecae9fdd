"""From a CTC model's frames to text, with language models."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rescorer.ctc.alphabet import Alphabet
from rescorer.ctc.backtrace import best_readings
from rescorer.ctc.frames import FRAME_KINDS, FrameKind, log_probabilities
from rescorer.ctc.lm_tables import language_of, pieces_of, word_lexicon
from rescorer.ctc.prefixes import Fusion, Language
from rescorer.ctc.search import Pieces, Pruning, search
from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg
from rescorer.glossary.glossary import GlossaryOption
from rescorer.kernels import Array
from rescorer.lm.neural import NeuralOption
from rescorer.lm.ngram import NgramModel
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisList
from rescorer.rescoring.ranker import Ranker, Source
from rescorer.rescoring.ranking import Passes, other_settings
from rescorer.threads import map_in_order
from rescorer.weights import Weights, weights_for

MAX_BEAM = 10_000
# Nats below the best prefix at which others are dropped, at the default beam and language model weight.
FAST_MARGIN, WIDE_MARGIN = 9.0, 16.0
FAST_READINGS, READINGS = 10, 60  # the neural pass and tuning need more texts to choose from


class CtcDecoder(Ranker):
    """Beam search with the n-gram model, then the neural pass over the best texts. Safe to share between threads.

    `labels` name the columns, as characters or subwords. `blank` is the blank's column or label; by default it is the
    one named like `<pad>` or `<blank>`, or else a column after the last label. `kind` says whether frames are
    "logits", "log_probs" or "probs", which is otherwise worked out. Each result has up to `nbest` hypotheses.
    """

    def __init__(
        self,
        labels: Iterable[str] | Mapping[str, int],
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
        threads: int | None = None,
    ) -> None:
        if not 1 <= beam <= MAX_BEAM or nbest > MAX_BEAM:
            raise (InputError if beam < 1 else LimitError)(f"beam and nbest must be between 1 and {MAX_BEAM:,}")
        if kind not in (None, *FRAME_KINDS):
            raise InputError(f"kind must be one of {', '.join(FRAME_KINDS)}, not {kind!r}")
        self.alphabet, self.beam, self.kind = Alphabet.from_labels(labels, blank), int(beam), kind
        super().__init__(fast, glossary, lm, neural, weights_for(weights, "ctc"), nbest, mbr, threads)
        self._pieces  # noqa: B018 - so that labels and models that do not fit together are reported now

    def decode(self, frames: ArrayLike, context: str | None = None) -> list[Hypothesis]:
        """The best texts for a (frames, labels) matrix, best first. The first has `words` with their frames."""
        return self._rank_one(self._source(frames, [self._language]), context)

    def decode_batch(
        self, frames_list: Iterable[ArrayLike], recordings: Iterable[Hashable] | None = None
    ) -> list[list[Hypothesis]]:
        """Decode on threads. Given recording ids, the earlier results of a recording are the context of the later."""
        return list(self.decode_stream(frames_list, recordings))

    def decode_stream(
        self, frames_list: Iterable[ArrayLike], recordings: Iterable[Hashable] | None = None
    ) -> Iterator[list[Hypothesis]]:
        """`decode_batch`, lazily and in bounded memory."""
        return self._rank_stream(frames_list, recordings)

    def tune(
        self,
        frames_list: Iterable[ArrayLike],
        references: Iterable[str],
        recordings: Iterable[Hashable] | None = None,
    ) -> Weights:
        """The weights with the fewest word errors, never more than without language models. See their `report`."""
        return self._tune("ctc", list(frames_list), references, recordings)

    @cached_property
    def _passes(self) -> Passes:
        return self._untuned("ctc") if self.weights is None else Passes.of(self.weights)

    @cached_property
    def _pieces(self) -> Pieces:
        return pieces_of(self.alphabet, word_lexicon(self._features))

    @cached_property
    def _language(self) -> tuple[Language, Fusion]:
        return self._language_for(self._passes.fast)

    def _language_for(self, weights: Mapping[str, float]) -> tuple[Language, Fusion]:
        if weights.get("first_pass", 0.0) <= 0:  # such weights can rank texts, but not guide a search
            weights = self._untuned("ctc").fast
        relative = {name: weight / weights["first_pass"] for name, weight in weights.items()}
        return language_of(self._features, word_lexicon(self._features), relative)

    def _sources(self, items: Iterable[Any], tuning: bool = False) -> Iterator[Source]:
        others = [self._language_for(weights) for weights in other_settings(self._passes.fast) if tuning]
        searches = [self._language, *others]

        def source(job: tuple[int, ArrayLike]) -> Source:
            try:
                return self._source(job[1], searches)
            except InputError as error:
                raise type(error)(f"utterance {job[0]}: {error}") from None

        return map_in_order(source, enumerate(items, 1), self.threads)

    def _source(self, given: ArrayLike, searches: list[tuple[Language, Fusion]]) -> Source:
        frames = log_probabilities(given, self.alphabet, self.kind)
        is_wide = self.neural is not None or len(searches) > 1
        count = max(self.nbest or 1, READINGS if is_wide else FAST_READINGS)
        margin = (WIDE_MARGIN if is_wide else FAST_MARGIN) + 2 * max(math.log2(self.beam / 100), 0)
        found: dict[str, tuple[float, Array]] = {}
        for language, fusion in searches:
            pruning = Pruning(self.beam, margin * max(fusion.ngram, 1.0))
            ends, trail = search(frames, self._pieces, language, fusion, pruning)
            text, acoustic, first_word, times = best_readings(ends, trail, frames, self._pieces, count, pruning.margin)
            texts = text.tobytes().decode().split("\n")
            for reading, score, first in zip(texts, acoustic.tolist(), first_word.tolist(), strict=False):
                found.setdefault(reading, (score, times[first : first + reading.count(" ") + 1]))
        scores, spans = zip(*found.values(), strict=True)
        return HypothesisList(list(found), {"first_pass": np.array(scores)}, frames=list(spans)), self._passes
