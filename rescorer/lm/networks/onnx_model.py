"""Llama- and GPT-2-family models on ONNX Runtime."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from rescorer.errors import ModelError
from rescorer.kernels import Array
from rescorer.lm.networks.architecture import Architecture
from rescorer.lm.networks.causal import CausalModel, Predictor, Window
from rescorer.lm.networks.pretrained import Request
from rescorer.lm.networks.sessions import cache_folder
from rescorer.lm.networks.subwords import Subwords
from rescorer.lm.networks.token_trie import TokenTrie
from rescorer.lm.networks.transformer import Transformer
from rescorer.lm.protocol import Scores
from rescorer.threads import lock_across_forks

_NODES_PER_PASS = 2048
_TARGETS_PER_PASS = 50_000
_KEPT_MODELS = 2


class OnnxModel(CausalModel):
    def __init__(self, request: Request, model: Architecture, tokenizer: Path) -> None:
        subwords, self._transformer = _shared_parts(model, request.precision, tokenizer)
        super().__init__(request, subwords, model.vocabulary, model.positions)
        self.start_id, self.end_id = model.start_id, model.end_id

    def _window_scores(self, windows: Iterable[Window], threads: int | None) -> Iterator[Scores]:
        waiting = iter(windows)
        while True:
            trie = TokenTrie()
            nodes: list[int] = []
            targets: list[int] = []
            ends = []
            for window in waiting:
                nodes += trie.add(window.inputs)[-len(window.targets) :]
                targets += window.targets
                ends.append(len(nodes))
                if len(trie) >= _NODES_PER_PASS or len(nodes) >= _TARGETS_PER_PASS:
                    break
            if not ends:
                return
            scores = self._transformer.logprobs(trie, np.array(nodes), np.array(targets), threads)
            if not np.isfinite(scores).all():
                raise ModelError(f"{self.name}: the model gives NaN; its weights are damaged")
            yield from np.split(scores, ends[:-1])

    def _predictor(self) -> Predictor:
        trie, past = TokenTrie(), list[Array]()

        def predict(inputs: list[list[int]]) -> Array:
            nonlocal trie
            if len(trie) > _NODES_PER_PASS or any(tokens in trie for tokens in inputs):
                trie = TokenTrie()
                past.clear()
            nodes = np.array([trie.add(tokens)[-1] for tokens in inputs])
            return self._transformer.distributions(trie, nodes, past, self.threads)

        return predict


_loaded: dict[object, tuple[Subwords, Transformer]] = {}
_loading = lock_across_forks()


def _shared_parts(model: Architecture, precision: str, tokenizer: Path) -> tuple[Subwords, Transformer]:
    """One copy of a model's weights for the process, however often it is loaded or unpickled."""
    key = cache_folder(model, precision).name, tokenizer, tokenizer.stat().st_mtime_ns
    with _loading:
        _loaded[key] = _loaded.pop(key) if key in _loaded else (Subwords.read(tokenizer), Transformer(model, precision))
        if len(_loaded) > _KEPT_MODELS:
            del _loaded[next(iter(_loaded))]
        return _loaded[key]
