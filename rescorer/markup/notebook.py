"""Jupyter notebooks: their Markdown cells, and the comments of their code cells."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from rescorer.errors import InputError
from rescorer.markup.prose import Pieces, Prose
from rescorer.markup.writer import ProseWriter, Reader

_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*:)?|(?P<opening>[\[{])|[\]}]')
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.")


def notebook_prose(source: str, start: int, reader_for: Callable[[str], Reader | None]) -> Prose:
    """`reader_for` gives the reader of "markdown" and of the notebook's language."""
    notebook = _loaded(source[start:])
    decoded, spans = ProseWriter(source), []
    for strings in _cell_sources(source):
        begin = decoded.length
        for first, last in strings:
            _decode(decoded, first, last)
        spans.append((begin, decoded.length))
        decoded.put("\n")
    cells = decoded.finish()
    out = ProseWriter(cells.text)
    readers = {"markdown": reader_for("markdown"), "code": reader_for(_language(notebook))}
    for cell, (begin, end) in zip(notebook["cells"], spans, strict=False):
        reader = readers.get(str(cell.get("cell_type")))
        if reader and not cells.text.startswith("%%", begin):  # a cell in some other language
            reader(out, begin, end)
    prose = out.finish()
    pieces = _composed(prose.pieces, cells.pieces)
    return replace(prose, source=source, pieces=pieces, reserved=prose.reserved + '"\\')


def _loaded(text: str) -> dict[str, Any]:
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this notebook is not valid JSON ({error})") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise InputError("this is not a notebook of format 4, which has a list of cells")
    return dict(notebook)


def _language(notebook: dict[str, Any]) -> str:
    for section, key in (("language_info", "name"), ("kernelspec", "language")):
        try:
            return str(notebook["metadata"][section][key]).lower()
        except (KeyError, TypeError):
            continue
    return "python"


def _cell_sources(source: str) -> Iterator[list[tuple[int, int]]]:
    """For each cell, the spans within the quotes of its source's strings."""
    path: list[str] = []  # the current key of each open object or list
    strings: list[tuple[int, int]] = []
    for token in _JSON_TOKEN.finditer(source):
        if token["colon"]:
            path[-1] = token["string"]
        elif token["string"]:
            if path[:3] == ['"cells"', "", '"source"']:
                strings.append((token.start() + 1, token.end() - 1))
        elif token["opening"]:
            path.append("")
        else:
            path.pop()
            if path == ['"cells"', ""]:
                yield strings
                strings = []


def _decode(out: ProseWriter, start: int, end: int) -> None:
    for escape in _ESCAPE.finditer(out.source, start, end):
        out.copy(start, escape.start())
        out.put(json.loads(f'"{escape[0]}"'), escape.start())
        start = escape.end()
    out.copy(start, end)


def _composed(inner: Pieces, outer: Pieces) -> Pieces:
    """The pieces of a text that `inner` takes from the text which `outer` takes from the source."""
    starts, origins, copied = [], [], []
    for start, end, origin, is_copy in zip(inner.starts, inner.starts[1:], inner.origins, inner.copied, strict=False):
        first = bisect_right(outer.starts, origin) - 1
        stop = bisect_left(outer.starts, origin + end - start) if is_copy else first + 1
        for piece in range(first, stop):
            offset = max(outer.starts[piece], origin)
            starts.append(start + offset - origin)
            origins.append(outer.source_offset(offset))
            copied.append(is_copy and outer.copied[piece])
    return Pieces([*starts, inner.starts[-1]], [*origins, outer.origins[-1]], [*copied, False])
