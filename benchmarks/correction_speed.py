"""Correction speed and memory, beside symspellpy in the same run."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from checkers import load_symspell
from symspellpy import Verbosity
from timing import RESCORER, argument_parser, print_table, read_jsonl, time_call, time_command

from rescorer import Corrector
from rescorer.threads import thread_count

SETS = {
    "web text": ["ewt_natural"],
    "edited prose": ["clean_cweb", "clean_pud"],
    "a typo in each sentence": ["ewt_typos", "pep_typos"],
}
SENTENCE = "The weathr turned bad by noon."
COMPOUND_SAMPLE = 400
RECOGNISER = "parakeet-parakeet-tdt-0.6b-v3"
symspell = load_symspell(bigrams=True)


def look_up(texts: Sequence[str]) -> None:
    for text in texts:
        for word in re.findall(r"[a-z']+", text.lower()):
            symspell.lookup(word, Verbosity.TOP, 2)


def compound(texts: Sequence[str]) -> None:
    for text in texts:
        symspell.lookup_compound(text, 2)


def rate(work, texts: Sequence[str], repeats: int = 5) -> float:
    """Words a second."""
    work([text[:200] for text in texts[:20]])
    return sum(len(text.split()) for text in texts) / time_call(lambda: work(texts), repeats).wall


def batch_rows(sets: dict[str, list[str]]):
    cores = thread_count()
    with ProcessPoolExecutor(cores) as pool:

        def look_up_on_all(texts: Sequence[str]) -> None:
            list(pool.map(look_up, [texts[part::cores] for part in range(cores)]))

        for name, texts in sets.items():
            one, every = (rate(Corrector(fast=True, threads=threads).correct_batch, texts) for threads in (1, None))
            words, phrases = rate(look_up, texts), rate(compound, texts[:COMPOUND_SAMPLE], 1)
            yield (
                name,
                every,
                every / words,
                one / words,
                every / rate(look_up_on_all, texts),
                every / phrases,
                one / phrases,
            )


def call_rows(texts: list[str]):
    fast, short = Corrector(fast=True), [text for text in texts if 5 <= len(text.split()) <= 20]
    own = rate(lambda some: [fast.correct(text) for text in some], short)
    yield "`fast`, one short sentence a call", own, own / rate(compound, short, 1), None
    peer = rate(compound, texts, 1)
    every, one = (
        rate(Corrector(threads=threads).correct_batch, some, 1) for threads, some in ((None, texts), (1, texts[::3]))
    )
    yield "two passes, web text", every, every / peer, one / peer


def speech_row(data: Path):
    records = read_jsonl(data / "recordings/consultations.jsonl")[::3]
    texts = [record["systems"][RECOGNISER] for record in records]
    peer = rate(compound, [sentence for text in texts[::2] for sentence in text.split(". ")], 1)
    every, one = (
        rate(Corrector(source="speech", threads=threads).correct_batch, some, 1)
        for threads, some in ((None, texts), (1, texts[::3]))
    )
    return "two passes, Parakeet's consultations", every, every / peer, one / peer


def command_rows(texts: list[str]):
    loading = time_command(
        [
            sys.executable,
            "-c",
            f"import sys; sys.path[0] = {str(Path(__file__).parent)!r}; import checkers; checkers.load_symspell()",
        ],
        3,
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "text.txt").write_text("\n".join(texts), encoding="utf-8")
        fresh = {**os.environ, "NUMBA_CACHE_DIR": folder}
        for name, arguments, repeats, env in (
            ("`--fast`, one sentence", ["--fast", SENTENCE], 3, None),
            ("the same, on the first run after installing", ["--fast", SENTENCE], 1, fresh),
            ("`--fast`, the web text as a file", ["--fast", "-i", f"{folder}/text.txt"], 3, None),
            ("two passes, one sentence", [SENTENCE], 2, None),
            ("two passes, the web text as a file", ["-i", f"{folder}/text.txt"], 1, None),
        ):
            timing = time_command([*RESCORER, "correct", *arguments], repeats, env)
            yield name, timing.wall, timing.wall / loading.wall, timing.peak_mb


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    sets = {
        name: list(
            dict.fromkeys(record["text"] for part in parts for record in read_jsonl(data / f"spelling/{part}.jsonl"))
        )
        for name, parts in SETS.items()
    }
    header = [
        "`fast` batch",
        "words/s",
        "x `lookup`",
        "on one thread",
        "x `lookup` on all cores",
        "x `lookup_compound`",
        "on one thread",
    ]
    print_table(header, batch_rows(sets))
    print_table(
        ["other ways", "words/s", "x `lookup_compound`", "on one thread"],
        [*call_rows(sets["web text"]), speech_row(data)],
    )
    print_table(["command", "seconds", "x symspellpy's start", "peak MB"], command_rows(sets["web text"]))


if __name__ == "__main__":
    main()
