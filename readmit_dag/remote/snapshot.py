"""The source database at one moment: its tables and views, and the SELECTs in the project's `queries/`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

import pyarrow.parquet
import sqlalchemy as sa

from readmit_dag.errors import ReadmitError
from readmit_dag.remote.batches import Kind, batches
from readmit_dag.remote.connecting import Link, connected
from readmit_dag.settings.databases import QUERIES_FOLDER
from readmit_dag.settings.project import Project
from readmit_dag.storage.hashing import digest

_FIRST_ROWS = {"mssql": "SELECT TOP {rows} {rest}", "oracle": "SELECT {rest} FETCH FIRST {rows} ROWS ONLY"}
# A URL's options that choose the database. Others may hold a password.
_PLACE_OPTIONS = {
    "host",
    "port",
    "unix_socket",
    "dbname",
    "database",
    "catalog",
    "schema",
    "service_name",
    "service",
}
# By the driver's code for a type: SQL for the times whose zone it would drop.
_WITH_ZONE: dict[tuple[str, object], str] = {
    # 7 is TIMESTAMP.
    (
        "mysql",
        7,
    ): "CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL NULLIF(UNIX_TIMESTAMP({0}), 0) SECOND, 'Z')",
    **dict.fromkeys(
        [("oracle", "DB_TYPE_TIMESTAMP_TZ"), ("oracle", "DB_TYPE_TIMESTAMP_LTZ")],
        "TO_CHAR(SYS_EXTRACT_UTC({0}), 'YYYY-MM-DD HH24:MI:SS.FF6') || NVL2({0}, 'Z', NULL)",
    ),
}


@dataclass(frozen=True)
class Since:
    """Chooses the rows from a day on, and those without a date."""

    column: str
    day: date


def _query_text(path: Path) -> str:
    """SQL Server's editor may save a file in UTF-16."""
    content = path.read_bytes()
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError:
        raise ReadmitError(f"{QUERIES_FOLDER}/{path.name} is not in UTF-8. Save it as that.") from None
    return re.sub(r";(\s*--[^\n']*)*\s*$", "", text.strip())


class Snapshot:
    def __init__(self, link: Link, folder: Path) -> None:
        self._link, self._columns = link, dict[str, dict[str, object]]()
        self.queries = {path.stem: _query_text(path) for path in sorted(folder.glob("[!.]*.sql"))}

    @property
    def identity(self) -> str:
        """Tells one database from another. A user may have a schema of their own, or see other rows."""
        url, schema = self._link.connection.engine.url, self._link.address.schema_name
        options = sorted(each for each in url.query.items() if each[0].lower() in _PLACE_OPTIONS)
        return digest(self._link.kind, url.username, url.host, url.port, url.database, options, schema)

    @cached_property
    def names(self) -> list[str]:
        """Of the queries, tables and views. A query hides a table of its name."""
        schema, found = self._link.address.schema_name, []
        with self._link.worded("The database of [source]"):
            inspector = sa.inspect(self._link.connection)
            for listing in (inspector.get_table_names, inspector.get_view_names):
                found += listing(schema)
            with suppress(NotImplementedError):
                found += inspector.get_materialized_view_names(schema)
        hidden = {name.lower() for name in self.queries}
        return sorted({*self.queries, *(name for name in found if name.lower() not in hidden)})

    def title(self, name: str) -> str:
        return f"{QUERIES_FOLDER}/{name}.sql" if name in self.queries else f"The table {name}"

    def _relation(self, name: str) -> str:
        return f"(\n{self.queries[name]}\n) pulled" if name in self.queries else self._link.in_schema(name)

    def can_nest(self, name: str) -> bool:
        """SQL Server allows no WITH in a subquery."""
        return not (self._link.kind == "mssql" and name in self.queries)

    def columns(self, name: str) -> dict[str, object]:
        """With the driver's codes for their types. Asking also keeps others from truncating the table."""
        if name not in self._columns:
            with self._link.worded(self.title(name), self.queries.get(name, "")):
                result = self._link.run(f"SELECT * FROM {self._relation(name)} WHERE 1 = 0")
                codes = [column[1] for column in result.cursor.description]
                self._columns[name] = dict(zip(result.keys(), codes, strict=True))
                result.close()
            if len(self._columns[name]) < len(codes):
                raise ReadmitError(f"{self.title(name)} has two columns of one name. Rename one.")
        return self._columns[name]

    def _cell(self, column: str, code: object) -> str:
        kind = "mysql" if self._link.is_mysql else self._link.kind
        quoted, with_zone = self._link.quoted(column), _WITH_ZONE.get((kind, getattr(code, "name", code)))
        return f"{with_zone.format(quoted)} AS {quoted}" if with_zone else quoted

    def _select(self, name: str, keeps: Callable[[str], bool], since: Since | None) -> str:
        if not (since or self.can_nest(name)):
            return self.queries[name]
        link = self._link
        cells = [self._cell(column, code) for column, code in self.columns(name).items() if keeps(column)]
        if not cells:
            raise ReadmitError(f"{self.title(name)} has none of the columns that are read. Set columns.")
        select = f"SELECT {', '.join(cells)} FROM {self._relation(name)}"
        if since is None:
            return select
        day = sa.literal(since.day).compile(link.connection, compile_kwargs={"literal_binds": True})
        return f"{select} WHERE {link.quoted(since.column)} >= {day} OR {link.quoted(since.column)} IS NULL"

    def stream(
        self,
        name: str,
        path: Path,
        keeps: Callable[[str], bool] = lambda column: True,
        since: Since | None = None,
        most_rows: int | None = None,
    ) -> dict[str, Kind]:
        """Write the kept columns to a Parquet file of text, and tell the kind of each."""
        with self._link.worded(self.title(name), self.queries.get(name, "")):
            select = self._select(name, keeps, since)
            if most_rows and self.can_nest(name):
                limited = _FIRST_ROWS.get(self._link.kind, "SELECT {rest} LIMIT {rows}")
                select = limited.format(rest=select.removeprefix("SELECT "), rows=most_rows)
            arriving = batches(self._link, select)
            first = next(arriving)
            kept = list(filter(keeps, first.rows.column_names))
            kinds = {column: set(first.kinds.get(column, ())) for column in kept}
            with pyarrow.parquet.ParquetWriter(path, first.rows.select(kept).schema) as writer:
                for batch in arriving:
                    writer.write_table(batch.rows.select(kept))
                    for column in kept:
                        kinds[column] |= batch.kinds[column]
        return {column: found.pop() if len(found) == 1 else "text" for column, found in kinds.items()}


@contextmanager
def snapshot_of(project: Project) -> Iterator[Snapshot]:
    with connected(project, project.source) as link:
        yield Snapshot(link, project.folder / QUERIES_FOLDER)
