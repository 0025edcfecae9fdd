import hashlib
import json
import os
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rescorer import ModelError, NeuralModel, RescorerWarning
from rescorer.lm import neural
from rescorer.lm.networks import hub, onnx_model, opening

TEXTS = ["the cat sat"]
PINNED_COMMIT = "b" * 40


@pytest.fixture
def folder(tmp_path, write_llama):
    return write_llama(tmp_path / "model")


@pytest.fixture
def local_hub(folder, tmp_path, monkeypatch):
    """A hub on loopback that serves `folder` under any name, the default's too, and records what is asked of it."""
    from huggingface_hub import constants, file_download

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            server.answering.wait(30)
            file = folder / self.path.rsplit("/", 1)[-1]
            content = file.read_bytes() if file.is_file() else b""
            refusal = server.refusal or (None if content else "EntryNotFound")
            self.send_response(401 if server.refusal else 404 if refusal else 200)
            commit = PINNED_COMMIT if PINNED_COMMIT in self.path else "a" * 40
            headers = {"ETag": f'"{abs(hash(content))}"', "Content-Length": len(content), "X-Repo-Commit": commit}
            for name, value in (headers | ({"X-Error-Code": refusal} if refusal else {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            return content

        def do_GET(self):
            server.downloading.wait(30)
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.refusal, server.handle_error = [], None, lambda *_: None
    server.answering, server.downloading = threading.Event(), threading.Event()
    server.answering.set()
    server.downloading.set()
    checksums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    monkeypatch.setattr(hub, "DEFAULT", hub.DEFAULT._replace(commit=PINNED_COMMIT, sha256=checksums))
    for setting in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        monkeypatch.delenv(setting, raising=False)
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    for module in (constants, file_download):  # older clients keep a copy
        monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(neural, "_default_is_unavailable", False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.answering.set()
    server.downloading.set()
    server.shutdown()
    server.server_close()


def test_downloads_once_with_a_notice(local_hub, folder, capsys):
    assert NeuralModel.load("some/model").score(TEXTS) == NeuralModel.load(folder).score(TEXTS)
    assert capsys.readouterr().err.count("downloading some/model") == 1
    local_hub.asked.clear()
    NeuralModel.load("some/model")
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


def test_a_silent_download_host_is_given_up_unless_the_client_is_told_to_wait(local_hub, monkeypatch):
    local_hub.downloading.clear()
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "30")
    monkeypatch.setattr(hub, "SECONDS_TO_ANSWER", 0.1)
    with pytest.raises(ModelError, match=r"download host did not answer.*HF_HUB_DOWNLOAD_TIMEOUT"):
        NeuralModel.load("some/model")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "30")
    threading.Timer(0.5, local_hub.downloading.set).start()
    assert NeuralModel.load("some/model").score(TEXTS) < 0


@pytest.mark.parametrize(("code", "cause"), [("GatedRepo", "is gated.*HF_TOKEN"), ("RepoNotFound", "spelling")])
def test_a_refusal_names_its_cause(local_hub, code, cause):
    local_hub.refusal = code
    with pytest.raises(ModelError, match=cause) as caught:
        NeuralModel.load("some/model")
    assert "offline" not in str(caught.value)


def test_a_model_that_needs_torch_is_refused_before_its_weights_come(local_hub, folder, monkeypatch):
    (folder / "config.json").write_text(json.dumps({"model_type": "bert"}))
    monkeypatch.setattr(opening, "find_spec", lambda package: None)
    with pytest.raises(ModelError, match="needs torch"):
        NeuralModel.load("some/model")
    assert all(path.endswith("config.json") for path in local_hub.asked)


def test_the_default_model_is_one_commit_and_loads_offline_whatever_main_becomes(local_hub, tmp_path):
    expected = NeuralModel.load().score(TEXTS)
    assert all(f"/{PINNED_COMMIT}/" in path for path in local_hub.asked)
    [cached] = (tmp_path / "hub").glob("models--*")
    (cached / "refs").mkdir(exist_ok=True)
    (cached / "refs" / "main").write_text("c" * 40)
    local_hub.asked.clear()
    assert NeuralModel.load().score(TEXTS) == expected
    assert local_hub.asked == []


def test_damaged_default_weights_of_the_right_size_are_never_used(local_hub, folder, tmp_path):
    expected = NeuralModel.load().score(TEXTS)
    [cached] = (tmp_path / "hub").glob("models--*/snapshots/*/model.safetensors")
    damaged = cached.read_bytes()[:-1000] + bytes(1000)
    cached.write_bytes(damaged)
    assert NeuralModel.load().score(TEXTS) == expected
    for path in (cached, folder / "model.safetensors"):
        path.write_bytes(damaged)
    with pytest.warns(RescorerWarning, match=r"model\.safetensors.*damaged"):
        assert neural.neural_for(None, fast=False) is None


@pytest.mark.parametrize("bug", [TypeError, KeyError, ModelError])
def test_a_bug_in_loading_the_default_model_is_raised(local_hub, monkeypatch, bug):
    def fail(*arguments):
        raise bug("a bug")

    monkeypatch.setattr(onnx_model, "Transformer", fail)
    with pytest.raises(bug, match="a bug"):
        neural.neural_for(None, fast=False)


def test_the_default_model_is_not_converted_again_when_its_files_have_other_times(local_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", str(tmp_path / "cache"))
    onnx_model._loaded.clear()
    expected = NeuralModel.load().score(TEXTS)
    for path in (tmp_path / "hub").rglob("*"):
        os.utime(path, (1, 1))
    local_hub.asked.clear()
    assert NeuralModel.load().score(TEXTS) == expected
    assert len(list((tmp_path / "cache").glob("*-int8"))) == 1 and local_hub.asked == []
