"""The studies' tables in a warehouse, and which extract each is from."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.database import Database, connect, identifier, literal, parquet, sql
from readmit_dag.pipeline.step import CachedStep, Run
from readmit_dag.settings.project import Project
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.storage.hashing import content_digest
from readmit_dag.storage.releases import WAREHOUSE_FILE, study_folder
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary


@dataclass(frozen=True)
class StudyTable:
    """One study's rows of a table."""

    study: str
    schema: str
    name: str
    file: Path
    origin: Summary
    # Whether it is from a whole run before the study's latest night.
    is_kept: bool


def study_tables(release: Path, studies: dict[str, Summary]) -> Iterator[StudyTable]:
    for study, entry in studies.items():
        folder, whole = study_folder(release, study), entry.get("whole_run", {})
        # The first release's entries have only the report's extract.
        latest = entry.get("origin") or entry["headline"]
        for file in sorted([*folder.glob("*.parquet"), *folder.glob(f"{RESULTS_FOLDER}/*.parquet")]):
            shared = "quality" if file.stem == "findings" else "results"
            schema, name = (file.stem, study) if file.parent == folder else (shared, file.stem)
            origin = whole if str(file.relative_to(folder)) in whole.get("files", ()) else latest
            yield StudyTable(study, schema, name, file, origin, origin["extract"] != latest["extract"])


def kept_tables(tables: Sequence[StudyTable]) -> list[StudyTable]:
    """Those to build apart from tonight's. Most tables take their columns from all their studies at once."""
    # The predictions are many, and their columns are fixed.
    tonight = {(table.schema, table.name) for table in tables if not table.is_kept} - {
        ("results", "predictions")
    }
    return [table for table in tables if table.is_kept and (table.schema, table.name) not in tonight]


@contextmanager
def writing_warehouse(project: Project, path: Path) -> Iterator[Database]:
    """It is begun if it is not there."""
    is_new = not path.exists()
    with connect(project) as database:
        database.execute(f"ATTACH {literal(path)} AS warehouse (STORAGE_VERSION 'v1.0.0')")
        database.execute("USE warehouse; SET preserve_insertion_order = false")
        if is_new:
            database.execute(sql("release/schema"))
        yield database
        database.execute("USE memory; DETACH warehouse")


def add_tables(database: Database, tables: Sequence[StudyTable]) -> None:
    files = defaultdict(list)
    for table in tables:
        files[f"{table.schema}.{identifier(table.name)}"].append(table.file)
    for name, paths in files.items():
        # A study that failed may have kept an earlier version's file, with fewer columns.
        rows = parquet(*paths, options=", union_by_name = true")
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} AS FROM {rows} LIMIT 0")
        database.execute(f"INSERT INTO {name} BY NAME FROM {rows}")


class KeptTablesStep(CachedStep):
    """A warehouse of the tables that nights keep. Each night starts from a copy, which is far quicker."""

    def __init__(self, run: Run, tables: Sequence[StudyTable]) -> None:
        super().__init__(run, "kept_tables")
        self.tables = tables

    def inputs(self) -> object:
        return [(table.schema, table.name, content_digest(table.file)) for table in self.tables]

    def build(self, folder: Path) -> Summary:
        with writing_warehouse(self.project, folder / WAREHOUSE_FILE) as database:
            add_tables(database, self.tables)
        return {}


def add_freshness(database: Database, tables: Sequence[StudyTable], extract: CheckedExtract | None) -> None:
    """Once the warehouse has all its tables."""
    origins = [
        table.origin | {"table_name": f"{table.schema}.{table.name}", "study": table.study}
        for table in tables
        # The findings are the extract's too.
        if table.schema != "quality"
    ]
    database.set(origins=json.dumps(origins), extract=extract and extract.id)
    database.set(extract_ends_at=extract and extract.ends_at)
    database.execute(sql("release/freshness"))
