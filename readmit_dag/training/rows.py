"""A training set's rows as models see them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs

from readmit_dag.training.files import ROWS_FILE, WIDER_FILE

STRATUM = ["checkpoint_days", "window_days"]
# In a study with windows: the days from discharge to an event in the window.
OUTCOME_DAYS = "_outcome_days"
KEYS = [
    "encounter_id",
    "patient_id",
    "predicted_at",
    *STRATUM,
    "split",
    "label",
    OUTCOME_DAYS,
    "died_in_hospital",
]
# Strata share one model, which is told the time. Risk grows about evenly with the logarithm of a span.
TIME_FEATURES = {
    "log_window_days": pl.col("window_days").log(),
    "days_since_discharge": pl.col("checkpoint_days"),
    "log_days_left": (pl.col("window_days") - pl.col("checkpoint_days")).log(),
}
# An input of the models that learn from the wider population. It is 1 for every row that is ever scored.
IN_COHORT = "_in_cohort"
# A patient's strata mostly repeat each other, so more would cost time and teach little.
_STRATA_LEARNED_FROM = 10


def read_frame(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    """A project's folder may have brackets or `=` in its name, which must mean nothing."""
    return pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)


def at_discharge(window: int | None) -> pl.Expr:
    """The rows of one window at its first checkpoint, which in a study without windows is all of them."""
    return pl.col("window_days").eq_missing(window) & (pl.col("checkpoint_days").fill_null(0) == 0)


def month(zone: str) -> pl.Expr:
    """The month of each prediction. No report gives a patient's date more finely."""
    return pl.col("predicted_at").dt.convert_time_zone(zone).dt.date().dt.month_start()


def model_inputs(frame: pl.DataFrame) -> pl.DataFrame:
    inputs = frame.drop(KEYS, strict=False)
    if frame["window_days"].null_count() < frame.height:
        inputs = inputs.with_columns(frame.select(**TIME_FEATURES))
    return inputs.cast({cs.numeric() | cs.boolean(): pl.Float32})


def selected(
    inputs: pl.DataFrame, columns: Iterable[str], in_cohort: np.ndarray | bool = True
) -> pl.DataFrame:
    """The columns that a pipeline reads, which may include `IN_COHORT`."""
    return inputs.with_columns(pl.lit(in_cohort).cast(pl.Float32).alias(IN_COHORT)).select(list(columns))


def _numbered(frame: pl.DataFrame, columns: list[str]) -> np.ndarray:
    return frame.select(pl.struct(columns).rank("dense") - 1).to_series().to_numpy().astype(np.intp)


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    # Rows from outside the cohort, with the same columns. They are learned from, and never judged.
    wider: pl.DataFrame | None = None

    @classmethod
    def read(cls, training_set: Path, split: str) -> "Rows":
        return cls(read_frame(training_set / ROWS_FILE).filter(pl.col("split") == split))

    @classmethod
    def to_train_on(cls, training_set: Path) -> "Rows":
        wider = training_set / WIDER_FILE
        return cls(cls.read(training_set, "train").frame, read_frame(wider) if wider.exists() else None)

    @cached_property
    def with_wider(self) -> "Rows":
        """The cohort's rows, and then the wider ones."""
        return self if self.wider is None else Rows(pl.concat([self.frame, self.wider]))

    def with_wider_training(self, is_training: np.ndarray) -> np.ndarray:
        """Which rows of `with_wider` are for training. A patient who is left out is left out whole."""
        patients, count = self.with_wider.patients, len(is_training)
        return np.concatenate([is_training, ~np.isin(patients[count:], patients[:count][~is_training])])

    @cached_property
    def inputs(self) -> pl.DataFrame:
        return model_inputs(self.frame)

    @property
    def mostly_missing(self) -> list[str]:
        return [column.name for column in self.inputs if column.null_count() > len(column) / 2]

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

    def is_learned_from(self, seed: int) -> np.ndarray:
        """Each patient gets a few strata at random, whatever their outcome. All rows are still judged."""
        drawn = np.random.default_rng(seed).random((self.patient_count, len(self.stratum_keys)))
        return (drawn.argsort(axis=1) < _STRATA_LEARNED_FROM)[self.patients, self.strata]

    def sample(self, count: int, seed: int) -> np.ndarray:
        """Flags at most `count` rows or so at random, and as many from each stratum as from any other."""
        drawn = pl.Series(np.random.default_rng(seed).random(self.frame.height))
        places = self.frame.select(*STRATUM, drawn=drawn).select(pl.col("drawn").rank().over(STRATUM))
        return places.to_series().to_numpy() <= np.ceil(count / len(self.stratum_keys))

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each row's fold. Patients are ranked by their events and rows, and dealt out back and forth."""
        events, sizes = np.bincount(self.patients, self.labels), np.bincount(self.patients)
        order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, -events))
        deal, turn = np.divmod(np.argsort(order), count)
        return np.where(deal % 2, count - 1 - turn, turn)[self.patients]
