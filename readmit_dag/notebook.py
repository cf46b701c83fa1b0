"""The Python API: `readmit_dag.open_project(path)`. Its frames hold patient data."""

from datetime import date, datetime
from pathlib import Path

import polars as pl

from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import open_warehouse
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.nightly.inpatients import inpatients_on_day
from readmit_dag.nightly.on_day import risks_on_day
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run
from readmit_dag.scoring import load_model
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.companions import mornings_of
from readmit_dag.settings.project import load_project
from readmit_dag.storage.lock import project_lock
from readmit_dag.storage.releases import (
    COHORT_FILE,
    DESCRIPTION_FILE,
    FEATURES_FILE,
    WAREHOUSE_FILE,
    current_link,
    published_file,
    scorer_folder,
    study_folder,
)
from readmit_dag.storage.summaries import RESULTS_FOLDER
from readmit_dag.training.rows import read_frame


def _as_date(day: date | str) -> date:
    if isinstance(day, str):
        return date.fromisoformat(day)
    return day.date() if isinstance(day, datetime) else day


class OpenProject:
    """Each call reads the release that is current then. Times are in the project's zone."""

    def __init__(self, folder: Path) -> None:
        self._project = load_project(folder)

    def __repr__(self) -> str:
        return f"open_project({str(self._project.folder)!r})"

    @property
    def studies(self) -> list[str]:
        return list(self._project.studies)

    def cohort(self, study: str) -> pl.DataFrame:
        """As `cohorts.<study>` in the warehouse."""
        return self._published(study, COHORT_FILE, "cohort")

    def features(self, study: str) -> pl.DataFrame:
        """As `features.<study>` in the warehouse."""
        return self._published(study, FEATURES_FILE, "features")

    def predictions(self, study: str) -> pl.DataFrame:
        """The study's rows of `results.predictions`. `is_chosen` marks those of the model in service."""
        return self._published(study, f"{RESULTS_FOLDER}/predictions.parquet", "predictions")

    def rates(self, study: str) -> pl.DataFrame:
        """The study's rows of `results.rates`: observed over expected. No small count is hidden."""
        return self._published(study, f"{RESULTS_FOLDER}/rates.parquet", "rates")

    def worklist(self) -> pl.DataFrame:
        """As `results.worklist`: every study's list, highest risk first."""
        return self._lists("worklist")

    def inpatients(self) -> pl.DataFrame:
        """As `results.inpatients`: those in hospital this morning, highest risk first."""
        return self._lists("inpatients")

    def model(self, study: str) -> Scorer:
        """The model in service, as `load_model` gives it."""
        return load_model(self._project.folder, study)

    def risks_on(self, study: str, day: date | str) -> pl.DataFrame:
        """The risk at the end of a day, in each open window of each episode that has had no event by then."""
        scorer = self.model(study)
        return risks_on_day(self._cohort(study), scorer, _as_date(day), self._companion(study, "uncoded"))

    def inpatients_on(self, study: str, day: date | str) -> pl.DataFrame:
        """Those in hospital on any morning, scored by the model in service on what was known then."""
        project = self._project.with_optional([study])
        (name,) = project.chosen_studies([study])
        if not project.studies[name].mornings:
            raise SettingsError(f"{name} scores no mornings. Set mornings = true in its file.")
        if (scorer := self._companion(name, "mornings")) is None:
            raise ReadmitError(
                f"{name} has no published model of mornings. `readmit run` makes one, given enough events."
            )
        cohort = self._cohort(name)
        assert cohort.episodes is not None
        return inpatients_on_day(cohort.episodes, mornings_of(cohort.study), scorer, _as_date(day))

    def _lists(self, table: str) -> pl.DataFrame:
        with open_warehouse(self._project, published_file(self._project.output, WAREHOUSE_FILE)) as database:
            database.set(studies=self.studies)
            return database.frame(
                f"FROM results.{table} ORDER BY list_position($studies, study), study, rank"
            )

    def _companion(self, study: str, role: str) -> Scorer | None:
        folder = study_folder(current_link(self._project.output), study)
        has_model = (folder / scorer_folder(role) / DESCRIPTION_FILE).exists()
        return Scorer.published(self._project, folder, role) if has_model else None

    def _cohort(self, study: str) -> CohortTable:
        """For the extract as it is now."""
        graph = Graph(Run(self._project.with_optional([study])))
        steps = graph.studies[study]
        if not steps.is_ready("cohorts"):
            # Its steps have worked out their keys, which a pull from a database would outdate.
            graph = Graph(Run(graph.run.project))
            steps = graph.studies[study]
            with project_lock(self._project):
                needed = graph.needed_for([study], "cohorts")
                list(graph.materialize(needed))
            if graph.problems:
                raise ReadmitError("\n".join(graph.explain_problems(needed)))
        return steps.cohort.output

    def _published(self, study: str, file: str, what: str) -> pl.DataFrame:
        (name,) = self._project.with_optional([study]).chosen_studies([study])
        path = published_file(self._project.output, study_folder(Path(), name) / file)
        if not path.exists():
            raise ReadmitError(
                f"{name} has no published {what}. `readmit run` makes them, given enough events."
            )
        in_zone = pl.selectors.datetime(time_zone="*").dt.convert_time_zone(self._project.settings.timezone)
        return read_frame(path).with_columns(in_zone)
