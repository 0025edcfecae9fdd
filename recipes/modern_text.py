"""Today's English, from the `text` folder of the development data: the prose of each source, as sentences."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path

from recipes.datasets import read_set
from rescorer.markup.kinds import prose_of
from rescorer.text.edits import Patch, patched
from rescorer.text.words import normalised_words

# The markup of each source. In the others, each line is a paragraph.
MARKUP = {"swift": "markdown", "kubernetes": "markdown", "handbook": "markdown", "python": "rst"}
MODERN_SOURCES = (*MARKUP, "medical", "business", "meetings", "forum")
# Fixes by the sources' own committers. Their sentences stand in the sources, and must not be learned from there.
TYPO_SETS = {"python": "pep_typos", **{name: f"{name}_typos" for name in ("swift", "kubernetes", "handbook")}}
_COMMENTS_PER_DOCUMENT = 100
_LONGEST_CODE, _FEWEST_WORDS = 60, 4
_SHINGLE = 6  # words that a sentence may not share with one of a typo set
_ASIDE = re.compile(r"\{\w+\}|\[(?:NAME|RELIGION)\]")  # transcribers' notes, and names that were taken out


def modern_documents(data: Path, source: str) -> Iterator[list[str]]:
    """The paragraphs of each document, with code between backticks."""
    with gzip.open(data / "text" / f"{source}.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    for text in texts:
        if source in MARKUP:
            yield _paragraphs(text, MARKUP[source])
            continue
        paragraphs = _ASIDE.sub("`x`" if source == "forum" else "", text).splitlines()
        size = _COMMENTS_PER_DOCUMENT if source == "forum" else max(len(paragraphs), 1)
        yield from (paragraphs[start : start + size] for start in range(0, len(paragraphs), size))


def _paragraphs(text: str, markup: str) -> list[str]:
    prose = prose_of(text, markup)

    def quoted(start: int, end: int) -> Patch:
        code = prose.text[start:end].strip("`")
        is_inline = len(code) <= _LONGEST_CODE and "\n" not in code and "`" not in code
        return Patch(start, end, f"`{code}`" if is_inline else "\n\n")

    spans = [*(quoted(*span) for span in prose.markup.code), *(Patch(*span, " ") for span in prose.markup.tags)]
    paragraphs = re.split(r"\n\s*\n", patched(prose.text, sorted(spans)))
    return [paragraph for paragraph in paragraphs if len(paragraph.split()) >= _FEWEST_WORDS]


def measured_shingles(data: Path, source: str) -> set[tuple[str, ...]]:
    records = read_set(data, f"spelling/{TYPO_SETS[source]}") if source in TYPO_SETS else []
    return {shingle for record in records for shingle in shingles(record["reference"])}


def shingles(sentence: str) -> Iterator[tuple[str, ...]]:
    words = normalised_words(sentence)
    return (tuple(words[start : start + _SHINGLE]) for start in range(max(len(words) - _SHINGLE + 1, 1)))
