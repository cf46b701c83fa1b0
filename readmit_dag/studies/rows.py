"""A training set's rows as models see them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs

from readmit_dag.studies.training_set import ROWS_FILE

STRATUM = ["checkpoint_days", "window_days"]
KEYS = ["encounter_id", "patient_id", "predicted_at", *STRATUM, "split", "label", "died_in_hospital"]
# Windows share one model, which is told the window. Risk grows about evenly with its logarithm.
WINDOW_FEATURE = "log_window_days"


def read_frame(path: Path) -> pl.DataFrame:
    """A project's folder may have brackets or `=` in its name, which must mean nothing."""
    return pl.read_parquet(path, glob=False, hive_partitioning=False)


def model_inputs(frame: pl.DataFrame) -> pl.DataFrame:
    inputs = frame.drop(KEYS, strict=False)
    if frame["window_days"].null_count() < frame.height:
        inputs = inputs.with_columns(frame["window_days"].log().alias(WINDOW_FEATURE))
    return inputs.cast({cs.numeric() | cs.boolean(): pl.Float32})


def _numbered(frame: pl.DataFrame, columns: list[str]) -> np.ndarray:
    return frame.select(pl.struct(columns).rank("dense") - 1).to_series().to_numpy().astype(np.intp)


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame

    @classmethod
    def read(cls, training_set: Path, split: str) -> "Rows":
        return cls(read_frame(training_set / ROWS_FILE).filter(pl.col("split") == split))

    @cached_property
    def inputs(self) -> pl.DataFrame:
        return model_inputs(self.frame)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.frame["label"].to_numpy()

    @cached_property
    def deaths(self) -> np.ndarray:
        """Who died in hospital, where the study knows. Like the label, it is given to `fit` alone."""
        nobody = pl.repeat(False, self.frame.height, eager=True)
        return self.frame.get_column("died_in_hospital", default=nobody).to_numpy()

    @cached_property
    def patients(self) -> np.ndarray:
        return _numbered(self.frame, ["patient_id"])

    @property
    def patient_count(self) -> int:
        return int(self.patients.max()) + 1

    @cached_property
    def strata(self) -> np.ndarray:
        """Rows are compared only within one checkpoint and window, numbered from 0."""
        return _numbered(self.frame, STRATUM)

    @cached_property
    def stratum_keys(self) -> list[tuple[int | None, int | None]]:
        return self.frame.select(STRATUM).unique().sort(STRATUM).rows()

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each row's fold. Patients are ranked by their events and rows, and dealt out back and forth."""
        events, sizes = np.bincount(self.patients, self.labels), np.bincount(self.patients)
        order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, -events))
        deal, turn = np.divmod(np.argsort(order), count)
        return np.where(deal % 2, count - 1 - turn, turn)[self.patients]
