"""Fit the four weights with which the neural model decides the close calls between transcripts.

python -m recipes.combining_neural --data DIR --cache DIR
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from recipes.combining_examples import fitted_examples
from recipes.remembered_scores import RememberedScores
from rescorer.combining import neural_pass, verdicts
from rescorer.combining.network import best_readings
from rescorer.judging.network import Judge, as_matrix, save_judges

SHARE_OF_GROUPS = 0.1
MOST_AT_STAKE = 4  # errors


def main(data: Path, cache: Path) -> None:
    """Logistic regression without a bias, on the close calls in which one reading makes fewer errors."""
    model, features, savings = RememberedScores(cache / "combining"), [], []
    for transcripts, network, lookups, errors in fitted_examples(data, seed=1, share=SHARE_OF_GROUPS):
        chances = verdicts.chances_of(network, lookups, verdicts.built_in_judges())
        rivals = neural_pass.close_rivals(network, chances)
        saved = errors[best_readings(network, chances)[network.readings["slot"][rivals]]] - errors[rivals]
        if saved.any():
            features.append(neural_pass.features_of(rivals[saved != 0], network, chances, transcripts, model, 1))
            savings.append(saved[saved != 0])
    rows = torch.from_numpy(as_matrix(np.concatenate(features)))
    stakes = torch.from_numpy(np.concatenate(savings)).clamp(-MOST_AT_STAKE, MOST_AT_STAKE)
    weights = torch.zeros(rows.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = (stakes.abs() * torch.nn.functional.softplus(-stakes.sign() * (rows @ weights))).mean()
        total.backward()
        return total

    optimiser.step(loss)
    layer = np.append(weights.detach().numpy(), np.float32(0))[:, None]
    save_judges(neural_pass.JUDGE_FILE, {neural_pass.JUDGE_NAME: Judge(neural_pass.FEATURES, (layer,))})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of development data")
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps neural scores between runs")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    main(arguments.data, arguments.cache)
