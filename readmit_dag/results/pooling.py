"""Counts by level, with the levels pooled that would describe a few patients."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, cells, lines_to_hide


def count_levels(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` has `level`, `label` and `patient_id`. The commonest level comes first, and a pool last."""
    counts = rows.group_by("level").agg(
        rows=pl.len().cast(pl.Int64),
        events=pl.col("label").cast(pl.Int64).sum(),
        patients=pl.col("patient_id").n_unique(),
        is_pool=pl.col("is_pool").any() if "is_pool" in rows else pl.lit(False),
    )
    return counts.sort("is_pool", "rows", "level", descending=[False, True, False])


def _name_of_pool(members: pl.DataFrame) -> str:
    """Named after a level that makes up most of it, or a rare sex would turn "Male" into "others"."""
    for largest in members.head(1).to_dicts():
        if largest["patients"] >= SMALLEST_COUNT and largest["rows"] > members["rows"].sum() / 2:
            return largest["level"] + (" and others" if members.height > 1 else "")
    return "All others"


def pool_levels(
    rows: pl.DataFrame, most: int, least_of_each_class: int = 0, anyway: Sequence[str] = ()
) -> pl.DataFrame:
    """The same rows, with one level for all that are too small, or are needed to cover for those."""
    counts = count_levels(rows)
    classes = cells(counts["rows"], counts["events"])
    is_minor = (np.arange(counts.height) >= most) | (counts["patients"].to_numpy() < SMALLEST_COUNT)
    is_minor |= counts["level"].is_in(list(anyway)).to_numpy()
    members = counts.filter(lines_to_hide(classes, is_minor | (classes.min(axis=1) < least_of_each_class)))
    is_pool = pl.col("level").is_in(members["level"].to_list())
    return rows.with_columns(
        level=pl.when(is_pool).then(pl.lit(_name_of_pool(members))).otherwise("level"), is_pool=is_pool
    )


def counts_to_show(pooled: pl.DataFrame) -> pl.DataFrame:
    """Bands, such as those of age, are in the order of their last numbers, and other levels by size."""
    counts, number = count_levels(pooled), pl.col("level").str.extract(r"(\d+)\D*$").cast(float, strict=False)
    if counts.select((number.is_not_null() | pl.col("is_pool")).all()).item():
        counts = counts.sort("is_pool", number, maintain_order=True)
    return counts.select("level", "rows", "events")


def pooled_counts(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    return counts_to_show(pool_levels(rows, most))
