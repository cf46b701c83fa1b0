"""Prediction points: which episodes a risk is asked for, and when. Features take no other input of time.

Each function gives a query for rows of sql/points/points.sql.
"""

from datetime import date

from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, parquet, sql
from readmit_dag.errors import ReadmitError

# In the folder of a cohort from an extract.
INDEX_EPISODES_FILE, POINTS_FILE = "index_episodes.parquet", "prediction_points.parquet"


def points_at_checkpoints(database: Database, checkpoints: list[int]) -> str:
    """Those that a model is trained and judged on. It reads `index_episodes`, `cohort` and `follow_up`."""
    database.set(checkpoints=checkpoints)
    return sql("points/at_checkpoints")


def points_on_day(database: Database, cohort: CohortTable, day: date) -> str:
    """At the end of a day, for each episode that is discharged, without an event, and in an open window."""
    database.set(day=day, longest_window=max(cohort.study.windows))
    if database.value("SELECT $day::DATE::TIMESTAMPTZ >= $as_of::TIMESTAMPTZ"):
        raise ReadmitError(f"{day} is after as_of, so nothing is known of it. Ask for an earlier day.")
    database.view("cohort", f"FROM {parquet(cohort.file)}")
    database.view("index_episodes", f"FROM {parquet(cohort.folder / INDEX_EPISODES_FILE)}")
    return sql("points/on_day")
