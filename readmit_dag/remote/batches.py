"""A SELECT's rows as batches of text, by the quickest way that each driver has of keeping them exact."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import pyarrow as pa
import pyarrow.csv

from readmit_dag.remote.connecting import Link

# The types whose text is not yet what a Parquet file of that type would give.
Kind = Literal["text", "flag", "decimal", "FLOAT", "DOUBLE"]

_BATCH_ROWS, _BATCH_BYTES = 20_000, 8_000_000
_POSTGRESQL_KINDS: dict[object, Kind] = {16: "flag", 700: "FLOAT", 701: "DOUBLE", 1700: "decimal"}
_DUCKDB_KINDS: dict[str, Kind] = {"FLOAT": "FLOAT", "DOUBLE": "DOUBLE", "DECIMAL": "decimal"}
_PYTHON_KINDS: dict[type, Kind] = {float: "DOUBLE", Decimal: "decimal"}


def _bytes_as_text(value: bytes) -> str:
    """One byte is a BIT, and more are an id."""
    return str(value[0]) if len(value) == 1 else value.hex()


_SPELLINGS: dict[type, Callable[[Any], str]] = {
    bool: lambda value: "true" if value else "false",
    Decimal: lambda value: format(value, "f"),
    bytes: _bytes_as_text,
    dict: json.dumps,
    list: json.dumps,
}


@dataclass(frozen=True)
class Batch:
    rows: pa.Table
    # By column. One that has shown no value yet may have none.
    kinds: dict[str, set[Kind]]


def _text_schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def batches(link: Link, select: str) -> Iterator[Batch]:
    """At least one, which tells the columns."""
    quick = {"psycopg": _copied, "duckdb": _in_arrow}
    return quick.get(link.connection.dialect.driver, _fetched)(link, select)


def _fetched(link: Link, select: str) -> Iterator[Batch]:
    result = link.run(select, stream_results=True, max_row_buffer=_BATCH_ROWS)
    schema = _text_schema(list(result.keys()))
    yield Batch(schema.empty_table(), {})
    for rows in result.partitions(_BATCH_ROWS):
        columns, kinds = [], {}
        for name, values in zip(schema.names, zip(*rows, strict=True), strict=True):
            types = set(map(type, values)) - {type(None)}
            kinds[name] = {_PYTHON_KINDS.get(each, "text") for each in types}
            columns.append(pa.array(values if types <= {str} else list(map(_as_text, values)), pa.string()))
        yield Batch(pa.table(columns, schema=schema), kinds)


def _as_text(value: object) -> str | None:
    return None if value is None else _SPELLINGS.get(type(value), str)(value)


def _copied(link: Link, select: str) -> Iterator[Batch]:
    """PostgreSQL's own text, through COPY, so that Python handles no cell."""
    described = link.run(f"SELECT * FROM ({select}) AS rows WHERE false").cursor.description
    kinds: dict[str, set[Kind]] = {
        name: {_POSTGRESQL_KINDS.get(code, "text")} for name, code, *_ in described
    }
    schema = _text_schema(list(kinds))
    yield Batch(schema.empty_table(), kinds)
    with link.driver.cursor().copy(f"COPY ({select}) TO STDOUT (FORMAT csv)") as copy:
        lines = bytearray()
        for line in copy:
            lines += line
            if len(lines) > _BATCH_BYTES:
                yield Batch(_parsed(lines, schema), kinds)
                lines = bytearray()
    if lines:
        yield Batch(_parsed(lines, schema), kinds)


def _parsed(lines: bytearray, schema: pa.Schema) -> pa.Table:
    return pyarrow.csv.read_csv(
        io.BytesIO(lines),
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=len(lines) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )


def _in_arrow(link: Link, select: str) -> Iterator[Batch]:
    kinds: dict[str, set[Kind]] = {
        name: {_DUCKDB_KINDS.get(kind.partition("(")[0], "text")}
        for name, kind, *_ in link.driver.own.execute(f"DESCRIBE {select}").fetchall()
    }
    schema = _text_schema(list(kinds))
    yield Batch(schema.empty_table(), kinds)
    result = link.driver.own.sql(f"SELECT COLUMNS(*)::VARCHAR FROM ({select})")
    try:
        for rows in result.to_arrow_reader(_BATCH_ROWS):
            yield Batch(pa.table(rows.columns, schema=schema), kinds)
    except (OSError, pa.ArrowException) as error:  # Arrow's wrapping of an error in a later row
        raise link.connection.dialect.loaded_dbapi.Error(str(error)) from None
