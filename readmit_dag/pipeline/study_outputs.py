"""A study's steps, and the files that it publishes together."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from readmit_dag.cohorts.table import ATTRITION_FILE
from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.basis import basis_of
from readmit_dag.pipeline.cohorts import CohortStep, FeaturesStep
from readmit_dag.pipeline.companions import CompanionSteps, InpatientsStep
from readmit_dag.pipeline.nightly import MonitoringStep, ScorerStep, ScoresStep, WorklistStep
from readmit_dag.pipeline.reporting import EvaluationStep, ReportStep, ValidationStep
from readmit_dag.pipeline.step import Alerts, CachedStep, Step
from readmit_dag.pipeline.training import CandidatesStep, InServiceStep, ModelStep, TrainingSetStep
from readmit_dag.registry.records import SavedModel
from readmit_dag.storage.manifests import MANIFEST_FILE
from readmit_dag.storage.releases import COHORT_FILE, FEATURES_FILE, scorer_folder
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

Stage = Literal["cohorts", "features", "reports"]


class StudyOutputs:
    """Subclasses are dataclasses of steps and of companions' steps, in their order."""

    cohort: CohortStep
    features: FeaturesStep
    report: ReportStep

    def until(self, stage: Stage) -> list[Step]:
        steps: list[Step] = []
        for part in filter(None, vars(self).values()):
            steps += vars(part).values() if isinstance(part, CompanionSteps) else [part]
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
        """By path in the study's folder of a release. Each Parquet file goes into the warehouse."""
        files = {COHORT_FILE: self.cohort.output.file} | self._tables_and_pages(self.until(stage))
        return files if stage == "cohorts" else files | {FEATURES_FILE: self.features.output.file}

    def _tables_and_pages(self, steps: Iterable[Step]) -> dict[str, Path]:
        own = (step for step in steps if isinstance(step, CachedStep) and step in vars(self).values())
        return {
            str(path.relative_to(step.folder)): path
            for step in own
            for pattern in (f"{RESULTS_FOLDER}/*", "*.html")
            for path in step.folder.glob(pattern)
        }

    @property
    def headline(self) -> Summary:
        return self.report.summary

    def facts(self) -> Summary:
        """What a release's own pages say of the study."""
        return {"headline": self.headline, "status": self.headline["status"]}


@dataclass(frozen=True)
class StudySteps(StudyOutputs):
    cohort: CohortStep
    features: FeaturesStep
    training: TrainingSetStep
    candidates: CandidatesStep
    model: ModelStep
    in_service: InServiceStep
    mornings: CompanionSteps | None
    uncoded: CompanionSteps | None
    evaluation: EvaluationStep
    report: ReportStep
    scorer: ScorerStep
    worklist: WorklistStep
    scores: ScoresStep
    monitoring: MonitoringStep
    inpatients: InpatientsStep | None

    @classmethod
    def after(
        cls,
        features: FeaturesStep,
        alerts: Alerts = list,
        mornings: CompanionSteps | None = None,
        uncoded: CompanionSteps | None = None,
    ) -> "StudySteps":
        model = ModelStep(CandidatesStep(TrainingSetStep(features, alerts)))
        in_service = InServiceStep(model)
        evaluation = EvaluationStep(
            in_service, features, [each.accuracy for each in (mornings, uncoded) if each]
        )
        scores = ScoresStep(
            WorklistStep(ScorerStep(in_service), features, uncoded.scorer if uncoded else None)
        )
        trained = model.training, model.candidates, model, in_service, mornings, uncoded
        nightly = scores.worklist.scorer, scores.worklist, scores, MonitoringStep(scores)
        inpatients = InpatientsStep(mornings) if mornings else None
        return cls(
            features.cohort, features, *trained, evaluation, ReportStep(evaluation), *nightly, inpatients
        )

    @property
    def companions(self) -> list[CompanionSteps]:
        return [each for each in (self.mornings, self.uncoded) if each]

    @property
    def serving(self) -> list[InServiceStep]:
        return [self.in_service, *(each.in_service for each in self.companions)]

    def of_each_night(self) -> list[Step]:
        """The steps that a night between whole runs takes too."""
        companions = [
            step for each in self.companions for step in (each.in_service, each.accuracy, each.scorer)
        ]
        lists = [self.worklist, self.scores, self.monitoring, *filter(None, [self.inpatients])]
        return [self.cohort, self.features, self.in_service, *companions, self.scorer, *lists]

    def whole_run(self) -> Summary:
        """What later nights need to know of this run, and the `files` of it that they keep."""
        if self.cohort.episodes is None:
            return {}
        others = set(self.until("reports")).difference(self.of_each_night())
        # The attrition stays, since the workbook shows it beside the report's counts.
        files = sorted([FEATURES_FILE, ATTRITION_FILE, *self._tables_and_pages(others)])
        basis = basis_of(self.cohort.episodes.checked, self.serving)
        return asdict(self.cohort.origin) | {"basis": basis, "files": files}

    def files(self, stage: Stage) -> dict[str, Path]:
        if stage != "reports":
            return super().files(stage)
        scoring = {
            f"{scorer_folder(scorer.study.role)}/{path.name}": path
            for scorer in (self.scorer, *(each.scorer for each in self.companions))
            for path in scorer.folder.iterdir()
            if path.name != MANIFEST_FILE
        }
        listed = {
            f"{scorer_folder(step.study.role)}/{path.name}": path
            for step in (self.worklist, self.inpatients)
            if step
            for path in step.folder.glob("*.parquet")
        }
        return super().files(stage) | scoring | listed

    def facts(self) -> Summary:
        has_warnings = any(self.monitoring.warnings().values())
        inpatients = {"inpatients": self.inpatients.summary} if self.inpatients else {}
        own = {"worklist": self.worklist.summary, "has_warnings": has_warnings, "whole_run": self.whole_run()}
        return super().facts() | own | inpatients


@dataclass(frozen=True)
class ValidationSteps(StudyOutputs):
    cohort: CohortStep
    features: FeaturesStep
    evaluation: ValidationStep
    report: ReportStep

    @classmethod
    def after(cls, features: FeaturesStep, model: SavedModel) -> "ValidationSteps":
        validation = ValidationStep(model, features)
        return cls(features.cohort, features, validation, ReportStep(validation))
