"""Which of a study's episodes were called. Calls that work prevent the events that a model is judged by."""

from pathlib import Path

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.registry.ledger import show_in


def find_called(database: Database, cohort: CohortTable) -> None:
    """Create the view `called`."""
    study = cohort.study
    database.set(window_hours=outcome_of(study).window_hours if study.cohort else None)
    show_in(database, cohort.project.output, "calls")
    database.view("calls", "FROM stored_calls")
    database.view("episodes_asked", sql("outreach/episodes", cohort=parquet(cohort.file)))
    database.view("called", sql("outreach/called"))


def share_called(cohort: CohortTable, training_set: Path) -> float:
    """Of the episodes that a model trained on."""
    with connect(cohort.project) as database:
        find_called(database, cohort)
        return database.value(sql("outreach/share_called", rows=parquet(training_set)))
