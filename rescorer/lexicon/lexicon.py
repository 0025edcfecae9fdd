"""The words that a language model knows: which are valid, how they sound, and what they get confused with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from rescorer.archive import BUILT_IN, load_archive, save_archive
from rescorer.files import PathArg
from rescorer.kernels import Array, kernel, read_only, step
from rescorer.lexicon.tables import NEIGHBOUR, PHRASE, WORD, CandidateTables, WordTables, fingerprint
from rescorer.lm.lookup import NgramTables, advance
from rescorer.lm.ngram import NgramModel
from rescorer.text.tokens import APOSTROPHES
from rescorer.text.trie import Trie, find

LEXICON_FILE, SPELLING_FILE = BUILT_IN / "english.lexicon.bin", BUILT_IN / "english.spelling.bin"
KIND, VERSION = "lexicon", 1
ASCII_LETTERS = "abcdefghijklmnopqrstuvwxyz'"
FIRST_EXTRA_CODE = 128
_RECORDS = {"words": WORD, "neighbours": NEIGHBOUR, "phrases": PHRASE}


@dataclass(frozen=True, eq=False)
class Lexicon:
    tables: WordTables
    candidates: CandidateTables
    # Sorted uint32 for words too rare to store: a fingerprint's top 30 bits, then the kind of list that has it.
    rare: Array
    extra_letters: str  # the letters beyond ASCII, coded from FIRST_EXTRA_CODE on
    spelling: NgramModel  # of letters, for words that are not in the lexicon
    is_english: bool

    @cached_property
    def alphabet(self) -> Array:
        """uint8 (65,536,): the letter code of each character, in either case; 0 if it has none."""
        codes = np.zeros(0x10000, np.uint8)
        for code, letter in self._letter_of_code.items():
            codes[[ord(form) for form in (letter, letter.upper()) if len(form) == 1 and not codes[ord(form)]]] = code
        codes[list(map(ord, APOSTROPHES))] = ord("'")
        return read_only(codes)

    @cached_property
    def spelling_ids(self) -> Array:
        """int32 (256,): the spelling model's id of each letter code. Entry 0 ends a word."""
        ids = np.array(self.spelling.word_ids([letter_token(code) for code in range(256)]), np.int32)
        ids[0] = self.spelling.end_id
        return read_only(ids)

    @cached_property
    def _letter_of_code(self) -> dict[int, str]:
        return {ord(letter): letter for letter in ASCII_LETTERS} | dict(enumerate(self.extra_letters, FIRST_EXTRA_CODE))

    @cached_property
    def _spellings(self) -> tuple[Array, Array, memoryview]:
        return self.tables.words["letters"], self.tables.words["letter_count"], self.tables.letters.data

    def encode(self, word: str) -> bytes:
        """Letter codes, with 0 for any other character."""
        return bytes(self.alphabet[min(ord(letter), 0xFFFF)] for letter in word)

    def text(self, word: int) -> str:
        starts, counts, letters = self._spellings
        start = starts.item(word)
        codes = str(letters[start : start + counts.item(word)], "latin-1")
        return codes if codes.isascii() else codes.translate(self._letter_of_code)

    def find(self, words: Sequence[str]) -> Array:
        """The index of each word in `tables.words`, whatever its case, or -1."""
        return _find_all(self.tables.trie, *self._packed(words))

    def flags(self, words: Sequence[str]) -> Array:
        """What each word is, in the flags of `lexicon.tables`; 0 if it is absent."""
        ids = self.find(words)
        return np.where(ids >= 0, self.tables.words["flags"][ids], 0)

    def logprobs(self, words: Sequence[str]) -> Array:
        """Out of context; minus infinity for a word that is absent."""
        ids = self.find(words)
        return np.where(ids >= 0, self.tables.words["logprob"][ids], -np.inf)

    def listed(self, words: Sequence[str]) -> Array:
        """For words that are not VALID: the kind of list of rare words that has each, such as IN_DICTIONARY, or 0."""
        return _list_all(self.rare, *self._packed(words))

    def spelling_logprobs(self, words: Sequence[str]) -> Array:
        """How much each string looks like a word, as the log probability of its letters."""
        model = self.spelling
        return _spell_all(model.tables, model.start_state, self.spelling_ids, *self._packed(words))

    def _packed(self, words: Sequence[str]) -> tuple[Array, Array]:
        characters = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
        return self.alphabet[np.minimum(characters, 0xFFFF)], np.cumsum([0, *map(len, words)])

    def save(self, path: PathArg, spelling_path: PathArg) -> None:
        arrays = {"rare": self.rare}
        for name, part in (self.tables._asdict() | self.candidates._asdict()).items():
            if isinstance(part, Trie):
                arrays |= {f"{name}.{field}": array for field, array in part._asdict().items()}
            else:
                arrays[name] = part.view(np.uint8) if name in _RECORDS else part
        save_archive(path, KIND, VERSION, {"extra_letters": self.extra_letters}, arrays)
        self.spelling.save(spelling_path)


@cache
def english_lexicon() -> Lexicon:
    """The lexicon of the built-in n-gram model."""
    archive = load_archive(LEXICON_FILE, KIND, VERSION)
    parts: dict = {name: array.view(_RECORDS.get(name, array.dtype)) for name, array in archive.arrays.items()}  # type: ignore[type-arg]
    for name in ("trie", "sound_trie"):
        parts[name] = Trie(*(parts[f"{name}.{field}"] for field in Trie._fields))
    tables = WordTables(*(parts[name] for name in WordTables._fields))
    candidates = CandidateTables(*(parts[name] for name in CandidateTables._fields))
    spelling = NgramModel.load(SPELLING_FILE)
    return Lexicon(tables, candidates, parts["rare"], archive.settings["extra_letters"], spelling, is_english=True)


def letter_token(code: int) -> str:
    """The spelling model's word for a letter code."""
    return f"c{code}"


@step
def spelling_logprob(model: NgramTables, state: int, ids: Array, letters: Array, begin: int, end: int) -> float:
    total = 0.0
    for position in range(begin, end + 1):
        logprob, state = advance(model, state, ids[letters[position] if position < end else 0])
        total += logprob
    return total


@kernel
def _find_all(trie: Trie, letters: Array, offsets: Array) -> Array:
    ids = np.empty(len(offsets) - 1, np.int32)
    for word in range(len(ids)):
        ids[word] = find(trie, letters, offsets[word], offsets[word + 1])
    return ids


@kernel
def _spell_all(model: NgramTables, state: int, ids: Array, letters: Array, offsets: Array) -> Array:
    logprobs = np.empty(len(offsets) - 1, np.float64)
    for word in range(len(logprobs)):
        logprobs[word] = spelling_logprob(model, state, ids, letters, offsets[word], offsets[word + 1])
    return logprobs


@step
def rare_listing(rare: Array, letters: Array, begin: int, end: int) -> int:
    wanted, low, high = fingerprint(letters, begin, end) >> 32, 0, len(rare)
    middle = wanted * len(rare) >> 30  # hashes lie evenly, so each probe tells about how far off it is
    while low < high:
        middle = min(max(middle, low), high - 1)
        off = wanted - (rare[middle] >> 2)
        if off == 0:
            return rare[middle] & 3  # type: ignore[no-any-return]
        low, high = (middle + 1, high) if off > 0 else (low, middle)
        middle += off * len(rare) >> 30
    return 0


@kernel
def _list_all(rare: Array, letters: Array, offsets: Array) -> Array:
    listings = np.empty(len(offsets) - 1, np.int32)
    for word in range(len(listings)):
        listings[word] = rare_listing(rare, letters, offsets[word], offsets[word + 1])
    return listings
