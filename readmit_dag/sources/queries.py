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

# DuckDB's own sentences may quote a row, so only names are taken from them, and only after a known start.
_MISSING_COLUMN = re.compile(
    r'(?:Referenced column|Column|(?:Table|Values list) ".+?" does not have a column named) "(.+?)"'
    r"(?:$| (?:was )?not found| does not exist| in \w+ list not found| referenced that)"
)
_MISTAKES = {
    r'syntax error at or near "(.{1,40}?)"': 'the SQL goes wrong at or just before "{}". Correct it there.',
    r"syntax error at end|unterminated": "the SQL ends too soon. Close its last bracket or quote.",
    r"(?:Cannot compare|Cannot mix|No function matches).*VARCHAR": (
        "the SQL uses a column of text as a number or date. "
        "Put quotes around what it is compared with, or cast it, as in age::INTEGER."
    ),
    r"No function matches.*? '(\w+)\(": "{} can't take these arguments. Correct them.",
    r"\w+ Function with name (\w+)": 'there is no function "{}". Correct the name.',
    r'(?:Table with name |Referenced table ")(\w+)': 'there is no table "{}". Correct the name.',
    r'Ambiguous reference to column name "(.+?)"': 'several tables have "{}". Put its table before it.',
    r'column "?(.+?)"? must appear in the GROUP BY': '"{}" is not grouped. Add it to GROUP BY.',
    r"Set operations can only apply": "the sides of a UNION differ in their columns. Use UNION ALL BY NAME.",
    r"": "the SQL can't be run. Try it in DuckDB on the same files, which tells where it fails.",
}


@cache
def _syntax_nodes(query: str, where: str) -> list[dict[str, Any]]:
    text = ask_duckdb("SELECT json_serialize_sql(?)", query)
    nodes: list[dict[str, Any]] = []

    def collect(node: dict[str, Any]) -> dict[str, Any]:
        nodes.append(node)
        return node

    tree = json.loads(text, object_hook=collect)
    if tree["error"] or len(tree["statements"]) != 1:
        is_misspelled = tree.get("error_type") == "parser"
        advice = _mistake(tree["error_message"]) if is_misspelled else "remove any other statement."
        raise ReadmitError(f"{where}: expected one SELECT; {advice}")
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
    names += [name for node in nodes for name in node.get("using_columns", ())]
    return _lowered(names + [node["schema"] for node in nodes if node.get("schema")])


def reads_unnamed_columns(query: str, where: str) -> bool:
    """By a star, by position, or by what two tables have in common."""
    return any(
        node.get("type") in ("STAR", "POSITIONAL_REFERENCE", "PIVOT")
        or node.get("ref_type") == "NATURAL"
        or (node.get("type") == "BASE_TABLE" and node.get("column_name_alias"))
        for node in _syntax_nodes(query, where)
    )


def columns_read_by(expression: str, where: str) -> list[str]:
    return names_read_by(f"SELECT {expression}", where)


def texts_in(expression: str) -> list[str]:
    """The strings that an expression spells out, in lower case."""
    return _lowered(text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", expression))


def handles_null(expression: str, where: str) -> bool:
    """Whether an expression says itself what an empty value means."""
    tests = ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL", "OPERATOR_COALESCE")
    return any(node.get("type") in tests for node in _syntax_nodes(f"SELECT {expression}", where))


def _mistake(said: str) -> str:
    return next(
        words.format(*found.groups())
        for start, words in _MISTAKES.items()
        if (found := re.match(start, said))
    )


@contextmanager
def users_sql(where: str, without_column: Callable[[str], str] | None = None) -> Iterator[None]:
    """Word the errors of a format's or user's SQL."""
    try:
        yield
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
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
    except duckdb.Error as error:
        said = re.sub(r"^[\w ]+ Error: ", "", str(error)).partition("\n")[0].rstrip("!.")
        if not (missing := _MISSING_COLUMN.match(said)):
            raise ReadmitError(f"{where}: {_mistake(said)}") from None
        lacks = f'{where}: there is no column "{missing[1]}". Correct the name.'
        raise ReadmitError(without_column(missing[1]) if without_column else lacks) from None
