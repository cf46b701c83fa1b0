"""One number for each column of a table, as the triage network takes them."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_consistent_length, column_or_1d

from readmit_dag.estimators import _columns as columns
from readmit_dag.estimators._base import TableTransformer
from readmit_dag.estimators._encoder import events_of
from readmit_dag.estimators._ranking import patient_folds


class CompactEncoder(TableTransformer):
    """Turn a table into a float32 matrix of the same width, with nothing missing and no flags added.

    A missing number gets the training median, and a list becomes its length. A category becomes its risk: the
    share of its rows with the event, plus the share of those that ended in death. Missing
    is a level, and a rare or unseen level gets the risk of all rows.

    `fit_transform` takes each row's risk from other patients, so it differs from `fit` then `transform`.

    Parameters
    ----------
    binary : categories that are instead 0 for their commonest level or none, and 1 for any other.
    min_patients : a level seen in fewer patients is rare, and is not stored.
    random_state : seeds the folds of `fit_transform`.

    Attributes
    ----------
    medians_ : the fill value of each number and list. It is 0 where training had no value.
    levels_ : the levels that are kept, for each category.
    risks_ : for each category that is not binary, the risk of all rows and then of each of its `levels_`.
    """

    _parameter_constraints: ClassVar = {
        "binary": ["array-like"],
        "min_patients": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(self, binary: Sequence[str] = (), min_patients: int = 11, random_state: Any = None) -> None:
        self.binary = binary
        self.min_patients = min_patients
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None, deaths: Any = None) -> Self:
        """`groups` names each row's patient. `deaths` marks the rows that ended in death; by default none."""
        self.fit_transform(X, y, groups, deaths)
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None, deaths: Any = None) -> np.ndarray:
        frame = self._read_training(X)
        if others := self._columns_of(columns.OTHER):
            raise TypeError(f"Columns {others} are not numbers, categories or lists. Convert or drop them.")
        check_consistent_length(frame, deaths)
        died = np.zeros(frame.height, bool) if deaths is None else column_or_1d(deaths).astype(bool)
        patients = columns.patient_numbers(groups, frame)
        folds = patient_folds(patients, check_random_state(self.random_state))
        self._set_outputs([(name, "") for name in frame.columns])
        self.medians_: dict[str, float] = {}
        self.levels_: dict[str, list[str]] = {}
        self.risks_: dict[str, np.ndarray] = {}
        cross_fitted = {}
        for column in frame:
            name = column.name
            if self.kinds_[name] != columns.CATEGORY:
                ordered = columns.observed(_amounts(column))
                self.medians_[name] = columns.quantile(ordered, 0.5) if len(ordered) else 0.0
            elif name in self.binary:
                self.levels_[name] = columns.common_levels(column, patients, self.min_patients)[:1]
            else:
                levels = columns.with_missing_level(column)
                self.levels_[name] = columns.common_levels(levels, patients, self.min_patients)
                cross_fitted[name] = self._fit_risks(column, events_of(y, column), died, folds)
        return self._encode(frame, cross_fitted)

    def transform(self, X: Any) -> np.ndarray:
        return self._encode(self._read(X), {})

    def _fit_risks(
        self, column: pl.Series, events: np.ndarray, died: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """Keep the risks of all rows, and give each row the risk from the other folds."""
        codes, count = self._codes(column), len(self.levels_[column.name]) + 1
        self.risks_[column.name] = _risks(codes, events, died, count)
        cross_fitted = np.empty(len(codes))
        for fold in np.unique(folds):
            others = folds != fold
            cross_fitted[~others] = _risks(codes[others], events[others], died[others], count)[codes[~others]]
        return cross_fitted

    def _codes(self, column: pl.Series) -> np.ndarray:
        return columns.level_codes(columns.with_missing_level(column), self.levels_[column.name])

    def _encode(self, frame: pl.DataFrame, given: dict[str, np.ndarray]) -> np.ndarray:
        encoded = [given[column.name] if column.name in given else self._encoded(column) for column in frame]
        return np.column_stack(encoded).astype(np.float32)

    def _encoded(self, column: pl.Series) -> np.ndarray:
        if column.name in self.medians_:
            return np.nan_to_num(_amounts(column), nan=self.medians_[column.name])
        if column.name in self.risks_:
            return self.risks_[column.name][self._codes(column)]
        return (self._codes(column) == 0) & column.is_not_null().to_numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _amounts(column: pl.Series) -> np.ndarray:
    return columns.numbers(column.list.len() if column.dtype == pl.List else column)


def _risks(codes: np.ndarray, events: np.ndarray, died: np.ndarray, count: int) -> np.ndarray:
    """By code. Code 0, and any that these rows lack, gets the risk of all rows."""
    totals = np.array([np.bincount(codes, weights, count) for weights in (None, events, events * died)])
    is_unknown = (totals[0] == 0) | (np.arange(count) == 0)
    sizes, with_event, with_death = np.where(is_unknown, totals.sum(axis=1, keepdims=True), totals)
    return with_event / np.maximum(sizes, 1) + with_death / np.maximum(with_event, 1)
