"""Writes a release's warehouse, which any DuckDB from 1.0 on can open."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.etl.checked import Checked
from readmit_dag.etl.database import Database, connect, identifier, literal, parquet, sql
from readmit_dag.etl.staging import StagedTable, staged_query
from readmit_dag.etl.support import Support
from readmit_dag.store.files import folder_written_atomically, share
from readmit_dag.store.releases import WAREHOUSE_FILE
from readmit_dag.store.state import StudyState
from readmit_dag.store.step import Run, Summary

if TYPE_CHECKING:
    import polars as pl

# A bigger staged table is a view over linked files: copying it would cost more than staging it did.
_MOST_ROWS_COPIED = 500_000


def write_warehouse(run: Run, checked: Checked | None, units: dict[str, Summary], folder: Path) -> None:
    path = folder / WAREHOUSE_FILE
    with connect(run) as database:
        database.execute(f"ATTACH {literal(path)} AS warehouse (STORAGE_VERSION 'v1.0.0')")
        database.execute("USE warehouse; SET preserve_insertion_order = false")
        database.execute(sql("release/schema"))
        if checked:
            _add_extract(database, checked)
        for name in units:
            _add_study(database, name, folder / "studies" / name)
            if scores := StudyState(run.project.output, name).score_files():
                database.execute(f"INSERT INTO results.scores BY NAME FROM {parquet(*scores)}")
        provenance = [
            (unit["headline"] or {}) | {"study": name, "status": unit["status"]}
            for name, unit in units.items()
        ]
        database.set(provenance=json.dumps(provenance))
        database.execute(sql("release/provenance"))
        database.execute("USE memory; DETACH warehouse")
    # A client that opened it for writing would change what others read, and could leave it unopenable.
    path.chmod(0o444)


def read_aggregates(run: Run, folder: Path) -> dict[str, dict[str, "pl.DataFrame"]]:
    """By schema, the tables of a release's warehouse that have no row per patient."""
    from readmit_dag.reports.results import is_row_level

    tables: dict[str, dict[str, pl.DataFrame]] = {"results": {}, "quality": {}}
    with connect(run) as database:
        database.execute(f"ATTACH {literal(folder / WAREHOUSE_FILE)} AS warehouse (READ_ONLY)")
        for table in database.rows("SHOW ALL TABLES"):
            schema, name = table["schema"], table["name"]
            if schema in tables and not is_row_level(table["column_names"]):
                tables[schema][name] = database.frame(f"FROM warehouse.{schema}.{identifier(name)}")
    return tables


def _published(staged: StagedTable) -> Path:
    """Link a table's files beside the releases, where deleting the store cannot reach them."""
    folder = staged.project.output / "releases" / staged.name / staged.key
    if not folder.exists():
        with folder_written_atomically(folder) as scratch:
            for file in [*(staged.folder / "rows").iterdir(), staged.folder / "dropped.parquet"]:
                share(file, scratch / file.relative_to(staged.folder))
    return folder


def _add_extract(database: Database, checked: Checked) -> None:
    for name, staged in checked.staged.items():
        if staged.summary["rows"] <= _MOST_ROWS_COPIED or staged.table.key:
            shown = (column for column in staged.summary["columns"] if column not in staged.table.private)
            columns = ", ".join(map(identifier, shown))
            database.execute(f"CREATE TABLE staged.{name} AS SELECT {columns} FROM ({staged.rows_query()})")
        else:
            database.execute(
                f"CREATE VIEW staged.{name} AS {staged_query(_published(staged), staged.summary)}"
            )
        database.execute(f"INSERT INTO quality.rejected FROM {parquet(staged.folder / 'rejected.parquet')}")
        counts = {key: staged.summary[key] for key in ("read", "rows", "duplicate", "superseded", "rejected")}
        database.connection.execute(
            "INSERT INTO quality.row_counts VALUES (?, ?, ?, ?, ?, ?)", [name, *counts.values()]
        )
        _add_findings(database, name, staged.all_findings())
        for found in staged.summary["recognised"]:
            values = [name, found["what"], found["rows"], found["recognised"]]
            database.connection.execute("INSERT INTO quality.recognised VALUES (?, ?, ?, ?)", values)
    for study, missing in Support(checked).missing().items():
        database.connection.execute(
            "INSERT INTO quality.support VALUES (?, ?, ?)", [study, not missing, missing]
        )


def _add_findings(database: Database, table: str, findings: list[Summary]) -> None:
    for found in findings:
        values = [table, found["check_name"], found["severity"], found["rows"]]
        database.connection.execute("INSERT INTO quality.findings VALUES (?, ?, ?, ?)", values)


def _add_study(database: Database, study: str, unit: Path) -> None:
    for path in sorted(unit.glob("*.parquet")):
        database.execute(f"CREATE TABLE {path.stem}.{identifier(study)} AS FROM {parquet(path)}")
    for path in sorted(unit.glob("results/*.parquet")):
        table = "quality.findings" if path.stem == "findings" else f"results.{identifier(path.stem)}"
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM {parquet(path)} LIMIT 0")
        database.execute(f"INSERT INTO {table} BY NAME FROM {parquet(path)}")
