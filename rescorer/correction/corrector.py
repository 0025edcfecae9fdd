"""Correcting texts: one, many, or one of any length."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from rescorer.correction.chunks import WINDOW, chunks_of
from rescorer.correction.live import Live
from rescorer.correction.pipeline import Pipeline
from rescorer.correction.results import Correction
from rescorer.correction.streaming import Piece, correct_pieces, correct_texts
from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.judging.choice import ChoiceRule
from rescorer.judging.guards import Guards, accepted_words
from rescorer.lexicon.build import lexicon_for
from rescorer.lexicon.dictionary import DictionaryOption, dictionary_for
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.lm.remembering import Remembering
from rescorer.profiles.profile import ProfileOption, profile_for
from rescorer.text.hints import NO_HINTS, SOURCES, Confidences, Hints, Spans
from rescorer.threads import thread_count
from rescorer.weights import Weights, weights_for

if TYPE_CHECKING:
    from rescorer.correction.combination import Combination
    from rescorer.glossary.glossary import Glossary, GlossaryOption
    from rescorer.lattice.graph import Lattice
    from rescorer.lm.neural import NeuralOption
    from rescorer.lm.protocol import LanguageModel


class Corrector:
    """Repairs spelling and recognition errors in context, and leaves everything else as it is.

    `fast` skips the neural pass. `source` is "typed", "speech" or None for either. `glossary` is a path or an iterable
    of terms, and with `glossary_only` nothing else is corrected. `min_confidence` replaces the default rule, which
    makes the edits that are likelier to help than to harm. `lm` is an n-gram model or its path, `neural` a hub name, a
    folder or a language model, and `weights` what `tune` returned, or its path. Words to
    `accept` always stay. `profile` is what `learn` returned, or its path; `glossary_only` lets its edits through too.
    `dictionary` is a word list or a Hunspell dictionary, for the words that `lm` lacks.
    `threads` defaults to all cores.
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
        accept: Iterable[str] = (),
        profile: ProfileOption = None,
        dictionary: DictionaryOption = None,
        glossary_only: bool = False,
        threads: int | None = None,
    ) -> None:
        if source is not None and source not in SOURCES:
            raise InputError(f'source must be "typed", "speech" or None, not {source!r}')
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be between 0 and 1, not {min_confidence}")
        thread_count(threads)
        self.fast, self.source, self.min_confidence = fast, source, min_confidence
        self.glossary_only, self.threads, self.profile = glossary_only, threads, profile_for(profile)
        self.accept = accepted_words(accept) | accepted_words(self.profile.accept if self.profile else ())
        self.glossary, self.lm, self.weights = _glossary(glossary), ngram_for(lm), weights_for(weights, "correction")
        self.dictionary = dictionary_for(dictionary)
        self.neural: LanguageModel | None = None
        if neural is not None or not fast:
            from rescorer.lm.neural import neural_for

            self.neural = neural_for(neural, fast, threads)
        self.pipeline()  # so that bad weights or models are refused now

    def correct(
        self,
        text: str,
        glossary: "GlossaryOption" = None,
        *,
        confidences: Confidences | None = None,
        protected: Spans | None = None,
        context: str | None = None,
        markup: str | None = None,
    ) -> Correction:
        """Correct one text. A `glossary` given here stands in for the object's.

        `confidences` are a recogniser's (start, end, probability) for its words. `protected` spans are never edited.
        `context` is the text that came before. With `markup`, such as "markdown", "latex" or "python", only the prose
        of that kind of text is corrected; without it, what plainly is code or a tag is left alone.
        """
        if not isinstance(text, str):
            raise InputError(f"a text must be a string, not {text!r:.80}; for many texts, use correct_batch")
        if not isinstance(context, str | None):
            raise InputError(f"context must be the preceding text, not {type(context).__name__}")
        pipeline, hints = self.pipeline(glossary), NO_HINTS
        if confidences or protected or context:
            hints = Hints(confidences=confidences or (), protected=protected or (), context=context or "")
        if markup is not None:
            from rescorer.correction.marked_up import correct_marked_up

            return correct_marked_up(pipeline, text, markup, hints)
        if len(text) <= WINDOW and not context:
            return pipeline.correct([text], [hints])[0]
        return next(correct_texts(pipeline, [(text, hints)]))

    def correct_batch(self, texts: Iterable[Any]) -> list[Correction]:
        """Correct each text of a list or column on its own, on all cores. A null (None, NaN, NA) gives None."""
        return list(self.correct_stream(texts))

    def correct_stream(self, texts: Iterable[Any]) -> Iterator[Correction]:
        """`correct_batch`, reading only a little ahead, so that memory stays flat."""
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise InputError("expected many texts, as a list or one column of a table; for one text, use correct")
        checked = (text if type(text) is str else _text_or_null(text, number) for number, text in enumerate(texts))
        return self.correct_hinted((text, NO_HINTS) for text in checked)

    def correct_hinted(self, texts: Iterable[tuple[str | None, Hints]]) -> Iterator[Correction]:
        """`correct_stream` for readers of files, which know more about each text than its characters."""
        return correct_texts(self.pipeline(), texts)

    def correct_document(self, pieces: Iterable[str]) -> Iterator[Correction]:
        """Correct one text that arrives in pieces, such as a file's lines, a window at a time.

        The results' texts join up to what `correct` gives for the whole. Offsets count within each result.
        """
        chunks = chunks_of([pieces] if isinstance(pieces, str) else pieces)
        windows = (Piece(chunk.text, NO_HINTS, chunk.is_prose) for chunk in chunks)
        return (result for _, result in correct_pieces(self.pipeline(), windows))

    def combine(self, transcripts: Iterable[str]) -> "Combination":
        """Improve the first of several transcripts of one recording from the others. It keeps its layout and style."""
        from rescorer.correction.combination import combine

        texts = [] if isinstance(transcripts, str | bytes) else list(transcripts)
        if len(texts) < 2 or not all(isinstance(text, str) for text in texts):
            raise InputError("combine takes a list of two or more transcripts as strings; for files, use combine_files")
        names = [f"transcript {number}" for number in range(1, len(texts) + 1)]
        return combine(self.pipeline(), texts, names, NO_HINTS)

    def live(self, context: str = "") -> Live:
        """Correct one stream of captions as it arrives, holding back a few words. `context` came before it."""
        if not isinstance(context, str):
            raise InputError(f"context must be the preceding text, not {type(context).__name__}")
        return Live(self.pipeline(), context)

    def lattice(self, text: str) -> "Lattice":
        """The words of `text` and the candidates that competed for them; see `correction.lattices`."""
        from rescorer.correction.lattices import lattice_of

        return lattice_of(self.pipeline(), text)

    def tune(self, texts: Iterable[str], references: Iterable[str]) -> Weights:
        """Weights that leave the fewest word errors in these texts. Their `report` covers a held-out part."""
        from rescorer.correction.tuning import tune_corrector

        return tune_corrector(self.pipeline(), list(texts), list(references))

    def pipeline(self, glossary: "GlossaryOption" = None) -> Pipeline:
        """The settings as they are now, ready to run."""
        return Pipeline(
            lm=self.lm,
            guards=Guards(lexicon_for(self.lm), self.accept, self.dictionary),
            rule=ChoiceRule(self.min_confidence, self.weights.values if self.weights else None),
            neural=None if self.neural is None else Remembering(self.neural),
            source=self.source,
            glossary=self.glossary if glossary is None else _glossary(glossary),
            advice=self.profile.advice if self.profile else None,
            glossary_only=self.glossary_only,
            threads=self.threads,
        )


def correct(
    text: str,
    glossary: "GlossaryOption" = None,
    *,
    fast: bool = False,
    source: str | None = None,
    markup: str | None = None,
) -> str:
    """The corrected text. A `Corrector` also gives the edits, and takes more options."""
    return _shared_corrector(fast, source).correct(text, glossary, markup=markup).text


@cache
def _shared_corrector(fast: bool, source: str | None) -> Corrector:
    return Corrector(fast, source)


def _glossary(option: "GlossaryOption") -> "Glossary | None":
    if option is None:
        return None
    from rescorer.glossary.glossary import glossary_for

    return glossary_for(option)


def _text_or_null(value: Any, number: int) -> str | None:
    value = value.as_py() if hasattr(value, "as_py") else value  # an Arrow scalar
    if isinstance(value, str):
        return str(value)
    # NaN and NaT differ from themselves, and pandas' NA compares to itself as NA.
    if value is None or (unequal := value != value) is value or unequal is True or repr(value).endswith("(nan)"):
        return None
    raise InputError(f"text {number} is not a string or a null, but {value!r:.80}")
