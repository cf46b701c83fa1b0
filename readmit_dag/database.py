"""A private in-memory DuckDB for each step, and the SQL files that it runs."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import jinja2

from readmit_dag.errors import DISK_FULL, ReadmitError
from readmit_dag.resources import resource
from readmit_dag.settings.measures import Measure
from readmit_dag.settings.project import Project, ProjectSettings
from readmit_dag.storage.scratch import scratch_folder
from readmit_dag.storage.summaries import Summary

if TYPE_CHECKING:
    import polars as pl

# Nothing is downloaded.
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_USUAL_MEMORY, _MEMORY_PER_THREAD = 3_000_000_000, 375_000_000
_OUT_OF_MEMORY = "A query ran out of memory. Raise memory_limit in readmit.toml, or lower workers."


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def parquet(*paths: Path, options: str = "") -> str:
    """A table expression over Parquet files. A folder named `a=b` must not become a column."""
    return f"read_parquet([{', '.join(map(literal, paths))}], hive_partitioning = false{options})"


@cache
def code_table(name: str) -> list[dict[str, str]]:
    with resource(f"sql/codes/{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def measure_rows(own: Mapping[str, Measure]) -> list[dict[str, str]]:
    """The built-in measures, and then a project's own."""
    return [*code_table("measures"), *(own[name].as_row(name) for name in sorted(own))]


def _code_table_sql(name: str) -> str:
    columns = ", ".join(f"{literal(column)}: 'VARCHAR'" for column in code_table(name)[0])
    path = literal(resource(f"sql/codes/{name}.csv"))
    return f"read_csv({path}, auto_detect = false, header = true, columns = {{{columns}}})"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource("sql")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(identifier=identifier, literal=literal)
    environment.globals.update(code_rows=code_table, measure_rows=measure_rows, codes=_code_table_sql)
    return environment


def sql(name: str, /, **context: object) -> str:
    """The text of `sql/<name>.sql`. Templates only repeat lines by column; values go in as `$variables`."""
    return _templates().get_template(f"{name}.sql").render(context)


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.connection, self.scratch = connection, scratch

    def execute(self, statement: str) -> None:
        self.connection.execute(statement)

    def set(self, **variables: object) -> None:
        """Give `$name` its value in every later statement and view."""
        for name, value in variables.items():
            self.connection.execute(f"SET VARIABLE {name} = ?", [value])

    def join_as_written(self) -> None:
        """From now on, each join holds its right side in memory and streams its left.

        DuckDB underestimates the row counts of CSV files and filtered tables, so it picks the wrong order.
        """
        self.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")

    def view(self, name: str, query: str) -> None:
        self.execute(f"CREATE OR REPLACE TEMP VIEW {identifier(name)} AS {query}")

    def table(self, name: str, query: str) -> None:
        self.execute(f"CREATE OR REPLACE TEMP TABLE {identifier(name)} AS {query}")

    def rows(self, query: str) -> list[dict[str, Any]]:
        result = self.connection.execute(query)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def frame(self, query: str) -> "pl.DataFrame":
        # Only through a view does a relation see `$variables`.
        self.view("_frame", query)
        return self.connection.sql("FROM _frame").pl()

    def row(self, query: str) -> dict[str, Any]:
        (only,) = self.rows(query)
        return only

    def value(self, query: str) -> Any:
        (only,) = self.row(query).values()
        return only

    def columns(self, query: str) -> dict[str, str]:
        return {column["column_name"]: column["column_type"] for column in self.rows(f"DESCRIBE {query}")}

    def write_result(self, study: str, table: "pl.DataFrame", path: Path) -> None:
        """Write a frame as one study's rows of a result table."""
        self.connection.register("_result", table)
        self.write(f"SELECT {literal(study)} AS study, * FROM _result", path)

    def write(self, query: str, path: Path) -> Summary:
        """Write a query's rows as Parquet, and tell their number and columns."""
        # Bloom filters cost a tenth of the writing, and serve only look-ups of one value.
        options = "FORMAT parquet, WRITE_BLOOM_FILTER false"
        rows = self.value(f"COPY (\n{query}\n) TO {literal(path)} ({options})")
        return {"rows": rows, "columns": self.columns(f"FROM {parquet(path)}")}


@cache
def _without_data() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=_CONFIG)


def ask_duckdb(question: str, *values: object) -> Any:
    """One value that needs no table, and so no database of its own."""
    with _without_data().cursor() as cursor:
        return cursor.execute(question, values).fetchall()[0][0]


@cache
def _default_memory_limit() -> int:
    """DuckDB's own is 80% of the machine or container, which would leave too little for the models."""
    own_limit = ask_duckdb("SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    return min(_USUAL_MEMORY, own_limit // 2)


def memory_and_workers(settings: ProjectSettings) -> tuple[int, int]:
    """The two settings, or else what this machine gives."""
    memory = settings.memory_limit or _default_memory_limit()
    return memory, settings.workers or ask_duckdb("SELECT current_setting('threads')")


def duckdb_config(settings: ProjectSettings) -> dict[str, Any]:
    memory, workers = memory_and_workers(settings)
    # Each thread needs memory that it cannot spill, so many cores must not fail a query that few can run.
    threads = min(workers, memory // _MEMORY_PER_THREAD)
    # The system caches files already, in memory that it can take back.
    return _CONFIG | {
        "memory_limit": f"{memory} bytes",
        "threads": max(1, threads),
        "enable_external_file_cache": False,
    }


@contextmanager
def connect(project: Project, variables: Mapping[str, object] | None = None) -> Iterator[Database]:
    settings = project.settings
    # By default, DuckDB would spill into the working directory.
    with (
        scratch_folder(project.output) as scratch,
        duckdb.connect(config=duckdb_config(settings) | {"temp_directory": f"{scratch}/spill"}) as connection,
    ):
        database = Database(connection, scratch)
        database.execute(f"SET TimeZone = {literal(settings.timezone)}")
        database.execute("SET enable_progress_bar = false")
        database.execute(sql("macros", is_utc=settings.timezone == "UTC"))
        database.set(**(variables or {}))
        try:
            yield database
        except duckdb.OutOfMemoryException as error:
            raise ReadmitError(
                DISK_FULL if "max_temp_directory_size" in str(error) else _OUT_OF_MEMORY
            ) from None


@contextmanager
def open_warehouse(project: Project, path: Path) -> Iterator[Database]:
    """A published warehouse, read-only. It needs no scratch folder, so it writes nothing."""
    with duckdb.connect(config=_CONFIG | {"temp_directory": ""}) as connection:
        database = Database(connection, path.parent)
        database.execute(f"SET TimeZone = {literal(project.settings.timezone)}")
        database.execute(f"ATTACH {literal(path)} AS warehouse (READ_ONLY); USE warehouse")
        yield database
