"""Counts by level, with the levels pooled that would describe a few patients."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, cells, lines_to_hide
from readmit_dag.features.vocabulary import MISSING

ALL_OTHERS = "All others"


def age_band(low: float, high: float) -> str:
    """The ages from `low` up to, and without, `high`."""
    if high == np.inf:
        return f"{low:g} or over"
    return f"{low:g} to {high - 1:g}" if low else f"Under {high:g}"


AGE_BANDS = {age_band(*ends): ends for ends in pairwise([0, 5, 12, 18, 40, 65, 80, np.inf])}


def count_levels(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` has `level`, `label` and `patient_id`. The commonest level comes first, and a pool last."""
    counts = rows.group_by("level").agg(
        rows=pl.len().cast(pl.Int64),
        events=pl.col("label").cast(pl.Int64).sum(),
        patients=pl.col("patient_id").n_unique(),
        is_pool=pl.col("is_pool").any() if "is_pool" in rows else pl.lit(False),
    )
    return counts.sort("is_pool", "rows", "level", descending=[False, True, False])


def _joined_bands(levels: list[str]) -> str | None:
    """Neighbouring bands of age as one: "65 to 79" and "80 or over" are "65 or over"."""
    runs: list[list[float]] = []
    for low, high in sorted(ends for level, ends in AGE_BANDS.items() if level in levels):
        if runs and runs[-1][1] == low:
            runs[-1][1] = high
        else:
            runs.append([low, high])
    names = [age_band(low, high) for low, high in runs] + [MISSING.lower()] * (MISSING in levels)
    return ", and ".join(names).capitalize() if runs and set(levels) <= {*AGE_BANDS, MISSING} else None


def _name_of_pool(members: pl.DataFrame) -> str:
    """Named after a level that makes up most of it, or a rare sex would turn "Male" into "others"."""
    if bands := _joined_bands(members["level"].to_list()):
        return bands
    for largest in members.head(1).to_dicts():
        level = largest["level"]
        if largest["patients"] >= SMALLEST_COUNT and largest["rows"] > members["rows"].sum() / 2:
            # "Other" takes in any others as it is.
            is_whole = members.height == 1 or re.fullmatch(r"(all )?others?|another \w+", level.lower())
            return level if is_whole else f"{level} and others"
    return ALL_OTHERS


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
        counts = counts.sort(
            pl.col("is_pool") & pl.col("level").str.contains("others$"),
            number,
            nulls_last=True,
            maintain_order=True,
        )
    return counts.select("level", "rows", "events")


def pooled_counts(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    return counts_to_show(pool_levels(rows, most))
