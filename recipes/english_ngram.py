"""Rebuild the built-in n-gram model.

    python -m recipes.english_ngram --data DIR --corpora NLTK_DATA/corpora --wheels DIR

It mixes the PocketSphinx trigram (the `pocketsphinx` package), a 4-gram of each corpus in `english_text`, and a unigram
of the SCOWL word lists. The lexicon and all weights depend on it, so rebuild those afterwards.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain
from pathlib import Path

import numpy as np

from recipes.datasets import fitted_part
from recipes.english_text import CORPORA, Document, Sources, add_source_options, split_corpus
from recipes.sphinx_trigram import read_sphinx_trigram
from rescorer.archive import BUILT_IN
from rescorer.lm.building.estimation import NEVER
from rescorer.lm.building.pruning import without
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.ngram import NgramModel
from rescorer.lm.ngram_mixtures import fitted_weights
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from rescorer.text.words import normalised_words

ORDER, BITS, MAX_NGRAMS = 4, 8, 5_900_000
SCOWL_SIZE, SCOWL_WEIGHT = 70, 0.01
SCOWL_REGIONS = ("english", "american", "british", "british_z", "variant_1", "british_variant_1")
# A word that neither list has must recur this widely, which few misspellings do.
MIN_DOCUMENTS, MIN_COUNT = 3, 5
PLAIN_WORD = re.compile(r"[a-zß-öø-ÿ]+(?:'[a-z]+)*")
WEIGHT_SETS = (
    "spelling/ewt_natural",
    "spelling/holbrook",
    "spelling/wiki_realword",
    "spelling/clean_pud",
    "spelling/pep_typos",
    "onebest/espnet100h-dev-clean",
    "onebest/earnings21-google",
)
WORDS_PER_SET = 10_000


def scowl_unigram(folder: Path) -> NgramModel:
    """By Zipf's law, a word's probability falls with the length of the shortest list that has it."""
    sizes: dict[str, int] = {}
    for path in sorted(folder.iterdir(), key=lambda path: (int(path.suffix[1:]), path.name)):
        if int(path.suffix[1:]) <= SCOWL_SIZE and path.name.split("-")[0] in SCOWL_REGIONS:
            for word in filter(PLAIN_WORD.fullmatch, path.read_text(encoding="utf-8").lower().split()):
                sizes.setdefault(word, int(path.suffix[1:]))
    ordered = np.array(list(sizes.values()))
    shares = 1 / np.searchsorted(ordered, ordered, side="right") / [20 if w.endswith("'s") else 1 for w in sizes]
    unpacked = UnpackedModel(len(MARKERS) + len(sizes), 1)
    unpacked.logprobs[0][:] = np.concatenate(([NEVER] * len(MARKERS), np.log(shares / shares.sum())))
    return NgramModel(Vocabulary.of(sizes), *unpacked.pack(), "words")


def recurring_words(documents: Sequence[Document]) -> set[str]:
    spread: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for document in documents:
        words = normalised_words(" ".join(document))
        counts.update(words)
        spread.update(set(words))
    return {word for word, count in counts.items() if count >= MIN_COUNT and spread[word] >= MIN_DOCUMENTS}


def with_words(model: NgramModel, words: Sequence[str]) -> UnpackedModel:
    """The model of these words alone, numbered in their order after the markers. <unk> gets no probability."""
    old_ids = np.concatenate(([UNKNOWN, START, END], model.word_ids(words)))
    new_ids = np.zeros(len(model.words), np.int32)
    new_ids[old_ids] = np.arange(len(old_ids))
    unpacked, unwanted = UnpackedModel.of(model.tables), [new_ids == UNKNOWN]
    for depth in range(1, unpacked.order):
        unwanted.append(unwanted[-1][unpacked.suffixes[depth]] | unwanted[0][unpacked.first_words[depth]])
    unpacked, result = without(unpacked, unwanted), UnpackedModel(len(old_ids), model.order)
    for depth in range(1, unpacked.order):
        suffixes = new_ids[unpacked.suffixes[1]] if depth == 1 else unpacked.suffixes[depth]
        result.add(depth, suffixes, new_ids[unpacked.first_words[depth]])
        result.logprobs[depth], result.backoffs[depth] = unpacked.logprobs[depth], unpacked.backoffs[depth]
    unigrams = unpacked.logprobs[0][old_ids]
    unigrams[[UNKNOWN, START]] = NEVER
    result.logprobs[0] = unigrams - np.float32(np.log(np.exp(unigrams, dtype=np.float64).sum()))
    # The unigrams that are left have grown, so each context needs less of them.
    before = unpacked.mass_of_other_words(1, unpacked.logprobs[0])[old_ids]
    result.backoffs[0] = unpacked.backoffs[0][old_ids] + np.log(
        before / result.mass_of_other_words(1, result.logprobs[0])
    )
    result.backoffs[0][np.bincount(result.prefixes[1], minlength=len(old_ids)) == 0] = 0
    return result


def restricted(model: NgramModel, allowed: set[str]) -> NgramModel:
    words = [word for word in model.words if word in allowed]
    return NgramModel(Vocabulary.of(words), *with_words(model, words).pack(), "words")


def weight_text(data: Path) -> Iterator[str]:
    """An even sample of each kind of text that is corrected."""
    for name in WEIGHT_SETS:
        references = [record["reference"] for record in fitted_part(data, name)]
        yield from references[:: len(" ".join(references).split()) // WORDS_PER_SET + 1]


def build(data: Path, sources: Sources, scowl: Path) -> NgramModel:
    trigram = read_sphinx_trigram(Path(str(files("pocketsphinx"))) / "model/en-us/en-us.lm.bin")
    unigram = scowl_unigram(scowl)
    corpora = {name: split_corpus(sources, name)[0] for name in CORPORA}
    corpora["masc"] += corpora.pop("masc_informal")
    candidates = chain(trigram.words, unigram.words, recurring_words(list(chain(*corpora.values()))))
    allowed = set(filter(PLAIN_WORD.fullmatch, candidates))
    models = {"trigram": restricted(trigram, allowed)}
    for name, documents in corpora.items():
        models[name] = restricted(NgramModel.train(chain(*documents), ORDER), allowed)

    weights = np.array(fitted_weights(list(models.values()), weight_text(data))) * (1 - SCOWL_WEIGHT)
    print({name: round(float(weight), 3) for name, weight in zip(models, weights, strict=True)})
    mixture = NgramModel.mix([*models.values(), unigram], [*weights, SCOWL_WEIGHT]).prune(max_ngrams=MAX_NGRAMS)

    # Common words get neighbouring ids, and so share cache lines.
    ranking = np.argsort(-mixture.unigram_logprobs()[len(MARKERS) :], kind="stable") + len(MARKERS)
    words = [mixture.words[word] for word in ranking]
    unpacked = with_words(mixture, words)
    unpacked.logprobs[0][UNKNOWN] = unpacked.logprobs[0][-1]  # no real word loses to an unknown one
    return NgramModel(Vocabulary.of(words), *unpacked.pack(BITS), "words")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the built-in n-gram model.")
    parser.add_argument("--data", type=Path, required=True, help="the evaluation sets, to fit the mixture's weights")
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    parser.add_argument("--output", type=Path, default=BUILT_IN / "english.ngram.bin")
    add_source_options(parser)
    arguments = parser.parse_args()
    model = build(arguments.data, Sources(arguments.corpora, arguments.wheels, arguments.manuals), arguments.scowl)
    model.save(arguments.output)
    print(model, model.counts)
