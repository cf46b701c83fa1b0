"""Imputation from the nearest K-modes cluster.

Tables of codes have one row per column of the input, and 0 for a cell that is missing.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators import _columns as columns
from readmit_dag.estimators._median import Imputer

_MAX_LEVELS = 255  # so that a code is one byte
_BLOCK_ROWS = 4096


class KModesImputer(Imputer):
    """Fill each gap from the row's nearest cluster: its mode for a category, its median for a number.

    Rows are clustered on categories and quantile-binned numbers, by mismatches in the cells that they have.
    Flags and mostly missing columns are as in `MedianImputer`; categories with gaps get a flag too.

    Parameters
    ----------
    n_clusters : the most clusters. There are fewer when rows are too alike or too few.
    max_missing, keep : as in `MedianImputer`.
    random_state : seeds the first centres and the sample of rows.
    min_patients : a cluster, a level, or a cluster's own mode or median needs this many patients behind it.
        Otherwise the column's overall value is used, and a category with no such level stays missing.
    n_bins : quantile bins for each number.
    max_iter : the most rounds of K-modes.
    max_rows : centres are found on a sample of this many rows; medians come from all.

    Attributes
    ----------
    n_clusters_ : the number of clusters found.
    centres_ : array (clusters, columns) of codes, for the columns of `edges_` and then of `levels_`.
    cluster_medians_ : for each numeric column, its fill value in each cluster.
    """

    _parameter_constraints: ClassVar = {
        **Imputer._parameter_constraints,
        **{
            name: [Interval(Integral, 1, None, closed="left")]
            for name in ("n_clusters", "min_patients", "max_iter", "max_rows")
        },
        "n_bins": [Interval(Integral, 2, _MAX_LEVELS, closed="both")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        max_missing: float = 0.5,
        keep: Sequence[str] = (),
        random_state: Any = None,
        min_patients: int = 11,
        n_bins: int = 5,
        max_iter: int = 20,
        max_rows: int = 20_000,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_missing = max_missing
        self.keep = keep
        self.random_state = random_state
        self.min_patients = min_patients
        self.n_bins = n_bins
        self.max_iter = max_iter
        self.max_rows = max_rows

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        frame = self._read_training(X)
        patients = columns.patient_numbers(groups, frame)
        self._fit_medians_and_flags(frame, self._columns_of(columns.NUMBER, columns.CATEGORY))
        self.edges_ = {
            name: columns.bin_edges(columns.observed(columns.numbers(frame[name])), self.n_bins)
            for name in self.medians_
        }
        self.levels_ = {
            name: columns.common_levels(frame[name], patients, self.min_patients)[:_MAX_LEVELS]
            for name in self._columns_of(columns.CATEGORY)
        }
        codes = self._codes(frame)
        random = check_random_state(self.random_state)
        sample = np.sort(random.permutation(frame.height)[: self.max_rows])
        centres = self._cluster(codes.take(sample, axis=1), random)
        self.centres_ = self._shared_centres(centres, codes, patients)
        self.n_clusters_ = len(self.centres_)
        members = _members(codes, self.centres_)
        self.cluster_medians_ = {
            name: self._medians(frame[name], members, patients) for name in self.medians_
        }
        return self

    def _codes(self, frame: pl.DataFrame) -> np.ndarray:
        codes = np.empty((len(self.edges_) + len(self.levels_), frame.height), np.uint8)
        for position, (name, edges) in enumerate(self.edges_.items()):
            codes[position] = columns.bin_codes(columns.numbers(frame[name]), edges)
        for position, (name, levels) in enumerate(self.levels_.items(), len(self.edges_)):
            codes[position] = columns.level_codes(frame[name], levels)
        return codes

    def _cluster(self, codes: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        centres = _spread_centres(codes, self.n_clusters, random)
        self.n_iter_ = 0
        while self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            previous, centres = centres, _modes(codes, _nearest(codes, centres), len(centres))
            if np.array_equal(previous, centres):
                break
        return centres

    def _shared_centres(self, centres: np.ndarray, codes: np.ndarray, patients: np.ndarray) -> np.ndarray:
        """Remove whatever describes only a few patients: a tiny cluster's centre is somebody's record."""
        overall = _modes(codes, np.zeros(codes.shape[1], np.intp), 1)[0]
        shared = []
        for centre, rows in zip(centres, _members(codes, centres), strict=True):
            if self._are_enough(members := patients[rows]):
                agrees = codes.take(rows, axis=1) == centre[:, None]
                is_shared = np.array([self._are_enough(members[cells]) for cells in agrees], dtype=bool)
                shared.append(np.where(is_shared & (centre > 0), centre, overall))
        return np.unique(shared, axis=0) if shared else overall[None]

    def _medians(self, column: pl.Series, members: list[np.ndarray], patients: np.ndarray) -> list[float]:
        values = columns.numbers(column)
        medians = []
        for rows in members:
            cells = values[rows]
            is_shared = self._are_enough(patients[rows[~np.isnan(cells)]])
            medians.append(
                columns.quantile(columns.observed(cells), 0.5) if is_shared else self.medians_[column.name]
            )
        return medians

    def _are_enough(self, patients: np.ndarray) -> bool:
        # The first few rows nearly always settle it.
        parts = (patients[: 4 * self.min_patients], patients)
        return any(len(set(part.tolist())) >= self.min_patients for part in parts)

    def _changed_columns(self, frame: pl.DataFrame) -> list[pl.Series]:
        clusters = _nearest(self._codes(frame), self.centres_)
        changed = self._flags(frame)
        for name, medians in self.cluster_medians_.items():
            values = columns.numbers(frame[name])
            if (is_missing := np.isnan(values)).any():
                changed.append(
                    pl.Series(name, np.where(is_missing, np.array(medians, values.dtype)[clusters], values))
                )
        for position, (name, levels) in enumerate(self.levels_.items(), len(self.edges_)):
            if frame[name].has_nulls():
                modes = pl.Series([None, *levels], dtype=pl.String).gather(self.centres_[clusters, position])
                changed.append(frame[name].cast(pl.String).zip_with(frame[name].is_not_null(), modes))
        return changed


def _matches(codes: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """How many of each row's cells are observed and equal to the centre's."""
    known = centre > 0
    if not known.all():
        codes, centre = codes[known], centre[known]
    return (codes == centre[:, None]).view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(centre)))


def _nearest(codes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    nearest = np.empty(codes.shape[1], np.intp)
    for start in range(0, len(nearest), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        nearest[block] = np.argmax([_matches(codes[:, block], centre) for centre in centres], axis=0)
    return nearest


def _members(codes: np.ndarray, centres: np.ndarray) -> list[np.ndarray]:
    nearest = _nearest(codes, centres)
    return [np.flatnonzero(nearest == cluster) for cluster in range(len(centres))]


def _modes(codes: np.ndarray, clusters: np.ndarray, n_clusters: int) -> np.ndarray:
    modes = np.empty((n_clusters, len(codes)), np.uint8)
    width = int(codes.max(initial=0)) + 1
    offsets = clusters * width
    for position, cells in enumerate(codes):
        counts = np.bincount(offsets + cells, minlength=n_clusters * width).reshape(n_clusters, width)
        counts[:, 0] = 0
        modes[:, position] = counts.argmax(axis=1)
    return modes


def _spread_centres(codes: np.ndarray, n_clusters: int, random: np.random.RandomState) -> np.ndarray:
    """Seed as k-means++ does, and stop once every row agrees with a centre."""
    n_observed = np.count_nonzero(codes, axis=0)
    distances = n_observed.astype(float)
    centres: list[np.ndarray] = []
    while len(centres) < n_clusters and distances.any():
        centres.append(codes[:, random.choice(len(distances), p=distances**2 / (distances**2).sum())])
        distances = np.minimum(distances, n_observed - _matches(codes, centres[-1]))
    return np.array(centres or [codes[:, 0]])
