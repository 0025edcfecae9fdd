"""One column of a Parquet file, a batch of rows at a time. Needs pyarrow."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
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
_CODECS = {"UNCOMPRESSED": "none", **{name: name.lower() for name in ("GZIP", "BROTLI", "ZSTD", "LZ4")}}  # else Snappy
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


class _CellBlock(Block):
    """Its "line" is the row's number."""

    def __init__(self, text: str | None, number: int, batch: Any) -> None:
        self.text, self.lines, self.batch = text, range(number, number + 1), batch


class ParquetColumn:
    def __init__(self, stream: IO[bytes], source: str, column: str | None) -> None:
        self._stream, self._source, column = stream, source, column or DEFAULT_COLUMN
        with self._reading():
            self._file, self._schema, self._writes_int96 = _open_keeping_times(stream)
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
                batch = batch if batch.schema == self._schema else batch.cast(self._schema)
                for text in batch.column(self._place).to_pylist():
                    number += 1
                    yield _CellBlock(text, number, batch)

    @contextmanager
    def writer(self, path: PathArg) -> Iterator[Callable[[Block, Sequence[Edit]], None]]:
        taken = {*self._schema.names, *map(str.lower, self._schema.names)}  # Spark ignores the case of names
        schema = _with_fields(
            self._schema, dict(zip(free_names(RESULT_COLUMNS, taken), (pa.string(), EDITS), strict=True))
        )
        stored = self._file.metadata
        codec = stored.row_group(0).column(0).compression if stored.num_row_groups else None
        options = {
            "compression": _CODECS.get(str(codec), "snappy"),
            "use_deprecated_int96_timestamps": self._writes_int96,
        }
        texts: list[str | None] = []
        records: list[list[dict[str, Any]]] = []
        with open_output(path) as stream, pq.ParquetWriter(stream, schema, **options) as output:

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
            self._stream.close()  # Windows does not replace a file that is open


def _open_keeping_times(stream: IO[bytes]) -> tuple[Any, Any, bool]:
    """The file, the schema to write, and whether times are written as INT96, as Spark and Hive store theirs.

    Arrow reads those as nanoseconds, which wrap round outside 1678 to 2261, and writes a type that Spark refuses.
    """
    fine, coarse = (
        pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=unit)
        for unit in ("ns", "us")
    )
    leaves = list(fine.schema)
    if not any(leaf.physical_type == "INT96" for leaf in leaves):
        return fine, fine.schema_arrow, False
    pairs = list(zip(coarse.schema_arrow, fine.schema_arrow, strict=True))
    if any(leaf.logical_type.type == "TIMESTAMP" for leaf in leaves):  # Arrow writes INT96 for all times or for none
        return coarse, pa.schema([_in_utc(*pair) for pair in pairs], coarse.schema_arrow.metadata), False
    timed = {field.name: other for field, other in pairs if field != other}
    for batch in coarse.iter_batches(_BATCH_ROWS, columns=list(timed), use_threads=False):
        try:
            batch.cast(pa.schema([timed[name] for name in batch.schema.names]))
        except pa.ArrowInvalid:
            return coarse, coarse.schema_arrow, True
    return fine, fine.schema_arrow, True


def _in_utc(field: Any, other: Any) -> Any:
    """The field with a time zone wherever the two readings differ. That is INT96's meaning in Spark."""
    kind = field.type
    if kind == other.type:
        return field
    if pa.types.is_timestamp(kind):
        return field.with_type(pa.timestamp(kind.unit, "UTC"))
    parts = [_in_utc(kind.field(place), other.type.field(place)) for place in range(kind.num_fields)]
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(*parts[0].type))
    return field.with_type(pa.struct(parts) if pa.types.is_struct(kind) else pa.list_(parts[0]))


def _with_fields(schema: Any, added: dict[str, Any]) -> Any:
    """Spark reads only the columns that its own note in the file lists, so they go there too."""
    notes = dict(schema.metadata or {})
    with suppress(KeyError, ValueError, TypeError):  # there is no note that Spark could read
        listed = json.loads(notes[_SPARK_SCHEMA])
        listed["fields"] += _spark_type(pa.struct(added))["fields"]
        notes[_SPARK_SCHEMA] = json.dumps(listed).encode()
    return pa.schema([*schema, *added.items()], notes or None)


def _spark_type(kind: Any) -> Any:
    if pa.types.is_list(kind):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    if pa.types.is_struct(kind):
        fields = [
            {"name": field.name, "type": _spark_type(field.type), "nullable": True, "metadata": {}} for field in kind
        ]
        return {"type": "struct", "fields": fields}
    return {pa.string(): "string", pa.int64(): "long", pa.float64(): "double"}[kind]
