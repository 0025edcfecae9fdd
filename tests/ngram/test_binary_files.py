import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NgramModel
from rescorer.archive import load_archive, save_archive
from rescorer.errors import InputError, ModelError
from rescorer.lm.ngram_files import KIND, VERSION


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "m.bin"
    model.prune(max_ngrams=900, bits=4).save(path)
    return path


def test_a_path_under_the_home_folder(model, unseen, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    model.save("~/m.bin")
    assert (tmp_path / "m.bin").exists()
    assert (NgramModel.load("~/m.bin").score(unseen) == model.score(unseen)).all()


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-1], lambda b: b[:20], lambda b: b[:-99] + bytes([b[-99] ^ 1]) + b[-98:]]
)
def test_a_damaged_file_is_named(saved, tmp_path, damage):
    (tmp_path / "bad.bin").write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ModelError, match=r"bad\.bin: .*damaged"):
        NgramModel.load(tmp_path / "bad.bin")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"nothing\.bin"):
        NgramModel.load(tmp_path / "nothing.bin")


def test_a_gzipped_binary_is_never_written(model, tmp_path):
    with pytest.raises(InputError, match=r"\.arpa\.gz"):
        model.save(tmp_path / "m.bin.gz")
    assert not list(tmp_path.iterdir())


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 1 << 30),
    share=st.sampled_from([0.0, 0.01, 0.2]),
    size=st.none() | st.tuples(st.integers(0, 5), st.integers(0, 4), st.integers(-1, 70) | st.integers() | st.none()),
)
def test_wrong_content_under_a_right_checksum_stays_in_bounds(accepted, saved, unseen, seed, share, size):
    archive, random, path = load_archive(saved, KIND, VERSION), np.random.default_rng(seed), saved.with_name("odd.bin")
    cells = archive.arrays["cells"].copy()
    changed = random.random(len(cells)) < share
    cells[changed] = random.integers(0, 256, changed.sum())
    if size is not None:
        archive.settings["levels"][size[0]][size[1]] = size[2]
    save_archive(path, KIND, VERSION, archive.settings, {**archive.arrays, "cells": cells})
    try:
        model = NgramModel.load(path)
    except ModelError as error:
        assert "odd.bin" in str(error)
    else:
        assert len(model.score(unseen)) == len(unseen)
        assert len(model.next_logprobs(model.state_after(unseen[0]))) == len(model.words)
        accepted()
