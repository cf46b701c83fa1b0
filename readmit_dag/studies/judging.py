"""Metrics with intervals, and curves, for every candidate's predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.evaluation import curves, metrics
from readmit_dag.evaluation.bootstrap import Statistics, estimate, resample

_GROUP = ["model", "window_days", "checkpoint_days"]
_GROUP_TYPES: dict[str, Any] = {"model": pl.String, "window_days": pl.Int32, "checkpoint_days": pl.Int32}
_METRIC_TYPES = _GROUP_TYPES | {"split": pl.String, "subgroup": pl.String, "metric": pl.String}
_METRIC_TYPES |= dict.fromkeys(["value", "low", "high"], pl.Float64)


def _groups(
    predictions: pl.DataFrame, split: str
) -> Iterator[tuple[tuple[Any, ...], metrics.Scored, np.ndarray]]:
    rows = predictions.filter(split=split).with_columns(patient=pl.col("patient_id").rank("dense") - 1)
    patient_count = rows["patient"].n_unique()
    for key, group in rows.group_by(_GROUP, maintain_order=True):
        labels, risks, patients = (group[name].to_numpy() for name in ("label", "risk", "patient"))
        yield key, metrics.Scored(labels, risks, patients, patient_count), group["is_flagged"].to_numpy()


def metric_table(predictions: pl.DataFrame, resamples: int, seed: int) -> pl.DataFrame:
    found = []
    for split in ("cv", "test"):
        statistics: dict[tuple[Any, ...], Statistics] = {}
        for key, rows, is_flagged in _groups(predictions, split):
            statistics[*key, "ranking"] = metrics.discrimination(rows)
            statistics[*key, "accuracy"] = metrics.accuracy(rows, is_flagged)
            # Out-of-fold risks were calibrated on those very rows, so their calibration shows nothing.
            if split == "test":
                statistics[*key, "calibration"] = metrics.calibration(rows)
        for (*group, _), results in resample(statistics, rows.patient_count, resamples, seed).items():
            found += [(*group, split, None, name, *estimate(values)) for name, values in results.items()]
    return pl.DataFrame(found, schema=_METRIC_TYPES, orient="row")


def curve_table(predictions: pl.DataFrame) -> pl.DataFrame:
    """Held-out curves, as numbered points."""
    parts = [
        points(rows)
        .with_row_index("point")
        .select(
            *(pl.lit(value, _GROUP_TYPES[name]).alias(name) for name, value in zip(_GROUP, key, strict=True)),
            pl.lit(curve).alias("curve"),
            pl.all(),
        )
        for key, rows, _ in _groups(predictions, "test")
        for curve, points in (("roc", curves.roc_points), ("calibration", curves.calibration_points))
    ]
    return pl.concat(parts, how="diagonal")
