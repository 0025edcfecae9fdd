"""Correcting and rescoring a column of a Spark DataFrame. Results equal those of a single process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import tee
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import ArrayType, StringType, StructField, StructType

from rescorer.correction.corrector import Corrector
from rescorer.errors import InputError
from rescorer.formats.blocks import edit_records
from rescorer.formats.parquet import EDITS
from rescorer.formats.records import free_names
from rescorer.pipelines.shipping import pack, unpack
from rescorer.rescoring.rescorer import Rescorer
from rescorer.threads import with_results

RANKED = pa.list_(
    pa.struct([("text", pa.string()), ("score", pa.float64()), ("probability", pa.float64()), ("index", pa.int64())])
)

_Work = Callable[[Any, Iterator[tuple[Any, ...]]], Iterator[tuple[Any, Any]]]


def correct_column(
    frame: DataFrame, column: str = "text", corrector: Corrector | None = None, **options: Any
) -> DataFrame:
    """The frame with `corrected` and `edits` added. Give a `corrector`, or the options to build one."""
    field = _field(frame, column)
    if not isinstance(field.dataType, StringType):
        raise InputError(f"the column {column!r} holds {field.dataType.simpleString()}, not text")
    tool = _tool(Corrector, corrector, options)
    return _add_columns(frame, [field.name], tool, _correct, details=pa.field("edits", EDITS))


def rescore_column(
    frame: DataFrame,
    column: str = "hypotheses",
    rescorer: Rescorer | None = None,
    *,
    recording: str | None = None,
    order: str | None = None,
    **options: Any,
) -> DataFrame:
    """The frame with `corrected` and `ranked` added, from arrays of texts or of structs with `text` and `score`.

    With the columns `recording` and `order`, rows are regrouped so that earlier results are the context of later ones.
    """
    field = _field(frame, column)
    if not isinstance(field.dataType, ArrayType):
        raise InputError(f"the column {column!r} holds {field.dataType.simpleString()}, not arrays of hypotheses")
    columns = [field.name]
    if recording is not None or order is not None:
        if recording is None or order is None:
            raise InputError("give both recording and order: the rows of a DataFrame have no order of their own")
        columns.append(_field(frame, recording).name)
        keys = ["`{}`".format(name.replace("`", "``")) for name in (columns[1], _field(frame, order).name)]
        # A fixed number, or Spark would judge by bytes and give all of this slow work to a few tasks.
        partitions = frame.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
        spread = frame.repartition(int(partitions), keys[0]) if partitions.isdigit() else frame.repartition(keys[0])
        frame = spread.sortWithinPartitions(*keys)
    tool = _tool(Rescorer, rescorer, options)
    return _add_columns(frame, columns, tool, _rescore, details=pa.field("ranked", RANKED))


def _field(frame: DataFrame, name: str) -> StructField:
    fields = frame.schema.fields
    found = [field for field in fields if field.name == name] or [f for f in fields if f.name.lower() == name.lower()]
    if len(found) != 1:
        raise InputError(f"expected one column called {name!r} among {', '.join(frame.columns)}")
    return found[0]


def _tool(kind: type[Any], given: object, options: dict[str, Any]) -> object:
    if given is not None and options:
        raise InputError(f"give a {kind.__name__} or the options to build one, not both")
    return kind(**options) if given is None else given


def _add_columns(frame: DataFrame, columns: Sequence[str], tool: object, work: _Work, *, details: Any) -> DataFrame:
    taken = {*frame.columns, *map(str.lower, frame.columns)}
    added = list(zip(free_names(["corrected", details.name], taken), [pa.string(), details.type], strict=True))
    schema = StructType([*frame.schema.fields, *(StructField(name, from_arrow_type(kind)) for name, kind in added)])
    return frame.mapInArrow(partial(_map_batches, pack(tool, frame.sparkSession), work, columns, added), schema)


def _map_batches(
    package: bytes, work: _Work, columns: Sequence[str], added: Sequence[tuple[str, Any]], batches: Iterable[Any]
) -> Iterator[Any]:
    """One stream runs through all of a partition's batches, so that context crosses from one to the next."""
    tool = unpack(package)
    cells = ((batch, zip(*(batch[name].to_pylist() for name in columns), strict=True)) for batch in batches)
    rows = ((batch, row) for batch, batch_rows in cells for row in batch_rows)
    results = []
    for (batch, _), result in with_results(rows, lambda read: work(tool, (row for _, row in read))):
        results.append(result)
        if len(results) == batch.num_rows:
            for values, (name, kind) in zip(zip(*results, strict=True), added, strict=True):
                batch = batch.append_column(name, pa.array(values, kind))
            yield batch
            results = []


def _correct(corrector: Corrector, rows: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Any, Any]]:
    for result in corrector.correct_stream(text for (text,) in rows):
        yield (None, []) if result is None else (result.text, edit_records(result.edits))


def _rescore(rescorer: Rescorer, rows: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Any, Any]]:
    def rank(read: Iterator[tuple[Any, ...]]) -> Iterator[Any]:
        for_lists, for_recordings = tee(read)
        lists = (list(map(_hypothesis, row[0] or ())) for row in for_lists)
        return rescorer.rescore_stream(lists, (row[1] if len(row) > 1 else None for row in for_recordings))

    for row, ranked in with_results(rows, rank):
        fields = [{"text": h.text, "score": h.score, "probability": h.probability, "index": h.index} for h in ranked]
        yield None if row[0] is None else ranked[0].text if ranked else "", fields


def _hypothesis(value: Any) -> Any:
    """Arrow gives a map as a list of pairs, and Spark names the fields of a tuple _1 and _2."""
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = dict(value)
    if not isinstance(value, dict):
        return value
    if list(value) == ["_1", "_2"]:
        return tuple(value.values())
    features = dict(value.get("features") or ())
    return {**value, "features": {name: number for name, number in features.items() if number is not None}}
