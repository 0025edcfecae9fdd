"""Reading the binary trigram model of PocketSphinx.

Its trie is reversed (children are earlier words), its records are bit-packed, and its logs are to base 1.0001.
"""

import math
from pathlib import Path

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.ngram import NgramModel
from rescorer.lm.vocabulary import START, UNKNOWN, Vocabulary

_MAGIC = b"Trie Language Model\x03"
_UNIGRAM = np.dtype([("logprob", "<f4"), ("backoff", "<f4"), ("first_child", "<u4")])
_TO_NATURAL = math.log(1.0001)


def read_sphinx_trigram(path: Path) -> NgramModel:
    content = path.read_bytes()
    if not content.startswith(_MAGIC):
        raise ValueError(f"{path} is not a PocketSphinx trigram")
    words, bigrams, trigrams = np.frombuffer(content, "<u4", 3, len(_MAGIC)).tolist()
    offset = len(_MAGIC) + 16
    codebooks = np.frombuffer(content, "<f4", 3 << 16, offset).reshape(3, -1) * _TO_NATURAL
    unigrams = np.frombuffer(content, _UNIGRAM, words + 1, offset := offset + (12 << 16))
    offset += unigrams.nbytes
    widths = [words.bit_length(), 16, 16, trigrams.bit_length()]
    (earlier, backoffs, logprobs, children), offset = _unpack(content, offset, bigrams + 1, widths)
    (earliest, top_logprobs), offset = _unpack(content, offset, trigrams + 1, widths[:2])
    spellings = content[offset + 4 :].decode().split("\0")[:words]

    vocabulary = Vocabulary.of(spellings)
    ids, unpacked = vocabulary.ids(spellings), UnpackedModel(len(vocabulary), 3)
    unpacked.logprobs[0][ids] = unigrams["logprob"][:-1] * _TO_NATURAL
    unpacked.backoffs[0][ids] = unigrams["backoff"][:-1] * _TO_NATURAL
    unpacked.logprobs[0][[UNKNOWN, START]] = -np.inf
    # The header claims a few more bigrams than there are.
    bigrams, trigrams = int(unigrams["first_child"][-1]), int(children[unigrams["first_child"][-1]])
    pairs = unpacked.add(1, np.repeat(ids, np.diff(unigrams["first_child"])), ids[earlier[:bigrams]])
    unpacked.logprobs[1][pairs] = codebooks[0][logprobs[:bigrams]]
    unpacked.backoffs[1][pairs] = codebooks[1][backoffs[:bigrams]]
    triples = unpacked.add(2, np.repeat(pairs, np.diff(children[: bigrams + 1])), ids[earliest[:trigrams]])
    unpacked.logprobs[2][triples] = codebooks[2][top_logprobs[:trigrams]]
    unpacked.fill(unpacked.logprobs, unpacked.backoffs)
    return NgramModel(vocabulary, *unpacked.pack(), "words")


def _unpack(content: bytes, offset: int, records: int, widths: list[int]) -> tuple[list[Array], int]:
    """The fields of some bit-packed records, and the offset after them."""
    size = (records * sum(widths) + 7) // 8 + 8
    eights = np.ndarray((size - 7,), "<i8", content, offset, (1,))
    fields, bits = [], np.arange(records) * sum(widths)
    for width in widths:
        fields.append(eights[bits >> 3] >> (bits & 7) & ((1 << width) - 1))
        bits += width
    return fields, offset + size
