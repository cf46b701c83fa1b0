"""The `accuracy`, `evaluation`, `validation` and `report` steps."""

from collections.abc import Sequence
from pathlib import Path

from readmit_dag.database import connect, literal, parquet
from readmit_dag.pipeline.cohorts import FeaturesStep
from readmit_dag.pipeline.step import CachedStep
from readmit_dag.pipeline.training import InServiceStep
from readmit_dag.registry.records import SavedModel
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

_MOMENTS_FILE = "moments.parquet"


class _ModelTablesStep(CachedStep):
    def __init__(self, in_service: InServiceStep, model: SavedModel) -> None:
        super().__init__(in_service.run, f"model_tables/{in_service.study.name}", [in_service])
        self.model, self.study = model, in_service.study

    def inputs(self) -> object:
        return self.study, self.project.effort

    def build(self, folder: Path) -> Summary:
        from readmit_dag.results.model_tables import write_model_tables

        return write_model_tables(self.model, self.study, self.project.effort, folder)


class AccuracyStep(CachedStep):
    """A companion's part of its study's evaluation."""

    def __init__(self, in_service: InServiceStep) -> None:
        super().__init__(in_service.run, f"accuracy/{in_service.study.name}", [in_service])
        self.in_service, self.study = in_service, in_service.study
        self.description = f"{self.study.title}: how well its model ranks, and how well it is calibrated."

    def inputs(self) -> object:
        return self.study.seed, self.project.effort

    def build(self, folder: Path) -> Summary:
        if (model := self.in_service.output) is None:
            return {"cautions": []}
        from readmit_dag.results.companion_tables import judge_companion

        table, cautions = judge_companion(self.study, model, self.project.effort.resamples)
        table.write_parquet(folder / _MOMENTS_FILE)
        return {"cautions": cautions}


class EvaluationStep(CachedStep):
    def __init__(
        self, in_service: InServiceStep, features: FeaturesStep, companions: Sequence[AccuracyStep] = ()
    ) -> None:
        super().__init__(
            features.run, f"evaluation/{features.study.name}", [in_service, features, *companions]
        )
        self.companions = companions
        self.in_service, self.features, self.study = in_service, features, features.study
        self.description = f"{self.study.title}: metrics with intervals, curves, and every row's risk."

    def inputs(self) -> object:
        return self.study, self.project.effort

    def build(self, folder: Path) -> Summary:
        from readmit_dag.results.study_tables import judge_own_model, write_study_tables

        features, judged = self.features.output, None
        if model := self.in_service.output:
            tables = _ModelTablesStep(self.in_service, model)
            tables.materialize()
            judged = judge_own_model(features, model, tables.folder)
        headline = write_study_tables(features, judged, False, self.run.now, folder)
        if moments := [file for step in self.companions for file in step.folder.glob(_MOMENTS_FILE)]:
            with connect(self.project) as database:
                rows = f"SELECT {literal(self.study.name)} AS study, * FROM {parquet(*moments)}"
                database.write(rows, folder / RESULTS_FOLDER / _MOMENTS_FILE)
        return headline


class ValidationStep(CachedStep):
    def __init__(self, model: SavedModel, features: FeaturesStep) -> None:
        """`model` belongs to another project."""
        super().__init__(features.run, f"validation/{features.study.name}", [features])
        self.model, self.features, self.study = model, features, features.study

    def inputs(self) -> object:
        return self.study, self.project.effort, self.model.record

    def build(self, folder: Path) -> Summary:
        from readmit_dag.results.study_tables import write_study_tables
        from readmit_dag.results.validation import judge_elsewhere

        features = self.features.output
        return write_study_tables(features, judge_elsewhere(features, self.model), True, self.run.now, folder)


class ReportStep(CachedStep):
    def __init__(self, evaluation: EvaluationStep | ValidationStep) -> None:
        super().__init__(evaluation.run, f"report/{evaluation.study.name}", [evaluation])
        self.evaluation, self.study = evaluation, evaluation.study
        self.page = f"{self.study.name}.html"
        self.description = f"{self.study.title}: one page that works offline and holds only aggregates."

    def build(self, folder: Path) -> Summary:
        from readmit_dag.papers import paper_sections
        from readmit_dag.reports.results import Results
        from readmit_dag.reports.study_page import study_page
        from readmit_dag.reports.verdict import verdict

        results = Results(self.evaluation.folder / RESULTS_FOLDER)
        (folder / self.page).write_text(study_page(results, paper_sections(results)), encoding="utf-8")
        found = verdict(results)
        said = {"verdict": found.advice, "in_short": found.in_short, "cautions": found.cautions}
        return self.evaluation.summary | said
