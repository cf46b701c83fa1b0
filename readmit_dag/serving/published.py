"""The current release, looked up in each request, so that a new one needs no restart."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from threading import Lock

from fastapi import HTTPException

from readmit_dag.errors import ReadmitError
from readmit_dag.nightly.published import LIST_FILES, ListKind, read_lists
from readmit_dag.outreach.roster import Roster, roster_of
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.serving.notices import with_notices
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import (
    ALIASES_FILE,
    DESCRIPTION_FILE,
    NEW_TODAY_FILE,
    SCORER_FOLDER,
    TIMELINE_FILE,
    current_link,
    require_whole,
    study_folder,
)
from readmit_dag.storage.summaries import SUMMARY_FILE, Summary, read_summary


class Published:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._scorer_in = lru_cache(maxsize=32)(lambda study, role: Scorer.published(project, study, role))
        self._roster_in = lru_cache(maxsize=2)(self._read_roster)
        # Those who ask together after a release wait for one reading of it.
        self._loading_scorer, self._loading_roster = Lock(), Lock()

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
        folder = study_folder(self.release, study)
        with self._loading_scorer:
            return self._scorer_in(folder, role)

    def roster(self, kind: ListKind = "worklist") -> Roster:
        """With what has become known since it was published."""
        release = self.release
        lists = (study_folder(release, name) / LIST_FILES[kind] for name in read_summary(release)["_units"])
        require_whole(
            release, *lists, *(release / name for name in (TIMELINE_FILE, ALIASES_FILE, NEW_TODAY_FILE))
        )
        with self._loading_roster:
            roster = self._roster_in(release, kind)
        return replace(roster, lists=with_notices(self.project, roster.lists, datetime.now(UTC), kind))

    def _read_roster(self, release: Path, kind: ListKind) -> Roster:
        lists = read_lists(self.project, release, read_summary(release), kind)
        return roster_of(self.project, release, lists, kind)
