"""Rebuild english.glossary.bin, the judges of glossary matches. Needs torch.

python -m recipes.glossary --data DIR --cache DIR
"""

import argparse
import warnings
import zlib
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recipes.glossary_examples import WRONG, Examples
from recipes.glossary_trials import Trial, trials
from recipes.networks import fit_judge
from recipes.remembered_scores import RememberedScores
from rescorer.errors import RescorerWarning
from rescorer.glossary.features import FEATURES, MOST_REPEATS
from rescorer.glossary.judging import DOUBT, JUDGES_FILE, NEURAL_FEATURES, doubtful, judged_matches, neural_features
from rescorer.judging.network import Judge, save_judges
from rescorer.judging.neural_gains import Question, neural_gains
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel

SEED = 4
# Each recording is heard by many recognisers, so its rows repeat; harm to clean text counts for more than a missed fix.
WEIGHTS = {
    **{"own list": 3.0, "redrawn list": 2.0, "lesser hypothesis": 0.7, "parted": 1.0},
    **{"made list": 1.5, "call": 0.5, "whole call": 0.4, "drugs": 3.0, "consultation": 0.7},
    **{"clean speech": 2.0, "clean": 4.0, "brands": 0.6, "respelt": 0.5, "short list": 1.0},
}
SHRUNK_WEIGHT = REPEATED_WEIGHT = 0.3
# The share of doubtful matches that the neural model is asked about, where they are plentiful.
ASKED = {
    **{"made list": 0.5, "chapter": 0.15, "call": 0.15, "whole call": 0.2, "companies": 0.6, "consultation": 0.5},
    **{"brands": 0.15, "respelt": 0.3, "short list": 0.3, "unrelated": 0.5},
    **{"redrawn list": 0.2, "lesser hypothesis": 0.05, "parted": 0.3},
}
NOISE = 0.2  # without it, the judges learn the terms of their examples by heart
HOPELESS = -3.0  # a match's promise
_TERMS, _PROMISE = map(FEATURES.index, ("terms", "promise"))


class Labelled(NamedTuple):
    features: Array
    labels: Array
    weights: Array

    @classmethod
    def joined(cls, parts: Iterable["Labelled"]) -> "Labelled":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def fit_glossary(data: Path, neural: LanguageModel) -> None:
    with warnings.catch_warnings(action="ignore", category=RescorerWarning):  # some lists have single letters
        save_judges(JUDGES_FILE, fit_judges(list(trials(data, SEED)), neural))


def fit_judges(given: Sequence[Trial], neural: LanguageModel, steps: int = 24_000) -> dict[str, Judge]:
    draw = np.random.default_rng(SEED)
    labelled = [weighted(trial.kind, len(trial.terms), *Examples(trial).labelled_matches(), draw) for trial in given]
    first = fit_first_judge(Labelled.joined(labelled), steps)
    in_doubt = (trial for trial, own in zip(given, labelled, strict=True) if _has_doubt(first, own.features))
    return {"fast": first, "neural": fit_second_judge(neural_examples(in_doubt, first, neural), steps // 16)}


def _has_doubt(first: Judge, features: Array) -> bool:
    odds = np.logaddexp(*first.logits(features).T)
    return bool(((odds > DOUBT[0]) & (odds < DOUBT[1])).any())


def weighted(kind: str, term_count: int, features: Array, labels: Array, draw: np.random.Generator) -> Labelled:
    own = Labelled(features, labels, np.full(len(labels), WEIGHTS.get(kind, 1.0)))
    if term_count < 1000:
        return own
    # A short list seldom meets a chance likeness, so those that long lists meet count for short ones too.
    shrunk = features.copy()
    shrunk[:, _TERMS] = draw.uniform(np.log(3), np.log(60), len(labels))
    return Labelled.joined([own, Labelled(shrunk, labels, own.weights * SHRUNK_WEIGHT)])


def repeated(examples: Labelled, draw: np.random.Generator) -> Labelled:
    """The matches of unknown words as if their text stood several times, since a recogniser repeats its mistakes."""
    column = dict(zip(FEATURES, examples.features.T, strict=True))
    rows = (column["heard_unknown"] > 0) & (column["typed"] == 0)
    features, times = examples.features[rows], draw.integers(2, MOST_REPEATS + 1, rows.sum())
    column = dict(zip(FEATURES, features.T, strict=True))
    column["recurs"][:] = np.log(np.minimum(times * np.exp(column["recurs"]), MOST_REPEATS))
    column["heard_elsewhere"][:] = np.log1p(np.minimum(times * np.expm1(column["heard_elsewhere"]), MOST_REPEATS))
    return Labelled(features, examples.labels[rows], examples.weights[rows] * REPEATED_WEIGHT)


def fit_first_judge(examples: Labelled, steps: int) -> Judge:
    examples = Labelled.joined([examples, repeated(examples, np.random.default_rng(SEED))])
    # Most matches are hopeless, and teach little.
    attention = np.where((examples.labels == WRONG) & (examples.features[:, _PROMISE] < HOPELESS), 0.2, 1.0)
    settings = {"hidden": (48, 16), "decay": 0.12, "members": 3, "noise": NOISE}
    return fit_judge(FEATURES, *examples, steps=steps, attention=attention, seed=SEED, **settings)


def fit_second_judge(examples: Labelled, steps: int) -> Judge:
    return fit_judge(
        NEURAL_FEATURES, *examples, hidden=(16,), steps=steps, decay=1.0, members=4, noise=NOISE, seed=SEED
    )


def neural_examples(given: Iterable[Trial], first: Judge, neural: LanguageModel) -> Labelled:
    def ask(questions: Sequence[Question]) -> list[Array]:
        """Without contexts shared between changes, so that a remembered score holds whichever others are asked."""
        alone = ([Question(question.text, [trial]) for trial in question.trials] for question in questions)
        return [np.concatenate(neural_gains(neural, each, 1)) for each in alone]

    parts = []
    for trial in given:
        examples, share = Examples(trial), ASKED.get(trial.kind, 1.0)
        # Chosen by checksum, so that a refit asks mostly what is remembered.
        asked = doubtful(judged_matches(examples.scan, first))
        asked = [each for each in asked if zlib.crc32(each.replacement.lower().encode()) < share * 2**32]
        labels = np.array([examples.errors_mended(each.match, each.replacement) > 0 for each in asked], np.bool_)
        is_sure = labels | np.array(
            [not examples.is_unsure(each.replacement, each.features) for each in asked], np.bool_
        )
        asked, labels = list(compress(asked, is_sure)), labels[is_sure]
        if asked:
            weights = np.full(len(asked), WEIGHTS.get(trial.kind, 1.0) / share)
            parts.append(Labelled(neural_features(examples.scan, asked, ask), labels, weights))
    return Labelled.joined(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of development data")
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps neural scores between runs")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    fit_glossary(arguments.data, RememberedScores(arguments.cache / "scores"))


if __name__ == "__main__":
    main()
