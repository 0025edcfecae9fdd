"""Live captions against correcting the whole text: drug names missed or invented, words held back, and time.

    python benchmarks/live.py --data DIR [--systems NAME ...] [--fast]

Each consultation is fed a word at a time, with the list of drugs as the glossary.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from timing import argument_parser, print_table, read_jsonl

import rescorer
from rescorer.text.words import normalised_words

SYSTEMS = ("parakeet-parakeet-tdt-0.6b-v3", "groq-whisper-large-v3", "openai-whisper-1", "qwen3-asr-0.6b")


def term_errors(texts: Sequence[str], references: Sequence[str], terms: Sequence[str]) -> int:
    pattern = re.compile(r"\b(?:{})(?!\S)".format("|".join(" ".join(normalised_words(term)) for term in terms)))
    errors = 0
    for pair in zip(texts, references, strict=True):
        found, wanted = (Counter(pattern.findall(" ".join(normalised_words(text)))) for text in pair)
        errors += (found - wanted).total() + (wanted - found).total()
    return errors


def fed_by_word(corrector: rescorer.Corrector, text: str, held: list[int], seconds: list[float]) -> Iterator[str]:
    live = corrector.live()
    for piece in re.findall(r"\s*\S+", text):
        started = time.process_time()
        yield live.feed(piece)
        seconds.append(time.process_time() - started)
        held.append(len(live.pending.split()))
    yield live.finish()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--fast", action="store_true")
    arguments = parser.parse_args()
    recordings = read_jsonl(arguments.data / "recordings/consultations.jsonl")
    terms = (arguments.data / "vocabulary/drugs.txt").read_text(encoding="utf-8").splitlines()
    corrector = rescorer.Corrector(arguments.fast, "speech", terms, glossary_only=not arguments.fast, threads=1)
    references = [recording["reference"] for recording in recordings]

    def row(system: str) -> list[object]:
        texts, held, seconds = [recording["systems"][system] for recording in recordings], [], []
        whole = [result.text for result in corrector.correct_batch(texts)]
        live = ["".join(fed_by_word(corrector, text, held, seconds)) for text in texts]
        before, after, streamed = (term_errors(version, references, terms) for version in (texts, whole, live))
        kept = (before - streamed) / max(before - after, 1)
        times = 1000 * np.mean(seconds), 1000 * np.quantile(seconds, 0.99)
        return [system, before, after, streamed, kept, float(np.mean(held)), max(held), *times]

    header = ["system", "term errors", "whole", "live", "gain kept", "mean held", "most held"]
    print_table([*header, "CPU a word (ms)", "99% of feeds within (ms)"], map(row, arguments.systems))


if __name__ == "__main__":
    main()
