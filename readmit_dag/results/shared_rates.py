"""Observed over expected as it may be passed on.

Small levels and periods are pooled before any figure is worked out. So no count of 1 to 10 is in the table,
or follows from a ratio, a chart, or a difference between rows.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, cells, has_small, runs_to_pool
from readmit_dag.evaluation.ratios import Chance
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.adjusted_rates import ALL, PROVIDERS, ratios
from readmit_dag.results.pooling import count_levels, pool_levels

_MOST_LEVELS = 100
_COLUMNS = [
    "by",
    "level",
    "first_month",
    "last_month",
    "stays",
    "observed",
    "expected",
    "ratio",
    "low",
    "high",
]


def _exposing(rows: pl.DataFrame, inner: str, outer: str) -> pl.DataFrame:
    """The rows of each outer level that, less the inner levels wholly within it, leaves a small count."""
    rows = rows.with_columns(is_within=pl.col(outer).n_unique().over(inner) == 1)
    rests = rows.filter(~pl.col("is_within")).group_by(outer).agg(rows=pl.len(), events=pl.col("label").sum())
    return rows.join(rests.filter(has_small(cells(rests["rows"], rests["events"]))), outer, "semi")


def _pooled(stays: pl.DataFrame, levels: pl.Series, shown: list[pl.Series]) -> pl.Series:
    """A service less its large units may be one small unit, so pooling also covers for those `shown`."""
    rows = stays.select("label", "patient_id", level=levels)
    covering: list[str] = []
    while True:
        pooled = pool_levels(rows, _MOST_LEVELS, anyway=covering)
        exposing = [
            _exposing(pooled.with_columns(other=other), *sides).filter("is_within").drop("other")
            for other in shown
            for sides in (("level", "other"), ("other", "level"))
        ]
        if not any(each.height for each in exposing):
            return pooled["level"]
        named = pl.concat(exposing).filter(~pl.col("is_pool"))
        covering.append(
            count_levels(named if named.height else pooled.filter(~pl.col("is_pool")))["level"][-1]
        )


def _runs(steps: pl.Series, labels: pl.Series, is_counted: pl.Series | bool = True) -> pl.Series:
    """Joins neighbouring steps, numbered from 0, until the counted rows of each run have no small count."""
    counted = np.broadcast_to(is_counted, len(steps))
    rows, events = (np.bincount(steps, weights) for weights in (counted, counted * labels.to_numpy()))
    return pl.Series(runs_to_pool(cells(rows, events))[steps.to_numpy()])


def _quarters(stays: pl.DataFrame) -> pl.Series:
    """Quarters, made of the runs of months that crude rates show. To split a run would expose it."""
    runs = _runs(stays["month"].rank("dense").cast(pl.Int64) - 1, stays["label"])
    quarter = pl.col("month").min().over(runs).dt.truncate("1q")
    return stays.select(quarter.rank("dense").cast(pl.Int64) - 1).to_series()


def _over_time(stays: pl.DataFrame, chance: Chance, levels: pl.Expr, runs: pl.Series) -> pl.DataFrame:
    months = {"first_month": pl.col("month").min(), "last_month": pl.col("month").max()}
    return ratios(stays, chance, level=levels, **{name: month.over(runs) for name, month in months.items()})


def _conditions(stays: pl.DataFrame, chance: Chance, quarters: pl.Series) -> Iterator[pl.DataFrame]:
    """Stays of no named condition are not shown. Each period has enough of them to cover for the others."""
    periods = _runs(quarters, stays["label"], stays["condition"].is_null())
    for condition in stays["condition"].drop_nulls().unique().sort():
        has_it = stays["condition"].eq_missing(condition)
        runs = _runs(periods, stays["label"], has_it)
        if runs.n_unique() > 1:
            yield _over_time(stays, chance, pl.when(has_it).then(pl.lit(condition)), runs).drop_nulls("level")


def shared_rates(
    stays: pl.DataFrame, chance: Chance, has_real_dates: bool, words: Vocabulary
) -> pl.DataFrame:
    """Providers over all time, and all stays and each condition by period. One level alone is left out."""
    tables, shown = [(ALL, ratios(stays, chance, level=pl.lit(ALL)))], list[pl.Series]()
    for by in PROVIDERS:
        levels = _pooled(stays, words.values(stays[by]), shown)
        if levels.n_unique() > 1:
            shown.append(levels)
            tables.append((by, ratios(stays, chance, level=levels).sort("ratio", descending=True)))
    if has_real_dates and (quarters := _quarters(stays)).n_unique() > 1:
        tables.append((ALL, _over_time(stays, chance, pl.lit(ALL), quarters)))
        tables += [("condition", table) for table in _conditions(stays, chance, quarters)]
    no_months = pl.DataFrame(schema={"first_month": pl.Date, "last_month": pl.Date})
    table = pl.concat([*(each.with_columns(by=pl.lit(by)) for by, each in tables), no_months], how="diagonal")
    return table.filter(pl.col("patients") >= SMALLEST_COUNT).select(*_COLUMNS, "precision")
