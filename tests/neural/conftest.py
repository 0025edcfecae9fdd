"""Tiny models with random weights, in the hub's layout."""

import json
import string

import numpy as np
import pytest

CHARACTERS = ["Ġ", "Ċ", *string.ascii_letters, *".,'<>|?"]
MERGES = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("a", "t"), ("Ġ", "c"), ("Ġc", "at")]
TOKENS = ["<|end|>", *CHARACTERS, *("".join(pair) for pair in MERGES)]
LLAMA = {
    "model_type": "llama",
    "vocab_size": len(TOKENS),
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "tie_word_embeddings": True,
    "bos_token_id": 0,
    "eos_token_id": 0,
}


@pytest.fixture(autouse=True, scope="session")
def private_graph_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESCORER_CACHE", str(tmp_path_factory.mktemp("graphs")))
        yield


def _write_tokenizer(folder):
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    marker = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": TOKENS[0], "special": True, **marker}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {token: i for i, token in enumerate(TOKENS)}, "merges": MERGES},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def _write_llama(folder, seed=0):
    shapes = {"embed_tokens": (len(TOKENS), 64), "norm": (64,)}
    for layer in range(2):
        parts = {"input_layernorm": (64,), "post_attention_layernorm": (64,), "mlp.down_proj": (64, 96)}
        parts |= {f"mlp.{part}_proj": (96, 64) for part in ("gate", "up")}
        parts |= {f"self_attn.{part}_proj": (64 if part in "qo" else 32, 64) for part in "qkvo"}
        shapes |= {f"layers.{layer}.{name}": shape for name, shape in parts.items()}
    random, header, body = np.random.default_rng(seed), {}, b""
    for name, shape in shapes.items():
        values = random.normal(1, 0.3, shape) if len(shape) == 1 else random.normal(0, 0.12, shape)
        data = (values.astype(np.float32).view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(body), len(body) + len(data)]
        header[f"model.{name}.weight"], body = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}, body + data
    text = json.dumps(header).encode()
    folder.mkdir(exist_ok=True)
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + body)
    (folder / "config.json").write_text(json.dumps(LLAMA))
    _write_tokenizer(folder)
    return folder


@pytest.fixture(scope="session")
def write_llama():
    return _write_llama


@pytest.fixture(scope="session")
def write_tokenizer():
    return _write_tokenizer


@pytest.fixture(scope="session")
def llama_config():
    return LLAMA


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return _write_llama(tmp_path_factory.mktemp("llama"))


@pytest.fixture(scope="session")
def default_model():
    from rescorer import NeuralModel, RescorerError

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RESCORER_CACHE")  # its graphs take seconds to build
        try:
            return NeuralModel.load()
        except RescorerError as error:
            pytest.skip(str(error))
