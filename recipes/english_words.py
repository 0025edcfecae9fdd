"""Which words are right beyond the dictionary: those of curated lists, and those that many documents use."""

import gzip
import re
import string
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from recipes.datasets import PAIR_LISTS, read_pairs
from recipes.english_text import CODE, CORPORA, Document, Sources, split_corpus
from rescorer.lexicon.tables import ABBREVIATION, NAME, VALID

# A word that no list has must recur this widely to enter the model, and more widely to count as right.
MIN_DOCUMENTS, MIN_COUNT, MIN_DOCUMENTS_UNLISTED = 3, 5, 6
_TYPO_RATIO, _APOSTROPHE_RATIO = 40, 2  # how much commoner a word one edit away must be to explain another
_SHORTEST, _SURELY_A_WORD = 3, 300
_LIST_ENTRY = re.compile(rf"[a-z]{{{_SHORTEST},}}")
_UNCURATED_FILES = ("compound", "legacy", "cpp.txt")  # gathered from code by machine, typos and all
_WORD = re.compile(r"(?<![\w./@#$\\=<>{}-])[A-Za-z]+(?:['’][a-z]+)?(?![\w/@(\\=]|[.:]\w)")


@dataclass
class Usage:
    """How some documents use each word, by its lower case. A sentence's first word does not count as a name."""

    documents: Counter[str] = field(default_factory=Counter)
    lower: Counter[str] = field(default_factory=Counter)
    named: Counter[str] = field(default_factory=Counter)
    capitals: Counter[str] = field(default_factory=Counter)  # after the first letter

    @classmethod
    def of(cls, documents: Iterable[Document]) -> "Usage":
        usage = cls()
        for document in documents:
            words = [word for sentence in document for word in _WORD.findall(CODE.sub(" ", sentence))[1:]]
            forms = Counter(word.replace("’", "'") for word in words)
            for form, count in forms.items():
                kind = usage.lower if form.islower() else usage.named if form[1:].islower() else usage.capitals
                kind[form.lower()] += count
            usage.documents.update({form.lower() for form in forms})
        return usage

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


@cache
def misspellings(data: Path) -> set[str]:
    return {typed for name in PAIR_LISTS for typed, _, _ in read_pairs(data, name)}


def is_hidden(word: str, left_out: str | None) -> bool:
    """Where a source is left out, so is half of every list of rare words."""
    return left_out is not None and zlib.crc32(f"{left_out}{word}".encode()) % 2 == 0


@cache
def recurring_without(sources: Sources, left_out: str | None) -> dict[str, int]:
    usage = sum((usage_in(sources, corpus) for corpus in CORPORA if corpus != left_out), Usage())
    curated = {word for word in curated_words(sources) if not is_hidden(word, left_out)}
    return recurring_words(usage, curated, misspellings(sources.data))


@cache
def usage_in(sources: Sources, corpus: str) -> Usage:
    return Usage.of(split_corpus(sources, corpus)[0])


@cache
def curated_words(sources: Sources) -> set[str]:
    """The plain words of cspell's lists and of WordNet."""
    words = set()
    for path in sorted(sources.packages.glob("cspell-dict-*.tgz")):
        with tarfile.open(path) as package:
            for member in package:
                if ".txt" in member.name and not any(part in member.name for part in _UNCURATED_FILES):
                    content = package.extractfile(member).read()
                    lines = (gzip.decompress(content) if member.name.endswith(".gz") else content).decode().splitlines()
                    words.update(line.strip().lower() for line in lines)
    for kind in ("noun", "verb", "adj", "adv"):
        for line in (sources.corpora / "wordnet2021" / f"index.{kind}").read_text("utf-8").splitlines():
            words.update(line.partition(" ")[0].split("_"))
    return set(filter(_LIST_ENTRY.fullmatch, words)) - misspellings(sources.data)


def recurring_words(usage: Usage, curated: Set[str], misspelled: Set[str]) -> dict[str, int]:
    """The words that may enter the model, each with the flag that its use earns it, or 0."""
    counts = usage.lower + usage.named + usage.capitals
    flags = {}
    for word, count in counts.items():
        spread, vouched = usage.documents[word], word in curated
        if not word.isascii() or count < MIN_COUNT or spread < MIN_DOCUMENTS or word in misspelled:
            continue
        if usage.lower[word] < count / 3:
            flags[word] = NAME if usage.named[word] >= usage.capitals[word] else ABBREVIATION
        elif vouched or count >= _SURELY_A_WORD or not looks_like_a_typo(word, counts):
            flags[word] = VALID if len(word) >= _SHORTEST and (vouched or spread >= MIN_DOCUMENTS_UNLISTED) else 0
    return flags


def looks_like_a_typo(word: str, counts: Counter[str]) -> bool:
    ratios = ((other, _APOSTROPHE_RATIO if "'" in other else _TYPO_RATIO) for other in _one_edit_away(word))
    return any(counts[other] >= ratio * counts[word] for other, ratio in ratios if other + "s" != word)


def _one_edit_away(word: str) -> Iterator[str]:
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in string.ascii_lowercase + "'" * (place < len(word) - 1 or not tail.startswith("s")):
            yield head + letter + tail
            yield head + letter + tail[1:]
