"""The `scorer`, `worklist`, `scores` and `monitoring` steps."""

from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.cohorts.outcomes import outcome_as_scored
from readmit_dag.pipeline.cohorts import CohortStep, FeaturesStep
from readmit_dag.pipeline.step import CachedStep, Step
from readmit_dag.pipeline.training import NO_MODEL, InServiceStep
from readmit_dag.registry.scores import has_unrecorded_scores, record_scores, score_history
from readmit_dag.registry.state import Registry
from readmit_dag.storage.releases import WORKLIST_FILE
from readmit_dag.storage.summaries import Summary

if TYPE_CHECKING:
    from readmit_dag.scoring.scorer import Scorer


class ScorerStep(CachedStep):
    def __init__(self, in_service: InServiceStep, cohort: CohortStep | None = None) -> None:
        """A night builds no companion's cohort. Its study's has found the same about the extract."""
        super().__init__(in_service.run, f"scorer/{in_service.study.name}", [in_service])
        self.in_service, self.study = in_service, in_service.study
        self._cohort = cohort or in_service.newest.training.features.cohort
        self.description = (
            f"{self.study.title}: the model in service, ready for the worklist, the form and the API."
        )

    def inputs(self) -> object:
        return self.study, self._outcome

    @property
    def _outcome(self) -> str:
        """Its words depend on what the extract records. The cohort changes nightly, so is no parent."""
        return outcome_as_scored(self.study, self._cohort.summary)

    def build(self, folder: Path) -> Summary:
        model = self.in_service.output
        if model is None:
            return {"status": NO_MODEL}
        from readmit_dag.scoring.bundle import write_bundle

        return write_bundle(self.study, model.folder, model.training_set.folder, self._outcome, folder)

    def load(self) -> "Scorer | None":
        from readmit_dag.scoring.scorer import Scorer

        return Scorer(self.project, self.folder) if self.in_service.output else None


class WorklistStep(CachedStep):
    def __init__(
        self, scorer: ScorerStep, features: FeaturesStep, before_coding: ScorerStep | None = None
    ) -> None:
        self.before_coding, self.scorers = (
            before_coding,
            [scorer, before_coding] if before_coding else [scorer],
        )
        self.scorer, self.features, self.study = scorer, features, scorer.study
        self.in_service = scorer.in_service
        super().__init__(scorer.run, f"worklist/{self.study.name}", [*self.scorers, features])
        self.description = f"{self.study.title}: the patients whose window is open, ranked by risk."

    def inputs(self) -> object:
        return self.project.settings.worklist.contact_columns

    def require_parents(self) -> None:
        # The scorer's key doesn't change when its model stops being fit for the settings.
        for scorer in self.scorers:
            scorer.in_service.require()
        super().require_parents()

    def build(self, folder: Path) -> Summary:
        scorer = self.scorer.load()
        if scorer is None:
            return {"why_none": "There are too few events for a model."}
        from readmit_dag.nightly.worklist import write_extract_worklist, write_prepared_worklist

        if not self.study.table:
            before_coding = self.before_coding.load() if self.before_coding else None
            return write_extract_worklist(self.features.output, scorer, folder, before_coding)
        return write_prepared_worklist(self.features.output, scorer, self.run.now, folder)


class ScoresStep(Step):
    def __init__(self, worklist: WorklistStep) -> None:
        super().__init__(worklist.run, f"scores/{worklist.study.name}", [worklist])
        self.worklist, self._cohort = worklist, worklist.features.cohort
        self.description = f"{worklist.study.title}: every score given, with its date, model and extract."

    @property
    def registry(self) -> Registry:
        return Registry(self.project.output, self.worklist.study.name)

    @property
    def key(self) -> str:
        return self.worklist.key

    @property
    def summary(self) -> Summary:
        return {"rows": self.worklist.summary.get("rows", 0)}

    def is_up_to_date(self) -> bool:
        if not self.summary["rows"] or self.registry.scores_folder(self.key).exists():
            return True
        listed = self.worklist.folder / WORKLIST_FILE
        return not has_unrecorded_scores(self.project, self.registry, listed, self._cohort.origin)

    def update(self) -> bool:
        if self.worklist.in_service.output is None or self.is_up_to_date():
            return False
        listed = self.worklist.folder / WORKLIST_FILE
        models = [model for scorer in self.worklist.scorers if (model := scorer.in_service.output)]
        record_scores(
            self.project, self.registry, listed, self._cohort.origin, models, self.run.now, self.key
        )
        return True


class MonitoringStep(CachedStep):
    watches = {
        "performance": "The scores of the last 90 days rank and are calibrated about as well as in training.",
        "drift": "The last 30 days' inputs and risks are like those that the model was trained on.",
    }

    def __init__(self, scores: ScoresStep) -> None:
        self.scores, self.worklist, self.study = scores, scores.worklist, scores.worklist.study
        parents = [scores, self.worklist, self.worklist.features]
        super().__init__(scores.run, f"monitoring/{self.study.name}", parents)
        self.page = f"{self.study.name}-monitoring.html"
        self.description = (
            f"{self.study.title}: how its scores have turned out, and whether its inputs drift."
        )

    def inputs(self) -> object:
        return [file.parent.name for file in self.scores.registry.score_files()]

    def build(self, folder: Path) -> Summary:
        model, features = self.worklist.in_service.output, self.worklist.features.output
        if model is None:
            return {"_warnings": {name: [] for name in self.watches}}
        from readmit_dag.nightly.monitoring import monitor
        from readmit_dag.reports.monitoring_page import monitoring_page
        from readmit_dag.scoring.scorer import Scorer

        scorer = Scorer(self.project, self.worklist.scorer.folder)
        found = monitor(features, model, scorer, score_history(self.scores.registry), folder)
        about = {
            "title": self.study.title,
            "outcome": self.study.wording.outcome or outcome_as_scored(self.study, features.cohort.summary),
            "study": self.study.name,
            "model_id": model.id,
            "auroc": model.record["out_of_fold_auroc"],
            "is_simulated": features.cohort.origin.is_simulated,
            "ends_at": features.cohort.origin.extract_ends_at,
            "why_no_worklist": self.worklist.summary["why_none"],
        }
        page = monitoring_page(about, found.warnings, found.performance, found.drift)
        (folder / self.page).write_text(page, encoding="utf-8")
        return {"drifted": len(found.warnings["drift"]), "_warnings": found.warnings}
