"""`explain`: one encounter's place in each study, read from the published warehouse."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from readmit_dag.database import Database, identifier, open_warehouse, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.project import load_project
from readmit_dag.storage.releases import WAREHOUSE_FILE, published_file


def _label(row: dict[str, Any]) -> str:
    event = (
        f"encounter {row['outcome_encounter_id']} began" if row["outcome_encounter_id"] else "the event was"
    )
    when = f"{event} at {row['outcome_at']}" if row["outcome_at"] else ""
    if row["label"] is None:
        return "label unknown: " + (
            f"the window is still open, though {when}"
            if when
            else "the window is open, or a return may have been rejected, or a death has no exact date"
        )
    return f"label {row['label']}" + (f": {when}" if when else "")


def _risk(row: dict[str, Any]) -> str:
    source = {"cv": "out of fold", "test": "held out", "scored": "from the model in service"}
    return "" if row["risk"] is None else f"; risk {row['risk']:.1%} ({source[row['split']]})"


def _in_study(database: Database, study: str) -> Iterator[str]:
    database.set(study=study)
    decisions = database.rows("FROM results.decisions WHERE study = $study AND encounter_id = $asked")
    decision = next(
        iter(decisions), {"episode_id": database.value("SELECT $asked"), "failed_criterion": None}
    )
    database.set(episode=decision["episode_id"])
    if database.value("SELECT $asked <> $episode"):
        yield f"part of the episode {decision['episode_id']}, which is:"
    rows = database.rows(sql("release/explain", cohort=f"cohorts.{identifier(study)}"))
    if decision["failed_criterion"]:
        yield f'out: it does not meet "{decision["failed_criterion"]}"'
    elif not rows:
        yield "out: it is not among the encounters that this study starts from"
    for row in rows:
        yield (
            (f"in, at {row['window_days']} days; " if row["window_days"] else "in; ")
            + _label(row)
            + _risk(row)
        )
    if planned := decision.get("planned_return_id"):
        yield f"only the first return counts, and that one, encounter {planned}, was planned"


def _of_encounter(database: Database, studies: list[str]) -> str:
    if database.value("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'encounters'"):
        for found in database.rows(sql("release/explain_encounter")):
            return found["description"]
    for found in database.rows(sql("release/explain_rejected")):
        raise ReadmitError(f"That encounter was rejected from {found['file']}: {found['reason']}.")
    for study in studies:
        if database.rows(f"FROM cohorts.{identifier(study)} WHERE encounter_id = $asked"):
            return "A row of a prepared table."
    raise ReadmitError("The warehouse has no encounter with that id. Ids are text, so leading zeros count.")


def explain_encounter(encounter: str, folder: Path) -> list[str]:
    project = load_project(folder)
    with open_warehouse(project, published_file(project.output, WAREHOUSE_FILE)) as database:
        database.set(asked=encounter)
        listed = database.rows("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'cohorts'")
        studies = project.in_order(table["table_name"] for table in listed)
        lines = [_of_encounter(database, studies)]
        if database.value("SELECT bool_or(is_simulated) FROM results.provenance"):
            lines.append("This is simulated data.")
        for study in studies:
            lines += ["", study, *(f"  {line}" for line in _in_study(database, study))]
    return lines
