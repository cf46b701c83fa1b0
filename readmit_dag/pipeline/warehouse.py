"""Writes a release's warehouse, which any DuckDB from 1.1 on can open."""

import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.database import Database, connect, identifier, literal, parquet, sql
from readmit_dag.pipeline.intake import CheckedExtractStep, FeasibilityStep
from readmit_dag.pipeline.staging import StagedStep
from readmit_dag.pipeline.step import Run
from readmit_dag.pipeline.study_tables import (
    KeptTablesStep,
    add_freshness,
    add_tables,
    kept_tables,
    study_tables,
    writing_warehouse,
)
from readmit_dag.registry.deletions import without_deleted
from readmit_dag.registry.scores import score_history
from readmit_dag.registry.state import Registry
from readmit_dag.settings.project import Project
from readmit_dag.staging.findings import causes_first
from readmit_dag.staging.staged import StagedTable
from readmit_dag.storage.files import hard_link
from readmit_dag.storage.manifests import damaged_output, folder_with_manifest
from readmit_dag.storage.releases import CALLS_FILE, FLAGS_FILE, WAREHOUSE_FILE
from readmit_dag.storage.summaries import Summary

if TYPE_CHECKING:
    import polars as pl

# A bigger staged table is a view over linked files: copying it would cost more than staging it did.
_MOST_ROWS_COPIED = 500_000


def write_warehouse(
    run: Run,
    checked: CheckedExtractStep | None,
    studies: dict[str, Summary],
    deleted: Path | None,
    folder: Path,
) -> None:
    """`deleted` lists the ids of deleted patients, if there are any."""
    project, path, tables = run.project, folder / WAREHOUSE_FILE, list(study_tables(folder, studies))
    if kept := kept_tables(tables):
        step = KeptTablesStep(run, kept)
        step.materialize()
        shutil.copyfile(step.folder / WAREHOUSE_FILE, path)
    with writing_warehouse(project, path) as database:
        if deleted:
            database.view("deleted", f"FROM {parquet(deleted)}")
        if checked:
            _add_extract(database, checked, has_deleted=bool(deleted))
        add_tables(database, [table for table in tables if table not in kept])
        for name in studies:
            if scores := score_history(Registry(project.output, name)):
                if deleted and project.studies[name].cohort:
                    scores = without_deleted(database, scores)
                # A score has the name that its study had then.
                named = f"SELECT * REPLACE ({literal(name)} AS study) FROM ({scores})"
                database.execute(f"INSERT INTO results.scores BY NAME {named}")
        for file in filter(Path.exists, (folder / CALLS_FILE, folder / FLAGS_FILE)):
            database.execute(f"INSERT INTO results.{file.stem} BY NAME FROM {parquet(file)}")
        provenance = [
            (entry["headline"] or {}) | {"study": name, "status": entry["status"]}
            for name, entry in studies.items()
        ]
        database.set(provenance=json.dumps(provenance))
        database.execute(sql("release/provenance"))
        add_freshness(database, tables, checked.output if checked else None)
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


def _is_a_view(staged: StagedStep) -> bool:
    return staged.summary["rows"] > _MOST_ROWS_COPIED and not staged.table.key


def _folder_behind_view(staged: StagedStep) -> Path:
    return staged.project.output / "releases" / staged.name / staged.key


def damaged_behind_views(checked: CheckedExtractStep | None) -> Path | None:
    views = filter(_is_a_view, checked.staged.values() if checked else ())
    return next(filter(None, (damaged_output(_folder_behind_view(staged)) for staged in views)), None)


def _published(staged: StagedStep) -> StagedTable:
    """Link a table's files beside the releases, where deleting the store cannot reach them."""
    folder = _folder_behind_view(staged)
    if damaged_output(folder):
        with folder_with_manifest(folder, is_cache=True) as scratch:
            for file in staged.output.files():
                hard_link(file, scratch / file.relative_to(staged.folder))
    return StagedTable(staged.table, folder, staged.summary)


def _add_extract(database: Database, checked: CheckedExtractStep, has_deleted: bool) -> None:
    for name, staged in checked.staged.items():
        if not _is_a_view(staged):
            shown = (column for column in staged.summary["columns"] if column not in staged.table.private)
            columns = ", ".join(map(identifier, shown))
            database.execute(f"CREATE TABLE staged.{name} AS SELECT {columns} FROM ({staged.rows_query()})")
        else:
            database.execute(f"CREATE VIEW staged.{name} AS {_published(staged).rows_query()}")
        rejected = parquet(staged.folder / "rejected.parquet")
        shown_rows = sql("deletions/rejected", rejected=rejected) if has_deleted else f"FROM {rejected}"
        database.execute(f"INSERT INTO quality.rejected {shown_rows}")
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
