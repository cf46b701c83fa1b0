"""Counts by level, with the levels pooled that would describe a few patients."""

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, cells, lines_to_hide

POOLED = "All others"


def count_levels(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` has `level`, `label` and `patient_id`. The commonest level comes first."""
    counts = rows.group_by("level").agg(
        rows=pl.len().cast(pl.Int64),
        events=pl.col("label").cast(pl.Int64).sum(),
        patients=pl.col("patient_id").n_unique(),
    )
    return counts.sort("rows", "level", descending=[True, False])


def pool_levels(rows: pl.DataFrame, most: int, least_of_each_class: int = 0) -> pl.DataFrame:
    """The same rows, with `POOLED` for each level that is too small, or is needed to cover for one."""
    counts = count_levels(rows)
    classes = cells(counts["rows"], counts["events"])
    is_minor = (np.arange(counts.height) >= most) | (counts["patients"].to_numpy() < SMALLEST_COUNT)
    kept = counts.filter(~lines_to_hide(classes, is_minor | (classes.min(axis=1) < least_of_each_class)))
    is_kept = pl.col("level").is_in(kept["level"].to_list())
    return rows.with_columns(level=pl.when(is_kept).then("level").otherwise(pl.lit(POOLED)))


def pooled_counts(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    counts = count_levels(pool_levels(rows, most)).drop("patients")
    return counts.sort(pl.col("level") == POOLED, maintain_order=True)
