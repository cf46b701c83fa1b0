"""The `report` step."""

from pathlib import Path

from readmit_dag.etl.cohorts import RESULTS_FOLDER
from readmit_dag.store.step import Step, Summary
from readmit_dag.studies.results import StudyResults


class Report(Step):
    code, libraries = ("reports", "evaluation"), ("altair", "vl-convert-python", "jinja2")

    def __init__(self, evaluation: StudyResults) -> None:
        super().__init__(evaluation.run, f"report/{evaluation.study.name}", [evaluation])
        self.evaluation, self.study = evaluation, evaluation.study
        self.page = f"{self.study.name}.html"
        self.description = f"{self.study.title}: one page that works offline and holds only aggregates."

    def build(self, folder: Path) -> Summary:
        from readmit_dag.reports.results import Results
        from readmit_dag.reports.study_page import study_page
        from readmit_dag.reports.verdict import verdict

        results = Results(self.evaluation.folder / RESULTS_FOLDER)
        (folder / self.page).write_text(study_page(results), encoding="utf-8")
        findings = verdict(results)
        return self.evaluation.summary | {
            "in_short": " ".join(f"{finding.lead}: {finding.text}" for finding in findings),
            "cautions": [finding.lead for finding in findings if finding.is_caution],
        }
