"""Small feed-forward and recurrent networks, and how sentences are fed to them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rescorer.kernels import Array
from rescorer.lm.networks.recipe import Recipe
from rescorer.lm.vocabulary import START

NOT_SCORED = -1
_INPUT_GAIN = 4  # embeddings small enough for the output layer are too faint as input, and learning is slow
State = tuple[Tensor, ...] | None  # each is (any, sentences, any)


class WordNetwork(nn.Module):
    """Embeddings, a body that carries a state from one stretch of tokens to the next, and the same embeddings again."""

    def __init__(self, recipe: Recipe, words: int) -> None:
        super().__init__()
        size, self.history = recipe.size, recipe.order - 1
        self.embeddings = nn.Parameter(torch.randn(words, size) * 0.1)
        self.bias = nn.Parameter(torch.zeros(words))
        self.dropout = nn.Dropout(recipe.dropout)
        self.body: Any
        if recipe.kind == "feed-forward":
            inputs = [self.history * size] + [size] * (recipe.layers - 1)
            self.body = nn.Sequential(*(part for width in inputs for part in (nn.Linear(width, size), nn.Tanh())))
        else:
            recurrent = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[recipe.kind]
            between = recipe.dropout if recipe.layers > 1 else 0.0
            self.body = recurrent(size, size, recipe.layers, batch_first=True, dropout=between)

    def forward(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """Features (sentences, tokens, size), and the state after them, cut off from gradients."""
        if isinstance(self.body, nn.Sequential):
            earlier = tokens.new_full((len(tokens), self.history), START) if state is None else state[0][0]
            windows = torch.cat([earlier, tokens], 1).unfold(1, self.history, 1)[:, 1:]
            return self.body(self._embed(windows).flatten(2)), (windows[None, :, -1],)
        features, after = self.body(self._embed(tokens), state[0] if state and len(state) == 1 else state)
        return features, tuple(part.detach() for part in (after if isinstance(after, tuple) else (after,)))

    def logits(self, features: Tensor) -> Tensor:
        return nn.functional.linear(self.dropout(features), self.embeddings, self.bias)

    def losses(
        self, sentences: Sequence[Array], unscored: Sequence[int], stretch: int, chances: Tensor | None = None
    ) -> Iterator[Tensor]:
        """Negative log probabilities (sentences, tokens) of each stretch in turn; 0 where nothing is scored.

        A sentence is token ids that open with <s>. After that, its first `unscored` tokens are only context.
        With `chances`, the losses are estimates for training; see `_sampled_losses`.
        """
        tokens = np.full((len(sentences), max(map(len, sentences))), NOT_SCORED)
        for row, sentence in enumerate(sentences):
            tokens[row, : len(sentence)] = sentence
        targets = np.where(np.arange(tokens.shape[1] - 1) >= np.array(unscored)[:, None], tokens[:, 1:], NOT_SCORED)
        state: State = None
        for begin in range(0, targets.shape[1], stretch):
            parts = (array[:, begin : begin + stretch] for array in (tokens[:, :-1], targets))
            read, wanted = (torch.tensor(part, device=self.bias.device) for part in parts)
            features, state = self(read.clamp(min=0), state)
            scored = wanted != NOT_SCORED
            if chances is None:
                losses = nn.functional.cross_entropy(self.logits(features[scored]), wanted[scored], reduction="none")
            else:
                losses = self._sampled_losses(features[scored], wanted[scored], chances)
            yield features.new_zeros(scored.shape).masked_scatter(scored, losses)

    def _sampled_losses(self, features: Tensor, targets: Tensor, chances: Tensor) -> Tensor:
        """Sampled softmax: each word is a rival with its own chance, and counts for the inverse of that chance."""
        rivals = (torch.rand_like(chances) < chances).nonzero()[:, 0]
        words, features = torch.cat([targets, rivals]), self.dropout(features)
        own, others = torch.split(nn.functional.embedding(words, self.embeddings), [len(targets), len(rivals)])
        right = (features * own).sum(1) + self.bias[targets]
        wrong = nn.functional.linear(features, others, self.bias[rivals] - chances[rivals].log())
        logits = torch.cat([right[:, None], wrong.masked_fill_(targets[:, None] == rivals, -torch.inf)], 1)
        return nn.functional.cross_entropy(logits, torch.zeros_like(targets), reduction="none")

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.dropout(_INPUT_GAIN * nn.functional.embedding(tokens, self.embeddings))  # type: ignore[no-any-return]
