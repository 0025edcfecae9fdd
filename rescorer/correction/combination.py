"""Other transcripts of a recording as the producer of edits to the first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rescorer.combining.comparison import compare
from rescorer.combining.doubts import Doubt, doubts_of
from rescorer.combining.inventions import PASSAGE_WORDS
from rescorer.combining.propose import Proposer
from rescorer.correction.pipeline import Pipeline
from rescorer.correction.results import Correction
from rescorer.correction.streaming import correct_texts
from rescorer.errors import InputError
from rescorer.judging.choice import choose
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import VALID
from rescorer.markup.guessing import guess_markup
from rescorer.text.edits import Edit, patched
from rescorer.text.hints import NO_HINTS, Hints

if TYPE_CHECKING:
    from rescorer.glossary.glossary import Glossary
    from rescorer.profiles.advice import Advice


@dataclass(slots=True)
class Combination(Correction):
    """A `Correction` of the first transcript."""

    _doubts: Callable[[], list[Doubt]] | Sequence[Doubt] = field(default=(), repr=False, compare=False)

    def __reduce__(self) -> Any:
        return Combination, (self.original, self.text, self.edits, self.rejected, self.doubts)

    @property
    def doubts(self) -> list[Doubt]:
        """Where the transcripts disagree and the choice was close, the most doubtful first."""
        return list(self._doubts() if callable(self._doubts) else self._doubts)


def combine(pipeline: Pipeline, texts: Sequence[str], names: Sequence[str], hints: Hints) -> Combination:
    """`hints` are the first text's. No spelling is corrected: beside a second hearing, guesses gain nothing."""
    if pipeline.glossary_only:
        raise InputError("combine takes words from the other transcripts, so it does not go with glossary_only")
    first, lexicon = texts[0], pipeline.guards.lexicon
    terms = _term_words(pipeline.glossary, pipeline.advice, lexicon)
    comparison = compare(texts, names, pipeline.lm, terms, pipeline.neural, pipeline.threads)
    mended: list[Edit] = []
    if pipeline.glossary or pipeline.advice:
        mended = next(correct_texts(replace(pipeline, glossary_only=True), [(first, hints)])).edits
    code = (hints.markup or guess_markup(first)).code
    hints = replace(hints, protected=[*hints.protected, *code])
    proposer = Proposer(comparison, lexicon)
    judged = pipeline.weighed([first], [hints], proposer.best())
    taken = _in_house_style(judged.chosen().get(0, []), pipeline)
    edits = _apart(taken, mended)

    def rejected() -> list[Edit]:
        others = pipeline.weighed([first], [hints], proposer.others())
        return sorted([*judged.rejected(0, edits), *others.rejected(0, edits)], key=lambda edit: edit.start)

    return Combination(first, patched(first, edits), edits[:], rejected, partial(doubts_of, comparison, len(texts)))


def _apart(taken: list[Edit], mended: list[Edit]) -> list[Edit]:
    """Where edits overlap, the user's terms and rules come first, unless a whole passage comes or goes."""
    if not mended:
        return taken

    def rank(edit: Edit) -> int:
        is_passage = abs(len(edit.replacement.split()) - len(edit.original.split())) >= PASSAGE_WORDS
        return 2 if edit.kind != "combined" else 3 if is_passage else 1

    edits = [*taken, *mended]
    places = np.array(
        [(0, edit.start, edit.end) for edit in edits], [(name, "i8") for name in ("text", "start", "end")]
    )
    return sorted((edits[row] for row in choose(places, np.array(list(map(rank, edits))))), key=lambda edit: edit.start)


def _in_house_style(edits: list[Edit], pipeline: Pipeline) -> list[Edit]:
    """The words that other transcripts bring, as a profile's rules would have them."""
    if pipeline.advice is None or not edits:
        return edits
    styling = replace(pipeline, glossary=None, advice=pipeline.advice.house_style, glossary_only=True)
    results = styling.correct([edit.replacement for edit in edits], [NO_HINTS] * len(edits))
    styled = (replace(edit, replacement=result.text) for edit, result in zip(edits, results, strict=True))
    return [edit for edit in styled if edit.replacement != edit.original]


@lru_cache(maxsize=4)
def _term_words(glossary: "Glossary | None", advice: "Advice | None", lexicon: Lexicon) -> frozenset[str]:
    """The words that only a term would bring: those that no dictionary has in lower case."""
    glossary = advice.favoured(glossary) if advice else glossary
    if not glossary:
        return frozenset()
    words = list({word for phrase in glossary.phrases for word in phrase.words})
    return frozenset(
        word for word, flags in zip(words, lexicon.flags(words).tolist(), strict=True) if not flags & VALID
    )
