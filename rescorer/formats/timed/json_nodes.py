"""JSON values with their places in the text, so that a file can be changed without writing the rest of it anew."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rescorer.errors import InputError
from rescorer.files import BYTE_ORDER_MARK

_decode = json.JSONDecoder().raw_decode
_BETWEEN_MEMBERS = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_BETWEEN_DOCUMENTS = re.compile(rf"[\s{BYTE_ORDER_MARK}]*")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)


@dataclass
class Node:
    """`value` is `raw[start:end]`, decoded. Its members are located only when asked for."""

    raw: str
    start: int
    end: int
    value: Any

    @cached_property
    def items(self) -> list["Node"]:
        """The elements of an array, or the keys and values of an object in turn."""
        nodes: list[Node] = []
        at = self.start + 1
        while (at := _skip(_BETWEEN_MEMBERS, self.raw, at)) < self.end - 1:
            value, end = _decode(self.raw, at)
            if isinstance(self.value, list):  # decoded again only to find its end; one copy is enough to keep
                value = self.value[len(nodes)]
            elif len(nodes) % 2:
                value = self.value[nodes[-1].value]
            nodes.append(Node(self.raw, at, end, value))
            at = end
        return nodes

    @cached_property
    def members(self) -> dict[str, "Node"]:
        return {key.value: value for key, value in zip(self.items[::2], self.items[1::2], strict=True)}

    @cached_property
    def character_offsets(self) -> list[int]:
        """Where each character of a string is written, escapes taken into account; last, its closing quote."""
        return [found.start() for found in _CHARACTER.finditer(self.raw, self.start + 1, self.end)]


def _skip(pattern: re.Pattern[str], raw: str, at: int) -> int:
    found = pattern.match(raw, at)
    return found.end() if found else at


def parse_documents(raw: str, source: str) -> Iterator[Node]:
    """The one JSON document of a file, or the several that follow each other in it."""
    at = 0
    while (at := _skip(_BETWEEN_DOCUMENTS, raw, at)) < len(raw):
        try:
            value, end = _decode(raw, at)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
            raise InputError.at(source, error.lineno, problem) from None
        except (ValueError, RecursionError):
            raise InputError.at(source, None, "the JSON is nested too deeply or holds too long a number") from None
        yield Node(raw, at, end, value)
        at = end
