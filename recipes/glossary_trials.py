"""Texts paired with glossaries in the many ways that users pair them, for the glossary's judges to learn from.

A list made for one utterance is nearly always relevant, and a company's list seldom is. The judges cannot be told
which they face, so they meet both, with lists from 1 to 3,000 terms and texts from one sentence to a whole recording.
"""

import random
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from recipes.datasets import Record, fitted_part, read_set
from recipes.glossary_names import names_across_marks, with_brands, with_respelt_names
from recipes.glossary_recordings import MEASURED_SYSTEMS, consultations, sentences_of
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import NAME, VALID
from rescorer.text.words import normalised_words

CALLS = ("amazon", "google", "microsoft", "rev-espnet", "rev-kaldi", "speechmatics")
RANKED_BOOKS = ("espnet100h-dev-clean", "espnet100h-dev-other", "espnet100h-test-clean")
BOOKS = (*RANKED_BOOKS, "rnnt-test-clean")
TYPED = ("ewt_typos", "pep_typos", "holbrook", "swift_typos", "kubernetes_typos")
CLEAN = ("spelling/clean_pud", "spelling/ewt_natural", "spelling/wiki_realword", "onebest/earnings21-google")
TECHNICAL = ("text/swift", "text/kubernetes", "text/python", "text/medical")
RARE_LOGPROB, VERY_RARE_LOGPROB = -11.3, -13.5
_SHORT_LISTS, _OTHER_SENTENCES = (1, 2, 3, 5, 8), 25
_JARGON_DOCUMENTS, _JARGON_CHARACTERS = 50, 20_000
_FEWEST_VOTES = 5  # recognisers that agree on a word
_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*")
_FULL_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+){1,2}")


class Trial(NamedTuple):
    """Each document is a list of records, which are corrected as one text."""

    kind: str
    documents: Sequence[Sequence[Record]]
    terms: Sequence[str]
    source: str | None
    # Terms that are surely said somewhere, though the references may miss them. A non-word is no proof against one.
    said: Container[str] = ()


def trials(data: Path, seed: int) -> Iterator[Trial]:
    maker = _TrialMaker(data, seed)
    for family in (
        maker.books,
        maker.more_mishearings,
        maker.calls,
        maker.consultations,
        maker.typed,
        maker.clean,
        maker.jargon,
        maker.made_up_names,
        maker.parted_names,
    ):
        maker.draw.seed(seed)  # so that a change to one family leaves the others as they were
        yield from family()


class _TrialMaker:
    def __init__(self, data: Path, seed: int) -> None:
        self.data, self.draw = data, random.Random(seed)
        self.utterances = self.read("onebest/rnnt-test-clean") + self.read("onebest/rnnt-test-other-3spk")
        self.companies = (data / "vocabulary/earnings21-oracle_list.txt").read_text("utf-8").splitlines()
        self.drugs = (data / "vocabulary/drugs.txt").read_text("utf-8").splitlines()
        self.rare_words = sorted({word for record in self.utterances for word in record["vocabulary"]})
        self.visits = consultations(data, held_out=False)
        names = _short_names()
        people = [f"{self.draw.choice(names[:1500])} {self.draw.choice(names)}" for _ in range(40_000)]
        companies = map(str.title, self.companies * 15)
        self.strangers = [*self.draw.sample(self.rare_words, 30_000), *companies, *names * 3, *people, *self.drugs * 30]
        spoken = [record for visit in self.visits for record in sentences_of(visit["reference"], visit["reference"])]
        written = [record for name in CLEAN for record in self.read(name)]
        self.clean_records = [record | {"text": record["reference"]} for record in written + spoken]

    def read(self, name: str) -> list[Record]:
        return fitted_part(self.data, name)

    def padded(self, terms: Sequence[str], pool: Sequence[str], sizes: Sequence[int]) -> list[str]:
        size = self.draw.choice(sizes)
        kept = self.draw.sample(terms, min(len(terms), size * 2 // 3))
        return kept + self.draw.sample(pool, size - len(kept))

    def speech(self) -> str | None:
        return self.draw.choice(("speech", "speech", None))

    def typist(self) -> str | None:
        return self.draw.choice(("typed", None))

    def layouts(self, records: Sequence[Record]) -> list[list[Sequence[Record]]]:
        """As the rows of a table, and as longer documents."""
        return [_batches(records, 1), _batches(records, self.draw.choice((5, 30, 200)))]

    def layout(self, records: Sequence[Record]) -> list[Sequence[Record]]:
        return self.draw.choice(self.layouts(records))

    def short_lists(
        self, records: Sequence[Record], terms: Sequence[str], share: float, said: Container[str] = ()
    ) -> Iterator[Trial]:
        """A `share` of the terms, a few at a time, with the sentences that have them and some others."""
        remaining = self.draw.sample(terms, int(share * len(terms)))
        while remaining:
            size = self.draw.choice(_SHORT_LISTS)
            listed, remaining = remaining[:size], remaining[size:]
            named = re.compile(rf"\b(?:{'|'.join(map(re.escape, listed))})\b", re.IGNORECASE)
            chance = _OTHER_SENTENCES / len(records)
            kept = [record for record in records if named.search(record["reference"]) or self.draw.random() < chance]
            yield Trial(
                "short list", self.draw.choice((_batches(kept, 1), self.layout(kept))), listed, self.speech(), said
            )

    def books(self) -> Iterator[Trial]:
        for record in self.utterances:
            yield Trial("own list", [[record]], record["vocabulary"], self.speech())
        for name in BOOKS:
            records = [record | {"text": record["text"].lower()} for record in self.read(f"onebest/{name}")]
            for record in records if name in RANKED_BOOKS else ():
                terms = self.padded(_rare_terms([record], RARE_LOGPROB), self.rare_words, (50, 100, 100, 200))
                terms = terms if self.draw.random() < 0.5 else [term.lower() for term in terms]
                yield Trial("made list", [[record]], terms, self.speech())
            for chapter in _runs(records, lambda record: record["id"].rsplit("-", 1)[0]):
                terms = _rare_terms(chapter, VERY_RARE_LOGPROB)
                for documents in self.layouts(chapter):
                    listed = self.padded(terms, self.strangers, (5, 15, 40, 100, 300, 1000))
                    yield Trial("chapter", documents, listed, self.speech())
                unrelated = self.draw.sample(self.strangers, self.draw.choice((30, 100, 300, 1000)))
                yield Trial("unrelated", self.layout(chapter), unrelated, self.speech())
                yield from self.short_lists(chapter, terms, 0.4)

    def more_mishearings(self) -> Iterator[Trial]:
        """The same speech with other lists, and as the recogniser's lesser hypotheses have it."""
        for record in self.utterances:
            said = [term for term in record["vocabulary"] if term in record["reference"].split()]
            others = self.draw.sample(self.rare_words, self.draw.choice((100, 300)))
            yield Trial("redrawn list", [[record]], said + others, self.speech())
        for name in RANKED_BOOKS:
            for record in self.read(f"nbest/{name}"):
                heard = record | {"text": self.draw.choice(record["hypotheses"][1:])["text"].lower()}
                if terms := _rare_terms([heard], RARE_LOGPROB):
                    listed = [term.lower() for term in self.padded(terms, self.rare_words, (100,))]
                    yield Trial("lesser hypothesis", [[heard]], listed, self.speech())

    def calls(self) -> Iterator[Trial]:
        for name in CALLS:
            records = self.read(f"onebest/earnings21-{name}")
            yield Trial("companies", _batches(records, 1), self.companies, "speech")
            for call in _runs(records, lambda record: record["document"]):
                said = " ".join(record["reference"] for record in call)
                terms = sorted({*_FULL_NAME.findall(said), *_rare_terms(call, VERY_RARE_LOGPROB - 1)})
                for documents in self.layouts(call):
                    listed = self.padded(terms, self.strangers, (10, 30, 100, 300, 1000))
                    yield Trial("call", documents, listed, self.speech())
                yield Trial("whole call", _batches(call, 200), self.companies, "speech")
                yield from self.short_lists(call, terms, 0.5)

    def consultations(self) -> Iterator[Trial]:
        for visit in self.visits:
            terms = _rare_terms([visit], VERY_RARE_LOGPROB)
            votes = Counter(word for text in visit["systems"].values() for word in set(normalised_words(text)))
            said = {word for word, count in votes.items() if count >= _FEWEST_VOTES}
            said.update(spoken := normalised_words(visit["reference"]))
            drugs = [drug for drug in self.drugs if drug.lower() in spoken]
            terms = [term for term in terms if term.lower() not in map(str.lower, drugs)]
            for system in sorted(visit["systems"].keys() - MEASURED_SYSTEMS):
                records = list(sentences_of(visit["systems"][system], visit["reference"]))
                yield Trial("drugs", self.layout(records), self.drugs, self.speech(), said)
                if self.draw.random() < 0.5:
                    listed = self.padded(drugs + terms, self.strangers, (5, 15, 40, 100, 300))
                    yield Trial("consultation", self.layout(records), listed, self.speech(), said)
                    yield from self.short_lists(records, drugs + terms[::4], 1.0, said)

    def typed(self) -> Iterator[Trial]:
        for name in TYPED:
            for batch in _batches(self.read(f"spelling/{name}"), 20):
                terms = self.padded(_rare_terms(batch, RARE_LOGPROB), self.strangers, (15, 40, 100, 300))
                yield Trial("typed", self.layout(batch), terms, self.typist())

    def clean(self) -> Iterator[Trial]:
        for batch in _batches(self.clean_records, 200):
            for source in ("typed", "speech", "speech", None, None):
                records = _in_lower_case(batch) if source == "speech" and self.draw.random() < 0.5 else batch
                terms = self.draw.sample(self.strangers, self.draw.choice((300, 1000, 1000, 3000)))
                yield Trial("clean speech" if source == "speech" else "clean", self.layout(records), terms, source)

    def jargon(self) -> Iterator[Trial]:
        """A list has only some of a field's words, and the others are right too."""
        for name in TECHNICAL:
            for document in self.draw.sample(read_set(self.data, name), _JARGON_DOCUMENTS):
                lines = document["text"][:_JARGON_CHARACTERS].splitlines(keepends=True)
                records = [{"text": line, "reference": line} for line in lines]
                terms = _rare_terms(records, VERY_RARE_LOGPROB)
                terms = self.draw.sample(terms, len(terms) // 2)
                yield Trial("jargon", self.draw.choice((_batches(records, 5), [records])), terms, self.typist())

    def made_up_names(self) -> Iterator[Trial]:
        for batch in _batches(self.clean_records, 30) * 6:
            records, brands = with_brands(batch, self.draw.choice((3, 8, 12)), self.draw)
            records = _in_lower_case(records) if self.draw.random() < 0.3 else records
            terms = brands + self.draw.sample(self.strangers, self.draw.choice((0, 0, 0, 10, 40, 300)))
            yield Trial("brands", self.layout(records), terms, self.draw.choice(("speech", "speech", "typed", None)))
        for size in (30, 200):
            for batch in _batches(self.clean_records, size) * 2:
                others = self.draw.sample(self.strangers, self.draw.choice((0, 0, 10, 40, 300, 900)))
                records, names = with_respelt_names(batch, 3, len(others), self.draw)
                terms = names + others
                yield Trial("respelt", self.draw.choice((self.layout(records), [records])), terms, self.speech())

    def parted_names(self) -> Iterator[Trial]:
        """Most commas and full stops are meant, whatever the words on their two sides sound like."""
        for batch in _batches(self.clean_records, 60):
            if names := names_across_marks(batch, 3, self.draw):
                others = self.draw.sample(self.strangers, self.draw.choice((0, 0, 10, 40, 300)))
                for documents in self.layouts(batch):
                    yield Trial("parted", documents, names + others, "speech")


def _batches(records: Sequence[Record], size: int) -> list[Sequence[Record]]:
    return [records[start : start + size] for start in range(0, len(records), size)]


def _in_lower_case(records: Sequence[Record]) -> list[Record]:
    return [record | {"text": record["text"].lower()} for record in records]


def _runs(records: Sequence[Record], key) -> list[list[Record]]:
    return [list(run) for _, run in groupby(records, key)]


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
