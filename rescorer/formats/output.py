"""Writing text in the input's encoding, with line ends as given."""

import codecs
import errno
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rescorer.errors import InputError
from rescorer.files import STANDARD_STREAM, PathArg, SeveralPaths, open_output

_JSON_ESCAPE = "rescorer-json-escape"


def _escape_for_json(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(_JSON_ESCAPE, _escape_for_json)


@contextmanager
def text_output(
    path: PathArg, encoding: str = "utf-8", *, is_json: bool = False, sources: Iterable[PathArg] = ()
) -> Iterator[Callable[[str], None]]:
    """A function that writes text to a file that appears whole or not at all; "-" is standard output.

    In JSON, a character that the encoding lacks is written as an escape. Elsewhere it is an error.
    The file is no more widely readable than its `sources`.
    """
    encode = codecs.getincrementalencoder(encoding)(_JSON_ESCAPE if is_json else "strict").encode
    name = "<stdout>" if path == STANDARD_STREAM else path
    try:
        with open_output(path, sources=sources) as stream:
            watched = stream.isatty()

            def write(text: str) -> None:
                try:
                    if text:
                        stream.write(encode(text))
                except UnicodeEncodeError as error:
                    character = error.object[error.start]
                    raise InputError.at(name, None, f"{character!a} cannot be written in {encoding}") from None
                if watched:
                    stream.flush()

            yield write
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = error.filename or name
        raise


def refuse_overwriting(inputs: Iterable[PathArg | SeveralPaths | None], outputs: Iterable[PathArg | None]) -> None:
    """Refuse a report or other by-product that would take the place of an input, or of another output."""

    def place(path: PathArg | None) -> str | None:
        return None if path in (None, STANDARD_STREAM, os.devnull) else os.path.realpath(os.path.expanduser(str(path)))

    taken = {place(path) for given in inputs for path in (given if isinstance(given, SeveralPaths) else [given])}
    for path in outputs:
        if path is not None and place(path) in taken - {None}:
            raise InputError.at(path, None, "would be overwritten, yet the command names it for another use too")
        taken.add(place(path))


def line_end(line: str) -> str:
    """The line end that closes `line`, or "" if it has none."""
    return line[len(line.rstrip("\r\n")) :]
