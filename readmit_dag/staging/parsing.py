"""Reads a group of source files once: each row is typed, and judged on its own."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from readmit_dag.database import Database, connect, identifier, parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.resources import resource
from readmit_dag.settings.measures import Measure
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import EncountersMapping
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.mapping import MappedPart
from readmit_dag.sources.meanings import stated_meanings
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.spellings import rounded_ids
from readmit_dag.sources.streams import NeedsUnpackingError, streaming
from readmit_dag.staging.clocks import Clock, clocks_of, readings
from readmit_dag.storage.summaries import Summary
from readmit_dag.tables import Table


def parse_files(
    project: Project,
    table: Table,
    part: SourceFileGroup,
    now: datetime,
    folder: Path,
    timed: Collection[str] = (),
) -> Summary:
    """Write `rows.parquet`, in which a rejected row has its reason, and `malformed.parquet`.

    The `timed` columns are known from the table's other files to hold times of day.
    """
    try:
        return _parse_files(project, table, part, now, folder, timed, may_stream=True)
    except NeedsUnpackingError:
        return _parse_files(project, table, part, now, folder, timed, may_stream=False)


def _parse_files(
    project: Project,
    table: Table,
    part: SourceFileGroup,
    now: datetime,
    folder: Path,
    timed: Collection[str],
    may_stream: bool,
) -> Summary:
    mapping = project.source.mapping(table.name, part.section)
    variables = {"file": part.name, "now": None if project.source.is_shifted else now}
    with (
        connect(project, variables) as database,
        streaming(database) if may_stream else nullcontext() as streams,
    ):
        database.join_as_written()
        database.execute("SET preserve_insertion_order = false")
        with users_sql(part.name):
            mapped = MappedPart(database, table, part, mapping, streams)
            clocks = _parse(database, mapped, folder / "rows.parquet", timed, project.settings.measures)
        malformed = database.write(mapped.reader.malformed_lines(), folder / "malformed.parquet")
        summary = database.row(sql("staging/part_summary", table=mapped.table))
        may_have_moves = table.name == "encounters" and _has_replaced_rows(database, mapped)
    if may_have_moves:
        _write_owners(project, table, part, folder / "owners.parquet")
    return summary | {"malformed": malformed["rows"], "clocks": clocks}


def _has_replaced_rows(database: Database, mapped: MappedPart) -> bool:
    keyed = mapped.part.versions.keys() - set(mapped.selection.unkeyed_views)
    return any(database.value(f"SELECT count(*) FROM {identifier(f'replaced_{view}')}") for view in keyed)


def _write_owners(project: Project, table: Table, part: SourceFileGroup, path: Path) -> None:
    """A format's SELECT sees no replaced row, and those tell which encounters have moved."""
    with connect(project) as database, users_sql(part.name):
        database.join_as_written()
        mapping = project.source.mapping(table.name, part.section)
        MappedPart(database, table, replace(part, versions={}), mapping)
        database.write(sql("staging/merges/owners"), path)


def _parse(
    database: Database, mapped: MappedPart, path: Path, timed: Collection[str], measures: dict[str, Measure]
) -> dict[str, Clock]:
    """Most files are read once. One is read again if its values prove to need another reading."""
    refinement = f"staging/refine/{mapped.table.name}.sql"
    context = _set_dispositions(database, mapped) | {
        "table": mapped.table,
        "own_measures": measures,
        "decimal": mapped.mapping.decimal,
        "present": mapped.headers,
        "mapped": mapped.set_meanings(),
        "refinement": resource(f"sql/{refinement}").exists() and refinement,
    }

    def write(clocks: dict[str, str]) -> None:
        path.unlink(missing_ok=True)
        database.write(sql("staging/parse", clocks=clocks, **context), path)
        database.view("parsed", f"FROM {parquet(path)}")

    database.view("source", "FROM mapped")
    write({})
    if respelled := _respelled(database, mapped):
        database.view("source", respelled)
        write({})
    clocks = clocks_of(database, mapped.columns)
    if other_readings := readings(clocks, timed):
        write(other_readings)
    return clocks


def _set_dispositions(database: Database, mapped: MappedPart) -> dict[str, object]:
    """Set `$stated_dispositions`, and tell what else the source says of its numbers."""
    mapping = mapped.mapping
    if not isinstance(mapping, EncountersMapping):
        return {}
    of_format = mapped.part.values.get("disposition", {})
    stated = stated_meanings(of_format, mapping.values.get("disposition", {}))
    database.set(stated_dispositions={"key": [*stated], "value": [*stated.values()]} if stated else None)
    return {"is_ub04": mapping.disposition_codes == "ub04", "has_own_codes": bool(of_format)}


def _respelled(database: Database, mapped: MappedPart) -> str | None:
    """Most files are in standard spelling, so others are looked for only where that leaves doubts."""
    counted = "SELECT _doubts, count(*) FROM parsed WHERE _doubts IS NOT NULL GROUP BY ALL"
    doubts = dict(database.connection.execute(counted).fetchall())
    for column in mapped.columns:
        if column.type == "id" and column.name in doubts:
            raise ReadmitError(
                rounded_ids(mapped.part.name, mapped.headers[column.name], doubts[column.name])
            )
    has_odd_times = any(column.name in doubts and not column.is_number for column in mapped.columns)
    return mapped.respelled(has_odd_times, bool(doubts) or mapped.mapping.decimal == ",")
