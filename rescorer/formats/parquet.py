"""One column of a Parquet file, a batch of rows at a time. Needs pyarrow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from rescorer.errors import InputError
from rescorer.files import PathArg, open_output
from rescorer.formats.blocks import Block, edit_records
from rescorer.formats.columns import DEFAULT_COLUMN, RESULT_COLUMNS
from rescorer.formats.records import free_names
from rescorer.tables import name_key
from rescorer.text.edits import Edit, apply_edits

EDITS = pa.list_(
    pa.struct(
        [
            ("start", pa.int64()),
            ("end", pa.int64()),
            ("original", pa.string()),
            ("replacement", pa.string()),
            ("confidence", pa.float64()),
            ("kind", pa.string()),
        ]
    )
)

_BATCH_ROWS = 16_384


class _CellBlock(Block):
    """Its "line" is the row's number."""

    def __init__(self, text: str | None, number: int, batch: Any) -> None:
        self.text, self.lines, self.batch = text, range(number, number + 1), batch


class ParquetColumn:
    def __init__(self, stream: IO[bytes], source: str, column: str | None) -> None:
        self._source, column = source, column or DEFAULT_COLUMN
        with self._reading():
            self._file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            self._schema = self._file.schema_arrow
            names = self._schema.names
        found = [column] if column in names else [name for name in names if name_key(name) == name_key(column)]
        if len(found) != 1:
            raise InputError.at(
                source, None, f"there is no column {column!r}; name one with --column: {', '.join(names)}"
            )
        self._place = names.index(found[0])
        kind = self._schema.field(self._place).type
        plain = kind.value_type if pa.types.is_dictionary(kind) else kind
        if plain not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            raise InputError.at(source, None, f"the column {found[0]!r} holds {kind}, not text")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError.at(self._source, None, f"not a Parquet file, or damaged ({reason})") from None

    def blocks(self) -> Iterator[Block]:
        number = 0
        with self._reading():
            for batch in self._file.iter_batches(_BATCH_ROWS, use_threads=False):
                for text in batch.column(self._place).to_pylist():
                    number += 1
                    yield _CellBlock(text, number, batch)

    @contextmanager
    def writer(self, path: PathArg) -> Iterator[Callable[[Block, Sequence[Edit]], None]]:
        schema = self._schema
        for name, kind in zip(free_names(RESULT_COLUMNS, schema.names), (pa.string(), EDITS), strict=True):
            schema = schema.append(pa.field(name, kind))
        texts: list[str | None] = []
        records: list[list[dict[str, Any]]] = []
        with open_output(path) as stream, pq.ParquetWriter(stream, schema) as output:

            def write(block: Block, edits: Sequence[Edit]) -> None:
                assert isinstance(block, _CellBlock)
                texts.append(apply_edits(block.text, edits) if block.text and edits else block.text)
                records.append(edit_records(edits))
                if len(texts) == block.batch.num_rows:
                    added = [pa.array(texts, pa.string()), pa.array(records, EDITS)]
                    output.write_batch(pa.RecordBatch.from_arrays([*block.batch.columns, *added], schema=schema))
                    texts.clear()
                    records.clear()

            yield write
