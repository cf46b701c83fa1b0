"""Stays that await their final codes, and the cohort that teaches a model to score them."""

from pathlib import Path

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.points import POINTS_FILE, points_at_checkpoints
from readmit_dag.cohorts.selection import describe_labels, find_conditions, label_episodes
from readmit_dag.cohorts.table import write_cohort
from readmit_dag.database import Database, sql
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary


def find_uncoded(database: Database, study: Study, hours: int | None = None) -> None:
    """Create `uncoded`, of the episodes that ended in the extract's last `hours`, or else its last window."""
    outcome = outcome_of(study)
    database.set(kind=outcome.cohort.kind, coded_within_hours=hours or outcome.window_hours)
    database.table("uncoded", sql("coding/uncoded"))


def place_before_coding(database: Database, episodes: str) -> None:
    """After `find_conditions`, give these episodes the conditions that were known as they ended."""
    database.view(
        "asked", f"SELECT encounter_id, patient_id, started_at, ended_at AS known_by FROM {episodes}"
    )
    database.view("timed_diagnoses", sql("coding/withheld_diagnoses", source="diagnoses"))
    database.table("known_conditions", sql("coding/known_conditions"))
    database.table("episode_conditions", sql("coding/provisional_conditions"))


def write_uncoded_cohort(episodes: Episodes, study: Study, folder: Path) -> Summary:
    """Every past stay that the worklist would have shown before its codes came."""
    outcome = outcome_of(study)
    with episodes.connect() as database:
        find_conditions(database, outcome.cohort)
        place_before_coding(database, "episodes WHERE kind = 'inpatient' AND ended_at IS NOT NULL")
        if outcome.cohort.first_only:
            database.execute(sql("coding/without_repeats"))
        label_episodes(database, study)
        summary = write_cohort(database, study, folder)
        database.write(points_at_checkpoints(database, study.checkpoints), folder / POINTS_FILE)
        return summary | describe_labels(database, study, summary["events"])
