"""What a glossary costs in time, and what it does to errors and to clean text in documents left out of every fit.

python benchmarks/glossary.py --data DIR [--accuracy fast|neural]
"""

import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein
from timing import argument_parser, print_table, time_call

import rescorer
from rescorer.text.words import normalised_words

sys.path.append(str(Path(__file__).parents[1]))
from recipes.datasets import Record, held_out_part, read_set
from recipes.glossary_recordings import MEASURED_SYSTEMS, consultations

Row = tuple[object, ...]


def term_list(data: Path, name: str) -> list[str]:
    return (data / f"vocabulary/earnings21-{name}_list.txt").read_text("utf-8").splitlines()


def rare_words(data: Path, count: int) -> list[str]:
    words = {word for record in read_set(data, "onebest/rnnt-test-other-3spk") for word in record["vocabulary"]}
    return random.Random(0).sample(sorted(words), count)


def size_costs(data: Path) -> Iterator[Row]:
    texts = [record["text"] for record in read_set(data, "onebest/earnings21-microsoft")]
    words = sum(len(text.split()) for text in texts)
    names = [name.title() for name in term_list(data, "distractor")]
    for threads in (1, None):
        without = 0.0
        for size in (0, 100, 1000, 10_000):
            terms = [*names[: size // 2], *rare_words(data, size)][:size]
            corrector = rescorer.Corrector(fast=True, glossary=terms or None, threads=threads)
            corrector.correct_batch(texts[:100])
            timing = time_call(lambda: corrector.correct_batch(texts), 3)  # noqa: B023
            seconds = timing.cpu if threads else timing.wall
            without = without or seconds
            yield size, threads or "all", 1e6 * seconds / words, seconds / without


def fresh_costs(data: Path) -> Iterator[Row]:
    records = read_set(data, "onebest/rnnt-test-clean")[:300]
    corrector, words = rescorer.Corrector(fast=True, threads=1), " ".join(record["text"] for record in records).split()
    pages = [" ".join(words[start : start + 1000]) for start in range(0, len(words) - 1000, 1000)]
    page = time_call(lambda: [corrector.correct(text) for text in pages], 3).cpu / len(pages)
    plain = time_call(lambda: [corrector.correct(record["text"]) for record in records], 3).cpu
    fresh = time_call(lambda: [corrector.correct(record["text"], record["vocabulary"]) for record in records], 3).cpu
    yield "correcting 1,000 words", 1e3 * page, 1.0
    yield (
        "building and using a fresh list of 100 terms",
        1e3 * (fresh - plain) / len(records),
        (fresh - plain) / len(records) / page,
    )


def term_errors(texts: Sequence[str], records: Sequence[Record], terms: Sequence[str]) -> int:
    """Terms missed plus terms invented."""
    known = {tuple(normalised_words(term)) for term in terms}
    lengths = {len(term) for term in known}

    def found(text: str) -> Counter[tuple[str, ...]]:
        words = normalised_words(text)
        spans = (tuple(words[start : start + size]) for size in lengths for start in range(len(words) - size + 1))
        return Counter(span for span in spans if span in known)

    pairs = ((found(text), found(record["reference"])) for text, record in zip(texts, records, strict=True))
    return sum((ours - theirs).total() + (theirs - ours).total() for ours, theirs in pairs)


def error_rate(texts: Sequence[str], records: Sequence[Record]) -> float:
    return 100 * rescorer.wer([record["reference"] for record in records], texts)


def accuracy(data: Path, fast: bool) -> None:
    corrector = rescorer.Corrector(fast=fast, source="speech", glossary_only=True)
    rows: list[Row] = []
    outcomes: list[tuple[float, bool]] = []

    def corrected(records: Sequence[Record], glossary: rescorer.Glossary | None) -> list[str]:
        results = [corrector.correct(record["text"], glossary or record["vocabulary"]) for record in records]
        for record, result in zip(records, results, strict=True):
            reference = f" {' '.join(normalised_words(record['reference']))} "
            for edit in result.edits:
                if (words := normalised_words(edit.replacement)) != normalised_words(edit.original):
                    outcomes.append((edit.confidence, f" {' '.join(words)} " in reference))
        return [result.text for result in results]

    records = held_out_part(data, "onebest/rnnt-test-clean")
    before, after = (error_rate(texts, records) for texts in ([r["text"] for r in records], corrected(records, None)))
    rows.append(("LibriSpeech, RNN-T: WER", before, after, after / before))
    terms = term_list(data, "oracle")
    for name in ("microsoft", "google", "amazon"):
        records = held_out_part(data, f"onebest/earnings21-{name}")
        sides = [record["text"] for record in records], corrected(records, rescorer.Glossary(terms))
        missed, left = (term_errors(texts, records, terms) for texts in sides)
        rows.append((f"Earnings-21, {name}: term errors", missed, left, left / missed))
    drugs = (data / "vocabulary/drugs.txt").read_text("utf-8").splitlines()
    for system in MEASURED_SYSTEMS:
        records = [visit | {"text": visit["systems"][system]} for visit in consultations(data, held_out=True)]
        sides = [record["text"] for record in records], corrected(records, rescorer.Glossary(drugs))
        missed, left = (term_errors(texts, records, drugs) for texts in sides)
        rows.append((f"PriMock57, {system}: term errors", missed, left, left / missed))
    print_table(("set and measure", "before", "after", "ratio"), rows)
    bands = {
        low: [right for confidence, right in outcomes if low <= confidence < high]
        for low, high in ((0.5, 0.7), (0.7, 0.9), (0.9, 1))
    }
    print_table(
        ("confidence from", "edits", "share right"),
        ((low, len(band), sum(band) / len(band)) for low, band in bands.items()),
    )
    print_table(("1,000 irrelevant terms", "source", "clean words changed per 1,000"), harm(data, fast))


def harm(data: Path, fast: bool) -> Iterator[Row]:
    texts = [
        record["text"] for name in ("clean_pud", "clean_cweb") for record in held_out_part(data, f"spelling/{name}")
    ]
    names = term_list(data, "distractor")
    lists = {
        "companies and people": [name.title() for name in names[-1000:]],
        "in capitals": names[:1000],
        "rare words": rare_words(data, 1000),
    }
    for name, terms in lists.items():
        for source in (None, "speech"):
            results = rescorer.Corrector(fast=fast, source=source, glossary=terms, glossary_only=True).correct_batch(
                texts
            )
            changed = sum(Levenshtein.distance(result.original.split(), result.text.split()) for result in results)
            yield name, source or "either", 1000 * changed / sum(len(text.split()) for text in texts)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--accuracy", choices=("fast", "neural"), help="measure accuracy in place of speed")
    arguments = parser.parse_args()
    if arguments.accuracy:
        accuracy(arguments.data, arguments.accuracy == "fast")
        return
    print_table(("terms", "threads", "µs a word", "ratio to none"), size_costs(arguments.data))
    print_table(("job", "ms", "ratio"), fresh_costs(arguments.data))


if __name__ == "__main__":
    main()
