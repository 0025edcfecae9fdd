"""The arrays through which the search sees its labels, its language model and its glossary."""

import re
import unicodedata
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from rescorer.ctc.alphabet import Alphabet
from rescorer.ctc.prefixes import OTHER_LETTER, RAW_BYTE, SPACE, SPELLING, Fusion, Language
from rescorer.ctc.search import Pieces
from rescorer.errors import ModelError, RescorerWarning
from rescorer.kernels import Array, kernel
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lm.lookup import NgramTables, advance
from rescorer.rescoring.features import IS_A_WORD, TextFeatures
from rescorer.rescoring.hypotheses import HypothesisList
from rescorer.text.trie import ROOT, Trie, build_trie, pack

_STRAY_BYTES = range(0xDC80, 0xDD00)  # as "surrogateescape" decodes them
_CURRENCY_SIGNS_END = 0x20D0
_LEAST_SPELLABLE = 0.5
_PLAIN = re.compile("[a-z' ]*")


def word_lexicon(features: TextFeatures) -> Lexicon:
    """The lexicon of the n-gram model, which must be one of words."""
    model = features.model
    commonest = [model.words[word] for word in np.argsort(-features.unigrams)[:50] if word > model.end_id]
    if features.lexicon is None or all(len(word) == 1 for word in commonest):
        raise ModelError(
            "the tokens of this language model are single characters or re-coded subwords (as NeMo trains them); "
            "the CTC decoder needs a model of words, which `rescorer lm train` makes"
        )
    return features.lexicon


def letter_codes(text: str, lexicon: Lexicon) -> bytes:
    """Text as the lexicon spells it, with a space for whatever parts words."""
    if _PLAIN.fullmatch(text):
        return text.encode()
    return bytes(
        code or (OTHER_LETTER if unicodedata.category(character)[0] in "LNM" else SPACE)
        for character, code in zip(text, lexicon.encode(text), strict=True)
    )


def _piece_codes(piece: bytes, lexicon: Lexicon) -> list[int]:
    text = piece.decode(errors="surrogateescape")
    return [
        RAW_BYTE + ord(character) % RAW_BYTE if ord(character) in _STRAY_BYTES else code
        for character, code in zip(text, letter_codes(text, lexicon), strict=True)
    ]


def pieces_of(alphabet: Alphabet, lexicon: Lexicon) -> Pieces:
    read = [_piece_codes(piece, lexicon) for piece in alphabet.pieces]
    letters = [code for codes in read for code in codes if code != SPACE and code < RAW_BYTE]
    if letters.count(OTHER_LETTER) > _LEAST_SPELLABLE * len(letters) + 10:
        message = (
            f"{letters.count(OTHER_LETTER) / len(letters):.0%} of the labels' letters are in no word of the n-gram "
            "model, so most words will be unknown; give a model of their language with `lm`"
        )
        warnings.warn(message, RescorerWarning, stacklevel=3)
    written, written_at = pack(alphabet.pieces)
    flat = np.array([code for codes in read for code in codes], np.uint16)
    read_at, breaks = np.cumsum([0, *map(len, read)]), np.array([SPACE in codes for codes in read])
    return Pieces(written, written_at, flat, read_at, breaks, alphabet.blank)


def relative(weights: Mapping[str, float]) -> dict[str, float]:
    """The weights as the search takes them, with that of the frames as 1."""
    return {name: weight / weights["first_pass"] for name, weight in weights.items()}


def language_of(features: TextFeatures, lexicon: Lexicon, weights: Mapping[str, float]) -> Language:
    """Without a glossary. The `weights` are `relative`."""
    words = lexicon.tables.words
    ngram, unknown = weights.get("ngram", 0.0), weights.get("unknown", 0.0)
    ids = words["lm_id"].astype(np.int32)
    penalties = np.where(words["flags"] & IS_A_WORD, 0.0, weights.get("nonwords", 0.0))
    estimates = np.where(ids > 0, ngram * features.unigrams[ids], ngram * words["logprob"] + unknown) + penalties
    letter_ids = lexicon.spelling_ids.copy()
    letter_ids[SPACE] = letter_ids[0]
    return Language(
        words=features.model.tables,
        word_trie=lexicon.tables.trie,
        word_ids=ids,
        word_scores=penalties,
        best_below=_highest_below(lexicon.tables.trie, estimates),
        letters=lexicon.spelling.tables,
        spellings=_spellings(lexicon.tables.trie, lexicon.spelling.tables, letter_ids, lexicon.spelling.start_state),
        letter_ids=letter_ids,
        codes=_codes_by_code_point(lexicon),
        **_term_tables([], np.zeros(0), np.zeros(0)),
    )


def with_terms(language: Language, terms: HypothesisList, lexicon: Lexicon, weights: Mapping[str, float]) -> Language:
    """The tables for a glossary's terms, each of which has its features."""
    codes = [letter_codes(text, lexicon) for text in terms.texts]
    bonuses = terms.scores({"glossary": weights.get("glossary", 0.0), "nonwords": -weights.get("nonwords", 0.0)})
    return language._replace(**_term_tables(codes, bonuses, terms.scores({**weights, "nonwords": 0.0})))


def fusion_of(features: TextFeatures, lexicon: Lexicon, weights: Mapping[str, float], scale: float) -> Fusion:
    """For `relative` weights that are `scale` times those of the tables."""
    return Fusion(
        scale=float(scale),
        ngram=weights.get("ngram", 0.0),
        word=weights.get("words", 0.0),
        unknown=weights.get("unknown", 0.0),
        nonword=weights.get("nonwords", 0.0),
        spelling=weights.get("spelling", 0.0),
        unknown_logprob=features.unknown_logprob,
        history=features.model.start_state,
        end_id=features.model.end_id,
        letter_history=lexicon.spelling.start_state,
    )


def _term_tables(codes: list[bytes], bonuses: Array, scores: Array) -> dict[str, Any]:
    trie = build_trie(codes)
    by_node = np.append(bonuses, 0.0)[trie.values]  # where no term ends, the value is -1
    return {"term_trie": trie, "term_bonus": by_node, "best_term_below": _highest_below(trie, scores)}


def _codes_by_code_point(lexicon: Lexicon) -> Array:
    """`letter_codes` up to the end of the currency signs. Nearly all that follows is letters of other scripts."""
    return np.frombuffer(letter_codes("".join(map(chr, range(_CURRENCY_SIGNS_END))), lexicon), np.uint8)


@kernel
def _spellings(trie: Trie, letters: NgramTables, letter_ids: Array, start: int) -> Array:
    spellings = np.zeros(len(trie.values), SPELLING)
    spellings[ROOT]["history"] = start
    for node in range(len(spellings)):
        for below in range(trie.children[node], trie.children[node + 1]):
            logprob, history = advance(letters, spellings[node]["history"], letter_ids[trie.labels[below]])
            spellings[below]["logprob"], spellings[below]["history"] = logprob, history
    return spellings


@kernel
def _highest_below(trie: Trie, values: Array) -> Array:
    highest = np.empty(len(trie.values), np.float32)
    for node in range(len(highest) - 1, -1, -1):
        highest[node] = values[trie.values[node]] if trie.values[node] >= 0 else -1e9
        for below in range(trie.children[node], trie.children[node + 1]):
            highest[node] = max(highest[node], highest[below])
    return highest
