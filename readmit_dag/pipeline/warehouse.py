"""Writes a release's warehouse, which any DuckDB from 1.1 on can open."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.database import Database, connect, identifier, literal, parquet, sql
from readmit_dag.pipeline.intake import CheckedExtractStep, FeasibilityStep
from readmit_dag.pipeline.staging import StagedStep
from readmit_dag.registry.scores import score_history
from readmit_dag.registry.state import Registry
from readmit_dag.settings.project import Project
from readmit_dag.staging.findings import causes_first
from readmit_dag.staging.staged import StagedTable
from readmit_dag.storage.files import folder_written_atomically, hard_link
from readmit_dag.storage.releases import WAREHOUSE_FILE
from readmit_dag.storage.summaries import Summary

if TYPE_CHECKING:
    import polars as pl

# A bigger staged table is a view over linked files: copying it would cost more than staging it did.
_MOST_ROWS_COPIED = 500_000


def write_warehouse(
    project: Project, checked: CheckedExtractStep | None, studies: dict[str, Summary], folder: Path
) -> None:
    path = folder / WAREHOUSE_FILE
    with connect(project) as database:
        database.execute(f"ATTACH {literal(path)} AS warehouse (STORAGE_VERSION 'v1.0.0')")
        database.execute("USE warehouse; SET preserve_insertion_order = false")
        database.execute(sql("release/schema"))
        if checked:
            _add_extract(database, checked)
        for name in studies:
            _add_study(database, name, folder / "studies" / name)
            if scores := score_history(Registry(project.output, name)):
                database.execute(f"INSERT INTO results.scores BY NAME FROM ({scores})")
        provenance = [
            (entry["headline"] or {}) | {"study": name, "status": entry["status"]}
            for name, entry in studies.items()
        ]
        database.set(provenance=json.dumps(provenance))
        database.execute(sql("release/provenance"))
        database.execute("USE memory; DETACH warehouse")
    # A client that opened it for writing would change what others read, and could leave it unopenable.
    path.chmod(0o444)


def read_aggregates(project: Project, folder: Path) -> dict[str, dict[str, "pl.DataFrame"]]:
    """By schema, the tables of a release's warehouse that have no row per patient."""
    from readmit_dag.reports.results import is_row_level

    tables: dict[str, dict[str, pl.DataFrame]] = {"results": {}, "quality": {}}
    with connect(project) as database:
        database.execute(f"ATTACH {literal(folder / WAREHOUSE_FILE)} AS warehouse (READ_ONLY)")
        for table in database.rows("SHOW ALL TABLES"):
            schema, name = table["schema"], table["name"]
            if schema in tables and not is_row_level(table["column_names"]):
                tables[schema][name] = database.frame(f"FROM warehouse.{schema}.{identifier(name)}")
    return tables


def _published(staged: StagedStep) -> StagedTable:
    """Link a table's files beside the releases, where deleting the store cannot reach them."""
    folder = staged.project.output / "releases" / staged.name / staged.key
    if not folder.exists():
        with folder_written_atomically(folder) as scratch:
            for file in staged.output.files():
                hard_link(file, scratch / file.relative_to(staged.folder))
    return StagedTable(staged.table, folder, staged.summary)


def _add_extract(database: Database, checked: CheckedExtractStep) -> None:
    for name, staged in checked.staged.items():
        if staged.summary["rows"] <= _MOST_ROWS_COPIED or staged.table.key:
            shown = (column for column in staged.summary["columns"] if column not in staged.table.private)
            columns = ", ".join(map(identifier, shown))
            database.execute(f"CREATE TABLE staged.{name} AS SELECT {columns} FROM ({staged.rows_query()})")
        else:
            database.execute(f"CREATE VIEW staged.{name} AS {_published(staged).rows_query()}")
        database.execute(f"INSERT INTO quality.rejected FROM {parquet(staged.folder / 'rejected.parquet')}")
        counts = {key: staged.summary[key] for key in ("read", "rows", "duplicate", "superseded", "rejected")}
        database.connection.execute(
            "INSERT INTO quality.row_counts VALUES (?, ?, ?, ?, ?, ?)", [name, *counts.values()]
        )
        for found in staged.summary["recognised"]:
            values = [name, found["what"], found["rows"], found["recognised"]]
            database.connection.execute("INSERT INTO quality.recognised VALUES (?, ?, ?, ?)", values)
    _add_findings(database, checked)
    for study, missing in FeasibilityStep(checked).materialized().items():
        database.connection.execute(
            "INSERT INTO quality.support VALUES (?, ?, ?)", [study, not missing, missing]
        )


def _add_findings(database: Database, checked: CheckedExtractStep) -> None:
    columns = list(database.columns("FROM quality.findings"))
    for found in causes_first(
        each | {"table_name": name}
        for name, staged in checked.staged.items()
        for each in staged.all_findings()
    ):
        values = [found[column] for column in columns]
        database.connection.execute("INSERT INTO quality.findings VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def _add_study(database: Database, study: str, folder: Path) -> None:
    for path in sorted(folder.glob("*.parquet")):
        database.execute(f"CREATE TABLE {path.stem}.{identifier(study)} AS FROM {parquet(path)}")
    for path in sorted(folder.glob("results/*.parquet")):
        table = "quality.findings" if path.stem == "findings" else f"results.{identifier(path.stem)}"
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM {parquet(path)} LIMIT 0")
        database.execute(f"INSERT INTO {table} BY NAME FROM {parquet(path)}")
