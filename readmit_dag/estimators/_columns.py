"""One column at a time: its kind, its numbers and its levels."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import check_consistent_length, column_or_1d

NUMBER, CATEGORY, LIST, OTHER = "number", "category", "list", "other"
MISSING, POOLED = "(missing)", "(other)"


def kind_of(dtype: pl.DataType) -> str:
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return NUMBER
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return CATEGORY
    return LIST if dtype == pl.List else OTHER


def numbers(column: pl.Series) -> np.ndarray:
    """The column as floats, with NaN for missing. It may be a read-only view."""
    values = (column if column.dtype == pl.Float32 else column.cast(pl.Float64)).to_numpy()
    if infinite := np.count_nonzero(np.isinf(values)):
        raise ValueError(f"Column {column.name!r} has {infinite} infinite values. Make them missing.")
    return values


def observed(values: np.ndarray) -> np.ndarray:
    """The values that are not missing, in order."""
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, values.dtype.type(np.nan))]


def quantile(ordered: np.ndarray, share: float) -> float:
    """As `numpy.quantile`, for values that are already in order."""
    below, fraction = divmod((len(ordered) - 1) * share, 1)
    low, high = float(ordered[int(below)]), float(ordered[int(below) + (fraction > 0)])
    return low + (high - low) * fraction


def bin_edges(ordered: np.ndarray, n_bins: int) -> list[float]:
    """Inclusive upper edges of all quantile bins but the last. A flag gets two bins, however lopsided."""
    below_top = np.searchsorted(ordered, ordered[-1]) if len(ordered) else 0
    if not below_top:
        return []
    positions = np.arange(1, n_bins) * (len(ordered) - 1) // n_bins
    return np.unique(ordered[np.minimum(positions, below_top - 1)]).tolist()


def bin_codes(values: np.ndarray, edges: list[float]) -> np.ndarray:
    """1 for the lowest bin and so on; 0 for missing."""
    codes = (~np.isnan(values)).view(np.uint8)
    for edge in edges:
        codes += values > edge
    return codes


def patient_numbers(groups: Any, rows: pl.DataFrame | np.ndarray) -> np.ndarray:
    """Each row's patient, numbered from 0. Without groups, every row is a patient."""
    if groups is None:
        return np.arange(len(rows))
    check_consistent_length(rows, groups)
    return np.unique(column_or_1d(groups), return_inverse=True)[1]


def common_levels(column: pl.Series, patients: np.ndarray, min_patients: int) -> list[str]:
    """The levels seen in enough patients, commonest first."""
    return (
        pl.LazyFrame({"level": column.cast(pl.String), "patient": patients})
        .drop_nulls()
        .group_by("level")
        .agg(pl.col("patient").n_unique())
        .filter(pl.col("patient") >= min_patients)
        .sort("patient", "level", descending=[True, False])
        .collect()["level"]
        .to_list()
    )


def level_codes(column: pl.Series, levels: list[str]) -> np.ndarray:
    """1 for the first of the levels and so on; 0 for anything else."""
    positions = column.cast(pl.String).cast(pl.Enum(levels), strict=False).to_physical()
    return np.nan_to_num(positions.cast(pl.Int32).to_numpy(), nan=-1).astype(np.int32) + 1


def exploded(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Every item of a list column, with its row."""
    lists = column.cast(pl.List(pl.String)).to_frame("item")
    pairs = lists.with_row_index("row").explode("item").drop_nulls()
    return pairs["row"].to_numpy(), pairs["item"]


def with_missing_level(column: pl.Series) -> pl.Series:
    texts = column.cast(pl.String)
    return texts.fill_null(MISSING) if texts.has_nulls() else texts
