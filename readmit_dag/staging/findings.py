"""Gives each finding its file, its column and what to do about it, from `sql/codes/findings.csv`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from readmit_dag.database import code_table
from readmit_dag.settings.source import TableMapping
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.tables import Table

# Has `check_name`, `severity`, `rows`, `file`, `column_name` and `advice`, as `quality.findings` does,
# and `is_consequence`, for one that follows from another.
Finding = dict[str, Any]

_MOST_FILES_NAMED = 3


def some_files(names: Iterable[str]) -> str:
    listed = sorted(set(names))
    others = len(listed) - _MOST_FILES_NAMED
    return ", ".join(listed[:_MOST_FILES_NAMED]) + (f" and {others:,} more" if others > 0 else "")


def files_behind(part: SourceFileGroup) -> list[str]:
    """A native file goes by its path in the extract, and a SELECT by the files that it reads."""
    return [path.name for path in part.paths] if part.name.endswith(".sql") else [part.name]


def header_of(column: str | None, mapping: TableMapping) -> str | None:
    """A column's name in the user's own files. One that is an expression keeps its staged name."""
    header = mapping.columns.get(column or "")
    return header if isinstance(header, str) else column


def described(
    counted: Mapping[str, Any], table: Table, mapping: TableMapping, files: Mapping[str, Sequence[str]]
) -> Finding:
    """`counted` is a row of `sql/staging/findings.sql`, and `files` has the files behind each SELECT."""
    rule, match = next(
        (rule, match)
        for rule in code_table("findings")
        if (match := re.fullmatch(rule["pattern"], counted["check_name"], re.DOTALL))
    )
    column = match.groupdict().get("column") or rule["column"].format(key=table.key) or None
    return {name: counted[name] for name in ("check_name", "severity", "rows")} | {
        "file": some_files(file for part in counted["files"] for file in files.get(part, [part])),
        "column_name": header_of(column, mapping),
        "advice": rule["advice"].format(table=table.name, column=column),
        "is_consequence": rule["is_consequence"] == "true",
    }


def causes_first(findings: Iterable[Finding]) -> list[Finding]:
    """Rejections, then those that follow from another table's, then warnings. Ties keep their order."""
    return sorted(findings, key=lambda found: (found["severity"] != "error", found["is_consequence"]))


def place(file: str, column: str | None) -> str:
    return f'{file}, "{column}"' if column else file


def in_a_line(found: Finding) -> str:
    where = place(found["file"], found["column_name"])
    return f"{where}: {found['check_name']} ({found['rows']:,}). {found['advice']}"
