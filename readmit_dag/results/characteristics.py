"""Table 1, and each feature's missing and outlying values. These describe the rows, and choose nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.evaluation import contrasts
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, cells, is_small
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.pooling import count_levels, pool_levels, pooled_counts

_MOST_LEVELS = 6
# With fewer distinct values a number is a count or a scale, in which a high value is no outlier.
_CONTINUOUS_FROM = 30
_QUARTILES = [f"{name}_{side}" for side in ("with", "without") for name in ("q1", "median", "q3")]
_TABLE_ONE: dict[str, Any] = dict.fromkeys(["feature", "title", "level"], pl.String)
_TABLE_ONE |= {"rows": pl.Int64, "events": pl.Int64, "test": pl.String}
_TABLE_ONE |= dict.fromkeys([*_QUARTILES, "standardised_difference", "p_value"], pl.Float64)
_COMPLETENESS: dict[str, Any] = dict.fromkeys(["feature", "title"], pl.String)
_COMPLETENESS |= dict.fromkeys(["rows", "missing", "outlying"], pl.Int64)
_COMPLETENESS |= dict.fromkeys(["low_fence", "high_fence"], pl.Float64)

Line = dict[str, Any]


def _is_flag(column: pl.Series) -> bool:
    return column.dtype == pl.Boolean or (column.dtype.is_numeric() and set(column.unique()) == {0, 1})


class _TableOne:
    def __init__(self, rows: pl.DataFrame, words: Vocabulary, within: "_TableOne | None" = None) -> None:
        """Levels that are pooled `within` another table stay so, or the two would give a small one away."""
        self._outcomes: pl.DataFrame | None = within._keys if within else None
        events = int(rows["label"].sum())
        # With fewer, no feature has two levels to show, so the rows are described as one group.
        self._is_split = min(events, rows.height - events) >= 2 * SMALLEST_COUNT
        self._keys: pl.DataFrame = rows.select(
            patient_id=pl.col("patient_id").rank("dense"), label=pl.col("label") * self._is_split
        )
        self._totals, self._words = np.bincount(self._keys["label"])[::-1], words

    def lines(self, column: pl.Series) -> Iterator[Line]:
        if _is_flag(column):
            yield from self._flag(column.cast(pl.Boolean), None)
        elif column.dtype.is_numeric():
            yield from self._number(column)
        elif column.dtype == pl.List:
            items = self._keys.with_columns(level=column).explode("level").drop_nulls("level")
            for item in count_levels(items)["level"][:_MOST_LEVELS]:
                yield from self._flag(column.list.contains(item), self._words.value(column.name, item))
        else:
            yield from self._levels(self._words.values(column))

    def _levels(self, levels: pl.Series) -> Iterator[Line]:
        if self._outcomes is not None:
            levels = pool_levels(self._outcomes.with_columns(level=levels), _MOST_LEVELS)["level"]
        counts = pooled_counts(
            self._keys.with_columns(level=levels), _MOST_LEVELS + (self._outcomes is not None)
        )
        if counts.height < 2:
            return
        if not self._is_split:
            yield from counts.drop("events").to_dicts()
            return
        classes = cells(counts["rows"], counts["events"])
        tested = {"test": "chi-square", "p_value": contrasts.chi_square_p(classes)}
        for line, shares in zip(counts.to_dicts(), classes / self._totals, strict=True):
            yield line | tested | {"standardised_difference": contrasts.difference_of_shares(*shares)}

    def _flag(self, column: pl.Series, level: str | None) -> Iterator[Line]:
        lines = self._levels(column.fill_null(False).cast(pl.String))
        return (line | {"level": level} for line in lines if line["level"] == "true")

    def _number(self, column: pl.Series) -> Iterator[Line]:
        known = self._keys.with_columns(value=column.cast(pl.Float64)).drop_nulls("value")
        groups = [known.filter(label=label) for label in ((1, 0) if self._is_split else (0,))]
        if any(group["patient_id"].n_unique() < SMALLEST_COUNT for group in groups):
            return
        values = [group["value"].to_numpy() for group in groups]
        # The test of a number that is nearly always the same would tell how often it is not.
        if known["value"].n_unique() == 1 or any(is_small((v != np.median(v)).sum()) for v in values):
            return
        quartiles = np.concatenate([np.quantile(group, [0.25, 0.5, 0.75]) for group in values])
        line: Line = dict(zip(_QUARTILES[-len(quartiles) :], quartiles.tolist(), strict=True))
        if self._is_split:
            line["standardised_difference"] = contrasts.difference_of_numbers(*values)
            line |= {"test": "Wilcoxon", "p_value": contrasts.wilcoxon_p(*values)}
        yield line


def _described(table: _TableOne, rows: pl.DataFrame, features: list[str], words: Vocabulary) -> pl.DataFrame:
    lines = [
        {"feature": name, "title": words.feature(name), **line}
        for name in features
        for line in table.lines(rows[name])
    ]
    return pl.DataFrame(lines, schema=_TABLE_ONE)


def table_one(rows: pl.DataFrame, features: list[str], words: Vocabulary) -> pl.DataFrame:
    """A feature is left out if it never varies, or cannot be shown without a small count."""
    if rows["patient_id"].n_unique() < SMALLEST_COUNT:
        return pl.DataFrame(schema=_TABLE_ONE)
    return _described(_TableOne(rows, words), rows, features, words)


def table_one_by_split(rows: pl.DataFrame, features: list[str], words: Vocabulary) -> pl.DataFrame:
    """The held-out rows beside the training ones."""
    by_split = rows.with_columns(label=(pl.col("split") == "test").cast(pl.Int64))
    table = pl.DataFrame(schema=_TABLE_ONE)
    if features:
        table = _described(_TableOne(by_split, words, _TableOne(rows, words)), rows, features, words)
    names = {name: name.replace("without", "training").replace("with", "held_out") for name in _QUARTILES}
    return (
        table.drop_nulls("test")
        .rename(names | {"events": "held_out"})
        .with_columns(
            share_held_out=pl.col("held_out") / by_split["label"].sum(),
            share_training=(pl.col("rows") - pl.col("held_out")) / (1 - by_split["label"]).sum(),
        )
    )


def _outliers(column: pl.Series, patients: pl.Series) -> Line:
    if not column.dtype.is_numeric() or column.n_unique() < _CONTINUOUS_FROM:
        return {}
    if patients.filter(column.is_not_null()).n_unique() < SMALLEST_COUNT:
        return {}
    values = column.drop_nulls().cast(pl.Float64).to_numpy()
    first, third = np.quantile(values, [0.25, 0.75]).tolist()
    low, high = first - 1.5 * (third - first), third + 1.5 * (third - first)
    outlying = int(((values < low) | (values > high)).sum())
    low = max(low, 0.0) if values.min() >= 0 else low
    return {"outlying": outlying, "low_fence": low, "high_fence": high} if third > first else {}


def completeness(rows: pl.DataFrame, features: list[str], words: Vocabulary) -> pl.DataFrame:
    if rows["patient_id"].n_unique() < SMALLEST_COUNT:
        return pl.DataFrame(schema=_COMPLETENESS)
    lines = [
        {"feature": name, "title": words.feature(name), "rows": rows.height}
        | {"missing": rows[name].null_count(), **_outliers(rows[name], rows["patient_id"])}
        for name in features
    ]
    return pl.DataFrame(lines, schema=_COMPLETENESS)
