"""A pretrained model's tokenizer, through either generation of the `tokenizers` package."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from rescorer.lm.networks.hub import DamagedFileError

_CHARACTERS_PER_TOKEN_AT_MOST = 16  # on average; spares tokenising a long context that the window cannot hold


class Subwords:
    """Text to token ids and back. Markers such as `<|endoftext|>` in a user's text are plain text."""

    def __init__(self, tokenizer: Any) -> None:
        if hasattr(tokenizer, "compile"):
            self._tokenizer = tokenizer.compile()
            self._options = {"encode_special_tokens": True, "padding": None, "truncation": None}
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
            tokenizer.encode_special_tokens = True
            self._tokenizer, self._options = tokenizer, {}

    @classmethod
    def read(cls, path: Path) -> "Subwords":
        try:
            return cls(tokenizers.Tokenizer.from_file(str(path)))
        except Exception:  # before 1.0 it raises nothing more specific
            raise DamagedFileError.of(path, "tokenizer") from None

    @cached_property
    def pieces(self) -> list[str]:
        """What each token adds to a text, with the space if it opens a word; "" for markers."""
        return [self.decode_after([token]) for token in range(self._tokenizer.get_vocab_size())]

    def encode(self, text: str) -> list[int]:
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # lone surrogates
        return list(self._tokenizer.encode(text, add_special_tokens=False, **self._options).ids)

    def decode_after(self, tokens: Sequence[int]) -> str:
        """The text that tokens add. Some decoders drop a space at the very start, so a word is put before them."""
        anchor, decode = self.encode("a"), self._tokenizer.decode
        return str(decode([*anchor, *tokens]))[len(decode(anchor)) :]

    def word_sizes(self, context: str, text: str) -> list[int]:
        """How many tokens each space-separated word of the text takes (offsets are gone in 1.0)."""
        sizes, previous = [], context[-100:]
        for word in re.findall(r"\s*\S+", text.rstrip()):
            sizes.append(len(self.encode_after(previous, word, len(previous) + 1)[1]))
            previous = word
        return sizes

    def encode_after(self, context: str, text: str, context_tokens: int) -> tuple[list[int], list[int]]:
        """The last few tokens of the context, and the tokens of the text, as they are when written together."""
        context = context[-context_tokens * _CHARACTERS_PER_TOKEN_AT_MOST :].rstrip(" ")
        if not context:
            return [], self.encode(text)
        gap = "" if not text or context[-1].isspace() or text[0].isspace() else " "
        together = self.encode(context + gap + text)
        alone = self.encode(context)
        split = len(alone)
        while alone[:split] != together[:split]:  # a token reaches across the join
            split -= 1
        return together[:split][-context_tokens:], together[split:]
