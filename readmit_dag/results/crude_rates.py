"""The outcome's rate by month and by site, not adjusted for case mix."""

import polars as pl
from scipy.stats import binomtest

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, cells, runs_to_pool
from readmit_dag.results.pooling import pooled_counts

_MOST_SITES = 20


def _with_rates(counts: pl.DataFrame) -> pl.DataFrame:
    """Empty where there is nothing to compare. The intervals are Wilson's."""
    counts = counts if counts.height > 1 else counts.clear()
    intervals = [
        tuple(binomtest(events, rows).proportion_ci(method="wilson"))
        for events, rows in counts.select("events", "rows").rows()
    ]
    return counts.with_columns(rate=pl.col("events") / pl.col("rows")).hstack(
        pl.DataFrame(intervals, schema={"low": float, "high": float}, orient="row")
    )


def rates_by_month(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` has `month`, `label` and `patient_id`. A month with a small count joins its neighbours."""
    counts = {"rows": pl.len().cast(pl.Int64), "events": pl.col("label").cast(pl.Int64).sum()}
    dated = rows.drop_nulls("month")
    months = dated.group_by("month").agg(**counts).sort("month")
    runs = months.select("month", run=runs_to_pool(cells(months["rows"], months["events"])))
    pooled = (
        dated.join(runs, "month")
        .filter(pl.col("patient_id").n_unique().over("run") >= SMALLEST_COUNT)
        .group_by("run")
        .agg(first_month=pl.col("month").min(), last_month=pl.col("month").max(), **counts)
    )
    return _with_rates(pooled.sort("run").drop("run"))


def rates_by_site(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` has `level`, `label` and `patient_id`."""
    return _with_rates(pooled_counts(rows, _MOST_SITES).rename({"level": "site"}))
