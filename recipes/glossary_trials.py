"""Texts paired with glossaries in the many ways that users pair them, for the glossary's judges to learn from.

A list made for one utterance is nearly always relevant, and a company's list seldom is. The judges cannot be told
which they face, so they meet both, with lists from 5 to 3,000 terms and texts from one sentence to a whole recording.
"""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from recipes.datasets import Record, fitted_part
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import NAME, VALID

CALLS = ("amazon", "google", "microsoft", "rev-espnet", "rev-kaldi", "speechmatics")
BOOKS = ("espnet100h-dev-clean", "espnet100h-dev-other", "espnet100h-test-clean", "rnnt-test-clean")
TYPED = ("ewt_typos", "pep_typos", "holbrook")
CLEAN = ("spelling/clean_pud", "spelling/ewt_natural", "spelling/wiki_realword", "onebest/earnings21-google")
RARE_LOGPROB, VERY_RARE_LOGPROB = -11.3, -13.5
_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*")
_FULL_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+){1,2}")


class Trial(NamedTuple):
    """Each document is a list of records, which are corrected as one text."""

    kind: str
    documents: Sequence[Sequence[Record]]
    terms: Sequence[str]
    source: str | None


def trials(data: Path, seed: int, part=fitted_part) -> Iterator[Trial]:
    draw = random.Random(seed)
    utterances = part(data, "onebest/rnnt-test-clean") + part(data, "onebest/rnnt-test-other-3spk")
    companies = (data / "vocabulary/earnings21-oracle_list.txt").read_text("utf-8").splitlines()
    rare_words = sorted({word for record in utterances for word in record["vocabulary"]})
    names = _short_names()
    people = [f"{draw.choice(names[:1500])} {draw.choice(names)}" for _ in range(40_000)]
    strangers = [*draw.sample(rare_words, 30_000), *map(str.title, companies * 15), *names * 3, *people]

    def padded(terms: Sequence[str], pool: Sequence[str], sizes: Sequence[int]) -> list[str]:
        size = draw.choice(sizes)
        kept = draw.sample(terms, min(len(terms), size * 2 // 3))
        return kept + draw.sample(pool, size - len(kept))

    def speech() -> str | None:
        return draw.choice(("speech", "speech", None))

    for record in utterances:
        yield Trial("own list", [[record]], record["vocabulary"], speech())
    for name in BOOKS:
        records = [record | {"text": record["text"].lower()} for record in part(data, f"onebest/{name}")]
        for record in records if name.startswith("espnet") else ():
            terms = _rare_terms([record], RARE_LOGPROB)
            yield Trial("made list", [[record]], padded(terms, rare_words, (50, 100, 100, 200)), speech())
        for chapter in _runs(records, lambda record: record["id"].rsplit("-", 1)[0]):
            terms = _rare_terms(chapter, VERY_RARE_LOGPROB)
            for documents in _layouts(chapter, draw):
                yield Trial("chapter", documents, padded(terms, strangers, (5, 15, 40, 100, 300, 1000)), speech())
            unrelated = draw.sample(strangers, draw.choice((30, 100, 300, 1000)))
            yield Trial("unrelated", draw.choice(_layouts(chapter, draw)), unrelated, speech())
    for name in CALLS:
        records = part(data, f"onebest/earnings21-{name}")
        yield Trial("companies", [[record] for record in records], companies, "speech")
        for call in _runs(records, lambda record: record["document"]):
            said = " ".join(record["reference"] for record in call)
            terms = sorted({*_FULL_NAME.findall(said), *_rare_terms(call, VERY_RARE_LOGPROB - 1)})
            for documents in _layouts(call, draw):
                yield Trial("call", documents, padded(terms, strangers, (10, 30, 100, 300, 1000)), speech())
    for name in TYPED:
        records = part(data, f"spelling/{name}")
        for start in range(0, len(records), 20):
            batch = records[start : start + 20]
            terms = padded(_rare_terms(batch, RARE_LOGPROB), strangers, (15, 40, 100, 300))
            yield Trial("typed", draw.choice(_layouts(batch, draw)), terms, draw.choice(("typed", None)))
    clean = [record | {"text": record["reference"]} for name in CLEAN for record in part(data, name)]
    for start in range(0, len(clean), 200):
        for source in ("typed", "speech", "speech", None, None):
            batch = clean[start : start + 200]
            if source == "speech" and draw.random() < 0.5:
                batch = [record | {"text": record["text"].lower()} for record in batch]
            terms = draw.sample(strangers, draw.choice((300, 1000, 1000, 3000)))
            yield Trial(
                "clean speech" if source == "speech" else "clean", draw.choice(_layouts(batch, draw)), terms, source
            )


def _runs(records: Sequence[Record], key) -> list[list[Record]]:
    return [list(run) for _, run in groupby(records, key)]


def _layouts(records: Sequence[Record], draw: random.Random) -> list[list[Sequence[Record]]]:
    """As the rows of a table, and as longer documents."""
    size = draw.choice((5, 30, 200))
    return [[[record] for record in records], [records[start : start + size] for start in range(0, len(records), size)]]


def _rare_terms(records: Sequence[Record], below: float) -> list[str]:
    """The rare words of the references; names get a capital where the references have no case."""
    spellings = {
        word.lower(): word for record in records for word in _WORD.findall(record["reference"]) if len(word) > 2
    }
    lexicon, terms = english_lexicon(), []
    for (word, spelling), found in zip(spellings.items(), lexicon.find(list(spellings)), strict=True):
        entry = lexicon.tables.words[found]
        if found < 0 or entry["logprob"] < below:
            valid = found >= 0 and entry["flags"] & VALID
            terms.append(word if valid else word.capitalize() if spelling.isupper() or spelling.islower() else spelling)
    return terms


def _short_names() -> list[str]:
    """Names from the lexicon, commonest first. They are the terms most easily confused with everyday words."""
    lexicon = english_lexicon()
    words = lexicon.tables.words
    chosen = (words["flags"] & (VALID | NAME) == NAME) & (words["letter_count"] > 2) & (words["letter_count"] < 8)
    ids = sorted(chosen.nonzero()[0].tolist(), key=lambda word: -words["logprob"][word])
    return [name.capitalize() for name in map(lexicon.text, ids) if name.isalpha()]
