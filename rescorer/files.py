"""Opening files: gzip by content, errors that name the place, output that appears whole or not at all."""

import gzip
import os
import shutil
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedReader, FileIO, TextIOWrapper
from pathlib import Path
from typing import IO, TypeAlias, cast

from rescorer.errors import InputError, LimitError

PathArg: TypeAlias = str | os.PathLike[str]

STANDARD_STREAM = "-"
BYTE_ORDER_MARK = "\ufeff"
MAX_LINE_CHARACTERS = 100_000_000

_STANDARD_INPUT_NAME = "<stdin>"
_ENCODING_ADVICE = "give its encoding with --encoding, such as cp1252 or utf-16"
_MOST_LINKS_FOLLOWED = 40
_OWNER_ONLY, _SHARED = 0o600, 0o666  # modes of a new file, before the umask


class SeveralPaths(tuple[PathArg, ...]):
    """The files of an option that was given more than once, where a plain list would mean something else."""


def display_name(path: PathArg) -> str:
    return _STANDARD_INPUT_NAME if path == STANDARD_STREAM else os.fspath(path)


@contextmanager
def open_input(path: PathArg) -> Iterator[IO[bytes]]:
    """The bytes of a file, or of standard input for "-", unzipped if they are gzip."""
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(_open_bytes(path))
        except OSError as error:
            raise InputError.at(path, None, f"cannot be read ({error.strerror})") from None
        if isinstance(stream, BufferedReader) and stream.peek(2)[:2] == b"\x1f\x8b":
            unzipped = stack.enter_context(gzip.GzipFile(fileobj=stream))
            unzipped.myfileobj = None if path == STANDARD_STREAM else cast(FileIO, stream)  # they close together
            stream = unzipped
        try:
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError.at(display_name(path), None, f"the gzip data is damaged or cut off ({error})") from None


def _open_bytes(path: PathArg) -> IO[bytes]:
    return Path(path).expanduser().open("rb")


def read_lines(
    path: PathArg,
    encoding: str = "utf-8",
    *,
    keep_mark: bool = False,
    longest: int | None = None,
    advice: str = _ENCODING_ADVICE,
) -> Iterator[str]:
    """Lines with their own line ends, in pieces if over `longest`. A byte-order mark is dropped unless `keep_mark`.

    `advice` ends the error for a file in another encoding.
    """
    with open_input(path) as stream:
        yield from decode_lines(
            stream, display_name(path), encoding, keep_mark=keep_mark, longest=longest, advice=advice
        )


def read_text(path: PathArg, most: int, what: str) -> str:
    """A UTF-8 file that has no option for its encoding, such as settings. `what` names its kind in an error."""
    lines = read_lines(path, longest=most + 1, advice="save it as UTF-8")
    return "".join(limited(lines, most, display_name(path), what))


def limited(pieces: Iterable[str], most: int, name: PathArg, what: str) -> Iterator[str]:
    """The pieces of a text, which is refused as soon as it has more than `most` characters."""
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > most:
            raise LimitError.at(name, None, f"{what} may have at most {most:,} characters")
        yield piece


def decode_lines(
    stream: IO[bytes],
    name: str,
    encoding: str,
    *,
    keep_mark: bool = False,
    longest: int | None = None,
    advice: str = _ENCODING_ADVICE,
) -> Iterator[str]:
    """`read_lines` for a file that is open already."""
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
        if name != _STANDARD_INPUT_NAME:
            stream.close()  # the output may be about to replace it, which Windows refuses while it is open
    except UnicodeError:
        raise InputError.at(name, number, f"this is not {encoding} text; {advice}") from None
    finally:
        if not stream.closed:
            text.detach()


@contextmanager
def open_output(path: PathArg, *, sources: Iterable[PathArg] = ()) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is whole, gzipped if named `.gz`; "-" is standard output.

    A file that is replaced keeps its owner, group and mode, or is refused. Whoever may not read one of the `sources`,
    whose text the output repeats, may not read the output either.
    """
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    named = Path(path).expanduser()
    with ExitStack() as stack:
        stream: IO[bytes]
        if (descriptor := _descriptor_named(named)) is not None:  # /dev/stdout goes on where the shell left off
            stream = stack.enter_context(open(descriptor, "wb", closefd=False))
        elif named.is_dir():
            raise InputError.at(path, None, "is a folder; name a file")
        elif named.exists() and not named.is_file():  # a device or a pipe must not be replaced
            stream = stack.enter_context(named.open("wb"))
        else:
            stream = stack.enter_context(_replacement(path, sources))
        if named.suffix.lower() == ".gz":
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0)))
        yield stream


def appears_whole(path: PathArg) -> bool:
    """Whether `open_output` leaves no trace if the writing fails. A pipe or a device gets each part at once."""
    named = Path(path).expanduser()
    return path != STANDARD_STREAM and _descriptor_named(named) is None and (named.is_file() or not named.exists())


def user_cache() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("RESCORER_CACHE") or Path(home, "rescorer"))


def _descriptor_named(path: Path) -> int | None:
    for _ in range(_MOST_LINKS_FOLLOWED):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd") and path.exists():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _replacement(path: PathArg, sources: Iterable[PathArg]) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    private = list(filter(None, map(_status_if_private, sources)))
    mode = _OWNER_ONLY if target.exists() or any(not source.st_mode & stat.S_IRGRP for source in private) else _SHARED
    try:
        stream = open(draft, "xb", opener=partial(os.open, mode=mode & ~stat.S_IRWXO if private else mode))  # noqa: SIM115
    except OSError as error:
        raise InputError.at(path, None, f"cannot be written ({error.strerror})") from None
    try:
        with stream:
            if target.exists():
                _inherit(draft, target, path)
            for source in private:
                _narrow(draft, source)
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _inherit(draft: Path, target: Path, name: PathArg) -> None:
    """Give the draft all that the old file has but its content."""
    old, new = target.stat(), draft.stat()
    if not (old.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(target, os.W_OK)):
        raise InputError.at(name, None, "is write-protected; allow writing, or name another file")
    if old.st_nlink > 1:
        raise InputError.at(name, None, "has hard links, which replacing it would cut; remove it, or name another file")
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            shutil.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            raise InputError.at(name, None, "would lose its owner or group; remove it, or name another file") from None
    shutil.copystat(target, draft)  # the mode, and on Linux access lists and other attributes
    os.utime(draft)


def _status_if_private(source: PathArg) -> os.stat_result | None:
    try:
        status = os.stat(0 if source in (STANDARD_STREAM, _STANDARD_INPUT_NAME) else os.path.expanduser(source))
    except OSError:  # text that was given directly has a name but no file
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return status if is_stored and not status.st_mode & stat.S_IROTH else None


def _narrow(draft: Path, source: os.stat_result) -> None:
    status = draft.stat()
    group_may_read = source.st_mode & stat.S_IRGRP and source.st_gid == status.st_gid
    draft.chmod(status.st_mode & (stat.S_IRWXU | (stat.S_IRWXG if group_may_read else 0)))
