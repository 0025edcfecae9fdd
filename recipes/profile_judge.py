"""Fit the judge that revises a glossary's odds for words that were learned from documents.

    python -m recipes.profile_judge --data DATA

It builds on the glossary's judge, so fit it again after that. It takes half a minute, and uses no earnings call.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import cycle, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize
from scipy.special import expit

from recipes.datasets import fitted_part, read_set
from rescorer import Corrector, Profile
from rescorer.glossary.features import match_features
from rescorer.glossary.judging import judge
from rescorer.glossary.replacement import replacement_for
from rescorer.glossary.scan import Scan
from rescorer.judging.batch import Batch
from rescorer.judging.network import Judge, save_judges
from rescorer.learning.vocabulary import learn_vocabulary
from rescorer.profiles.expected import FEATURES, JUDGE_FILE, JUDGE_NAME, LEAST_REVISED
from rescorer.text.hints import Hints
from rescorer.text.words import normalised_words

READ_BOOKS = ("rnnt-test-clean", "espnet100h-dev-clean", "espnet100h-dev-other", "espnet100h-test-clean")
SYSTEMS = (
    *("openai-whisper-1", "nemotron-speech-streaming-0.6b", "qwen3-asr-0.6b", "parakeet-tdt-1.1b", "gemma-4-e4b-it"),
    *("apple-speechanalyzer", "granite-speech-3.3-2b", "kyutai-stt-pytorch-stt-2.6b-en", "canary_1b_flash_lcs"),
)
_MANUAL_RECORDS = 300
_SCRIPT_WORDS, _CORRECTED_WORDS, _CLEAN_TRIALS = (3000, 300, 3000, 30_000), 6000, 12
_DECAY = 1.0


class Trial(NamedTuple):
    document: str
    texts: list[str]
    references: list[str]
    source: str | None = "speech"


def trials(data: Path) -> Iterator[Trial]:
    """The start of each chapter stands in for a script. So do other consultations, and pages of a medical manual."""
    for number, name in enumerate(READ_BOOKS):
        for _, chapters in groupby(fitted_part(data, f"onebest/{name}"), lambda record: record["document"]):
            script, texts, references = [], [], []
            for _, chapter in groupby(chapters, lambda record: record["recording"]):
                records = list(chapter)
                cut = len(records) // 3
                script += [record["reference"].lower() for record in records[:cut]]
                texts += [record["text"].lower() for record in records[cut:]]
                references += [record["reference"] for record in records[cut:]]
            yield Trial("\n".join(script), [". ".join(texts)], [" ".join(references)], "speech" if number else None)
    consultations = read_set(data, "recordings/consultations")
    consultations = consultations[: len(consultations) // 2]
    manual = "\n".join(record["text"] for record in read_set(data, "text/medical")[::10][:_MANUAL_RECORDS])
    for record in consultations:
        said = record["reference"]
        texts = [record["systems"][system] for system in SYSTEMS]
        others = "\n".join(other["reference"] for other in consultations if other is not record)
        yield Trial(said[: len(said) // 2], [text[len(text) // 2 :] for text in texts], [said] * len(texts))
        yield Trial(others, texts[:3], [said] * 3)
    yield Trial(manual, *zip(*((r["systems"][SYSTEMS[0]], r["reference"]) for r in consultations), strict=True))
    # Right text that is full of names and acronyms shows how seldom an everyday word stands for one.
    for name in ("meetings", "business", "handbook"):
        records = [record["text"] for record in read_set(data, f"text/{name}")]
        words = " ".join(records).split()
        middles = np.linspace(max(_SCRIPT_WORDS), len(words) - _CORRECTED_WORDS, _CLEAN_TRIALS).astype(int)
        for middle, size in zip(middles, cycle(_SCRIPT_WORDS)):
            script, rest = " ".join(words[middle - size : middle]), " ".join(words[middle : middle + _CORRECTED_WORDS])
            yield Trial(script, [rest], [rest])


def examples(trial: Trial, corrector: Corrector) -> tuple[np.ndarray, np.ndarray]:
    """The features of each match that could be made, and whether making it leaves fewer errors."""
    names, jargon, words, pairs, _ = learn_vocabulary([trial.document], Profile(), corrector)
    expected = Profile(names=names, jargon=jargon, words=words, pairs=pairs).advice.expected
    scan = Scan(Batch.of(trial.texts, [Hints(source=trial.source)] * len(trial.texts)), expected.glossary.index)
    matches = scan.all_matches()
    features = match_features(scan, matches)
    odds = np.logaddexp(*judge("fast").logits(features).T[:2])
    plausible = np.flatnonzero(odds > LEAST_REVISED)
    aligned = [_Aligned(*pair) for pair in zip(trial.texts, trial.references, strict=True)]
    rows, labels = [], []
    for row, match in zip(plausible, scan.spelled_out(matches[plausible]), strict=True):
        if replacement := replacement_for(scan, match):
            rows.append(row)
            labels.append(aligned[match.text].gains(match.start, match.end, replacement))
    if not rows:
        return np.zeros((0, len(FEATURES))), np.zeros(0)
    return expected.features(scan, matches[rows], features[rows], odds[rows]), np.array(labels)


class _Aligned:
    def __init__(self, text: str, reference: str) -> None:
        self.text, self.reference = text, normalised_words(reference)
        heard = normalised_words(text)
        blocks = Levenshtein.editops(heard, self.reference).as_matching_blocks()
        anchors = [(block.a + n, block.b + n) for block in blocks if block.size > 1 for n in range(block.size)]
        self.heard, self.anchors = heard, np.array([(0, 0), *anchors, (len(heard), len(self.reference))])
        self.starts = np.cumsum([0, *(len(normalised_words(piece)) for piece in text.split(" "))])

    def gains(self, start: int, end: int, replacement: str) -> bool:
        """Whether the reference has the new words there, and fewer errors are left."""
        blank = self.text.rfind(" ", 0, start) + 1
        first = self.starts[self.text.count(" ", 0, start)] + len(normalised_words(self.text[blank:start]))
        stop, new = first + len(normalised_words(self.text[start:end])), normalised_words(replacement)
        left = self.anchors[max(self.anchors[:, 0].searchsorted(first) - 1, 0)]
        right = self.anchors[min(self.anchors[:, 0].searchsorted(stop, "right"), len(self.anchors) - 1)]
        meant = self.reference[left[1] : right[1]]
        changed = [*self.heard[left[0] : first], *new, *self.heard[stop : right[0]]]
        return Levenshtein.distance(changed, meant) < Levenshtein.distance(self.heard[left[0] : right[0]], meant) and (
            set(new) <= set(meant)
        )


def fit(features: np.ndarray, labels: np.ndarray) -> Judge:
    """Logistic regression."""
    mean, spread = features.mean(0), np.maximum(features.std(0), 0.3)
    inputs = np.column_stack([(features - mean) / spread, np.ones(len(features))])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = inputs @ weights
        value = (np.logaddexp(0, odds) - labels * odds).sum() + _DECAY * (weights[:-1] ** 2).sum()
        return value, inputs.T @ (expit(odds) - labels) + 2 * _DECAY * np.append(weights[:-1], 0)

    *weights, bias = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    slopes = np.array(weights) / spread
    return Judge(FEATURES, (np.append(slopes, bias - mean @ slopes)[:, None].astype(np.float32),))


def main(data: Path) -> None:
    judge.cache_clear()  # it may just have been fitted again
    corrector = Corrector(fast=True)
    found = [examples(trial, corrector) for trial in trials(data)]
    features, labels = (np.concatenate(part).astype(np.float64) for part in zip(*found, strict=True))
    fitted = fit(features, labels)
    save_judges(JUDGE_FILE, {JUDGE_NAME: fitted})
    for name, made in (("glossary", features[:, 0] > 0), ("revised", fitted.logits(features.astype("f4"))[:, 0] > 0)):
        print(f"{name}: {labels[made].sum():.0f} right of {made.sum()} made, of {labels.sum():.0f}", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    main(parser.parse_args().data)
