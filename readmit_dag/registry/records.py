"""What the state folder keeps of a training set, a model, and a decision on which model serves."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from readmit_dag.errors import DamagedStateError
from readmit_dag.settings.effort import EffortName
from readmit_dag.storage.manifests import damaged_file
from readmit_dag.storage.summaries import SUMMARY_FILE, read_summary
from readmit_dag.training.files import (
    MODEL_FILE,
    OUT_OF_FOLD_FILE,
    PREDICTIONS_FILE,
    REFERENCE_FILE,
    ROWS_FILE,
    WIDER_FILE,
)

_OF_A_MODEL = (SUMMARY_FILE, MODEL_FILE, REFERENCE_FILE, OUT_OF_FOLD_FILE, PREDICTIONS_FILE)


class TrainingSetRecord(TypedDict):
    rows: int
    columns: dict[str, str]
    # Labelled rows that the effort's cap left out.
    sampled_out: int
    # The first release has neither: how many wider rows it has, and a prepared table's hash of them.
    wider_rows: NotRequired[int]
    _wider_digest: NotRequired[str | None]
    frozen_at: str
    because: str
    extract: str
    extract_ends_at: str | None
    is_simulated: bool
    # The hash of the feature table that it was taken from.
    _features: str


class ModelRecord(TypedDict):
    model_id: str
    training_set: str
    trained_at: str
    because: str
    effort: EffortName
    software: dict[str, str]
    chosen: str
    out_of_fold_auroc: float
    candidates: dict[str, dict[str, Any]]
    folds: int
    is_sampled: bool
    # The first release has neither. The rows are those that the chosen candidate learned from.
    wider_rows: NotRequired[int]
    is_calibrated_as_refitted: NotRequired[bool]
    encodings: list[str]
    rule_columns: list[str]
    threshold_aim: dict[str, float | None]
    thresholds: list[dict[str, Any]]


@dataclass(frozen=True)
class TrainingSet:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def file(self) -> Path:
        return self.folder / ROWS_FILE

    @property
    def files(self) -> list[Path]:
        """All that a model of it may have learned from is in these, under the split `train`."""
        return [self.file, self.folder / WIDER_FILE] if self.record.get("wider_rows") else [self.file]

    def damaged_file(self) -> Path | None:
        return damaged_file(self.folder, needed=(SUMMARY_FILE, ROWS_FILE))

    @cached_property
    def record(self) -> TrainingSetRecord:
        if file := self.damaged_file():
            raise DamagedStateError(file)
        return read_summary(self.folder)


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    # The folder of its study's training sets.
    training_sets: Path

    @property
    def id(self) -> str:
        """It starts with the model's number, so ids sort by age."""
        return self.folder.name

    def damaged_file(self) -> Path | None:
        """Its own, or its training set's, without which it can't be used."""
        return damaged_file(self.folder, needed=_OF_A_MODEL) or self.training_set_as_named().damaged_file()

    def training_set_as_named(self) -> TrainingSet:
        """Unlike `training_set`, it reads only the summary, so the model's other files may be damaged."""
        return TrainingSet(self.training_sets / read_summary(self.folder)["training_set"])

    @cached_property
    def record(self) -> ModelRecord:
        """Whatever uses a model reads this first, and so uses no damaged one."""
        if file := self.damaged_file():
            raise DamagedStateError(file)
        return read_summary(self.folder)

    @cached_property
    def training_set(self) -> TrainingSet:
        return TrainingSet(self.training_sets / self.record["training_set"])


@dataclass(frozen=True)
class Service:
    """An entry in a study's log of which model is in service."""

    model: str
    is_pinned: bool
    # The newest model when this was decided. None asks the next run to decide again.
    considered: str | None
    why: str
    at: str
    # The model can't be used as the study now is, and there are too few events for another.
    is_withdrawn: bool = False
