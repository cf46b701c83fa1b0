"""A release's worklist as a page and a CSV. They name patients, so they stay out of `reports/`."""

from pathlib import Path
from typing import Any

from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.reports.pages import render
from readmit_dag.settings.project import Project
from readmit_dag.storage.csv_files import write_csv
from readmit_dag.storage.releases import WORKLIST_CSV, WORKLIST_FILE, WORKLIST_PAGE, study_folder
from readmit_dag.storage.summaries import Summary

_COLUMNS = ["study", "rank", "patient_id", "encounter_id", "risk", "is_flagged", "reasons", "discharged_at"]
_COLUMNS += ["days_left", "site", "is_provisional", "window_days", "model_id", "scored_at"]


def listed_patients(database: Database, release: Path, study: str) -> list[dict[str, Any]]:
    file = study_folder(release, study) / WORKLIST_FILE
    return database.rows(sql("nightly/listed", worklist=parquet(file))) if file.exists() else []


def write_worklists(project: Project, entries: dict[str, Summary], folder: Path) -> None:
    with connect(project) as database:
        studies = [
            entry["headline"]
            | entry["worklist"]
            | {
                "name": name,
                "is_stale": entry["status"] in ("failed", "kept"),
                "patients": listed_patients(database, folder, name),
            }
            for name, entry in entries.items()
            if "worklist" in entry
        ]
    (folder / WORKLIST_PAGE).parent.mkdir()
    (folder / WORKLIST_PAGE).write_text(render("worklist.html", studies=studies), encoding="utf-8")
    contacts = [name for name in project.settings.worklist.contact_columns if name not in _COLUMNS]
    rows = (row["contact"] | row for study in studies for row in study["patients"])
    with (folder / WORKLIST_CSV).open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, [*_COLUMNS[:3], *contacts, *_COLUMNS[3:]], rows)
