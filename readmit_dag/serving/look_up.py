"""Finds an episode's recorded factors by its id, or by its patient's."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from readmit_dag.scoring.inputs import InputError
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.serving.published import Published
from readmit_dag.storage.releases import (
    COHORT_FILE,
    FEATURES_FILE,
    INPATIENTS_FILE,
    LISTED_FEATURES_FILE,
    RECENT_FEATURES_FILE,
    WORKLIST_FILE,
    require_whole,
)


@dataclass(frozen=True)
class Episode:
    encounter_id: str
    patient_id: str
    is_listed: bool
    # It is listed, and awaits its codes.
    is_provisional: bool
    # The model that the worklist scored it by, or else the study's own.
    scorer: Scorer
    # Only for one that is not on the worklist, and so may be long past.
    predicted_at: datetime | None
    values: dict[str, Any]


def rows_with(file: Path, **values: object) -> pl.DataFrame:
    if not file.exists():
        return pl.DataFrame()
    return pl.scan_parquet(file, glob=False, hive_partitioning=False).filter(**values).collect()


def _latest(episodes: pl.DataFrame) -> dict[str, Any]:
    latest = episodes.filter(pl.col("predicted_at").eq_missing(pl.col("predicted_at").max()))
    if latest["encounter_id"].n_unique() > 1:
        raise InputError({"patient_id": "no time tells which episode is the latest, so give an encounter id"})
    return latest.row(0, named=True)


def _features_file(study: Path, encounter_id: str) -> Path:
    """A night's features are newer than those of the last whole run."""
    for file in (study / RECENT_FEATURES_FILE, study / FEATURES_FILE):
        if not rows_with(file, encounter_id=encounter_id).is_empty():
            return file
    raise InputError({"encounter_id": "this episode came late, and has no features until the next whole run"})


def look_up(published: Published, study_name: str, encounter_id: str, patient_id: str = "") -> Episode | None:
    """The episode as the worklist scored it, or else the latest as it was at its prediction.

    An empty id is one that was not given.
    """
    given = {"encounter_id": encounter_id, "patient_id": patient_id}
    ids = {name: text.strip() for name, text in given.items() if text}
    if not ids:
        return None
    scorer = published.scorer(study_name)
    study = scorer.folder.parent
    files = (WORKLIST_FILE, INPATIENTS_FILE, COHORT_FILE, FEATURES_FILE)
    require_whole(study.parents[1], scorer.folder, *(study / name for name in files))
    if not (listed := rows_with(study / WORKLIST_FILE, **ids)).is_empty():
        found, predicted_at, file = listed.row(0, named=True), None, scorer.folder / LISTED_FEATURES_FILE
    elif not (episodes := rows_with(study / COHORT_FILE, **ids)).is_empty():
        found = _latest(episodes)
        predicted_at, file = found["predicted_at"], _features_file(study, found["encounter_id"])
    elif encounter_id and not (inpatient := rows_with(study / INPATIENTS_FILE, **ids)).is_empty():
        scorer = published.scorer(study_name, "mornings")
        found, predicted_at, file = inpatient.row(0, named=True), None, scorer.folder / LISTED_FEATURES_FILE
    else:
        problem = f"this study has no episode with {'that id' if len(ids) == 1 else 'both ids'}"
        raise InputError(dict.fromkeys(ids, problem))
    is_listed = not listed.is_empty()
    if is_listed and listed["model_id"][0] != scorer.model_id:
        scorer = published.scorer(study_name, "uncoded")
    # With checkpoints, the first factor is the day, and the first row is the day of discharge.
    names = [factor.name for factor in scorer.factors]
    values = (
        rows_with(file, encounter_id=found["encounter_id"]).select(names).sort(names[0]).row(0, named=True)
    )
    local_time = predicted_at and predicted_at.astimezone(scorer.project.zone)
    is_provisional = is_listed and found["is_provisional"]
    return Episode(
        found["encounter_id"], found["patient_id"], is_listed, is_provisional, scorer, local_time, values
    )
