"""What a profile gains, and how long learning takes.

    python benchmarks/learning.py --data DIR [--only corrections documents harm typos] [--systems NAME ...]

corrections: learn from the earlier half of some recordings, and correct the later half.
documents:   the first third of each earnings call stands in for its script, and the rest is corrected.
harm:        learn from a passage of right text, and count the profile's edits in what follows it.
typos:       real misspellings are put into technical prose, which is then learned from.
"""

import argparse
import gzip
import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rapidfuzz.distance import Levenshtein
from timing import argument_parser, print_table, read_jsonl, time_call

import rescorer
from rescorer.text.words import normalised_words

CORRECTED = {
    "consultations": (
        *("parakeet-parakeet-tdt-0.6b-v3", "groq-whisper-large-v3", "deepgram-nova-3-medical"),
        "elevenlabs-scribe_v2",
    ),
    "calls": ("microsoft", "amazon"),
}
SCRIPTED = ("microsoft", "amazon", "google", "speechmatics", "rev-kaldi", "rev-espnet")
RIGHT_TEXTS = ("spelling/clean_pud", "spelling/clean_cweb", "text/python")
PASSAGES, PASSAGE = 5, 3_000
PLANTED, SPOILT_CHARACTERS = 1_000, 2_000_000

speech_corrector = partial(rescorer.Corrector, fast=True, source="speech")


def error_rate(texts: Sequence[object], references: Sequence[str]) -> float:
    pairs = [
        (normalised_words(str(text)), normalised_words(said)) for text, said in zip(texts, references, strict=True)
    ]
    return 100 * sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(said) for _, said in pairs)


def mended_and_broken(results: Sequence[rescorer.Correction], references: Sequence[str]) -> tuple[int, int]:
    def right_words(text: str, said: str) -> set[int]:
        blocks = Levenshtein.editops(normalised_words(said), normalised_words(text)).as_matching_blocks()
        return {place for block in blocks for place in range(block.a, block.a + block.size)}

    both = zip(results, references, strict=True)
    pairs = [(right_words(result.original, said), right_words(result.text, said)) for result, said in both]
    return sum(len(new - old) for old, new in pairs), sum(len(old - new) for old, new in pairs)


def from_corrections(recordings: list[dict[str, Any]], system: str) -> list[object]:
    pairs = [(recording["systems"][system], recording["reference"]) for recording in recordings]
    earlier, (texts, references) = pairs[: len(pairs) // 2], zip(*pairs[len(pairs) // 2 :], strict=True)
    started = time.process_time()
    taught = speech_corrector(profile=rescorer.learn(corrections=earlier))
    speed = sum(len(text.split()) for text, _ in earlier) / (time.process_time() - started)
    results = taught.correct_batch(texts)
    rates = [error_rate(version, references) for version in (texts, speech_corrector().correct_batch(texts), results)]
    plain, slower = (time_call(partial(own.correct_batch, texts), 2).cpu for own in (speech_corrector(), taught))
    return [system, *rates, rates[2] / rates[0], *mended_and_broken(results, references), speed, slower / plain]


def script_and_rest(call: dict[str, Any], system: str) -> tuple[str, str, str]:
    """The script; then what was heard and what was said after it."""
    said, heard = call["reference"].split(), call["systems"][system].split()
    plain = ([" ".join(normalised_words(word)) for word in side] for side in (said, heard))
    blocks = Levenshtein.editops(*plain).as_matching_blocks()
    block = next(block for block in blocks if block.a + block.size > len(said) // 3)
    further = max(len(said) // 3 - block.a, 0)
    return (
        " ".join(said[: block.a + further]),
        " ".join(heard[block.b + further :]),
        " ".join(said[block.a + further :]),
    )


def from_documents(calls: list[dict[str, Any]], system: str) -> list[object]:
    calls_with = Counter(word for call in calls for word in set(normalised_words(call["reference"])))
    errors, results, references = Counter(), [], []
    for call in calls:
        script, text, reference = script_and_rest(call, system)
        result = speech_corrector(profile=rescorer.learn(documents=[script])).correct(text)
        own = {word for word in normalised_words(script) if calls_with[word] == 1 and word.isalpha()}
        wanted = Counter(word for word in normalised_words(reference) if word in own)
        for name, version in (("before", text), ("after", result.text)):
            found = Counter(word for word in normalised_words(version) if word in own)
            errors[name] += (found - wanted).total() + (wanted - found).total()
        results.append(result)
        references.append(reference)
    rates = error_rate([result.original for result in results], references), error_rate(results, references)
    return [
        system,
        *errors.values(),
        errors["after"] / errors["before"],
        *mended_and_broken(results, references),
        *rates,
    ]


def on_right_text(arguments: argparse.Namespace) -> Iterator[list[object]]:
    for name in RIGHT_TEXTS:
        words = " ".join(record["text"] for record in read_jsonl(arguments.data / f"{name}.jsonl")).split(" ")
        for size in (100, PASSAGE):
            edits = 0
            for start in range(0, PASSAGES * (step := (len(words) - 2 * PASSAGE) // PASSAGES), step):
                profile = rescorer.learn(documents=[" ".join(words[start : start + size])])
                text = " ".join(words[start + size : start + size + PASSAGE])
                edits += len(speech_corrector(profile=profile, glossary_only=True).correct(text).edits)
            yield [name, size, 1000 * edits / (PASSAGES * PASSAGE)]


def with_typos(arguments: argparse.Namespace) -> Iterator[list[object]]:
    text = "\n".join(record["text"] for record in read_jsonl(arguments.data / "text/kubernetes.jsonl"))[
        :SPOILT_CHARACTERS
    ]
    clean, chance = rescorer.learn(documents=[text]), random.Random(0)
    with gzip.open(arguments.data / "pairs/codespell.tsv.gz", "rt", encoding="utf-8") as lines:
        typos = {word: typo for typo, word, _ in (line.split("\t") for line in lines) if typo.isalpha()}
    pieces = re.split(r"(\s+)", text)
    present = set(normalised_words(text))
    places = {piece: place for place, piece in enumerate(pieces) if typos.get(piece, piece) not in present}
    chosen = chance.sample(sorted(word for word in places if word in typos), PLANTED)
    for times in (1, 3):
        wanted = Counter(dict.fromkeys(chosen, times))
        spoilt = []
        for piece in pieces:
            spoilt.append(typos[piece] if wanted[piece] > 0 else piece)
            wanted[piece] -= piece in wanted
        started = time.process_time()
        profile = rescorer.learn(documents=["".join(spoilt)])
        speed = len(pieces) / 2 / (time.process_time() - started)
        learned = {word.lower() for word in (*profile.names, *profile.jargon)} & {typos[word] for word in chosen}
        yield [times, PLANTED, len(learned), len(clean.names) + len(clean.jargon), speed]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["corrections", "documents", "harm", "typos"])
    parser.add_argument("--systems", nargs="+")
    arguments = parser.parse_args()
    sets = {name: read_jsonl(arguments.data / f"recordings/{name}.jsonl") for name in CORRECTED}

    def chosen(name: str, usual: Sequence[str]) -> list[str]:
        return [system for system in arguments.systems or usual if system in sets[name][0]["systems"]]

    if "corrections" in arguments.only:
        header = ["system", "WER", "fast", "with profile", "ratio", "mended", "broken", "learned words/s", "slowdown"]
        print_table(header, (from_corrections(sets[name], s) for name in sets for s in chosen(name, CORRECTED[name])))
    if "documents" in arguments.only:
        header = ["system", "errors on its words", "after", "ratio", "mended", "broken", "WER", "after"]
        print_table(header, (from_documents(sets["calls"], system) for system in chosen("calls", SCRIPTED)))
    if "harm" in arguments.only:
        print_table(["text", "words learned from", "edits per 1,000 words"], on_right_text(arguments))
    if "typos" in arguments.only:
        print_table(["uses of each, at most", "typos", "learned", "real terms", "words/s"], with_typos(arguments))


if __name__ == "__main__":
    main()
