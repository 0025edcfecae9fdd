"""Opening files: gzip by content, errors that name the place, output that appears whole or not at all."""

import gzip
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import IO, TypeAlias, cast

from rescorer.errors import InputError, LimitError

PathArg: TypeAlias = str | os.PathLike[str]

STANDARD_STREAM = "-"
BYTE_ORDER_MARK = "\ufeff"
MAX_LINE_CHARACTERS = 100_000_000


def display_name(path: PathArg) -> str:
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


@contextmanager
def open_input(path: PathArg) -> Iterator[IO[bytes]]:
    """The bytes of a file, or of standard input for "-", unzipped if they are gzip."""
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(_open_bytes(path))
        except OSError as error:
            raise InputError.at(path, None, f"cannot be read ({error.strerror})") from None
        if isinstance(stream, BufferedReader) and stream.peek(2)[:2] == b"\x1f\x8b":
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        try:
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError.at(display_name(path), None, f"the gzip data is damaged or cut off ({error})") from None


def _open_bytes(path: PathArg) -> IO[bytes]:
    return Path(path).expanduser().open("rb")


def read_lines(
    path: PathArg, encoding: str = "utf-8", *, keep_mark: bool = False, longest: int | None = None
) -> Iterator[str]:
    """Lines with their own line ends, in pieces if over `longest`. A byte-order mark is dropped unless `keep_mark`."""
    name = display_name(path)
    with open_input(path) as stream:
        try:
            # Undecodable bytes become surrogates, so that the error can name their line.
            text = TextIOWrapper(stream, encoding, "surrogateescape", newline="")
        except LookupError:
            raise InputError(f"--encoding: there is no text encoding called {encoding!r}") from None
        number = 1
        try:
            while line := text.readline(longest or MAX_LINE_CHARACTERS + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise LimitError.at(name, number, f"the line is longer than {MAX_LINE_CHARACTERS:,} characters")
                if not line.isascii():
                    line.encode()
                yield line if keep_mark else line.removeprefix(BYTE_ORDER_MARK)
                number, keep_mark = number + (line[-1] in "\r\n"), True
        except UnicodeError:
            problem = f"this is not {encoding} text; give its encoding with --encoding, such as cp1252 or utf-16"
            raise InputError.at(name, number, problem) from None
        finally:
            if not stream.closed:
                text.detach()


@contextmanager
def open_output(path: PathArg) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is whole, gzipped if named `.gz`; "-" is standard output."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    named = Path(path).expanduser()
    if named.exists() and not named.is_file() and not named.is_dir():  # a device or a pipe must not be replaced
        with named.open("wb") as stream:
            yield stream
        return
    target = named.resolve()
    if target.is_dir():
        raise InputError.at(path, None, "is a folder; name a file")
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        stream = draft.open("xb")
    except OSError as error:
        raise InputError.at(path, None, f"cannot be written ({error.strerror})") from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, draft)
            if named.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as zipped:
                    yield cast(IO[bytes], zipped)
            else:
                yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
