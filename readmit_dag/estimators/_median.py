"""Median imputation, and the rules for flags and mostly missing columns that every imputer follows."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators._base import FrameTransformer, flag
from readmit_dag.estimators._columns import NUMBER, numbers, observed, quantile

_IS_MISSING = "_is_missing"


class Imputer(FrameTransformer):
    max_missing: float
    keep: Sequence[str]

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_missing": [Interval(Real, 0, 1, closed="both")],
        "keep": ["array-like"],
    }

    def _fit_medians_and_flags(self, frame: pl.DataFrame, names: list[str]) -> None:
        self.medians_: dict[str, float] = {}
        self.flagged_: list[str] = []
        self.dropped_: list[str] = []
        for name in names:
            n_missing = frame[name].null_count()
            if self.kinds_[name] == NUMBER:
                ordered = observed(numbers(frame[name]))
                n_missing = frame.height - len(ordered)
                if n_missing / frame.height > self.max_missing and name not in self.keep:
                    self.dropped_.append(name)
                else:
                    self.medians_[name] = quantile(ordered, 0.5) if len(ordered) else 0.0
            if n_missing:
                self.flagged_.append(name)
        kept = [(name, "") for name in frame.columns if name not in self.dropped_]
        self._set_outputs(kept + [(name, _IS_MISSING) for name in self.flagged_])

    def _flags(self, frame: pl.DataFrame) -> list[pl.Series]:
        return [flag(name + _IS_MISSING, self._is_missing(frame[name])) for name in self.flagged_]

    def _is_missing(self, column: pl.Series) -> np.ndarray:
        return (
            np.isnan(numbers(column)) if self.kinds_[column.name] == NUMBER else column.is_null().to_numpy()
        )


class MedianImputer(Imputer):
    """Fill missing numbers with training medians. Columns with gaps in training get a `_is_missing` flag.

    Parameters
    ----------
    max_missing : a numeric column with a larger share missing is dropped, and only its flag is kept.
    keep : columns that are never dropped. One with no training value at all is filled with 0.

    Attributes
    ----------
    medians_ : the fill value of each numeric column that is kept.
    flagged_, dropped_ : the columns that got a flag, and those that were dropped.
    """

    def __init__(self, max_missing: float = 0.5, keep: Sequence[str] = ()) -> None:
        self.max_missing = max_missing
        self.keep = keep

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        self._fit_medians_and_flags(frame, self._columns_of(NUMBER))
        return self

    def _changed_columns(self, frame: pl.DataFrame) -> list[pl.Series]:
        changed = self._flags(frame)
        for name, median in self.medians_.items():
            values = numbers(frame[name])
            if (is_missing := np.isnan(values)).any():
                changed.append(pl.Series(name, np.where(is_missing, median, values)))
        return changed
