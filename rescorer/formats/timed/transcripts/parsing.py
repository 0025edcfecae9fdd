"""Checking JSON of any size, and finding its parts, with no more than a page of it decoded at a time."""

import json
import re
from json import JSONDecodeError

from rescorer.errors import json_error
from rescorer.files import BYTE_ORDER_MARK
from rescorer.formats.timed.transcripts import long_arrays
from rescorer.formats.timed.transcripts.long_arrays import LongArray
from rescorer.formats.timed.transcripts.nodes import Node
from rescorer.formats.timed.words import packed

_SHORT_MEMBER = 200  # characters; a longer member of a large object is not kept decoded either
_UNFINISHED_NUMBER = len("e+")  # what the decoder leaves unread of a number that a window cuts off

_decode = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
# What may follow a value. The group is the end of them all.
_IN_ARRAY = re.compile(r"[ \t\r\n]*(?:,[ \t\r\n]*|(\]))")
_IN_OBJECT = re.compile(r"[ \t\r\n]*(?:,[ \t\r\n]*|(\}))")
_IN_FILE = re.compile(rf"[\s{BYTE_ORDER_MARK}]*(\Z)?")


def parse_documents(raw: str, source: str) -> Node:
    """The one JSON document of a file, or the several that follow each other in it, as an array."""
    before = _IN_FILE.match(raw)
    assert before
    if before.end() == len(raw):
        return Node(raw, 0, 0, [])
    try:
        documents = _elements(raw, before.end(), before.end(), _IN_FILE)
    except (ValueError, RecursionError) as error:
        raise json_error(source, error) from None
    documents.end = documents.bounds[1][-1]
    return documents


def _elements(raw: str, start: int, at: int, after: re.Pattern[str]) -> Node:
    """The array that begins at `start`, and whose first element is `at`."""
    starts, ends, large = packed(()), packed(()), dict[int, Node]()
    size = long_arrays.PAGE_CHARACTERS
    base, window = at, raw[at : at + size]
    while True:
        try:
            end = base + _decode(window, at - base)[1]
        except ValueError:  # cut off by the window, or else faulty
            end = base + size
        if end + _UNFINISHED_NUMBER >= base + size:
            if base < at:
                base, window = at, raw[at : at + size]
                continue
            node = large[len(starts)] = _opened(raw, at)
            end = node.end
        starts.append(at)
        ends.append(end)
        if not (gap := after.match(raw, end)):
            raise _expected("',' delimiter", raw, end)
        at = gap.end()
        if gap.lastindex:
            value = LongArray(raw, starts, ends, {place: node.value for place, node in large.items()})
            return Node(raw, start, at, value, (starts, ends), large)


def _opened(raw: str, start: int) -> Node:
    """A value that is too long to decode in one go."""
    first = _after_space(raw, start + 1)
    if raw.startswith("[", start) and not raw.startswith("]", first):
        return _elements(raw, start, first, _IN_ARRAY)
    if raw.startswith("{", start) and not raw.startswith("}", first):
        return _object(raw, start, first)
    value, end = _decode(raw, start)
    return Node(raw, start, end, value)


def _object(raw: str, start: int, at: int) -> Node:
    starts, ends, members = packed(()), packed(()), dict[str, Node]()
    while True:
        if not raw.startswith('"', at):
            raise _expected("property name enclosed in double quotes", raw, at)
        key, end = _decode(raw, at)
        if not (colon := _COLON.match(raw, end)):
            raise _expected("':' delimiter", raw, end)
        member = members[key] = _member(raw, colon.end())
        starts.extend((at, member.start))
        ends.extend((end, member.end))
        if not (gap := _IN_OBJECT.match(raw, member.end)):
            raise _expected("',' delimiter", raw, member.end)
        at = gap.end()
        if gap.lastindex:
            return Node(raw, start, at, {key: node.value for key, node in members.items()}, (starts, ends), members)


def _member(raw: str, start: int) -> Node:
    try:
        value, size = _decode(raw[start : start + _SHORT_MEMBER])
    except ValueError:
        return _opened(raw, start)
    return Node(raw, start, start + size, value) if size + _UNFINISHED_NUMBER < _SHORT_MEMBER else _opened(raw, start)


def _after_space(raw: str, at: int) -> int:
    found = _SPACE.match(raw, at)
    return found.end() if found else at


def _expected(what: str, raw: str, at: int) -> JSONDecodeError:
    return JSONDecodeError(f"Expecting {what}", raw, _after_space(raw, at))
