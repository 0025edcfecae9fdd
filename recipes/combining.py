"""Fit the judges that combine transcripts, on the recordings and groups of recognisers that no figure is measured on.

python -m recipes.combining --data DIR
"""

import argparse
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from recipes.combining_examples import Example, fitted_examples
from rescorer.combining import verdicts
from rescorer.judging.network import Judge, save_judges

# Each recording recurs in many groups, so without noise and a strong decay the judge learns the recordings by heart.
HIDDEN = (48, 16)
STEPS, SLOTS_IN_A_STEP = 4_000, 512
RATE, DECAY = 4e-3, 0.7
NOISE, OWN_NOISE = 0.3, 0.15  # in standard deviations: the same throughout a slot, and for each reading
MOST_AT_STAKE = 20  # errors; one skipped passage must not outweigh a hundred words


def fit_ranker(names: Sequence[str], examples: Sequence[Example], features: Sequence[np.ndarray]) -> Judge:
    """A softmax over each slot's readings, whose targets are the errors that a reading saves against the worst.

    At the optimum, the likeliest reading is the one with the fewest errors to expect.
    """
    torch.set_num_threads(1)
    torch.manual_seed(0)
    own = np.concatenate(features, dtype=np.float16)
    votes = np.concatenate([example.network.readings["votes"] for example in examples]).astype(np.float32)
    errors = np.concatenate([example.errors for example in examples])
    sizes = np.concatenate([np.bincount(example.network.readings["slot"]) for example in examples])
    firsts = np.cumsum(sizes) - sizes
    stakes = np.maximum.reduceat(errors, firsts)
    savings = (np.repeat(stakes, sizes) - errors) * np.repeat(1 / np.maximum(stakes, 1), sizes)
    weights = np.minimum(stakes, MOST_AT_STAKE).astype(np.float64)
    sample = own[::10].astype(np.float32)
    mean, spread = sample.mean(0), np.maximum(sample.std(0), 0.3)
    layers = [torch.nn.Linear(*shape) for shape in pairwise([2 * len(names), *HIDDEN, 1])]
    network = torch.nn.Sequential(*(part for layer in layers for part in (torch.nn.ReLU(), layer)))[1:]
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS, pct_start=0.1)
    for slots in np.random.default_rng(0).choice(len(sizes), (STEPS, SLOTS_IN_A_STEP), p=weights / weights.sum()):
        slot_of = np.repeat(np.arange(len(slots)), sizes[slots])
        rows = firsts[slots][slot_of] + np.arange(len(slot_of)) - (np.cumsum(sizes[slots]) - sizes[slots])[slot_of]
        slot, weight = torch.from_numpy(slot_of), torch.from_numpy(votes[rows, None])
        values = (torch.from_numpy(own[rows]).float() - torch.from_numpy(mean)) / torch.from_numpy(spread)
        values += NOISE * torch.randn(len(slots), len(names))[slot] + OWN_NOISE * torch.randn(values.shape)
        rivals = _of_others(weight * values, slot) / _of_others(weight, slot)
        scores = network(torch.cat([values, rivals], 1)).clamp(-30, 30)
        log_chances = scores - _slot_totals(scores.exp(), slot).log()
        optimiser.zero_grad()
        (-(log_chances[:, 0] * torch.from_numpy(savings[rows])).sum() / len(slots)).backward()
        optimiser.step()
        schedule.step()
    matrices = [np.vstack([layer.weight.detach().numpy().T, layer.bias.detach().numpy()]) for layer in layers]
    matrices[0][:-1] /= np.tile(spread, 2)[:, None]  # the standardisation is folded in
    matrices[0][-1] -= np.tile(mean, 2) @ matrices[0][:-1]
    return Judge(tuple(verdicts.with_rivals_names(names)), tuple(map(np.ascontiguousarray, matrices)))


def _slot_totals(values: torch.Tensor, slot: torch.Tensor) -> torch.Tensor:
    return torch.zeros(SLOTS_IN_A_STEP, values.shape[1]).index_add(0, slot, values)[slot]


def _of_others(values: torch.Tensor, slot: torch.Tensor) -> torch.Tensor:
    return _slot_totals(values, slot) - values


def fitted_judges(data: Path, third: int = 0) -> verdicts.Judges:
    """From all recordings but one third. The built-in judges leave out third 0."""
    examples = [example for example in fitted_examples(data, third=third) if len(example.errors)]
    features = [verdicts.first_features(example.network, example.lookups) for example in examples]
    first = fit_ranker(verdicts.FIRST_FEATURES, examples, features)
    for number, (_, network, lookups, _) in enumerate(examples):
        chances = verdicts.judged(first, network, features[number])
        features[number] = verdicts.second_features(network, lookups, features[number], chances)
    return verdicts.Judges(first, fit_ranker(verdicts.SECOND_FEATURES, examples, features))


def main(data: Path) -> None:
    save_judges(verdicts.JUDGES_FILE, fitted_judges(data)._asdict())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of development data")
    main(parser.parse_args().data)
