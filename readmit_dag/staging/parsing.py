"""Reads a group of source files once: each row is typed, and judged on its own."""

from datetime import datetime
from pathlib import Path

from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.resources import resource
from readmit_dag.settings.project import Project
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.mapping import MappedPart
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.spellings import rounded_ids
from readmit_dag.storage.summaries import Summary
from readmit_dag.tables import Table


def parse_files(
    project: Project, table: Table, part: SourceFileGroup, now: datetime, folder: Path
) -> Summary:
    """Write `rows.parquet`, in which a rejected row has its reason, and `malformed.parquet`."""
    variables = {"file": part.name, "now": None if project.source.is_shifted else now}
    with connect(project, variables) as database:
        database.join_as_written()
        database.execute("SET preserve_insertion_order = false")
        with users_sql(part.name):
            mapped = MappedPart(database, table, part, project.source.mapping(table.name))
            _parse(database, mapped, folder / "rows.parquet")
        malformed = database.write(mapped.reader.malformed_lines(), folder / "malformed.parquet")
        summary = database.row(sql("staging/part_summary", table=mapped.table))
    return summary | {"malformed": malformed["rows"]}


def _parse(database: Database, mapped: MappedPart, path: Path) -> None:
    """Most files are in standard spelling, so others are looked for only where that leaves doubts."""
    refinement = f"staging/refine/{mapped.table.name}.sql"
    query = sql(
        "staging/parse",
        table=mapped.table,
        present=mapped.headers,
        mapped=mapped.set_meanings(),
        refinement=resource(f"sql/{refinement}").exists() and refinement,
    )
    database.view("source", "FROM mapped")
    database.write(query, path)
    database.view("parsed", f"FROM {parquet(path)}")
    counted = "SELECT _doubts, count(*) FROM parsed WHERE _doubts IS NOT NULL GROUP BY ALL"
    doubts = dict(database.connection.execute(counted).fetchall())
    for column in mapped.columns:
        if column.type == "id" and column.name in doubts:
            raise ReadmitError(
                rounded_ids(mapped.part.name, mapped.headers[column.name], doubts[column.name])
            )
    has_odd_times = any(column.name in doubts and not column.is_number for column in mapped.columns)
    if respelled := mapped.respelled(has_odd_times, bool(doubts) or mapped.mapping.decimal == ","):
        database.view("source", respelled)
        path.unlink()
        database.write(query, path)
