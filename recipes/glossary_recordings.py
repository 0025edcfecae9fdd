"""Whole recordings, cut into sentences that each have their own part of the reference."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from recipes.datasets import Record, is_held_out
from rescorer.text.words import normalised_words

CONSULTATIONS = "recordings/consultations"
# Accuracy on drug names is reported for these two, so no fit sees them.
MEASURED_SYSTEMS = ("parakeet-parakeet-tdt-0.6b-v3", "groq-whisper-large-v3")
_FEWEST_WORDS, _MOST_WORDS = 6, 30


def consultations(data: Path, *, held_out: bool) -> list[Record]:
    with gzip.open(data / f"{CONSULTATIONS}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [record for record in map(json.loads, lines) if is_held_out(CONSULTATIONS, record["id"]) == held_out]


def sentences_of(transcript: str, reference: str) -> Iterator[Record]:
    """Cuts fall between two words that were both heard rightly, at a sentence's end if the transcript marks any."""
    heard, said = transcript.split(), reference.split()
    keys = ([" ".join(normalised_words(word)) for word in side] for side in (heard, said))
    heard_from = said_from = 0
    for step in Levenshtein.opcodes(*keys):
        for cut in range(step.src_start + 1, step.src_end) if step.tag == "equal" else ():
            if cut - heard_from >= (_FEWEST_WORDS if heard[cut - 1][-1] in ".?!" else _MOST_WORDS):
                said_cut = step.dest_start + cut - step.src_start
                yield {"text": " ".join(heard[heard_from:cut]), "reference": " ".join(said[said_from:said_cut])}
                heard_from, said_from = cut, said_cut
    yield {"text": " ".join(heard[heard_from:]), "reference": " ".join(said[said_from:])}
