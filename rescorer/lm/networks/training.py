"""Training a small network by truncated back-propagation through time."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import torch

from rescorer.errors import InputError
from rescorer.kernels import Array
from rescorer.lm.building.corpus import Corpus, set_aside
from rescorer.lm.building.spool import Spool
from rescorer.lm.networks.recipe import Progress, Recipe
from rescorer.lm.networks.torch_runtime import device_named, torch_threads
from rescorer.lm.networks.word_model import WordModel
from rescorer.lm.networks.word_network import WordNetwork
from rescorer.lm.tokenization import Tokenization, filled_lines
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN

MAX_TOKENS = 200_000_000
_HELD_OUT_EVERY, _MOST_HELD_OUT = 20, 1000
_SENTENCES_PER_BATCH, _LONGEST_SENTENCE = 24, 512
_FEWEST_BATCHES = 50  # in an epoch; a small corpus gets smaller batches
_RIVALS = 1500  # about this many words compete with the right one, drawn by the root of their frequency
_SINGLETONS_HIDDEN = 0.3  # words seen once stand in for unknown ones, which would otherwise never be seen


def train_network(
    lines: Iterable[str],
    recipe: Recipe,
    *,
    held_out: Iterable[str] | None,
    progress: Callable[[Progress], None] | None,
    device: str | None,
    threads: int | None,
) -> WordModel:
    place, checks = device_named(device), [] if held_out is None else list(filled_lines(held_out))
    if held_out is None:
        lines = set_aside(lines, checks, _HELD_OUT_EVERY, _MOST_HELD_OUT)
    elif not checks:
        raise InputError("the held-out text is empty")
    words, tokens = _read_corpus(lines, recipe)
    counts = np.bincount(tokens, minlength=len(words))
    singletons = (counts == 1) & (np.arange(len(words)) >= len(MARKERS))
    random, report = np.random.default_rng(recipe.seed), progress or (lambda _: None)
    total = recipe.epochs * int(len(tokens) - counts[START])
    with torch.random.fork_rng([]), torch_threads(threads):
        torch.manual_seed(recipe.seed)
        network = WordNetwork(recipe, len(words))
        network.bias.data = torch.tensor(_unigram_logprobs(counts, singletons), dtype=torch.float32)
        chances = (_RIVALS * (network.bias.data / 2).softmax(0)).clamp(max=1).to(place)
        model = WordModel(recipe, words, network.to(place), [], threads)
        optimiser = torch.optim.AdamW(
            network.parameters(), recipe.learning_rate, weight_decay=0.05, fused=place.type in ("cpu", "cuda")
        )
        best = None
        for epoch in range(1, recipe.epochs + 1):
            network.train()
            hidden = singletons & (random.random(len(words)) < _SINGLETONS_HIDDEN)
            for batch in _batches(tokens, random):
                sentences = [np.where(hidden[ids], UNKNOWN, ids) for ids in batch]
                for losses in network.losses(sentences, [0] * len(batch), recipe.bptt, chances):
                    _learn(network, optimiser, losses.sum() / (len(batch) * recipe.bptt))
                report(Progress(epoch, sum(len(ids) - 1 for ids in batch), total))
            network.eval()
            if not network.bias.isfinite().all():
                raise InputError("training diverged; lower the learning rate")
            if checks:
                perplexity, lowest = model.perplexity(checks).known_perplexity, min(model.history, default=math.inf)
                model.history.append(perplexity)
                report(Progress(epoch, 0, total, perplexity))
                if perplexity < lowest:
                    best = copy.deepcopy(network.state_dict())
                if perplexity > 0.97 * lowest:
                    optimiser.param_groups[0]["lr"] /= 2
        if best is not None:
            network.load_state_dict(best)
    return model


def _learn(network: WordNetwork, optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimiser.step()


def _read_corpus(lines: Iterable[str], recipe: Recipe) -> tuple[Sequence[str], Array]:
    """The vocabulary, commonest first, and the ids of all sentences with their markers, end to end."""
    corpus = Corpus(Tokenization.named(recipe.tokens), Spool())
    corpus.add(lines, MAX_TOKENS)
    vocabulary, new_ids, _ = corpus.vocabulary(recipe.max_words, min_count=1)
    [ids] = corpus.runs(MAX_TOKENS + 1, overlap=0)
    return list(vocabulary.words), new_ids[ids]


def _unigram_logprobs(counts: Array, singletons: Array) -> Array:
    """The output layer starts from these, so that training goes into context."""
    expected = counts + 0.5
    expected[UNKNOWN] += _SINGLETONS_HIDDEN * singletons.sum()
    expected[START] = 1e-9
    return np.asarray(np.log(expected / expected.sum()))


def _batches(tokens: Array, random: np.random.Generator) -> Iterator[list[Array]]:
    """Sentences in a new order. A very long one is fed in pieces that overlap by a token."""
    ends = np.flatnonzero(tokens == END)
    pieces = np.array(
        [
            (begin, min(begin + _LONGEST_SENTENCE, end) + 1)
            for start, end in zip([0, *(ends[:-1] + 1).tolist()], ends.tolist(), strict=True)
            for begin in range(start, end, _LONGEST_SENTENCE)
        ]
    )
    # Like lengths go together, which wastes less on padding, but only roughly, or a batch would teach one length.
    pieces = pieces[np.argsort((pieces[:, 1] - pieces[:, 0]) * random.lognormal(0, 0.4, len(pieces)))]
    size = min(max(len(pieces) // _FEWEST_BATCHES, 1), _SENTENCES_PER_BATCH)
    for first in random.permutation(range(0, len(pieces), size)):
        yield [tokens[begin:end] for begin, end in pieces[first : first + size]]
