"""Tukey's fences."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from readmit_dag.estimators._base import FrameTransformer, flag
from readmit_dag.estimators._columns import NUMBER, numbers, observed, quantile

_REACH = 1.5
_LOW, _HIGH = "_is_low", "_is_high"


class OutlierFence(FrameTransformer):
    """Make values beyond 1.5 × IQR from the training quartiles missing, and flag them as low or high.

    Parameters
    ----------
    columns : the numeric columns to fence; None for all. Absent names and an IQR of 0 are skipped.

    Attributes
    ----------
    fences_ : for each fenced column, the lowest and the highest value that stays.
    """

    _parameter_constraints: ClassVar = {"columns": ["array-like", None]}

    def __init__(self, columns: Sequence[str] | None = None) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        self.fences_: dict[str, list[float]] = {}
        for name in self._columns_of(NUMBER):
            if self.columns is not None and name not in self.columns:
                continue
            ordered = observed(numbers(frame[name]))
            if len(ordered) and (lower := quantile(ordered, 0.25)) < (upper := quantile(ordered, 0.75)):
                self.fences_[name] = [lower - _REACH * (upper - lower), upper + _REACH * (upper - lower)]
        flags = [(name, suffix) for name in self.fences_ for suffix in (_LOW, _HIGH)]
        self._set_outputs([(name, "") for name in frame.columns] + flags)
        return self

    def _changed_columns(self, frame: pl.DataFrame) -> list[pl.Series]:
        changed = []
        for name, (lowest, highest) in self.fences_.items():
            values = numbers(frame[name])
            is_low, is_high = values < lowest, values > highest
            fenced = pl.Series(name, np.where(is_low | is_high, np.nan, values), nan_to_null=True)
            changed += [fenced, flag(name + _LOW, is_low), flag(name + _HIGH, is_high)]
        return changed
