"""Examples from today's text and recognisers. Each source is read by a language that was built without it."""

import random
import re
from collections.abc import Iterator
from itertools import chain

from recipes.datasets import fitted_part
from recipes.english_lexicon import WordLists
from recipes.english_ngram import LEFT_OUT
from recipes.english_text import Sources, split_corpus
from recipes.examples import DOUBTED_IN_PROSE, SEED, Group
from recipes.modern_text import TYPO_SETS
from recipes.synthetic_errors import Corrupter
from recipes.verified_prose import verified, words_of
from rescorer.text.words import normalised_words

# The benchmarks measure these two, and Whisper's other large models are too like one of them.
UNSEEN_SYSTEMS = ("parakeet-parakeet-tdt-0.6b-v3", "whisper-large-v3", "whisperkit")
SYSTEMS_PER_RECORDING = 14
_MOST_PER_WORD = 4  # sentences for one unlisted word
_DOCUMENT_SENTENCES, _CALL_WORDS = 70, 3000
_DOUBTED_IN_CHAT = (-1.5, 1.5)
_JARGON_SENTENCES = 1500  # a source with more counts as this many


def written_groups(sources: Sources) -> Iterator[Group]:
    corrupter, everything = Corrupter(sources, SEED + 1), WordLists.of(sources)
    for source in LEFT_OUT:
        yield from _groups_of(sources, source, corrupter, everything)


def _groups_of(sources: Sources, source: str, corrupter: Corrupter, everything: WordLists) -> Iterator[Group]:
    shuffler, known = random.Random(SEED), WordLists.of(sources, source).flags
    doubted = _DOUBTED_IN_CHAT if source == "forum" else DOUBTED_IN_PROSE

    def group(name: str, pairs: list[tuple[str, str]], weight: float, neural_words: int) -> Group:
        return Group(f"{source} {name}", pairs, "typed", weight, neural_words, source, doubted)

    documents = verified(split_corpus(sources, source)[0], everything)
    sentences = list(chain(*documents))
    shuffler.shuffle(sentences)

    def sample(words: int) -> list[str]:
        chosen = []
        while words > 0:
            chosen.append(shuffler.choice(sentences))
            words -= chosen[-1].count(" ") + 1
        return chosen

    if source in TYPO_SETS:
        real = [
            (record["text"], record["reference"])
            for record in fitted_part(sources.data, f"spelling/{TYPO_SETS[source]}")
        ]
        yield group("typos", real, 0.9, 14_000)
    yield group("prose", [(text, text) for text in sample(70_000)], 0.15, 7_000)
    typed = [(corrupter.mistype(text, shuffler.choice([0.02, 0.04, 0.08])), text) for text in sample(90_000)]
    yield group("mistyped", typed, 0.08, 4_000)

    uses: dict[str, int] = {}
    jargon = []
    for sentence in sentences:
        unlisted = [word for word in words_of(sentence) if word.islower() and word not in known and len(word) > 2]
        if any(uses.get(word, 0) < _MOST_PER_WORD for word in unlisted):
            jargon.append(sentence)
            uses.update({word: uses.get(word, 0) + 1 for word in unlisted})
    shuffler.shuffle(jargon)
    pairs = [(text, text) for text in jargon[:6000]]
    # The networks have met some of this jargon, and will have met less of a user's.
    yield group("jargon", pairs, 0.15 * min(1, _JARGON_SENTENCES / len(pairs)), 9_000)._replace(stress=2.5)
    queries = [" ".join(normalised_words(text)[: shuffler.randint(2, 5)]) for text in jargon]
    queries = [
        text for text in queries if any(word not in known for word in text.split()) and not re.search(r"\d", text)
    ]
    yield group("queries", [(text, text) for text in queries[:1000]], 0.15, 500)

    long = [" ".join(document[:_DOCUMENT_SENTENCES]) for document in documents if len(document) >= 20]
    chosen = shuffler.sample(long, min(len(long), 100))
    yield group(
        "documents",
        [(corrupter.mistype(text, shuffler.choice([0.0005, 0.002, 0.006])), text) for text in chosen],
        0.12,
        7_000,
    )


def spoken_groups(sources: Sources) -> Iterator[Group]:
    shuffler, whole = random.Random(SEED), []
    for record in fitted_part(sources.data, "recordings/consultations"):
        systems = [name for name in record["systems"] if not any(unseen in name for unseen in UNSEEN_SYSTEMS)]
        whole += [
            (record["systems"][name], record["reference"]) for name in shuffler.sample(systems, SYSTEMS_PER_RECORDING)
        ]
    shuffler.shuffle(whole)
    yield Group("consultations", whole, "speech", 0.25, 80_000)
    calls = [
        (" ".join(text.split()[:_CALL_WORDS]), " ".join(record["reference"].split()[: _CALL_WORDS + 100]))
        for record in fitted_part(sources.data, "recordings/calls")
        for text in record["systems"].values()
    ]
    shuffler.shuffle(calls)
    yield Group("calls", calls, "speech", 0.15, 12_000)
