"""A study's steps, and the files that it publishes as one unit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.cohorts import RESULTS_FOLDER, CohortStep
from readmit_dag.etl.features import FeaturesStep
from readmit_dag.reports.report import Report
from readmit_dag.store.step import Step
from readmit_dag.studies.results import Evaluation, StudyResults
from readmit_dag.studies.training import Candidates, Model
from readmit_dag.studies.training_set import TrainingSet
from readmit_dag.studies.validation import Validation

Stage = Literal["cohorts", "features", "reports"]


class Unit:
    """Subclasses are dataclasses of steps, in their order."""

    cohort: CohortStep
    features: FeaturesStep
    evaluation: StudyResults
    report: Report

    def until(self, stage: Stage) -> list[Step]:
        steps: list[Step] = list(vars(self).values())
        return steps[: {"cohorts": 1, "features": 2, "reports": len(steps)}[stage]]

    def is_ready(self, stage: Stage) -> bool:
        """Whether the stage is built for the current extract and settings, and passed its checks."""
        try:
            for step in self.until(stage):
                step.require()
        except ReadmitError:
            return False
        return True

    def files(self, stage: Stage) -> dict[str, Path]:
        """The unit, by path in its folder. Each Parquet file becomes, or adds to, a warehouse table."""
        files = {"cohorts.parquet": self.cohort.file}
        files |= {f"results/{path.name}": path for path in (self.cohort.folder / RESULTS_FOLDER).iterdir()}
        if stage != "cohorts":
            files["features.parquet"] = self.features.file
        if stage == "reports":
            files |= {
                f"results/{path.name}": path for path in (self.evaluation.folder / RESULTS_FOLDER).iterdir()
            }
            files[self.report.page] = self.report.folder / self.report.page
        return files


@dataclass(frozen=True)
class StudySteps(Unit):
    cohort: CohortStep
    features: FeaturesStep
    training: TrainingSet
    candidates: Candidates
    model: Model
    evaluation: Evaluation
    report: Report

    @classmethod
    def after(cls, features: FeaturesStep) -> "StudySteps":
        training = TrainingSet(features)
        model = Model(Candidates(training))
        evaluation = Evaluation(model)
        return cls(
            features.cohort, features, training, model.candidates, model, evaluation, Report(evaluation)
        )


@dataclass(frozen=True)
class ValidationSteps(Unit):
    cohort: CohortStep
    features: FeaturesStep
    evaluation: Validation
    report: Report

    @classmethod
    def after(cls, features: FeaturesStep, model: Path, training_set: Path) -> "ValidationSteps":
        validation = Validation(features, model, training_set)
        return cls(features.cohort, features, validation, Report(validation))
