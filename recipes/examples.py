"""The texts that the correction judges learn from, with their references."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from recipes.datasets import fitted_part
from recipes.english_lexicon import LANGUAGES, WordLists
from recipes.english_text import Sources, held_out_prose
from recipes.odd_words import Oddities
from recipes.synthetic_errors import Corrupter
from recipes.verified_prose import verified
from rescorer.text.words import normalised_words

SEED = 1
DOUBTED_IN_PROSE, DOUBTED_IN_WEB_TEXT = (1.5, math.inf), (1.5, 0.5)
_HEARD_OR_MEANT = re.compile(r"\{([^|]*)\|([^}]*)\}")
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
    left_out: str | None = None  # the source that the language must not have seen
    # The odds from which an edit more often shows a slip in the reference: of a listed word, and of any other.
    doubted_above: tuple[float, float] = (math.inf, math.inf)
    stress: float = 1.0  # times its weight, for the judges that hear the networks


def example_groups(sources: Sources) -> Iterator[Group]:
    """Real errors, and prose that the n-gram model never saw, with and without errors put in."""
    data, corpora, prose = sources.data, sources.corpora, held_out_prose(sources)
    shuffler, corrupter, odd = random.Random(SEED), Corrupter(sources, SEED), Oddities(corpora, SEED)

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

    news = "\n".join(path.read_text("latin-1") for path in sorted((corpora / "abc").glob("*.txt")))
    prose["news"] = [[line for line in news.splitlines() if line.isascii() and line.endswith(".")]]
    lists = WordLists.of(sources)
    flat = {name: list(chain(*verified(documents, lists))) for name, documents in prose.items()}
    flat["web"] = [record["reference"] for record in fitted_part(data, "spelling/ewt_natural")]
    for name, weight, budget in (
        ("ewt_typos", 1.0, 8_000),
        ("ewt_natural", 1.5, 18_000),
        ("holbrook", 0.65, 8_000),
        ("wiki_realword", 1.3, 5_000),
        ("clean_pud", 2.5, 13_000),
    ):
        doubted = DOUBTED_IN_WEB_TEXT if name.startswith("ewt") else DOUBTED_IN_PROSE
        yield Group(name, real(f"spelling/{name}"), "typed", weight, budget, doubted_above=doubted)
    for name in ("ewt_natural", "holbrook", "clean_pud"):
        runs = passages(f"spelling/{name}", 8)
        yield Group(f"{name} passages", runs, "typed", 0.2, 1_500, doubted_above=DOUBTED_IN_WEB_TEXT)
    right = [styled((text, text)) for text in clean(400_000)]
    yield Group("prose", right, "typed", 0.2, 25_000, doubted_above=DOUBTED_IN_PROSE)
    typed = [(corrupter.mistype(text, shuffler.choice([0.01, 0.03, 0.06, 0.15])), text) for text in clean(500_000)]
    yield Group("mistyped", list(map(styled, typed)), "typed", 0.07, 20_000)
    confused = [(corrupter.mistype(text, 0.05, real_word_share=1.0), text) for text in clean(200_000, [1])]
    yield Group("confused", [styled(pair) for pair in confused if pair[0] != pair[1]], "typed", 0.075, 14_000)
    queries = [" ".join(words) for words in clauses(150_000, 1, 6)]
    yield Group("queries", [(corrupter.mistype(text, 0.12), text) for text in queries], "typed", 0.1, 1_500)
    joined = [(corrupter.run_together(words), " ".join(words)) for words in clauses(12_000, 3, 12)]
    yield Group("run together", joined, "typed", 0.25, 300)
    heard = [(corrupter.mishear(w, shuffler.choice([0.3, 0.6, 0.9, 1])), " ".join(w)) for w in clauses(150_000, 5, 14)]
    yield Group("misheard", [pair for pair in heard if pair[0] != pair[1]], "either", 0.04, 6_000)
    declarations = (corpora / "udhr2" / f"{language}.txt" for language in LANGUAGES)
    foreign = [
        part for path in declarations for part in re.split(r"[,.;\n]\s*", path.read_text("utf-8")) if " " in part
    ]
    yield Group("foreign", [(text, text) for text in foreign], "either", 0.1, 2_000)
    oddities = [
        change(text)
        for change in (odd.stretched, odd.abbreviated, odd.with_species, odd.mixed)
        for text in clean(15_000, [1])
    ]
    oddities += [odd.foreign(2, 8) for _ in range(1500)]
    shuffler.shuffle(oddities)
    yield Group("odd words", [(text, text) for text in oddities], "either", 0.1, 5_000)
    garbled = [(corrupter.mistype(" ".join(words), 1.5, 0.03), " ".join(words)) for words in clauses(25_000, 3, 8)]
    yield Group("garbled", garbled, "typed", 0.12, 1_000)
    yield Group("sound-alikes", sound_alike_sentences()[0], "either", 0.3, 2_000)

    for name, share, weight, budget in (
        ("espnet100h-dev-clean", 1, 0.45, 10_000),
        ("espnet100h-dev-other", 1, 0.45, 8_000),
        ("espnet100h-test-clean", 1, 0.45, 8_000),
        ("rnnt-test-clean", 1, 0.3, 6_000),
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

    def fragment(text: str) -> str:
        """As in a heading, a label, a cell or a search."""
        words = text.split()
        start = shuffler.choice([0, shuffler.randrange(len(words))])
        cut = " ".join(words[start : start + shuffler.randint(1, 5)]).strip(",;:")
        return shuffler.choice([cut, cut.lower(), cut.lower(), cut[:1].upper() + cut[1:] + "."])

    pieces = [fragment(text) for text in clean(700_000, [1]) if text.strip()]
    yield Group("fragments", [(text, text) for text in pieces], "either", 0.25, 8_000)
    slips = [(corrupter.mistype(text, 0.3, 0.03), text) for text in pieces[::2]]
    yield Group("mistyped fragments", [pair for pair in slips if pair[0] != pair[1]], "typed", 0.06, 2_500)


def sound_alike_sentences() -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The half to fit to, and the half to measure."""
    lines = Path(__file__).with_name("soundalikes.txt").read_text().splitlines()[1:]
    pairs = [(_HEARD_OR_MEANT.sub(r"\1", line), _HEARD_OR_MEANT.sub(r"\2", line)) for line in lines]
    return pairs[::2], pairs[1::2]
