"""The words of a project's files, code included, as evidence of what its own words are."""

import string
from collections import Counter
from collections.abc import Iterable

SEVERAL_FILES = 3

_KEPT = string.ascii_letters + string.digits
_TO_WORDS = bytes(ord(chr(code).lower()) if chr(code) in _KEPT else ord(" ") for code in range(256))


def words_in(text: str) -> set[bytes]:
    """Runs of ASCII letters and digits, in lower case. On bytes this is several times as fast as any pattern."""
    return set(text.encode(errors="replace").translate(_TO_WORDS).split())


class Usage:
    """How many files use each word."""

    def __init__(self) -> None:
        self.files_with = Counter[bytes]()
        self._shared: dict[str, list[str]] | None = None

    def files(self, word: str) -> int:
        return self.files_with.get(word.lower().encode(errors="replace"), 0)

    def shared(self, initial: str) -> list[str]:
        """The words with this first letter that several files use."""
        if self._shared is None:
            self._shared = {}
            for word, files in self.files_with.items():
                if files >= SEVERAL_FILES and word.isalpha():
                    self._shared.setdefault(chr(word[0]), []).append(word.decode())
        return self._shared.get(initial, [])

    def count(self, words: Iterable[bytes], change: int) -> None:
        """One file has gained or lost these words."""
        for word in words:
            before = self.files_with[word]
            self.files_with[word] = before + change
            if self._shared is not None and word.isalpha() and max(before, before + change) == SEVERAL_FILES:
                listed = self._shared.setdefault(chr(word[0]), [])
                (listed.append if change > 0 else listed.remove)(word.decode())
