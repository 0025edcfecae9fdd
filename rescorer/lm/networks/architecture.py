"""The Llama and GPT-2 families, read into one description of a transformer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rescorer.kernels import Array
from rescorer.lm.networks.checkpoint import Checkpoint


@dataclass(frozen=True)
class Linear:
    weight: Array  # (inputs, outputs)
    bias: Array | None = None

    def after_norm(self, gain: Array, shift: Array | None = None) -> "Linear":
        """This map with a norm's gain and shift folded in."""
        bias = self.bias if shift is None else shift @ self.weight + (0 if self.bias is None else self.bias)
        return Linear(self.weight * gain[:, None], bias)


@dataclass(frozen=True)
class Normed:
    """Linear maps that read the same normalised input. Their weights include the norm's `gain`."""

    maps: tuple[Linear, ...]
    gain: Array


class Architecture(ABC):
    """A decoder of pre-norm layers. Sizes come from the configuration, and every tensor is checked against them."""

    layers: int
    width: int
    heads: int
    key_heads: int
    head_size: int
    vocabulary: int
    positions: int
    epsilon: float
    centred_norm: bool
    frequencies: Array  # of rotary position embeddings; empty if positions are learned
    usual_markers: ClassVar[dict[str, str]]  # those of a tokenizer that names none
    _embedding_name: str

    def __init__(self, config: Mapping[str, Any], checkpoint: Checkpoint) -> None:
        self.config, self.checkpoint = config, checkpoint
        self.vocabulary = self._size("vocab_size")
        self.start_id, self.end_id = markers_of(config, self.vocabulary)

    def embed(self, tokens: Array, positions: Array) -> Array:
        return self.checkpoint.read(self._embedding_name, (self.vocabulary, self.width), tokens)

    @abstractmethod
    def attention_input(self, layer: int) -> Normed:
        """One map to queries, keys and values, side by side."""

    @abstractmethod
    def attention_output(self, layer: int) -> Linear: ...

    @abstractmethod
    def feed_forward(self, layer: int) -> tuple[Normed, Linear]:
        """The way up and the way down. Two maps up are a SiLU gate and its values; one is followed by GELU."""

    @abstractmethod
    def head(self, tokens: slice) -> Normed:
        """The map to the logits of a run of tokens."""

    def _output_embeddings(self, tokens: slice) -> Linear:
        """Less a typical embedding: that changes no probability, and leaves less for int8 to represent."""
        # A head that is stored wins over the flag, as in transformers.
        tied = self.config.get("tie_word_embeddings", self.centred_norm) and "lm_head.weight" not in self.checkpoint
        name, shape = self._embedding_name if tied else "lm_head.weight", (self.vocabulary, self.width)
        typical = self.checkpoint.read(name, shape, slice(None, None, 16)).mean(axis=0)
        return Linear((self.checkpoint.read(name, shape, tokens) - typical).T)

    def _size(self, key: str, default: int | None = None) -> int:
        size = self.config.get(key) or default
        if type(size) is not int or not 0 < size < 2**31:
            raise ValueError(f"{key} must be a positive whole number, not {size!r:.40}")
        return size


class Llama(Architecture):
    centred_norm = False
    usual_markers: ClassVar = {"bos_token": "<s>", "eos_token": "</s>"}
    _embedding_name = "embed_tokens.weight"

    def __init__(self, config: Mapping[str, Any], checkpoint: Checkpoint) -> None:
        super().__init__(config, checkpoint)
        self.layers, self.width = self._size("num_hidden_layers"), self._size("hidden_size")
        self.heads = self._size("num_attention_heads")
        self.key_heads = self._size("num_key_value_heads", self.heads)
        self.head_size = self._size("head_dim", self.width // self.heads)
        self.positions = self._size("max_position_embeddings", 2048)
        if config.get("use_sliding_window", True):
            self.positions = min(self.positions, self._size("sliding_window", self.positions))
        self.epsilon = float(config.get("rms_norm_eps", 1e-6))
        self._inner = self._size("intermediate_size")
        if self.heads % self.key_heads or self.head_size % 2 or self.head_size > 512:
            raise ValueError("the numbers and the size of the attention heads do not fit together")
        self.frequencies = self._rotary_frequencies()

    def attention_input(self, layer: int) -> Normed:
        parts = [
            self._linear(f"layers.{layer}.self_attn.{part}_proj", self.width, heads * self.head_size)
            for part, heads in (("q", self.heads), ("k", self.key_heads), ("v", self.key_heads))
        ]
        biases = [part.bias for part in parts if part.bias is not None]
        joined = Linear(np.hstack([part.weight for part in parts]), np.hstack(biases) if biases else None)
        return self._normed(f"layers.{layer}.input_layernorm", joined)

    def attention_output(self, layer: int) -> Linear:
        return self._linear(f"layers.{layer}.self_attn.o_proj", self.heads * self.head_size, self.width)

    def feed_forward(self, layer: int) -> tuple[Normed, Linear]:
        up = (self._linear(f"layers.{layer}.mlp.{part}_proj", self.width, self._inner) for part in ("gate", "up"))
        down = self._linear(f"layers.{layer}.mlp.down_proj", self._inner, self.width)
        return self._normed(f"layers.{layer}.post_attention_layernorm", *up), down

    def head(self, tokens: slice) -> Normed:
        return self._normed("norm", self._output_embeddings(tokens))

    def _linear(self, name: str, inputs: int, outputs: int) -> Linear:
        bias = self.checkpoint.read(f"{name}.bias", (outputs,)) if f"{name}.bias" in self.checkpoint else None
        return Linear(self.checkpoint.read(f"{name}.weight", (outputs, inputs)).T, bias)

    def _normed(self, norm: str, *maps: Linear) -> Normed:
        gain = self.checkpoint.read(f"{norm}.weight", (self.width,))
        return Normed(tuple(linear.after_norm(gain) for linear in maps), gain)

    def _rotary_frequencies(self) -> Array:
        rope = _rope(self.config)
        base = float(rope.get("rope_theta") or self.config.get("rope_theta", 10_000))
        if not base >= 1 or not float(rope.get("factor", 1)) > 0:
            raise ValueError("rope_theta and its scaling factor must be positive")
        frequencies: Array = base ** -(np.arange(0, self.head_size, 2) / self.head_size)
        if rope["rope_type"] == "default":
            return frequencies
        kept: Array | float = 0.0
        if rope["rope_type"] == "llama3":  # fast rotations stay, slow ones are stretched, and between them is a ramp
            turns = frequencies * rope["original_max_position_embeddings"] / math.tau
            kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        return frequencies * (kept + (1 - kept) / float(rope["factor"]))


class Gpt2(Architecture):
    centred_norm = True
    usual_markers: ClassVar = {"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>"}
    frequencies = np.empty(0)
    _embedding_name = "wte.weight"

    def __init__(self, config: Mapping[str, Any], checkpoint: Checkpoint) -> None:
        super().__init__(config, checkpoint)
        self.layers, self.width, self.positions = self._size("n_layer"), self._size("n_embd"), self._size("n_positions")
        self.heads = self.key_heads = self._size("n_head")
        self.head_size = self.width // self.heads
        self.epsilon = float(config.get("layer_norm_epsilon", 1e-5))
        self._inner = self._size("n_inner", 4 * self.width)
        if self.width % self.heads or self.head_size > 512:
            raise ValueError("the number of attention heads does not fit n_embd")

    def embed(self, tokens: Array, positions: Array) -> Array:
        placed = self.checkpoint.read("wpe.weight", (self.positions, self.width), positions)
        return np.asarray(super().embed(tokens, positions) + placed)

    def attention_input(self, layer: int) -> Normed:
        return self._normed(f"h.{layer}.ln_1", self._linear(f"h.{layer}.attn.c_attn", self.width, 3 * self.width))

    def attention_output(self, layer: int) -> Linear:
        return self._linear(f"h.{layer}.attn.c_proj", self.width, self.width)

    def feed_forward(self, layer: int) -> tuple[Normed, Linear]:
        up = self._normed(f"h.{layer}.ln_2", self._linear(f"h.{layer}.mlp.c_fc", self.width, self._inner))
        return up, self._linear(f"h.{layer}.mlp.c_proj", self._inner, self.width)

    def head(self, tokens: slice) -> Normed:
        return self._normed("ln_f", self._output_embeddings(tokens))

    def _linear(self, name: str, inputs: int, outputs: int) -> Linear:
        read = self.checkpoint.read
        return Linear(read(f"{name}.weight", (inputs, outputs)), read(f"{name}.bias", (outputs,)))

    def _normed(self, norm: str, linear: Linear) -> Normed:
        gain, shift = (self.checkpoint.read(f"{norm}.{part}", (self.width,)) for part in ("weight", "bias"))
        return Normed((linear.after_norm(gain, shift),), gain)


def family_of(config: Mapping[str, Any]) -> type[Architecture] | None:
    """The description that fits a configuration exactly, if there is one."""
    if config.get("quantization_config"):
        return None
    if config.get("model_type") in ("llama", "mistral", "qwen2"):
        plain = config.get("hidden_act", "silu") == "silu"
        return Llama if plain and _rope(config)["rope_type"] in ("default", "linear", "llama3") else None
    if config.get("model_type") == "gpt2":
        plain = config.get("activation_function", "gelu_new") in ("gelu_new", "gelu_pytorch_tanh")
        scaled = config.get("scale_attn_weights", True) and not config.get("scale_attn_by_inverse_layer_idx")
        return Gpt2 if plain and scaled else None
    return None


def markers_of(config: Mapping[str, Any], vocabulary: int) -> tuple[int, int]:
    """The tokens that start and end a text. A model that names only one of them uses it for both."""
    named = (config.get(key) for key in ("bos_token_id", "eos_token_id"))
    firsts = (value[0] if isinstance(value, list) and value else value for value in named)
    markers = [marker for marker in firsts if type(marker) is int and 0 <= marker < vocabulary]
    if not markers:
        raise ValueError("it names neither a bos_token_id nor an eos_token_id")
    return markers[0], markers[-1]


def _rope(config: Mapping[str, Any]) -> dict[str, Any]:
    """Rotary settings, under the names of any transformers release."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {"rope_type": rope.get("type", "default"), **rope} if isinstance(rope, dict) else {"rope_type": None}
