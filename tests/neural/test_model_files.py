import json
import pickle
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import Ensemble, NeuralModel, NgramModel, RescorerError
from rescorer.errors import InputError, ModelError
from rescorer.lm.networks import onnx_model
from rescorer.lm.networks.checkpoint import Checkpoint

TEXTS = ["the cat sat"]


def load_afresh(folder):
    onnx_model._loaded.clear()
    return NeuralModel.load(folder)


@pytest.fixture
def folder(tmp_path, write_llama):
    return write_llama(tmp_path / "model")


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: b"<html></html>", lambda data: b""])
def test_a_damaged_file_is_named_and_nothing_is_cached(folder, file, damage, tmp_path, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", str(tmp_path / "cache"))
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(ModelError, match=f"{file}.*offline"):
        NeuralModel.load(folder)
    assert not (tmp_path / "cache").exists()


def test_every_kind_of_network_is_a_neural_model(llama):
    assert isinstance(NeuralModel.load(llama), NeuralModel) and issubclass(Ensemble, NeuralModel)
    assert not isinstance(NgramModel.builtin(), NeuralModel)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="absent: there is no such"):
        NeuralModel.load(str(tmp_path / "absent"))


def test_a_worker_without_the_model_raises(folder):
    pickled = pickle.dumps(NeuralModel.load(folder))
    shutil.rmtree(folder)
    with pytest.raises(ModelError, match="no such"):
        pickle.loads(pickled)


def test_damaged_graphs_are_built_again(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", str(tmp_path / "cache"))
    expected = NeuralModel.load(folder).score(TEXTS)
    [graph] = (tmp_path / "cache").glob("*/layer-1")
    whole = graph.read_bytes()
    graph.write_bytes(whole[:5000] + bytes(1000) + whole[6000:])
    assert load_afresh(folder).score(TEXTS) == expected
    assert graph.read_bytes() == whole


def test_works_without_a_writable_cache(folder, llama, monkeypatch):
    expected = NeuralModel.load(llama).score(TEXTS)
    monkeypatch.setenv("RESCORER_CACHE", str(folder / "config.json" / "not a folder"))
    assert load_afresh(folder).score(TEXTS) == expected


def test_new_weights_in_the_same_folder_are_noticed(folder, write_llama):
    before = NeuralModel.load(folder).score(TEXTS)
    assert NeuralModel.load(write_llama(folder, seed=1)).score(TEXTS) != before


def test_a_cached_model_imports_neither_torch_nor_onnx(llama):
    load_afresh(llama)
    check = f"rescorer.NeuralModel.load({str(llama)!r}); assert not {{'torch', 'onnx'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"import sys, rescorer; {check}"], check=True)


@pytest.mark.parametrize("options", [{"precision": "int4"}, {"window": 1}, {"window": 65}, {"threads": 0}])
def test_refuses_impossible_options(llama, options):
    with pytest.raises(InputError, match=next(iter(options))):
        NeuralModel.load(llama, **options)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.data())
def test_a_changed_configuration_works_or_gives_our_error(accepted, tmp_path_factory, llama, llama_config, data):
    folder = shutil.copytree(llama, tmp_path_factory.mktemp("fuzz"), dirs_exist_ok=True)
    key = data.draw(st.sampled_from([*list(llama_config)[1:], "head_dim", "rms_norm_eps", "rope_theta"]))
    value = data.draw(st.sampled_from([None, -1, 0, 1, 3, 10**9, 2**70, 1.5, "x", [], [1], {}, True]))
    (folder / "config.json").write_text(json.dumps(llama_config | {key: value}))
    try:
        assert NeuralModel.load(folder).score(TEXTS) < 0
        accepted()
    except RescorerError as error:
        assert str(folder) in str(error)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 300), st.binary(min_size=1, max_size=3) | st.sampled_from([b"-", b"9", b"[", b"."]))
def test_a_changed_header_reads_or_gives_our_error(accepted, tmp_path_factory, llama, place, patch):
    data, path = (llama / "model.safetensors").read_bytes(), tmp_path_factory.mktemp("fuzz") / "weights"
    path.write_bytes(data[:place] + patch + data[place + len(patch) :])
    try:
        assert Checkpoint([path]).read("norm.weight", (64,)).shape == (64,)
        accepted()
    except ModelError as error:
        assert str(path) in str(error)
