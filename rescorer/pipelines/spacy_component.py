"""The spaCy component behind `nlp.add_pipe("rescorer")`. spaCy imports this for every pipeline, so it stays light."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from rescorer.threads import with_results

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector
    from rescorer.correction.results import Correction

SPAN_KEY = "edits"


class CorrectorComponent:
    """Sets `doc._.corrected`, `doc._.edits` and `doc.spans["edits"]`. The document's own text and tokens stay."""

    def __init__(self, corrector: "Corrector") -> None:
        self.corrector = corrector
        _add_extensions()

    def __reduce__(self) -> tuple[Any, ...]:
        return CorrectorComponent, (self.corrector,)  # a new process needs the extensions too

    def __call__(self, doc: Doc) -> Doc:
        return _annotated(doc, self.corrector.correct(doc.text))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        """The corrector makes its own batches, so `batch_size` has no effect."""
        for doc, result in with_results(docs, lambda read: self.corrector.correct_stream(doc.text for doc in read)):
            yield _annotated(doc, result)


@Language.factory(
    "rescorer",
    assigns=["doc._.corrected", "doc._.edits", "doc.spans"],
    default_config={
        **dict.fromkeys(("source", "glossary", "profile", "min_confidence", "threads")),
        **dict.fromkeys(("lm", "dictionary", "neural", "weights")),
        **dict.fromkeys(("fast", "glossary_only"), False),
    },
)
def make_component(
    nlp: Language,
    name: str,
    fast: bool,
    source: str | None,
    glossary: str | list[str] | None,
    profile: str | None,
    min_confidence: float | None,
    lm: str | None,
    dictionary: str | None,
    neural: str | None,
    weights: str | None,
    glossary_only: bool,
    threads: int | None,
) -> CorrectorComponent:
    from rescorer.correction.corrector import Corrector

    corrector = Corrector(
        fast=fast,
        source=source,
        glossary=glossary,
        profile=profile,
        min_confidence=min_confidence,
        lm=lm,
        dictionary=dictionary,
        neural=neural,
        weights=weights,
        glossary_only=glossary_only,
        threads=threads,
    )
    return CorrectorComponent(corrector)


def _annotated(doc: Doc, result: "Correction") -> Doc:
    from rescorer.formats.blocks import edit_records

    # Plain values, since spaCy sends documents between processes as msgpack.
    doc._.corrected, doc._.edits = result.text, edit_records(result.edits)
    spans = (doc.char_span(edit.start, edit.end, edit.kind, alignment_mode="expand") for edit in result.edits)
    doc.spans[SPAN_KEY] = [span for span in spans if span is not None]
    return doc


def _edits_within(span: Span) -> list[dict[str, Any]]:
    edits = span.doc._.edits or []
    first = bisect_left(edits, span.start_char, key=lambda edit: edit["start"])
    return edits[first : bisect_right(edits, span.end_char, key=lambda edit: edit["end"])]


def _corrected(span: Span) -> str:
    text = span.text
    for edit in reversed(_edits_within(span)):
        text = text[: edit["start"] - span.start_char] + edit["replacement"] + text[edit["end"] - span.start_char :]
    return text


def _confidence(span: Span) -> float | None:
    return min((edit["confidence"] for edit in _edits_within(span)), default=None)


def _add_extensions() -> None:
    for name in ("corrected", "edits"):
        Doc.set_extension(name, default=None, force=True)
    Span.set_extension("corrected", getter=_corrected, force=True)
    Span.set_extension("edit_confidence", getter=_confidence, force=True)
