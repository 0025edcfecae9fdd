"""The texts that the correction judges learn from, with their references, and the outcome of each proposed edit."""

import random
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from recipes.datasets import fitted_part
from recipes.english_lexicon import LANGUAGES
from recipes.synthetic_errors import Corrupter
from rescorer.judging.proposals import Proposals
from rescorer.spelling.judges import HARMFUL, RIGHT, STILL_WRONG
from rescorer.text.edits import Replacement
from rescorer.text.words import normalised_words, word_pattern

SEED = 1
PROSE_SHARES = {
    "news": 8,
    "web": 2,
    "masc": 1,
    "manuals": 2.5,
    "speeches": 1,
    "books": 1,
    "factbook": 0.3,
    "wordnet": 0.7,
}


class Group(NamedTuple):
    """Texts of one kind. `weight` is that of one word against a word of real typed text."""

    name: str
    pairs: Sequence[tuple[str, str]]
    source: str
    weight: float
    neural_words: int  # how many of its words the neural judge learns from, since scoring them is slow


def example_groups(data: Path, prose: Mapping[str, Sequence[Sequence[str]]], corpora: Path) -> Iterator[Group]:
    """`prose` holds documents that the n-gram model never saw, by corpus."""
    shuffler, corrupter = random.Random(SEED), Corrupter(data, SEED)

    def real(name: str, share: float = 1.0) -> list[tuple[str, str]]:
        pairs = [(record["text"], record["reference"]) for record in fitted_part(data, name)]
        shuffler.shuffle(pairs)
        return pairs[: int(share * len(pairs))]

    def passages(name: str, size: int, side: str = "text") -> list[tuple[str, str]]:
        documents = defaultdict(list)
        for record in fitted_part(data, name):
            documents[record["document"]].append(record)
        runs = [
            records[start : start + size] for records in documents.values() for start in range(0, len(records), size)
        ]
        shuffler.shuffle(runs)
        return [
            tuple(" ".join(record[field] for record in run) for field in (side, "reference"))
            for run in runs
            if len(run) > 1
        ]

    def clean(words: int, sizes: Sequence[int] = (1, 1, 1, 1, 1, 1, 3, 10)) -> list[str]:
        texts = []
        while words > 0:
            sentences = flat[shuffler.choices(list(PROSE_SHARES), list(PROSE_SHARES.values()))[0]]
            start = shuffler.randrange(len(sentences))
            texts.append(" ".join(sentences[start : start + shuffler.choice(sizes)]))
            words -= texts[-1].count(" ") + 1
        return texts

    def styled(pair: tuple[str, str]) -> tuple[str, str]:
        """Sometimes as a transcript looks, or as a short query."""
        draw = shuffler.random()
        if draw > 0.15:
            return pair
        bare = [" ".join(normalised_words(text)) for text in pair]
        return (bare[0].upper(), bare[1].upper()) if draw < 0.03 else (bare[0], bare[1])

    def clauses(words: int, shortest: int, longest: int) -> list[list[str]]:
        parts = (normalised_words(part) for text in clean(words, [1]) for part in re.split(r"[,;:(]", text))
        return [part for part in parts if shortest <= len(part) <= longest and all(map(str.isalpha, part))]

    flat = {name: [s for document in documents for s in document if len(s) < 400] for name, documents in prose.items()}
    news = "\n".join(path.read_text("latin-1") for path in sorted((corpora / "abc").glob("*.txt")))
    flat["news"] = [line for line in news.splitlines() if line.isascii() and line.endswith(".") and len(line) < 400]
    flat["web"] = [record["reference"] for record in fitted_part(data, "spelling/ewt_natural")]
    for name, weight, budget in (
        ("ewt_typos", 0.7, 8_000),
        ("ewt_natural", 1.5, 18_000),
        ("holbrook", 0.5, 8_000),
        ("pep_typos", 0.7, 12_000),
        ("wiki_realword", 1.0, 5_000),
        ("clean_pud", 2.5, 13_000),
    ):
        yield Group(name, real(f"spelling/{name}"), "typed", weight, budget)
    for name in ("ewt_natural", "holbrook", "clean_pud"):
        yield Group(f"{name} passages", passages(f"spelling/{name}", 8), "typed", 0.2, 1_500)
    yield Group("prose", [styled((text, text)) for text in clean(400_000)], "typed", 0.2, 40_000)
    typed = [(corrupter.mistype(text, shuffler.choice([0.01, 0.03, 0.06, 0.15])), text) for text in clean(500_000)]
    yield Group("mistyped", list(map(styled, typed)), "typed", 0.07, 20_000)
    confused = [(corrupter.mistype(text, 0.05, real_word_share=1.0), text) for text in clean(200_000, [1])]
    yield Group("confused", [styled(pair) for pair in confused if pair[0] != pair[1]], "typed", 0.06, 14_000)
    queries = [" ".join(words) for words in clauses(150_000, 1, 6)]
    yield Group("queries", [(corrupter.mistype(text, 0.12), text) for text in queries], "typed", 0.1, 1_500)
    joined = [(corrupter.run_together(words), " ".join(words)) for words in clauses(12_000, 3, 12)]
    yield Group("run together", joined, "typed", 0.05, 300)
    heard = [(corrupter.mishear(w, shuffler.choice([0.3, 0.6, 0.9, 1])), " ".join(w)) for w in clauses(150_000, 5, 14)]
    yield Group("misheard", [pair for pair in heard if pair[0] != pair[1]], "either", 0.05, 6_000)
    declarations = (corpora / "udhr2" / f"{language}.txt" for language in LANGUAGES)
    foreign = [
        part for path in declarations for part in re.split(r"[,.;\n]\s*", path.read_text("utf-8")) if " " in part
    ]
    yield Group("foreign", [(text, text) for text in foreign], "either", 0.1, 2_000)

    for name, share, weight, budget in (
        ("espnet100h-dev-clean", 1, 0.3, 10_000),
        ("espnet100h-dev-other", 1, 0.3, 8_000),
        ("espnet100h-test-clean", 1, 0.3, 8_000),
        ("rnnt-test-clean", 1, 0.2, 6_000),
        ("earnings21-rev-espnet", 0.6, 0.25, 12_000),
        ("earnings21-google", 0.5, 0.2, 4_000),
        ("earnings21-microsoft", 0.5, 0.2, 4_000),
        ("earnings21-amazon", 0.3, 0.2, 2_000),
        ("earnings21-speechmatics", 0.3, 0.2, 2_000),
        ("earnings21-rev-kaldi", 0.3, 0.2, 2_000),
    ):
        yield Group(name, real(f"onebest/{name}", share), "speech", weight, budget)
    for name in ("espnet100h-dev-clean", "earnings21-microsoft"):
        yield Group(f"{name} passages", passages(f"onebest/{name}", 8)[:150], "speech", 0.1, 1_500)
    read = [(reference, reference) for _, reference in real("onebest/espnet100h-test-clean", 0.6)]
    yield Group("read aloud", read, "speech", 0.1, 2_000)


def outcomes(proposals: Proposals, texts: Sequence[str], references: Sequence[str]) -> np.ndarray:
    labels = []
    for number, own in groupby(proposals.spelled(np.arange(len(proposals.rows)), texts), lambda one: one.text):
        outcome = outcome_of(texts[number], references[number]) if texts[number] != references[number] else None
        labels += [outcome(proposal) if outcome else HARMFUL for proposal in own]
    return np.array(labels, np.int64)


def outcome_of(text: str, reference: str) -> Callable[[Replacement], int]:
    """An edit is RIGHT if it alone lowers the word errors, with words that all stand in the reference."""
    matches, right = list(word_pattern(text).finditer(text.replace("’", "'"))), normalised_words(reference)
    words, starts = [match[0].lower() for match in matches], [match.start() for match in matches]
    errors = Levenshtein.distance(words, right)

    def outcome(edit: Replacement) -> int:
        before, after = words[: bisect_left(starts, edit.start)], words[bisect_left(starts, edit.end) :]
        new = normalised_words(edit.replacement)
        left = Levenshtein.distance(before + new + after, right)
        if left < errors and Levenshtein.distance(before + ["?"] * len(new) + after, right) - left == len(new):
            return RIGHT
        return HARMFUL if left > errors else STILL_WRONG

    return outcome
