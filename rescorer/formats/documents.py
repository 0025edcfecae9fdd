"""Opening any file that can be corrected, as blocks, and running a corrector over them."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from rescorer.errors import InputError, LimitError
from rescorer.files import BYTE_ORDER_MARK, MAX_LINE_CHARACTERS, PathArg, display_name, open_input, read_lines
from rescorer.formats import kinds
from rescorer.formats.blocks import Block, PlainText
from rescorer.formats.columns import read_delimited_column, read_json_column
from rescorer.formats.output import text_output
from rescorer.formats.timed.ctm import read_ctm
from rescorer.formats.timed.subtitles import read_cues
from rescorer.formats.timed.whisper import read_transcripts
from rescorer.text.edits import Edit

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

WriteBlock: TypeAlias = Callable[[Block, Sequence[Edit]], None]

_PIECE_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read. `format` is one of `kinds.KINDS`, or None to see it from the file."""

    format: str | None = None
    column: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.format not in (None, *kinds.KINDS):
            raise InputError(f"the format must be one of {', '.join(kinds.KINDS)}, not {self.format!r}")


@dataclass
class Document:
    """`blocks` can be read once; after that, `checksum()` identifies the content. `plain` is set for plain text."""

    name: str
    reading: ReadOptions
    blocks: Iterator[Block]
    writer: Callable[[PathArg], AbstractContextManager[WriteBlock]]
    checksum: Callable[[], str]
    plain: PlainText | None = None

    @property
    def is_table(self) -> bool:
        return self.reading.format in kinds.TABLES

    def corrected(self, corrector: "Corrector") -> Iterator[tuple[Block, Sequence[Edit]]]:
        """Each block with its edits. Rows are independent; anything else is one document."""
        if self.plain:
            yield self.plain.mark, ()
            for result in corrector.correct_document(self.plain.pieces()):
                yield self.plain.next_block(result.original), result.edits
        elif self.is_table:
            waiting: deque[Block] = deque()

            def texts() -> Iterator[str | None]:
                for block in self.blocks:
                    waiting.append(block)
                    yield block.text

            for row in corrector.correct_stream(texts()):
                yield waiting.popleft(), row.edits if row else ()
        else:
            for block in self.blocks:
                edits = corrector.correct(block.text, confidences=block.confidences).edits if block.text else ()
                yield block, [edit for edit in edits if block.can_hold(edit)]


@contextmanager
def open_document(path: PathArg, reading: ReadOptions) -> Iterator[Document]:
    name = display_name(path)
    if (reading.format or kinds.kind_by_name(path)) == "parquet":
        with open_input(path) as stream:
            yield _parquet_document(stream, name, reading)
        return
    with closing(read_lines(path, reading.encoding, keep_mark=True, longest=_PIECE_CHARACTERS)) as pieces:  # type: ignore[type-var]
        yield text_document(pieces, name, reading)


def text_document(pieces: Iterator[str], name: str, reading: ReadOptions) -> Document:
    """A document from the lines of a file, of which long ones may come in pieces."""
    digest = hashlib.sha256()

    def counted(pieces: Iterable[str]) -> Iterator[str]:
        for piece in pieces:
            digest.update(piece.encode(errors="surrogatepass"))
            yield piece

    first = next(pieces, "")
    pieces = counted(chain([first] if first else [], pieces))
    kind = reading.format
    if kind is None:
        if first.removeprefix(BYTE_ORDER_MARK).lstrip().startswith(('{"', '[{"')):
            pieces = _whole_lines(pieces, name)
        kind, pieces = kinds.find_kind(name, pieces)
        kind = "csv" if kind == "text" and reading.column else kind
    if "\0" in first[:4]:  # UTF-16 without its mark is valid UTF-8
        raise InputError.at(
            name, 1, f"this is not {reading.encoding} text; if it is text, give its --encoding, such as utf-16"
        )
    if kind == "whisper" and reading.column and not reading.format:
        kind = "jsonl"
    if reading.column and kind not in kinds.TABLES:
        raise InputError.at(name, None, f"--column is for tables, and this is read as {kind}")
    plain = None
    blocks: Iterator[Block]
    if kind == "text":
        plain = PlainText(pieces)
        blocks = chain([plain.mark], map(plain.next_block, _whole_lines(plain.pieces(), name)))
    elif kind == "jsonl":
        blocks = read_json_column(_whole_lines(pieces, name), name, reading.column)
    elif kind in kinds.TABLES:
        blocks = read_delimited_column(_whole_lines(pieces, name), name, reading.column, kind)
    else:
        blocks = timed_blocks(_whole_lines(pieces, name), name, kind)
    writer = partial(_block_writer, encoding=reading.encoding, is_json=kind in ("jsonl", "whisper"))
    return Document(name, replace(reading, format=kind), blocks, writer, digest.hexdigest, plain)


def timed_blocks(lines: Iterable[str], name: str, kind: str) -> Iterator[Block]:
    if kind == "ctm":
        return read_ctm(lines, name)
    return read_transcripts(lines, name) if kind == "whisper" else read_cues(lines, name, kind)


def _whole_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    held: list[str] = []
    number = 1
    for piece in pieces:
        if held and held[-1].endswith("\r") and piece != "\n":
            yield "".join(held)
            held, number = [], number + 1
        if len(piece) >= _PIECE_CHARACTERS - 1 and not piece.endswith("\n"):
            held.append(piece)
            if len(held) * _PIECE_CHARACTERS > MAX_LINE_CHARACTERS:
                raise LimitError.at(name, number, f"the line is longer than {MAX_LINE_CHARACTERS:,} characters")
            continue
        yield "".join([*held, piece]) if held else piece
        held, number = [], number + 1
    if held:
        yield "".join(held)


@contextmanager
def _block_writer(path: PathArg, encoding: str, is_json: bool) -> Iterator[WriteBlock]:
    with text_output(path, encoding, is_json=is_json) as write:
        yield lambda block, edits: write(block.render(edits))


def _parquet_document(stream: Any, name: str, reading: ReadOptions) -> Document:
    try:
        from rescorer.formats.parquet import ParquetColumn
    except ImportError:
        raise InputError.at(name, None, "Parquet needs pyarrow: pip install 'rescorer[parquet]'") from None
    if not stream.seekable():
        raise InputError.at(name, None, "Parquet cannot be read from a pipe; name the file with -i")

    def checksum() -> str:
        stream.seek(0)
        return hashlib.file_digest(stream, "sha256").hexdigest()

    column = ParquetColumn(stream, name, reading.column)
    return Document(name, replace(reading, format="parquet"), column.blocks(), column.writer, checksum)
