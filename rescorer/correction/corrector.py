"""Correcting texts: one, many, or one of any length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from rescorer.correction.chunks import WINDOW, Chunk, chunks_of
from rescorer.correction.pipeline import BlockCorrector, Confidences, Hints, Spans
from rescorer.correction.results import Correction
from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.spelling.features import SOURCES
from rescorer.text.edits import Edit
from rescorer.threads import map_in_order, thread_count
from rescorer.weights import Weights, weights_for

if TYPE_CHECKING:
    from rescorer.glossary.glossary import Glossary, GlossaryOption
    from rescorer.lattice.graph import Lattice
    from rescorer.lm.neural import NeuralOption
    from rescorer.lm.protocol import LanguageModel

# Characters corrected in one go. The neural pass is slow, so its blocks are small, for steady progress.
_FAST_BLOCK, _NEURAL_BLOCK = 20_000, 6_000


class Corrector:
    """Repairs spelling and recognition errors in context, and leaves everything else as it is.

    `fast` skips the neural pass. `source` is "typed", "speech" or None for either. `glossary` is a path or an iterable
    of terms, and with `glossary_only` nothing else is corrected. `min_confidence` replaces the default rule, which
    makes the edits that are likelier to help than to harm. `lm` is an n-gram model or its path, `neural` a hub name, a
    folder or a language model, and `weights` what `tune` returned, or its path. `threads` defaults to all cores.
    """

    def __init__(
        self,
        fast: bool = False,
        source: str | None = None,
        glossary: "GlossaryOption" = None,
        min_confidence: float | None = None,
        lm: NgramModel | PathArg | None = None,
        neural: "NeuralOption" = None,
        weights: Weights | PathArg | None = None,
        *,
        glossary_only: bool = False,
        threads: int | None = None,
    ) -> None:
        if source is not None and source not in SOURCES:
            raise InputError(f'source must be "typed", "speech" or None, not {source!r}')
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be between 0 and 1, not {min_confidence}")
        thread_count(threads)
        self.fast, self.source, self.min_confidence = fast, source, min_confidence
        self.glossary_only, self.threads = glossary_only, threads
        self.glossary, self.lm, self.weights = _glossary(glossary), ngram_for(lm), weights_for(weights, "correction")
        self.neural: LanguageModel | None = None
        if neural is not None or not fast:
            from rescorer.lm.neural import neural_for

            self.neural = neural_for(neural, fast, threads)
        self._prepare()

    def _prepare(self) -> None:
        self._blocks = BlockCorrector(
            self.lm, self.neural, self.source, self.min_confidence, self.weights, self.glossary_only, self.threads
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_blocks"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def correct(
        self,
        text: str,
        glossary: "GlossaryOption" = None,
        *,
        confidences: Confidences | None = None,
        protected: Spans | None = None,
    ) -> Correction:
        """Correct one text. A `glossary` given here stands in for the object's.

        `confidences` are a recogniser's (start, end, probability) for its words. `protected` spans are never edited.
        """
        if not isinstance(text, str):
            raise InputError(f"a text must be a string, not {text!r:.80}; for many texts, use correct_batch")
        terms = self.glossary if glossary is None else _glossary(glossary)
        hints = Hints(confidences or (), protected or ())
        if len(text) <= WINDOW:
            return self._blocks.correct([text], terms, hints if confidences or protected else None)[0]
        return self._correct_long(text, terms, hints, self._outer_threads)

    def correct_batch(self, texts: Iterable[Any]) -> list[Correction]:
        """Correct each text of a list or column on its own, on all cores. A null (None, NaN, NA) gives None."""
        return list(self.correct_stream(texts))

    def correct_stream(self, texts: Iterable[Any]) -> Iterator[Correction]:
        """`correct_batch`, reading only a little ahead, so that memory stays flat."""
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise InputError("expected many texts, as a list or one column of a table; for one text, use correct")
        blocks = _blocks_of(texts, _FAST_BLOCK if self.neural is None else _NEURAL_BLOCK)
        return (result for done in map_in_order(self._correct_some, blocks, self._outer_threads) for result in done)

    def correct_document(self, pieces: Iterable[str]) -> Iterator[Correction]:
        """Correct one text that arrives in pieces, such as a file's lines, a window at a time.

        The results' texts join up to what `correct` gives for the whole. Offsets count within each result.
        """
        placed = ((0, chunk) for chunk in chunks_of([pieces] if isinstance(pieces, str) else pieces))
        return self._correct_chunks(placed, self.glossary, Hints((), ()), self._outer_threads)

    def lattice(self, text: str) -> "Lattice":
        """The words of `text` and the candidates that competed for them; see `correction.lattices`."""
        from rescorer.correction.lattices import lattice_of

        return lattice_of(self._blocks, text)

    def tune(self, texts: Iterable[str], references: Iterable[str]) -> Weights:
        """Weights that leave the fewest word errors in these texts. Their `report` covers a held-out part."""
        from rescorer.correction.tuning import tune_corrector

        return tune_corrector(self._blocks, list(texts), list(references))

    @property
    def _outer_threads(self) -> int | None:
        return self.threads if self.neural is None else 1  # the neural model has its own

    def _correct_some(self, texts: list[Any]) -> Sequence[Any]:
        short = [text for text in texts if text is not None and len(text) <= WINDOW]
        results = self._blocks.correct(short, self.glossary, None)
        if len(short) == len(texts):
            return results
        done = iter(results)

        def result_for(text: str) -> Correction:
            return next(done) if len(text) <= WINDOW else self._correct_long(text, self.glossary, Hints((), ()), 1)

        return [None if text is None else result_for(text) for text in texts]

    def _correct_chunks(
        self, placed: Iterable[tuple[int, Chunk]], glossary: "Glossary | None", hints: Hints, threads: int | None
    ) -> Iterator[Correction]:
        def correct_chunk(job: tuple[int, Chunk]) -> Correction:
            offset, (text, is_prose) = job
            if not is_prose:
                return Correction(text, text, [])
            return self._blocks.correct([text], glossary, hints.within(offset, offset + len(text)))[0]

        return map_in_order(correct_chunk, placed, threads)

    def _correct_long(self, text: str, glossary: "Glossary | None", hints: Hints, threads: int | None) -> Correction:
        placed, offset = [], 0
        for chunk in chunks_of([text]):
            placed.append((offset, chunk))
            offset += len(chunk.text)
        texts, edits, rejected = [], list[Edit](), list[Edit]()
        for (offset, _), part in zip(
            placed, self._correct_chunks(placed, glossary, hints.sorted(), threads), strict=True
        ):
            texts.append(part.text)
            for whole, own in ((edits, part.edits), (rejected, part.rejected)):
                whole += (replace(edit, start=edit.start + offset, end=edit.end + offset) for edit in own)
        return Correction(text, "".join(texts), edits, rejected)


def correct(text: str, glossary: "GlossaryOption" = None, *, fast: bool = False, source: str | None = None) -> str:
    """The corrected text. A `Corrector` also gives the edits, and takes more options."""
    return _shared_corrector(fast, source).correct(text, glossary).text


@cache
def _shared_corrector(fast: bool, source: str | None) -> Corrector:
    return Corrector(fast, source)


def _glossary(option: "GlossaryOption") -> "Glossary | None":
    if option is None:
        return None
    from rescorer.glossary.glossary import glossary_for

    return glossary_for(option)


def _blocks_of(texts: Iterable[Any], size: int) -> Iterator[list[str | None]]:
    block: list[str | None] = []
    room = size
    for number, value in enumerate(texts):
        text = value if type(value) is str else _text_or_null(value, number)
        block.append(text)
        room -= 8 + len(text or "")
        if room <= 0:
            yield block
            block, room = [], size
    if block:
        yield block


def _text_or_null(value: Any, number: int) -> str | None:
    value = value.as_py() if hasattr(value, "as_py") else value  # an Arrow scalar
    if isinstance(value, str):
        return str(value)
    # NaN and NaT differ from themselves, and pandas' NA compares to itself as NA.
    if value is None or (unequal := value != value) is value or unequal is True or repr(value).endswith("(nan)"):
        return None
    raise InputError(f"text {number} is not a string or a null, but {value!r:.80}")
