"""What a query reads, by DuckDB's own parser, and how its errors are worded when a user wrote it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb

from readmit_dag.database import ask_duckdb
from readmit_dag.errors import DISK_FULL, ReadmitError


@cache
def _syntax_nodes(query: str, where: str) -> list[dict[str, Any]]:
    text = ask_duckdb("SELECT json_serialize_sql(?)", query)
    nodes: list[dict[str, Any]] = []

    def collect(node: dict[str, Any]) -> dict[str, Any]:
        nodes.append(node)
        return node

    tree = json.loads(text, object_hook=collect)
    if tree["error"] or len(tree["statements"]) != 1:
        raise ReadmitError(f"{where}: expected one SELECT. {tree.get('error_message', '')}".strip())
    return nodes


def _lowered(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name.lower() for name in names))


def tables_read_by(query: str, where: str) -> list[str]:
    """The tables and views that a SELECT names, its own CTEs apart."""
    nodes = _syntax_nodes(query, where)
    own = _lowered(cte["key"] for node in nodes if "cte_map" in node for cte in node["cte_map"]["map"])
    named = _lowered(node["table_name"] for node in nodes if node.get("type") == "BASE_TABLE")
    return [name for name in named if name not in own]


def names_read_by(query: str, where: str) -> list[str]:
    """Every name in a column reference: in `code.lower()` the column is not the last one."""
    nodes = _syntax_nodes(query, where)
    names = [name for node in nodes if node.get("type") == "COLUMN_REF" for name in node["column_names"]]
    return _lowered(names + [node["schema"] for node in nodes if node.get("schema")])


def columns_read_by(expression: str, where: str) -> list[str]:
    return names_read_by(f"SELECT {expression}", where)


@contextmanager
def users_sql(where: str) -> Iterator[None]:
    """Word the errors of SQL that a user wrote. Those raised before any row is read are safe to quote."""
    try:
        yield
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
        raise ReadmitError(f"{where}: {str(error).partition('LINE ')[0].strip()}") from None
    except (duckdb.ConversionException, duckdb.OutOfRangeException):
        raise ReadmitError(
            f"{where}: a value could not be converted to the type that the SQL needs. "
            "Compare text with text, or use TRY_CAST."
        ) from None
    except (duckdb.InvalidInputException, duckdb.IOException) as error:
        if "No space left" in str(error):
            raise ReadmitError(DISK_FULL) from None
        raise ReadmitError(
            f"{where}: a file is cut off or damaged, or a function in SQL of your own refused a value. "
            "Copy the file again, or wrap the call in TRY(...)."
        ) from None
