"""Writing ARPA files."""

from functools import partial

import numpy as np

from rescorer.files import PathArg, open_output
from rescorer.kernels import Array
from rescorer.lm.arpa.entries import format_entries
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.lookup import WORD_BITS
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import NEWLINE, Vocabulary
from rescorer.threads import map_in_order

_BATCH = 1 << 16


def write_arpa(
    path: PathArg,
    vocabulary: Vocabulary,
    unpacked: UnpackedModel,
    tokenization: Tokenization,
    smoothing: str | None,
    threads: int | None,
) -> None:
    """N-grams are grouped by context, in the order of the unigrams, as some tools require."""
    starts = np.concatenate(([0], np.flatnonzero(vocabulary.text == NEWLINE) + 1))
    counts = [len(level) for level in unpacked.logprobs] + [0] * (unpacked.order == 1)  # KenLM insists on bigrams

    def lines(depth: int, numbers: Array) -> Array:
        values = unpacked.logprobs[depth][numbers], unpacked.backoffs[depth][numbers]
        return format_entries(vocabulary.text, starts, unpacked.rows(depth, numbers), *values)

    with open_output(path) as stream:
        if tokenization is not Tokenization.WHITESPACE or smoothing == "stupid-backoff":
            stream.write(f"# rescorer 1 tokens={tokenization} smoothing={smoothing or 'unknown'}\n".encode())
        stream.write(("\\data\\\n" + "".join(f"ngram {n}={count}\n" for n, count in enumerate(counts, 1))).encode())
        ranks = last_words = ordered = unpacked.first_words[0]
        for depth, count in enumerate(counts):
            stream.write(f"\n\\{depth + 1}-grams:\n".encode())
            if depth and count:
                last_words = last_words[unpacked.suffixes[depth]]
                ordered = np.argsort(ranks[unpacked.prefixes[depth]].astype(np.int64) << WORD_BITS | last_words)
                ranks = np.empty(count, np.int32)
                ranks[ordered] = np.arange(count)
            batches = (ordered[start : start + _BATCH] for start in range(0, count, _BATCH))
            for block in map_in_order(partial(lines, depth), batches, threads):
                stream.write(block.data)
        stream.write(b"\n\\end\\\n")
