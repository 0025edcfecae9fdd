"""What a small German or Spanish model does to clean text and to made-up typos. No fit saw either language.

python benchmarks/own_model.py [--neural]

It reads these Debian packages: debian-handbook, fortunes-de, fortunes-es, hunspell-de-de and hunspell-es.
"""

import argparse
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein
from timing import print_table

import rescorer
from rescorer.text.words import normalised_words

sys.path.append(str(Path(__file__).parents[1]))
from recipes.foreign_text import divided, documents, with_typos

SOURCES = (("handbook/de-DE", "de_DE"), ("fortunes/de", "de_DE"), ("handbook/es-ES", "es_ES"), ("fortunes/es", "es_ES"))
MODEL_WORDS, TYPO_RATE = 400_000, 0.025


def errors(texts: Sequence[str], references: Sequence[str]) -> list[int]:
    return [Levenshtein.distance(*map(normalised_words, pair)) for pair in zip(texts, references, strict=True)]


def measured(corrector: rescorer.Corrector, clean: Sequence[str]) -> tuple[float, float, float]:
    """Edits per 1,000 clean words; and with typos, the share of edits that are right and of errors that are left."""
    edits = sum(len(result.edits) for result in corrector.correct_batch(clean))
    draw = random.Random(0)
    typed = [with_typos(text, TYPO_RATE, draw) for text in clean]
    results, before = corrector.correct_batch(typed), errors(typed, clean)
    right = [
        errors([rescorer.apply_edits(result.original, [edit])], [reference])[0] < count
        for result, reference, count in zip(results, clean, before, strict=True)
        for edit in result.edits
    ]
    left = sum(errors([result.text for result in results], clean)) / sum(before)
    return 1000 * edits / sum(len(text.split()) for text in clean), sum(right) / max(len(right), 1), left


def rows(share: Path, test_words: int, fast: bool) -> Iterator[tuple[object, ...]]:
    for source, hunspell in SOURCES:
        training, clean = divided(documents(share, source), MODEL_WORDS, test_words)
        model, size = rescorer.NgramModel.train(training), sum(len(sentence.split()) for sentence in training)
        for dictionary in (None, share / "hunspell" / f"{hunspell}.dic"):
            corrector = rescorer.Corrector(fast=fast, lm=model, dictionary=dictionary)
            yield source, size, hunspell if dictionary else "none", *measured(corrector, clean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="where Debian's packages keep their data"
    )
    parser.add_argument("--words", type=int, default=15_000, help="how many to correct")
    parser.add_argument("--neural", action="store_true", help="run both passes")
    arguments = parser.parse_args()
    header = ("text", "words in the model", "dictionary", "edits per 1,000 clean words", "edits right", "errors left")
    print_table(header, rows(arguments.share, arguments.words, not arguments.neural))


if __name__ == "__main__":
    main()
