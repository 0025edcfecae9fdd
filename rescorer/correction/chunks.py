"""Cutting a long text into the windows that are corrected one at a time."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from rescorer.markup.guessing import open_fence

WINDOW = 30_000  # characters
# Where to cut, best first: after a blank line, a sentence, a line, or any blank.
_CUTS = [re.compile(rf"(?s:.*)(?:{cut})") for cut in (r"\n[ \t\r]*\n", r"[.!?]\s", r"\n", r"\s")]
_FENCE_BAR = re.compile(r"`{3,20}|~{3,20}")


class Chunk(NamedTuple):
    text: str
    is_prose: bool  # false within a very long code block or word


def chunks_of(pieces: Iterable[str], *, is_parsed: bool = False) -> Iterator[Chunk]:
    """Chunks that join up to the text. They do not depend on how it is divided into `pieces`.

    Fenced code blocks are looked for, unless the text `is_parsed`.
    """
    waiting: list[str] = []
    size, bar, mid_word = 0, "", False
    for piece in chain(pieces, [None]):
        if piece is not None:
            waiting.append(piece)
            size += len(piece)
        if size <= WINDOW and piece is not None:
            continue
        text, start = "".join(waiting), 0
        while len(text) - start > (WINDOW if piece is not None else 0):
            window, is_last = text[start : start + WINDOW], len(text) - start <= WINDOW
            chunk, bar, mid_word = _next_chunk(window, is_last, bar, mid_word, is_parsed)
            start += len(chunk.text)
            if chunk.text:
                yield chunk
        waiting, size = [text[start:]], len(text) - start


def _next_chunk(window: str, is_last: bool, bar: str, mid_word: bool, is_parsed: bool) -> tuple[Chunk, str, bool]:
    """The first chunk of `window`; then the bar of the code block, and whether a word, runs on past it."""
    if bar:
        closing = re.search(rf"\n[ \t>]{{0,12}}{bar}", window)
        end = closing.end() if closing else len(window) if is_last else max(window.rfind("\n"), 0) or len(window)
        return Chunk(window[:end], False), "" if closing else bar, False
    if mid_word:
        blank = re.search(r"\s", window)
        return Chunk(window[: blank.start()] if blank else window, False), "", not blank
    if is_last:
        return Chunk(window, True), "", False
    half = len(window) // 2
    cuts = (cut.match(window, start) for start in (half, 0) for cut in _CUTS)
    end = next((match.end() for match in cuts if match), 0)
    fence = None if is_parsed else open_fence(window[:end])
    if fence == 0 and (opening := _FENCE_BAR.search(window)):
        return Chunk(window[: opening.end()], False), opening[0], False
    return Chunk(window[: fence or end], True), "", not end
