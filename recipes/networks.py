"""Fitting a `Judge`, with a fixed seed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from rescorer.judging.network import Judge

ROWS_PER_STEP = 512


def fit_judge(
    feature_names: Sequence[str],
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    hidden: Sequence[int] = (64, 32),
    steps: int = 4000,
    decay: float = 0.1,
    rate: float = 4e-3,
    members: int = 1,
    attention: np.ndarray | None = None,
    noise: float = 0.0,
    seed: int = 0,
) -> Judge:
    """Labels are classes 0 to k. The judge has k outputs: the log odds of each class from 1 up against class 0.

    Rows are drawn in proportion to `weights`. Several `members` are fitted apart and averaged, as one wider network.
    A row with less `attention` is drawn less often and counts more when it is, which saves steps on easy rows.
    `noise`, in standard deviations, is added to every feature, so that a row cannot be known by its exact values.
    """
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    mean, spread = features.mean(0, dtype=np.float64), np.maximum(features.std(0, dtype=np.float64), 0.3)
    inputs = torch.from_numpy((features - mean.astype(np.float32)) / spread.astype(np.float32)).float()
    targets = torch.from_numpy(labels.astype(np.int64))
    drawn = weights if attention is None else attention * (1 if weights is None else weights)
    shares = None if drawn is None else drawn / drawn.sum(dtype=np.float64)
    counts = torch.ones(len(labels)) if attention is None else torch.from_numpy(1 / attention).float()
    sizes = [features.shape[1], *hidden, int(labels.max())]
    matrices = [((torch.rand(members, a, b) * 2 - 1) / a**0.5).requires_grad_() for a, b in pairwise(sizes)]
    biases = [torch.zeros(members, 1, b, requires_grad=True) for b in sizes[1:]]
    groups = [{"params": matrices, "weight_decay": decay}, {"params": biases, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    for rows in torch.from_numpy(random.choice(len(labels), (steps, ROWS_PER_STEP), p=shares)):
        values = inputs[rows]
        values = (values + noise * torch.randn_like(values) if noise else values).expand(members, -1, -1)
        for depth, (matrix, bias) in enumerate(zip(matrices, biases, strict=True)):
            values = torch.baddbmm(bias, values.relu() if depth else values, matrix)
        logits = torch.nn.functional.pad(values, (1, 0)).transpose(1, 2)
        optimiser.zero_grad()
        losses = torch.nn.functional.cross_entropy(logits, targets[rows].expand(members, -1), reduction="none")
        (losses * counts[rows]).mean().backward()
        optimiser.step()
        schedule.step()

    layers = []
    for depth, (matrix, bias) in enumerate(zip(matrices, biases, strict=True)):
        matrix, bias = matrix.detach(), bias.detach()
        if depth == 0:  # the standardisation is folded in
            joined = torch.cat(list(matrix), 1).numpy() / spread[:, None]
            layers.append(np.vstack([joined, bias.reshape(-1).numpy() - mean @ joined]))
        elif depth < len(hidden):
            layers.append(np.vstack([torch.block_diag(*matrix).numpy(), bias.reshape(-1).numpy()]))
        else:
            layers.append(np.vstack([torch.cat(list(matrix)).numpy() / members, bias.mean(0).numpy()]))
    return Judge(tuple(feature_names), tuple(np.ascontiguousarray(layer, np.float32) for layer in layers))
