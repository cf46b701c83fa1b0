"""The features and risks at the end of any day of the extract."""

from datetime import date

import polars as pl

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.selection import find_conditions, label_episodes
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.features.table import write_features
from readmit_dag.nightly.remaining import event_hours, remaining_risks
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.training.rows import read_frame


def features_on_day(database: Database, cohort: CohortTable, day: date) -> pl.DataFrame:
    """Of the episodes in `open_on_day`, which this creates. `checkpoint_days` are days since discharge."""
    study = cohort.study
    if not (cohort.episodes and outcome_of(study).window_hours):
        raise SettingsError(f"{study.name} has no window after leaving, so it has no risk by day.")
    database.set(day=day, headline_window=study.headline_window)
    if database.value("SELECT $day::DATE::TIMESTAMPTZ >= $as_of::TIMESTAMPTZ"):
        raise ReadmitError(f"{day} is after as_of, so nothing is known of it. Ask for an earlier day.")
    if database.value("SELECT $day::DATE::TIMESTAMPTZ > $extract_ends_at::TIMESTAMPTZ"):
        raise ReadmitError(
            f"{day} is after the extract's end, so nothing is known of it. Ask for an earlier day."
        )
    find_conditions(database, outcome_of(study).cohort)
    label_episodes(database, study)
    database.table("open_on_day", sql("nightly/open_on_day"))
    points, features = database.scratch / "points.parquet", database.scratch / "features.parquet"
    database.write(sql("points/on_day"), points)
    write_features(cohort.episodes, study, points, features)
    return read_frame(features)


def risks_on_day(cohort: CohortTable, scorer: Scorer, day: date) -> pl.DataFrame:
    with cohort.connect() as database:
        features = features_on_day(database, cohort, day)
        if cohort.study.windows:
            return scorer.risks_by_window(features)
        rows = (
            features.select("encounter_id")
            .hstack(scorer.judged(features))
            .rename({"risk": "risk_at_discharge"})
        )
        waits = rows.join(database.frame("FROM open_on_day"), "encounter_id", maintain_order="left")
        return rows.insert_column(1, remaining_risks(waits, event_hours(database, cohort.file)))
