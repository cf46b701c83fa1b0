"""The features that a worklist would have had at the end of any day of the extract."""

from datetime import date

import polars as pl

from readmit_dag.cohorts.points import points_on_day
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.errors import SettingsError
from readmit_dag.features.table import write_features
from readmit_dag.training.rows import read_frame


def features_on_day(cohort: CohortTable, day: date) -> pl.DataFrame:
    """`checkpoint_days` holds each episode's days since discharge."""
    if not (cohort.episodes and cohort.study.windows):
        raise SettingsError(
            f"{cohort.study.name} predicts once. Only a study with windows has a risk for each day."
        )
    with cohort.episodes.connect() as database:
        points, features = database.scratch / "points.parquet", database.scratch / "features.parquet"
        database.write(points_on_day(database, cohort, day), points)
        write_features(cohort.episodes, cohort.study, points, features)
        return read_frame(features)
