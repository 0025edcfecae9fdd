"""A pretrained model's tokenizer, through either generation of the `tokenizers` package."""

from collections.abc import Sequence
from pathlib import Path

import tokenizers

from rescorer.lm.networks.hub import DamagedFileError

_CHARACTERS_PER_TOKEN_AT_MOST = 16  # on average; spares tokenising a long context that the window cannot hold


class Subwords:
    """Text to token ids and back. Markers such as `<|endoftext|>` in a user's text are plain text."""

    def __init__(self, path: Path) -> None:
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(path))
            if hasattr(tokenizer, "compile"):
                self._tokenizer = tokenizer.compile()
                self._options = {"encode_special_tokens": True, "padding": None, "truncation": None}
            else:
                tokenizer.no_padding()
                tokenizer.no_truncation()
                tokenizer.encode_special_tokens = True
                self._tokenizer, self._options = tokenizer, {}
        except Exception:  # before 1.0 it raises nothing more specific
            raise DamagedFileError.of(path, "tokenizer") from None

    def encode(self, text: str) -> list[int]:
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # lone surrogates
        return list(self._tokenizer.encode(text, add_special_tokens=False, **self._options).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True))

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
