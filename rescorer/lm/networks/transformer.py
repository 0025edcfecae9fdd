"""Running a transformer over a token trie: matrix products on ONNX Runtime, attention in a kernel between them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import pairwise, product
from typing import Any, TypeAlias

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.networks.architecture import Architecture
from rescorer.lm.networks.attention import attend, rotate
from rescorer.lm.networks.sessions import cache_folder, kept, open_session
from rescorer.lm.networks.token_trie import TokenTrie
from rescorer.threads import thread_count

_MOST_ROWS, _FEWEST_ROWS = 96, 6  # in one job: few enough to stay in the CPU's cache, enough to repay reading weights
_TOKENS_PER_HEAD = 4096

RunAll: TypeAlias = Callable[[Callable[[Any], None], Sequence[Any]], None]


class Transformer:
    """Every trie has one root, the start marker. No state is held between calls, and no thread outlives one."""

    def __init__(self, model: Architecture, precision: str) -> None:
        self.model = model
        self._runs = [slice(first, first + _TOKENS_PER_HEAD) for first in range(0, model.vocabulary, _TOKENS_PER_HEAD)]
        folder = cache_folder(model, precision)

        def session(name: str, part: int | slice) -> Any:
            return open_session(kept(folder / name, partial(self._build, part, precision == "int8")))

        root = kept(folder / "root", self._run_root)
        self._root_hidden = root[None, : model.width]
        self._root_heads = root[model.width :].reshape(model.layers, 1, -1, model.head_size)
        self._layers = [session(f"layer-{layer}", layer) for layer in range(model.layers + 1)]
        self._heads = [session(f"head-{run.start}", run) for run in self._runs]

    def logprobs(self, trie: TokenTrie, nodes: Array, tokens: Array, threads: int | None) -> Array:
        """The log probability that each of `tokens` follows the matching one of `nodes`."""
        asked, rows = np.unique(nodes, return_inverse=True)
        logits, totals = np.empty(len(nodes)), np.empty((len(self._heads), len(asked)))
        heads, columns = np.divmod(tokens, _TOKENS_PER_HEAD)

        def score(job: tuple[int, slice]) -> None:
            head, share = job
            block, totals[head, share] = self._heads[head].run(None, {"hidden": hidden[share]})
            wanted = np.flatnonzero((heads == head) & (rows >= share.start) & (rows < share.stop))
            logits[wanted] = block[rows[wanted] - share.start, columns[wanted]]

        with _team(threads) as run_all:
            hidden = self._hidden_states(trie, None, run_all, threads)[asked]
            run_all(score, list(product(range(len(self._heads)), _shares(len(asked), 1))))
        return np.asarray(logits - np.logaddexp.reduce(totals)[rows])

    def distributions(self, trie: TokenTrie, nodes: Array, past: list[Array], threads: int | None) -> Array:
        """Log probabilities (nodes, vocabulary) after nodes that are new since the last call with this `past`."""
        logits, totals = np.empty((len(nodes), self.model.vocabulary)), np.empty((len(self._heads), len(nodes)))

        def score(head: int) -> None:
            logits[:, self._runs[head]], totals[head] = self._heads[head].run(None, {"hidden": hidden})

        with _team(threads) as run_all:
            hidden = self._hidden_states(trie, past, run_all, threads)[nodes - len(trie)]
            run_all(score, range(len(self._heads)))
        return np.asarray(logits - np.logaddexp.reduce(totals)[:, None])

    def _hidden_states(self, trie: TokenTrie, past: list[Array] | None, run_all: RunAll, threads: int | None) -> Array:
        """The last hidden state of the root, then of each node that `past`, a record of all layers' heads, lacks."""
        model, earlier = self.model, list(past or self._root_heads)
        known = len(earlier[0])
        if known == len(trie):
            return self._root_hidden
        parents, depths = np.array(trie.parents), np.array(trie.depths[known:])
        hidden = model.embed(np.array(trie.tokens[known:]), depths)
        angles = depths[:, None] * model.frequencies
        cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        lanes, shape = (0,) * model.head_size, (len(trie), model.heads + 2 * model.key_heads, model.head_size)

        def advance(layer: int, before: Array, after: Array, share: slice) -> None:
            begin, end = known + share.start, known + share.stop
            inputs = {"hidden": hidden[share]}
            if layer > 0:
                inputs["attended"] = attend(before, parents, begin, end, model.heads, lanes).reshape(end - begin, -1)
            hidden[share], *heads = self._layers[layer].run(None, inputs)
            if heads:
                after[begin:end] = heads[0].reshape(-1, *shape[1:])
                rotate(after[begin:end], model.heads + model.key_heads, cosines[share], sines[share])

        shares = _shares(len(hidden), thread_count(threads))
        before, after = np.empty(shape, np.float32), np.empty(shape, np.float32)
        for layer in range(model.layers + 1):
            if past is not None:
                after = np.empty(shape, np.float32)
            if layer < model.layers:
                after[:known] = earlier[layer]
                earlier[layer] = after
            run_all(partial(advance, layer, before, after), shares)
            before, after = after, before
        if past is not None:
            past[:] = earlier
        return np.vstack([self._root_hidden, hidden])

    def _run_root(self) -> Array:
        """The start marker's last hidden state and all its heads, end to end, in float32 at any precision.

        Some of its channels grow a thousandfold and then cancel, which int8 cannot follow.
        """
        model, record = self.model, []
        inputs = {"hidden": model.embed(np.array([model.start_id]), np.array([0]))}
        for layer in range(model.layers + 1):
            inputs["hidden"], *heads = open_session(self._build(layer, int8=False)).run(None, inputs)
            if heads:  # with only itself to attend to, it reads its own values
                values = heads[0].reshape(-1, model.head_size)[-model.key_heads :]
                inputs["attended"] = values.repeat(model.heads // model.key_heads, axis=0).reshape(1, -1)
                record += heads
        return np.hstack([inputs["hidden"], *record]).ravel()

    def _build(self, part: int | slice, int8: bool) -> Array:
        from rescorer.lm.networks.graphs import head_graph, layer_graph  # onnx is slow to import, and seldom needed

        graph = layer_graph(self.model, part, int8) if isinstance(part, int) else head_graph(self.model, part, int8)
        self.model.checkpoint.release_pages()
        return np.frombuffer(graph, np.uint8)


def _shares(rows: int, threads: int) -> list[slice]:
    """Equal runs of rows, the same number of them for each thread."""
    count = min(-(-rows // (_MOST_ROWS * threads)) * threads, max(rows // _FEWEST_ROWS, 1))
    return [slice(begin, end) for begin, end in pairwise(rows * share // count for share in range(count + 1))]


@contextmanager
def _team(threads: int | None) -> Iterator[RunAll]:
    """Threads that stay for the many short rounds of one call. The caller's own thread is one of them."""
    count = thread_count(threads)
    with ThreadPoolExecutor(max(count - 1, 1)) as pool:

        def run_all(work: Callable[[Any], None], jobs: Sequence[Any]) -> None:
            waiting = iter(jobs)

            def take_jobs() -> None:
                for job in waiting:
                    work(job)

            others = [pool.submit(take_jobs) for _ in range(min(count, len(jobs)) - 1)]
            take_jobs()
            for other in others:
                if not other.cancel():
                    other.result()

        yield run_all
