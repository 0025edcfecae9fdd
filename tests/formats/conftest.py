import re

import pytest

from rescorer import correct_file
from rescorer.correction.results import Correction
from rescorer.text.edits import Edit, apply_edits

FIXES = {
    "teh": "the",
    "mar kit": "market",
    "graph ana": "Grafana",
    "a torva statin": "atorvastatin",
    "alot": "a lot",
    "cooper netties cluster": "Kubernetes cluster",
    "eat tin spy sea": "eating spicy",
    "new yolk": "New York",
    "a t and t": "AT&T",
    "cafe": "café",
    "femail": "female",
}


class ListCorrector:
    """Replaces fixed phrases, so that the tests of formats do not depend on any model."""

    def __init__(self, fixes=FIXES):
        self.fixes, self.seen = fixes, []
        self.pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, fixes))})(?!\w)")

    def correct_hinted(self, texts):
        return (None if text is None else self.correct(text, hints) for text, hints in texts)

    def correct(self, text, hints):
        self.seen.append((text, list(hints.confidences) or None))
        edits = [Edit(*m.span(), m[0], self.fixes[m[0]], 0.9, "spelling") for m in self.pattern.finditer(text)]
        edits = [
            edit for edit in edits if not any(low < edit.end and edit.start < high for low, high in hints.protected)
        ]
        edits = list(filter(hints.can_hold, edits))
        return Correction(text, apply_edits(text, edits), edits)


@pytest.fixture(scope="session")
def make_corrector():
    return ListCorrector


@pytest.fixture
def corrector():
    return ListCorrector()


@pytest.fixture
def fix(tmp_path, corrector):
    """Correct a file with this name and content, and return what is written."""

    def run(name, content, encoding="utf-8", **options):
        source, destination = tmp_path / name, tmp_path / f"fixed-{name}"
        source.write_bytes(content.encode(encoding))
        correct_file(corrector, source, destination, encoding=encoding, **options)
        return destination.read_bytes().decode(encoding)

    return run
