"""A release's worklist as a page and a CSV. They name patients, so they stay out of `reports/`."""

from pathlib import Path
from typing import Any

from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.nightly.worklist import WORKLIST_FILE
from readmit_dag.reports.pages import render
from readmit_dag.scoring.csv_files import write_csv
from readmit_dag.store.step import Run, Summary

WORKLIST_PAGE, WORKLIST_CSV = "worklist/index.html", "worklist/worklist.csv"
_COLUMNS = ["study", "rank", "patient_id", "encounter_id", "risk", "is_flagged", "reasons", "discharged_at"]
_COLUMNS += ["days_left", "site", "is_provisional", "window_days", "model_id", "scored_at"]


def listed_patients(database: Database, release: Path, study: str) -> list[dict[str, Any]]:
    file = release / "studies" / study / WORKLIST_FILE
    return database.rows(sql("nightly/listed", worklist=parquet(file))) if file.exists() else []


def write_worklists(run: Run, units: dict[str, Summary], folder: Path) -> None:
    with connect(run) as database:
        studies = [
            unit["headline"]
            | unit["worklist"]
            | {
                "name": name,
                "is_stale": unit["status"] in ("failed", "kept"),
                "patients": listed_patients(database, folder, name),
            }
            for name, unit in units.items()
            if "worklist" in unit
        ]
    (folder / WORKLIST_PAGE).parent.mkdir()
    (folder / WORKLIST_PAGE).write_text(render("worklist.html", studies=studies), encoding="utf-8")
    contacts = [name for name in run.project.settings.worklist.contact_columns if name not in _COLUMNS]
    rows = (row["contact"] | row for study in studies for row in study["patients"])
    with (folder / WORKLIST_CSV).open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, [*_COLUMNS[:3], *contacts, *_COLUMNS[3:]], rows)
