"""Build the English lexicon and spelling model that go with the built-in n-gram model."""

import argparse
import json
import math
import re
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from recipes import edit_costs, word_classes
from recipes.datasets import read_pairs
from recipes.pronunciation import read_dictionary
from rescorer.kernels import kernel
from rescorer.lexicon import tables as layout
from rescorer.lexicon.build import spelling_model, trie_floors, word_tables
from rescorer.lexicon.edit_costs import MAX_LETTERS
from rescorer.lexicon.letter_to_sound import pronounce_words
from rescorer.lexicon.lexicon import LEXICON_FILE, SPELLING_FILE, Lexicon
from rescorer.lexicon.neighbours import RARE_LOGPROB, link_neighbours, near_pairs
from rescorer.lexicon.tables import fingerprint
from rescorer.lm.lookup import pair_logprob
from rescorer.lm.neural import DEFAULT_MODEL
from rescorer.lm.ngram import NgramModel
from rescorer.text.trie import Trie, build_trie, pack

PLAIN = re.compile(rf"(?=.{{1,{MAX_LETTERS}}}$)[a-z]+(?:'[a-z]+)*")
PAIR_LISTS = ("aspell", "birkbeck", "codespell", "toefl_spell", "wikipedia")
# Files of the Universal Declaration of Human Rights in widely written languages with the Latin alphabet.
LANGUAGES = re.findall(
    r"\S+",
    "afr cat ces cym dan deu_1901 est eus fin fra gle hrv hun ind isl ita lat lav lit nld nob pol por_BR ron slk slv"
    " spa swe swh tgl tur",
)
VALID_LEVEL, ABSENT_LOGPROB = 70, -19.0
PAIR_VOCABULARY, MOST_PAIRS, WORDS_PER_KEY, PAIRS_PER_KEY = 8000, 120_000, 24, 12


def read_scowl(folder: Path) -> tuple[dict[str, int], dict[str, int]]:
    """For each word in lower case: its flags, and the size of the smallest list that has it."""
    flags, levels, universal = defaultdict(int), {}, set()
    for path in sorted(folder.iterdir(), key=lambda path: (int(path.suffix[1:]), path.name)):
        (region, kind), level = path.stem.split("-", 1), int(path.suffix[1:])
        for word in filter(PLAIN.fullmatch, path.read_text(encoding="utf-8").lower().split()):
            role = {"upper": layout.NAME, "proper-names": layout.NAME, "words": layout.VALID}.get(kind)
            role = layout.VALID if kind == "contractions" else role or layout.ABBREVIATION
            # The lists of seldom-used variants hold forms that most readers take for errors.
            level_here = max(level, 80) if region.endswith("variant_3") else level
            if level_here > VALID_LEVEL:
                levels[word] = min(levels.get(word, level_here), level_here) if not flags.get(word) else levels[word]
                continue
            if role == layout.VALID and region == "english":
                universal.add(word)
            if not flags[word] or (role == layout.VALID and not flags[word] & layout.VALID):
                levels[word] = level
            flags[word] |= role | (layout.DIALECT if role == layout.VALID and word not in universal else 0)
    return {word: bits for word, bits in flags.items() if bits}, levels


def foreign_words(corpora: Path) -> set[str]:
    """The commonest words of other languages."""
    found = set()
    for path in (corpora / "stopwords").iterdir():
        if path.name not in ("README", "english"):
            found.update(path.read_text(encoding="utf-8").split())
    for language in LANGUAGES:
        counts = Counter(
            re.findall(r"\w+", (corpora / "udhr2" / f"{language}.txt").read_text(encoding="utf-8").lower())
        )
        found.update(word for word, count in counts.most_common(60) if count > 2)
    return {word for word in found if PLAIN.fullmatch(word) and len(word) > 1}


def web_words() -> dict[str, int]:
    """The whole lower-case words among the default neural model's tokens, each with 1 to 255 for how early it comes."""
    tokens = json.loads(Path(hf_hub_download(DEFAULT_MODEL, "tokenizer.json")).read_text("utf-8"))["model"]["vocab"]
    words = {token[1:]: rank for token, rank in tokens.items() if token[0] == "Ġ" and PLAIN.fullmatch(token[1:])}
    return {word: min(255, 1 + round(50 * math.log(len(tokens) / rank))) for word, rank in words.items()}


def classify(word: str, listed: int, logprob: float, in_model: bool, misspelled: bool, foreign: bool) -> int:
    flags = listed | (layout.VALID | layout.SPOKEN if word in word_classes.SPOKEN else 0)
    flags |= layout.MISSPELLING if misspelled and not flags & layout.KNOWN else 0
    flags |= layout.FOREIGN if foreign and not flags & layout.MISSPELLING else 0
    flags |= layout.NEGATION if word_classes.is_negation(word) else 0
    flags |= layout.NUMBER if word in word_classes.NUMBERS else 0
    flags |= layout.MEASURE if word in word_classes.MEASURES else 0
    # The less of a word it is, the commoner it must be before it is proposed.
    least = -99.0 if flags & layout.VALID else -16.5 if flags & layout.NAME else -14.5 if len(word) > 4 else -12.0
    least = max(least, {1: -5.5, 2: -10.5, 3: -15.0}.get(len(word), least))
    unfit = flags & (layout.MISSPELLING | layout.SPOKEN) or word_classes.is_obscene(word)
    return flags | (layout.PROPOSED if in_model and logprob > least and not unfit else 0)


@kernel
def seen_pairs(model, ids, logprobs, found):  # type: ignore[no-untyped-def]
    count = 0
    for first in range(len(ids)):
        for second in range(len(ids)):
            logprob, seen = pair_logprob(model, ids[first], ids[second])
            if seen and count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = first, second, logprobs[first] + logprob
                count += 1
    return count


@kernel
def fingerprints(letters, offsets):  # type: ignore[no-untyped-def]
    return np.array([fingerprint(letters, offsets[word], offsets[word + 1]) for word in range(len(offsets) - 1)])


def sound_index(model: NgramModel, words: np.ndarray, sounds: list[list[bytes]]) -> tuple[Trie, np.ndarray]:
    proposed = np.flatnonzero(words["flags"] & layout.PROPOSED)
    common, pairs = proposed[:PAIR_VOCABULARY], np.empty((5_000_000, 3))
    pairs = pairs[: seen_pairs(model.tables, words["lm_id"][common], words["logprob"][common], pairs)]
    pairs = pairs[np.argsort(-pairs[:, 2], kind="stable")[:MOST_PAIRS]]
    buckets = defaultdict(lambda: ([], []))
    for word in proposed.tolist():
        for key in {layout.sound_key(way) for way in sounds[word]}:
            buckets[key][0].append((word, -1, float(words["logprob"][word]), 0))
    for first, second, logprob in pairs.tolist():
        first, second = common[int(first)], common[int(second)]
        buckets[layout.sound_key(sounds[first][0] + sounds[second][0])][1].append((first, second, logprob, 0))
    keys = sorted(filter(None, buckets))
    runs = [
        sorted(buckets[key][0][:WORDS_PER_KEY] + buckets[key][1][:PAIRS_PER_KEY], key=lambda p: -p[2]) for key in keys
    ]
    phrases, ends = np.array(list(chain(*runs)), layout.PHRASE), np.cumsum([0, *map(len, runs)], dtype=np.int32)
    phrases["last"][ends[1:] - 1] = 1
    trie = build_trie(keys)
    return trie._replace(values=np.where(trie.values >= 0, ends[trie.values], trie.values)), phrases


def neighbour_pairs(words: np.ndarray, spellings: list[bytes], sounds: list[list[bytes]]) -> np.ndarray:
    proposed = np.flatnonzero((words["flags"] & layout.PROPOSED > 0) & (words["logprob"] > RARE_LOGPROB - 1.5)).tolist()
    usual = np.flatnonzero(words["logprob"] > RARE_LOGPROB).tolist()
    common = [word for word in proposed if words["logprob"][word] > -13.5]
    pairs = chain(
        near_pairs(enumerate(spellings), ((word, spellings[word]) for word in proposed), 1),
        near_pairs(((w, spellings[w]) for w in usual if len(spellings[w]) > 2), ((w, spellings[w]) for w in common), 2),
        near_pairs(
            ((w, way) for w in usual for way in sounds[w]), ((w, way) for w in proposed for way in sounds[w]), 1
        ),
    )
    return np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)


def build(data: Path, scowl: Path, corpora: Path) -> None:
    model, dictionary, foreign = NgramModel.builtin(), read_dictionary(), foreign_words(corpora)
    listed, levels = read_scowl(scowl)
    lists = [{(typed, meant) for typed, meant, _ in read_pairs(data, name)} for name in PAIR_LISTS]
    misspelled = {typed for pairs in lists for typed, _ in pairs}
    in_model = {word: number for number, word in enumerate(model.words) if PLAIN.fullmatch(word)}
    unigrams = model.unigram_logprobs()
    logprobs = dict.fromkeys([*listed, *foreign, *word_classes.SPOKEN, *word_classes.MEASURES], ABSENT_LOGPROB)
    logprobs |= {word: float(unigrams[number]) for word, number in in_model.items()}
    texts = sorted(logprobs, key=lambda word: (-logprobs[word], word))
    number = {word: place for place, word in enumerate(texts)}

    words = np.zeros(len(texts), layout.WORD)
    words["lm_id"], words["logprob"] = [in_model.get(w, 0) for w in texts], [logprobs[w] for w in texts]
    words["level"] = [levels.get(word, layout.UNLISTED) for word in texts]
    currency = web_words()
    words["web_rank"] = [currency.get(word, 0) for word in texts]
    words["flags"] = [
        classify(word, listed.get(word, 0), logprobs[word], word in in_model, word in misspelled, word in foreign)
        for word in texts
    ]
    spellings = [word.encode() for word in texts]
    sounds = [dictionary.get(word, [guess])[:2] for word, guess in zip(texts, pronounce_words(texts), strict=True)]
    tables = word_tables(words, spellings, sounds)
    known_pairs = ((number[a], number[b]) for pairs in lists for a, b in pairs if a in number and b in number)
    attested = Counter(pair for pair in known_pairs if words["flags"][pair[1]] & layout.PROPOSED)
    neighbours = link_neighbours(tables, neighbour_pairs(words, spellings, sounds), attested)

    trust = {word: 1 for word in dictionary if PLAIN.fullmatch(word) and word not in misspelled}
    trust |= {word: 2 if level <= 80 or word in trust else 1 for word, level in levels.items()}
    rare = [word for word in trust if not listed.get(word, 0) & layout.VALID and not word.endswith("'s")]
    hashes = fingerprints(*pack([word.encode() for word in rare])) >> 32 << 2 | [trust[word] for word in rare]
    spelled = (word.encode() for word in sorted(trust) if levels.get(word, 0) <= 80 and not word.endswith("'s"))
    possessives = (word.encode() for word in texts[:40_000] if word.endswith("'s"))
    spelling = spelling_model(chain(spelled, possessives), order=5).quantize(8)

    candidates = layout.CandidateTables(trie_floors(tables), neighbours, *sound_index(model, words, sounds))
    Lexicon(tables, candidates, np.sort(hashes).astype(np.uint32), "", spelling, True).save(LEXICON_FILE, SPELLING_FILE)
    print(f"{len(words):,} words, {len(neighbours):,} neighbours, {len(candidates.phrases):,} phrases")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds pairs/")
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    parser.add_argument("--corpora", type=Path, required=True, help="NLTK's corpora folder")
    arguments = parser.parse_args()
    edit_costs.build(arguments.data)
    build(arguments.data, arguments.scowl, arguments.corpora)
