"""Opening any file that can be corrected, as blocks, and running a corrector over them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from rescorer.errors import InputError
from rescorer.files import PathArg, decode_lines, display_name, open_input
from rescorer.formats import kinds
from rescorer.formats.blocks import Block
from rescorer.formats.columns import seems_delimited
from rescorer.formats.output import text_output
from rescorer.formats.source import PIECE_CHARACTERS, Source, refuse_other_than_text
from rescorer.formats.timed.transcripts.reading import is_vendors
from rescorer.text.edits import Edit
from rescorer.threads import with_results

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

WriteBlock: TypeAlias = Callable[[Block, Sequence[Edit]], None]

_SIGNATURE_BYTES = 512


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read. `format` is one of `kinds.FORMATS`, or None to see it from the file."""

    format: str | None = None
    column: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.format is not None:
            kinds.format_called(self.format)


@dataclass
class Document:
    """`blocks` can be read once; after that, `checksum()` identifies the content."""

    name: str
    format: kinds.Format
    reading: ReadOptions
    blocks: Iterator[Block]
    writer: Callable[[PathArg], AbstractContextManager[WriteBlock]]
    checksum: Callable[[], str]

    @property
    def is_table(self) -> bool:
        return self.format.family == "table"

    def corrected(self, corrector: "Corrector") -> Iterator[tuple[Block, Sequence[Edit]]]:
        """Each block with its edits."""
        results = with_results(self.blocks, lambda blocks: corrector.correct_hinted(b.to_correct() for b in blocks))
        return ((block, block.placed(result.edits) if result else ()) for block, result in results)


@contextmanager
def open_document(path: PathArg, reading: ReadOptions) -> Iterator[Document]:
    name = display_name(path)
    with open_input(path) as stream:
        if (reading.format or kinds.kind_by_name(path)) == "parquet":
            yield _parquet_document(stream, name, reading)
            return
        if hasattr(stream, "peek"):
            refuse_other_than_text(stream.peek(_SIGNATURE_BYTES), name)
        pieces = decode_lines(stream, name, reading.encoding, keep_mark=True, longest=PIECE_CHARACTERS)
        with closing(pieces):  # type: ignore[type-var]
            yield text_document(pieces, name, reading)


def text_document(pieces: Iterable[str], name: str, reading: ReadOptions) -> Document:
    """A document from the lines of a file, of which long ones may come in pieces."""
    digest = hashlib.sha256()

    def counted() -> Iterator[str]:
        for piece in pieces:
            digest.update(piece.encode(errors="surrogatepass"))
            yield piece

    source = Source(name, counted(), reading.column)
    if "\0" in next(source.peek(), "")[:4]:  # UTF-16 without its mark is valid UTF-8
        problem = f"this is not {reading.encoding} text; if it is text, give its --encoding, such as utf-16"
        raise InputError.at(name, 1, problem)
    row = kinds.format_called(reading.format) if reading.format else _found_format(source)
    if reading.column and row.family != "table":
        raise InputError.at(name, None, f"--column is for tables, and this is read as {row.name}")
    if row.read is None:
        raise InputError.at(name, None, f"{row.name} is read from a file, not from text")
    writer = partial(_block_writer, encoding=reading.encoding, is_json=row.is_json)
    return Document(name, row, replace(reading, format=row.name), row.read(source), writer, digest.hexdigest)


def _found_format(source: Source) -> kinds.Format:
    row = kinds.find_format(source)
    if source.column and (row.name == "text" or row.is_json):
        return kinds.FORMATS["jsonl" if row.is_json else "csv"]
    if row.name == "jsonl" and is_vendors(source):
        return kinds.FORMATS["json"]
    if row.name == "text" and not kinds.formats_by_suffix(source.name):
        if "\0" in source.first_line:
            raise InputError.at(source.name, None, "this seems to be binary data; if it is text, give --format text")
        if table := seems_delimited(source):
            problem = (
                f"this seems to be a {table} table; name the column to correct with --column, or give --format text"
            )
            raise InputError.at(source.name, None, problem)
    return row


@contextmanager
def _block_writer(path: PathArg, encoding: str, is_json: bool) -> Iterator[WriteBlock]:
    with text_output(path, encoding, is_json=is_json) as write:

        def write_block(block: Block, edits: Sequence[Edit]) -> None:
            for piece in block.render_in_pieces(edits):
                write(piece)

        yield write_block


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
    row = kinds.FORMATS["parquet"]
    return Document(name, row, replace(reading, format=row.name), column.blocks(), column.writer, checksum)
