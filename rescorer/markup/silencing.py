"""Ignore comments: ours, and those that a file already has for codespell or cspell."""

import re
from typing import NamedTuple

from rescorer.text.hints import Spans

_SIGNS = ("rescorer:", "pell:", "hecker:")
_COMMENT = re.compile(
    r"\b(?P<tool>rescorer|codespell|c[sS]pell|spell-?[cC]hecker)::?[ \t]*"
    r"(?P<order>(?:ignore|disable|enable|accept|words?)(?:-[a-z-]+)?)(?![\w-])(?P<words>[^\r\n]*)"
)
_WORDS = re.compile(r"(?:[ \t,;]+[^\W\d_][\w'’]*(?:-\w+)*)*")
_LINE_END = re.compile(r"\r\n?|\n|\Z")

_LINE, _NEXT_LINE, _FILE, _BEGIN, _END, _ACCEPT = range(6)
_OURS = {
    "ignore": _LINE,
    "ignore-line": _LINE,
    "ignore-next-line": _NEXT_LINE,
    "ignore-file": _FILE,
    "ignore-begin": _BEGIN,
    "ignore-end": _END,
    "accept": _ACCEPT,
}
_CSPELL = {
    "disable-line": _LINE,
    "disable-next-line": _NEXT_LINE,
    "disable-next": _NEXT_LINE,
    "disable": _BEGIN,
    "enable": _END,
    **dict.fromkeys(("ignore", "word", "words"), _ACCEPT),
}


class Silence(NamedTuple):
    spans: Spans  # of the source
    words: frozenset[str]  # in lower case


def silence_in(source: str, examples: Spans) -> Silence:
    """Our own comments do not count within `examples`, the code that a document only shows."""
    spans, words, begun = [], set[str](), None
    for match in _COMMENT.finditer(source) if any(sign in source for sign in _SIGNS) else ():
        if match["tool"] == "rescorer" and any(start <= match.start() < end for start, end in examples):
            continue
        order = (_OURS if match["tool"] in ("rescorer", "codespell") else _CSPELL).get(match["order"])
        listed = _WORDS.match(match["words"])
        named = re.findall(r"[\w'’]+", listed[0].lower()) if listed else []
        spans.append((match.start(), match.start("words") + (listed.end() if listed else 0)))
        if order == _ACCEPT:
            words.update(named)
        elif order == _FILE:
            spans.append((0, len(source)))
        elif order == _BEGIN and begun is None:
            begun = match.start()
        elif order == _END and begun is not None:
            spans.append((begun, match.end("order")))
            begun = None
        elif order in (_LINE, _NEXT_LINE):
            line = _line_at(source, match.start())
            line = _line_at(source, line[1]) if order == _NEXT_LINE else line
            spans += _uses(source, line, named) if named and match["tool"] == "codespell" else [line]
    return Silence(spans if begun is None else [*spans, (begun, len(source))], frozenset(words))


def _line_at(source: str, offset: int) -> tuple[int, int]:
    """With its line end."""
    start = source.rfind("\n", 0, offset) + 1
    start = max(start, source.rfind("\r", start, offset) + 1)
    end = _LINE_END.search(source, offset)
    return start, end.end() if end else len(source)


def _uses(source: str, line: tuple[int, int], words: list[str]) -> Spans:
    return [word.span() for word in re.compile(r"[\w'’]+").finditer(source, *line) if word[0].lower() in words]
