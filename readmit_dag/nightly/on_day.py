"""The risks at the end of any day of the extract."""

from datetime import date

import polars as pl

from readmit_dag.cohorts.coding import find_uncoded
from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.selection import find_conditions, label_episodes
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.nightly.late_codes import by_scorer
from readmit_dag.nightly.remaining import event_hours, remaining_risks
from readmit_dag.scoring.scorer import Scorer


def find_points_on_day(database: Database, cohort: CohortTable, day: date) -> Episodes:
    """Create `open_on_day`, and its `points`. Their `checkpoint_days` are days since discharge."""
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
    database.table("points", sql("points/on_day"))
    return cohort.episodes


def risks_on_day(
    cohort: CohortTable, scorer: Scorer, day: date, before_coding: Scorer | None = None
) -> pl.DataFrame:
    with cohort.connect() as database:
        episodes = find_points_on_day(database, cohort, day)
        find_uncoded(database, cohort.study)
        parts = by_scorer(database, episodes, cohort.study, scorer, before_coding)
        if cohort.study.windows:
            return pl.concat(model.risks_by_window(part) for model, part in parts)
        judged = pl.concat(part.select("encounter_id").hstack(model.judged(part)) for model, part in parts)
        rows = judged.rename({"risk": "risk_at_discharge"}).sort("encounter_id")
        waits = rows.join(database.frame("FROM open_on_day"), "encounter_id", maintain_order="left")
        return rows.insert_column(1, remaining_risks(waits, event_hours(database, cohort.file)))
