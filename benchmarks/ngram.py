"""N-gram training, loading and scoring beside KenLM.

    python benchmarks/ngram.py --corpora NLTK_DATA/corpora --kenlm KENLM/build/bin --work DIR

It needs the `kenlm` package, and the programs lmplz and build_binary. The text is some 20 million normalised words from
NLTK's corpora, in several languages; every fiftieth run of 50 lines is held out. DIR needs 10 GB.
"""

import argparse
import html
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import kenlm
from timing import RESCORER, Timing, print_table, time_call, time_command

from rescorer import NgramModel
from rescorer.text.words import normalised_words

PLAIN_CORPORA = (
    "abc",
    "europarl_raw",
    "genesis",
    "gutenberg",
    "inaugural",
    "machado",
    "movie_reviews",
    "reuters",
    "state_union",
    "webtext",
)


def corpus_texts(corpora: Path) -> Iterator[str]:
    def files(name: str, pattern: str = "*") -> Iterator[str]:
        for path in sorted((corpora / name).rglob(pattern)):
            if path.is_file():
                yield path.read_text("utf-8" if name in ("europarl_raw", "framenet_v17") else "latin-1", "replace")

    for name in PLAIN_CORPORA:
        yield from files(name)
    yield from (re.sub(r"/\S+", "", text) for text in files("brown"))
    yield from (". ".join(re.findall(r" \| (.*)", text)) for text in files("wordnet2021", "data.*"))
    yield from (html.unescape(" ".join(re.findall("<text>(.*)</text>", text))) for text in files("framenet_v17", "lu*"))


def write_corpus(corpora: Path, train: Path, test: Path) -> None:
    sentences = (sentence for text in corpus_texts(corpora) for sentence in re.split(r"[.!?]\s", text))
    lines = filter(None, dict.fromkeys(" ".join(normalised_words(sentence)) for sentence in sentences))
    with train.open("w", encoding="utf-8") as kept, test.open("w", encoding="utf-8") as held_out:
        for number, line in enumerate(lines):
            print(line, file=kept if number // 50 % 50 else held_out)


def training_row(order: int, programs: Path, work: Path) -> list[object]:
    """From text to a file that is ready to query, start-up included."""
    text, arpa = work / "train.txt", work / f"{order}.arpa"
    steps = [
        time_command([programs / "lmplz", "-o", order, "-S", "2G", "-T", work, "--text", text, "--arpa", arpa]),
        time_command([programs / "build_binary", "probing", arpa, work / f"{order}.klm"]),
    ]
    peer = Timing(sum(s.wall for s in steps), sum(s.cpu for s in steps), max(s.peak_mb for s in steps))
    command = [*RESCORER, "lm", "train", text, "--order", order, "--temp-dir", work, "-o", work / f"{order}.bin"]
    single, ours = time_command([*command, "--threads", 1]), time_command(command)
    return [order, peer.wall, ours.wall, ours.wall / peer.wall, single.cpu / peer.cpu, peer.peak_mb, ours.peak_mb]


def quality_row(order: int, work: Path, lines: list[str]) -> list[object]:
    theirs, ours = work / f"{order}.klm", work / f"{order}.bin"
    model, result = kenlm.Model(str(theirs)), NgramModel.load(ours).perplexity(lines)
    perplexity = math.pow(10, -sum(map(model.score, lines)) / result.tokens)
    sizes = [path.stat().st_size / 1e6 for path in (theirs, ours)]
    difference = f"{result.perplexity / perplexity - 1:+.5%}"
    return [order, f"{perplexity:.3f}", f"{result.perplexity:.3f}", difference, *sizes]


def load_kenlm(path: Path) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def scoring_row(name: str, their_file: Path, our_file: Path, lines: list[str]) -> list[object]:
    theirs = load_kenlm(their_file)
    ours, single = (NgramModel.load(our_file, threads=threads) for threads in (None, 1))

    def quickest(call: Callable[[], object]) -> Timing:
        return time_call(call, repeats=7)

    peer = quickest(lambda: [theirs.score(line) for line in lines])
    return [
        name,
        sum(line.count(" ") + 1 for line in lines) / peer.wall / 1e6,
        peer.wall / quickest(lambda: ours.score(lines)).wall,
        peer.cpu / quickest(lambda: single.score(lines)).cpu,
        peer.cpu / quickest(lambda: [single.score([line]) for line in lines]).cpu,
    ]


def loading_row(arpa: Path) -> list[object]:
    peer = time_call(lambda: load_kenlm(arpa))
    ours, single = time_call(lambda: NgramModel.load(arpa)), time_call(lambda: NgramModel.load(arpa, threads=1))
    return [arpa.stat().st_size / 1e6, peer.wall, ours.wall, ours.wall / peer.wall, single.cpu / peer.cpu]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpora", type=Path, required=True, help="NLTK's corpora folder")
    parser.add_argument("--kenlm", type=Path, required=True, help="the folder of lmplz and build_binary")
    parser.add_argument("--work", type=Path, required=True, help="for the corpus and the models")
    parser.add_argument("--orders", type=int, nargs="+", default=[3, 5])
    arguments = parser.parse_args()
    work, orders = arguments.work, arguments.orders
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "test.txt").exists():
        write_corpus(arguments.corpora, work / "train.txt", work / "test.txt")
    with (work / "train.txt").open("rb") as text:
        print(f"{sum(line.count(b' ') + 1 for line in text):,} words of training text\n")
        text.seek(0)
        sample = [line.decode() for line in islice(text, 0, None, 50)]
    lines = (work / "test.txt").read_text("utf-8").splitlines()
    NgramModel.train(sample).save(work / "small.arpa")  # this compiles the kernels too
    NgramModel.load(work / "small.arpa").score(lines)

    print_table(
        ["order", "lmplz + build_binary, s", "ours, s", "time ratio", "CPU ratio, one thread", "their MB", "our MB"],
        (training_row(order, arguments.kenlm, work) for order in orders),
    )
    print_table(
        ["order", "lmplz perplexity", "ours", "difference", "probing file, MB", "our file, MB"],
        (quality_row(order, work, lines) for order in orders),
    )
    models = [(f"order {order}", work / f"{order}.klm", work / f"{order}.bin") for order in orders]
    models.append(("order 3, small", work / "small.arpa", work / "small.arpa"))
    print_table(
        ["model", "kenlm, M words/s", "batch speed ratio", "on one thread", "one sentence a call"],
        (scoring_row(*model, lines) for model in models),
    )
    print_table(
        ["ARPA file, MB", "kenlm, s", "ours, s", "time ratio", "CPU ratio, one thread"],
        map(loading_row, (work / "small.arpa", work / f"{orders[0]}.arpa")),
    )


if __name__ == "__main__":
    main()
