"""The steps that take the extract as a whole: `checked`, its freshness, and which studies it can support."""

from pathlib import Path

from readmit_dag.cohorts.feasibility import missing_for
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.selection import COHORT_TABLES, tables_of_criteria
from readmit_dag.nightly.freshness import staleness
from readmit_dag.pipeline.pulling import PullStep
from readmit_dag.pipeline.staging import ExtractStep, StagedStep
from readmit_dag.pipeline.step import CachedStep, Run
from readmit_dag.settings.project import Project
from readmit_dag.sources.pulled import extract_of
from readmit_dag.staging.checked import CheckedExtract, write_checked_extract
from readmit_dag.staging.project_tables import project_tables
from readmit_dag.staging.staged import StagedTable
from readmit_dag.storage.summaries import Summary
from readmit_dag.tables import TABLES


def _tables_in_use(project: Project) -> set[str]:
    studies = [study for study in project.studies.values() if study.cohort]
    compared = ["facts" for study in studies if study.compare and study.compare.fact]
    return {*COHORT_TABLES, *compared}.union(
        *(
            (*study.features.tables, *outcome_of(study).tables, *tables_of_criteria(study))
            for study in studies
        )
    )


class CheckedExtractStep(CachedStep):
    description = (
        "The staged tables as they stood at `as_of`. It exists only for data that passed every check."
    )

    def __init__(self, run: Run, reads_all: bool = False) -> None:
        """Unless it `reads_all`, it has only the tables that the project's studies use."""
        self.extract = extract_of(run.project)
        self.staged: dict[str, StagedStep] = {}
        wanted = set(TABLES) if reads_all else _tables_in_use(run.project)
        tables = project_tables(run.project)
        self.pulls = [PullStep(run, tables.values(), wanted)] if run.project.source.url_env else []
        for name, table in tables.items():
            if name in wanted:
                referenced = [other for other in self.staged.values() if other.table.key in table.names]
                self.staged[name] = StagedStep(ExtractStep(run, self.extract, table, self.pulls), referenced)
        super().__init__(run, "checked", list(self.staged.values()))

    @property
    def output(self) -> CheckedExtract:
        return CheckedExtract(
            self.project, self._tables(), self.folder, self.summary, self.extract.is_simulated
        )

    def _tables(self) -> dict[str, StagedTable]:
        return {name: step.output for name, step in self.staged.items()}

    def inputs(self) -> object:
        source = self.project.source
        withheld = self.project.outside_scores if "facts" in self.staged else ()
        return self.project.as_of, source.format, source.is_shifted, self.extract.is_simulated, withheld

    def unused_tables(self) -> list[str]:
        """Those that the extract has, and that were not read."""
        return [name for name in TABLES if name not in self.staged and self.extract.paths(TABLES[name])]

    def open_questions(self) -> list[Summary]:
        """Findings that let the tables be staged and looked at, but that no label can be made without."""
        findings = (found for step in self.staged.values() for found in step.all_findings())
        return [found for found in findings if found.get("stops_studies")]

    def require(self) -> None:
        # The checks also compare with the last release, which may be newer than this output.
        self.require_parents()
        super().require()

    def build(self, folder: Path) -> Summary:
        return write_checked_extract(self.project, self._tables(), folder)


class FreshnessStep(CachedStep):
    description = "When the extract's latest encounter was."
    watches = {
        "fresh": "The latest encounter is within `stale_after_hours` of now, or of `as_of` if that is set."
    }

    def __init__(self, checked: CheckedExtractStep) -> None:
        super().__init__(checked.run, "freshness", [checked])
        self.checked = checked

    def build(self, folder: Path) -> Summary:
        return {"latest_at": self.checked.summary["latest_at"]}

    def warnings(self) -> dict[str, list[str]]:
        """Worked out in each run, since an extract goes stale by staying the same."""
        return {"fresh": staleness(self.project, self.summary["latest_at"], self.run.now)}


class FeasibilityStep(CachedStep):
    """Its summary says, by study, what the extract lacks."""

    def __init__(self, checked: CheckedExtractStep) -> None:
        super().__init__(checked.run, "feasibility", [checked])
        self.checked = checked
        self.studies = [study for study in self.project.studies.values() if study.cohort]

    def inputs(self) -> object:
        return [(study.name, study.cohort, study.outcome) for study in self.studies]

    def build(self, folder: Path) -> Summary:
        if questions := self.checked.open_questions():
            lack = "; ".join(f"a setting, since {found['check_name']}" for found in questions)
            return {study.name: lack for study in self.studies}
        return missing_for(self.checked.output, self.studies)
