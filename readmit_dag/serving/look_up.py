"""Finds an episode's recorded factors by its id, or by its patient's."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from readmit_dag.scoring.inputs import InputError
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.serving.published import Published
from readmit_dag.storage.hashing import file_stamp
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


@lru_cache(maxsize=200)
def _values_in(file: Path, encounter_id: str, names: tuple[str, ...], *stamp: int) -> dict[str, Any] | None:
    """Each edit on the form asks again. The stamp makes the cache forget a file that has changed."""
    rows = rows_with(file, encounter_id=encounter_id)
    # With checkpoints, the first factor is the day, and the first row is the day of discharge.
    return None if rows.is_empty() else rows.select(names).sort(names[0]).row(0, named=True)


def _values(scorer: Scorer, files: list[Path], encounter_id: str) -> dict[str, Any]:
    """From the first of the files that has the episode."""
    names = tuple(factor.name for factor in scorer.factors)
    for file in filter(Path.exists, files):
        if values := _values_in(file, encounter_id, names, *file_stamp(file)):
            return dict(values)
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
    read = (WORKLIST_FILE, INPATIENTS_FILE, COHORT_FILE, FEATURES_FILE)
    require_whole(study.parents[1], scorer.folder, *(study / name for name in read))
    if not (listed := rows_with(study / WORKLIST_FILE, **ids)).is_empty():
        found, predicted_at, files = listed.row(0, named=True), None, [scorer.folder / LISTED_FEATURES_FILE]
    elif not (episodes := rows_with(study / COHORT_FILE, **ids)).is_empty():
        found = _latest(episodes)
        # A night's features are newer than those of the last whole run.
        predicted_at, files = found["predicted_at"], [study / RECENT_FEATURES_FILE, study / FEATURES_FILE]
    elif encounter_id and not (inpatient := rows_with(study / INPATIENTS_FILE, **ids)).is_empty():
        scorer = published.scorer(study_name, "mornings")
        found, predicted_at = inpatient.row(0, named=True), None
        files = [scorer.folder / LISTED_FEATURES_FILE]
    else:
        problem = f"this study has no episode with {'that id' if len(ids) == 1 else 'both ids'}"
        raise InputError(dict.fromkeys(ids, problem))
    is_listed = not listed.is_empty()
    if is_listed and listed["model_id"][0] != scorer.model_id:
        scorer = published.scorer(study_name, "uncoded")
    values = _values(scorer, files, found["encounter_id"])
    local_time = predicted_at and predicted_at.astimezone(scorer.project.zone)
    is_provisional = is_listed and found["is_provisional"]
    return Episode(
        found["encounter_id"], found["patient_id"], is_listed, is_provisional, scorer, local_time, values
    )
