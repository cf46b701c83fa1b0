"""Selection by Pearson's test of independence."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy.special import chdtrc
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from readmit_dag.estimators import _columns as columns
from readmit_dag.estimators._base import FrameTransformer


class ChiSquareSelector(FrameTransformer):
    """Keep the numbers and categories that Pearson's test ties to the outcome, or else the best one.

    Missing is a level of its own, and there is no continuity correction. Lists pass through.

    Parameters
    ----------
    alpha : a column stays if its p-value is below this.
    n_bins : quantile bins for each number.
    min_patients : levels seen in fewer patients are pooled, since the test fails on nearly empty cells.

    Attributes
    ----------
    p_values_ : the p-value of each tested column.
    """

    _parameter_constraints: ClassVar = {
        "alpha": [Interval(Real, 0, 1, closed="both")],
        "n_bins": [Interval(Integral, 2, 255, closed="both")],
        "min_patients": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(self, alpha: float = 0.05, n_bins: int = 5, min_patients: int = 11) -> None:
        self.alpha = alpha
        self.n_bins = n_bins
        self.min_patients = min_patients

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        frame = self._read_training(X)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        check_consistent_length(frame, y)
        classes, outcomes = np.unique(y, return_inverse=True)
        patients = columns.patient_numbers(groups, frame)
        self.p_values_ = {
            name: pearson_p_value(self._codes(frame[name], patients), outcomes, len(classes))
            for name in self._columns_of(columns.NUMBER, columns.CATEGORY)
        }
        ranked = sorted(self.p_values_, key=self.p_values_.__getitem__)
        dropped = {name for name in ranked[1:] if self.p_values_[name] >= self.alpha}
        self._set_outputs([(name, "") for name in frame.columns if name not in dropped])
        return self

    def _codes(self, column: pl.Series, patients: np.ndarray) -> np.ndarray:
        if self.kinds_[column.name] == columns.NUMBER:
            values = columns.numbers(column)
            return columns.bin_codes(values, columns.bin_edges(columns.observed(values), self.n_bins))
        column = columns.with_missing_level(column)
        return columns.level_codes(column, columns.common_levels(column, patients, self.min_patients))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def pearson_p_value(codes: np.ndarray, outcomes: np.ndarray, n_classes: int) -> float:
    width = int(codes.max()) + 1
    table = np.bincount(outcomes * width + codes, minlength=n_classes * width).reshape(n_classes, width)
    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes)
    return float(chdtrc(freedom, ((table - expected) ** 2 / expected).sum())) if freedom else 1.0
