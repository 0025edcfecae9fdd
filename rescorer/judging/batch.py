"""The texts that go through the pipeline together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rescorer.markup.guessing import guess_markup
from rescorer.text.hints import NO_HINTS, Hints
from rescorer.text.tokens import TokenBatch, protect, tokenize


class Batch(NamedTuple):
    texts: Sequence[str]
    hints: Sequence[Hints]  # for each text
    tokenized: TokenBatch

    @classmethod
    def of(cls, texts: Sequence[str], hints: Sequence[Hints] | None = None) -> "Batch":
        hints = [NO_HINTS] * len(texts) if hints is None else hints
        markup = [
            guess_markup(text) if own.markup is None else own.markup for text, own in zip(texts, hints, strict=True)
        ]
        batch = cls(texts, hints, tokenize(texts, markup))
        return batch.protecting((number, *span) for number, own in enumerate(hints) for span in own.protected)

    def protecting(self, spans: Iterable[tuple[int, int, int]]) -> "Batch":
        """The same texts, in which producers pass over these (text, start, end)."""
        listed = list(spans)
        return self._replace(tokenized=protect(self.tokenized, listed)) if listed else self
