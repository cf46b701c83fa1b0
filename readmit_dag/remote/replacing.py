"""Replaces the rows of our own tables in a database, so that a reader sees all of the old or of the new."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from readmit_dag.errors import ReadmitError
from readmit_dag.remote.connecting import Link

# Only a table with this column is ours, and it names the project. Unlike a comment, every database has it.
MARK = "readmit_project"
# A copy that someone keeps of our table has the mark too, and may well end in _old.
_NEW, _OLD = "__swap_in", "__swap_out"
# MariaDB keeps a flag as a small integer.
_ALIKE: dict[type, type] = {bool: int, Decimal: float}


@dataclass(frozen=True)
class Contents:
    name: str
    # They include `MARK`.
    columns: dict[str, sa.types.TypeEngine[Any]]
    rows: list[dict[str, Any]]

    def table(self, link: Link, ending: str = "") -> sa.Table:
        # MariaDB's other engines have no transactions.
        options: dict[str, Any] = {f"{link.kind}_engine": "InnoDB", f"{link.kind}_charset": "utf8mb4"}
        return sa.Table(
            self.name + ending,
            sa.MetaData(schema=link.address.schema_name),
            *(sa.Column(name, kind) for name, kind in self.columns.items()),
            **(options if link.is_mysql else {}),
        )


def _family(kind: sa.types.TypeEngine[Any]) -> type:
    return _ALIKE.get(kind.python_type, kind.python_type)


def _own_tables(link: Link, names: Sequence[str]) -> dict[str, dict[str, type]]:
    """The columns of those that exist. Nothing is written if one of them is someone else's."""
    inspector, schema, found = sa.inspect(link.connection), link.address.schema_name, {}
    tables, views = inspector.get_table_names(schema), inspector.get_view_names(schema)
    for name in (name for name in [*tables, *views] if name.lower() in names):
        columns = {each["name"]: _family(each["type"]) for each in inspector.get_columns(name, schema)}
        if name in views or MARK not in columns:
            raise ReadmitError(
                f"The database of [export] has a {name} that readmit-dag did not create, so nothing was "
                "exported. Rename it, or set another schema under [export]."
            )
        found[name.lower()] = columns
    return found


def _require_owner(link: Link, name: str, owner: str) -> None:
    """An empty table has nothing to lose, so any project may take it."""
    if set(link.run(f"SELECT {MARK} FROM {link.in_schema(name)}").scalars()) - {owner}:
        raise ReadmitError(
            f"{name} has the rows of another project, so nothing was exported. Set another schema under "
            "[export]. If this project has moved or replaces that one, delete the rows of the three tables."
        )


def _wanted(contents: Contents) -> dict[str, type]:
    return {name: _family(kind) for name, kind in contents.columns.items()}


def _fill(link: Link, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    # Unlike TRUNCATE, this is part of the transaction everywhere, and readers need not wait for it.
    link.connection.execute(table.delete())
    if rows and link.kind == "duckdb":
        # DuckDB takes thirty times as long over rows that come one by one.
        link.driver.own.register("_exported", pa.Table.from_pylist(rows))
        link.run(f"INSERT INTO {link.in_schema(table.name)} BY NAME FROM _exported")
    elif rows:
        link.connection.execute(table.insert(), rows)


def _alter(link: Link, contents: Contents, found: dict[str, type]) -> None:
    """In place, which keeps the table's grants and indexes, and the views of it."""
    wanted, altered = _wanted(contents), f"ALTER TABLE {link.in_schema(contents.name)}"
    for name in (name for name in found if found[name] != wanted.get(name)):
        link.run(f"{altered} DROP COLUMN {link.quoted(name)}")
    for name in (name for name in wanted if wanted[name] != found.get(name)):
        link.run(
            f"{altered} ADD {link.quoted(name)} {contents.columns[name].compile(link.connection.dialect)}"
        )


def _swap_in(link: Link, tables: Sequence[Contents], found: dict[str, dict[str, type]]) -> None:
    """MariaDB commits at each change of a table's shape, but renames several tables in one step."""
    spare = [each.name + ending for each in tables for ending in (_NEW, _OLD)]
    # An export that was stopped may have left some.
    for name in _own_tables(link, spare):
        link.run(f"DROP TABLE {link.in_schema(name)}")
    renames = []
    for each in tables:
        table = each.table(link, _NEW)
        table.create(link.connection)
        _fill(link, table, each.rows)
        renames += [(each.name, each.name + _OLD)] if each.name in found else []
        renames += [(table.name, each.name)]
    link.connection.commit()
    link.run("RENAME TABLE " + ", ".join(" TO ".join(map(link.in_schema, pair)) for pair in renames))
    for name in found:
        link.run(f"DROP TABLE {link.in_schema(name + _OLD)}")


def replace_tables(link: Link, tables: Sequence[Contents], owner: str) -> None:
    """`owner` is what the rows have in `MARK`."""
    with link.worded("The export failed"):
        found = _own_tables(link, [each.name for each in tables])
        for name in found:
            _require_owner(link, name, owner)
        has_new_shape = any(found.get(each.name) != _wanted(each) for each in tables)
        if has_new_shape and link.is_mysql:
            _swap_in(link, tables, found)
            return
        if has_new_shape and found and link.kind == "postgresql":
            # Taken one by one, these locks could deadlock with a reader of several tables.
            link.run(f"LOCK TABLE {', '.join(map(link.in_schema, found))}")
        # Oracle too commits at a change of shape, so all of those come before any row.
        for each in tables:
            if each.name in found:
                _alter(link, each, found[each.name])
            else:
                each.table(link).create(link.connection)
        for each in tables:
            _fill(link, each.table(link), each.rows)
        link.connection.commit()
