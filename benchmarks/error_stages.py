"""Which stage of correction loses each error that remains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from recipes.datasets import Record
from recipes.outcomes import outcomes
from rescorer import Corrector
from rescorer.judging.choice import choose
from rescorer.lexicon.language import english
from rescorer.spelling.first_pass import first_pass
from rescorer.spelling.judges import HARMFUL, RIGHT
from rescorer.spelling.records import Effort
from rescorer.text.hints import NO_HINTS
from rescorer.text.words import normalised_words

STAGES = ("in the input", "fixed", "no candidate", "pruned", "not sent to the neural pass", "outranked", "added")
UNPRUNED = Effort(slack=30.0, margin=12.0, ceiling=28.0, reach=12.0, lowest_odds=-100.0)


def wrong_places(words: Sequence[str], reference: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Each run of words that differs from the reference: its start and end in both."""
    start = first = 0
    for block in Levenshtein.opcodes(words, reference).as_matching_blocks():
        if (start, first) != (block.a, block.b):
            yield start, block.a, first, block.b
        start, first = block.a + block.size, block.b + block.size


def lost_at(corrector: Corrector, records: Sequence[Record]) -> list[int]:
    """Word errors by STAGES. A wrong word counts for the furthest stage that a right edit of it reached."""
    texts, references = [record["text"] for record in records], [record["reference"] for record in records]
    pipeline = replace(corrector.pipeline(), least_odds=-np.inf)
    batch = pipeline.batch(texts, [NO_HINTS] * len(texts))
    judged, wide, block = pipeline.judge(batch), first_pass(english(), batch, UNPRUNED).proposals, batch.tokenized
    proposals, gains = judged.proposals, judged.proposals.rows["neural_gain"]
    labels = outcomes(proposals, texts, references)
    chosen = np.isin(np.arange(len(labels)), choose(proposals.rows, judged.verdicts.margin))
    stage_of = np.full(len(block.tokens), "no candidate", object)
    for stage, source, rows in (
        ("pruned", wide, outcomes(wide, texts, references) == RIGHT),
        ("not sent to the neural pass", proposals, labels == RIGHT),
        ("outranked", proposals, (labels == RIGHT) & (gains != 0)),
        ("fixed", proposals, (labels == RIGHT) & chosen),
    ):
        for number, start, end in source.rows[rows][["text", "start", "end"]].tolist():
            first, stop = block.tokens["start"].searchsorted(block.text_offsets[number] + [start, end])
            stage_of[first:stop] = stage
    tally = Counter(added=int((chosen & (labels == HARMFUL)).sum()))
    for number, text in enumerate(texts):
        first, offset = block.text_tokens[number], block.text_offsets[number]
        tokens = block.tokens[first : block.text_tokens[number + 1]]
        owners = [
            (word, index)
            for index, token in enumerate(tokens, first)
            for word in normalised_words(text[token["start"] - offset : token["end"] - offset])
        ]
        for start, end, begin, stop in wrong_places([word for word, _ in owners], normalised_words(references[number])):
            stages = [stage_of[index] for _, index in owners[start:end]] or ["no candidate"]
            tally.update((stages * max(1, stop - begin))[: max(end - start, stop - begin)])
            tally["in the input"] += max(end - start, stop - begin)
    return [tally[stage] for stage in STAGES]
