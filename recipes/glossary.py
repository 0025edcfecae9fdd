"""Rebuild english.glossary.bin, the judges of glossary matches. Needs torch.

python -m recipes.glossary --data DIR --cache DIR
"""

import argparse
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from recipes.glossary_examples import Examples
from recipes.glossary_trials import Trial, trials
from recipes.networks import fit_judge
from recipes.remembered_scores import RememberedScores
from rescorer.glossary.features import FEATURES
from rescorer.glossary.judging import JUDGES_FILE, NEURAL_FEATURES, Ask, doubtful, judged_matches, neural_features
from rescorer.judging.network import Judge, save_judges
from rescorer.judging.neural_gains import Question, neural_gains
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel

SEED = 4
# Each call is heard by six recognisers, so its rows repeat; and harm to clean text counts for more than a missed fix.
WEIGHTS = {"own list": 2.0, "made list": 0.6, "call": 0.5, "clean speech": 2.0, "clean": 4.0}
SHRUNK_WEIGHT = 0.3
# The share of doubtful matches that the neural model is asked about, where they are plentiful.
ASKED = {"made list": 0.15, "chapter": 0.3, "call": 0.35}
_TERMS = FEATURES.index("terms")


def fit_glossary(data: Path, cache: Path) -> None:
    """`cache` keeps the neural model's answers from one run to the next."""
    first = fit_first_judge(*first_examples(trials(data, SEED)))
    cache.mkdir(parents=True, exist_ok=True)
    examples = neural_examples(trials(data, SEED), first, one_at_a_time(RememberedScores(cache / "glossary.sqlite")))
    second = fit_judge(NEURAL_FEATURES, *examples, hidden=(16,), steps=1500, decay=0.3, members=4, seed=SEED)
    save_judges(JUDGES_FILE, {"fast": first, "neural": second})


def first_examples(given: Iterable[Trial]) -> tuple[Array, Array, Array]:
    """Features, labels and weights."""
    draw, parts = np.random.default_rng(SEED), []
    for trial in given:
        features, labels = Examples(trial).labelled_matches()
        weight = WEIGHTS.get(trial.kind, 1.0)
        parts.append((features, labels, np.full(len(labels), weight)))
        if len(trial.terms) >= 1000:
            # A short list seldom meets a chance likeness, so those that long lists meet count for short ones too.
            shrunk = features.copy()
            shrunk[:, _TERMS] = draw.uniform(np.log(3), np.log(60), len(labels))
            parts.append((shrunk, labels, np.full(len(labels), weight * SHRUNK_WEIGHT)))
    features, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    return features, labels, weights


def fit_first_judge(features: Array, labels: Array, weights: Array, steps: int = 12_000) -> Judge:
    return fit_judge(FEATURES, features, labels, weights, hidden=(32, 16), steps=steps, decay=0.2, members=3, seed=SEED)


def neural_examples(given: Iterable[Trial], first: Judge, ask: Ask) -> tuple[Array, Array, Array]:
    features, labels, weights = [], [], []
    for trial in given:
        examples, share = Examples(trial), ASKED.get(trial.kind, 1.0)
        proposals = doubtful(judged_matches(examples.scan, first))
        # Chosen by checksum, so that a refit asks mostly what the cache can answer.
        proposals = [each for each in proposals if zlib.crc32(each.replacement.lower().encode()) < share * 2**32]
        if proposals:
            features.append(neural_features(examples.scan, proposals, ask))
            labels += [examples.errors_mended(each.match, each.replacement) > 0 for each in proposals]
            weights += [WEIGHTS.get(trial.kind, 1.0) / share] * len(proposals)
    return np.vstack(features), np.array(labels), np.array(weights)


def one_at_a_time(model: LanguageModel) -> Ask:
    """`neural_gains` without contexts shared between changes, so that an answer holds whichever others are asked."""

    def ask(questions: Sequence[Question]) -> list[Array]:
        alone = ([Question(question.text, [trial]) for trial in question.trials] for question in questions)
        return [np.concatenate(neural_gains(model, each, 1)) for each in alone]

    return ask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    arguments = parser.parse_args()
    fit_glossary(arguments.data, arguments.cache)


if __name__ == "__main__":
    main()
