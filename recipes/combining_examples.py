"""Groups of real transcripts, with the errors that each reading of each slot makes."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from recipes.datasets import Record, read_set, third_of
from rescorer.combining.alignment import NO_WORD
from rescorer.combining.features import Lookups
from rescorer.combining.network import Network, in_fixed_order, network_of
from rescorer.combining.spoken import Spoken, spoken
from rescorer.combining.verdicts import lookups_for
from rescorer.lm.ngram import NgramModel

CALLS, CONSULTATIONS = "recordings/calls", "recordings/consultations"
# No fit sees one of these groups of the calls, nor any of these recognisers of the consultations.
MEASURED_GROUPS = {
    CALLS: [
        ("microsoft", "google"),
        ("rev-espnet", "amazon"),
        ("microsoft", "google", "amazon"),
        ("rev-espnet", "speechmatics", "microsoft"),
    ],
    CONSULTATIONS: [
        ("parakeet-parakeet-tdt-0.6b-v2", "cohere-transcribe-03-2026"),
        ("soniox-stt-async-v4", "assemblyai-universal-3-pro-medical", "qwen3-asr-0.6b"),
        ("parakeet-parakeet-tdt-0.6b-v3", "groq-whisper-large-v3", "apple-speechanalyzer"),
    ],
}
GROUP_SIZES = (2, 2, 2, 2, 3, 3, 3, 3, 4, 5)
GROUPS_FOR_EACH_RECORDING = {CALLS: 20, CONSULTATIONS: 100}
SHARE_CUT_SHORT, SHARE_DAMAGED = 0.15, 0.25
# The sets above have few groups in which one recogniser is far better, where it pays to follow that one.
SHARE_IMPROVED = 0.12
READ_SPEECH, READ_SPEECH_TIMES = ("espnet100h-test-clean", "rnnt-test-clean"), 12
FAULTS_IF_DAMAGED = 3
_CONTEXT_COLUMNS = 5


class Example(NamedTuple):
    transcripts: list[Spoken]
    network: Network
    lookups: Lookups
    errors: np.ndarray  # for each reading, beyond the fewest of its slot


def fitted_examples(data: Path, seed: int = 0, share: float = 1, third: int = 0) -> Iterator[Example]:
    generator = random.Random(seed)
    sets = {
        name: [one for one in read_set(data, name) if third_of(one["document"]) != third] for name in MEASURED_GROUPS
    }
    for name, count in GROUPS_FOR_EACH_RECORDING.items():
        strangers = sets[CONSULTATIONS if name == CALLS else CALLS]
        for recording in sets[name]:
            said = {system: spoken(text) for system, text in recording["systems"].items()}
            reference = spoken(recording["reference"])
            for group in _groups(name, recording, round(count * share), generator):
                transcripts = [said[system] for system in group]
                if generator.random() < SHARE_IMPROVED:
                    transcripts[-1] = _improved(transcripts[-1], reference, generator)
                for _ in range(FAULTS_IF_DAMAGED if generator.random() < SHARE_DAMAGED else 0):
                    # Of two, only its subject tells an invented passage from one that the other skipped.
                    elsewhere = generator.choice(strangers + sets[name] * (len(group) > 2))
                    transcripts[0] = _damaged(transcripts[0], elsewhere, generator)
                if generator.random() < SHARE_CUT_SHORT:
                    yield from (example_of(*piece) for piece in _pieces(transcripts, reference, generator))
                else:
                    yield example_of(transcripts, reference)
    for chapter in read_speech(data, READ_SPEECH):
        if chapter["third"] != third:
            example = example_of(list(map(spoken, chapter["systems"].values())), spoken(chapter["reference"]))
            yield from [example] * round(READ_SPEECH_TIMES * share)


def read_speech(data: Path, group: Sequence[str]) -> list[Record]:
    """Each chapter of LibriSpeech that all these recognisers have heard, as one recording."""
    chapters: dict[str, dict[str, str]] = defaultdict(lambda: defaultdict(str))
    for system in group:
        for row in sorted(read_set(data, f"onebest/{system}"), key=lambda row: row["id"]):
            chapter = chapters[row["id"].rpartition("-")[0]]
            chapter[system] += row["text"] + "\n"
            chapter["reference"] += (row["reference"] + "\n") * (system == group[0])
    return [
        {"reference": texts.pop("reference"), "systems": texts, "third": third_of(name.partition("-")[0])}
        for name, texts in chapters.items()
        if len(texts) > len(group)
    ]


def _groups(name: str, recording: Record, count: int, generator: random.Random) -> Iterator[list[str]]:
    systems, measured = set(recording["systems"]), [set(group) for group in MEASURED_GROUPS[name]]
    if name == CONSULTATIONS:
        systems -= set().union(*measured)
    allowed = {
        size: [group for group in combinations(sorted(systems), size) if not any(map(set(group).issuperset, measured))]
        for size in set(GROUP_SIZES)
        if name == CALLS
    }
    for _ in range(count):
        size = generator.choice([size for size in GROUP_SIZES if allowed.get(size, True)])
        yield generator.sample(generator.choice(allowed[size]) if allowed else sorted(systems), size)


def _spliced(parts: Sequence[tuple[Spoken, int, int]]) -> Spoken:
    texts, words, starts, ends, marks = [], [], [], [], []
    size = 0
    for said, begin, stop in parts:
        if begin < min(stop, len(said.words)):
            shift = size - said.starts[begin]
            texts.append(said.text[said.starts[begin] : said.starts[stop] if stop < len(said.starts) else None])
            size += len(texts[-1])
            words += said.words[begin:stop]
            marks += said.marks[begin:stop]
            starts += [start + shift for start in said.starts[begin:stop]]
            ends += [end + shift for end in said.ends[begin:stop]]
    return Spoken("".join(texts), words, starts, ends, marks)


def _damaged(said: Spoken, other: Record, generator: random.Random) -> Spoken:
    """With a passage skipped, looped, or taken from the `other` recording."""
    at, length = generator.randrange(len(said.words)), generator.choice((10, 20, 40, 100))
    before, after = (said, 0, at), (said, at, len(said.words))
    kind = generator.choice(("skipped", "looped", "invented"))
    if kind == "skipped":
        return _spliced([before, (said, at + length, len(said.words))])
    if kind == "looped":
        phrase = generator.randint(1, 12)
        return _spliced([before, *[(said, at, at + phrase)] * (2 + length // phrase), after])
    invented = spoken(other["reference"])
    start = generator.randrange(len(invented.words))
    return _spliced([before, (invented, start, start + length // 2), after])


def _improved(said: Spoken, reference: Spoken, generator: random.Random) -> Spoken:
    """With about half of its errors mended."""
    network, _ = network_of([said, reference])
    agreed = np.flatnonzero(network.columns[:, 0] == network.columns[:, 1])
    cuts, share = (network.places[[0, *agreed[::5], -1]] - network.places[0]).tolist(), generator.uniform(0.3, 0.7)
    sources = (int(generator.random() < share) for _ in cuts)
    parts = zip(sources, cuts, cuts[1:], strict=False)
    return _spliced([((said, reference)[source], begins[source], stops[source]) for source, begins, stops in parts])


def _pieces(
    transcripts: Sequence[Spoken], reference: Spoken, generator: random.Random
) -> Iterator[tuple[list[Spoken], Spoken]]:
    """Short stretches, in which little can be told of habits."""
    everyone = [*transcripts, reference]
    network, _ = network_of(everyone)
    agreed = np.flatnonzero((network.columns == network.columns[:, :1]).all(1))
    cuts = network.places[agreed[:: generator.choice((10, 30, 100))]] - network.places[0]
    for begins, stops in zip(cuts.tolist(), cuts[1:].tolist(), strict=False):
        *heard, said = (_spliced([part]) for part in zip(everyone, begins, stops, strict=True))
        yield heard, said


def example_of(transcripts: Sequence[Spoken], reference: Spoken) -> Example:
    ordered = [transcripts[place] for place in in_fixed_order(transcripts)]
    network, vocabulary = network_of(ordered)
    errors = _reading_errors(network, network_of([*ordered, reference])[0])
    return Example(ordered, network, lookups_for(vocabulary, NgramModel.builtin()), errors)


def _reading_errors(network: Network, with_reference: Network) -> np.ndarray:
    """Each reading is set among the best readings around it, and compared with that stretch of the reference."""
    own_columns = np.flatnonzero((with_reference.columns[:, :-1] != NO_WORD).any(1))
    # The reference's words between two columns go with the later one.
    said_by = with_reference.places[[0, *(own_columns[:-1] + 1), -1], -1].tolist()
    words, said = network.words.tolist(), with_reference.words.tolist()
    best = [[word] if word != NO_WORD else [] for word in network.columns[:, 0].tolist()]
    readings = [words[begin:stop] for _, begin, stop, _ in network.readings.tolist()]
    slots, inside_slot = network.slots.tolist(), [False] * (len(best) + 1)
    for begin, stop, first, last in slots:
        meant = said[said_by[begin] : said_by[stop]]
        nearest = min(readings[first:last], key=lambda reading: Levenshtein.distance(reading, meant))
        best[begin:stop] = [nearest] + [[]] * (stop - begin - 1)
        inside_slot[begin + 1 : stop] = [True] * (stop - begin - 1)
    errors = []
    for begin, stop, first, last in slots:
        left, right = max(begin - _CONTEXT_COLUMNS, 0), min(stop + _CONTEXT_COLUMNS, len(best))
        while inside_slot[left]:
            left += 1
        while inside_slot[right]:
            right -= 1
        before, after = ([word for column in part for word in column] for part in (best[left:begin], best[stop:right]))
        meant = said[said_by[left] : said_by[right]]
        counts = [Levenshtein.distance(before + reading + after, meant) for reading in readings[first:last]]
        errors += [count - min(counts) for count in counts]
    return np.array(errors, np.float32)
