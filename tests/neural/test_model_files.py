import json
import pickle
import shutil
import subprocess
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer import NeuralModel, RescorerError, RescorerWarning
from rescorer.errors import InputError, ModelError
from rescorer.lm import neural
from rescorer.lm.networks import hub, onnx_model
from rescorer.lm.networks.checkpoint import Checkpoint

TEXTS = ["the cat sat"]


def load_afresh(folder):
    onnx_model._loaded.clear()
    return NeuralModel.load(folder)


@pytest.fixture
def folder(tmp_path, write_llama):
    return write_llama(tmp_path / "model")


@pytest.fixture
def local_hub(folder, tmp_path, monkeypatch):
    """A hub on loopback that serves `folder` under any name, and records what is asked of it."""
    from huggingface_hub import constants

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            server.answering.wait(30)
            file = folder / self.path.rsplit("/", 1)[-1]
            content = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if content else 404)
            headers = {"ETag": f'"{abs(hash(content))}"', "Content-Length": len(content), "X-Repo-Commit": "a" * 40}
            for name, value in (headers | ({} if content else {"X-Error-Code": "EntryNotFound"})).items():
                self.send_header(name, str(value))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.answering, server.handle_error = [], threading.Event(), lambda *_: None
    server.answering.set()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(neural, "_default_is_unavailable", False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.answering.set()
    server.shutdown()
    server.server_close()


def test_downloads_once_with_a_notice(local_hub, folder, capsys):
    assert NeuralModel.load("some/model").score(TEXTS) == NeuralModel.load(folder).score(TEXTS)
    assert capsys.readouterr().err.count("downloading some/model") == 1
    local_hub.asked.clear()
    load_afresh("some/model")
    assert local_hub.asked == []
    assert capsys.readouterr().err == ""


def test_a_silent_hub_costs_the_default_model_one_warning(local_hub, monkeypatch):
    local_hub.answering.clear()
    monkeypatch.setattr(hub, "SECONDS_TO_ANSWER", 0.2)
    with pytest.warns(RescorerWarning, match="without the neural model.*offline"):
        assert neural.neural_for(None, fast=False) is None
    with warnings.catch_warnings(action="error"):
        assert neural.neural_for(None, fast=False) is None
    with pytest.raises(ModelError, match="some/model"):
        neural.neural_for("some/model", fast=False)


def test_fast_asks_nothing_of_the_hub(local_hub):
    assert neural.neural_for(None, fast=True) is None
    assert local_hub.asked == []


def test_a_bad_download_is_not_kept(local_hub, folder, write_llama):
    (folder / "model.safetensors").write_text("<html>Sign in to this network</html>")
    with pytest.raises(ModelError, match=r"model\.safetensors.*offline"):
        NeuralModel.load("some/model")
    write_llama(folder)
    assert NeuralModel.load("some/model").score(TEXTS) < 0


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: b"<html></html>", lambda data: b""])
def test_a_damaged_file_is_named_and_nothing_is_cached(folder, file, damage, tmp_path, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", str(tmp_path / "cache"))
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(ModelError, match=f"{file}.*offline"):
        NeuralModel.load(folder)
    assert not (tmp_path / "cache").exists()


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
def test_a_changed_configuration_works_or_gives_our_error(tmp_path_factory, llama, llama_config, data):
    folder = shutil.copytree(llama, tmp_path_factory.mktemp("fuzz"), dirs_exist_ok=True)
    key = data.draw(st.sampled_from([*list(llama_config)[1:], "head_dim", "rms_norm_eps", "rope_theta"]))
    value = data.draw(st.sampled_from([None, -1, 0, 1, 3, 10**9, 2**70, 1.5, "x", [], [1], {}, True]))
    (folder / "config.json").write_text(json.dumps(llama_config | {key: value}))
    try:
        assert NeuralModel.load(folder).score(TEXTS) < 0
    except RescorerError as error:
        assert str(folder) in str(error)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 300), st.binary(min_size=1, max_size=3) | st.sampled_from([b"-", b"9", b"[", b"."]))
def test_a_changed_header_reads_or_gives_our_error(tmp_path_factory, llama, place, patch):
    data, path = (llama / "model.safetensors").read_bytes(), tmp_path_factory.mktemp("fuzz") / "weights"
    path.write_bytes(data[:place] + patch + data[place + len(patch) :])
    try:
        assert Checkpoint([path]).read("norm.weight", (64,)).shape == (64,)
    except ModelError as error:
        assert str(path) in str(error)
