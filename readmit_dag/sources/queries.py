"""What a query reads, by DuckDB's own parser, and how its errors are worded when a user wrote it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb

from readmit_dag.database import ask_duckdb
from readmit_dag.errors import DISK_FULL, ReadmitError

# DuckDB's ways to say that a column is not there.
_MISSING_COLUMN = re.compile(
    r'[Cc]olumn (?:named )?"(.+?)"'
    r"(?:$| (?:was )?not found| does not exist| in \w+ list not found| referenced that)"
)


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


def texts_in(expression: str) -> list[str]:
    """The strings that an expression spells out, in lower case."""
    return _lowered(text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", expression))


def handles_null(expression: str, where: str) -> bool:
    """Whether an expression says itself what an empty value means."""
    tests = ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL", "OPERATOR_COALESCE")
    return any(node.get("type") in tests for node in _syntax_nodes(f"SELECT {expression}", where))


def _mistake(error: duckdb.Error, where: str, without_column: Callable[[str], str] | None) -> str:
    said = re.sub(r"^\w+ Error: ", "", str(error)).partition("\n")[0].rstrip("!.")
    if missing := _MISSING_COLUMN.search(said):
        name = missing[1]
        return (
            without_column(name)
            if without_column
            else f'{where}: there is no column "{name}". Correct the name.'
        )
    if "VARCHAR" in said and re.match("Cannot (compare|mix)|No function matches", said):
        return (
            f"{where}: the SQL uses a column of text as a number or date. "
            "Put quotes around what it is compared with, or cast it, as in age::INTEGER."
        )
    return f"{where}: the SQL has a mistake. {said}."


@contextmanager
def users_sql(where: str, without_column: Callable[[str], str] | None = None) -> Iterator[None]:
    """Word the errors of a format's or user's SQL. Those raised before any row is read are safe to quote."""
    try:
        yield
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
        raise ReadmitError(_mistake(error, where, without_column)) from None
    except (duckdb.ConversionException, duckdb.OutOfRangeException):
        raise ReadmitError(
            f"{where}: a value is not the number or date that the SQL takes it for. "
            "Correct it in the file, or leave the column as text: "
            "dates and numbers are then read, and unreadable ones counted."
        ) from None
    except (duckdb.InvalidInputException, duckdb.IOException) as error:
        if "No space left" in str(error):
            raise ReadmitError(DISK_FULL) from None
        raise ReadmitError(
            f"{where}: a file is cut off or damaged, or a function in SQL of your own refused a value. "
            "Copy the file again. If that is not the cause, correct the value, or return it as text."
        ) from None
