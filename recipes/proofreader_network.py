"""The proofreader in torch: a pretrained encoder, taught to find wrong words and to name the right ones."""

import time
from collections.abc import Iterator

import torch
import transformers
from torch import nn
from torch.nn import functional

from recipes.proofreader_examples import NO_PIECE, Lessons
from rescorer.judging.pieces import CASES, WINDOW

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
_RATE, _WARM_UP, _COOL_DOWN = 5e-4, 0.03, 0.6  # the last two are shares of the steps
_LAYERS = 10  # of its twelve: more would not fit in the wheel
_FINDING_WEIGHT = 2.0
_SUM_WEIGHT = 0.1  # keeps the sum of a head's exponentials near 1, so that nobody has to compute it later


class Network(nn.Module):
    """Of each piece: is it wrong, and if so, with which piece does the right wording begin, or end?"""

    def __init__(self, encoder: transformers.BertModel, kept: list[int]) -> None:
        """`kept` are the encoder's pieces that make up the vocabulary."""
        super().__init__()
        given, width = encoder.embeddings, encoder.config.hidden_size
        self.pieces = nn.Parameter(given.word_embeddings.weight[kept].detach().clone())
        self.places = nn.Parameter(given.position_embeddings.weight[:WINDOW].detach().clone())
        self.cases = nn.Parameter(given.token_type_embeddings.weight[[0] * CASES].detach().clone())
        self.norm, self.heads = given.LayerNorm, encoder.config.num_attention_heads
        self.layers = nn.ModuleList(Layer(layer, self.heads) for layer in encoder.encoder.layer[:_LAYERS])
        self.finding = nn.Sequential(nn.Linear(width, width), nn.GELU("tanh"), nn.Linear(width, 1))
        self.naming = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 2 * width), nn.GELU("tanh"), nn.Linear(2 * width, width)) for _ in range(2)
        )
        self.priors = nn.Parameter(torch.full((2, len(kept)), -10.0))

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        embedded = functional.embedding(codes // CASES, self.pieces) + self.places[: codes.shape[1]]
        hidden = self.norm(embedded + functional.one_hot(codes % CASES, CASES).to(embedded.dtype) @ self.cases)
        for layer in self.layers:
            hidden = layer(hidden, (codes > 0)[:, None, None])
        return hidden

    def losses(self, batch: torch.Tensor, named: list[torch.Tensor]) -> torch.Tensor:
        """In nats a piece. `named` has the flat places at which each head is asked."""
        codes, wrong, *right = batch.flatten(1)
        hidden = self(batch[0]).flatten(0, 1)
        found = self.finding(hidden)[:, 0].float()
        losses = [functional.binary_cross_entropy_with_logits(found, wrong.float(), codes > 0, reduction="sum")]
        for head, prior, places, pieces in zip(self.naming, self.priors, named, right, strict=True):
            logits = functional.linear(head(hidden[places]), self.pieces).float() + prior
            sums = logits.logsumexp(1)
            losses.append((sums - logits.gather(1, pieces[places, None])[:, 0] + _SUM_WEIGHT * sums**2).sum())
        return torch.stack(losses) / len(codes)


class Layer(nn.Module):
    def __init__(self, given: nn.Module, heads: int) -> None:
        super().__init__()
        parts = [given.attention.self.query, given.attention.self.key, given.attention.self.value]
        self.heads, self.asking = heads, nn.Linear(parts[0].in_features, 3 * parts[0].out_features)
        self.asking.weight.data = torch.cat([part.weight.data for part in parts])
        self.asking.bias.data = torch.cat([part.bias.data for part in parts])
        self.answering, self.first_norm = given.attention.output.dense, given.attention.output.LayerNorm
        self.up, self.down, self.second_norm = given.intermediate.dense, given.output.dense, given.output.LayerNorm

    def forward(self, hidden: torch.Tensor, is_present: torch.Tensor) -> torch.Tensor:
        query, key, value = self.asking(hidden).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, is_present)
        hidden = self.first_norm(hidden + self.answering(attended.transpose(1, 2).flatten(2)))
        return self.second_norm(hidden + self.down(functional.gelu(self.up(hidden), approximate="tanh")))


class _Batches(torch.utils.data.IterableDataset):
    def __init__(self, lessons: Lessons, size: int) -> None:
        self._lessons, self._size = lessons, size

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        worker = torch.utils.data.get_worker_info()
        for batch in map(torch.from_numpy, self._lessons.batches(worker.id if worker else 0, self._size)):
            yield [batch, *((pieces.flatten() != NO_PIECE).nonzero()[:, 0] for pieces in batch[2:])]


def train(network: Network, lessons: Lessons, steps: int, pieces_per_step: int, workers: int) -> None:
    device = network.pieces.device
    matrices = [part for name, part in network.named_parameters() if part.ndim == 2 and "." in name]
    others = [part for name, part in network.named_parameters() if part.ndim != 2 or "." not in name]
    groups = [{"params": matrices, "weight_decay": 0.05}, {"params": others, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, _RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / steps / _WARM_UP, 1, (1 - step / steps) / _COOL_DOWN)
    )
    loader = torch.utils.data.DataLoader(
        _Batches(lessons, pieces_per_step), None, num_workers=workers, prefetch_factor=24 if workers else None
    )
    weights, started, recent = torch.tensor([_FINDING_WEIGHT, 0.5, 0.5], device=device), time.monotonic(), []
    for step, parts in zip(range(1, steps + 1), loader, strict=False):
        batch, *named = (part.to(device, non_blocking=True).long() for part in parts)
        with torch.autocast(device.type, torch.bfloat16):
            losses = network.losses(batch, named)
        optimiser.zero_grad()
        (losses @ weights).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        recent.append(losses.detach())
        if len(recent) >= steps / 30:
            means = " ".join(f"{loss:.4f}" for loss in torch.stack(recent).mean(0).tolist())
            print(f"step {step}, {time.monotonic() - started:.0f} s: {means}", flush=True)
            recent.clear()
