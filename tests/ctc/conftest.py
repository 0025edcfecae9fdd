import numpy as np
import pytest

LETTERS = ["<pad>", "|", "'", *"abcdefghijklmnopqrstuvwxyz"]


def _frames(spoken, labels=LETTERS, blank=0, floor=1e-7):
    """Log probabilities: a frame and a blank for each item, which is a label or {label: probability}."""
    rows = []
    for item in spoken:
        for shares in (item if isinstance(item, dict) else {item: 1.0}, {labels[blank]: 1.0}):
            row = np.full(len(labels), floor)
            row[[labels.index(label) for label in shares]] = list(shares.values())
            rows.append(row / row.sum())
    return np.log(rows).reshape(-1, len(labels))


@pytest.fixture(scope="session")
def frames():
    return _frames


@pytest.fixture(scope="session")
def letters():
    return LETTERS
