"""The settings of a network that is trained on the user's text, and reports from its training."""

from dataclasses import dataclass
from typing import NamedTuple

from rescorer.errors import InputError, LimitError
from rescorer.lm.tokenization import Tokenization

WORD_NETWORK = "word network"  # the kind of archive that holds a trained one
KINDS = ("feed-forward", "rnn", "gru", "lstm")
_LIMITS = {"size": 4096, "layers": 16, "order": 64, "max_words": 10**6, "epochs": 10**4, "bptt": 1024}


@dataclass(frozen=True)
class Recipe:
    kind: str = "lstm"
    tokens: str = "words"  # as for n-gram models
    size: int = 128  # of embeddings and hidden layers
    layers: int = 1
    order: int = 5  # a feed-forward network reads order - 1 tokens
    max_words: int = 50_000
    epochs: int = 6
    bptt: int = 32  # the most tokens that gradients flow back through
    dropout: float = 0.25
    learning_rate: float = 0.006
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"kind must be one of {', '.join(KINDS)}, not {self.kind!r}")
        Tokenization.named(self.tokens)
        for name, limit in _LIMITS.items():
            value, least = getattr(self, name), 2 if name == "order" else 1
            if not isinstance(value, int) or value < least:
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
            if value > limit:
                raise LimitError(f"{name} is {value:,}; the limit is {limit:,}")
        if not (0 <= self.dropout < 1 and 0 < self.learning_rate <= 1 and 0 <= self.seed < 2**63):
            raise InputError("dropout and learning_rate must lie between 0 and 1, and seed may not be negative")


class Progress(NamedTuple):
    """Sent after each batch. The perplexity, of the held-out text's known words, comes with an epoch's last one."""

    epoch: int
    tokens: int  # in this batch
    total_tokens: int  # in all epochs
    perplexity: float | None = None
