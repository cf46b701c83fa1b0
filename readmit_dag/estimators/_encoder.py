"""From a table of numbers, categories and lists to a matrix."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_consistent_length, column_or_1d

from readmit_dag.estimators import _columns as columns
from readmit_dag.estimators import _ranking as ranking
from readmit_dag.estimators._base import TableTransformer


class CategoryEncoder(TableTransformer):
    """Turn a table into a dense float32 matrix, without the columns that are constant in training.

    Numbers pass through, NaN included. A category is one-hot, with `(missing)` as a level and rare or unseen
    levels as `(other)`. One with many levels is ranked instead: replaced by the logit of its smoothed outcome
    rate, with rare or unseen levels at the overall rate; it is dropped if its rates differ only by chance.
    A list becomes a flag for each common item.

    `fit_transform` ranks each row from other patients' outcomes, so it differs from `fit` then `transform`.

    Parameters
    ----------
    min_patients : a level or item seen in fewer patients is rare, and is not stored.
    max_one_hot : a category with more levels than this, after pooling, is ranked. That needs a binary `y`.
    max_items : the most flags for one list column, taken from the items seen in most patients.
    random_state : seeds the folds of `fit_transform`.

    Attributes
    ----------
    sources_ : the input column of each output column.
    levels_ : the levels or items that are kept, for each category and list.
    logits_ : for each ranked column, the value of a rare level and then of each of its `levels_`.
    """

    _parameter_constraints: ClassVar = {
        "min_patients": [Interval(Integral, 1, None, closed="left")],
        "max_one_hot": [Interval(Integral, 0, None, closed="left")],
        "max_items": [Interval(Integral, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self, min_patients: int = 11, max_one_hot: int = 30, max_items: int = 200, random_state: Any = None
    ) -> None:
        self.min_patients = min_patients
        self.max_one_hot = max_one_hot
        self.max_items = max_items
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        frame = self._read_training(X)
        self._fit(frame, y, columns.patient_numbers(groups, frame))
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> np.ndarray:
        frame = self._read_training(X)
        patients = columns.patient_numbers(groups, frame)
        self._fit(frame, y, patients)
        matrix = self._encode(frame)
        folds = ranking.patient_folds(patients, check_random_state(self.random_state))
        for name, logits in self.logits_.items():
            codes = self._category_codes(frame[name])
            shifts = ranking.cross_fitted_shifts(codes, events_of(y, frame[name]), len(logits), folds)
            matrix[:, self.sources_.index(name)] = logits[0] + shifts
        return matrix

    def transform(self, X: Any) -> np.ndarray:
        return self._encode(self._read(X))

    def _fit(self, frame: pl.DataFrame, y: Any, patients: np.ndarray) -> None:
        if others := self._columns_of(columns.OTHER):
            raise TypeError(f"Columns {others} are not numbers, categories or lists. Convert or drop them.")
        self.levels_: dict[str, list[str]] = {}
        self.logits_: dict[str, np.ndarray] = {}
        self.widths_: dict[str, int] = {}
        outputs = []
        for column, kind in zip(frame, self.kinds_.values(), strict=True):
            if kind == columns.NUMBER:
                suffixes = [""] if _varies(columns.numbers(column)) else []
            elif kind == columns.CATEGORY:
                suffixes = self._fit_category(column, y, patients)
            else:
                suffixes = self._fit_list(column, patients)
            if suffixes:
                self.widths_[column.name] = len(suffixes)
                outputs += [(column.name, suffix) for suffix in suffixes]
        # No model takes an empty matrix, so one column of zeros stands in when nothing varies.
        self._set_outputs(outputs or [(frame.columns[0], "")])

    def _fit_category(self, column: pl.Series, y: Any, patients: np.ndarray) -> list[str]:
        common = columns.common_levels(columns.with_missing_level(column), patients, self.min_patients)
        levels = self.levels_[column.name] = sorted(set(common) - {columns.POOLED})
        codes = self._category_codes(column)
        names = levels if codes.all() else [*levels, columns.POOLED]
        if len(names) == 1:
            return []
        if len(names) <= self.max_one_hot:
            return [f"={name}" for name in names]
        events = events_of(y, column)
        shifts = ranking.level_shifts(codes, events, len(levels) + 1)
        if not (shifts.any() and ranking.levels_differ(codes, events)):
            return []
        self.logits_[column.name] = ranking.overall_logit(events) + shifts
        return [""]

    def _fit_list(self, column: pl.Series, patients: np.ndarray) -> list[str]:
        rows, items = columns.exploded(column)
        common = columns.common_levels(items, patients[rows], self.min_patients)
        # An item that is in every row is in the first.
        suspects = set(items.filter(rows == 0)).intersection(common)
        constant = {
            item
            for item in suspects
            if column.cast(pl.List(pl.String)).list.contains(item).sum() == len(column)
        }
        self.levels_[column.name] = sorted(
            [item for item in common if item not in constant][: self.max_items]
        )
        return [f"={item}" for item in self.levels_[column.name]]

    def _category_codes(self, column: pl.Series) -> np.ndarray:
        return columns.level_codes(columns.with_missing_level(column), self.levels_[column.name])

    def _encode(self, frame: pl.DataFrame) -> np.ndarray:
        matrix = np.zeros((frame.height, len(self.sources_)), np.float32, order="F")
        start = 0
        for name, width in self.widths_.items():
            if self.kinds_[name] == columns.NUMBER:
                matrix[:, start] = columns.numbers(frame[name])
            elif name in self.logits_:
                matrix[:, start] = self.logits_[name][self._category_codes(frame[name])]
            else:
                rows, offsets = self._flagged_cells(frame[name], width)
                matrix[rows, start + offsets] = 1
            start += width
        return matrix

    def _flagged_cells(self, column: pl.Series, width: int) -> tuple[np.ndarray, np.ndarray]:
        levels = self.levels_[column.name]
        if self.kinds_[column.name] == columns.LIST:
            rows, items = columns.exploded(column)
            codes = columns.level_codes(items, levels)
        else:
            rows, codes = np.arange(len(column)), self._category_codes(column)
        # The pooled level comes last, where there is a column for it.
        offsets = np.where(codes > 0, codes - 1, len(levels))
        return rows[offsets < width], offsets[offsets < width]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _varies(values: np.ndarray) -> bool:
    return not (np.isnan(values).all() if np.isnan(values[0]) else (values == values[0]).all())


def events_of(y: Any, column: pl.Series) -> np.ndarray:
    if y is not None:
        check_consistent_length(column, y)
        classes, events = np.unique(column_or_1d(y), return_inverse=True)
        if len(classes) <= 2:
            return events
    raise ValueError(
        f"Ranking column {column.name!r} needs a y with two classes. Pass one, or raise max_one_hot."
    )
