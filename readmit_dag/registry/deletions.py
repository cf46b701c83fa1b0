"""The patients whom the source has deleted. They are remembered, since a later export may not name them."""

import shutil
from contextlib import suppress
from pathlib import Path

import duckdb

from readmit_dag.database import Database, literal, parquet, sql
from readmit_dag.errors import DamagedStateError
from readmit_dag.registry.state import state_folder
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.staging.merges import MERGES_FILE, listed
from readmit_dag.staging.staged import DELETED_FILE
from readmit_dag.storage.files import hard_link
from readmit_dag.storage.manifests import damaged_file, folder_with_manifest
from readmit_dag.storage.summaries import Summary

CHANGES_FILE = "changes.parquet"


def _entries(output: Path) -> list[Path]:
    return sorted(state_folder(output).glob("deletions/[0-9]*"))


def damaged_deletions(output: Path) -> list[Path]:
    return [file for folder in _entries(output) if (file := damaged_file(folder, needed=[CHANGES_FILE]))]


def recorded_changes(output: Path) -> list[Path]:
    """Oldest first."""
    for file in damaged_deletions(output):
        raise DamagedStateError(file)
    return [folder / CHANGES_FILE for folder in _entries(output)]


def record_changes(output: Path, changes: Path) -> None:
    number = max((int(folder.name) for folder in _entries(output)), default=0) + 1
    with folder_with_manifest(state_folder(output) / "deletions" / f"{number:06}") as folder:
        shutil.copyfile(changes, folder / CHANGES_FILE)


def write_deletions(extract: CheckedExtract, last_warehouse: Path, folder: Path) -> Summary:
    """All who are deleted now, and how that differs from what is recorded."""
    patients, encounters = extract.staged["patients"].folder, extract.staged["encounters"].folder
    recorded = recorded_changes(extract.project.output)
    with extract.connect() as database:
        database.table("remembered", sql("deletions/remembered", files=recorded and parquet(*recorded)))
        database.table("released", "SELECT encounter_id, patient_id FROM staged_encounters LIMIT 0")
        # The export may have dropped the encounters along with their patient. There may be no sound release.
        with suppress(duckdb.Error):
            database.execute(f"ATTACH {literal(last_warehouse)} AS last (READ_ONLY)")
            database.table("released", "SELECT encounter_id, patient_id FROM last.staged.encounters")
        lists = {
            "patients": listed(patients / DELETED_FILE),
            "encounters": listed(encounters / DELETED_FILE),
            "merges": listed(patients / MERGES_FILE),
        }
        database.table("deleted", sql("deletions/deleted", **lists))
        database.write("FROM deleted", folder / DELETED_FILE)
        return {
            "changes": database.write(sql("deletions/changes"), folder / CHANGES_FILE)["rows"],
            "digest": database.value("SELECT bit_xor(hash(deleted))::VARCHAR FROM deleted"),
        }


def without_deleted(database: Database, query: str) -> str:
    """The query's rows, less those of anyone in the table `deleted`."""
    return sql("deletions/remaining", query=query, columns=database.columns(query))


def publish_without_deleted(database: Database, source: Path, target: Path) -> None:
    """A file that names nobody in the table `deleted` is only linked."""
    rows = f"FROM {parquet(source)}"
    remaining = without_deleted(database, rows)
    if database.value(f"SELECT (SELECT count(*) FROM ({remaining})) = (SELECT count(*) {rows})"):
        hard_link(source, target)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        database.write(remaining, target)
