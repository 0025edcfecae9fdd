"""Build the English lexicon and spelling model that go with the built-in n-gram model."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from huggingface_hub import hf_hub_download

from recipes import edit_costs, word_classes
from recipes.datasets import PAIR_LISTS, read_pairs
from recipes.english_text import Sources, source_parser, sources_of
from recipes.english_words import curated_words, is_hidden, misspellings, recurring_without
from recipes.pronunciation import read_dictionary
from rescorer.kernels import kernel
from rescorer.lexicon import tables as layout
from rescorer.lexicon.build import spelling_model, trie_floors, word_tables
from rescorer.lexicon.edit_costs import MAX_LETTERS
from rescorer.lexicon.letter_to_sound import pronounce_words
from rescorer.lexicon.lexicon import LEXICON_FILE, SPELLING_FILE, Lexicon
from rescorer.lexicon.neighbours import RARE_LOGPROB, link_neighbours, near_pairs
from rescorer.lexicon.phones import LAST_VOWEL, encode
from rescorer.lexicon.tables import fingerprint
from rescorer.lm.lookup import pair_logprob
from rescorer.lm.neural import DEFAULT_MODEL
from rescorer.lm.ngram import NgramModel
from rescorer.text.trie import Trie, build_trie, pack

PLAIN = re.compile(rf"(?=.{{1,{MAX_LETTERS}}}$)[a-z]+(?:'[a-z]+)*")
# Files of the Universal Declaration of Human Rights in widely written languages with the Latin alphabet.
LANGUAGES = re.findall(
    r"\S+",
    "afr cat ces cym dan deu_1901 est eus fin fra gle hrv hun ind isl ita lat lav lit nld nob pol por_BR ron slk slv"
    " spa swe swh tgl tur",
)
VALID_LEVEL, BIG_DICTIONARY_LEVEL, ABSENT_LOGPROB = 70, 80, -19.0
DIALECTS = {"american": layout.AMERICAN, "british": layout.BRITISH}
LONG_O = re.compile(r"au|aw|ough|al[lkt]|^water")  # which many British accents say like "or"
PAIR_VOCABULARY, MOST_PAIRS, WORDS_PER_KEY, PAIRS_PER_KEY = 8000, 120_000, 24, 12


@cache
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
            flags[word] |= DIALECTS.get(region, 0) if role == layout.VALID else 0
    for word, bits in flags.items():
        if word in universal or all(bits & dialect for dialect in DIALECTS.values()):
            flags[word] &= ~(layout.AMERICAN | layout.BRITISH)
    return {word: bits for word, bits in flags.items() if bits}, levels


@cache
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


@cache
def regularised_forms(sources: Sources) -> dict[str, list[str]]:
    """Such as "goed" and "childs", each with the irregular forms that it may stand for."""
    (flags, levels), forms = read_scowl(sources.scowl), defaultdict(list)
    for kind, ending in (("verb", "ed"), ("noun", "s")):
        for line in (sources.corpora / "wordnet2021" / f"{kind}.exc").read_text("utf-8").splitlines():
            form, base, *_ = line.split()
            is_everyday = max(levels.get(word, layout.UNLISTED) for word in (form, base)) <= layout.EVERYDAY_LEVEL
            takes_ending = kind == "verb" or not base.endswith(("s", "x", "y"))
            if is_everyday and takes_ending and form != base and not form.endswith(("ing", "ed", "s")):
                doubled = (
                    [base + base[-1] + ending] if kind == "verb" and re.search("[^aeiou][aeiou][gmnpt]$", base) else []
                )
                for regular in (re.sub("eed$", "ed", base + ending), *doubled):
                    if not flags.get(regular, 0) & layout.VALID:
                        forms[regular].append(form)
    return dict(forms)


class WordLists(NamedTuple):
    """What is known of words, apart from the n-gram model."""

    flags: dict[str, int]
    levels: dict[str, int]
    always: set[str]  # in the lexicon, whether or not the model has them
    misspelled: set[str]
    foreign: set[str]
    rare: dict[str, int]  # the kind of list that has each

    @classmethod
    def of(cls, sources: Sources, left_out: str | None = None) -> "WordLists":
        (flags, levels), foreign = read_scowl(sources.scowl), foreign_words(sources.corpora)
        misspelled = misspellings(sources.data) | regularised_forms(sources).keys()
        rare = {
            word: layout.IN_ANY_LIST for word in read_dictionary() if PLAIN.fullmatch(word) and word not in misspelled
        }
        for word, level in levels.items():
            rare[word] = layout.IN_DICTIONARY if level <= BIG_DICTIONARY_LEVEL or word in rare else layout.IN_ANY_LIST
        rare |= dict.fromkeys(curated_words(sources), layout.IN_CURATED_LIST)
        rare = {word: kind for word, kind in rare.items() if not is_hidden(word, left_out)}
        always = {*flags, *foreign, *word_classes.SPOKEN, *word_classes.MEASURES, *regularised_forms(sources)}
        flags, levels = dict(flags), dict(levels)
        for word, flag in recurring_without(sources, left_out).items():
            if flag and not flags.get(word, 0) & (flag | layout.VALID) and (flag == layout.VALID or word not in flags):
                flags[word], levels[word] = flags.get(word, 0) | flag, layout.RECURRING_LEVEL
        return cls(flags, levels, always, misspelled, foreign, rare)


def word_records(texts: Sequence[str], model: NgramModel, lists: WordLists) -> np.ndarray:
    words = np.zeros(len(texts), layout.WORD)
    words["lm_id"] = model.word_ids(texts)
    words["logprob"] = np.where(words["lm_id"] > 0, model.unigram_logprobs()[words["lm_id"]], ABSENT_LOGPROB)
    words["level"] = [lists.levels.get(word, layout.UNLISTED) for word in texts]
    described = zip(texts, words["logprob"].tolist(), (words["lm_id"] > 0).tolist(), strict=True)
    words["flags"] = [classify(word, logprob, in_model, lists) for word, logprob, in_model in described]
    return words


def rare_table(lists: WordLists) -> np.ndarray:
    rare = [word for word in lists.rare if not lists.flags.get(word, 0) & layout.VALID and not word.endswith("'s")]
    hashes = fingerprints(*pack([word.encode() for word in rare])) >> 32 << 2 | [lists.rare[word] for word in rare]
    return np.sort(hashes).astype(np.uint32)


def ways_to_say(word: str, ways: Sequence[bytes]) -> Iterator[bytes]:
    """The dictionary's; and "thort" for "thought", as those spell it who sound no r after a vowel."""
    yield from ways
    (long_o, r), first = encode("AO R"), ways[0]
    at = first.find(long_o) + 1
    if at and LONG_O.search(word) and (at == len(first) or r != first[at] > LAST_VOWEL):
        yield first[:at] + bytes([r]) + first[at:]


def classify(word: str, logprob: float, in_model: bool, lists: WordLists) -> int:
    misspelled, foreign = word in lists.misspelled, word in lists.foreign
    flags = lists.flags.get(word, 0) | (layout.VALID | layout.SPOKEN if word in word_classes.SPOKEN else 0)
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


def build(sources: Sources) -> None:
    model, dictionary, lists = NgramModel.builtin(), read_dictionary(), WordLists.of(sources)
    unsorted = sorted(lists.always.union(filter(PLAIN.fullmatch, model.words)))
    words = word_records(unsorted, model, lists)
    order = np.argsort(-words["logprob"], kind="stable")
    texts, words = [unsorted[place] for place in order], words[order]
    number, ranks = {word: place for place, word in enumerate(texts)}, web_words()
    words["web_rank"] = [ranks.get(word, 0) for word in texts]
    spellings, sounds = [word.encode() for word in texts], []
    for word, guess in zip(texts, pronounce_words(texts), strict=True):
        first, *others = ways_to_say(word, dictionary.get(word, [guess]))
        sounds.append([first, *others[-1:]] if LONG_O.search(word) else [first, *others[:1]])
    tables = word_tables(words, spellings, sounds)

    listed = (pair for name in PAIR_LISTS for pair in {(a, b) for a, b, _ in read_pairs(sources.data, name)})
    attested = Counter((number[typed], number[meant]) for typed, meant in listed if typed in number and meant in number)
    irregular = [(number[typed], number[form]) for typed, forms in regularised_forms(sources).items() for form in forms]
    attested.update(dict.fromkeys(irregular, len(PAIR_LISTS)))
    attested = {pair: count for pair, count in attested.items() if words["flags"][pair[1]] & layout.PROPOSED}
    neighbours = link_neighbours(tables, neighbour_pairs(words, spellings, sounds), attested, irregular)

    # Curated words stay out of the model of letters, so that it is as new to those that the judges' fit hides.
    known = read_scowl(sources.scowl)[1]
    spelled = {word for word, level in known.items() if level <= BIG_DICTIONARY_LEVEL}
    spelled |= {
        word for word in dictionary if PLAIN.fullmatch(word) and word not in lists.misspelled and word not in known
    }
    possessives = (word for word in texts[:40_000] if word.endswith("'s"))
    examples = chain(sorted(word for word in spelled if not word.endswith("'s")), possessives)
    spelling = spelling_model(map(str.encode, examples), order=5).quantize(8)

    candidates = layout.CandidateTables(trie_floors(tables), neighbours, *sound_index(model, words, sounds))
    Lexicon(tables, candidates, rare_table(lists), "", spelling, True).save(LEXICON_FILE, SPELLING_FILE)
    print(f"{len(words):,} words, {len(neighbours):,} neighbours, {len(candidates.phrases):,} phrases")


if __name__ == "__main__":
    given = sources_of(source_parser(__doc__).parse_args())
    edit_costs.build(given.data)
    build(given)
