"""Sparse flags for the values of categories and lists."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from readmit_dag.estimators._columns import exploded, level_codes, with_missing_level

# A flag that nearly every row has costs the most time, and says least.
_LARGEST_SHARE = 0.9


def _ones(
    rows: Sequence[int] | np.ndarray, places: Sequence[int] | np.ndarray, shape: tuple[int, int]
) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, places)), shape)


@dataclass(frozen=True)
class Values:
    """The distinct values of some columns, so that each is taken apart only once."""

    levels: dict[str, list[str]]
    # A row for each of the table's, and a column for each value in `levels`.
    in_rows: sparse.csr_matrix

    @classmethod
    def of(cls, frame: pl.DataFrame, names: list[str]) -> "Values":
        levels, rows, places, count = {}, [np.empty(0, int)], [np.empty(0, int)], 0
        for name in names:
            if frame[name].dtype == pl.List:
                own_rows, values = exploded(frame[name])
            else:
                own_rows, values = np.arange(frame.height), with_missing_level(frame[name])
            levels[name] = values.unique().sort().to_list()
            rows.append(own_rows)
            places.append(count + level_codes(values, levels[name]) - 1)
            count += len(levels[name])
        return cls(levels, _ones(np.concatenate(rows), np.concatenate(places), (frame.height, count)))

    def flagged(
        self, of_values: Sequence[Sequence[Hashable]], names: Sequence[Hashable]
    ) -> sparse.csr_matrix:
        """A column for each of `names`, which is 1 in the rows with a value that raises it."""
        place_of = {name: place for place, name in enumerate(names)}
        pairs = [
            (value, place_of[flag]) for value, own in enumerate(of_values) for flag in own if flag in place_of
        ]
        values, places = np.array(pairs, int).reshape(-1, 2).T
        flags = self.in_rows @ _ones(values, places, (len(of_values), len(names)))
        flags.data[:] = 1
        flags.sort_indices()
        return flags


def worth_keeping(flags: sparse.csr_matrix, patients: np.ndarray, least: int) -> np.ndarray:
    """The flags that enough patients have, but not nearly all. Of those of the same rows, the first."""
    height, width = flags.shape
    of_patients = _ones(patients, np.arange(height), (patients.max() + 1, height)) @ flags
    is_common = np.bincount(of_patients.indices, minlength=width) >= least
    varied = np.flatnonzero(
        is_common & (np.bincount(flags.indices, minlength=width) <= _LARGEST_SHARE * height)
    )
    # Sums of random numbers are equal only for the same rows.
    sums = flags.T @ np.random.default_rng(0).random(height)
    return np.sort(varied[np.unique(sums[varied], return_index=True)[1]])
