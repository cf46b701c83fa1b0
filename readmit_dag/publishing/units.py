"""A study's steps, and the files that it publishes as one unit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.cohorts import RESULTS_FOLDER, CohortStep
from readmit_dag.etl.features import FeaturesStep
from readmit_dag.nightly.monitoring import Monitoring
from readmit_dag.nightly.worklist import Scores, Worklist
from readmit_dag.reports.report import Report
from readmit_dag.scoring.bundle import SCORER_FOLDER, Bundle
from readmit_dag.store.step import Step, Summary
from readmit_dag.studies.results import Evaluation, StudyResults
from readmit_dag.studies.service import InService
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
        for step in self.until(stage):
            # A model's own tables are published through its evaluation, and only while it is in service.
            tables = [] if isinstance(step, Model) else step.folder.glob(f"{RESULTS_FOLDER}/*")
            files |= {f"{RESULTS_FOLDER}/{path.name}": path for path in tables}
            files |= {path.name: path for path in step.folder.glob("*.html")}
        return files if stage == "cohorts" else files | {"features.parquet": self.features.file}

    def facts(self) -> Summary:
        """What a release's own pages say of the study."""
        return {"headline": self.report.summary, "status": self.report.summary["status"]}


@dataclass(frozen=True)
class StudySteps(Unit):
    cohort: CohortStep
    features: FeaturesStep
    training: TrainingSet
    candidates: Candidates
    model: Model
    in_service: InService
    evaluation: Evaluation
    report: Report
    bundle: Bundle
    worklist: Worklist
    scores: Scores
    monitoring: Monitoring

    @classmethod
    def after(cls, features: FeaturesStep) -> "StudySteps":
        model = Model(Candidates(TrainingSet(features)))
        in_service = InService(model)
        evaluation, scores = Evaluation(in_service), Scores(Worklist(Bundle(in_service)))
        trained = model.training, model.candidates, model, in_service
        nightly = scores.worklist.bundle, scores.worklist, scores, Monitoring(scores)
        return cls(features.cohort, features, *trained, evaluation, Report(evaluation), *nightly)

    def files(self, stage: Stage) -> dict[str, Path]:
        if stage != "reports":
            return super().files(stage)
        scoring = [*self.bundle.folder.iterdir(), *self.worklist.folder.glob("*.parquet")]
        return super().files(stage) | {f"{SCORER_FOLDER}/{path.name}": path for path in scoring}

    def facts(self) -> Summary:
        has_warnings = any(self.monitoring.warnings().values())
        return super().facts() | {"worklist": self.worklist.summary, "has_warnings": has_warnings}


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
