"""A table of features, with a row for each prediction point."""

from dataclasses import dataclass
from pathlib import Path

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.points import POINTS_FILE
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.features.families import KEY_COLUMNS, build_features, family_of_each_column
from readmit_dag.features.notes import notes_on_features
from readmit_dag.settings.study import Study
from readmit_dag.storage.files import hard_link
from readmit_dag.storage.releases import FEATURES_FILE
from readmit_dag.storage.summaries import Summary


@dataclass(frozen=True)
class FeatureTable:
    """The features of a whole cohort."""

    cohort: CohortTable
    folder: Path
    summary: Summary

    @property
    def study(self) -> Study:
        return self.cohort.study

    @property
    def file(self) -> Path:
        return self.folder / FEATURES_FILE

    @property
    def types(self) -> dict[str, str]:
        """Each feature's SQL type."""
        return {name: found for name, found in self.summary["columns"].items() if name not in KEY_COLUMNS}

    @property
    def names(self) -> list[str]:
        return list(self.types)

    def model_rows(self) -> str:
        """A query for the rows with their labels, in the windows that get a model at the project's effort."""
        return self.rows_query(self.cohort.file, self.file, self.names)

    def rows_query(self, cohort: Path, features: Path, names: list[str]) -> str:
        """As `model_rows`, from any files of this study's labels and features."""
        study = self.study
        allowed = self.cohort.project.effort.windows or study.windows
        return sql(
            "training/rows",
            cohort=parquet(cohort),
            features=parquet(features),
            names=names,
            windows=[days for days in study.windows if days in allowed or days == study.headline_window],
            has_deaths=study.has_hospital_deaths,
        )

    def snapshot_query(self, names: list[str]) -> str:
        """The labelled rows of the view `model_rows`, in a fixed order and within `$max_rows`."""
        study = self.study
        return sql(
            "training/snapshot", names=names, is_prepared=study.table, has_deaths=study.has_hospital_deaths
        )


def write_features(episodes: Episodes, study: Study, points: Path, target: Path) -> Summary:
    """The features at a file of prediction points: a cohort's, a day's, or tonight's worklist's."""
    with episodes.connect() as database:
        database.table("prediction_points", f"FROM {parquet(points)}")
        with episodes.narrowed_to(database, "prediction_points"):
            database.write(build_features(database, study), target)
        return _described(database, study, target) | {
            "_families": family_of_each_column(database, study),
            "_notes": notes_on_features(database, study),
        }


def write_recent_features(cohort: CohortTable, days: int, target: Path) -> Summary:
    """Those of the episodes in the extract's last `days`, at their time of prediction."""
    assert cohort.episodes is not None
    with connect(
        cohort.project, {"days": days, "extract_ends_at": cohort.origin.extract_ends_at}
    ) as database:
        points = database.scratch / POINTS_FILE
        asked = database.write(sql("points/recent", points=parquet(cohort.folder / POINTS_FILE)), points)
        return write_features(cohort.episodes, cohort.study, points, target) | {"_episodes": asked["rows"]}


def link_prepared_features(cohort: CohortTable, target: Path) -> Summary:
    hard_link(cohort.folder / FEATURES_FILE, target)
    with connect(cohort.project) as database:
        return _described(database, cohort.study, target) | {"_families": {}, "_notes": []}


def _described(database: Database, study: Study, file: Path) -> Summary:
    database.view("features", f"FROM {parquet(file)}")
    columns = database.columns("FROM features")
    profile = database.row(sql("features/common/profile", columns=columns, is_extract=not study.table))
    return {"rows": profile["rows"], "columns": columns, "_profile": profile}
