"""A study's cohort as it is written, from an extract or from a prepared table."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

ROWS_FILE, ATTRITION_FILE = "cohort.parquet", f"{RESULTS_FOLDER}/attrition.parquet"


@dataclass(frozen=True)
class Origin:
    """The data that a cohort was made from."""

    extract: str
    extract_ends_at: str | None
    is_simulated: bool


@dataclass(frozen=True)
class CohortTable:
    project: Project
    study: Study
    origin: Origin
    # None for a prepared table.
    episodes: Episodes | None
    folder: Path
    summary: Summary

    @property
    def file(self) -> Path:
        return self.folder / ROWS_FILE

    @property
    def has_real_dates(self) -> bool:
        """Whether one patient's dates can be compared with another's."""
        return bool(self.study.table.time) if self.study.table else not self.project.source.is_shifted

    def connect(self) -> AbstractContextManager[Database]:
        """A database with the tables that the cohort was made from, if it has any."""
        return self.episodes.connect() if self.episodes else connect(self.project)


def write_split(database: Database, study: Study, folder: Path) -> Summary:
    """Write the view `labelled` with each row's side of the split, and show that as `cohort`."""
    database.set(seed=study.seed)
    split = sql("cohorts/split", has_windows=study.windows, has_deaths=study.has_hospital_deaths)
    written = database.write(split, folder / ROWS_FILE)
    database.view("cohort", f"FROM {parquet(folder / ROWS_FILE)}")
    return written


def write_cohort(database: Database, study: Study, folder: Path) -> Summary:
    """Write the cohort from the view `labelled`, and its attrition from `eligibility` and `$criteria`."""
    attrition = folder / ATTRITION_FILE
    attrition.parent.mkdir()
    database.set(study=study.name)
    database.write(sql("cohorts/attrition"), attrition)
    written = write_split(database, study, folder)
    counts = database.row(sql("cohorts/counts", window=study.headline_window))
    left = {step["criterion"]: step["episodes"] for step in database.rows(f"FROM {parquet(attrition)}")}
    return written | counts | {"attrition": left, "_profile": counts}
