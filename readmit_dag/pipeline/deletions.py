"""The step that tells a release whom to leave out, because the source has deleted them."""

from collections.abc import Mapping
from pathlib import Path

from readmit_dag.database import parquet, sql
from readmit_dag.pipeline.intake import CheckedExtractStep
from readmit_dag.pipeline.step import CachedStep
from readmit_dag.registry.deletions import CHANGES_FILE, record_changes, recorded_changes, write_deletions
from readmit_dag.staging.staged import DELETED_FILE
from readmit_dag.storage.hashing import content_digest
from readmit_dag.storage.releases import COHORT_FILE, WAREHOUSE_FILE, current_link
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

# After a night, the cohort is newer than the features, and the predictions are as old.
_WITH_BOTH_IDS = (COHORT_FILE, f"{RESULTS_FOLDER}/predictions.parquet")
_DECISIONS_FILE = f"{RESULTS_FOLDER}/decisions.parquet"


class DeletionsStep(CachedStep):
    def __init__(self, checked: CheckedExtractStep) -> None:
        super().__init__(checked.run, "deletions", [checked])
        self.checked = checked

    @classmethod
    def if_any(cls, checked: CheckedExtractStep | None) -> "DeletionsStep | None":
        """Built, unless nobody has ever been deleted."""
        if checked is None:
            return None
        is_any_deleted = (checked.staged["patients"].folder / DELETED_FILE).exists()
        if not (is_any_deleted or recorded_changes(checked.project.output)):
            return None
        step = cls(checked)
        step.materialize()
        return step

    @property
    def file(self) -> Path:
        return self.folder / DELETED_FILE

    def inputs(self) -> object:
        return list(map(content_digest, recorded_changes(self.project.output)))

    def build(self, folder: Path) -> Summary:
        last = current_link(self.project.output).resolve() / WAREHOUSE_FILE
        return write_deletions(self.checked.output, last, folder)

    def query_for(self, files: Mapping[str, Path]) -> str:
        """The ids to take out of a study's files."""
        tables = [parquet(files[name]) for name in _WITH_BOTH_IDS if name in files]
        return sql(
            "release/deleted_of_study",
            deleted=parquet(self.file),
            tables=tables,
            decisions=parquet(files[_DECISIONS_FILE]) if _DECISIONS_FILE in files else None,
            encounters=self.checked.staged["encounters"].rows_query(),
        )

    def record(self) -> None:
        if self.summary["changes"]:
            record_changes(self.project.output, self.folder / CHANGES_FILE)
