"""The current release, looked up in each request, so that a new one needs no restart."""

from functools import lru_cache
from pathlib import Path

from fastapi import HTTPException

from readmit_dag.errors import ReadmitError
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import (
    DESCRIPTION_FILE,
    SCORER_FOLDER,
    current_link,
    require_whole,
    study_folder,
)
from readmit_dag.storage.summaries import SUMMARY_FILE, Summary, read_summary


class Published:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._scorer_in = lru_cache(maxsize=32)(lambda study, role: Scorer.published(project, study, role))

    @property
    def release(self) -> Path:
        link = current_link(self.project.output)
        if not link.exists():
            raise ReadmitError("Nothing is published yet. Run `readmit run` first.")
        release = link.resolve()
        require_whole(release, release / SUMMARY_FILE)
        return release

    def studies(self) -> dict[str, Summary]:
        """The headline of each study that has a model."""
        release = self.release
        entries = read_summary(release)["_units"]
        described = (
            name
            for name in entries
            if (study_folder(release, name) / SCORER_FOLDER / DESCRIPTION_FILE).exists()
        )
        return {name: entries[name]["headline"] for name in described}

    def require(self, study: str) -> None:
        if study not in self.studies():
            release = self.release
            if study in read_summary(release)["_units"]:
                require_whole(release, study_folder(release, study) / SCORER_FOLDER)
            raise HTTPException(404, "No study of that name has a published model.")

    def scorer(self, study: str, role: str | None = None) -> Scorer:
        self.require(study)
        return self._scorer_in(study_folder(self.release, study), role)
