"""Fit how far a recogniser's word confidences move the odds of an edit."""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from recipes.datasets import fitted_part, read_set
from recipes.outcomes import outcomes
from rescorer import Corrector
from rescorer.judging.evidence import WEIGHTS_FILE, sureness
from rescorer.judging.proposals import JUDGED
from rescorer.rescoring.consensus import word_confidences
from rescorer.spelling.judges import HARMFUL
from rescorer.text.hints import NO_HINTS, Hints
from rescorer.weights import Weights

Heard = tuple[Sequence[str], Sequence[float], str]  # words, their confidences, and the reference
_CALL = "4330115"


def from_lists(data: Path) -> Iterator[Heard]:
    for record in fitted_part(data, "nbest/espnet100h-dev-clean"):
        texts, scores = zip(*((one["text"], one["score"]) for one in record["hypotheses"]), strict=True)
        yield texts[0].split(), word_confidences(texts[0], texts, softmax(scores)), record["reference"]


def from_frames(data: Path) -> Iterator[Heard]:
    """A word is as sure as the least sure of its pieces."""
    labels = json.loads((data / "ctc/parakeet-labels.json").read_text())
    for name in ("parakeet-earnings22", "parakeet-librispeech"):
        frames = np.load(data / f"ctc/{name}.npz")
        for record in read_set(data, f"onebest/{name}"):
            best, chances = frames[record["id"]].argmax(1), np.exp(frames[record["id"]].max(1))
            words, confidences = [""], [1.0]
            for frame in np.flatnonzero((np.diff(best, prepend=-1) != 0) & (best != len(labels) - 1)):
                if labels[best[frame]].startswith("▁") and words[-1]:
                    words, confidences = [*words, ""], [*confidences, 1.0]
                words[-1] += labels[best[frame]].lstrip("▁")
                confidences[-1] = min(confidences[-1], float(chances[frame]))
            yield words, confidences, record["reference"]


def from_lattices(data: Path) -> Iterator[Heard]:
    rows = [line.split() for line in (data / f"formats/ctm/kaldi-earnings21-{_CALL}.ctm").read_text().splitlines()]
    [call] = [record for record in read_set(data, "recordings/calls") if record["id"] == _CALL]
    yield [row[4] for row in rows], [float(row[5]) for row in rows], call["reference"]


def examples(heard: Sequence[Heard]) -> np.ndarray:
    """Rows of the judge's log odds that the words are wrong, the recogniser's that they are right, and the truth."""
    texts, hints = [" ".join(words) for words, _, _ in heard], []
    for words, confidences, _ in heard:
        ends = accumulate(len(word) + 1 for word in words)
        spans = zip(words, ends, confidences, strict=True)
        hints.append(Hints(confidences=[(end - len(word) - 1, end - 1, sure) for word, end, sure in spans]))
    pipeline = replace(Corrector(fast=True, source="speech").pipeline(), least_odds=-3.0)
    proposals = pipeline.judge(pipeline.batch(texts, [NO_HINTS] * len(texts))).proposals
    rows, labels = proposals.rows, outcomes(proposals, texts, [reference for _, _, reference in heard])
    table = [np.logaddexp(rows["log_odds"], rows["still_wrong"]), sureness(rows, hints), labels != HARMFUL]
    return np.column_stack(table)[rows["basis"] == JUDGED]


def loss(values: Sequence[float], table: np.ndarray) -> float:
    (trust, usual), (odds, sure, is_wrong) = values, table.T
    odds = odds + trust * (usual - sure)
    return float(np.mean(np.logaddexp(0, odds) - is_wrong * odds))


def fitted(tables: Sequence[np.ndarray]) -> np.ndarray:
    """Each kind of recogniser counts the same."""
    return minimize(lambda values: sum(loss(values, table) for table in tables), [0.5, 2.0]).x


def main(data: Path) -> None:
    tables = {kind.__name__: examples(list(kind(data))) for kind in (from_lists, from_frames, from_lattices)}
    for name, table in tables.items():
        others = fitted([other for other in tables.values() if other is not table])
        print(f"{name}: {len(table)} edits, loss {loss([0, 0], table):.3f} -> {loss(others, table):.3f} when left out")
    trust, usual = fitted(list(tables.values())).round(2).tolist()
    Weights("evidence", {"trust": trust, "usual": usual}).save(WEIGHTS_FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of development data")
    main(parser.parse_args().data)
