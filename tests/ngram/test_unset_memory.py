"""Results do not depend on what freshly allocated memory happens to hold."""

import ctypes
import platform

import numpy as np
import pytest

from rescorer import NgramModel

pytestmark = [
    pytest.mark.filterwarnings("ignore::rescorer.RescorerWarning"),
    pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="uses glibc's filling of allocations"),
]
M_PERTURB, POISON = -6, 0x5A


@pytest.mark.parametrize("options", [{}, {"smoothing": "good-turing", "min_count": 2, "memory": "20K"}])
def test_models_and_scores_are_the_same_over_poisoned_memory(corpus, unseen, tmp_path, monkeypatch, options):
    empty, mallopt = np.empty, ctypes.CDLL(None).mallopt

    def results():
        model = NgramModel.train(corpus, 4, **options)
        model.adapt(unseen, 0.5).prune(1e-5, bits=8).save(tmp_path / "model.arpa")
        read = NgramModel.load(tmp_path / "model.arpa")
        return model.checksum, read.checksum, read.score(unseen).tolist(), read.word_scores(unseen[0])

    def poisoned(*arguments, **named):  # NumPy reuses small blocks without asking the C library
        array = empty(*arguments, **named)
        array.reshape(-1).view(np.uint8)[:] = POISON
        return array

    expected = results()  # this compiles the kernels too, which needs the true np.empty
    monkeypatch.setattr(np, "empty", poisoned)
    mallopt(M_PERTURB, POISON ^ 0xFF)
    try:
        assert results() == expected
    finally:
        mallopt(M_PERTURB, 0)
