"""The `episodes`, `cohort` and `features` steps."""

from abc import abstractmethod
from pathlib import Path

from readmit_dag.cohorts.episodes import Episodes, write_episodes
from readmit_dag.cohorts.points import POINTS_FILE
from readmit_dag.cohorts.prepared import table_file, write_prepared_cohort
from readmit_dag.cohorts.selection import write_extract_cohort
from readmit_dag.cohorts.table import CohortTable, Origin
from readmit_dag.cohorts.wider import learns_from_wider
from readmit_dag.database import parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.features.table import FeatureTable, link_prepared_features, write_features
from readmit_dag.pipeline.expectations import ExpectationCheck, ProfiledStep
from readmit_dag.pipeline.intake import CheckedExtractStep
from readmit_dag.pipeline.step import CachedStep, Run
from readmit_dag.settings.cohort import Transfers
from readmit_dag.settings.study import Study
from readmit_dag.sources.extract import SIMULATED_MARK
from readmit_dag.staging.findings import in_a_line
from readmit_dag.storage.releases import FEATURES_FILE
from readmit_dag.storage.summaries import Summary


class EpisodesStep(CachedStep):
    def __init__(self, checked: CheckedExtractStep, transfers: Transfers) -> None:
        self.checked, self.merges_transfers = checked, transfers == "merge"
        name = "episodes" if self.merges_transfers else "episodes_split_at_transfers"
        super().__init__(checked.run, name, [checked])
        self.description = "Encounters of one patient and kind that overlap or touch, merged" + (
            ", as are stays joined by a transfer." if self.merges_transfers else "."
        )

    @property
    def output(self) -> Episodes:
        return Episodes(self.checked.output, self.merges_transfers, self.folder)

    def build(self, folder: Path) -> Summary:
        if questions := self.checked.open_questions():
            raise ReadmitError("\n".join(map(in_a_line, questions)))
        return write_episodes(self.checked.output, self.merges_transfers, folder)


class CohortStep(ProfiledStep):
    def __init__(self, run: Run, study: Study, episodes: EpisodesStep | None = None) -> None:
        super().__init__(run, f"cohort/{study.name}", [episodes] if episodes else [])
        self.study, self.episodes = study, episodes
        self.description = f"{study.title}: the rows, their labels, and which are held out."
        self.check = ExpectationCheck(self, "cohort")

    @property
    @abstractmethod
    def origin(self) -> Origin: ...

    @property
    def output(self) -> CohortTable:
        episodes = self.episodes.output if self.episodes else None
        return CohortTable(self.project, self.study, self.origin, episodes, self.folder, self.summary)

    def rows_query(self) -> str:
        return sql("cohorts/checked_rows", cohort=parquet(self.output.file))


class ExtractCohortStep(CohortStep):
    episodes: EpisodesStep

    @property
    def origin(self) -> Origin:
        extract = self.episodes.checked.output
        return Origin(extract.id, extract.ends_at, extract.is_simulated)

    def inputs(self) -> object:
        return self.study.cohort, self.study.outcome, self.study.checkpoints, self.study.seed

    def build(self, folder: Path) -> Summary:
        return write_extract_cohort(self.episodes.output, self.study, folder)


class PreparedCohortStep(CohortStep):
    @property
    def origin(self) -> Origin:
        file = table_file(self.project, self.study)
        return Origin(self.run.file_digest(file)[:20], None, file.with_name(SIMULATED_MARK).exists())

    def inputs(self) -> object:
        study, scores = self.study, self.project.outside_scores
        return study.table, self.origin, study.seed, study.compare, scores, learns_from_wider(study)

    def build(self, folder: Path) -> Summary:
        return write_prepared_cohort(self.project, self.study, folder)


class FeaturesStep(ProfiledStep):
    layer = "features"

    def __init__(self, cohort: CohortStep) -> None:
        super().__init__(cohort.run, f"{self.layer}/{cohort.study.name}", [cohort])
        self.cohort, self.study = cohort, cohort.study
        self.description = f"{self.study.title}: what was known about each row at the time of prediction."
        self.check = ExpectationCheck(self, "features")

    @property
    def output(self) -> FeatureTable:
        return FeatureTable(self.cohort.output, self.folder, self.summary)

    def inputs(self) -> object:
        return self.study.features

    def build(self, folder: Path) -> Summary:
        cohort, target = self.cohort.output, folder / FEATURES_FILE
        if cohort.episodes:
            return write_features(cohort.episodes, self.study, cohort.folder / POINTS_FILE, target)
        return link_prepared_features(cohort, target)

    def rows_query(self) -> str:
        return f"FROM {parquet(self.output.file)}"

    def limits(self) -> dict[str, object]:
        return {"cohort_episodes": self.cohort.summary["episodes"]}
