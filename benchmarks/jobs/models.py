"""Training, scoring with and sampling from language models."""

from functools import partial

import rescorer
from jobs.bench import Bench, Ways, each, words_in


def train(bench: Bench, count: int) -> Ways:
    texts = bench.texts(count)
    command = ["lm", "train", *bench.flags(output=bench.folder / "lm.bin"), bench.write(f"{count}", "\n".join(texts))]
    return Ways(words_in(texts), None, partial(rescorer.NgramModel.train, texts, threads=bench.threads), command)


def score(bench: Bench, count: int, neural: str | None = None) -> Ways:
    model = bench.tool(rescorer.NeuralModel.load, neural) if neural else rescorer.NgramModel.builtin()
    texts = bench.texts(count)
    command = ["lm", "score", *bench.flags(neural=neural), "-i", bench.write(f"{count}", "\n".join(texts))]
    single = each(lambda text: model.score([text]), texts)
    return Ways(words_in(texts), single, partial(model.score, texts), command)


def generate(bench: Bench, count: int) -> Ways:
    sample = partial(rescorer.generate, rescorer.NgramModel.builtin(), "the", max_tokens=10)
    command = ["lm", "generate", "the", "--max-tokens=10", "--seed=0", f"--count={count}"]
    return Ways(10 * count, each(lambda seed: sample(seed=seed), list(range(count))), None, command)
