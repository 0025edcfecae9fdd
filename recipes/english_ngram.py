"""Rebuild the built-in n-gram model, and one without each of the LEFT_OUT sources for the judges to be fitted with.

It mixes the PocketSphinx trigram (the `pocketsphinx` package), a 4-gram of each corpus in `english_text`, and a unigram
of the SCOWL word lists.
"""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain
from pathlib import Path

import numpy as np

from recipes.datasets import fitted_part
from recipes.english_text import CODE, CORPORA, Sources, source_parser, sources_of, split_corpus
from recipes.english_words import misspellings, recurring_without
from recipes.modern_text import MODERN_SOURCES
from recipes.sphinx_trigram import read_sphinx_trigram
from rescorer.archive import BUILT_IN
from rescorer.lm.building.estimation import NEVER
from rescorer.lm.building.pruning import without
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.ngram import NgramModel
from rescorer.lm.ngram_mixtures import fitted_weights
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary

ORDER, BITS, MAX_NGRAMS = 4, 8, 6_600_000
SCOWL_SIZE, SCOWL_WEIGHT = 70, 0.01
SCOWL_REGIONS = ("english", "american", "british", "british_z", "variant_1", "british_variant_1")
LEFT_OUT = ("python", "kubernetes", "swift", "handbook", "medical", "forum")
PLAIN_WORD = re.compile(r"[a-zß-öø-ÿ]+(?:'[a-z]+)*")
WEIGHT_SETS = (
    "spelling/ewt_natural",
    "spelling/holbrook",
    "spelling/wiki_realword",
    "spelling/clean_pud",
    "spelling/pep_typos",
    "spelling/kubernetes_typos",
    "spelling/handbook_typos",
    "recordings/consultations",
    "onebest/espnet100h-dev-clean",
    "onebest/earnings21-google",
)
WORDS_PER_SET = 8_000
# The sets above hold no medical prose and little slang, which users bring all the same.
LEAST_WEIGHTS = {"medical": 0.02, "forum": 0.05, "swift": 0.02}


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
        texts = [record["reference"] for record in fitted_part(data, name)]
        references = [sentence for text in texts for sentence in re.split(r"(?<=[.?!]) (?=[A-Z])", text)]
        yield from references[:: len(" ".join(references).split()) // WORDS_PER_SET + 1]


def left_out_file(folder: Path, source: str) -> Path:
    return folder / f"without-{source}.bin"


def finished(models: dict[str, NgramModel], weights: dict[str, float], allowed: set[str]) -> NgramModel:
    shares = np.array([weights[name] for name in models])
    mixture = NgramModel.mix(list(models.values()), list(shares / shares.sum())).prune(max_ngrams=MAX_NGRAMS)
    # Common words get neighbouring ids, and so share cache lines.
    ranking = np.argsort(-mixture.unigram_logprobs()[len(MARKERS) :], kind="stable") + len(MARKERS)
    words = [word for word in map(list(mixture.words).__getitem__, ranking) if word in allowed]
    unpacked = with_words(mixture, words)
    unpacked.logprobs[0][UNKNOWN] = unpacked.logprobs[0][-1]  # no real word loses to an unknown one
    return NgramModel(Vocabulary.of(words), *unpacked.pack(BITS), "words")


def build(sources: Sources, folder: Path) -> None:
    trigram = read_sphinx_trigram(Path(str(files("pocketsphinx"))) / "model/en-us/en-us.lm.bin")
    unigram = scowl_unigram(sources.scowl)
    listed = set(filter(PLAIN_WORD.fullmatch, chain(trigram.words, unigram.words)))
    allowed = listed | recurring_without(sources, None).keys()
    # Unedited text would make "dont" and "recieve" likely.
    spelt_right = allowed - (misspellings(sources.data) - set(unigram.words))
    corpora = {name: split_corpus(sources, name)[0] for name in CORPORA}
    corpora["masc"] = corpora["masc"] + corpora.pop("masc_informal")
    models = {"trigram": restricted(trigram, allowed)}
    for name, documents in corpora.items():
        sentences = (CODE.sub("0", sentence) for sentence in chain(*documents))  # no word has a digit
        models[name] = restricted(
            NgramModel.train(sentences, ORDER), spelt_right if name in MODERN_SOURCES else allowed
        )

    fitted = fitted_weights(list(models.values()), weight_text(sources.data))
    weights = {name: max(weight, LEAST_WEIGHTS.get(name, 0)) for name, weight in zip(models, fitted, strict=True)}
    print({name: round(float(weight), 3) for name, weight in weights.items()}, flush=True)
    models["scowl"], weights["scowl"] = unigram, SCOWL_WEIGHT
    kept = [name for name in models if name not in LEFT_OUT]
    weights["rest"] = sum(weights[name] for name in kept)
    rest = NgramModel.mix([models[name] for name in kept], [weights[name] / weights["rest"] for name in kept])
    models = {"rest": rest.prune(max_ngrams=MAX_NGRAMS * 4 // 3)} | {name: models[name] for name in LEFT_OUT}
    finished(models, weights, allowed).save(BUILT_IN / "english.ngram.bin")
    for source in LEFT_OUT:
        others = {name: model for name, model in models.items() if name != source}
        finished(others, weights, listed | recurring_without(sources, source).keys()).save(
            left_out_file(folder, source)
        )


if __name__ == "__main__":
    arguments = source_parser(__doc__).parse_args()
    build(sources_of(arguments), arguments.cache)
